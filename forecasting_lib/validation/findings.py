"""The result of one check."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from forecasting_lib.errors import ValidationFailedError

MAX_EXAMPLES = 5


class Finding(NamedTuple):
    """One row of `validation_results`."""

    check: str
    severity: str  # error, warning or info
    passed: bool
    failures: int = 0
    message: str = ""
    examples: Sequence[dict[str, str]] = ()

    @property
    def blocks(self) -> bool:
        """Whether the finding stops the run."""
        return not self.passed and self.severity == "error"


def make_finding(
    check: str, problem: str, examples: Sequence[dict[str, str]] = (), severity: str = "error"
) -> Finding:
    """Return a failed finding with the message `problem`, or a passed one if `problem` is empty."""
    if not problem:
        return Finding(check, severity, True)
    return Finding(check, severity, False, 1, problem, tuple(examples[:MAX_EXAMPLES]))


def merge_findings(findings: Iterable[Finding]) -> list[Finding]:
    """Reduce the findings of several shards to one per check: the most severe, with the failures of all."""
    by_check = defaultdict(list)
    for finding in findings:
        by_check[finding.check].append(finding)
    merged = []
    for group in by_check.values():
        worst = max(group, key=lambda finding: (finding.blocks, not finding.passed, finding.failures))
        if other_failures := sum(finding.failures for finding in group) - worst.failures:
            worst = worst._replace(
                failures=worst.failures + other_failures,
                message=f"{worst.message} Other shards have {other_failures:,} more.",
            )
        merged.append(worst)
    return merged


def format_warnings(findings: Iterable[Finding]) -> str:
    """Return the messages of the failed findings, as a suffix for a step's summary."""
    return "".join(f" Warning: {finding.message}" for finding in findings if not finding.passed)


def require_passed(findings: Sequence[Finding]) -> None:
    """Raise `ValidationFailedError` with the messages and names of the blocking findings, if there are any."""
    if blocking := [finding for finding in findings if finding.blocks]:
        raise ValidationFailedError(
            " ".join(finding.message for finding in blocking), [finding.check for finding in blocking]
        )
