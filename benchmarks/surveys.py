"""Measure surveys in sites: their errors by size, and what `analyse` makes of them.

    python benchmarks/surveys.py TIES --sites FILE:COLUMN --groups FILE:COLUMN [--only PART]...

Each line of TIES is one nomination. The parts are `errors`, `people`, `census`, `model`, `halves`
and `flags`. Width is an interval's, over the width that the measured error calls for.
"""

import secrets
from dataclasses import replace

import click
import numpy as np
from markdown_table import table

import hushgraph
from hushgraph.analysis.across_sites import compare
from hushgraph.analysis.wave import Wave
from hushgraph.graphs.counts import lists_of, whole_graph
from hushgraph.graphs.graph import Graph
from hushgraph_protocol.core.randomness import KeyedRandomness
from hushgraph_protocol.noisy_network.dyad_model import DyadModel, parse
from hushgraph_protocol.noisy_network.findings import parts_of
from hushgraph_protocol.noisy_network.network import NoisyNetwork
from hushgraph_protocol.noisy_network.waves import kept_edges
from hushgraph_protocol.runner import run_sites
from hushgraph_protocol.settling import settle_sites
from hushgraph_protocol.statistics.conclusion import DOUBTFUL
from hushgraph_protocol.statistics.table import true_values
from hushgraph_protocol.wire.parameters import Settings

STATISTICS = ("density", "reciprocity", "clustering", "in_stars_2", "within_share")


def studies(graph, epsilon, trials, seed, **settings):
    """Each trial's result, and a function that gives its noisy network."""
    asked = Settings(protocol="flipped-list", ties="directed", epsilon=epsilon, **settings)
    sites = settle_sites(asked, graph.users, graph.sites, groups=graph.groups)
    for trial in range(trials):
        rng = KeyedRandomness(seed).within(f"{epsilon}/{trial}")
        seen = run_sites(sites, lists_of(graph), rng)

        def network(seen=seen):
            sent = zip(sites, seen.sites, strict=True)
            rows = [site.protocol.noisy_rows(each.reports[0]) for site, each in sent]
            return NoisyNetwork.of(rows, directed=True)

        yield seen.result, network


def score(bounds, truth):
    """The RMSE, the coverage and the width of some trials' (value, low, high)."""
    value, low, high = np.array(bounds, float).T
    error = np.sqrt(np.nanmean((value - truth) ** 2))
    return error, np.mean((low <= truth) & (truth <= high)), np.mean(high - low) / 3.92 / error


def ends(interval):
    return interval.value, interval.low, interval.high


def summary(scores, cells):
    _, coverages, widths = zip(*scores, strict=True)
    return [*cells, f"{min(coverages):.1%}", f"{max(widths):.2f}"]


def accuracy(graph, epsilon, trials, seed):
    truth = true_values(whole_graph(graph), STATISTICS)
    found = [result.estimates for result, _ in studies(graph, epsilon, trials, seed)]
    scores = {k: score([ends(each[k]) for each in found], truth[k]) for k in STATISTICS}
    return summary(scores.values(), [f"{scores[k][0] / truth[k]:.1%}" for k in STATISTICS])


def errors(graph, trials, seed):
    rows = ([epsilon, *accuracy(graph, epsilon, trials, seed)] for epsilon in (1, 2, 4))
    table(["ε", *STATISTICS, "Least coverage", "Most width"], rows)


def among_sites(graph, sites):
    return graph.subgraph(np.flatnonzero(np.isin(graph.sites.of_user, sites)))


def people(graph, trials, seed):
    """The sites are taken in one random order."""
    order = np.random.default_rng(seed).permutation(len(graph.sites.names))

    def rows():
        for sites in (1, 10, 40):
            part = among_sites(graph, order[:sites])
            for epsilon in (2, 4):
                yield [sites, part.users, epsilon, *accuracy(part, epsilon, trials, seed)]

    table(["Sites", "People", "ε", *STATISTICS, "Least coverage", "Most width"], rows())


