"""Protocols run side by side in one study, such as `ranked+groups`, on one budget.

Privacy: each part is handed its own share of ε, and sees only its own part of a broadcast, which
it validates as it would alone. So the parts' costs add up, and their sum is the study's.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Any, ClassVar

import numpy as np
from pydantic import create_model

from hushgraph_protocol import limits
from hushgraph_protocol.core.broadcast import Broadcast
from hushgraph_protocol.core.budget import Budget, Step
from hushgraph_protocol.core.evidence import JointEvidence, PairEvidence
from hushgraph_protocol.core.lists import FriendLists
from hushgraph_protocol.core.noisy_rows import NoisyRows
from hushgraph_protocol.core.randomness import Randomness
from hushgraph_protocol.errors import InvalidStudy
from hushgraph_protocol.forecasts.expected import ExpectedError, RoundSizes, Sizes
from hushgraph_protocol.forecasts.population import Population
from hushgraph_protocol.protocol import FirstRound, LaterRound, Protocol
from hushgraph_protocol.protocols import multipart
from hushgraph_protocol.protocols.part_findings import PartFindings, best_parts
from hushgraph_protocol.statistics.estimates import Findings
from hushgraph_protocol.wire import download_cap
from hushgraph_protocol.wire.parameters import Parameters
from hushgraph_protocol.wire.reports import ReportFormat, Reports


@cache
def combine(*parts: tuple[str, type[Protocol]]) -> type["Combined"]:
    """The protocol that runs all these, each given with its name."""
    classes = [each for _, each in parts]
    fields: dict[str, Any] = {
        name: (field.annotation, field)
        for each in classes
        for name, field in each.Options.model_fields.items()
    }
    described = {
        "members": dict(parts),
        "Options": create_model("Options", __base__=Protocol.Options, **fields),
        "statistics": [statistic for each in classes for statistic in each.statistics],
        "needs_groups": any(each.needs_groups for each in classes),
        "hides_groups": all(each.hides_groups for each in classes if each.needs_groups),
        "population": "respondents"
        if any(each.population == "respondents" for each in classes)
        else "roster",
        "trusts_curator": any(each.trusts_curator for each in classes),
        "why_not_directed": next(filter(None, (each.why_not_directed for each in classes)), None),
        "credit": "; ".join(filter(None, (each.credit for each in classes))),
    }
    return type("+".join(dict(parts)), (Combined,), described)


class Combined(Protocol):
    """In the terms, a step is named with its part, as `ranked.degree` is."""

    members: ClassVar[Mapping[str, type[Protocol]]]

    @classmethod
    def settle(cls, parameters: Parameters) -> Parameters:
        """Each part settles itself, as if it had the share of ε that its `weight` suggests."""
        cls.options_in(parameters)
        total = sum(member.weight for member in cls.members.values())

        def settled(name: str, given: Parameters) -> Protocol:
            member = cls.members[name]
            alone = cls._for_part(given, name, given.epsilon * member.weight / total, {})
            return member(member.settle(alone))

        rigid = {
            name: settled(name, parameters)
            for name, member in cls.members.items()
            if download_cap.OPTION not in member.Options.model_fields
        }
        fitted = _with_room_left(parameters, rigid.values())
        options: dict[str, Any] = {}
        shares: dict[str, float] = {}
        for name in cls.members:
            part = rigid.get(name) or settled(name, fitted)
            options |= part.options.model_dump(mode="json")
            shares |= {f"{name}.{step.name}": part.budget[step.name] for step in part.budget.steps}
        if parameters.split:
            if len(parameters.split) != len(shares):
                raise InvalidStudy(
                    f"{parameters.protocol} takes a split with one share for each of: "
                    + ", ".join(shares)
                )
            shares = dict(zip(shares, parameters.split, strict=True))
        return parameters.model_copy(update={"options": options, "shares": shares, "split": None})

    @classmethod
    def _for_part(
        cls, parameters: Parameters, name: str, epsilon: float, shares: Mapping[str, float]
    ) -> Parameters:
        own = cls.members[name].Options.model_fields
        options = {key: value for key, value in parameters.options.items() if key in own}
        changed = {"protocol": name, "epsilon": epsilon, "shares": shares, "options": options}
        return parameters.model_copy(update=changed | {"split": None})

    def __init__(self, parameters: Parameters) -> None:
        super().__init__(parameters)
        # A part's steps do not depend on its ε, so a first build tells what each of them costs.
        drafts = {name: self._build(name, parameters.epsilon) for name in self.members}
        steps = [
            Step(f"{name}.{step.name}", step.share, step.ends)
            for name, draft in drafts.items()
            for step in draft.budget.steps
        ]
        self.budget = Budget(parameters, *steps)
        self.parts = [self._build(name, self._epsilon_of(name)) for name in self.members]
        for part, draft in zip(self.parts, drafts.values(), strict=True):
            if [step.ends for step in part.budget.steps] != [s.ends for s in draft.budget.steps]:
                raise InvalidStudy(f"{part.name}'s steps follow its ε, so it cannot be combined")
        self.download = sum(part.download for part in self.parts)
        self.reads = [setting for part in self.parts for setting in part.reads]
        if all(part.estimated for part in self.parts):
            self.estimated = [*dict.fromkeys(name for p in self.parts for name in p.estimated)]
        self.notes = [note for part in self.parts for note in part.notes]
        self.remedy = "A larger ε would narrow it, and so would measuring fewer things."
        self.rounds = [
            self._round(number) for number in range(1, max(len(p.rounds) for p in self.parts) + 1)
        ]

    def _build(self, name: str, epsilon: float) -> Protocol:
        shares = {
            step.removeprefix(f"{name}."): share
            for step, share in self.parameters.shares.items()
            if step.startswith(f"{name}.")
        }
        if not shares:
            raise InvalidStudy(f"the terms give {name} no share of ε")
        return self.members[name](self._for_part(self.parameters, name, epsilon, shares))

    def _epsilon_of(self, name: str) -> float:
        by_friendship = self.parameters.privacy_unit == "friendship"
        return math.fsum(
            self.budget[step.name] * (step.ends if by_friendship else 1)
            for step in self.budget.steps
            if step.name.startswith(f"{name}.")
        )

    def _parts_in(self, number: int) -> list[Protocol]:
        return [part for part in self.parts if len(part.rounds) >= number]

    @property
    def download_limit(self) -> int:
        """Each part holds its own piece of a download to its own limit too."""
        parts = self._parts_in(2)
        frames = multipart.LENGTH_BYTES * len(parts) * (len(parts) > 1)
        return min(sum(part.download_limit for part in parts) + frames, limits.MAX_DOWNLOAD_BYTES)

    def _round(self, number: int) -> FirstRound | LaterRound[Broadcast]:
        sends = "; and ".join(part.rounds[number - 1].sends for part in self._parts_in(number))
        if number == 1:
            return FirstRound(
                sends, self._format(1, b""), lambda lists, rng: self._report(1, lists, None, rng)
            )
        return LaterRound(
            sends,
            partial(self._announce, number),
            partial(self._read, number, user=None),
            partial(self._format, number),
            partial(self._report, number),
            partial(self._read, number),
        )

    def _unframed(self, number: int, data: bytes) -> list[bytes]:
        """A part that is alone in its round has the broadcast to itself, with no framing."""
        count = len(self._parts_in(number))
        return multipart.unframe(data, count) if number > 1 and count > 1 else [data] * count

    def _formats(self, number: int, head: bytes) -> list[ReportFormat]:
        heads = zip(self._parts_in(number), self._unframed(number, head), strict=True)
        return [part.report_format(number, own) for part, own in heads]

    def _format(self, number: int, head: bytes) -> ReportFormat:
        return multipart.join_formats(self._formats(number, head))

    def _report(
        self, number: int, lists: FriendLists, broadcast: Broadcast | None, rng: Randomness
    ) -> Reports:
        parts = self._parts_in(number)
        own = broadcast.parts if isinstance(broadcast, multipart.JoinedBroadcast) else None
        return multipart.join_reports(
            [
                part.report(number, lists, own[at] if own else broadcast, rng.within(part.name))
                for at, part in enumerate(parts)
            ]
        )

    def _read(self, number: int, data: bytes, user: int | None) -> Broadcast:
        pieces = zip(self._parts_in(number), self._unframed(number, data), strict=True)
        return _joined([part.read_broadcast(number, piece, user) for part, piece in pieces])

    def _announce(self, number: int, reports: Sequence[Reports]) -> Broadcast:
        return self._broadcast(number, self._by_part(reports))

    def _broadcast(self, number: int, by_part: Mapping[Protocol, Sequence[Reports]]) -> Broadcast:
        steps = ((part, part.rounds[number - 1]) for part in self._parts_in(number))
        return _joined(
            [step.announce(by_part[part]) for part, step in steps if isinstance(step, LaterRound)]
        )

    def _by_part(self, reports: Sequence[Reports]) -> dict[Protocol, list[Reports]]:
        by_part: dict[Protocol, list[Reports]] = {part: [] for part in self.parts}
        for number, batch in enumerate(reports, 1):
            parts, pieces = self._parts_in(number), [batch]
            if len(parts) > 1:
                head = self._broadcast(number, by_part).head if number > 1 else b""
                pieces = multipart.split_reports(batch, self._formats(number, head))
            for part, piece in zip(parts, pieces, strict=True):
                by_part[part].append(piece)
        return by_part

    def screen(self, reports: Sequence[Reports]) -> Sequence[Reports]:
        """A report that any part sets aside is set aside whole, before the next round is read."""
        screened: list[Reports] = []
        for number, batch in enumerate(reports, 1):
            by_part = self._by_part([*screened, batch])
            for part in self._parts_in(number):
                batch = batch.select(np.isin(batch.users, part.screen(by_part[part])[-1].users))
            screened.append(batch)
        return screened

    def estimate(self, reports: Sequence[Reports]) -> Findings:
        found = [part.findings(own) for part, own in self._by_part(reports).items()]
        everyone = len(reports[0]) == self.parameters.users
        return Findings({}, poolable={"parts": PartFindings(self.parts, found, everyone)})

    def noisy_rows(self, first: Reports) -> NoisyRows | None:
        found = (part.noisy_rows(own[0]) for part, own in self._by_part([first]).items())
        return next(filter(None, found), None)

    def expected_errors(self, people: Population, turnout: float) -> Mapping[str, ExpectedError]:
        return {name: error for name, (_, error) in best_parts(self.parts, people, turnout).items()}

    def expected_sizes(self, people: Population, turnout: float) -> Sequence[RoundSizes]:
        by_part = [part.expected_sizes(people, turnout) for part in self.parts]
        rounds = []
        for index in range(len(self.rounds)):
            each = [sizes[index] for sizes in by_part if len(sizes) > index]
            frames = multipart.LENGTH_BYTES * len(each) if index and len(each) > 1 else 0
            upload = sum((sizes.upload for sizes in each), Sizes())
            rounds.append(
                RoundSizes(upload, sum((s.download for s in each), Sizes(frames, frames)))
            )
        return rounds

    def evidence(self, first: Reports, everyone: FriendLists) -> PairEvidence | None:
        by_part = self._by_part([first]).items()
        found = [each for part, own in by_part if (each := part.evidence(own[0], everyone))]
        return JointEvidence(found) if len(found) > 1 else next(iter(found), None)


def _with_room_left(parameters: Parameters, rigid: Iterable[Protocol]) -> Parameters:
    """The cap, less what the parts that cannot shrink take of it."""
    sizes = [part.download_limit for part in rigid if len(part.rounds) > 1]
    taken = sum(sizes) + multipart.LENGTH_BYTES * (len(sizes) + 1)
    room = download_cap.cap_in(parameters.options) - taken
    return parameters.with_options(max_download=room) if sizes and room > 0 else parameters


def _joined(parts: Sequence[Broadcast]) -> Broadcast:
    return multipart.JoinedBroadcast(parts) if len(parts) > 1 else parts[0]
