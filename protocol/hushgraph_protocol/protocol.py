"""What a protocol is: a budget, some rounds of pure steps, and an estimate.

The collector, the client and the lab call only what is here, and know no protocol by name.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from pydantic import ValidationError

from hushgraph_protocol import limits
from hushgraph_protocol.core.broadcast import Broadcast
from hushgraph_protocol.core.budget import Budget
from hushgraph_protocol.core.cases import AuditCase
from hushgraph_protocol.core.evidence import PairEvidence
from hushgraph_protocol.core.lists import FriendLists
from hushgraph_protocol.core.noisy_rows import NoisyRows
from hushgraph_protocol.core.randomness import Randomness
from hushgraph_protocol.errors import InvalidStudy, MalformedMessage, TooFewReports
from hushgraph_protocol.estimators.analysis import Analysis
from hushgraph_protocol.forecasts.expected import (
    ExpectedError,
    RoundSizes,
    Sizes,
    row_sizes,
    upload_sizes,
)
from hushgraph_protocol.forecasts.population import Population
from hushgraph_protocol.statistics.conclusion import Method, conclude
from hushgraph_protocol.statistics.estimates import Estimate, Findings
from hushgraph_protocol.statistics.pooling import pool
from hushgraph_protocol.statistics.statistic import Statistic
from hushgraph_protocol.wire.cost import Cost
from hushgraph_protocol.wire.message import Message, explain
from hushgraph_protocol.wire.parameters import OptionValue, Parameters
from hushgraph_protocol.wire.reports import ReportFormat, Reports
from hushgraph_protocol.wire.result import PopulationName, Result, SiteTurnout

B = TypeVar("B", bound=Broadcast)


class Options(Message):
    """The base of a protocol's own options: a pydantic model whose fields all have defaults."""


@dataclass(frozen=True)
class FirstRound:
    sends: str
    """What leaves the device, in words for the consent screen."""
    format: ReportFormat
    report: Callable[[FriendLists, Randomness], Reports]
    """Clients run this. Each row of the result may use that user's list alone."""


@dataclass(frozen=True)
class LaterRound(Generic[B]):
    sends: str
    announce: Callable[[Sequence[Reports]], B]
    """The collector runs this, on the reports so far."""
    read: Callable[[bytes], B]
    """Clients run this, on bytes that may be hostile. It sees no list, so it cannot leak one."""
    format: Callable[[bytes], ReportFormat]
    """It takes the broadcast's head."""
    report: Callable[[FriendLists, B, Randomness], Reports]
    """Clients run this. It must be private, and must not fail, whatever was read."""
    read_download: Callable[[bytes, int], B] | None = None
    """Where a user's download is no prefix of the broadcast, this reads it, given the user."""


