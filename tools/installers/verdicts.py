"""Compares what wheelabi says of one wheel with what the installers do."""

import json
import re
import shutil
import subprocess
from pathlib import Path

from tools.installers import real

# Other codes are about importing, which no installer tries.
CODES = {"invalid-wheel", "damaged-file", "invalid-tag", "tag-mismatch"}
ABSENT_FILE = "RECORD lists it, but it is not in the wheel"


def errors(binary: Path, wheel: Path) -> list[str]:
    command: list[str | Path] = [binary, "check", wheel, "--format=json"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    if done.returncode == 2:
        return [done.stderr.strip()]
    if done.returncode not in (0, 1):
        raise RuntimeError(f"{wheel}: exit {done.returncode}: {done.stderr}")
    findings = json.loads(done.stdout)["results"][0]["findings"]
    found = [it["message"] for it in findings if it["severity"] == "error" and it["code"] in CODES]
    return [message for message in found if ABSENT_FILE not in message]


def disagreement(said: list[str], refusals: dict[str, str]) -> str | None:
    if refusals and not said:
        installer, reason = next(iter(refusals.items()))
        return f"it passes, but {installer} says: {' '.join(reason.split())[-200:]}"
    if said and not refusals:
        return f"both install it, but wheelabi says: {said[0]}"
    for message in said:
        named = re.search(r"\b(pip and uv|pip|uv) refuse", message)
        if named and not set(named[1].split(" and ")) <= set(refusals):
            return f"only {', '.join(refusals)} refuses it, but wheelabi says: {message}"
    return None


def judge(binary: Path, address: str, cache: Path, wheel: Path) -> tuple[bool, str | None]:
    """Whether an installer refuses it, and how wheelabi is wrong."""
    refusals = real.refusals(wheel, f"{address}/{wheel.parent.name}/", cache)
    for prefix in wheel.parent.iterdir():
        if prefix.is_dir():
            shutil.rmtree(prefix)
    return bool(refusals), disagreement(errors(binary, wheel), refusals)
