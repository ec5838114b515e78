"""The HTTP overhead of a client's exchanges, which a simulation never makes."""

from hushgraph_protocol import Protocol


def of_round(downloads: bool) -> tuple[int, int]:
    """The bytes of request heads and of response heads, for one user's round."""
    return (440, 190) if downloads else (250, 30)


def of_setup(protocol: Protocol) -> int:
    """The bytes, both ways, of fetching a numbered study's terms."""
    return 700
