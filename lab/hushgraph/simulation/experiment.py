"""Running trials in parallel. A trial depends on its own seed alone, so workers change nothing."""

import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, as_completed
from dataclasses import dataclass
from itertools import chain

import numpy as np

from hushgraph.graphs.counts import whole_graph
from hushgraph.graphs.graph import Graph
from hushgraph.simulation.protocol_config import ProtocolConfig, TrialOutcome, draw_seed
from hushgraph.study_setup.executors import can_fork, default_workers, open_executor
from hushgraph_protocol import WholeGraph

# About how long it takes to start a new process, and to fork one.
_START_SECONDS, _FORK_SECONDS = 0.5, 0.05
# Shipping this many friendships to a process takes as long as starting it.
_LARGE_EDGES = 2_000_000
_KEPT_BYTES = 30_000_000
_TASKS_PER_WORKER = 12


@dataclass(frozen=True)
class FinishedTrial:
    """One trial of every configuration, all on the same graph."""

    trial: int
    seed: int
    outcomes: Sequence[TrialOutcome]


@dataclass(frozen=True)
class Experiment:
    """The configurations that are compared on one graph, at one size of roster."""

    graph: Graph
    users: int
    configs: Sequence[ProtocolConfig]
    whole: WholeGraph | None
    """Keeps its true counts from trial to trial, unless each draws a subgraph of its own."""
    seed: int
    dropout: float
    who_drops: str

    def run(self, trials: Sequence[int]) -> list[FinishedTrial]:
        return [self._run_one(trial) for trial in trials]

    def _run_one(self, trial: int) -> FinishedTrial:
        seed = draw_seed(self.seed, f"trial {trial}") if trial else self.seed
        graph, whole, configs = self.graph, self.whole, self.configs
        if whole is None:
            chooser = np.random.default_rng(draw_seed(seed, "users"))
            graph = graph.subgraph(chooser.choice(graph.users, self.users, replace=False))
            whole, configs = whole_graph(graph), [each.settled_for(graph) for each in configs]
        outcomes = [each.run(graph, whole, seed, self.dropout, self.who_drops) for each in configs]
        return FinishedTrial(trial, seed, outcomes)


Task = tuple[int, Sequence[int]]
"""The index of an experiment, and some of its trials."""


def run_trials(
    experiments: Sequence[Experiment], trials: int, workers: int | None, scheduler: str | None
) -> Iterator[tuple[int, FinishedTrial]]:
    """Each finished trial with the index of its experiment, in any order."""
    if scheduler:
        tasks = _tasks(experiments, range(trials), workers or default_workers())
        with open_executor(workers, scheduler) as executor:
            sent = {executor.submit(experiments[at].run, some): at for at, some in tasks}
            yield from _results(as_completed(sent), sent)
        return
    # Once glibc has freed a block this large, it stops handing smaller ones back to the system,
    # from which each trial would fetch them again a page at a time.
    np.empty(_KEPT_BYTES, np.uint8)
    workers, began = (
        min(workers or default_workers(), trials * len(experiments)),
        time.perf_counter(),
    )
    # A first trial here counts the truth, and shows whether the rest are worth more processes.
    first = [] if workers > 1 and _any_is_large(experiments) else list(_here(experiments, range(1)))
    rest, fork = range(bool(first), trials), can_fork()
    needed = (time.perf_counter() - began) * len(rest)
    is_quick = first and needed < 2 * (_FORK_SECONDS if fork else _START_SECONDS)
    if workers == 1 or is_quick or len(rest) * len(experiments) < 2:
        yield from chain(first, _here(experiments, rest))
        return
    from threadpoolctl import threadpool_limits

    # The workers start before anything is yielded, and so before a progress bar starts a thread.
    with threadpool_limits(1), open_executor(workers - 1, fork=fork) as executor:
        yield from first
        tasks = _tasks(experiments, rest, workers)
        yield from _with_workers(experiments, tasks, executor, workers - 1)


def _here(experiments: Sequence[Experiment], trials: range) -> Iterator[tuple[int, FinishedTrial]]:
    for trial in trials:
        for index, experiment in enumerate(experiments):
            yield index, experiment.run([trial])[0]


def _tasks(experiments: Sequence[Experiment], trials: range, workers: int) -> deque[Task]:
    # Every task carries the graph, so a large one goes out in as few as will fill the workers.
    count = min(workers * (1 if _any_is_large(experiments) else _TASKS_PER_WORKER), len(trials))
    return deque(
        (at, trials[task::count]) for at in range(len(experiments)) for task in range(count)
    )


def _with_workers(
    experiments: Sequence[Experiment], tasks: deque[Task], executor: Executor, others: int
) -> Iterator[tuple[int, FinishedTrial]]:
    """This process works too, so no time is lost while the others start."""
    sent: dict[Future[list[FinishedTrial]], int] = {}
    while tasks:
        at, some = tasks.popleft()
        for trial in some:
            # Until the very end, each worker has its next task at hand.
            while tasks and len(sent) < others * (2 if len(tasks) > others else 1):
                theirs, their_trials = tasks.popleft()
                sent[executor.submit(experiments[theirs].run, their_trials)] = theirs
            yield at, experiments[at].run([trial])[0]
            yield from _results([future for future in sent if future.done()], sent)
    yield from _results(as_completed(sent), sent)


def _results(
    done: Iterable[Future[list[FinishedTrial]]], sent: dict[Future[list[FinishedTrial]], int]
) -> Iterator[tuple[int, FinishedTrial]]:
    for future in done:
        at = sent.pop(future)
        yield from ((at, finished) for finished in future.result())


def _any_is_large(experiments: Sequence[Experiment]) -> bool:
    return any(each.graph.edges > _LARGE_EDGES for each in experiments)
