"""`hushgraph run`: a real study on this machine."""

from typing import Any

import click

from hushgraph.cli import options, output
from hushgraph.deployment import run


def _workers(ctx: click.Context, param: click.Parameter, value: str | None) -> int | str | None:
    return value if value in (None, "each") else click.INT.convert(value, param, ctx)


workers = click.option(
    "--workers",
    callback=_workers,
    metavar="INTEGER|each",
    help="Processes that host the clients, or one for each user.  [default: up to one a core]",
)


@click.command("run")
@options.graph
@options.settings
@options.sample
@options.dropout
@workers
@options.as_json
def command(
    graph: str, format: str | None, columns: str | None, as_json: bool, **rest: Any
) -> None:
    """Run a real study of GRAPH: a collector process, a client for each user, and HTTP between.

    GRAPH is a file, - for standard input, example, ba:N:M or er:N:P.
    """
    output.show(run(output.load_graph(graph, format, columns), progress=True, **rest), as_json)
