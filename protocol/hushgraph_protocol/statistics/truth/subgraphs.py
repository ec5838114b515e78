"""True counts of transitive triplets, and of the subgraphs on more than three users."""

from collections.abc import Iterator

import numpy as np

from hushgraph_protocol.arrays import Ints, Mask, chunks, distinct, ranges, run_sums
from hushgraph_protocol.core.lists import FriendLists

# Paths that are examined at once, which bounds the memory.
_PATHS = 1 << 20


def returned(lists: FriendLists) -> Mask:
    """For each entry of the lists, whether the friend lists its holder too."""
    return _places(_keys(lists), lists.friends << 32 | lists.holders) >= 0


def tied_pairs(lists: FriendLists) -> tuple[Ints, Ints, Ints, Iterator[tuple[Ints, Ints, Ints]]]:
    """The two ends of each pair in which either names the other, its state, and their triangles.

    The state is 1 if the first names the second, plus 2 if the second names the first.
    """
    keys = _keys(lists)
    merged = distinct(np.concatenate([keys, lists.friends << 32 | lists.holders]))
    starts = merged.searchsorted(np.arange(len(lists.starts)) << 32)
    upward, users = _by_degree(FriendLists(lists.users, starts, merged & 0xFFFFFFFF))
    lower, higher = users[upward.holders], users[upward.friends]
    up, down = (_places(keys, a << 32 | b) >= 0 for a, b in ((lower, higher), (higher, lower)))
    return lower, higher, up + 2 * down, _triangles(upward)


def transitive_triplets(lists: FriendLists) -> int:
    """Each is a triangle once directions are merged, so try the six orders of every triangle."""
    *_, states, triangles = tied_pairs(lists)
    up, down = states != 2, states != 1
    total = 0
    for ab, ac, bc in triangles:
        total += int((up[ab] & up[ac]) @ (up[bc].astype(np.int64) + down[bc]))
        total += int((down[ab] & up[bc]) @ (up[ac].astype(np.int64) + down[ac]))
        total += int((down[ac] & down[bc]) @ (up[ab].astype(np.int64) + down[ab]))
    return total


def triangles_on_friendships(lists: FriendLists) -> Ints:
    """For each friendship, in no stated order, how many friends its ends share."""
    upward, _ = _by_degree(lists)
    shared = np.zeros(len(upward.friends), np.int64)
    for sides in _triangles(upward):
        np.add.at(shared, np.concatenate(sides), 1)
    return shared


def cycles_4(lists: FriendLists) -> int:
    """Count each ring at its best connected corner, from the paths to the opposite corner."""
    rank = np.argsort(np.argsort(lists.degrees, kind="stable"))
    keys = np.sort(rank[lists.holders] << 32 | rank[lists.friends])
    starts = keys.searchsorted(np.arange(len(lists.starts)) << 32)
    downward = keys[keys >> 32 > keys & 0xFFFFFFFF]
    tops, middles = downward >> 32, downward & 0xFFFFFFFF
    onward = keys.searchsorted(middles << 32 | tops) - starts[middles]
    by_top = tops.searchsorted(np.arange(len(starts)))
    total = 0
    for part in chunks(run_sums(onward, by_top), _PATHS):
        some = slice(by_top[part.start], by_top[part.stop])
        far = keys[ranges(starts[middles[some]], onward[some])] & 0xFFFFFFFF
        paths = np.unique(np.repeat(tops[some], onward[some]) << 32 | far, return_counts=True)[1]
        total += int((paths * (paths - 1)).sum()) // 2
    return total


def cliques_4(lists: FriendLists) -> int:
    """Each is a triangle among the better connected friends of its least connected corner."""
    upward, _ = _by_degree(lists)
    place = np.full(len(upward.users), -1)
    total = 0
    for user in np.flatnonzero(upward.degrees >= 3).tolist():
        friends = upward.friends[upward.starts[user] : upward.starts[user + 1]]
        theirs = upward.select(friends)
        place[friends] = np.arange(len(friends))
        columns = place[theirs.friends]
        place[friends] = -1
        among = np.zeros((len(friends), len(friends)), np.float32)
        among[theirs.rows[columns >= 0], columns[columns >= 0]] = 1
        total += int((among @ among * among).sum(dtype=float))
    return total


def _by_degree(lists: FriendLists) -> tuple[FriendLists, Ints]:
    """Each user's better connected friends, all renumbered by falling degree; and who is who."""
    users = np.argsort(-lists.degrees, kind="stable")
    return lists.select(users).ahead(np.argsort(users)), users


def _triangles(upward: FriendLists) -> Iterator[tuple[Ints, Ints, Ints]]:
    """For the triangles a > b > c, the entries of the lists that hold ab, ac and bc."""
    keys, firsts = _keys(upward), upward.starts[upward.rows]
    earlier = np.arange(len(keys)) - firsts
    for part in chunks(earlier, _PATHS):
        ab = np.repeat(np.arange(part.start, part.stop), earlier[part])
        ac = ranges(firsts[part], earlier[part])
        bc = _places(keys, upward.friends[ab] << 32 | upward.friends[ac])
        yield ab[bc >= 0], ac[bc >= 0], bc[bc >= 0]


def _keys(lists: FriendLists) -> Ints:
    return lists.holders << 32 | lists.friends


def _places(keys: Ints, wanted: Ints) -> Ints:
    """Where each wanted key is among the ascending keys, or -1."""
    if not len(keys):
        return np.full(len(wanted), -1)
    places = keys.searchsorted(wanted)
    return np.where(keys.take(places, mode="clip") == wanted, places, -1)
