"""One user's device: consent, the budget ledger, and the requests to a collector."""

from hushgraph_client.cache import Cache
from hushgraph_client.client import Client, Stage, Study
from hushgraph_client.connection import connect
from hushgraph_client.errors import (
    ClientError,
    LedgerError,
    OverCap,
    Refused,
    Rejected,
    TooLate,
    Unavailable,
    UnsafeConnection,
)
from hushgraph_client.ledger import DEFAULT_CAP, Ledger, default_path
from hushgraph_client.meter import Meter, Tally
from hushgraph_client.roster import Review

__all__ = [
    "DEFAULT_CAP",
    "Cache",
    "Client",
    "ClientError",
    "Ledger",
    "LedgerError",
    "Meter",
    "OverCap",
    "Refused",
    "Rejected",
    "Review",
    "Stage",
    "Study",
    "Tally",
    "TooLate",
    "Unavailable",
    "UnsafeConnection",
    "connect",
    "default_path",
]
