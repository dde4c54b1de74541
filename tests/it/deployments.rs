//! Targets and inputs as people deploy them: named images, Lambda's zips, and system packages.

use serde_json::{Value, json};

use crate::harness::elf::NEEDED;
use crate::harness::machine::{Files, LIBFOO, NEW, extension, library, needy, part, saved, whole};
use crate::harness::{DEMO_EXTENSION, HEALTHY, Run, Scratch, demo, healthy, text};

const FOR_311: &str = "ext.cpython-311-x86_64-linux-gnu.so";

fn built_for_311(release: &str) -> Files {
    Files::package(release, &[(FOR_311, extension(NEW, "$ORIGIN").0), (LIBFOO, library(NEW))])
}

/// Its import opens a library by name, as python-magic's does.
fn opening(release: &str, soname: &str) -> Files {
    let source = format!("import ctypes\nlib = ctypes.CDLL('{soname}')\n");
    Files::package(release, &[("__init__.py", source.into())])
}

fn together(packages: impl IntoIterator<Item = Files>) -> Files {
    Files(packages.into_iter().flat_map(|files| files.0).collect())
}

fn with(files: &Files) -> Scratch {
    let scratch = Scratch::new();
    scratch.lay("env", files);
    scratch
}

fn zipped(files: &Files) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("app.zip", files.zip().bytes());
    scratch
}

fn alarms(run: &Run) -> Vec<String> {
    let findings = run.findings().into_iter().filter(|finding| finding["severity"] != "note");
    findings.map(|it| format!("{} {}", text(&it["severity"]), text(&it["code"]))).collect()
}

#[test]
fn the_verdict_names_the_architecture_and_the_python() {
    let scratch = with(&built_for_311("app 1.0"));
    for (target, expected) in [
        ("python:3.11-slim", "python:3.11-slim (x86_64, Python 3.11)"),
        ("debian:bookworm/linux/amd64", "debian:12 (x86_64, Python 3.11)"),
        ("amazonlinux:2023/arm64", "amazonlinux:2023 (aarch64, Python 3.11)"),
        ("images.example/lambda/python:3.12", "lambda:python3.12 (x86_64, Python 3.12)"),
        ("ubi9", "rhel:9 (x86_64, Python 3.11)"),
    ] {
        let run = scratch.run(&["venv", "env", "--target", target]);
        assert!(run.stdout.contains(&format!("checked on {expected}")), "{run:?}");
    }
}

#[test]
fn a_suggestion_keeps_the_architecture() {
    for (target, expected) in [
        ("amazonlnux:2023/arm64", "`amazonlinux:2023/arm64`?"),
        ("debian:bookwrom/linux/arm64", "`debian:bookworm/linux/arm64`?"),
        ("debian:12/arm65", "`debian:12/arm64`?"),
        ("python:3.12-slim/aarch", "`python:3.12-slim/aarch64`?"),
        ("debian:12/mips", "`mips` is no architecture"),
        ("python:3.99-slim", "no image of Python 3.99"),
        ("python:slim", "name the Python's version"),
        ("lambda:python3.7", "3.8, 3.9"),
    ] {
        let run = Scratch::new().run(&["target", "show", target]);
        assert!(run.code == 2 && run.stderr.contains(expected), "{target}: {run:?}");
    }
}

#[test]
fn a_sysroot_keeps_a_name_that_an_image_has_too() {
    let scratch = Scratch::new();
    let run = scratch.lay("ubi9", &Files::root()).run(&["target", "show", "ubi9"]);
    assert!(run.stdout.starts_with("ubi9: x86_64"), "{run:?}");
}

#[test]
fn a_directory_is_held_to_the_python_that_will_import() {
    let scratch = with(&together([built_for_311("one 1.0"), built_for_311("two 1.0")]));
    for arguments in [&["-t", "python:3.12-slim"][..], &["-t", "debian:12", "--python", "3.12"]] {
        let run = scratch.venv(&[&["env"], arguments].concat());
        assert_eq!(alarms(&run), ["error extension-suffix"]);
        run.assert_fails(&["Python 3.11", "--python-version 3.12", "one.ext", "two.ext"]);
    }
    scratch.venv(&["env", "-t", "python:3.11-slim"]).assert_clean();
    scratch.venv(&["env", "-t", "python:3.12-slim", "--python", "3.11"]).assert_clean();
}

