"""Each mechanism's stated law is private, and its sampler follows that law."""

import math
from decimal import Decimal, localcontext
from fractions import Fraction
from itertools import product

import numpy as np
import opendp.prelude as dp
import pytest
from scipy import stats
from scipy.integrate import quad

from hushgraph_protocol import (
    FriendLists,
    KeyedRandomness,
    Laplace,
    Randomness,
    SystemRandomness,
    limits,
)
from hushgraph_protocol.core.randomness import Noiseless
from hushgraph_protocol.mechanisms import geometric
from hushgraph_protocol.mechanisms.flips import Flips
from hushgraph_protocol.mechanisms.smooth import SmoothNoise

EPSILONS = [1e-4, 0.003, 0.05, 0.45, 1.0, 3.0, 10.0, 20.0]
UNIT = 2**20
# All the tests here together fail by chance less than once in a million runs.
UNLIKELY = 1e-10


def assert_drawn_from(counts, chances):
    counts, expected = np.asarray(counts), np.asarray(chances, float) * np.sum(counts)
    assert expected.sum() == pytest.approx(counts.sum())
    assert expected.min() > 50, "too few draws for the chi-squared approximation"
    assert stats.chi2.sf(((counts - expected) ** 2 / expected).sum(), len(counts) - 1) > UNLIKELY


def tally(values, cuts):
    """How many values are at most the first cut, then at most the next, …, and above the last."""
    at_most = [int((values <= cut).sum()) for cut in cuts]
    return np.diff([0, *at_most, len(values)])


def cuts_for(scale):
    """Out to four scales each way. On a fine grid, 0 is too rare to have a bin of its own."""
    sizes = {math.floor(scale * k / 4) for k in range(17)}
    return sorted(sizes | {-size - 1 for size in sizes if size or scale < 100})


def below_exp(ratio, epsilon):
    """Whether ratio ≤ e^ε, in exact arithmetic: a partial sum of the series is under e^ε."""
    term = total = Fraction(1)
    for k in range(1, 120):
        term *= Fraction(epsilon) / k
        total += term
        if ratio <= total:
            return True
    return False


class Words(Randomness):
    """Gives user `u` the word `first[u]` for one purpose, and keyed words for any other."""

    def __init__(self, purpose, first):
        self.purpose, self.first = purpose, np.array(first, np.uint64)

    def within(self, purpose):
        return self if purpose == self.purpose else KeyedRandomness(1).within(purpose)

    def words(self, users, slots=0):
        return self.first[users]


# Discrete Laplace


def laplace_chances(noise, cuts):
    def at_most(z):
        tail = math.exp(-noise.rate * (z + 1 if z >= 0 else -z)) / (1 + math.exp(-noise.rate))
        return 1 - tail if z >= 0 else tail

    return np.diff([0, *map(at_most, cuts), 1])


@pytest.mark.parametrize("sensitivity", [1, 3, 1000 * UNIT, 2**70 + 1, math.comb(2_000_000, 9)])
@pytest.mark.parametrize("epsilon", EPSILONS)
def test_laplace_rate_is_rounded_toward_more_noise(sensitivity, epsilon):
    spent = Laplace(sensitivity, epsilon).rate * sensitivity
    assert Fraction(epsilon) * (1 - Fraction(1, 10**6)) < spent <= Fraction(epsilon)


@pytest.mark.parametrize(
    ("sensitivity", "epsilon"),
    [(1, 3.0), (1, 1.0), (1, 0.05), (7, 0.3), (2**22, 1.0), (2**30, 0.45), (2**45, 1), (3**90, 2)],
)
@pytest.mark.parametrize("keyed", [True, False])
def test_laplace_follows_its_pmf(sensitivity, epsilon, keyed):
    noise = Laplace(sensitivity, epsilon)
    users = np.arange(40_000) if keyed else np.zeros(40_000, np.int64)
    drawn = noise.sample(users, KeyedRandomness(5) if keyed else SystemRandomness())
    cuts = cuts_for(1 / noise.rate)
    assert_drawn_from(tally(drawn, cuts), laplace_chances(noise, cuts))
    assert np.mean(drawn.astype(float) ** 2) == pytest.approx(noise.variance, rel=0.2)


@pytest.mark.parametrize("sensitivity", [2**30, 2**45, 2**70, 3**90])
def test_laplace_at_a_huge_scale_has_random_low_digits(sensitivity):
    """Noise that had passed through a float would have none."""
    drawn = Laplace(sensitivity, 0.7).sample(np.arange(20_000), KeyedRandomness(6))
    assert_drawn_from(np.bincount((drawn % 48).astype(int), minlength=48), np.full(48, 1 / 48))


