"""All that is estimated from one wave's noisy network."""

import inspect
import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hushgraph.analysis.survey import ExportFacts
from hushgraph_protocol.core.partition import Partition
from hushgraph_protocol.estimators.noisy_subgraphs import FlippedGraph
from hushgraph_protocol.mechanisms.flips import Flips
from hushgraph_protocol.noisy_network.between_groups import mixing, ties_between
from hushgraph_protocol.noisy_network.counts import SiteCounts, count
from hushgraph_protocol.noisy_network.dyad_model import DyadModel
from hushgraph_protocol.noisy_network.findings import estimate
from hushgraph_protocol.noisy_network.network import NoisyNetwork
from hushgraph_protocol.noisy_network.own_count import estimate_count
from hushgraph_protocol.protocols.subgraphs import SUBGRAPHS
from hushgraph_protocol.statistics.estimates import Estimate, Findings
from hushgraph_protocol.statistics.naming_everyone import naming_everyone, whole_row_odds
from hushgraph_protocol.statistics.pooling import add_up, pool
from hushgraph_protocol.wire.parameters import Parameters

KEPT = "kept_share"


def by_attribute(statistic: str, column: str, columns: Collection[str]) -> str:
    return statistic if len(columns) == 1 else f"{statistic}({column})"


def change_in(statistic: str) -> str:
    return f"change_in_{statistic}"


@dataclass(frozen=True, eq=False)
class Wave:
    network: NoisyNetwork
    facts: ExportFacts
    parts: Collection[str]
    """What to count."""
    groups: Mapping[str, Partition]
    """Each attribute of the network's people."""

    @cached_property
    def counts(self) -> Mapping[str, SiteCounts]:
        return count(self.network, self.parts)

    def findings(self, own_counts: Mapping[str, Callable[..., Any]]) -> Findings:
        found = estimate(self.network, self.parts, self.counts) | self._doubts()
        found |= {name: self._subgraphs(name) for name in SUBGRAPHS if name in self.parts}
        for column, groups in self.groups.items():
            mixed = mixing(self.network, groups)
            estimates, tables = (
                {by_attribute(name, column, self.groups): each for name, each in named.items()}
                for named in (mixed.estimates, mixed.tables)
            )
            found |= Findings(estimates, tables=tables)  # type: ignore[arg-type]
        return found | {name: self._own_count(name, each) for name, each in own_counts.items()}

    def fit(self, model: DyadModel) -> dict[str, Estimate]:
        ties, pairs = ties_between(self.network, model.kind_of, model.kinds)
        mutual = count(self.network, ["mutual_pairs"])["mutual_pairs"].value.sum()
        return model.fit(ties, pairs, float(mutual), self.network.noise)

    def _subgraphs(self, name: str) -> Estimate:
        """These counts read one bit for each pair: that of its later end."""
        p, (shape, _) = self.network.flip_chance, SUBGRAPHS[name]
        flips = Flips(math.log((1 - p) / p), precision=48)
        halves = (np.tril(bits) for bits in self.network.bits if len(bits) >= shape.corners)
        graphs = (FlippedGraph((half | half.T).astype(np.float32), flips) for half in halves)
        return add_up([Estimate(0, 0), *map(shape.estimate, graphs)])

    def _own_count(self, name: str, function: Callable[..., Any]) -> Estimate:
        required = [
            each
            for each in inspect.signature(function).parameters.values()
            if each.default is each.empty
        ]
        if len(required) < 2:
            return estimate_count(self.network, name, lambda x, site: function(x))
        by_site = {
            column: np.split(np.array(groups.names)[groups.of_user], self.network.starts[1:-1])
            for column, groups in self.groups.items()
        }
        return estimate_count(
            self.network,
            name,
            lambda x, site: function(x, {column: each[site] for column, each in by_site.items()}),
        )

    def _doubts(self) -> Findings:
        """The study's own check for those who name everyone, which needs each one's own row."""
        if self.network.bits_per_pair == 1:
            return Findings({})
        odds, facts = [], self.facts
        for _, bits in self.network.stacks():
            size = bits.shape[1]
            site = Parameters.model_construct(
                users=size, ties=facts.ties, max_friends=facts.max_friends
            )
            odds.append(whole_row_odds(bits.sum(2).ravel(), facts.flip_chance, site))
        return pool([naming_everyone(np.concatenate(odds))])
