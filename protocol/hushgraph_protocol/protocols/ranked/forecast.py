"""What `plan` expects of `ranked`."""

from collections.abc import Sequence

import numpy as np

from hushgraph_protocol.arrays import Floats
from hushgraph_protocol.forecasts.expected import (
    ExpectedError,
    RoundSizes,
    Sizes,
    lost_reports,
    prefix_sizes,
    upload_sizes,
)
from hushgraph_protocol.forecasts.population import Population
from hushgraph_protocol.protocols.ranked import cap
from hushgraph_protocol.protocols.ranked.design import Design
from hushgraph_protocol.protocols.ranked.error import ErrorModel
from hushgraph_protocol.protocols.ranked.head import EVERY_BYTE, Thinning
from hushgraph_protocol.protocols.ranked.publishing import scale
from hushgraph_protocol.wire.reports import ReportFormat

# A degree code counts as in use from this many expected users on.
_IN_USE = 0.05


def model_for(design: Design, people: Population, turnout: float) -> ErrorModel:
    codes = _senders(design, people, turnout)
    counts = codes.sum(axis=0)
    thinning = Thinning(_head_and_share(design, counts)[1])
    triangles = people.truth["triangles"] * turnout**3
    return ErrorModel(design, scale(design, counts, thinning), people, codes, triangles)


def needs_no_thinning(design: Design, people: Population) -> bool:
    return _head_and_share(design, _senders(design, people, 1).sum(axis=0))[1] == EVERY_BYTE


def triangle_error(design: Design, people: Population, turnout: float) -> ExpectedError:
    model = model_for(design, people, turnout)
    noise = (model.own / turnout + model.rest) / turnout**6
    reported = people.shared_out(
        people.truth["triangles"], (model.bands * model.counts).sum(axis=1) / people.counts
    )
    return ExpectedError(noise + lost_reports(people, reported, turnout))


def round_sizes(
    design: Design, people: Population, turnout: float, formats: Sequence[ReportFormat]
) -> list[RoundSizes]:
    counts = _senders(design, people, turnout).sum(axis=0)
    head, share = _head_and_share(design, counts)
    used = np.flatnonzero(counts)[::-1]
    sizes, counts = design.rows.sizes[used].astype(float), counts[used]
    upload = upload_sizes(formats[0], sizes, counts)
    if design.parameters.directed:
        sizes, counts = np.array([np.average(sizes, weights=counts)]), counts.sum(keepdims=True)
    download = prefix_sizes(head, sizes * share / EVERY_BYTE, counts / design.teams.count)
    sums = formats[1].numbers_size
    return [RoundSizes(upload), RoundSizes(Sizes(sums, sums), download)]


def _senders(design: Design, people: Population, turnout: float) -> Floats:
    """By class and degree code, up to the highest code in use."""
    codes = (
        turnout
        * people.counts[:, None]
        * design.ladder.chances(people.degrees, design.degree_noise)
    )
    in_use = codes.sum(axis=0) >= min(_IN_USE, codes.sum(axis=0).max())
    senders: Floats = (codes * in_use)[:, : np.flatnonzero(in_use)[-1] + 1]
    return senders


def _head_and_share(design: Design, counts: Floats) -> tuple[float, int]:
    shares = counts / design.teams.users
    shares[0] = max(1 - shares.sum(), 0)
    head = cap.expected_head(design.teams, shares)
    rows = float(counts @ design.rows.sizes[: len(counts)]) / design.teams.count
    return head, cap.share_that_fits(design.options.max_download, head, rows)