#[test]
fn a_venv_needs_an_image_of_its_own_python() {
    let scratch = with(&Files::venv([whole("app 2.0", NEW)]));
    let run = scratch.venv(&["env", "-t", "python:3.12-slim"]);
    run.assert_fails(&["broken-environment", "Python 3.11", "Python 3.12"]);
    assert_eq!(scratch.venv(&["env", "-t", "python:3.11-slim"]).code, 0);
}

#[test]
fn a_directory_in_an_image_is_held_to_the_images_python() {
    let audit = |pythons: &[&str]| {
        let mut root = Files::root().below("app", built_for_311("app 1.0"));
        for path in pythons {
            root = root.with(path, part("python"));
        }
        Scratch::new()
            .write("app.tar", saved(&[root], &[]).tar())
            .venv(&["/app", "--in", "app.tar"])
    };
    audit(&["usr/local/bin/python3.12"]).assert_fails(&["extension-suffix", "Python 3.12"]);
    audit(&["usr/local/bin/python3.12", "usr/bin/python3.11"]).assert_clean();
    audit(&[]).assert_clean();
}

#[test]
fn an_image_is_for_the_wheels_of_its_python() {
    let scratch = Scratch::new();
    scratch.write(HEALTHY, healthy().bytes());
    scratch.check(&[HEALTHY, "-t", "python:3.11-slim"]).assert_clean();
    scratch.check(&[HEALTHY, "-t", "python:3.12-slim"]).assert_fails(&["not for Python 3.12"]);

    let other = HEALTHY.replace("cp311", "cp312");
    let retagged = healthy().edit_text("WHEEL", |text| text.replace("cp311", "cp312"));
    scratch.write(&other, retagged.recorded().bytes());
    let run = scratch.check(&[HEALTHY, &other, "-t", "python:3.12-slim"]);
    let targets = Vec::from_iter(run.results().iter().map(|result| result["targets"].clone()));
    assert_eq!(targets, [json!(["manylinux_2_17_x86_64"]), json!(["python:3.12-slim"])]);
    assert_eq!(run.code, 0);
}

#[test]
fn coverage_takes_each_images_python() {
    let scratch = Scratch::new();
    scratch.write(format!("wheels/{HEALTHY}"), healthy().bytes());
    let images = ["-t", "python:3.11-slim", "-t", "lambda:python3.12/arm64"];
    let run = scratch.run(&[&["coverage", "wheels", "--format", "json"], &images[..]].concat());
    let expected = json!([
        {"target": "python:3.11-slim/x86_64", "python": "3.11"},
        {"target": "lambda:python3.12/aarch64", "python": "3.12"},
    ]);
    assert_eq!((&run.json()["environments"], run.code), (&expected, 1));
}

#[test]
fn an_image_has_its_own_libraries_and_no_others() {
    let linking = |soname: &str| {
        let mut elf = extension("mended/dual_abi", "$ORIGIN");
        elf.set_text(NEEDED, soname);
        with(&Files::package("app 1.0", &[("ext.so", elf.0)]))
    };
    let on = |scratch: &Scratch, target| alarms(&scratch.venv(&["env", "-t", target]));
    let scratch = linking("libpq.so.5");
    assert_eq!(on(&scratch, "python:3.11-slim"), ["error missing-library"]);
    assert_eq!(on(&scratch, "debian:13"), ["warning unverified"]);
    assert!(!on(&scratch, "python:3.11").iter().any(|alarm| alarm.starts_with("error")));

    let scratch = with(&opening("app 1.0", "libsqlite3.so.0"));
    scratch.venv(&["env", "-t", "python:3.12-slim"]).assert_clean();
}

#[test]
fn system_packages_are_named_for_the_targets_package_manager() {
    let scratch =
        with(&together([opening("a 1", "libmagic.so.1"), opening("b 1", "libzbar.so.0")]));
    scratch.lay("root", &Files::root().with("etc/os-release", "ID=fedora\nVERSION_ID=43\n"));
    for (target, expected) in [
        ("debian:12", "libmagic1\nlibzbar0\n"),
        ("ubuntu:noble", "libmagic1t64\nlibzbar0t64\n"),
        ("python:3.12", "libzbar0t64\n"),
        ("python:3.12-alpine", "libmagic\nlibzbar\n"),
        ("root", "file-libs\nzbar-libs\n"),
    ] {
        let run = scratch.run(&["venv", "env", "-t", target, "--system-packages"]);
        assert_eq!((run.code, &*run.stdout, &*run.stderr), (0, expected, ""), "{target}");
    }
    let run = scratch.run(&["venv", "env", "-t", "debian:12", "--exclude", "libzbar*"]);
    assert!(run.stdout.ends_with(
        "to install on debian:12: apt-get install -y --no-install-recommends libmagic1\n"
    ));
    let run = scratch.run(&["venv", "env", "-t", "manylinux2014", "--system-packages"]);
    assert!(run.code == 2 && run.stderr.contains("no package manager"), "{run:?}");
}

