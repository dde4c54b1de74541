"""Run wheelabi, and state what its report must hold."""

import json
import os
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Finding = dict[str, Any]


class Mismatch(Exception):
    """wheelabi or the real loader did not answer as expected."""


def expect(holds: object, complaint: str) -> None:
    if not holds:
        raise Mismatch(complaint)


def process_variables(variables: dict[str, str]) -> dict[str, str]:
    """The caller's own variables for the loader and for Python would change the answers."""
    own = ("LD_", "PYTHON")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(own)}
    return kept | {"PYTHONNOUSERSITE": "1"} | variables


@dataclass
class Report:
    status: int
    findings: list[Finding]

    def having(self, *severities: str) -> list[Finding]:
        return [finding for finding in self.findings if finding["severity"] in severities]

    def failing_imports(self) -> set[str]:
        return {name for error in self.having("error") for name in error["imports"]}

    def holds(self, pattern: str) -> None:
        """A pattern is `SEVERITY CODE`, then texts of the finding's JSON, each after ` | `."""
        found = any(matches(pattern, finding) for finding in self.findings)
        expect(found, f"no `{pattern}` among {summary(self.findings)}")

    def holds_only(self, *patterns: str) -> None:
        """Notes aside."""
        for pattern in patterns:
            self.holds(pattern)
        alarms = self.having("error", "warning")
        others = [alarm for alarm in alarms if not any(matches(p, alarm) for p in patterns)]
        expect(not others, f"did not expect {summary(others)}")


def matches(pattern: str, finding: Finding) -> bool:
    kind, *texts = pattern.split(" | ")
    is_of_kind = kind == f"{finding['severity']} {finding['code']}"
    return is_of_kind and all(text in json.dumps(finding) for text in texts)


def summary(findings: list[Finding]) -> list[str]:
    return [f"{one['severity']} {one['code']}: {one['message']}" for one in findings]


@dataclass
class Wheelabi:
    program: Path

    def __call__(
        self,
        *arguments: str | Path,
        variables: dict[str, str] | None = None,
        through: Sequence[str] = (),
    ) -> Report:
        done = subprocess.run(
            [*through, self.program, *arguments, "--no-config", "--format", "json"],
            env=process_variables(variables or {}),
            capture_output=True,
            text=True,
            check=False,
        )
        expect(done.returncode in (0, 1) and done.stdout, f"exit {done.returncode}: {done.stderr}")
        [result] = json.loads(done.stdout)["results"]
        report = Report(done.returncode, result["findings"])
        expect(report.status == bool(report.having("error")), "the status belies the findings")
        return report


# Gets wheelabi and an empty folder, and raises Mismatch.
Check = Callable[[Wheelabi, Path], None]
