"""Results as people read them: the same blocks in a terminal and in a notebook."""

import html
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hushgraph.output.text import printable

if TYPE_CHECKING:
    from hushgraph_protocol import Interval

_LINE = 100


@dataclass(frozen=True)
class Table:
    """The first `labels` columns are words, set left; the others are figures, set right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1

    def text(self) -> str:
        return self._laid_out("simple")

    def html(self) -> str:
        return self._laid_out("html")

    def _laid_out(self, style: str) -> str:
        from tabulate import tabulate  # slow to import, and JSON has no table

        header, *rows = (list(map(printable, row)) for row in (self.header, *self.rows))
        sides = ["left" if column < self.labels else "right" for column in range(len(header))]
        return str(tabulate(rows, header, style, disable_numparse=True, colalign=sides))


@dataclass(frozen=True)
class IntervalTable(Table):
    """A table with an estimate in each row, which a report also draws."""

    intervals: Sequence["Interval"] = ()


Block = Table | str


def as_text(blocks: Sequence[Block]) -> str:
    return "\n\n".join(
        block.text()
        if isinstance(block, Table)
        else textwrap.fill(printable(block), _LINE, break_on_hyphens=False, break_long_words=False)
        for block in blocks
    )


def as_html(blocks: Sequence[Block]) -> str:
    return "".join(
        block.html() if isinstance(block, Table) else f"<p>{html.escape(block)}</p>"
        for block in blocks
    )


class Readable(ABC):
    """Prints as tables and paragraphs, and shows as HTML in a notebook."""

    @abstractmethod
    def blocks(self) -> Sequence[Block]: ...

    def __repr__(self) -> str:
        return as_text(self.blocks())

    def _repr_html_(self) -> str:
        return as_html(self.blocks())