#[test]
fn system_packages_that_will_not_suffice_say_so() {
    let scratch = with(&together([opening("a 1", "libmagic.so.1"), needy()]));
    let run = scratch.run(&["venv", "env", "-t", "python:3.11-slim-bookworm", "--system-packages"]);
    assert_eq!((run.code, &*run.stdout), (1, "libmagic1\n"));
    assert!(run.stderr.contains("known for libfoo.so.1") && run.stderr.contains("1 error will"));
}

#[test]
fn a_function_zip_is_an_environment_for_lambda() {
    let scratch = zipped(&built_for_311("app 1.0").with("handler.py", "import app\n"));
    for command in ["venv", "check"] {
        let run = scratch.run(&[command, "app.zip"]);
        assert!(run.stdout.ends_with("on lambda:python3.11 (x86_64, Python 3.11)\n"), "{run:?}");
    }
    scratch.venv(&["app.zip", "-t", "lambda:python3.12"]).assert_fails(&["extension-suffix"]);
    scratch.venv(&["app.zip", "-t", "lambda:python3.11/arm64"]).assert_fails(&["wrong-arch"]);
    let run = zipped(&Files::default().with("notes.txt", "")).venv(&["app.zip"]);
    run.assert_refused("without Python code");
}

#[test]
fn a_layer_brings_libraries_in_lib() {
    let layer = Files::default().below("python", needy());
    zipped(&layer).venv(&["app.zip"]).assert_fails(&[LIBFOO, "\"app.ext\""]);
    let layer = layer.with("lib/libfoo.so.1", library(NEW));
    zipped(&layer).venv(&["app.zip"]).assert_clean();
    with(&layer).venv(&["env", "-t", "lambda:python3.12"]).assert_clean();
    with(&layer).venv(&["env", "-t", "python:3.12-slim"]).assert_fails(&[LIBFOO]);
}

#[test]
fn a_layer_serves_only_the_pythons_that_it_has_a_directory_for() {
    let site = |version| format!("python/lib/python{version}/site-packages");
    let layer = Files::default()
        .below(&site("3.11"), built_for_311("app 1.0"))
        .below(&site("3.13"), whole("app 1.0", NEW));
    let on = |target| zipped(&layer).venv(&["app.zip", "-t", target]);
    on("lambda:python3.11").assert_clean();
    on("lambda:python3.13").assert_clean();
    on("lambda:python3.12").assert_fails(&["broken-environment", "Python 3.12"]);
}

#[test]
fn an_environment_for_another_system_is_one_finding() {
    let name = DEMO_EXTENSION.strip_prefix("demo/").unwrap();
    let package = |release| Files::package(release, &[(name, demo().data(DEMO_EXTENSION))]);
    let scratch = with(&together(["a 1", "b 1", "c 1"].map(package)));
    for (target, code, platform) in [
        ("debian:12/amd64", "wrong-architecture", "manylinux2014_x86_64"),
        ("alpine:3.20", "wrong-libc", "musllinux_1_2_aarch64"),
    ] {
        let run = scratch.venv(&["env", "-t", target]);
        let [finding] = &run.findings()[..] else { panic!("{run:?}") };
        run.assert_fails(&[code, platform, "3 packages"]);
        assert_eq!(
            (&finding["distribution"], &finding["imports"][2]),
            (&Value::Null, &json!("c._core"))
        );
    }
    let run = scratch.venv(&["env", "-t", "debian:12/amd64", "--ignore", "wrong-architecture:b"]);
    run.assert_fails(&["2 packages", "a and c"]);
}

#[test]
fn a_zip_with_everything_in_a_directory_fails_unless_code_lies_outside() {
    let app = built_for_311("app 1.0").with("app/__init__.py", "");
    for directory in ["package", "layer/python", "python/package"] {
        let run = zipped(&Files::default().below(directory, app.clone())).venv(&["app.zip"]);
        assert_eq!(alarms(&run), ["error broken-environment"]);
        run.assert_fails(&["does not import from", directory]);
    }
    let by_hand = Files::default().below("vendor", app).with("handler.py", "");
    assert_eq!(zipped(&by_hand).venv(&["app.zip"]).code, 0);
}

