//! `wheelabi coverage`, on lock files that uv, pip and Poetry wrote and on directories of wheels.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::harness::zip::Zip;
use crate::harness::{REPOSITORY, Run, Scratch, command_in, fixture, list, testdata, text};

const LINUX: &str = "--target manylinux_2_17_x86_64";

fn run(input: impl AsRef<Path>, options: &str) -> Run {
    let input = Path::new("testdata/coverage").join(input);
    Run::of(command_in(REPOSITORY, &["coverage"]).arg(input).args(options.split_whitespace()))
}

fn json(input: impl AsRef<Path>, options: &str) -> Value {
    let run = run(input, &format!("--format json {options}"));
    let report = run.json();
    let verdict = ["pass", "fail", "unreadable"][run.code as usize];
    assert_eq!(report["verdict"], verdict);
    report
}

/// The packages needed in the first environment, with their cells.
fn cells(report: &Value) -> impl Iterator<Item = (&Value, &Value)> {
    let rows = list(&report["packages"]).iter();
    rows.map(|row| (row, &row["coverage"][0])).filter(|(_, cell)| cell["status"] != "not-needed")
}

fn cell<'a>(report: &'a Value, name: &str) -> &'a Value {
    cells(report).find(|(row, _)| row["name"] == name).expect(name).1
}

fn needed(input: impl AsRef<Path>, options: &str) -> String {
    let report = json(input, options);
    let label = |(row, _): (&Value, &Value)| match text(&row["name"]) {
        name @ ("idna" | "six") => format!("{name}-{}", text(&row["version"])),
        name => name.to_owned(),
    };
    let mut names: Vec<String> = cells(&report).map(label).collect();
    names.sort();
    names.join(" ")
}

fn scratch_with(name: &str, content: impl AsRef<[u8]>) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(name, content);
    scratch
}

fn pylock(body: &str) -> Scratch {
    scratch_with("pylock.toml", format!("lock-version = '1.0'\ncreated-by = 'test'\n{body}"))
}

/// A lock of the package `a` with these wheels, given by what follows their version.
fn lock_of_wheels(tags: &str) -> Scratch {
    let wheels =
        tags.split(' ').map(|tag| format!("{{url = 'https://example.org/a-1-{tag}.whl'}},"));
    pylock(&format!("[[packages]]\nname = 'a'\nwheels = [{}]", wheels.collect::<String>()))
}

/// Each file is a name and lines for its metadata.
fn wheelhouse(files: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new();
    for (file, headers) in files {
        let parts: Vec<&str> = file.splitn(3, '-').collect();
        let metadata = format!("Name: {}\nVersion: {}\n{headers}\n", parts[0], parts[1]);
        let tag = parts.get(2).unwrap_or(&"").trim_end_matches(".whl");
        let info = format!("{}-{}.dist-info", parts[0], parts[1]);
        let wheel = Zip::default()
            .with(format!("{info}/METADATA"), metadata)
            .with(format!("{info}/WHEEL"), format!("Wheel-Version: 1.0\nTag: {tag}\n"))
            .with(format!("{info}/RECORD"), "");
        scratch.write(file, wheel.stored().bytes());
    }
    scratch
}

#[test]
fn uv_follows_forks_markers_and_members() {
    let shared = "libclang local member pyjwt pysocks python-dateutil";
    assert_eq!(
        needed("uv-workspace", &format!("{LINUX} --python 3.11 --main-only")),
        format!("click idna-3.6 {shared} six-1.17.0 urllib3")
    );
    assert_eq!(
        needed("uv-workspace", "--target win_amd64 --python 3.12 --extra old --group dev"),
        format!("click colorama idna-3.10 iniconfig {shared} pywin32 six-1.15.0 urllib3")
    );
    assert_eq!(needed("uv-0.4", "--python 3.12"), "click idna-3.10 libclang");
}