def census(graph, trials, seed):
    truth = whole_graph(graph).triad_census()

    def row(epsilon):
        ran = studies(graph, epsilon, trials, seed, measure=["triad_census"])
        found = [result.tables["triad_census"] for result, _ in ran]
        scores = [
            score([ends(each[kind]["count"]) for each in found], true["count"])
            for kind, true in enumerate(truth)
        ]
        shares = [each[0] / true["count"] for each, true in zip(scores, truth, strict=True)]
        return summary(scores, [epsilon, sum(share < 0.25 for share in shares)])

    table(["ε", "Kinds within 25%", "Least coverage", "Most width"], map(row, (2, 4, 8)))


def model(graph, trials, seed):
    formula = f"edges + mutual + nodematch({graph.groups.column})"
    truth = hushgraph.exact(graph, model=formula).model
    fitted = DyadModel(parse(formula, True), {graph.groups.column: graph.groups}, graph.users, True)

    def row(epsilon):
        ran = studies(graph, epsilon, trials, seed, measure=["edges"])
        fits = [Wave(network(), None, (), {}).fit(fitted) for _, network in ran]
        scores = [score([fit[term].bounds() for fit in fits], true) for term, true in truth.items()]
        return summary(scores, [epsilon, *(f"{error:.3f}" for error, _, _ in scores)])

    terms = [f"{term} ({true:.3f})" for term, true in truth.items()]
    table(["ε", *terms, "Least coverage", "Most width"], map(row, (2, 4)))


def halves(graph, trials, seed):
    """How often two random halves of the sites are found to differ, in two waves of one graph."""
    dice, found = np.random.default_rng(seed), []
    ran, parts = studies(graph, 8, 2 * trials, seed, measure=["edges"]), parts_of(None, True)
    for (_, first), (_, later) in zip(ran, ran, strict=True):
        waves = [Wave(each(), None, parts, {"group": graph.groups}) for each in (first, later)]
        levels = np.array_split(dice.permutation(len(graph.sites.names)), 2)
        kept = kept_edges(*(wave.network for wave in waves))
        compared = compare("half", dict(zip("ab", levels, strict=True)), waves, kept)
        found.append(compared.differences["b - a"])
    rates = {k: np.mean([not each[k].low <= 0 <= each[k].high for each in found]) for k in found[0]}
    table(["At ε = 8", "Found to differ"], ([name, f"{rate:.1%}"] for name, rate in rates.items()))


def flags(graph, trials, seed):
    """How often a study is doubted, when some tick everyone. Each trial draws sites and liars."""
    dice, all_sites = np.random.default_rng(seed), len(graph.sites.names)

    def is_doubted(sites, share, epsilon):
        part = among_sites(graph, dice.choice(all_sites, sites, replace=False))
        chosen = dice.choice(part.users, round(share * part.users), replace=False)
        which, named = np.nonzero(part.sites.of_user[chosen, None] == part.sites.of_user)
        ties = np.append(part.owners, chosen[which]), np.append(part.friends, named)
        lying = replace(Graph.from_edges(*ties, part.names, directed=True), sites=part.sites)
        ((result, _),) = studies(lying, epsilon, 1, int(dice.integers(10**9)), measure=["edges"])
        return any(note.startswith(DOUBTFUL) for note in result.notes)

    def row(epsilon, sites):
        rates = (np.mean([is_doubted(sites, s, epsilon) for _ in range(trials)]) for s in shares)
        return [epsilon, sites, *(f"{rate:.1%}" for rate in rates)]

    shares, sizes = (0, 0.02, 0.05), [*(n for n in (5, 10, 25) if n < all_sites), all_sites]
    rows = (row(epsilon, sites) for epsilon in (1, 2, 4) for sites in sizes)
    table(["ε", "Sites", *(f"{share:.0%} tick everyone" for share in shares)], rows)


PARTS = {part.__name__: part for part in (errors, people, census, model, halves, flags)}


@click.command(help=__doc__)
@click.argument("ties")
@click.option("--sites", required=True)
@click.option("--groups", required=True)
@click.option("--only", type=click.Choice(list(PARTS)), multiple=True)
@click.option("--trials", type=click.IntRange(2), default=400)
@click.option("--seed", type=int, default=lambda: secrets.randbelow(10**9))
def main(ties, sites, groups, only, trials, seed):
    graph = hushgraph.read_graph(ties, ties="directed", sites=sites, groups=groups)
    print(f"Seed {seed}, with {trials} trials.\n")
    for name in only or PARTS:
        PARTS[name](graph, trials, seed)


if __name__ == "__main__":
    main()