#[test]
fn a_layer_under_another_pythons_directory_gets_one_message() {
    let layer =
        Files::default().below("python/lib/python3.12/site-packages", built_for_311("app 1.0"));
    let run = zipped(&layer).venv(&["app.zip", "-t", "lambda:python3.11"]);
    assert_eq!(alarms(&run), ["error broken-environment"]);
}

fn looking_up(name: &str) -> Files {
    let source = format!(
        "import ctypes.util\nif not ctypes.util.find_library('{name}'):\n    raise OSError\n"
    );
    Files::package("app 1.0", &[("__init__.py", source.into())])
}

#[test]
fn find_library_has_only_the_cache_and_a_linker() {
    let scratch = with(&looking_up("sqlite3"));
    scratch.venv(&["env", "-t", "python:3.12-slim"]).assert_clean();
    scratch.venv(&["env", "-t", "python:3.12-alpine"]).assert_fails(&["binutils"]);

    let layer =
        Files::default().below("python", looking_up("zbar")).with("lib/libzbar.so", library(NEW));
    zipped(&layer).venv(&["app.zip"]).assert_fails(&["replace ctypes.util.find_library"]);

    let on = |root: Files, variable: &str| {
        let scratch = with(&looking_up("foo"));
        scratch.lay("root", &root.with("etc/passwd", ""));
        scratch.venv(&["env", "-t", "root", "--ld-library-path", variable]).code
    };
    let cached = Files::root().with("usr/lib64/libfoo.so.1", library(NEW));
    assert_eq!((on(cached.clone(), ""), on(cached.with("sbin/ldconfig", ""), "")), (1, 0));
    let beside = Files::root().with("sbin/ldconfig", "").with("opt/libfoo.so", library(NEW));
    assert_eq!(on(beside.clone(), "/opt"), 1);
    assert_eq!(on(beside.with("usr/bin/ld", "").with("usr/bin/objdump", ""), "/opt"), 0);
}

#[test]
fn the_install_line_has_a_packages_only_program_but_no_optional_back_end() {
    let linking = |soname: &str| {
        let mut elf = extension("mended/dual_abi", "$ORIGIN");
        elf.set_text(NEEDED, soname);
        elf.0
    };
    let line = |package: Files| {
        with(&package).run(&["venv", "env", "-t", "python:3.11-slim", "--system-packages"]).stdout
    };
    assert_eq!(
        line(Files::package("app 1.0", &[("libonly.so", linking("libpq.so.5"))])),
        "libpq5\n"
    );
    for (path, soname, expected) in [
        ("libplugin.so", "libpq.so.5", ""),
        ("back/ends/ext.so", "libtbb.so.12", ""),
        ("gui/ext.so", "libGL.so.1", "libgl1\n"),
    ] {
        let files = [
            ("ext.so", extension(NEW, "$ORIGIN").0),
            ("more/ext.so", extension(NEW, "$ORIGIN/..").0),
            (LIBFOO, library(NEW)),
            (path, linking(soname)),
        ];
        assert_eq!(line(Files::package("app 1.0", &files)), expected, "{path}");
    }
}

#[test]
fn a_library_of_a_requirement_is_told_with_that_requirement() {
    let app = needy().stating("Requires-Dist: foo>=2");
    let on = |files: &Files| with(files).venv(&["env", "-t", "python:3.11-slim"]);
    on(&app).assert_fails(&["foo>=2, which is not installed", "pip install 'foo>=2'"]);
    let old = Files::package("foo 1.0", &[("__init__.py", Vec::new())]);
    on(&together([app, old])).assert_fails(&["foo>=2, but foo 1.0 is installed"]);
}

#[test]
fn a_twin_is_offered_where_it_spares_the_library() {
    let on =
        |soname| with(&opening("psycopg 3.2", soname)).venv(&["env", "-t", "python:3.11-slim"]);
    on("libpq.so.5").assert_fails(&["psycopg[binary]"]);
    assert!(!on("libmagic.so.1").stdout.contains("psycopg[binary]"));
}

#[test]
fn a_library_is_found_behind_a_function_that_chooses_a_back_end() {
    let files = [
        ("__init__.py", "def choose():\n    from . import wrapper\nchoose()\n".into()),
        ("wrapper.py", "from ctypes import byref\nfrom . import _raw\n".into()),
        ("_raw.py", "import ctypes\nctypes.CDLL('libpq.so.5')\n".into()),
    ];
    with(&Files::package("app 1.0", &files))
        .venv(&["env", "-t", "python:3.11-slim"])
        .assert_fails(&["libpq5"]);
}
