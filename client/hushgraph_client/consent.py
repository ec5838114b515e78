"""What a user is told before anything is sent, as data for a terminal or a page to lay out.

Every figure here is about one person on the list. The audit checks each against what it computes.
"""

import math
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from hushgraph_client.participant import Participant
from hushgraph_client.roster import Review
from hushgraph_client.text import byte_size, counted, one_line, short_digest
from hushgraph_protocol import Cost, Grouping, Protocol
from hushgraph_protocol.statistics.table import STATISTICS, describe

_CLOSE_NAMES_SHOWN = 5


class Field(NamedTuple):
    label: str
    text: str


@dataclass(frozen=True)
class Consent:
    """All but `ours` belongs on the first screen, and `ours` one step away."""

    theirs: list[Field]
    """What the organiser says. The device cannot check it."""
    summary: list[str]
    """What taking part means, for a child to follow. It gives one figure."""
    warnings: list[str]
    deadline: datetime | None
    max_friends: int | None
    ours: list[Field]
    """All that the device worked out by itself."""


def describe_study(participant: Participant, page_host: str = "") -> Consent:
    """A web page gives its own host, which the user has to trust."""
    study, user = participant.study, participant.invite.user
    terms, parameters = study.terms, study.terms.parameters
    where = "on the roster" if terms.site is None else f"in {terms.site}"
    theirs = {
        "Title": terms.title or "(not given)",
        "Question": terms.question or "(not given)",
        "Contact": terms.contact or "(not given)",
        "Conditions": terms.consent,
        "You are": f"{study.roster.name(user)}, one of {parameters.users:,} {where}",
    }
    warnings = [
        _close_names(study.roster.close_to(user)),
        _other_sites(participant),
        _group(parameters.groups, user) if parameters.groups else "",
    ]
    return Consent(
        theirs=_fields(theirs),
        summary=_lines(_summary(participant, page_host)),
        warnings=_lines(warnings),
        deadline=participant.status.deadline if participant.status else None,
        max_friends=parameters.max_friends,
        ours=_fields(_details(participant, page_host)),
    )


def _summary(participant: Participant, page_host: str) -> list[str]:
    protocol = participant.study.protocol
    guess = (
        "Say that someone has no idea whether you picked a certain person. From your answers they "
        f"can guess right {_how_often(protocol.cost.list)}. A coin is right half the time."
    )
    if not protocol.parameters.directed:
        guess += " That person's own answers can tell them more."
    sentences = [
        "The names that you pick stay on this device. It sends only answers that it has changed "
        "at random.",
        guess,
        "Totals are less well hidden, such as roughly how many people you picked.",
        "The organiser keeps the changed answers, and may use them to work out other things later.",
        "Answer only once, even if you are told that your answer was lost.",
    ]
    if most := protocol.parameters.max_friends:
        sentences.append(f"You can pick at most {counted(most, 'person', 'people')}.")
    if len(protocol.rounds) > 1:
        sentences.append("You will have to come back later, so that this device can answer again.")
    if participant.slot_ends is not None:
        sentences.append("If you need longer than the time shown, the organiser can see that.")
    if page_host:
        sentences.append(f"You are trusting {page_host}, since its page sees whom you pick.")
    return sentences


def _details(participant: Participant, page_host: str) -> dict[str, str]:
    study, ledger = participant.study, participant.ledger
    protocol, cost = study.protocol, study.protocol.cost
    spent = ledger.spent - (cost.list if participant.consented else 0)
    elsewhere = "another device or ledger"
    if page_host:
        elsewhere = f"another device, another browser, or a page at any address but {page_host}"
    seen_by_others = "the roster and the result"
    if len(protocol.rounds) > 1:
        seen_by_others = "the roster, the result and the noisy reports of round 1"
    return {
        "One person": _one_person(cost),
        "Both ends": _both_ends(protocol),
        "Not hidden": "ε covers one person on your list. Counts over many people can be learned "
        "far better: how many you name, how many of them are in one group, and how popular you "
        f"are. The collector sees that you take part. The others can see {seen_by_others}.",
        "Kept": "The organiser keeps your noisy reports, which bear your name, and may analyse "
        "them further, beside anything else that it knows of you. No analysis can make your "
        "reports tell more about one person than the figures above.",
        "Your budget": _budget(spent, cost, ledger.cap),
        "Only once": f"Your cap counts only what you answer here, and knows nothing of {elsewhere}"
        ". If you answer this study there too, you pay its cost twice.",
        "Collector": participant.invite.url,
        "Measures": _measures(protocol),
        "Ties": _ties(protocol.parameters.directed),
        "Protocol": f"{protocol.name}; {_download(protocol)}",
        **{f"Round {n}": f"sends {step.sends}" for n, step in enumerate(protocol.rounds, 1)},
        "Digest": f"{short_digest(study.digest)} (a fingerprint of the terms and roster, which "
        "should be the same for everyone on that roster)",
    }


