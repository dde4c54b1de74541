//! The same packages on the same target get the same findings, whatever form they come in.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::harness::elf::NEEDED;
use crate::harness::machine::{
    CXX, Files, LIBFOO, NEW, OLD, extension, library, needy, saved, whole,
};
use crate::harness::{Run, Scratch, list, text};

const ON_SLIM: [&str; 4] = ["--target", "python:3.11-slim", "--format", "json"];

const GUARDED: &str = "try:\n    from . import ext\nexcept ImportError:\n    pass\n";

fn source(release: &str, code: &str) -> Files {
    Files::package(release, &[("__init__.py", code.into())])
}

fn linking(release: &str, soname: &str) -> Files {
    let mut elf = extension(CXX, "$ORIGIN");
    elf.set_text(NEEDED, soname);
    Files::package(release, &[("__init__.py", "from . import ext\n".into()), ("ext.so", elf.0)])
}

/// The wheels lie in `wheels`, and `pylock.toml` names them.
fn with_wheels(packages: &[Files]) -> Scratch {
    let (scratch, mut lock) = (Scratch::new(), "lock-version = '1.0'\n".to_owned());
    for (file, bytes) in packages.iter().map(Files::wheel) {
        scratch.write(format!("wheels/{file}"), bytes);
        let name = file.split('-').next().unwrap();
        lock += &format!("[[packages]]\nname = '{name}'\nwheels = [{{path = 'wheels/{file}'}}]\n");
    }
    scratch.write("pylock.toml", lock);
    scratch
}

fn cover(scratch: &Scratch, input: &str) -> Run {
    scratch.run(&[&["coverage", input][..], &ON_SLIM].concat())
}

fn alarms(findings: &Value) -> BTreeSet<String> {
    let alarms = list(findings).iter().filter(|finding| finding["severity"] != "note");
    let line = |it: &Value| {
        format!("{} {} {}", text(&it["severity"]), text(&it["code"]), text(&it["distribution"]))
    };
    alarms.map(line).collect()
}

#[test]
fn a_directory_a_zip_an_image_a_wheel_directory_and_a_lock_agree() {
    let old = Files::package(
        "stale 1.0",
        &[("ext.so", extension(NEW, "$ORIGIN").0), (LIBFOO, library(OLD))],
    );
    let packages = [
        source("plain 1.0", "name = 1\n"),
        whole("sound 1.0", NEW).stating("Requires-Dist: torch; extra == 'test'"),
        linking("threads 1.0", "libgomp.so.1"),
        Files::package(
            "opener 1.0",
            &[
                ("__init__.py", "from . import api\n".into()),
                ("api.py", "import ctypes\nctypes.CDLL('libpq.so.5')\n".into()),
            ],
        ),
        old,
        source("picky 1.0", "import plain\n").stating("Requires-Dist: plain>=2"),
        source("caller 1.0", "from plain import absent\n"),
        linking("fast 1.0", "libtbb.so.12").with("fast/__init__.py", GUARDED),
    ];
    let scratch = with_wheels(&packages);
    let all = Files(packages.into_iter().flat_map(|files| files.0).collect());
    scratch.lay("site", &all).write("app.zip", all.zip().bytes());
    scratch.write("app.tar", saved(&[Files::root().below("app", all)], &[]).tar());

    let venv =
        |input: &[&str]| scratch.run(&[&["venv"], input, &ON_SLIM].concat()).results().remove(0);
    let expected = venv(&["site"]);
    assert_eq!(
        Vec::from_iter(alarms(&expected["findings"])),
        [
            "error missing-library opener",
            "error missing-library threads",
            "error missing-name caller",
            "error missing-version stale",
            "error unmet-requirement picky",
            "warning library-conflict sound",
            "warning missing-library fast"
        ]
    );
    let reports = [
        venv(&["app.zip"]),
        venv(&["/app", "--in", "app.tar"]),
        cover(&scratch, "wheels").json(),
        cover(&scratch, "pylock.toml").json(),
    ];
    for mut report in reports {
        for finding in report["findings"].as_array_mut().unwrap() {
            finding
                .as_object_mut()
                .unwrap()
                .retain(|key, _| key != "wheel" && key != "environments");
        }
        assert_eq!(report["findings"], expected["findings"], "{}", report["input"]);
        assert_eq!(report["system_packages"], expected["system_packages"]);
    }
}

