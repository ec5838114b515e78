"""Options that several commands share. Their names are those of the Python API's arguments."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])


class ListOf(click.ParamType[tuple[Any, ...]]):
    """Values separated by commas, or by another mark."""

    def __init__(self, item: Any, separator: str = ",") -> None:
        self._item = item if isinstance(item, click.ParamType) else click.types.convert_type(item)
        self._separator = separator
        self.name = f"{self._item.name}{separator}…"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[Any, ...]:
        if isinstance(value, tuple):
            return value
        parts = str(value).split(self._separator)
        return tuple(self._item.convert(part.strip(), param, ctx) for part in parts)


def together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


ROW_KINDS = click.Choice(["auto", "full", "sketch"])
SPLIT = ListOf(float, ":")

graph = together(
    click.argument("graph"),
    click.option("--format", help="The file's format, where it cannot be told."),
    click.option("--columns", help="Which columns hold the two users, and then any weight."),
)
sample = click.option("--users", type=int, help="Take the subgraph on this many random users.")
privacy_unit = click.option(
    "--privacy-unit",
    type=click.Choice(["friendship", "list"]),
    default="friendship",
    show_default=True,
    help="What ε covers: all that both ends send about a pair, or all that one end sends.",
)
stars = click.option(
    "--stars", type=ListOf(int), help="Which k-stars: 2 by default, and 3 too where it is free."
)
# One keyword for each field of `Settings`.
settings = together(
    click.option("--protocol", default="auto", show_default=True, help="The protocol's name."),
    click.option("--epsilon", type=float, default=1.0, show_default=True, help="The budget, ε."),
    privacy_unit,
    click.option("--max-degree", type=int, help="A public bound on degrees, where one is used."),
    stars,
    click.option(
        "--rows", type=ROW_KINDS, default="auto", help="The form of ranked's noisy graph."
    ),
    click.option("--width", type=int, default=4, help="A sketched row's cells for each friend."),
    click.option("--split", type=SPLIT, help="How the steps share ε, such as 1:9:9."),
)
dropout = click.option(
    "--dropout", type=float, default=0.0, help="The share of users who vanish before each round."
)
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler.")
allow_http = click.option(
    "--allow-http",
    is_flag=True,
    help="Allow plain HTTP to another machine. Tokens travel in clear.",
)
ca_file = click.option(
    "--ca-file",
    type=click.Path(exists=True, dir_okay=False),
    help="Trust this private certificate authority (PEM), and no other.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