@pytest.mark.parametrize(("sensitivity", "epsilon"), [(1, 2.0), (1, 0.45), (40, 1.0), (2**50, 1.0)])
def test_laplace_agrees_with_opendp(sensitivity, epsilon):
    dp.enable_features("contrib")
    space = dp.vector_domain(dp.atom_domain(T="i64")), dp.l1_distance(T="i64")
    theirs = np.array(dp.m.make_laplace(*space, scale=sensitivity / epsilon)([0] * 40_000))
    noise = Laplace(sensitivity, epsilon)
    ours = noise.sample(np.zeros(40_000, np.int64), SystemRandomness())
    cuts = cuts_for(1 / noise.rate)
    assert stats.chi2_contingency([tally(ours, cuts), tally(theirs, cuts)]).pvalue > UNLIKELY


@pytest.mark.parametrize("rate", [Fraction(1, 40), Fraction(3, 2), Fraction(1, 2**70)])
def test_a_geometric_draw_that_outgrows_its_digits_follows_the_law(monkeypatch, rate):
    monkeypatch.setattr(geometric, "_SCALES_COVERED", Fraction(1, 4))
    drawn = geometric.Geometric(rate).draw(np.arange(20_000), KeyedRandomness(3))
    cuts = sorted({math.floor(k / rate / 4) for k in range(1, 17)})
    at_most = [-math.expm1(-rate * (cut + 1)) for cut in cuts]
    assert_drawn_from(tally(drawn, cuts), np.diff([0, *at_most, 1]))


class OneCoin(Randomness):
    """One coin's uniform number starts with these words. Every other coin comes up 0."""

    def __init__(self, coin, words):
        self.coin, self.left = coin, list(words)

    def within(self, purpose):
        return self

    def words(self, users, slots=0):
        words = np.full(np.broadcast(users, slots).shape, 2**64 - 4, np.uint64)
        if self.left:
            words[self.coin if words.ndim > 1 else 0] = self.left.pop(0)
        return words


@pytest.mark.parametrize("length", [1, 2, 3])
@pytest.mark.parametrize("coin", [0, 3, 8, 9])
def test_a_geometric_coin_changes_sides_at_just_its_chance(coin, length):
    """At this rate there are 9 digits, and coin 9 says that the draw goes on."""
    rate = Fraction(1, 20)
    decay = sum((-rate * 2**coin) ** k / math.factorial(k) for k in range(300))
    chance = decay / (1 + decay) if coin < 9 else decay
    last_below = math.floor(chance * 2 ** (64 * length)) - 1
    for number, expected in ((last_below, 2**coin), (last_below + 2, 0)):
        words = [(number >> 64 * at) % 2**64 for at in reversed(range(length))]
        drawn = geometric.Geometric(rate).draw(np.arange(1), OneCoin(coin, [*words, 2**63]))
        assert drawn.tolist() == [expected]


def test_large_laplace_noise_takes_no_more_words_than_small():
    class Counted(SystemRandomness):
        def words(self, users, slots=0):
            asked[-1] += np.broadcast(users, slots).size
            return KeyedRandomness(sum(asked)).words(users, slots)

    asked, drawn = [], []
    for _ in range(300):
        asked.append(0)
        drawn.append(int(Laplace(1, 0.1).sample(np.arange(1), Counted())[0]))
    assert min(map(abs, drawn)) == 0 and max(map(abs, drawn)) > 30
    assert len(set(asked)) == 1


def test_a_vector_has_independent_noise_and_is_the_same_in_any_batch():
    noise, rng = Laplace(1, 0.5), KeyedRandomness(2)
    drawn = noise.sample(np.arange(20_000), rng, length=3)
    cuts = cuts_for(2)
    assert_drawn_from(tally(drawn.ravel(), cuts), laplace_chances(noise, cuts))
    side_by_side = np.hstack([drawn[:-1], drawn[1:]])
    assert np.abs(np.corrcoef(side_by_side.T) - np.eye(6)).max() < 0.04
    assert noise.sample(np.array([7]), rng, length=3).tolist() == [drawn[7].tolist()]


# Flipped bits


def unpack(packed):
    return np.unpackbits(packed, bitorder="little")


@pytest.mark.parametrize("precision", [20, 48])
@pytest.mark.parametrize("epsilon", EPSILONS)
def test_the_odds_of_a_flip_are_within_epsilon(precision, epsilon):
    chance = Flips(epsilon, precision).chance
    odds = Fraction(2**precision - chance, chance)
    assert odds >= 1
    assert below_exp(odds, epsilon)
    if epsilon <= 10:
        assert math.log(odds) > 0.95 * epsilon


