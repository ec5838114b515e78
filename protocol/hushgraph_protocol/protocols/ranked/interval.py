"""The variance of a study's count: the error model, held to what the reports and the rows show.

A small site's reports are mostly noise. So the degrees and the triangles that the model takes, and
every limit that the reports put on it, come from all the sites together.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hushgraph_protocol.arrays import Floats, Ints, distinct
from hushgraph_protocol.estimators.deconvolution import deconvolve
from hushgraph_protocol.forecasts.population import Population, Shape
from hushgraph_protocol.protocols.degrees import choose
from hushgraph_protocol.protocols.ranked import hubs
from hushgraph_protocol.protocols.ranked.answers import Answers, all_counts
from hushgraph_protocol.protocols.ranked.design import Design
from hushgraph_protocol.protocols.ranked.error import ErrorModel

# The model's variance is multiplied by this, since it is too small as often as too large.
# `benchmarks/fit_ranked.py error` shows the widths that it gives.
MARGIN = 1.25
# A sketch's bias grows with the noise in a degree, and falls with the width. The interval allows
# for this share of the count, times that noise's scale, over the width. The same script's section
# `bias` measures it.
SKETCH_BIAS = 3.5e-4
_SMALL_DEGREES, _EM_STEPS = 12, 60


@dataclass(frozen=True)
class CountNoise:
    """The variance of the sum of the reporters' counts, in two parts."""

    separate: float
    """The reports' own variances, added up."""
    joint: float
    """What the reports' errors have in common, and the luck of the shuffles."""

    @property
    def variance(self) -> float:
        return self.separate + self.joint


def noise_in(sites: Sequence[Answers], reported: float = 1) -> CountNoise:
    """`reported` is the share of the senders' counts that was sent in round 2."""
    return noise_by(models_of(sites, reported), sites, reported)


def noise_by(models: Sequence[ErrorModel], sites: Sequence[Answers], reported: float) -> CountNoise:
    counts = all_counts(sites)
    # The squared counts hold the noise and more. Counts below 0 are all noise, and half of it.
    most, least = float(counts @ counts), 2 * float(np.square(counts[counts < 0]).sum())
    modelled = reported * sum(model.own + model.shared(overlap=0) for model in models)
    separate = max(min(modelled, most), least)

    expected = sum(model.triangle_concentration for model in models)
    concentration = triangle_concentration(counts) / reported
    correction = concentration / expected if expected else 0
    joint = sum(
        _joint_variance(model, site, correction * model.triangle_concentration)
        for model, site in zip(models, sites, strict=True)
    )
    joint += models[0].order(max(most - separate, 0) / reported, concentration)
    bias = sum(_sketch_bias(model.design) * model.triangles for model in models)
    return CountNoise(MARGIN * separate, (MARGIN * joint + bias**2) * reported**2)


def triangle_concentration(counts: Floats) -> float:
    """As the model's, but measured. Noise keeps its sign here, and so mostly cancels."""
    return max(float(counts @ np.sqrt(np.abs(counts))), 0)


def models_of(sites: Sequence[Answers], reported: float = 1) -> list[ErrorModel]:
    """One for each site. The triangles are shared out among the sites as their 2-stars are."""
    degrees, codes_by_site = _likely_degrees(sites)
    populations, stars = [], []
    for site, codes in zip(sites, codes_by_site, strict=True):
        possible, senders = np.minimum(degrees, site.users - 1), codes.sum(axis=1)
        shape = Shape(site.users, np.average(possible, weights=senders), possible[0], clustering=0)
        populations.append(Population(shape, senders * site.users / senders.sum(), possible))
        stars.append(float(senders @ choose(possible, 2)))
    by_star = max(float(all_counts(sites).sum()), 0) / reported / (sum(stars) or 1)
    return [
        ErrorModel(site.design, site.publication.scaling, people, codes, by_star * its_stars)
        for site, people, codes, its_stars in zip(
            sites, populations, codes_by_site, stars, strict=True
        )
    ]


def _likely_degrees(sites: Sequence[Answers]) -> tuple[Floats, list[Floats]]:
    """Some true degrees, falling, and by site how many senders have each of them and each code."""
    noisy = np.concatenate([site.degrees for site in sites])
    degrees = _degrees_to_try(max(sites, key=lambda site: site.users).design, noisy)
    seen, chances = [np.bincount(site.codes) for site in sites], []
    for site, codes in zip(sites, seen, strict=True):
        possible = np.minimum(degrees, site.users - 1)
        by_code = site.design.ladder.chances(possible, site.design.degree_noise)
        chances.append(by_code[:, : len(codes)] + 1e-300)
    # The noise hides the shape of the small degrees, so start from a heavy tail of the right mean.
    edges = np.concatenate([[0], (degrees[1:] + degrees[:-1]) / 2, [np.inf]])
    start = -np.diff((1 + edges / (2 * max(float(noisy.mean()), 0.1))) ** -3.0)
    shares = deconvolve(np.hstack(chances), np.concatenate(seen), start, _EM_STEPS)
    return degrees[::-1], [
        (shares[:, None] * its * (codes / (shares @ its)))[::-1]
        for its, codes in zip(chances, seen, strict=True)
    ]


def _degrees_to_try(design: Design, noisy: Ints) -> Floats:
    """Some small ones, and then the rungs of the ladder that are in use."""
    step, ladder = design.options.degree_step, design.ladder
    small = np.rint(np.geomspace(1, 2 * step + 1, _SMALL_DEGREES)) - 1
    in_use = ladder.degrees[np.flatnonzero(np.bincount(ladder.encode(noisy)))]
    tried = np.minimum([*small, *in_use[in_use > 2 * step]], design.teams.users - 1)
    return distinct(tried.astype(np.int64)).astype(float)


def _joint_variance(model: ErrorModel, site: Answers, concentration: float) -> float:
    in_communities = max(model.community_overlap(concentration), model.unseen_overlap)
    overlap = model.chance_overlap + in_communities
    if site.directed:
        more, by_shuffle = _of_the_popular(model, site)
    else:
        more = hubs.hub_overlap(site.publication, model, overlap) - overlap
        by_shuffle = model.shuffle_for_overlap(more)
    shared = model.shared(overlap + more) - model.shared(overlap=0)
    return shared + model.shuffle(concentration) + by_shuffle


def _sketch_bias(design: Design) -> float:
    options = design.options
    return 0 if options.rows == "full" else SKETCH_BIAS * design.degree_noise / options.width


def _of_the_popular(model: ErrorModel, site: Answers) -> tuple[float, float]:
    """For senders whom many more name than they name: their overlap, and their ranks' variance."""
    named = site.unreturned[site.first.users]
    named = np.sort(named[named > 0])[::-1]
    # At worst the same users name them all. Readers rank below both ends, whence the sixth.
    overlap = float(named**2 @ np.arange(len(named))) / 6
    linked = np.minimum(model.closed_share + named / (2 * site.senders), 1)
    listed = model.people.friends_degree * site.senders / site.users
    triplets = np.minimum(named * listed * linked, 3 * model.triangles)
    # At a share `u` of the way down the ranks, `(1 − u²)/2` of those count, whose variance is 1/45.
    return overlap, float(triplets @ triplets) / 45
