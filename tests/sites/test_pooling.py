"""Any protocol, run in each site apart and then pooled."""

from pathlib import Path

import numpy as np
import pytest

from hushgraph.study_setup.plugins import load_protocol
from hushgraph_protocol import (
    Estimate,
    Findings,
    FriendLists,
    InvalidStudy,
    KeyedRandomness,
    Ratio,
    Settings,
    TooFewReports,
    WholeGraph,
)
from hushgraph_protocol.arrays import starts_of
from hushgraph_protocol.core.partition import Partition
from hushgraph_protocol.core.randomness import Noiseless
from hushgraph_protocol.registry import BUILT_IN
from hushgraph_protocol.runner import run_sites
from hushgraph_protocol.settling import settle_sites
from hushgraph_protocol.statistics.pooling import pool
from hushgraph_protocol.statistics.scoring import truth_of

PLUGINS = Path(__file__).parents[1] / "plugins"
MADE_FOR_LARGE_GRAPHS = ("local-2rounds", "arr-2rounds", "group-rr")


class School:
    """Classes whose members are scattered over the roster, with ties only within each."""

    def __init__(self, sizes, directed=True, seed=0):
        dice = np.random.default_rng(seed)
        site_of = dice.permutation(np.repeat(np.arange(len(sizes)), sizes))
        self.users, self.directed = len(site_of), directed
        self.sites = Partition("class", tuple(f"c{n}" for n in range(len(sizes))), site_of)
        self.groups = Partition("sex", ("boy", "girl"), np.arange(self.users) % 2)
        # Each class has a density of its own, so a mean of ratios is far from the pooled ratio.
        chance = np.where(site_of[:, None] == site_of, 6 / np.array(sizes)[site_of], 0)
        ties = np.triu(dice.random(chance.shape) < chance, 1)
        ties |= ties.T
        if directed:
            ties &= dice.random(chance.shape) < 0.8
        self.lists = FriendLists(
            np.arange(self.users), starts_of(ties.sum(axis=1)), ties.nonzero()[1]
        )
        self.whole = WholeGraph(self.lists, directed, ("boy", "girl"), self.groups.of_user, site_of)

    def settled(self, seed=0, **settings):
        chosen = Settings(ties="directed" if self.directed else "symmetric", **settings)
        return settle_sites(chosen, self.users, self.sites, seed, self.groups)

    def study(self, sites, seed=0, answered=None):
        return run_sites(sites, self.lists, KeyedRandomness(seed), answered)


@pytest.mark.parametrize("protocol", [*BUILT_IN, "ranked+groups+mutual-pairs"])
def test_every_protocol_pools_to_the_truth_about_those_who_answered(protocol):
    school = School([8, 12, 20, 30] * 3)
    answered = np.where(np.arange(school.users) % 7, 2, 0)
    for seed in range(3):
        seen = school.study(school.settled(seed, protocol=protocol, epsilon=20), seed, answered)
        result, truth = seen.result, truth_of(seen.result, school.whole, seen.population)
        assert result.population == "respondents"
        assert not [note for note in result.notes if "how to add up" in note]
        assert result.estimates
        for name, found in result.estimates.items():
            assert abs(found.value - truth[name]) <= found.high - found.low, name
        usable = [each for each in result.estimates.values() if each.high - each.low < each.value]
        assert usable or protocol in MADE_FOR_LARGE_GRAPHS


def test_a_ratio_is_of_the_pooled_counts():
    found = pool(
        [
            Findings({"within_share": Ratio(Estimate(1, 1), Estimate(2, 1), 0.5)}),
            Findings({"within_share": Ratio(Estimate(9, -0.5), Estimate(98, 2), 0.25)}),
        ]
    )
    assert found.estimates == {"within_share": Ratio(Estimate(10, 0.5), Estimate(100, 3), 0.75)}


def test_density_divides_by_the_pairs_within_sites():
    school = School([10, 20])
    found = school.study(school.settled(protocol="degrees")).result.estimates
    assert found["density"].value == pytest.approx(found["nominations"].value / (90 + 380))


@pytest.mark.parametrize(("protocol", "stays"), [("local-rr", 0), ("ranked", 0), ("ranked", 1)])
def test_a_site_with_too_few_answers_is_left_out_and_named(protocol, stays):
    school = School([2, 10, 12, 14])
    sites = school.settled(protocol=protocol)
    answered = np.full(school.users, 2)
    answered[sites[1].members[2:]] = stays
    seen = school.study(sites, answered=answered)
    assert [site.name for site in seen.result.sites if site.left_out] == ["c0", "c1"]
    assert (seen.result.users, seen.result.reported[0], len(seen.population)) == (38, 26, 26)
    assert "2 sites are left out" in " ".join(seen.result.notes)
    with pytest.raises(TooFewReports, match="no site has enough answers"):
        school.study(sites, answered=np.zeros(school.users, int))


def test_sites_that_are_all_too_small_are_refused():
    with pytest.raises(InvalidStudy, match="no site under 'class' has the 3 members"):
        School([2, 2]).settled()


def test_sites_of_one_size_share_no_noise():
    school = School([30, 30])
    nobody = FriendLists(school.lists.users, np.zeros(61, np.int64), np.zeros(0, np.int64))
    first, second = run_sites(school.settled(protocol="degrees"), nobody, KeyedRandomness(0)).sites
    assert (first.reports[0]["degree"] != second.reports[0]["degree"]).mean() > 0.5


def test_a_released_plug_ins_counts_add_and_its_means_are_not_added():
    school = School([20, 25, 30], directed=False)
    name = load_protocol(f"{PLUGINS / 'second_release.py'}:ScaledSums")
    sites = school.settled(protocol=name, epsilon=20)
    result = run_sites(sites, school.lists, Noiseless()).result
    assert result.estimates["triangles"].value == pytest.approx(school.whole.triangles, rel=0.01)
    assert "triangles_each" not in result.estimates
    assert "how to add up triangles_each" in " ".join(result.notes)


def test_a_plug_in_that_scales_up_gives_only_a_projection_beside_honest_parts():
    school = School([20, 25, 30], directed=False)
    name = load_protocol(f"{PLUGINS / 'second_release.py'}:ScaledSums")
    sites = school.settled(protocol=f"{name}+groups", epsilon=20)
    result = school.study(sites, answered=np.where(np.arange(75) % 7, 2, 0)).result
    assert "triangles" in result.projections[name].keys() - result.estimates.keys()