@pytest.mark.parametrize("precision", [20, 48])
@pytest.mark.parametrize("epsilon", [0.3, 1.3])
@pytest.mark.parametrize("keyed", [True, False])
def test_rows_are_flipped_independently_in_every_place(precision, epsilon, keyed):
    noise, users = Flips(epsilon, precision), 6000
    sizes, law = np.arange(users) % 23, np.array([1 - noise.p, noise.p])
    cells = np.arange(8 * sizes.sum())
    who = np.arange(users) if keyed else np.zeros(users, np.int64)
    rng = KeyedRandomness(7) if keyed else SystemRandomness()
    bits = unpack(noise.sample(who, sizes, cells[::3], rng))
    assert_drawn_from(np.bincount(bits[::3]), law[::-1])
    # Two zeros side by side are independent, wherever in a byte they lie.
    firsts = cells[1:-1:3]
    joint = 4 * (firsts % 8) + 2 * bits[firsts] + bits[firsts + 1]
    chances = np.einsum("l,i,j->lij", np.bincount(firsts % 8) / len(firsts), law, law).ravel()
    assert_drawn_from(np.bincount(joint), chances)


class SplitWord(Randomness):
    """Every cell of user `u` draws `words[u]`, as a top byte and then the rest."""

    def __init__(self, words, part=None):
        self.whole, self.part = words, part

    def within(self, purpose):
        return SplitWord(self.whole, purpose)

    def words(self, users, slots=0):
        whole = self.whole[users]
        return {"top": (whole >> 56) * 0x0101010101010101, "rest": whole << 8}[self.part]


@pytest.mark.parametrize("precision", [20, 48])
@pytest.mark.parametrize("epsilon", [0.05, 1.0, 10.0])
@pytest.mark.parametrize("truth", [0, 1])
def test_a_cell_changes_exactly_at_its_bar(precision, epsilon, truth):
    """This reaches chances far too small to sample."""
    noise, users = Flips(epsilon, precision), np.arange(4)
    flipped = noise.chance << (64 - precision)
    bar = flipped if truth else 2**64 - flipped
    rng = SplitWord(np.array([0, bar - 1, bar, 2**64 - 1], np.uint64))
    rows = noise.sample(users, np.ones_like(users), 8 * users[: 4 * truth], rng)
    assert unpack(rows)[::8].tolist() == [0, 0, 1, 1]
    assert noise.bits_at(users, users, np.full(4, truth), rng).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("epsilon", [0.05, 1.0, 6.0])
def test_single_bits_are_those_of_the_whole_row(epsilon):
    noise, users, size, rng = Flips(epsilon), np.arange(300), 50, KeyedRandomness(8)
    truth = (np.random.default_rng(1).random(300 * size * 8) < 0.3).astype(np.int64)
    rows = noise.sample(users, np.full(300, size), np.flatnonzero(truth), rng)
    owners, slots = np.divmod(np.arange(len(truth)), size * 8)
    assert np.array_equal(noise.bits_at(owners, slots, truth, rng), unpack(rows))


# Smooth noise


@pytest.fixture
def eighty_digits():
    with localcontext(prec=80):
        yield


def beyond(noise, reach, size):
    """The chance that the rounded noise is larger than a whole size, in decimal arithmetic."""
    if size < 0:
        return Decimal(1)
    epsilon = Decimal(noise.epsilon)
    r, x = epsilon * max(Decimal(reach), 0), (size + Decimal("0.5")) * epsilon**2 / noise.unit
    return (-x / (r + 1) if x < r + 1 else r - (r * r + 2 * x - 1).sqrt()).exp()


def smooth_chance(noise, reach, z):
    return (beyond(noise, reach, abs(z) - 1) - beyond(noise, reach, abs(z))) / (2 if z else 1)


def scale_of(noise, reach):
    return int(noise.sizes(np.array([reach]), 1.0)[0])


