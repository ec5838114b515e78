"""`ranked`: edges, stars, triangles and clustering from one budget, in two rounds.

A public shuffle deals the users into teams. In round 1 each user sends a noisy degree, and a noisy
row about its own team. Users are ranked by noisy degree. In round 2 each adds up the rows' weights
over the pairs of its higher-ranked friends on the next team, so a triangle is counted by its least
connected corner. It also counts its friends on that team who were absent. FORMAT.md has the bytes.

Privacy, for any shuffle, hash and broadcast: the degree costs its ε at both ends. A pair within a
team is in one row (`rows.py`). A pair across teams is in at most one of one end's two numbers in
round 2 (`reach.py`, `mechanisms/smooth.py`), so each number can have the whole of that step's ε.
With one team a pair is in both a row and a number, and they share it. Both ends could count a pair
only if the teams read each other. In a directed study the terms then fix which end does
(`ranking.py`). In a symmetric one, a head with one digest gives both ends the same ranks and
absences, and a user whom it shows as absent sends nothing.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from hushgraph_protocol import limits
from hushgraph_protocol.core.cases import AuditCase
from hushgraph_protocol.core.evidence import PairEvidence, RowEvidence
from hushgraph_protocol.core.lists import FriendLists
from hushgraph_protocol.core.randomness import Randomness
from hushgraph_protocol.errors import InvalidStudy
from hushgraph_protocol.estimators import distribution
from hushgraph_protocol.estimators.analysis import names_of
from hushgraph_protocol.forecasts.expected import ExpectedError, RoundSizes
from hushgraph_protocol.forecasts.population import Population
from hushgraph_protocol.protocol import FirstRound, LaterRound, Protocol
from hushgraph_protocol.protocols.degrees import SENDS_DEGREE
from hushgraph_protocol.protocols.ranked import forecast, liars, tuning
from hushgraph_protocol.protocols.ranked.answers import Answers
from hushgraph_protocol.protocols.ranked.broadcast import RankedBroadcast
from hushgraph_protocol.protocols.ranked.design import Design
from hushgraph_protocol.protocols.ranked.estimate import RankedSite
from hushgraph_protocol.protocols.ranked.options import MOST_TOP_RANKS, RankedOptions
from hushgraph_protocol.protocols.ranked.publishing import Publication, publish
from hushgraph_protocol.protocols.ranked.reach import tally
from hushgraph_protocol.protocols.ranked.tuning import one_round_is_better
from hushgraph_protocol.statistics.estimates import Findings
from hushgraph_protocol.statistics.naming_everyone import naming_everyone
from hushgraph_protocol.wire.download_cap import HTTP_ALLOWANCE
from hushgraph_protocol.wire.parameters import OptionValue, Parameters
from hushgraph_protocol.wire.reports import Number, ReportFormat, Reports

__all__ = ["Ranked", "one_round_is_better"]

_SENDS_FULL_ROW = "whether you list each of some other users, with every answer flipped at random"
_SENDS_SKETCH = "a row of yes and no answers that sums up part of your list, each flipped at random"
_SENDS_SUMS = (
    "roughly how many pairs of your friends know each other, and how many of your friends did not "
    "take part, both with noise added"
)
# The usual download that the consent screen gives is for rows of this degree.
_SPARSE_DEGREE = 12
_SKETCH = {"rows": "sketch", "width": 2, "least_friends": 1}
_DIRECTED = {"ties": "directed", "top_ranks": 2}


class Ranked(Protocol):
    Options = RankedOptions
    options: RankedOptions
    flags = ("teams", "max_download", "rows", "width")
    why_not_directed = None
    credit = (
        "Hillebrand, Suppakitpaisarn and Shibuya 2024, for ranking by noisy degree; "
        "Nissim, Raskhodnikova and Smith 2007, for smooth sensitivity"
    )
    population = "respondents"
    reads = ()
    weight = 3
    audit_cases = (
        AuditCase("one team, full rows", {"teams": 1, "rows": "full", "top_ranks": 3}),
        AuditCase("one team, top ranks", {"teams": 1, **_SKETCH}),
        AuditCase("two teams, top ranks", {"teams": 2, "rows": "full"}),
        AuditCase("two teams, lower ranks", {"teams": 2, "top_ranks": 0, **_SKETCH}),
        AuditCase("three teams", {"teams": 3, "top_ranks": 2, **_SKETCH}),
        AuditCase("mixed rows", {"teams": 1, "top_ranks": 20, **_SKETCH, "rows": "mixed"}),
        AuditCase("directed", {"teams": 2, **_DIRECTED}, any_broadcasts=True),
        AuditCase("directed, one team", {"teams": 1, **_DIRECTED}, any_broadcasts=True),
        AuditCase(
            "capped download",
            {"teams": 2, "rows": "sketch", "width": 64, "least_friends": 8, "max_download": 1500},
        ),
        AuditCase(
            "thousands of ranks",
            {"teams": 1, "rows": "full", "top_ranks": MOST_TOP_RANKS},
            large_roster=MOST_TOP_RANKS + 300,
        ),
    )

    @classmethod
    def settle(cls, parameters: Parameters) -> Parameters:
        return tuning.settle(parameters, cls.options_in(parameters))

    @classmethod
    def tradeoffs(cls, users: int) -> Sequence[Mapping[str, OptionValue]]:
        if users <= tuning.LARGE_ROSTER:
            more_teams = [{"teams": teams} for teams in (3, 4, 6) if 2 * teams <= users]
            return [{"teams": 1}, {"width": 8}, {}, *more_teams]
        # Here the cap decides the number of teams.
        return [{}, *({"max_download": size} for size in ("256MB", "8MB", "1MB", "500kB"))]

    def __init__(self, parameters: Parameters) -> None:
        super().__init__(parameters)
        options = self.options
        if options.unsettled or options.teams is None:
            raise InvalidStudy(f"the terms do not give ranked's {', '.join(options.unsettled)}")
        self.budget = tuning.budget_for(parameters, options.teams)
        self.design = design = Design(parameters, options, self.budget)
        self.degree = design.degree
        self.analyses = distribution.analyses(parameters, self.degree.noise)
        self.estimated = ("edges", "stars_2", "triangles", *names_of(self.analyses))
        usual_row = design.rows.size(0, {"degree": _SPARSE_DEGREE})
        self.download = min(design.teams.size(0) * (usual_row + 1), self.download_limit)
        self._published: WeakKeyDictionary[Reports, Publication] = WeakKeyDictionary()
        sends_row = _SENDS_FULL_ROW if options.rows == "full" else _SENDS_SKETCH
        sums = ReportFormat([self._sum_range(), self._absent_range()])
        self.rounds = [
            FirstRound(
                f"{SENDS_DEGREE}; and {sends_row}",
                ReportFormat([self.degree.number], design.rows),
                self._report_row,
            ),
            LaterRound(
                _SENDS_SUMS,
                announce=lambda reports: self.publication(reports[0]).broadcast,
                read=design.reader.whole,
                format=lambda _: sums,
                report=self._report_sums,
                read_download=design.reader.download,
            ),
        ]

    @property
    def download_limit(self) -> int:
        promised, limit = self.options.max_download, limits.MAX_DOWNLOAD_BYTES
        return min(promised - HTTP_ALLOWANCE, limit) if promised else limit

    def _report_row(self, lists: FriendLists, rng: Randomness) -> Reports:
        degrees = self.degree.report(lists, rng)
        rows = self.design.rows.report(lists, degrees, rng.within("row"))
        return Reports(lists.users, {"degree": degrees}, rows)

    def publication(self, first: Reports) -> Publication:
        """The collector runs this. The estimate needs it again, so it is kept with the reports."""
        if first not in self._published:
            self._published[first] = publish(self.design, first)
        return self._published[first]

    def _report_sums(
        self, lists: FriendLists, broadcast: RankedBroadcast, rng: Randomness
    ) -> Reports:
        users, found = lists.users, tally(lists, broadcast, self.design.options.top_ranks)
        noise = self.design.sum_noise.sample(users, found.reaches, rng.within("triangles"))
        absent = np.zeros(len(users), np.int64)
        if broadcast.table.any_absent:
            absent = found.absent + self.design.absent_noise.sample(users, rng.within("absent"))
        return Reports(users, {"triangles": found.sums + noise, "absent": absent})

    def _sum_range(self) -> Number:
        """The largest sum, plus hundreds of times the largest scale. It always takes 8 bytes."""
        users, epsilon, rows = self.parameters.users, self.design.sum_epsilon, self.design.rows
        noise = math.ceil(512 * (users + 32 / epsilon) / epsilon)
        extent = min(max((math.comb(users, 2) + noise) << 20, 2**32), 2**61)
        return Number("triangles", -extent, extent, unit=rows.unit - rows.flips.chance)

    def _absent_range(self) -> Number:
        extent = self.design.absent_noise.extent
        return Number("absent", -extent, self.design.teams.size(0) + extent)

    def answers(self, reports: Sequence[Reports]) -> Answers:
        first, second = reports
        return Answers(self.design, self.publication(first), first, second)

    def screen(self, reports: Sequence[Reports]) -> Sequence[Reports]:
        return liars.screen(self.design, self.answers, reports)

    def estimate(self, reports: Sequence[Reports]) -> Findings:
        found = Findings({}, poolable={"ranked": RankedSite(self.answers(reports))})
        return found | naming_everyone(liars.naming_odds(self.design, reports[0]))

    def expected_errors(self, people: Population, turnout: float) -> Mapping[str, ExpectedError]:
        whole_lists = self.degree.expected_errors(people, turnout, self.parameters.stars or ())
        # The same noise falls on the smaller counts that are left among the senders.
        errors = {
            name: replace(error, variance=error.variance / turnout**2)
            for name, error in whole_lists.items()
        }
        return errors | {"triangles": forecast.triangle_error(self.design, people, turnout)}

    def expected_sizes(self, people: Population, turnout: float) -> Sequence[RoundSizes]:
        formats = self.report_format(1), self.report_format(2)
        return forecast.round_sizes(self.design, people, turnout, formats)

    def evidence(self, first: Reports, everyone: FriendLists) -> PairEvidence:
        rows, codes = self.design.rows, np.zeros(self.parameters.users, np.uint8)
        codes[first.users] = self.design.ladder.encode(first["degree"])
        return RowEvidence(
            first,
            self.design.row_epsilon,
            owners=rows.owners,
            columns=lambda owners, others, _: rows.cells(owners, others, codes[owners]),
            shares_bits=not rows.is_full[codes[first.users]].all(),
        )