#[test]
fn extras_that_exclude_each_other_are_all_judged() {
    assert!(needed("uv-workspace", "").contains("six-1.15.0 six-1.17.0"));
    let report = json("uv-workspace", "");
    assert_eq!(cell(&report, "docopt")["chain"], serde_json::json!(["app[new]"]));
}

#[test]
fn an_export_needs_what_its_uv_lock_does() {
    for options in ["--target win32 --python 3.11", "--target alpine:3.20 --python 3.12"] {
        let locked = needed("uv-workspace", &format!("{options} --extra new --group dev"));
        assert!(locked.contains("urllib3"), "{locked}");
        assert_eq!(needed("uv-export", options), locked);
    }
}

#[test]
fn uv_requirements_outside_any_package_are_roots() {
    assert_eq!(needed("uv-bare-workspace", ""), "six-1.17.0");
    assert_eq!(needed("uv-bare-workspace", "--main-only"), "");
    assert_eq!(needed("uv-script/s.py.lock", LINUX), "pysocks urllib3");
    assert_eq!(needed("uv-script/s.py.lock", "--target win32"), "pysocks six-1.17.0 urllib3");
}

#[test]
fn direct_sources_are_wheels_or_source() {
    for lock in ["uv-sources/uv.lock", "uv-sources/pylock.toml"] {
        let report = json(lock, LINUX);
        let status = |name| text(&cell(&report, name)["status"]);
        assert_eq!(["colorama", "iniconfig", "six"].map(status), ["wheel"; 3]);
        assert_eq!(["docopt", "fromgit"].map(status), ["source"; 2]);
        assert_eq!(report["verdict"], "pass");
        assert!(report["notes"].to_string().contains("iniconfig-2.0.0"), "{}", report["notes"]);
    }
}

#[test]
fn every_poetry_format_gives_the_same_packages() {
    for lock in ["poetry-1.2", "poetry-1.8", "poetry-2.5"] {
        assert_eq!(
            needed(lock, &format!("{LINUX} --python 3.11 --main-only")),
            "click idna-3.6 libclang portalocker pysocks urllib3"
        );
        assert_eq!(
            needed(lock, "--target win_amd64 --python 3.12 --main-only"),
            "click colorama idna-3.10 libclang portalocker pysocks pywin32 urllib3"
        );
        assert!(needed(lock, &format!("{LINUX} --group dev")).contains("colorama"));
        assert_eq!(
            cell(&json(lock, "--python 3.12"), "idna")["file"],
            "idna-3.10-py3-none-any.whl"
        );
    }
    assert!(needed("poetry-1.8", "--extra cli").contains("docopt"));
    assert!(needed("poetry-2.5", "--extra cli").contains("docopt"));
}

#[test]
fn an_old_poetry_lock_alone_follows_its_graph_and_says_so() {
    let scratch =
        scratch_with("poetry.lock", fs::read(testdata("coverage/poetry-1.8/poetry.lock")).unwrap());
    assert_eq!(
        needed(scratch.path(), LINUX),
        "click docopt idna-3.10 libclang portalocker pysocks urllib3"
    );
    assert!(run(scratch.path(), "").stdout.contains("pyproject.toml"));
}