class Protocol(ABC):
    """A subclass sets `budget` and `rounds` in `__init__`, and writes `estimate`.

    All else is optional. Rounds are numbered from 1, and only a user who sent one round may send
    the next.
    """

    Options: ClassVar[type[Options]] = Options
    """What `--set` can change. The values are in `self.options`, and in the study's terms."""
    flags: ClassVar[Sequence[str]] = ()
    """The options that `plan` shows. If `auto` can choose the protocol, each is a flag too."""
    statistics: ClassVar[Sequence[Statistic]] = ()
    """The statistics that it estimates and the common table lacks."""
    audit_cases: ClassVar[Sequence[AuditCase]] = (AuditCase(),)
    why_not_directed: ClassVar[str | None] = "it does not allow for lists that disagree"
    """It is None if the estimates mean the same, for such lists, whatever the roster's order."""
    needs_groups: ClassVar[bool] = False
    """Whether it reads `parameters.groups`. If not, a study's terms leave the groups out."""
    hides_groups: ClassVar[bool] = False
    """Whether only the collector reads them. A device's terms then leave them out."""
    population: ClassVar[PopulationName] = "roster"
    """Whom `estimate` is about. Only for those who answered round 1 can an interval be honest."""
    trusts_curator: ClassVar[bool] = False
    """Whether the collector gets true lists. Such a protocol is only ever simulated."""
    weight: ClassVar[float] = 1
    """Roughly the power of ε by which its error falls: its first share when it is combined."""
    unlike_its_paper: ClassVar[str] = ""
    """For a published protocol: what this version lacks, as a phrase for figures."""
    credit: ClassVar[str] = ""
    """Whom to cite for it, besides this project."""

    budget: Budget
    rounds: Sequence[FirstRound | LaterRound[Any]]
    estimated: Sequence[str] = ()
    """The statistics that it gives, less those that follow from them. `stars_2` stands for all."""
    analyses: Sequence[Analysis] = ()
    """What else the collector reads from the same reports."""
    download = 0
    """Roughly the most bytes that a user downloads, on a sparse graph."""
    reads: Sequence[str] = ("max_degree",)
    """It holds `max_degree` if that setting makes a difference to the protocol."""
    notes: Sequence[str] = ()
    """Caveats that belong with every result."""
    remedy = "A larger ε or a larger roster would narrow it."

    def __init__(self, parameters: Parameters) -> None:
        if parameters.directed and self.why_not_directed:
            raise InvalidStudy(
                f"{parameters.protocol} cannot run a directed study, since "
                f"{self.why_not_directed}. If both ends of a pair always hold the same fact, say "
                "--ties symmetric."
            )
        self.parameters = parameters
        self.options: Any = self.options_in(parameters)

    @classmethod
    def options_in(cls, parameters: Parameters) -> Any:
        """The protocol's options, checked, with a default for each that was not given."""
        known = cls.Options.model_fields
        if unknown := [name for name in parameters.options if name not in known]:
            has = f"its options are {', '.join(known)}" if known else "it has none"
            raise InvalidStudy(f"{parameters.protocol} has no option {unknown[0]}: {has}")
        try:
            return cls.Options.model_validate(parameters.options)
        except ValidationError as error:
            raise InvalidStudy(f"{parameters.protocol}'s option {explain(error)}") from None

    @classmethod
    def settle(cls, parameters: Parameters) -> Parameters:
        """The analyst's side runs this once, to fill in options that follow a tuned formula."""
        return parameters

    @classmethod
    def tradeoffs(cls, users: int) -> Sequence[Mapping[str, OptionValue]]:
        """For `frontier`: choices of its options that trade error against download."""
        return [{}]

    @abstractmethod
    def estimate(self, reports: Sequence[Reports]) -> Mapping[str, Estimate] | Findings:
        """The collector runs this: statistics for the `population`, from each round's reports."""

    def screen(self, reports: Sequence[Reports]) -> Sequence[Reports]:
        """The collector runs this first, to leave out the reports so far that cannot be true.

        It is run again after every round, and must give the same answer each time for the reports
        that a broadcast was made from.
        """
        return reports

    def expected_errors(self, people: Population, turnout: float) -> Mapping[str, ExpectedError]:
        """For `plan`. `turnout` is the share of the remaining users who answer each round."""
        return {}

    def expected_sizes(self, people: Population, turnout: float) -> Sequence[RoundSizes]:
        """For `plan`. By default, later rounds' reports are left out, and `download` is trusted."""
        first, later = self.report_format(1), len(self.rounds) - 1
        upload = upload_sizes(first, *row_sizes(first, self.parameters.users))
        share = self.download / max(later, 1)
        return [RoundSizes(upload), *[RoundSizes(Sizes(), Sizes(share, share))] * later]

    def evidence(self, first: Reports, everyone: FriendLists) -> PairEvidence | None:
        """For the demo: what round 1 says about each pair, to one who knows all the other pairs.

        `first` may hold any of that round's reports, even one. A pair that none speaks of gets 0.
        """
        return None

    def noisy_rows(self, first: Reports) -> NoisyRows | None:
        """For an export: the flipped answers in round 1, if they make up a whole network."""
        return None

    @property
    def public_parameters(self) -> Parameters:
        """Those that go into a device's terms."""
        return self.parameters.model_copy(update={"groups": None} if self.hides_groups else {})

    @property
    def method(self) -> Method:
        return Method(
            self.name,
            self.cost,
            self.parameters.directed,
            self.population,
            self.statistics,
            self.notes,
            self.remedy,
        )

    @property
    def name(self) -> str:
        return self.parameters.protocol

    @property
    def cost(self) -> Cost:
        return self.budget.cost

    @property
    def download_limit(self) -> int:
        """The most bytes that a device accepts as one round's download."""
        return limits.MAX_DOWNLOAD_BYTES

    def check_download(self) -> None:
        """Refuse a study that real devices could not be asked to take part in."""
        if self.trusts_curator:
            raise InvalidStudy(
                f"{self.name} would send true friend lists to the collector, so it can only be "
                "simulated"
            )
        if self.download > limits.MAX_DOWNLOAD_BYTES:
            raise InvalidStudy(
                f"{self.name} on {self.parameters.users:,} users makes a user download "
                f"{self.download / 1e6:,.0f} MB, and the limit is "
                f"{limits.MAX_DOWNLOAD_BYTES / 1e6:.0f} MB. Use the default settings, with "
                "which a download grows only with the numbers of users and friendships."
            )

    def report_format(self, number: int, head: bytes = b"") -> ReportFormat:
        """The format of a round's reports. A later round needs its broadcast's head."""
        step = self.rounds[number - 1]
        return step.format if isinstance(step, FirstRound) else step.format(head)

    def report(
        self, number: int, lists: FriendLists, broadcast: Broadcast | None, rng: Randomness
    ) -> Reports:
        """Clients run this: noised reports, ready for `report_format(...).encode`."""
        step, rng = self.rounds[number - 1], rng.within(f"round {number}")
        if isinstance(step, FirstRound):
            return step.format.clamp(step.report(lists, rng))
        if broadcast is None:
            raise TypeError(f"round {number} needs its broadcast")
        return step.format(broadcast.head).clamp(step.report(lists, broadcast, rng))

    def announce(self, reports: Sequence[Reports]) -> Broadcast:
        """The collector runs this: the broadcast that opens the round after these."""
        return self._later_round(len(reports) + 1).announce(self.usable(reports))

    def read_broadcast(self, number: int, data: bytes, user: int | None) -> Broadcast:
        """Clients run this: validate one user's download, or with no user the whole broadcast."""
        step = self._later_round(number)
        if user is None:
            broadcast = step.read(data)
            size = broadcast.size
        else:
            if len(data) > self.download_limit:
                raise MalformedMessage("the download is longer than the study's terms allow")
            broadcast = step.read_download(data, user) if step.read_download else step.read(data)
            if not broadcast.admits(user):
                raise MalformedMessage("the broadcast leaves this user out")
            size = int(broadcast.needs(np.array([user], np.int64))[0])
        if len(data) != size:
            raise MalformedMessage(f"the broadcast has {len(data)} bytes, but should have {size}")
        return broadcast

    def conclude(self, reports: Sequence[Reports]) -> Result:
        """The collector runs this: the estimates, their intervals, and what to make of them."""
        usable = self.usable(reports)
        reported = [len(batch) for batch in usable]
        turnout = SiteTurnout(name="", users=self.parameters.users, reported=reported)
        set_aside = sum(map(len, reports)) - sum(reported)
        return conclude(pool([self.findings(usable)]), self.method, [turnout], set_aside)

    def findings(self, reports: Sequence[Reports]) -> Findings:
        """What `estimate` and the analyses make of one site's usable reports, yet to be pooled."""
        found = Findings.of(self.estimate(reports))
        for analysis in self.analyses:
            found |= analysis.estimate(reports)
        return found

    def forecast(self, people: Population, turnout: float) -> dict[str, ExpectedError]:
        """What `expected_errors` and the analyses expect."""
        expected = dict(self.expected_errors(people, turnout))
        for analysis in self.analyses:
            expected.update(analysis.expected_errors(people, turnout))
        return expected

    def usable(self, reports: Sequence[Reports]) -> Sequence[Reports]:
        """The reports that pass `screen`, if there are enough of them."""
        _check_turnout(reports)
        usable = list(self.screen(reports))
        for later in range(1, len(usable)):
            # One who was set aside is absent from then on, even if a later report got through.
            stayed = np.isin(usable[later].users, usable[later - 1].users)
            usable[later] = usable[later].select(stayed)
        _check_turnout(usable)
        return usable

    def _later_round(self, number: int) -> LaterRound[Broadcast]:
        step = self.rounds[number - 1]
        if isinstance(step, FirstRound):
            raise TypeError(f"round {number} has no broadcast")
        return step


def _check_turnout(reports: Sequence[Reports]) -> None:
    if (answered := len(reports[-1])) < limits.MIN_USERS:
        raise TooFewReports(
            f"only {answered} answered round {len(reports)}, and an estimate takes at least "
            f"{limits.MIN_USERS} users"
        )
