"""`auto`: the choice of protocol and rows, from the roster's size and ε alone."""

from hushgraph_protocol.parameters import Parameters

FULL_ROWS_UP_TO_BYTES = 2_000_000


def choose(parameters: Parameters) -> Parameters:
    """The same parameters, with nothing left to `auto`."""
    protocol, rows = parameters.protocol, parameters.rows
    small = parameters.users**2 / 16 <= FULL_ROWS_UP_TO_BYTES
    if protocol == "auto":
        one_round = small and rows == "auto" and parameters.users < 500 * parameters.epsilon**3
        protocol = "local-rr+degrees" if one_round else "ranked"
    if protocol == "ranked" and rows == "auto":
        rows = "full" if small else "sketch"
    return parameters.model_copy(update={"protocol": protocol, "rows": rows})
