"""`fleet`: a client for each invite, against a collector that is already running."""

import os
import re
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import as_completed
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hushgraph.deployment.connection_pool import ConnectionPool, httpx_pool
from hushgraph.deployment.ledgers import StudyFolder, charge, default_folder
from hushgraph.deployment.list_assignment import in_roster_order, note_on_ties
from hushgraph.deployment.result import FleetResult
from hushgraph.deployment.status_poller import StatusPoller
from hushgraph.deployment.worker import host
from hushgraph.deployment.worker_count import Workers, explaining_clients, worker_count
from hushgraph.deployment.worker_job import (
    Part,
    Seat,
    WorkerResult,
    WorkerSettings,
    say_nothing,
    skipping,
)
from hushgraph.errors import InputError, StudyFailed
from hushgraph.graphs.files.text import FilePath, blaming, decode, load
from hushgraph.graphs.graph import Graph, counted
from hushgraph.graphs.sources import GraphSource, read_graph, ties_of
from hushgraph.output.results import describe_cost
from hushgraph.study_setup.dropout import check_dropout, rounds_answered
from hushgraph.study_setup.executors import open_executor
from hushgraph.study_setup.plugins import ProtocolSpec, load_protocol
from hushgraph.study_setup.settings import check_list_lengths
from hushgraph_client import DEFAULT_CAP, Cache, InvalidInvite, Refused, Study
from hushgraph_client.address import check_address
from hushgraph_client.exchange import Requests, parse
from hushgraph_client.pacing import SEND_DELAY
from hushgraph_client.standing import has_ended
from hushgraph_client.text import one_line
from hushgraph_protocol import KeyedRandomness, MalformedMessage, Result
from hushgraph_protocol.arrays import Ints
from hushgraph_protocol.sites import Site, cost_of
from hushgraph_protocol.wire.invite import DIGEST_DIGITS, Invite
from hushgraph_protocol.wire.replies import Overview, Status

_MAX_INVITES_BYTES = 1 << 30
_INVITE = re.compile(r"(?<![\w.@-])hg\d+\.[\w-]{20,}")
# A collector that is not there at the start is more likely a mistake than an outage.
_FIRST_ATTEMPTS = 5


