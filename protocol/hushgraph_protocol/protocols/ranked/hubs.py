"""What the rows show about the few users whom very many others list.

Degrees cannot say whether hubs have the same friends, or who is popular where lists may disagree.
Either can make most of the error, and the rows measure it well whenever it does.
"""

import math

import numpy as np

from hushgraph_protocol.arrays import Floats, Ints, starts_of
from hushgraph_protocol.protocols.ranked.error import ErrorModel
from hushgraph_protocol.protocols.ranked.publishing import Publication
from hushgraph_protocol.protocols.ranked.weights import PublishedRows

# Ranks are sampled in tiers of these sizes. Each tier is half as dense as the one above it.
_HUBS_A_TIER, _HUB_TIERS, _READERS_A_TIER = 24, 5, 256
# In standard errors. It is high since many parts are tried, and a false one could be far too large.
_CLEARLY = 5
# Larger teams are sampled, so that the measurement takes only a fraction of a second.
_MOST_WEIGHTS = 1 << 23
# A user counts as popular this many standard errors past the luckiest of those who are not.
_BEYOND_LUCK = 0.5


def hub_overlap(publication: Publication, model: ErrorModel, modelled: float) -> float:
    """In a symmetric study: the model's overlap, or more if the rows show more in some part.

    A part takes the pairs down to some tier of ranks, and their readers down to some tier. Going
    further down finds more of the overlap, and more noise. The model gives what lies outside it.
    """
    parts = publication.broadcast.parts.values()
    tiers = max(len(part.rows.ranking) // _READERS_A_TIER + 1 for part in parts).bit_length()
    overlaps, variances = sum(
        (_overlaps(part.rows, tiers, publication.scaling.gain) for part in parts), np.zeros(1)
    )
    # The rows hold a pair's readers only if all four users are on one team.
    overlaps, errors = (len(parts) ** 3 * each for each in (overlaps, np.sqrt(variances)))
    ends = len(parts) * (2 ** np.arange(1, max(tiers, _HUB_TIERS) + 1, dtype=np.int64) - 1)
    within = model.overlap_share(_READERS_A_TIER * ends[:tiers], _HUBS_A_TIER * ends[:_HUB_TIERS])
    overlaps += modelled * (1 - within)
    at_least = max(float((overlaps - _CLEARLY * errors).max()), modelled)
    # A part whose noise is large beside that could inflate the interval for nothing.
    best = np.where(errors < at_least, overlaps - 2 * errors, -np.inf)
    return max(float(overlaps.flat[best.argmax()]), at_least) if best.max() > 0 else at_least


def _overlaps(rows: PublishedRows, tiers: int, gain: float) -> Floats:
    """One team's Σc(c − 1) and its variance, by the lowest tiers of the readers and the pairs."""
    hubs, hub_tiers = _sample(len(rows.ranking), _HUBS_A_TIER, _HUB_TIERS)
    readers, _ = _sample(len(rows.ranking), _READERS_A_TIER, tiers)
    each = np.arange(len(hubs) + len(readers), dtype=np.int64)
    weights = rows.among(np.append(hubs, readers)).between(each[: len(hubs)], each[len(hubs) :])
    # A pair's readers are those below both its ends.
    below = (weights * (hubs[:, None] < readers)).astype(np.float32) / np.float32(gain)
    stands_for = np.triu(np.outer(2.0**hub_tiers, 2.0**hub_tiers), 1)
    in_part = hub_tiers[:, None] <= np.arange(_HUB_TIERS)
    (common, twice), found = np.zeros((2, len(hubs), len(hubs))), np.zeros((2, tiers, _HUB_TIERS))
    for tier in range(tiers):
        ties = below[:, tier * _READERS_A_TIER : (tier + 1) * _READERS_A_TIER]
        common += 2**tier * (ties @ ties.T)
        squares = ties**2
        twice += 4**tier * (squares @ squares.T)
        pairs = common**2 - twice
        noise = twice * (2 * twice + 4 * np.maximum(pairs, 0))
        found[0, tier] = (pairs * stands_for).sum(axis=0) @ in_part
        found[1, tier] = (noise * stands_for**2).sum(axis=0) @ in_part
    return found


def _sample(senders: int, size: int, tiers: int) -> tuple[Ints, Ints]:
    """Some ranks, with each one's tier. One of tier `t` stands for `2^t` ranks."""
    tier = np.repeat(np.arange(tiers, dtype=np.int64), size)
    ranks = starts_of(2**tier)[:-1]
    return ranks[ranks < senders], tier[ranks < senders]


def unreturned(publication: Publication, degrees: Ints) -> Floats:
    """In a directed study: how many more nominations each user got than it gave, if clearly many.

    `degrees` has everyone's noisy degree, with 0 for the absent.
    """
    parts, surpluses = publication.broadcast.parts.values(), np.zeros(len(degrees))
    senders = sum(len(part.rows.ranking) for part in parts)
    luck = math.sqrt(2 * math.log(len(degrees))) + _BEYOND_LUCK
    for part in parts:
        members = part.rows.ranking.members
        if not (rows := min(max(_MOST_WEIGHTS // len(degrees), 8), len(part.rows.ranking))):
            continue
        # The ranks are a shuffle, so the first are a random sample. Each owns half of its pairs.
        weights = part.rows.about_everyone(np.arange(rows, dtype=np.int64))
        scale = 2 * senders / rows / publication.scaling.gain
        named = np.minimum(scale * weights.sum(axis=0, dtype=np.int64), senders)
        surplus = named - np.maximum(degrees[members], 0)
        error = scale * math.sqrt(rows) * weights.std(dtype=np.float32)
        surpluses[members] = np.where(surplus > luck * error, surplus, 0)
    return surpluses
