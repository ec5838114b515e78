from typing import Any

import click

from hushgraph.cli import options, output
from hushgraph.cli.options import ListOf
from hushgraph.simulation.api import simulate


def _max_degree(ctx: click.Context, param: click.Parameter, value: str | None) -> int | str | None:
    return value if value in (None, "true") else click.INT.convert(value, param, ctx)


@click.command("simulate")
@options.graph
@click.option("--protocol", type=ListOf(str), default="auto", show_default=True, help="Protocols.")
@click.option("--epsilon", type=ListOf(float), default="1", show_default=True, help="Budgets.")
@click.option("--users", type=ListOf(int), help="Sizes: each trial draws a new random subgraph.")
@click.option("--trials", type=int, default=100, show_default=True)
@click.option("--seed", type=int, help="Repeat an earlier result.")
@options.privacy_unit
@click.option(
    "--max-degree",
    callback=_max_degree,
    metavar="INTEGER|true",
    help="A public bound on degrees, or the true maximum, which is not private.",
)
@options.stars
@click.option("--rows", type=ListOf(options.ROW_KINDS), default="auto", help="auto, full, sketch.")
@click.option("--width", type=ListOf(int), default="4", help="Sketch cells for each friend.")
@click.option("--split", type=ListOf(options.SPLIT), help="How steps share ε: 1:9:9,1:6:12.")
@options.dropout
@click.option("--workers", type=int, help="Processes.  [default: one for each core]")
@options.scheduler
@options.as_json
def command(
    graph: str, format: str | None, columns: str | None, as_json: bool, **rest: Any
) -> None:
    """Measure error, coverage and traffic on GRAPH over many trials, with no network.

    Options that take a list are compared in every combination. Besides the real protocols there is
    central-lap, a trusted curator.
    """
    result = simulate(output.load_graph(graph, format, columns), progress=True, **rest)
    output.show(result, as_json)
