"""Rosters and friend lists."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from hushgraph.errors import InputError


@dataclass(frozen=True)
class Roster:
    """The names in a file, and for each name the cells of the file's other columns."""

    names: list[str]
    extra_header: list[str]
    extra_rows: list[list[str]]


def read_names(
    path: str | os.PathLike[str],
    *,
    column: str | None = None,
    roster: Collection[str] | None = None,
) -> list[str]:
    """The names in a file, in order, duplicates kept."""
    try:
        lines = Path(path).read_text(encoding="utf-8-sig").splitlines()
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {error}") from error
    return [line.strip() for line in lines if line.strip()]


def read_roster(path: str | os.PathLike[str], *, column: str | None = None) -> Roster:
    """The names in a file, with its other columns."""
    names = read_names(path, column=column)
    return Roster(names, [], [[] for _ in names])
