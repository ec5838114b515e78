import pytest

from hushgraph_client import Ledger


@pytest.fixture
def ledger():
    with Ledger(None) as throwaway:
        yield throwaway
