"""`wheelabi check`, with its JSON as typed objects."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from wheelabi import _binary

if TYPE_CHECKING:
    Name = str | os.PathLike[str]


class Error(Exception):
    """Nothing could be checked: the usage or the configuration is wrong."""


@dataclass(frozen=True)
class Finding:
    """One cause of trouble, with its fix."""

    code: str
    severity: Literal["error", "warning", "note"]
    message: str
    help: str
    files: tuple[str, ...]
    json: Mapping[str, Any] = field(repr=False, compare=False)

    def __str__(self) -> str:
        files = "".join(f"\n  --> {file}" for file in self.files)
        return f"{self.severity}[{self.code}]: {self.message}{files}\n   = help: {self.help}"


@dataclass(frozen=True)
class Result:
    """What was found in one input. `error` says why an unreadable one is so."""

    input: str
    verdict: Literal["pass", "fail", "unreadable"]
    error: str | None
    best_tag: str | None
    findings: tuple[Finding, ...]
    json: Mapping[str, Any] = field(repr=False, compare=False)

    def __str__(self) -> str:
        cause = f": {self.error}" if self.error else ""
        alarms = [str(finding) for finding in self.findings if finding.severity != "note"]
        return "\n".join([f"{self.verdict}: {self.input}{cause}", *alarms])


@dataclass(frozen=True)
class Report:
    """A whole run. It is true if `ok` is, which is when the command exits with 0."""

    ok: bool
    results: tuple[Result, ...]
    configuration: Result | None
    """Ignores that matched nothing, if there are any."""

    @property
    def errors(self) -> list[Finding]:
        return self._findings("error")

    @property
    def warnings(self) -> list[Finding]:
        return self._findings("warning")

    def _all(self) -> list[Result]:
        return [*self.results, *filter(None, [self.configuration])]

    def _findings(self, severity: str) -> list[Finding]:
        return [
            one for result in self._all() for one in result.findings if one.severity == severity
        ]

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return "\n".join(str(result) for result in self._all() if result.verdict != "pass") or "ok"


def check(
    paths: Name | Iterable[Name],
    *,
    targets: Name | Iterable[Name] = (),
    with_wheels: Name | Iterable[Name] = (),
    exclude: str | Iterable[str] = (),
    ignore: str | Iterable[str] = (),
    baseline: Name | None = None,
    config: Name | None = None,
    strict: bool | None = None,
    verify: bool = False,
    quick: bool = False,
    arguments: str | Iterable[str] = (),
) -> Report:
    """Check wheels, binaries, environments, or directories that hold them.

    The keywords are the flags of `wheelabi check`, and `arguments` passes any others. Where
    `strict` is None, the configuration decides.
    """
    binary, inputs = _binary.find(), _strings(paths)
    if binary is None:
        raise Error(_binary.MISSING)
    if not inputs:
        raise Error("nothing to check: the list of paths is empty")
    command = [str(binary), "check", "--format=json", "--color=never", *_strings(arguments)]
    options = {
        "target": targets,
        "with": with_wheels,
        "exclude": exclude,
        "ignore": ignore,
        "baseline": baseline or (),
        "config": config or (),
    }
    for flag, values in options.items():
        command += [f"--{flag}={value}" for value in _strings(values)]
    if strict is not None:
        command.append("--strict" if strict else "--no-strict")
    if verify:
        command.append("--verify")
    if quick:
        command.append("--quick")
    try:
        done = subprocess.run([*command, "--", *inputs], capture_output=True, check=False)
    except OSError as error:
        raise Error(f"{binary}: {error.strerror}") from error
    complaint = done.stderr.decode(errors="replace").strip()
    try:
        document = json.loads(done.stdout)
    except ValueError:
        raise Error(complaint or f"wheelabi ended with status {done.returncode}") from None
    results = tuple(_result(result) for result in document["results"])
    if done.returncode not in (0, 1) and not any(result.error for result in results):
        raise Error(complaint)
    configuration = _result(document["configuration"]) if "configuration" in document else None
    return Report(done.returncode == 0, results, configuration)


def _strings(values: Name | Iterable[Name]) -> list[str]:
    if isinstance(values, (str, os.PathLike)):
        return [os.fspath(values)]
    return [os.fspath(value) for value in values]


def _result(data: Mapping[str, Any]) -> Result:
    findings = tuple(
        Finding(one["code"], one["severity"], one["message"], one["help"], tuple(one["files"]), one)
        for one in data["findings"]
    )
    return Result(data["input"], data["verdict"], data["error"], data["best_tag"], findings, data)
