"""`flipped-list`: in one round, a flipped bit for every other member of the roster."""

from collections.abc import Mapping, Sequence

import numpy as np

from hushgraph_protocol import limits
from hushgraph_protocol.arrays import starts_of
from hushgraph_protocol.core.budget import Budget, Step
from hushgraph_protocol.core.cases import AuditCase
from hushgraph_protocol.core.evidence import BothEndsEvidence, PairEvidence
from hushgraph_protocol.core.lists import FriendLists
from hushgraph_protocol.core.noisy_rows import NoisyRows
from hushgraph_protocol.core.randomness import Randomness
from hushgraph_protocol.errors import InvalidStudy, MalformedMessage
from hushgraph_protocol.forecasts.expected import ExpectedError
from hushgraph_protocol.forecasts.population import Population
from hushgraph_protocol.mechanisms.flips import Flips
from hushgraph_protocol.noisy_network.findings import SiteRows
from hushgraph_protocol.noisy_network.forecast import expected_errors
from hushgraph_protocol.noisy_network.triad_census import MOST_CENSUS_USERS
from hushgraph_protocol.protocol import FirstRound, Protocol
from hushgraph_protocol.statistics.estimates import Findings
from hushgraph_protocol.statistics.naming_everyone import naming_everyone, whole_row_odds
from hushgraph_protocol.statistics.screening import possible_rows
from hushgraph_protocol.statistics.table import describe
from hushgraph_protocol.wire.parameters import Parameters
from hushgraph_protocol.wire.reports import PackedRows, ReportFormat, Reports, RowFormat

_STATISTICS = ("edges", "stars_2", "in_stars_2", "triangles", "mutual_pairs", "triad_census")
_OF_GROUPS = ("within_share", "assortativity", "mixing")


class WholeRow(RowFormat):
    """A bit for each user of the roster, lowest first. The sender's own bit is 0."""

    def __init__(self, users: int) -> None:
        self.width, self.used_of_last_byte = (users + 7) // 8, (users - 1) % 8 + 1

    def size(self, user: int, numbers: Mapping[str, int]) -> int:
        return self.width

    def check(self, user: int, row: bytes) -> None:
        if row[-1] >> self.used_of_last_byte or row[user // 8] >> user % 8 & 1:
            raise MalformedMessage("the row's padding and the sender's own bit are not all 0")


class FlippedList(Protocol):
    """Privacy: each entry of a list is sent once, as a bit that is flipped independently of all the
    others. So an entry costs the step's ε, and a pair, which has an entry at each end, twice that.

    That holds against any collector, since nothing is broadcast. The row's length, and the bits of
    it that are cleared, follow from the roster's size and the user's number alone.
    """

    population = "respondents"
    why_not_directed = None
    needs_groups = hides_groups = True
    reads = ()
    weight = 3
    audit_cases = (AuditCase(), AuditCase("directed", {"ties": "directed"}))
    remedy = "A larger ε would narrow it, and so would more sites or smaller ones."

    def __init__(self, parameters: Parameters) -> None:
        super().__init__(parameters)
        has_census = "triad_census" in (parameters.measure or ())
        most = MOST_CENSUS_USERS if has_census else limits.MAX_ONE_ROUND_USERS
        if parameters.users > most:
            raise InvalidStudy(
                f"{'triad_census' if has_census else self.name} takes at most {most:,} users in "
                f"one site, since it reads a bit for every pair, and here are "
                f"{parameters.users:,}. Divide them with --sites."
            )
        self.budget = Budget(parameters, Step("list", 1, ends=2))
        self.flips = Flips(self.budget["list"], precision=48)
        self._row = WholeRow(parameters.users)
        sends = "a yes or no for each other person on the roster, each flipped at random"
        self.rounds = [FirstRound(sends, ReportFormat(row=self._row), self._report)]
        self.estimated = [
            *(name for name in _STATISTICS if describe(name).exists(parameters.directed)),
            *(_OF_GROUPS if parameters.groups else ()),
        ]

    def _report(self, lists: FriendLists, rng: Randomness) -> Reports:
        users, width = lists.users, self._row.width
        sizes, named = np.full(len(users), width), 8 * width * lists.rows + lists.friends
        rows = self.flips.sample(users, sizes, named, rng.within("list")).reshape(-1, width)
        rows[:, -1] &= (1 << self._row.used_of_last_byte) - 1
        rows[np.arange(len(users)), users >> 3] &= ~(1 << (users & 7)).astype(np.uint8)
        return Reports(users, rows=PackedRows(starts_of(sizes), rows.ravel()))

    def screen(self, reports: Sequence[Reports]) -> Sequence[Reports]:
        (sent,), users = reports, self.parameters.users
        ones, most = sent.all_rows.ones_by_row(), self.parameters.max_friends or users
        return [sent.select(possible_rows(ones, np.array(users - 1), self.flips.p, most, users))]

    def estimate(self, reports: Sequence[Reports]) -> Findings:
        (sent,), parameters = reports, self.parameters
        odds = whole_row_odds(sent.all_rows.ones_by_row(), self.flips.p, parameters)
        rows = SiteRows(self.noisy_rows(sent), parameters)
        return Findings({}, poolable={"flipped lists": rows, **naming_everyone(odds).poolable})

    def noisy_rows(self, first: Reports) -> NoisyRows:
        packed, users = first.all_rows.data.reshape(len(first), -1), self.parameters.users
        bits = np.unpackbits(packed, axis=1, count=users, bitorder="little")
        if len(first) < users:
            bits = bits.take(first.users, axis=1)
        return NoisyRows(first.users, bits, self.flips.p, one_bit_a_pair=False)

    def evidence(self, first: Reports, everyone: FriendLists) -> PairEvidence:
        return BothEndsEvidence(first, self.budget["list"])

    def expected_errors(self, people: Population, turnout: float) -> Mapping[str, ExpectedError]:
        expected = expected_errors(self.parameters, self.flips.variance, people, turnout)
        return {name: expected[name] for name in self.estimated}