def fleet(
    graph: GraphSource,
    invites: FilePath | Sequence[Invite],
    *,
    ledgers: FilePath | None = None,
    cap: float = DEFAULT_CAP,
    workers: Workers = None,
    parts: int | None = None,
    scheduler: str | None = None,
    dropout: float = 0.0,
    who_drops: str = "random",
    protocol: ProtocolSpec | None = None,
    ca_file: str | None = None,
    allow_http: bool = False,
    format: str | None = None,
    columns: Sequence[str] | str | None = None,
    tie_values: Any = None,
    where: Any = None,
    ties: str | None = None,
    sites: Any = None,
    groups: Any = None,
    max_friends: int | None = None,
    delay: float = SEND_DELAY,
    say: Callable[[str], None] = say_nothing,
) -> FleetResult:
    """Take part as every user in `invites`, each with its own list from the graph.

    The users are split into `parts`, by default one to a worker, each with a ledger file under
    `ledgers`. Calling this again resumes, and fleets that run at once divide the parts among them.
    No user spends more than `cap` per list entry, over all the studies in those ledgers. `groups`
    serves only for the truth, where the terms keep the groups from users. `max_friends`
    refuses a graph with a longer list, before any request.

    `protocol` loads a protocol of your own, if the study uses one. `delay` is the shortest time
    slot for work on friend lists: with 0, the collector can time that work. `say` is given notes as
    they arise, some of them in the workers' processes.
    """
    started = time.perf_counter()
    chosen = _read_invites(invites) if isinstance(invites, str | os.PathLike) else invites
    by_site, invite = _of_one_study(chosen), chosen[0]
    processes = worker_count(workers, sum(map(len, by_site.values())))
    if parts is not None and parts < 1:
        raise InputError(f"parts must be at least 1, not {parts}")
    check_dropout(dropout, who_drops)
    reading = {"format": format, "columns": columns, "tie_values": tie_values, "where": where}
    whole = read_graph(graph, ties=ties_of(graph, ties), sites=sites, groups=groups, **reading)
    check_list_lengths(whole, max_friends)
    if whole.reading:
        say(str(whole.reading))
    if protocol:
        load_protocol(protocol)
    root = Path(default_folder() if ledgers is None else ledgers).absolute()
    with explaining_clients():
        check_address(invite.url, allow_http)
        with httpx_pool(invite.url, ca_file) as connections:
            studies, status = _fetch_sites(by_site, connections, say)
        own_sites = [Site.only(study.protocol) for study in studies]
        first, folder = studies[0].protocol, StudyFolder(root / invite.study)
        settings = WorkerSettings(len(first.rounds), protocol, ca_file, allow_http, folder)
        # What follows depends on the lists, so the workers' first requests wait for a slot's end.
        settings = replace(settings, delay=delay, quiet_since=settings.clock(), say=say)
        among = in_roster_order(whole, studies, say)
        # To stop here would tell the collector, which chose roster and limit, of a long list.
        if (most := first.parameters.max_friends) and (over := int((among.degrees > most).sum())):
            say(f"Used whole, though past the study's limit of {most:,}: {counted(over, 'list')}.")
        say(f"The study uses {first.name}: {describe_cost(cost_of(own_sites))}.")
        if note := note_on_ties(whole, studies[0]):
            say(note)
        # Keyed by the study, so that every fleet, and every restart, drops the same users.
        lots = KeyedRandomness(0).within(invite.study)
        answered = rounds_answered(among, settings.rounds, dropout, lots, who_drops)
        seated = [] if has_ended(status) else _seats(among, by_site, studies, answered)
        past_cap = _past_cap(seated, root, cap, say) if seated else {}
        seats = [seat for _, some in seated for seat in some if seat.user not in past_cap]
        hosted = _host_all(seats, settings, workers, processes, parts, scheduler) if seats else []
        ends = [each for each in (status, *(h.status for h in hosted)) if each and has_ended(each)]
        if not ends:
            with httpx_pool(invite.url, ca_file) as connections:
                *_, last = StatusPoller(chosen, connections).statuses()
            ends = [last]
    if (result := ends[0].result) is None:
        raise StudyFailed(f"The study failed: {one_line(str(ends[0].failure))}")
    seconds = time.perf_counter() - started
    truth = among.as_directed() if first.parameters.directed else among.as_symmetric()
    population = _population(result, among.users, hosted)
    return FleetResult.of(own_sites, truth, population, result, hosted, seconds, past_cap)


def _population(result: Result, users: int, hosted: Sequence[WorkerResult]) -> Ints | None:
    """Whom the estimates are about, if this fleet can tell. It sees only its own clients."""
    if result.population == "roster":
        return np.arange(users) if result.users == users else None
    known = sorted(user for each in hosted for user in each.respondents)
    return np.array(known, np.int64) if len(known) == result.reported[0] else None


def _read_invites(path: FilePath) -> list[Invite]:
    """Every invite in a file, whatever its columns. The roster says whose each one is."""
    with blaming(path):
        invites: list[Invite] = []
        for number, line in enumerate(decode(load(path, _MAX_INVITES_BYTES)[0]).split("\n"), 1):
            try:
                invites += map(Invite.decode, _INVITE.findall(line))
            except MalformedMessage as error:
                raise InputError(f"line {number}: {error}.") from None
        return invites


def _of_one_study(invites: Sequence[Invite]) -> dict[str, dict[int, Invite]]:
    """By the digest of their site's terms, and then by their number within the site."""
    studies = {(invite.url, invite.study) for invite in invites}
    if len(studies) != 1:
        found = f"The invites are for {len(studies)} studies" if studies else "There are no invites"
        raise InputError(f"{found}. Give one file that `hushgraph study create` wrote.")
    by_site: dict[str, dict[int, Invite]] = defaultdict(dict)
    for invite in invites:
        # Of two for one user, the later has replaced the earlier.
        by_site[invite.digest][invite.user] = invite
    return by_site


