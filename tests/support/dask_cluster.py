"""A real Dask scheduler on loopback, with two worker processes."""

import json
import subprocess
import sys
from contextlib import ExitStack, contextmanager


@contextmanager
def dask_cluster(folder):
    """Yields the scheduler's address."""
    local = ["--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", "scheduler.json"]
    local += ["--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *local]
            process = subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        for worker in [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]:
            assert any("Registered to" in line for line in worker.stderr)
        yield json.loads((folder / "scheduler.json").read_text())["address"]
