"""Testing the privacy claims against the code that devices run.

The checks form a chain. `exact` computes what a protocol's steps spend, if each mechanism follows
its law. `samplers` tests that it does, and `statistical` tests the two together. `traffic` shows
that a real client sends the steps' output and nothing else, and `freshness` that its noise is new.
`guards` and `workers` try the lies that a device and a fleet must refuse, and `screens` shows that
a user is told no less than the cost.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from hushgraph.audit import freshness, statistical
from hushgraph.audit.broadcasts import STEP_ERRORS
from hushgraph.audit.exact import audit_exactly
from hushgraph.audit.guards import guard_faults
from hushgraph.audit.result import FALSE_ALARM, UNITS, AuditResult, Finding
from hushgraph.audit.samplers import sampler_faults
from hushgraph.audit.screens import screen_faults
from hushgraph.audit.subjects import Subject, subjects_of
from hushgraph.audit.traffic import traffic_faults
from hushgraph.audit.workers import worker_faults
from hushgraph.errors import InputError
from hushgraph.study_setup.plugins import ProtocolSpec, load_protocol
from hushgraph_protocol import Protocol, Settings
from hushgraph_protocol.garbage import old_objects_set_aside
from hushgraph_protocol.protocols import auto
from hushgraph_protocol.registry import AUDITED_COMBINATIONS, BUILT_IN
from hushgraph_protocol.wire.parameters import PrivacyUnit

__all__ = ["AuditResult", "Finding", "audit"]

DEFAULT_SAMPLES = 50_000
MIN_SAMPLES = 1_000

_UNSAMPLED = dict.fromkeys(UNITS, 0.0)


# Its clients go through hundreds of slots, and each slot ends by collecting garbage.
@old_objects_set_aside()
def audit(
    protocol: ProtocolSpec | Sequence[ProtocolSpec] = (),
    *,
    epsilon: float = 1.0,
    privacy_unit: PrivacyUnit = "friendship",
    max_degree: int | None = None,
    samples: int = DEFAULT_SAMPLES,
    progress: Callable[[str], None] = lambda _: None,
) -> AuditResult:
    """Audit some protocols, by default all the built-in ones. See the result's `passed`.

    A protocol is a name, `FILE.py:Class`, `module:Class` or a class. `epsilon` and `privacy_unit`
    set the study that is sampled, and the exact audit adds other budgets. `samples` is how many
    reports are drawn for each list. `progress` is told each protocol's name as its turn comes.
    """
    started = time.perf_counter()
    Settings(epsilon=epsilon, privacy_unit=privacy_unit, max_degree=max_degree)
    if samples < MIN_SAMPLES:
        raise InputError(f"{samples} samples can show nothing: take at least {MIN_SAMPLES:,}")
    subjects = [each for name in _names(protocol) for each in subjects_of(name, max_degree)]
    studies = [subject.build(statistical.ROSTER, epsilon, privacy_unit) for subject in subjects]
    # Sampled reports get half the allowance for a false alarm, and the samplers a quarter.
    risk = FALSE_ALARM / 2 / len(studies)
    findings = []
    for subject, study in zip(subjects, studies, strict=True):
        progress(f"{subject.protocol} {subject.case.name}".strip())
        findings.append(_examine(subject, study, samples, risk))
    progress("the samplers, the client and the fleet")
    used = (each for finding in findings for study in finding.exact for each in study.mechanisms)
    shared = {"sampler": sampler_faults(used, FALSE_ALARM / 4)}
    # One study is enough for these checks, which a later round gives the most to do.
    if sound := [at for at, finding in enumerate(findings) if not finding.leaks]:
        longest = max(sound, key=lambda at: len(studies[at].rounds))
        # Reports must vary enough to show when their noise repeats.
        study = subjects[longest].build(statistical.ROSTER, min(epsilon, 1), privacy_unit)
        own_noise = bool(findings[longest].unjudged)
        shared["client"] = guard_faults(study, own_noise) + freshness.client_faults(study)
        shared["fleet"] = worker_faults(study, own_noise)
    seconds = time.perf_counter() - started
    return AuditResult(findings, shared, freshness.can_fork(), samples, seconds)


def _names(protocols: ProtocolSpec | Sequence[ProtocolSpec]) -> list[str]:
    """`auto` is no protocol of its own, so it stands for all that are built in."""
    specs = [protocols] if isinstance(protocols, str | type) else protocols
    names = [load_protocol(spec) for spec in specs or [auto.NAME]]
    built_in = [*BUILT_IN, *AUDITED_COMBINATIONS]
    return [name for given in names for name in (built_in if given == auto.NAME else [given])]


def _examine(subject: Subject, study: Protocol, samples: int, risk: float) -> Finding:
    exactly = audit_exactly(subject, study.parameters.epsilon, study.parameters.privacy_unit)
    finding = Finding(subject.protocol, subject.case.name, study.cost, _UNSAMPLED, exactly)
    try:
        faults = traffic_faults(study, finding.unjudged) + freshness.step_faults(study)
        faults += screen_faults(study)
        sampled = statistical.audit_statistically(study, samples, risk)
    except STEP_ERRORS:
        # A step that fails on some list stops these checks, and the exact audit has said so.
        if finding.leaks:
            return finding
        raise
    return replace(finding, sampled=sampled, client_faults=faults)
