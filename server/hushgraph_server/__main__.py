"""What `CollectorProcess` runs: a collector that prints its URL, and stops when its input ends."""

import sys

from hushgraph_protocol.garbage import collect_less_often


def main() -> None:
    """The settings come from the environment."""
    collect_less_often()  # before the imports, which it speeds up
    from hushgraph_server.problems import SetupError
    from hushgraph_server.process.config import Config
    from hushgraph_server.process.serving import serve

    try:
        serve(Config(), lambda url: print("ready", url, flush=True), stop_at_eof=True)
    except SetupError as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