#[test]
fn pylock_markers_may_name_extras_and_groups() {
    let package = |name: &str, marker: &str| {
        format!("[[packages]]\nname = '{name}'\nmarker = '''{marker}'''\nsdist.path = 'x.zip'\n")
    };
    let lock = pylock(
        &[
            "extras = ['gpu']\ndependency-groups = ['dev']\ndefault-groups = ['default']\n"
                .to_owned(),
            package("base", r#""default" in dependency_groups"#),
            package("cpu", r#""gpu" not in extras"#),
            package("cuda", r#"("GPU" in extras) and platform_machine == "x86_64""#),
            package("kernel", r#"platform_release >= "5" and "linux" in sys_platform"#),
            package("lint", r#""dev" in dependency_groups"#),
        ]
        .concat(),
    );
    assert_eq!(needed(lock.path(), LINUX), "base cpu cuda kernel lint");
    assert_eq!(needed(lock.path(), &format!("{LINUX} --extra gpu")), "base cuda kernel");
    assert_eq!(needed(lock.path(), "--target win_amd64 --group dev"), "base cpu lint");
}

#[test]
fn the_best_tag_wins_and_then_the_build_tag() {
    for (tags, best) in [
        ("py3-none-any cp38-abi3-manylinux1_x86_64", "cp38-abi3-manylinux1_x86_64"),
        (
            "cp312-abi3-manylinux2014_x86_64 cp312-cp312-manylinux1_x86_64",
            "cp312-cp312-manylinux1_x86_64",
        ),
        (
            "py3-none-manylinux1_x86_64 py3-none-manylinux_2_12_x86_64",
            "py3-none-manylinux_2_12_x86_64",
        ),
        ("9-py3-none-any 10-py3-none-any py3-none-any", "10-py3-none-any"),
        ("9-py3-none-any py312-none-any", "py312-none-any"),
    ] {
        let report = json(lock_of_wheels(tags).path(), &format!("{LINUX} --python 3.12"));
        assert_eq!(cell(&report, "a")["file"], format!("a-1-{best}.whl"));
    }
}

#[test]
fn a_near_miss_says_why() {
    let lock = lock_of_wheels(
        "cp39-cp39-manylinux_2_28_x86_64 cp310-abi3-manylinux_2_28_x86_64 cp312-cp312-macosx_14_0_arm64",
    );
    for (options, reason) in [
        ("centos:7 --python 3.12", "needs glibc 2.28"),
        ("centos:7 --python 3.8", "needs glibc 2.28, and no cp38 wheel (only cp39 and cp310-abi3)"),
        ("debian:12 --python 3.13t", "no cp313t wheel (only cp39 and cp310-abi3)"),
        ("debian:12/aarch64 --python 3.12", "no aarch64 wheel (manylinux only for x86_64)"),
        ("musllinux_1_2 --python 3.12", "no musllinux wheel (only macOS and manylinux)"),
        ("macosx_13_0_arm64 --python 3.12", "needs macOS 14.0"),
    ] {
        let report = json(lock.path(), &format!("--target {options}"));
        assert_eq!(cell(&report, "a")["reason"], reason);
        assert_eq!(report["findings"][0]["code"], "nothing-to-install");
        assert_eq!(report["verdict"], "fail");
    }
}

#[test]
fn requires_python_binds_the_lock_and_each_package() {
    let refused = run("uv-workspace", "--python 3.13");
    assert_eq!(refused.code, 1);
    assert!(refused.stdout.contains("the lock requires Python >=3.11, <3.13"));
    assert!(
        run("uv-sources", "--target win32").stdout.contains("only for sys_platform == 'linux'")
    );
    let lock =
        pylock("[[packages]]\nname = 'a'\nrequires-python = '>=3.12.2'\nsdist.path = 'a.zip'");
    assert_eq!(cell(&json(lock.path(), "--python 3.12"), "a")["status"], "source");
    let report = json(lock.path(), "--python 3.12.1");
    assert_eq!(cell(&report, "a")["status"], "nothing");
    assert_eq!(cell(&report, "a")["reason"], "requires Python >=3.12.2");
}

#[test]
fn a_directory_is_resolved_as_pip_would() {
    let scratch = wheelhouse(&[
        (
            "app-1-py3-none-any.whl",
            "Requires-Dist: lib (<3)\nRequires-Dist: win; os_name == 'nt'\nRequires-Dist: absent",
        ),
        ("lib-1-py3-none-any.whl", ""),
        ("lib-2-py3-none-manylinux1_x86_64.whl", "Requires-Python: >=3.10"),
        ("lib-3-py3-none-any.whl", ""),
        ("win-1-py3-none-win_amd64.whl", ""),
        ("plain-c-1.0.tar.gz", ""),
    ]);
    let lib = |options| cell(&json(scratch.path(), options), "lib")["file"].clone();
    assert_eq!(lib("--target debian:12 --python 3.12"), "lib-2-py3-none-manylinux1_x86_64.whl");
    assert_eq!(lib("--target debian:12 --python 3.9"), "lib-1-py3-none-any.whl");
    assert_eq!(lib("--target debian:12/aarch64"), "lib-1-py3-none-any.whl");
    assert_eq!(needed(scratch.path(), LINUX), "app lib plain-c");
    assert!(json(scratch.path(), LINUX)["notes"].to_string().contains("not judged: absent"));
    assert_eq!(cell(&json(scratch.path(), "--target win_arm64"), "win")["status"], "nothing");
}

#[test]
fn a_chosen_wheel_at_hand_is_checked_against_the_target() {
    let name = "demo-1.0-cp38-cp38-manylinux_2_17_aarch64.whl";
    let scratch = scratch_with(name, fs::read(testdata(name)).unwrap());
    let path = scratch.join(name);
    let lock = pylock(&format!(
        "[[packages]]\nname = 'demo'\n[[packages.wheels]]\npath = '{}'",
        path.display()
    ));
    for input in [scratch.path(), lock.path()] {
        let report = json(input, "--target centos:7/aarch64");
        assert_eq!(report["verdict"], "fail");
        assert_eq!(cell(&report, "demo")["status"], "broken");
        assert_eq!(report["findings"][0]["code"], "undefined-symbol");
        let report = json(input, "--target debian:12/aarch64");
        assert_eq!((&report["verdict"], &report["wheels_checked"]), (&"pass".into(), &1.into()));
        assert_eq!(run(input, "--target centos:7/aarch64 --no-check").code, 0);
    }
}

#[test]
fn the_other_chosen_wheels_supply_libraries() {
    let name = "required_package-1.0-cp311-cp311-manylinux_2_17_x86_64.whl";
    let scratch = scratch_with(name, fs::read(fixture("broken/required_package")).unwrap());
    assert_eq!(json(scratch.path(), LINUX)["findings"][0]["severity"], "warning");
    for entry in fs::read_dir(testdata("fixtures/with/required_package")).unwrap().flatten() {
        fs::copy(entry.path(), scratch.join(entry.file_name())).unwrap();
    }
    // The fixture's torch is older than the package requires.
    let report = json(scratch.path(), &format!("{LINUX} --ignore unmet-requirement"));
    assert_eq!(report["findings"][0]["severity"], "note");
}

#[test]
fn a_damaged_wheel_is_named_and_the_rest_still_judged() {
    let scratch = wheelhouse(&[("good-1-py3-none-any.whl", "")]);
    scratch.write("bad-1-py3-none-any.whl", "cut");
    let report = json(scratch.path(), "");
    assert_eq!(report["verdict"], "unreadable");
    assert_eq!(report["findings"][0]["code"], "unreadable-wheel");
    assert!(run(scratch.path(), "").stderr.contains("bad-1-py3-none-any.whl: "));
    assert_eq!(cell(&report, "good")["status"], "wheel");
}

#[test]
fn the_table_shows_gaps_and_sums_up_the_rest() {
    let options = "--target centos:7 --target debian:12/ppc64le --python 3.11 --python 3.12";
    let short = run("uv-workspace", options);
    assert_eq!(short.code, 0);
    insta::assert_snapshot!(short.stdout.replace('\\', "/"), @"
    testdata/coverage/uv-workspace/uv.lock: 14 packages to install
      assuming that centos:7 means centos:7/x86_64
      assuming that extra new, extra old and group dev may be installed; narrow with --extra, --group or --main-only

                     centos:7/x86_64   debian:12/ppc64le
    package          3.11     3.12     3.11     3.12
    docopt 0.6.2     source   source   source   source
    libclang 14.0.1  wheel    wheel    source   source

    warning[source-only]: docopt 0.6.2 must be built from source
       = every target: no wheel for any platform
       = needed through app[new] -> docopt

    warning[source-only]: libclang 14.0.1 must be built from source
       = debian:12/ppc64le: no ppc64le wheel (manylinux only for aarch64, armv7l and x86_64)
       = needed through app -> libclang

    12 packages fully covered for Python 3.11 and 3.12 on centos:7/x86_64 and debian:12/ppc64le (-v lists the wheels)
    ok: 0 errors, 2 warnings; no wheel's contents were checked (--online does that)
    ");
    let long = run("uv-workspace", &format!("{options} -v")).stdout;
    assert!(long.contains("libclang-14.0.1-py2.py3-none-manylinux1_x86_64.whl: centos:7/x86_64"));
}

#[test]
fn text_from_a_lock_cannot_steer_the_terminal() {
    let lock = pylock("[[packages]]\nname = 'a'\nversion = \"1\\r\\u001b[2J\"");
    let shown = run(lock.path(), "-v").stdout;
    assert!(shown.contains(r"a 1\r\u{1b}[2J"), "{shown}");
    assert!(!shown.contains(['\u{1b}', '\r']));
    // Without colours the console strips escape sequences, which would hide a leak.
    let coloured = run(lock.path(), "-v --color always").stdout;
    assert!(coloured.contains(r"\u{1b}[2J") && !coloured.contains("\x1b[2J"), "{coloured:?}");
}

#[test]
fn a_lock_saved_on_windows_reads_the_same() {
    let lock = fs::read_to_string(testdata("coverage/uv-export/pylock.toml")).unwrap();
    let lock = format!("\u{feff}{}", lock.replace("\r\n", "\n").replace('\n', "\r\n"));
    let utf16: Vec<u8> = lock.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let expected = needed("uv-export", "");
    assert!(expected.contains("urllib3"), "{expected}");
    for bytes in [lock.into_bytes(), utf16] {
        assert_eq!(needed(scratch_with("pylock.toml", bytes).path(), ""), expected);
    }
}

#[test]
fn unreadable_input_is_named_with_the_cause() {
    let head = "lock-version = '1.0'\n[[packages]]\nname = 'a'\n";
    let uv =
        "version = 1\nrequires-python = '>=3'\n[[package]]\nname = 'a'\nsource.virtual = '.'\n";
    for (content, cause) in [
        (String::new(), "it is empty"),
        ("numpy==2.0\n".to_owned(), "it is not TOML (line 1"),
        ("a = 1\n<<<<<<< HEAD\n".to_owned(), "merge conflict"),
        ("[project]\nname = 'a'".to_owned(), "locks nothing"),
        (head.replace("'a'", "''"), "is not a package's name"),
        (head.replace("1.0", "2.0"), "lock-version is 2.0"),
        (format!("{head}version = 1"), "line 4"),
        (
            format!("{head}marker = 'os_name =='"),
            "package a: `os_name ==` is not an environment marker",
        ),
        (format!("{head}marker = '{}'", "(".repeat(9999)), "nests"),
        (format!("{head}wheels = [{{name = 'a.whl'}}]"), "`a.whl` is not a wheel's name"),
        (format!("{uv}dependencies = [{{name = 'b'}}]"), "its dependency b is not locked"),
    ] {
        let run = run(scratch_with("uv.lock", content).path(), "");
        assert_eq!((run.code, run.stdout.as_str()), (2, ""));
        assert!(run.stderr.contains("uv.lock") && run.stderr.contains(cause), "{}", run.stderr);
    }
    assert!(run(Scratch::new().path(), "").stderr.contains("holds no wheel"));
}

#[test]
fn wrong_options_are_refused() {
    for (options, cause) in [
        ("--target centos:77", "did you mean `centos:7`?"),
        ("--target macosx_11_0_universal2", "not one system"),
        ("--python 312", "such as 3.12"),
        ("--python 3.12t", "3.13t"),
        ("--extra gpu", "no extra gpu, only extra new"),
    ] {
        let run = run("uv-workspace", options);
        assert_eq!(run.code, 2);
        assert!(run.stderr.contains(cause), "{}", run.stderr);
    }
}
