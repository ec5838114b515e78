"""What a user works out in round 2, from its friends on the team that it reads.

`S` is those of them who rank above it, and its *sum* adds up the weights of the pairs in `S`.
Adding or removing `j` moves it by `j`'s *pull*: its weights toward the others in `S`, added up.

The noise follows the user's *reach*, in units of the largest weight. Two lists that differ in one
entry have reaches at most 1 apart, and sums at most the mean of the two reaches apart:

- Any user can take `|S| − ½`. The mean is then the smaller `|S|`, which bounds the pull.
- Weights are mostly noise and largely cancel, so the largest pull of any higher rank, friend or
  not, is smaller. One entry moves each pull by one weight, and its own not at all. Finding it means
  trying every higher rank, so only the top ranks do.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hushgraph_protocol.arrays import Floats, Ints, chunks, run_sums, starts_of
from hushgraph_protocol.core.lists import FriendLists
from hushgraph_protocol.protocols.ranked.batches import ENTRIES_AT_ONCE, batches
from hushgraph_protocol.protocols.ranked.broadcast import RankedBroadcast
from hushgraph_protocol.protocols.ranked.weights import PublishedRows, Weights

# The pulls of this many weights at once still fit the processor's cache.
_WEIGHTS_AT_ONCE = 1 << 17


@dataclass(frozen=True)
class PrivateCounts:
    """For each user of a batch, before any noise."""

    sums: Ints
    reaches: Floats
    absent: Ints
    """How many of the friends on the team that it reads did not send round 1.
    In a directed study, only those who are ahead of it count."""


def tally(lists: FriendLists, broadcast: RankedBroadcast, top_ranks: int) -> PrivateCounts:
    """Each entry of a list is in `S`, or among the absent, or in neither: never in both."""
    sums, absent = np.zeros((2, len(lists.users)), np.int64)
    reaches, read = np.zeros(len(lists.users)), broadcast.teams_read(lists.users)
    above = broadcast.above(lists.users)
    for team, part in broadcast.parts.items():
        readers = np.flatnonzero(read == team)
        higher, absent[readers] = _friends_above(lists, readers, above, team, broadcast)
        reaches[readers] = higher.degrees - 0.5
        top = higher.users < top_ranks
        lower = ~top & (higher.degrees > 1)
        if lower.any():
            sums[readers[lower]] = _sums(higher.select(lower), part.rows)
        if top.any():
            sums[readers[top]], pulls = _sums_and_largest_pulls(higher.select(top), part.rows)
            reaches[readers[top]] = pulls / part.rows.form.unit
    return PrivateCounts(sums, reaches, absent)


def _friends_above(
    lists: FriendLists, readers: Ints, above: Ints, team: int, broadcast: RankedBroadcast
) -> tuple[FriendLists, Ints]:
    """Each reader's `S` by rank, under the number of ranks above it; and its absent friends."""
    rows = broadcast.parts[team].rows
    teams, above = rows.form.teams, above[readers]
    (sizes, absent), ranks = np.zeros((2, len(readers)), np.int64), [np.zeros(0, np.int32)]
    for part in chunks(lists.degrees[readers], ENTRIES_AT_ONCE):
        batch = lists.select(readers[part])
        batch = batch.keep(teams.team_of.take(batch.friends) == team)
        theirs = rows.ranking.rank_at.take(teams.position_of.take(batch.friends))
        is_above = (theirs >= 0) & (theirs < np.repeat(above[part], batch.degrees))
        sizes[part] = batch.keep(is_above).degrees
        ranks.append(theirs.compress(is_above))
        missed = batch.keep(theirs < 0)
        counted = broadcast.keys.counts_if_absent(missed.holders, missed.friends)
        absent[part] = missed.keep(counted).degrees
    return FriendLists(above, starts_of(sizes), np.concatenate(ranks, dtype=np.int64)), absent


def _sums(higher: FriendLists, rows: PublishedRows) -> Ints:
    ranks, friends = _distinct(higher.friends, len(rows.ranking))
    weights = rows.among(ranks)
    renumbered = FriendLists(higher.users, higher.starts, friends)
    return np.concatenate(
        [part.sum_over_pairs(weights.of_pairs) for _, part in batches(renumbered)]
    )


def _sums_and_largest_pulls(higher: FriendLists, rows: PublishedRows) -> tuple[Ints, Ints]:
    everyone = np.arange(higher.users.max(), dtype=np.int64)
    friends, entries = _distinct(higher.friends, len(everyone))
    if 2 * len(friends) > len(everyone):
        # Both ends' rows are read either way, so all the pairs cost no more than half of them.
        friends, entries = everyone, higher.friends
    weights = rows.among(everyone).between(friends, everyone)
    pulls = _pulls(FriendLists(higher.users, higher.starts, entries), weights)
    sums = run_sums(pulls[higher.rows, higher.friends].astype(np.int64), higher.starts) // 2
    pulls *= everyone.astype(np.int32) < higher.users.astype(np.int32)[:, None]
    return sums, np.abs(pulls, out=pulls).max(axis=1, initial=0).astype(np.int64)


def _pulls(higher: FriendLists, weights: Weights) -> Weights:
    """A row for each user: the sum of its friends' rows of `weights`, as far as its own rank."""
    pulls = np.zeros((len(higher.users), weights.shape[1]), np.int32)
    # Users of one `|S|` are added up together, a few at a time.
    order = np.lexsort((higher.users, higher.degrees)).astype(np.int64)
    alike = higher.select(order)
    work = np.cumsum(alike.degrees * alike.users) // _WEIGHTS_AT_ONCE
    cuts = np.flatnonzero(np.diff(alike.degrees) | np.diff(work)) + 1
    for first, last in pairwise([0, *cuts.tolist(), len(order)]):
        friends = alike.friends[alike.starts[first] : alike.starts[last]].reshape(last - first, -1)
        above = alike.users[last - 1]
        pulls[order[first:last], :above] = weights[friends.T, :above].sum(axis=0, dtype=np.int32)
    return pulls


def _distinct(ranks: Ints, limit: int) -> tuple[Ints, Ints]:
    """As `np.unique` with its inverse, but with no sort."""
    used = np.zeros(limit, bool)
    used[ranks] = True
    distinct = np.flatnonzero(used).astype(np.int64)
    index = np.empty(limit, np.int32)
    index[distinct] = np.arange(len(distinct), dtype=np.int32)
    return distinct, index[ranks].astype(np.int64)
