"""The first tables."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "studies",
        sa.Column("id", sa.String(32), primary_key=True),
        *_required(sa.Text, "terms"),
        *_required(sa.Double, "created", "round_seconds", "min_turnout", "deadline"),
        *_required(sa.Integer, "rounds", "round", "eligible", "reported", "token_version"),
        sa.Column("state", sa.String(16), nullable=False, index=True),
        sa.Column("result", sa.Text),
        sa.Column("failure", sa.Text),
    )
    _create_child(
        "rosters", sa.Column("names", sa.LargeBinary), *_required(sa.LargeBinary, "token_hashes")
    )
    _create_child("reports", *_keys("round", "member"), *_required(sa.LargeBinary, "body"))
    _create_child(
        "broadcasts",
        *_keys("round"),
        *_required(sa.Integer, "eligible"),
        *_required(sa.String(64), "digest"),
        *_required(sa.LargeBinary, "head", "needs"),
    )
    _create_child("broadcast_parts", *_keys("round", "part"), *_required(sa.LargeBinary, "data"))
    _create_child(
        "traffic",
        sa.Column("purpose", sa.String(16), primary_key=True),
        *_keys("round"),
        *_required(sa.BigInteger, "requests", "upload_payload", "upload_overhead"),
        *_required(sa.BigInteger, "download_payload", "download_overhead"),
    )


def _create_child(name: str, *columns: sa.Column[Any]) -> None:
    owner = sa.ForeignKey("studies.id", ondelete="CASCADE")
    op.create_table(name, sa.Column("study", sa.String(32), owner, primary_key=True), *columns)


def _keys(*names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, sa.Integer, primary_key=True, autoincrement=False) for name in names]


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]
