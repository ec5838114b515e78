"""`mutual-pairs`: how many pairs name each other, which with the nominations gives reciprocity.

Neither end of a pair knows that alone. So the higher-numbered end sends its entry as a flipped bit
in round 1, and in round 2 the other end adds up those bits over the people whom it names.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from hushgraph_protocol.arrays import Bytes, Floats, Ints, Mask, run_sums
from hushgraph_protocol.core.broadcast import Broadcast
from hushgraph_protocol.core.budget import Budget, Step
from hushgraph_protocol.core.cases import AuditCase
from hushgraph_protocol.core.evidence import PairEvidence, RowEvidence
from hushgraph_protocol.core.lists import FriendLists
from hushgraph_protocol.core.randomness import Randomness
from hushgraph_protocol.errors import InvalidStudy
from hushgraph_protocol.estimators.round_two_counts import RoundTwoCount, Skipped
from hushgraph_protocol.forecasts.expected import ExpectedError, RoundSizes, Sizes
from hushgraph_protocol.forecasts.population import Population
from hushgraph_protocol.mechanisms.flips import Flips
from hushgraph_protocol.mechanisms.laplace import Laplace
from hushgraph_protocol.protocol import FirstRound, LaterRound, Protocol
from hushgraph_protocol.protocols.broadcast_bytes import (
    ByteReader,
    attendance_size,
    encode_attendance,
)
from hushgraph_protocol.protocols.noisy_graph import BitRow, flip_rows
from hushgraph_protocol.statistics.estimates import Estimate, Findings
from hushgraph_protocol.statistics.naming_everyone import bit_odds, naming_everyone, ordinary_names
from hushgraph_protocol.statistics.screening import laplace_margin
from hushgraph_protocol.wire.parameters import Parameters
from hushgraph_protocol.wire.reports import Number, PackedRows, ReportFormat, Reports, Rows

# The collector holds a bit for every pair, which at this size is 156 MB.
_MOST_USERS = 50_000
# `plan` has no way to know the reciprocity, and takes it to be this.
_LIKELY_RECIPROCITY = 0.6


class PairBits(Broadcast):
    """The head has a bit for each user who sent round 1. The whole goes on with their rows.

    A user downloads the head, and then one bit from each later sender: the one about that user.
    """

    def __init__(self, data: bytes, users: int) -> None:
        super().__init__(data[: attendance_size(users)])
        self.present = ByteReader(data).attendance(users)
        self.senders: Ints = np.flatnonzero(self.present).astype(np.int64)
        self.places: Ints = np.cumsum(self.present, dtype=np.int64) - 1

    def admitted(self, users: Ints) -> Mask:
        return self.present[users]

    def needs(self, users: Ints) -> Ints:
        later = len(self.senders) - 1 - self.places[users]
        return len(self.head) + (later + 7) // 8

    def bits(self, senders: Ints, about: Ints) -> Bytes:
        raise NotImplementedError


class _AllPairBits(PairBits):
    rows: Rows

    def encode(self) -> bytes:
        return self.head + self.rows.data.tobytes()

    @property
    def size(self) -> int:
        return len(self.head) + int(self.rows.starts[-1])

    def bits(self, senders: Ints, about: Ints) -> Bytes:
        return self.rows.bits(self.places[senders], about)

    def download(self, user: int) -> bytes:
        later = self.senders[self.places[user] + 1 :]
        column = self.bits(later, np.full_like(later, user))
        return self.head + np.packbits(column, bitorder="little").tobytes()


class _BitsAboutOneUser(PairBits):
    column: Bytes

    def bits(self, senders: Ints, about: Ints) -> Bytes:
        return self.column[self.places[senders] - self.places[about] - 1]


class _MutualPairSums(RoundTwoCount):
    def variance(self) -> float:
        """The two halves of the pairs may differ, so `shared` is held to what the sums show. Those
        below 0 are all noise, and about half of it, and all the squares hold the noise and more."""
        negative = np.minimum(self.counts, 0)
        variance = max(super().variance(), 2 * float(negative @ negative))
        return min(variance, max(float(self.counts @ self.counts), self.own_noise()))


class MutualPairs(Protocol):
    """Privacy: of a pair's two entries, the higher-numbered end's is one flipped bit, and the other
    end's moves one sum by at most one weight, whatever the broadcast says. Roster numbers decide
    which is which, so an entry costs the step's ε once, and the pair costs it twice.
    """

    population = "respondents"
    estimated: Sequence[str] = ("mutual_pairs",)
    why_not_directed = None
    reads = ()
    weight = 2
    audit_cases = (AuditCase("", {"ties": "directed"}),)
    _steps: Sequence[Step] = (Step("pairs", 1, ends=2),)
    _sends = "how many of the people whom you name seem to name you, with noise added"

    def __init__(self, parameters: Parameters) -> None:
        super().__init__(parameters)
        users = parameters.users
        if not parameters.directed:
            raise InvalidStudy(
                "reciprocity and mutual pairs are measured only with --ties directed"
            )
        if users > _MOST_USERS:
            raise InvalidStudy(
                f"reciprocity can be measured on at most {_MOST_USERS:,} users, since it takes a "
                f"bit for every pair, and this roster has {users:,}"
            )
        self.budget = Budget(parameters, *self._steps)
        self.flips = Flips(self.budget["pairs"])
        # In fixed point, a yes weighs `yes` and a no `-chance`: on average `gain` for a true yes.
        self._yes = (1 << self.flips.precision) - self.flips.chance
        self._gain = self._yes - self.flips.chance
        self.noise = Laplace(self._yes, self.budget["pairs"])
        sums = ReportFormat(self._numbers())
        self.download = 2 * attendance_size(users)
        self.rounds = [
            FirstRound(
                "whether you name each user before you on the roster, flipped at random",
                ReportFormat(row=BitRow()),
                self._report_bits,
            ),
            LaterRound(
                self._sends,
                self._announce,
                self._read_whole,
                lambda head: sums,
                self._report_sum,
                self._read_download,
            ),
        ]

    @property
    def download_limit(self) -> int:
        return self.download

    def _numbers(self) -> list[Number]:
        extent = self.parameters.users * self._yes + self.noise.extent
        return [Number("mutual", -extent, extent, unit=self._gain)]

    def _report_bits(self, lists: FriendLists, rng: Randomness) -> Reports:
        return Reports(lists.users, rows=flip_rows(lists, self.flips, rng.within("naming")))

    def _announce(self, reports: Sequence[Reports]) -> PairBits:
        (first,), users = reports, self.parameters.users
        answers = _AllPairBits(encode_attendance(first.users, users), users)
        answers.rows = first.all_rows
        return answers

    def _read_whole(self, data: bytes) -> PairBits:
        answers = _AllPairBits(data, self.parameters.users)
        starts = np.concatenate([[0], np.cumsum((answers.senders + 7) // 8)])
        answers.rows = PackedRows(starts, np.frombuffer(data, np.uint8)[len(answers.head) :])
        return answers

    def _read_download(self, data: bytes, user: int) -> PairBits:
        answers = _BitsAboutOneUser(data, self.parameters.users)
        column = np.frombuffer(data, np.uint8)[len(answers.head) : 2 * len(answers.head)]
        answers.column = np.unpackbits(column, bitorder="little")
        return answers

    def _report_sum(self, lists: FriendLists, answers: PairBits, rng: Randomness) -> Reports:
        named = lists.keep((lists.friends > lists.holders) & answers.present[lists.friends])
        yeses = run_sums(answers.bits(named.friends, named.holders).astype(np.int64), named.starts)
        sums = (yeses << self.flips.precision) - self.flips.chance * named.degrees
        return Reports(
            lists.users, {"mutual": sums + self.noise.sample(lists.users, rng.within("mutual"))}
        )

    def evidence(self, first: Reports, everyone: FriendLists) -> PairEvidence:
        return RowEvidence(first, self.budget["pairs"])

    def screen(self, reports: Sequence[Reports]) -> Sequence[Reports]:
        """A sum lies between that of all the noes that its sender was shown, and all the yeses."""
        if len(reports) < 2:
            return reports
        first, second = reports
        later = len(first) - 1 - first.users.searchsorted(second.users)
        margin = laplace_margin(self.noise, self.parameters.users, 2)
        sums = second["mutual"]
        possible = (sums >= -self.flips.chance * later - margin) & (
            sums <= self._yes * later + margin
        )
        return [first, second.select(possible)]

    def estimate(self, reports: Sequence[Reports]) -> Findings:
        first, second = reports
        # The flips behind a sum add to its variance, once for each person named. The bits of the
        # other half of the pairs show about how many those are.
        named = self._corrected(first.all_rows.ones(), int(first.users.sum()))
        sums = _MutualPairSums(
            "mutual_pairs",
            True,
            second["mutual"] / self._gain,
            np.full(len(second), self.noise.variance / self._gain**2),
            self._skipped(first, second),
            shared=named * self.flips.variance,
        )
        odds = self._odds_of_naming_everyone(first, second)
        return Findings({}, poolable={"mutual_pairs": sums}) | naming_everyone(odds)

    def _odds_of_naming_everyone(self, first: Reports, second: Reports) -> Floats:
        """The roster's order is no shuffle, so a row may hold the whole of an ordinary list."""
        ordinary = np.minimum(ordinary_names(self.parameters) / np.maximum(first.users, 1), 1)
        return bit_odds(first.all_rows.ones_by_row(), first.users, self.flips.p, 1, ordinary)

    def _skipped(self, first: Reports, second: Reports) -> Skipped:
        """A skipper could have counted at most the later senders who name it."""
        places = np.flatnonzero(~np.isin(first.users, second.users))
        ones = bits = 0
        for place in places.tolist():
            later = np.arange(place + 1, len(first))
            ones += int(first.all_rows.bits(later, np.full_like(later, first.users[place])).sum())
            bits += len(later)
        return Skipped(len(places), self._corrected(ones, bits), *self._weights(first, second))

    def _weights(self, first: Reports, second: Reports) -> list[Estimate]:
        """For the skippers and for the reporters: their number times their rows' density."""
        stayed, ones = np.isin(first.users, second.users), first.all_rows.ones_by_row()
        weights = []
        for whose in (~stayed, stayed):
            bits = int(first.users[whose].sum())
            named = self._corrected(int(ones[whose].sum()), bits)
            weights.append(named * (int(whose.sum()) * (len(first) - 1) / max(bits, 1)))
        return weights

    def _corrected(self, ones: float, bits: int) -> Estimate:
        """How many of some flipped bits were truly 1."""
        p = self.flips.p
        return Estimate((ones - p * bits) / (1 - 2 * p), bits * self.flips.variance)

    def expected_errors(self, people: Population, turnout: float) -> Mapping[str, ExpectedError]:
        own = self.parameters.users * self.noise.variance / self._gain**2
        noise = own / turnout**4 + self.flips.variance * people.truth["edges"] / turnout**3
        truth = _LIKELY_RECIPROCITY * people.truth["edges"]
        return {"mutual_pairs": ExpectedError(noise, truth=truth)}

    def expected_sizes(self, people: Population, turnout: float) -> Sequence[RoundSizes]:
        head, sums = self.download / 2, self.report_format(2).numbers_size
        column = Sizes(head * (1 + turnout / 2), head * (1 + turnout))
        return [super().expected_sizes(people, turnout)[0], RoundSizes(Sizes(sums, sums), column)]
