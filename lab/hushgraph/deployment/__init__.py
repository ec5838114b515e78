"""Many real clients at once: `run` with a collector of its own, and `fleet` with someone else's."""

from hushgraph.deployment.local import run
from hushgraph.deployment.remote import fleet
from hushgraph.deployment.result import BudgetStep, RunResult

__all__ = ["BudgetStep", "RunResult", "fleet", "run"]
