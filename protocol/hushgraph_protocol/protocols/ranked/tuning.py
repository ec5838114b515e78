"""The choices that follow tuned formulas. They use public values alone, and no device runs them.

`benchmarks/fit_ranked.py` measures the error, bias and download on either side of each choice.
"""

import math
from typing import Any

import numpy as np
from pydantic import ByteSize

from hushgraph_protocol import limits
from hushgraph_protocol.core.budget import Budget, Step
from hushgraph_protocol.errors import InvalidStudy
from hushgraph_protocol.forecasts.population import Population, Shape
from hushgraph_protocol.protocols.ranked import cap, forecast
from hushgraph_protocol.protocols.ranked.degree_code import ladder_for
from hushgraph_protocol.protocols.ranked.design import Design
from hushgraph_protocol.protocols.ranked.options import (
    MOST_TEAMS,
    MOST_TOP_RANKS,
    MOST_WIDTH,
    SKETCH_OPTIONS,
    RankedOptions,
)
from hushgraph_protocol.protocols.ranked.rows import row_lengths
from hushgraph_protocol.protocols.ranked.teams import Teams
from hushgraph_protocol.wire.download_cap import USUAL_CAP
from hushgraph_protocol.wire.parameters import Parameters

# The shuffle's error does not fall with ε, so past this one team is more accurate than two.
TWO_TEAMS_UP_TO_EPSILON = 1.4
# Lists that people write are short, so their own noise outweighs the shuffle's for longer.
DIRECTED_TWO_TEAMS_UP_TO_EPSILON = 3.0
# Up to this many users every byte is cheap, and a noisy degree needs less of ε to rank them.
SMALL_ROSTER = 2000
# A team of this many has 8 kB of full rows. A sketch would save too little for the bias it brings.
FULL_ROWS_UP_TO_MEMBERS = 360
# Under a smaller cap than this, those rows and the head might not fit.
_ROOM_FOR_FULL_ROWS = 12_000
# Past this many users the error is so small that the bias of the narrowest rows would show.
LARGE_ROSTER = 100_000
# The same holds where the noise in a degree has a larger scale, and so hides how full a row is.
NOISY_DEGREES = 25
# The larger ε is, the more of a row's noise comes from friendships that share a cell. So with one
# team the width grows with ε, and hubs' rows widen sooner.
_WIDTH_BY_EPSILON, _WIDEN_ALONE = 2, 24
# With more teams, wider rows for hubs than these gain under 1% in error for 10% more bytes.
_HUBS_EXTRA_WIDTH, _WIDEN_WITH_TEAMS = 5, 39
# A user with a small noisy degree may have many friends. Every row has room for the square of the
# noise's scale over this, on a small roster and on a larger one, up to a limit.
_NOISE_BY_HIDDEN_FRIENDS, _MOST_HIDDEN_FRIENDS = (6, 5), 128
# In a shorter row the ones and the zeros are too often as many as each other.
_LEAST_ROW_BYTES = 2

# Up to this many users one round gives far better stars, and no protocol gives useful triangles.
ALWAYS_ONE_ROUND_USERS = 110
# Beyond it, one round is better from these values of ε on, for these numbers of users. Up to about
# 4,500 the triangles decide that. Past it the stars do, which one round counts less well.
ONE_ROUND_FROM = {110: 0.7, 4500: 4.0, 6000: 4.9, limits.MAX_ONE_ROUND_USERS: 6.2}


def one_round_is_better(parameters: Parameters) -> bool:
    users = parameters.users
    if not ALWAYS_ONE_ROUND_USERS < users <= limits.MAX_ONE_ROUND_USERS:
        return users <= ALWAYS_ONE_ROUND_USERS
    line = np.interp(math.log(users), np.log([*ONE_ROUND_FROM]), [*ONE_ROUND_FROM.values()])
    return parameters.epsilon >= float(line)


def budget_for(parameters: Parameters, teams: int) -> Budget:
    """With one team a pair pays for a row and for a sum. With more it pays for only one of them."""
    epsilon = parameters.epsilon
    degree = (0.05 if parameters.users > SMALL_ROSTER else 0.035) / max(epsilon, 1) ** 0.25
    rest = 1 - 2 * degree
    # A device that would count absent friends in any order does not know this name, and refuses.
    last = ("ordered-" if parameters.directed else "") + ("pairs" if teams > 1 else "triangles")
    if teams > 1:
        return Budget(parameters, Step("degree", degree, ends=2), Step(last, rest, ends=1))
    # Round 2's noise falls fastest at small ε, so the row's share grows with ε.
    row = rest * min(max(0.55 + 0.05 * math.log2(epsilon), 0.45), 0.66)
    steps = Step("degree", degree, 2), Step("row", row, 1), Step(last, rest - row, 1)
    return Budget(parameters, *steps)