@pytest.mark.parametrize("epsilon", [1e-4, 0.05, 0.45, 3.0, 20.0])
def test_whole_outputs_of_smooth_noise_are_within_epsilon(epsilon, eighty_digits):
    """This checks the proof itself, after rounding to the grid."""
    noise, worst = SmoothNoise(epsilon, UNIT), 0
    for reach, gap in product([-0.5, 0, 0.5, 2, 40, limits.MAX_USERS], [0, 1]):
        scale, move = scale_of(noise, reach), int(max(reach + gap / 2, 0) * UNIT)
        outputs = [scale * k // 2 for k in (*range(-4, 5), -40, 40, -(10**4), 10**4)]
        for shift, z in product((0, move), (*outputs, move)):
            ratio = smooth_chance(noise, reach, z) / smooth_chance(noise, reach + gap, z - shift)
            worst = max(worst, abs(ratio.ln()))
    assert 0.999 * epsilon < worst <= epsilon


@pytest.mark.parametrize(
    ("epsilon", "unit", "reach"), [(0.45, UNIT, -0.5), (1.0, UNIT, 500), (0.05, UNIT, 9), (5, 4, 3)]
)
@pytest.mark.parametrize("keyed", [True, False])
def test_smooth_noise_follows_its_law(epsilon, unit, reach, keyed):
    noise, draws = SmoothNoise(epsilon, unit), 60_000
    users = np.arange(draws) if keyed else np.zeros(draws, np.int64)
    rng = KeyedRandomness(9) if keyed else SystemRandomness()
    drawn, cuts = noise.sample(users, np.full(draws, reach), rng), cuts_for(scale_of(noise, reach))
    halves = np.array([float(beyond(noise, reach, max(cut, -cut - 1))) / 2 for cut in cuts])
    at_most = np.where(np.array(cuts) < 0, halves, 1 - halves)
    assert_drawn_from(tally(drawn, cuts), np.diff([0, *at_most, 1]))


@pytest.mark.parametrize("reach", [-0.5, 0.5, 7, 900])
def test_the_tails_and_variance_of_smooth_noise_are_those_of_its_law(reach):
    noise = SmoothNoise(0.7, UNIT)
    scale, reaches = scale_of(noise, reach), np.array([reach])
    for size in (0, scale // 2, scale, 3 * scale, 20 * scale):
        assert noise.tails(reaches, size + 0.5) == pytest.approx(float(beyond(noise, reach, size)))
    mean_square = sum(
        quad(lambda u: 2 * u * noise.tails(reaches, u * scale)[0], *span)[0]
        for span in ((0, 1), (1, math.inf))
    )
    assert noise.variances(reaches)[0] == pytest.approx(mean_square * scale**2, rel=1e-6)


@pytest.mark.parametrize(("epsilon", "reach"), [(10.0, 0), (0.45, 40), (0.01, 2_000_000)])
def test_smooth_float_pass_gives_what_exact_arithmetic_gives(epsilon, reach, eighty_digits):
    """On random words, the extreme ones, and those on and around a rounding boundary."""
    noise = SmoothNoise(epsilon, UNIT)
    scale, words = scale_of(noise, reach), [0, 1, 2, 2**20, 2**63, 2**64 - 1]
    words += KeyedRandomness(3).words(np.arange(60)).tolist()
    for size in (0, scale // 3, scale - 1, scale, 4 * scale, 30 * scale):
        edge = math.floor(beyond(noise, reach, size) * 2**64)
        nearby = (edge + step for step in (0, -1, 1, -(2**12), 2**12, -(2**19), 2**19))
        words += [word for word in nearby if 0 <= word < 2**64]
    users, rng = np.arange(len(words)), Words("size", words)
    sizes = np.abs(noise.sample(users, np.full(len(words), reach), rng)).tolist()
    following = rng.within("more").words(users, 0).tolist()
    for word, more, size in zip(words, following, sizes, strict=True):
        low = word << 64 | more
        assert low < beyond(noise, reach, size - 1) * 2**128
        assert beyond(noise, reach, size) * 2**128 < low + 1


# The interface


def test_a_noiseless_source_shows_what_each_mechanism_was_given():
    users, rng = np.array([4, 9]), Noiseless().within("any purpose")
    assert Laplace(1, 0.01).sample(users, rng).tolist() == [0, 0]
    assert SmoothNoise(0.01, UNIT).sample(users, np.array([0.5, 40]), rng).tolist() == [0, 0]
    rows = Flips(0.01).sample(users, np.array([1, 2]), np.array([0, 3, 23]), rng)
    assert rows.tolist() == [0b1001, 0, 0b10000000]


def test_a_noiseless_source_keeps_the_choices_that_are_not_noise():
    hub, coins = FriendLists.of(0, range(1, 50)), KeyedRandomness(4)
    kept, really_kept = (hub.project(5, rng.within("cut")) for rng in (Noiseless(coins), coins))
    assert kept.friends.tolist() == really_kept.friends.tolist()
