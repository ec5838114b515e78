"""The options that choose a study's settings. They become the keywords of `settings_of`."""

from collections.abc import Callable
from typing import Any

import click

from hushgraph.cli import options
from hushgraph_protocol.protocols import auto


def _store(ctx: click.Context, name: str, value: str) -> None:
    chosen = ctx.params.setdefault("set", {})
    if chosen.setdefault(name.strip().replace("-", "_"), value) != value:
        raise click.UsageError(f"The option {name} is given twice, with different values.")


def _take_assignments(ctx: click.Context, _: click.Parameter, given: tuple[str, ...]) -> None:
    for assignment in given:
        name, equals, value = assignment.partition("=")
        if not (name and equals and value):
            raise click.BadParameter(f"write NAME=VALUE, and not {assignment!r}")
        _store(ctx, name, value)


def _take_flag(ctx: click.Context, param: click.Parameter, value: str | None) -> None:
    if value is not None:
        _store(ctx, str(param.name), value)


def _flags() -> list[Callable[[Any], Any]]:
    """Short forms of `--set`, for the options that `auto`'s protocols put forward."""
    described = {
        name: protocol.Options.model_fields[name].description
        for protocol in auto.CHOICES
        for name in protocol.flags
    }
    return [
        click.option(
            f"--{name.replace('_', '-')}",
            metavar="VALUE",
            callback=_take_flag,
            expose_value=False,
            help=description,
        )
        for name, description in described.items()
    ]


protocol_options = options.together(
    click.option(
        "--set",
        "assignments",
        multiple=True,
        metavar="NAME=VALUE",
        callback=_take_assignments,
        expose_value=False,
        help="Set one of the protocol's own options, such as teams=3. It can be repeated.",
    ),
    *_flags(),
)
"""The command gets them together, as the keyword `set`, if any were given."""

settings = options.together(
    click.option(
        "--protocol",
        default="auto",
        show_default=True,
        help="The protocol, such as ranked or local-rr. With auto, it is chosen from the number of "
        "users, ε and --measure.",
    ),
    options.epsilon,
    options.privacy_unit,
    options.max_friends,
    options.measure,
    options.stars,
    click.option(
        "--max-degree",
        type=int,
        help="For local-lap and local-2rounds: a public bound on any user's number of friends.  "
        "[default: the largest noisy number]",
    ),
    options.split,
    protocol_options,
)
