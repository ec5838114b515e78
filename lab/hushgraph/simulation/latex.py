"""A simulation's tables in LaTeX, for the booktabs package."""

from hushgraph.output.tables import Table
from hushgraph_client.text import one_line

# tabulate escapes what LaTeX would run. These are the marks that pdfLaTeX would not know.
_SYMBOLS = str.maketrans({"ε": r"$\varepsilon$", "→": r"$\rightarrow$", "±": r"$\pm$", "–": "--"})


def latex_table(table: Table, comment: str) -> str:
    from tabulate import tabulate  # slow to import

    header, *rows = ([one_line(cell) for cell in row] for row in (table.header, *table.rows))
    sides = ["left" if column < table.labels else "right" for column in range(len(header))]
    body = tabulate(rows, header, "latex_booktabs", disable_numparse=True, colalign=sides)
    return f"{latex_comment(comment)}{body.translate(_SYMBOLS)}\n"


def latex_comment(text: str) -> str:
    return f"% {one_line(text)}\n"
