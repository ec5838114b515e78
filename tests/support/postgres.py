"""Throwaway PostgreSQL databases, on the server that HUSHGRAPH_TEST_POSTGRES names."""

import contextlib
import os
import secrets

import pytest
import sqlalchemy as sa

VARIABLE = "HUSHGRAPH_TEST_POSTGRES"


def server_url():
    """Skips the test where there is no server, except in CI, where that is a failure."""
    if url := os.environ.get(VARIABLE):
        return url
    reason = f"needs PostgreSQL: set {VARIABLE} to a URL whose user may create databases"
    if os.environ.get("CI", "").lower() == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def on_server(*statements):
    """Run statements outside any of the tests' databases."""
    import psycopg

    with psycopg.connect(server_url(), autocommit=True) as connection:
        for statement in statements:
            connection.execute(statement)


@contextlib.contextmanager
def postgres_database():
    """The URL of a new, empty database, which is dropped afterwards."""
    url = sa.make_url(server_url()).set(database=f"hushgraph_test_{secrets.token_hex(6)}")
    on_server(f"CREATE DATABASE {url.database}")
    try:
        yield url.render_as_string(hide_password=False)
    finally:
        on_server(f"DROP DATABASE {url.database} WITH (FORCE)")