def describe_friends(review: Review, may_correct: bool = True) -> list[str]:
    """Sentences, each followed by the names that it speaks of, indented by two spaces."""
    lines = [f"Friends found on the roster: {review.found:,}. Your list stays on this device."]
    if review.respelt:
        lines.append("These names are spelt a little differently there, and are counted:")
    lines += [f"  {one_line(f'{name} as {found}')}" for name, found in review.respelt.items()]
    if review.strangers:
        lines.append("These names are not on the roster, so they are left out and never sent:")
    for name, near in review.strangers.items():
        hint = f" (did you mean {' or '.join(near)}?)" if near else ""
        lines.append(f"  {one_line(name + hint)}")
    if review.ambiguous:
        lines.append(
            "You wrote these names in two ways, and the roster has a different person for each. "
            "Since it is not plain whom you mean, they are left out:"
        )
    lines += [f"  {one_line(' and '.join(names))}" for names in review.ambiguous]
    if len(lines) > 1 and not may_correct:
        lines.append("Do not stop to correct them now: the collector could see that you did.")
    return lines


def chance_of_flip(epsilon: float) -> float:
    """A yes or no that is flipped with this chance costs exactly ε.

    About one entry of a list, nothing that costs ε reveals more, so it serves to explain any
    protocol. About several entries together, a count reveals far more than their flipped answers.
    """
    return 1 / (1 + math.exp(epsilon))


def _one_person(cost: Cost) -> str:
    flipped = 100 * chance_of_flip(cost.list)
    how_often = f"about {flipped:.0f} times" if flipped > 0.5 else "less than once"
    return (
        "Whatever the collector does, your reports tell it no more about any one person than a "
        f"single yes or no that is flipped {how_often} in 100. From an even chance, it can guess "
        f"whether you named that person {_how_often(cost.list)}. This cost is called "
        f"ε = {cost.list:.4g} per entry of your list."
    )


def _both_ends(protocol: Protocol) -> str:
    cost = protocol.cost
    same = "the same terms and broadcasts" if len(protocol.rounds) > 1 else "the same terms"
    return (
        "Your friend's reports tell of your friendship too. With both, the collector can guess "
        f"right {_how_often(cost.friendship)} (ε = {cost.friendship:.4g} per friendship), if you "
        f"both answer under your own names and are shown {same}, as their digests can prove. "
        "Otherwise the cost is at most your ε per entry plus your friend's. If theirs equals "
        f"yours, it can guess right {_how_often(2 * cost.list)} (ε = {2 * cost.list:.4g})."
    )


def _budget(spent: float, cost: Cost, cap: float) -> str:
    after = spent + cost.list
    text = (
        f"{spent:.4g} spent, and {after:.4g} after this study, of your cap of {cap:.4g} per list "
        "entry"
    )
    if round(spent, 12):
        text += f". From all those studies' reports, someone can guess right {_how_often(after)}."
    return text


def _how_often(epsilon: float) -> str:
    right = math.ceil(100 * (1 - chance_of_flip(epsilon)))
    if right == 100:
        return "almost always"
    return f"up to {right} times in 100"


def _close_names(names: list[str]) -> str:
    if not names:
        return ""
    more = ", and more" if len(names) > _CLOSE_NAMES_SHOWN else ""
    return (
        f"The roster also has {'; '.join(names[:_CLOSE_NAMES_SHOWN])}{more}. If your friends would "
        "take any of these for you, do not take part: being listed twice can double your cost."
    )


def _other_sites(participant: Participant) -> str:
    entries = participant.ledger.entries_in(participant.invite.study)
    sites = [entry.site for entry in entries if entry.site != participant.study.terms.site]
    if not sites:
        return ""
    return (
        f"This device already takes part in this study for {' and '.join(map(str, sites))}. Go on "
        "only if this invite is about other people. It is charged to the same budget again."
    )


def _group(groups: Grouping, user: int) -> str:
    own = groups.names[int(groups.of_user[user])]
    return (
        f'The organiser publishes everyone\'s "{groups.column}" to all who take part, with no '
        f'noise. Yours is given as "{own}".'
    )


def _measures(protocol: Protocol) -> str:
    """The terms can ask for less than the reports give, or hold any words in place of a name."""
    parameters = protocol.parameters
    known = {*STATISTICS, *(each.name for each in protocol.statistics)}
    wanted = [name for name in parameters.measure or () if name in known]
    names = dict.fromkeys([*wanted, *protocol.estimated])
    statistics = [describe(name, protocol.statistics) for name in names]
    if parameters.directed:
        statistics = [describe(s.directed_name) if s.directed_name else s for s in statistics]
    meanings = "; ".join(dict.fromkeys(s.means(parameters.directed) or s.title for s in statistics))
    return f"figures for everyone together{': ' if meanings else ''}{meanings}"


def _ties(directed: bool) -> str:
    if directed:
        return "directed: you name whom you like, whether or not they name you"
    return "symmetric: the study takes it that whoever you name also names you"


def _download(protocol: Protocol) -> str:
    if len(protocol.rounds) == 1:
        return "you download nothing more"
    usual = f"about {byte_size(protocol.download)}" if protocol.download else "next to nothing"
    most = byte_size(protocol.download_limit)
    return f"later you download {usual}, and refuse any round's download over {most}"


def _lines(texts: list[str]) -> list[str]:
    return [one_line(text) for text in texts if text]


def _fields(texts: dict[str, str]) -> list[Field]:
    return [Field(label, one_line(text)) for label, text in texts.items() if text]
