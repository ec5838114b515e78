"""The `hushgraph` command. A subcommand's module is imported only when it runs."""

import atexit
import gc
import importlib
from typing import Any

import click

from hushgraph_client.cli.console import BadInput, tolerate_any_console
from hushgraph_protocol.garbage import collect_less_often

# Each is a module of this package.
COMMANDS = {
    "run": "Run a whole study of a graph on this machine, over HTTP.",
    "simulate": "Measure a study's error and traffic over many trials.",
    "frontier": "Draw every protocol's error against its download.",
    "exact": "Print a graph's true counts.",
    "analyse": "Ask more of an exported noisy network, at no further ε.",
    "plan": "Forecast traffic and error before a study.",
    "audit": "Test the privacy claims against the client's code.",
    "demo": "Show in a browser what a study reveals, and what it hides.",
    "serve": "Run the collector, which gathers users' noisy reports.",
    "study": "Create and follow studies, as the analyst.",
    "page": "Write the site from which people take part in a browser.",
    "join": "Take part in a study, as one user.",
    "ledger": "Show the privacy budget that you have spent, or set its cap.",
    "fleet": "Run many clients against a collector that is already running.",
}


class _Commands(click.Group):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        tolerate_any_console()
        collect_less_often()
        # On its way out, Python would search every object for garbage that is about to go anyway.
        atexit.register(gc.freeze)
        return super().main(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        # What is imported stays to the end, so no collection need ever search it.
        gc.disable()
        try:
            module = importlib.import_module(f"{__name__}.{cmd_name}")
        finally:
            gc.freeze()
            gc.enable()
        command: click.Command = module.command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except Exception as error:
            raise _explained(error) from None


def _explained(error: Exception) -> Exception:
    """One message in place of a traceback, for every error that is not a bug."""
    from pydantic import ValidationError

    from hushgraph.errors import InputError, StudyFailed
    from hushgraph.output.text import printable
    from hushgraph_protocol.errors import ProtocolError
    from hushgraph_protocol.wire.message import explain

    if isinstance(error, ValidationError):
        return BadInput(printable(explain(error)))
    if isinstance(error, InputError | ProtocolError):
        return BadInput(printable(str(error)))
    if isinstance(error, OSError) and error.filename:
        return BadInput(printable(f"{error.filename}: {error.strerror}"))
    if isinstance(error, StudyFailed):
        return click.ClickException(printable(str(error)))
    return error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="hushgraph")
def main() -> None:
    """Private graph statistics, with a collector that nobody has to trust."""