#[test]
fn a_requirement_without_a_wheel_at_hand_may_supply_a_library() {
    let on = |line: &str| {
        let report = cover(&with_wheels(&[needy().stating(line)]), "wheels").json();
        Vec::from_iter(alarms(&report["findings"])).concat()
    };
    assert_eq!(on("Requires-Dist: engine"), "warning unverified app");
    for line in ["Requires-Dist: engine; os_name == 'nt'", "Requires-Dist: engine; extra == 'x'"] {
        assert_eq!(on(line), "error missing-library app");
    }
}

#[test]
fn a_requirement_without_a_wheel_at_hand_may_supply_a_module() {
    let app = source("app 1.0", "import motor\n");
    for (line, code) in
        [("Requires-Dist: engine", 0), ("Requires-Dist: engine; os_name == 'nt'", 1)]
    {
        assert_eq!(
            cover(&with_wheels(&[app.clone().stating(line)]), "wheels").code,
            code,
            "{line}"
        );
    }
}

#[test]
fn a_requirement_that_is_built_from_source_is_not_absent() {
    let app = source("app 1.0", "import engine\n").stating("Requires-Dist: engine");
    let scratch = with_wheels(&[app]);
    scratch.write("wheels/engine-1.0.tar.gz", "");
    let report = cover(&scratch, "wheels").json();
    assert_eq!(Vec::from_iter(alarms(&report["findings"])), ["warning source-only engine"]);
}

#[test]
fn a_single_wheel_is_supplied_only_by_a_requirement_that_applies() {
    for (system, code) in [("Linux", 0), ("Darwin", 1)] {
        let line = format!("Requires-Dist: foo; platform_system == '{system}'");
        let (file, bytes) = needy().stating(&line).wheel();
        assert_eq!(Scratch::new().write(&file, bytes).check(&[file]).code, code, "{system}");
    }
}

#[test]
fn coverage_speaks_to_the_installer() {
    let scratch = with_wheels(&[linking("app 1.0", "libgomp.so.1")]);
    let run = |more: &[&str]| {
        scratch.run(&[&["coverage", "wheels", "-t", "python:3.11-slim"], more].concat())
    };
    let report = run(&[]).stdout;
    assert!(report.ends_with("apt-get install -y --no-install-recommends libgomp1\n"), "{report}");
    assert!(!report.contains("auditwheel"), "{report}");
    let packages = run(&["--system-packages"]);
    assert_eq!((packages.code, &*packages.stdout), (0, "libgomp1\n"));
    let refused = run(&["--system-packages", "-t", "debian:12"]);
    assert!(refused.code == 2 && refused.stderr.contains("exactly one target"), "{refused:?}");
}

#[test]
fn two_releases_of_a_package_are_each_judged_by_itself() {
    let scratch = with_wheels(&[linking("app 1.0", "libgomp.so.1"), whole("app 2.0", NEW)]);
    let report = cover(&scratch, "pylock.toml").json();
    let status = |row: &Value| text(&row["coverage"][0]["status"]).to_owned();
    assert_eq!(Vec::from_iter(list(&report["packages"]).iter().map(status)), ["broken", "wheel"]);
    assert_eq!(report["wheels_checked"], 2);
}

#[cfg(unix)]
#[test]
fn there_may_be_more_wheels_than_open_files() {
    let scratch =
        with_wheels(&Vec::from_iter((0..200).map(|at| source(&format!("p{at} 1.0"), ""))));
    let script =
        "ulimit -n 150 && exec \"$0\" coverage wheels --no-config -t debian:12 --format json";
    let mut shell = std::process::Command::new("sh");
    let run = Run::of(shell.current_dir(scratch.path()).args([
        "-c",
        script,
        env!("CARGO_BIN_EXE_wheelabi"),
    ]));
    assert_eq!((run.code, &run.json()["wheels_checked"]), (0, &200.into()));
}