def _fetch_sites(
    by_site: Mapping[str, Mapping[int, Invite]],
    connections: ConnectionPool,
    say: Callable[[str], None],
) -> tuple[list[Study], Status]:
    """The terms that the invites are for. Each client fetches and checks them again for itself."""
    fetched, refusals = [], []
    for invites in by_site.values():
        try:
            fetched.append(_fetch_site(list(invites.values()), connections))
        except InvalidInvite as refusal:
            refusals.append(refusal)
    if not fetched:
        raise refusals[0]
    if refusals:
        say(f"Skipped {counted(len(refusals), 'site')}, where the collector accepts no invite.")
    studies = sorted((study for study, _ in fetched), key=lambda study: study.terms.site or "")
    if len({study.terms.site for study in studies}) < len(studies):
        raise Refused("The invites are for two sets of terms in one site.")
    return studies, fetched[-1][1]


def _fetch_site(invites: Sequence[Invite], connections: ConnectionPool) -> tuple[Study, Status]:
    poller, cache = StatusPoller(invites, connections), Cache()
    overview = parse(Overview, poller.get(Requests.overview, _FIRST_ATTEMPTS))
    if not invites[0].covers(overview.terms):
        raise Refused("The collector offers other terms than the ones in the invites.")
    valid = cache.terms(overview.terms)
    roster = poller.get(lambda ask: ask.roster(valid.terms)) if valid.terms.roster_digest else b""
    return cache.study(valid, roster), overview.status


def _seats(
    graph: Graph,
    by_site: Mapping[str, Mapping[int, Invite]],
    studies: Sequence[Study],
    answered: Ints,
) -> list[tuple[Study, list[Seat]]]:
    """Site by site, the invited users who answer at least one round."""
    numbers = np.concatenate([np.arange(study.roster.users) for study in studies])
    seated, first = [], 0
    for study in studies:
        invites = by_site[study.digest[:DIGEST_DIGITS]]
        if max(invites) >= study.roster.users:
            raise InputError(f"An invite is for user {max(invites)}, who is not on the roster.")
        seats = [
            Seat.in_graph(graph, first + user, invites[user], answered[first + user], numbers)
            for user in sorted(invites)
            if answered[first + user]
        ]
        if seats:
            seated.append((study, seats))
        first += study.roster.users
    return seated


def _past_cap(
    seated: Sequence[tuple[Study, Sequence[Seat]]],
    root: Path,
    cap: float,
    say: Callable[[str], None],
) -> dict[int, str]:
    """Charge the study to these users, and give the reason for each who cannot afford it."""
    refused: dict[int, str] = {}
    for study, seats in seated:
        names = {seat.user: seat.name for seat in seats}
        refused |= {user: names[user] for user in charge(root, cap, seats[0].invite, study, names)}
    cost = max(study.protocol.cost.list for study, _ in seated)
    if len(refused) == sum(len(seats) for _, seats in seated):
        raise InputError(
            f"The study costs ε = {cost:.4g} per list entry, which would take every user past the "
            f"cap of {cap:.4g} for all the studies in {root}. Nothing was sent. To spend more, "
            "raise --cap. If these are other people than before, give them their own --ledgers."
        )
    reason = f"the study's ε = {cost:.4g} per list entry would pass the cap of {cap:.4g}"
    if refused:
        say(skipping(list(refused.values()), reason))
    return dict.fromkeys(refused, reason)


def _host_all(
    seats: Sequence[Seat],
    settings: WorkerSettings,
    asked: Workers,
    processes: int,
    parts: int | None,
    scheduler: str | None,
) -> list[WorkerResult]:
    assert settings.folder
    with open_executor(processes, scheduler) as pool:
        if scheduler:
            processes = _dask_tasks(scheduler, processes if asked else None)
        count = settings.folder.parts(parts or processes)
        by_part = defaultdict(list)
        for seat in seats:
            by_part[seat.invite.user % count].append(seat)
        split = [Part(some, number) for number, some in by_part.items()]
        processes = min(processes, len(split))
        tasks = [pool.submit(host, split[first::processes], settings) for first in range(processes)]
        return [task.result() for task in as_completed(tasks)]


def _dask_tasks(scheduler: str, wanted: int | None) -> int:
    """No more than can run at once, since each task lasts until the study ends."""
    from distributed import Client

    with Client(scheduler, set_as_default=False) as client:
        threads: dict[str, int] = client.nthreads()
    if not threads:
        raise InputError(f"The scheduler at {scheduler} has no workers: start `dask worker` first.")
    return min(wanted or len(threads), sum(threads.values()))
