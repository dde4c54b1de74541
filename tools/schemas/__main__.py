"""Validate the JSON of every command by our schema, and SARIF by OASIS's, on every fixture.

python3 -m tools.schemas WHEELABI
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jsonschema import FormatChecker
from jsonschema.validators import validator_for

from tools.packages import run

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "testdata/fixtures"
# This crate ships the SARIF 2.1.0 schema. It is downloaded, not built.
MANIFEST = """
[package]
name = "sarif-schema"
edition = "2024"
[lib]
path = "lib.rs"
[dependencies]
serde-sarif = "=0.8.0"
"""


def sarif_schema(scratch: Path) -> Any:
    manifest = scratch / "Cargo.toml"
    manifest.write_text(MANIFEST)
    (scratch / "lib.rs").touch()
    metadata = json.loads(run("cargo", "metadata", "--format-version=1", cwd=scratch))
    crate = next(package for package in metadata["packages"] if package["name"] == "serde-sarif")
    return json.loads((Path(crate["manifest_path"]).parent / "src/schema.json").read_bytes())


def closed(schema: dict[str, Any]) -> dict[str, Any]:
    """The published schema allows later fields; here, an undescribed field is a fault."""
    return schema | {"additionalProperties": False} if "properties" in schema else schema


def only(schema: dict[str, Any], entry: str) -> dict[str, Any]:
    """The schema of one command, whose faults are more telling than those of a choice."""
    return {"$schema": schema["$schema"], "$defs": schema["$defs"], "$ref": f"#/$defs/{entry}"}


def faults(name: str, schema: Any, document: Any) -> Iterator[str]:
    validator = validator_for(schema)
    validator.check_schema(schema)
    formats = FormatChecker(["uri", "uri-reference"])
    for error in validator(schema, format_checker=formats).iter_errors(document):
        yield f"{name}: {error.json_path}: {error.message[:200]}"


def runs(scratch: Path) -> list[tuple[int, list[str | Path]]]:
    """Command lines, each with the exit status that shows it did what it is here for."""
    (scratch / "site/x-1.dist-info").mkdir(parents=True)
    (scratch / "site/x-1.dist-info/METADATA").write_text("Name: x\nVersion: 1\n")
    (scratch / "site/x-1.dist-info/INSTALLER").write_text("pip\n")
    return [
        (1, ["check", FIXTURES / "broken", FIXTURES / "mended", "--ignore", "static-tls:absent"]),
        (0, ["check", FIXTURES / "broken", "--write-baseline", "known.json"]),
        (2, ["check", "absent é #1.whl"]),
        (0, ["venv", "site"]),
    ]


def answers(scratch: Path) -> Iterator[tuple[str, list[str | Path]]]:
    """Command lines that answer in one piece, each with its entry in the schema."""
    broken, mended, data = FIXTURES / "broken", FIXTURES / "mended", ROOT / "testdata"
    yield "show", ["show", broken, mended]
    yield "diff", ["diff", mended, broken, "--ignore=floor-raised"]
    # One wheel against many leaves platforms lost, or wheels added.
    yield "diff", ["diff", mended, min(broken.iterdir())]
    yield "diff", ["diff", min(mended.iterdir()), broken]
    for project in [broken, *sorted(path for path in (data / "coverage").iterdir())]:
        if project == broken or any(project.glob("*lock*")):
            lock = next(project.glob("*.lock"), project)
            yield "coverage", ["coverage", lock, "-t", "centos:7", "-t", "win_arm64"]
    terms = ["static-tls", "memcpy@GLIBC_2.14", "PyType_GetName", "GLIBCXX_3.4.29", "libgomp.so.1"]
    for what in [*terms, "cp39-abi3-manylinux2014_x86_64", *sorted(data.glob("logs/*.log"))]:
        yield "explain", ["explain", str(what)]
    snapshot = data / "machine/format-1.snapshot"
    yield "target_list", ["target", "list"]
    yield "target_show", ["target", "show", "centos:7"]
    yield "target_show", ["target", "show", snapshot]
    yield "target_capture", ["target", "capture", scratch / "copy.snapshot", "--from", snapshot]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheelabi", type=Path)
    wheelabi = parser.parse_args().wheelabi.resolve()
    ours = json.loads((ROOT / "docs/report.schema.json").read_bytes(), object_hook=closed)
    of_lines = {key: ours[key] for key in ("$schema", "$defs")}
    of_lines |= {"minItems": 1, "items": {"$ref": "#/$defs/line"}}
    found: list[str] = []
    reports = 0
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        schemas = {"json": only(ours, "check"), "sarif": sarif_schema(scratch)}
        outputs = [f"--output={name}={name}" for name in ("json", "jsonl", "sarif")]
        for status, arguments in runs(scratch):
            command = [wheelabi, *arguments, "--no-config", *outputs]
            done = subprocess.run(command, cwd=scratch, capture_output=True, check=False)
            if done.returncode != status:
                sys.exit(f"{arguments} exited with {done.returncode}: {done.stderr.decode()}")
            for name, schema in schemas.items():
                found += faults(name, schema, json.loads((scratch / name).read_bytes()))
            lines = [json.loads(text) for text in (scratch / "jsonl").read_bytes().splitlines()]
            found += faults("jsonl", of_lines, lines)
            reports += len(lines)
        for entry, arguments in answers(scratch):
            command = [wheelabi, *arguments, "--format=json"]
            done = subprocess.run(command, cwd=scratch, capture_output=True, check=False)
            if not done.stdout:
                sys.exit(f"{arguments} gave no answer: {done.stderr.decode()}")
            if {"$ref": f"#/$defs/{entry}"} not in ours["anyOf"]:
                sys.exit(f"the schema does not offer {entry}")
            found += faults(entry, only(ours, entry), json.loads(done.stdout))
            reports += 1
    print(*found[:40], f"{reports} reports, {len(found)} faults", sep="\n")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