def settle(parameters: Parameters, given: RankedOptions) -> Parameters:
    """More teams are taken only to fit the cap, and only if that does better than thinning."""
    people = Population.of_shape(Shape.guessed(parameters.users, None, None, None))
    designs, least_caps = [], []
    for teams in _team_counts(parameters, given):
        options = _filled(parameters, given, teams)
        least_caps.append(cap.least(parameters.users, options))
        if least_caps[-1] <= options.max_download:
            designs.append(Design(parameters, options, budget_for(parameters, teams)))
            if forecast.needs_no_thinning(designs[-1], people):
                break
    if not designs:
        raise InvalidStudy(
            f"ranked cannot fit the degrees of {parameters.users:,} users into a download of "
            f"{options.max_download:,} bytes: the least that works is "
            f"--max-download {min(least_caps)}"
            + (", or less with more teams" if given.teams or parameters.split else "")
        )

    def variance(design: Design) -> float:
        model = forecast.model_for(design, people, turnout=1)
        return model.own + model.rest

    best = min(designs, key=variance) if len(designs) > 1 else designs[0]
    return parameters.with_options(**best.options.model_dump(mode="json"))


def _team_counts(parameters: Parameters, given: RankedOptions) -> range:
    """Those that the settings leave open, from the most accurate on."""
    if given.teams:
        return range(given.teams, given.teams + 1)
    if parameters.split and len(parameters.split) != 2:
        return range(1, 2)
    line = DIRECTED_TWO_TEAMS_UP_TO_EPSILON if parameters.directed else TWO_TEAMS_UP_TO_EPSILON
    fewest = 2 if parameters.split or parameters.epsilon <= line else 1
    return range(fewest, max(min(MOST_TEAMS, parameters.users // 2), fewest) + 1)


def _filled(parameters: Parameters, given: RankedOptions, teams: int) -> Any:
    users, noise = parameters.users, 1 / budget_for(parameters, teams)["degree"]
    is_tight = (given.max_download or USUAL_CAP) < _ROOM_FOR_FULL_ROWS
    wants_sketch = is_tight or any(getattr(given, name) for name in SKETCH_OPTIONS)
    few_bytes = users <= FULL_ROWS_UP_TO_MEMBERS * teams and not wants_sketch
    usual = {
        "teams": teams,
        "max_download": ByteSize(USUAL_CAP),
        "rows": "full" if few_bytes else "mixed",
        **_sketch(parameters, given, teams, noise),
        "degree_step": min(max(round(0.7 * noise), 1), users),
        "top_ranks": _top_ranks(parameters),
    }
    options = given.model_copy(update=usual | given.model_dump(exclude_none=True))
    ladder = ladder_for(users, options.degree_step)
    if row_lengths(options, Teams(users, teams, 0), ladder)[0].all():
        return options.model_copy(update={"rows": "full", **dict.fromkeys(SKETCH_OPTIONS)})
    return options


def _sketch(
    parameters: Parameters, given: RankedOptions, teams: int, noise: float
) -> dict[str, int]:
    users, epsilon = parameters.users, parameters.epsilon
    if teams == 1:
        width = given.width or min(max(round(_WIDTH_BY_EPSILON * epsilon), 4), 12)
        hub_width, widen_every = 4 * width, min(max(round(_WIDEN_ALONE / epsilon), 3), _WIDEN_ALONE)
    else:
        narrow = 3 if users > LARGE_ROSTER or noise > NOISY_DEGREES else 2
        width = given.width or (narrow if users > SMALL_ROSTER else 4)
        hub_width, widen_every = width + _HUBS_EXTRA_WIDTH, _WIDEN_WITH_TEAMS
    hidden = round((noise / _NOISE_BY_HIDDEN_FRIENDS[users > SMALL_ROSTER]) ** 2)
    least_friends = max(hidden, 8 * _LEAST_ROW_BYTES * teams // width, 8)
    return {
        "width": width,
        "hub_width": min(hub_width, MOST_WIDTH),
        "widen_every": widen_every,
        "least_friends": min(least_friends, _MOST_HIDDEN_FRIENDS),
    }


def _top_ranks(parameters: Parameters) -> int:
    """Trying every higher rank is most of a simulation's work, so it is kept in proportion.

    In a directed study a long list can have any rank.
    """
    usual = min(max(parameters.users // 8, 512), MOST_TOP_RANKS)
    return MOST_TOP_RANKS if parameters.directed else usual
