//! Several wheels as one release: siblings, targets among them, `--oldest`, `--upload`, and what
//! the configuration means to `diff`, `show` and `coverage`.

use serde_json::{Value, json};

use crate::harness::zip::Zip;
use crate::harness::{EXTENSION, LIBRARY, Run, Scratch, fixture, healthy, list, member, text};

const X86: &str = "manylinux_2_17_x86_64";
const NAME: &str = "version_of_bundled_library";

/// The healthy wheel's metadata under other tags, with one pure module and these files.
fn wheel(tags: &str, files: &[(&str, Vec<u8>)]) -> Zip {
    let wheel = healthy().without(EXTENSION).without(LIBRARY).with("pure.py", "");
    let wheel = wheel.edit_text("WHEEL", |text| text.replace(&format!("cp311-cp311-{X86}"), tags));
    files.iter().fold(wheel, |wheel, (name, data)| wheel.with(name, data.clone())).recorded()
}

fn publish(scratch: &Scratch, directory: &str, tags: &str, files: &[(&str, Vec<u8>)]) {
    scratch.write(format!("{directory}/{NAME}-1.0-{tags}.whl"), wheel(tags, files).bytes());
}

/// A sound extension in each of these packages, with the library that it needs.
fn extensions(packages: &[&'static str]) -> Vec<(&'static str, Vec<u8>)> {
    let files = packages.iter().map(|&path| (path, healthy().data(EXTENSION)));
    files.chain([(LIBRARY, healthy().data(LIBRARY))]).collect()
}

fn copy(scratch: &Scratch, directory: &str, name: &str) {
    let path = fixture(name);
    let (_, file_name) = path.rsplit_once('/').unwrap();
    scratch.write(format!("{directory}/{file_name}"), std::fs::read(&path).unwrap());
}

fn with_code<'a>(result: &'a Value, code: &str) -> Vec<&'a Value> {
    list(&result["findings"]).iter().filter(|finding| finding["code"] == code).collect()
}

/// The tags of the wheels that have a `release-mismatch`.
fn mismatched(run: &Run) -> Vec<String> {
    let mut results = run.results();
    results.retain(|result| !with_code(result, "release-mismatch").is_empty());
    let tags = |result: &Value| {
        let (_, rest) = text(&result["input"]).rsplit_once("-1.0-").unwrap();
        rest.trim_end_matches(".whl").to_owned()
    };
    results.iter().map(tags).collect()
}

const BOTH: &[&str] = &["pkg/ext.so", "fast/ext.so"];
const ONE: &[&str] = &["pkg/ext.so"];

fn release(wheels: &[(&str, &[&'static str])]) -> Scratch {
    let scratch = Scratch::new();
    for (tags, files) in wheels {
        publish(&scratch, "dist", tags, &extensions(files));
    }
    scratch
}

fn one_python_lacks_a_module() -> Scratch {
    release(&[
        ("cp311-cp311-manylinux_2_17_x86_64", BOTH),
        ("cp312-cp312-manylinux_2_17_x86_64", ONE),
        ("cp313-cp313-manylinux_2_28_x86_64", BOTH),
    ])
}

#[test]
fn a_wheel_that_lacks_its_siblings_extension_has_an_ordinary_finding() {
    let scratch = one_python_lacks_a_module();
    let run = scratch.check(&["dist"]);
    assert_eq!((mismatched(&run), run.code), (vec![format!("cp312-cp312-{X86}")], 0));
    assert_eq!(run.results()[1]["findings"][0]["items"], json!(["fast.ext"]));
    assert_eq!(scratch.check(&["dist", "--strict"]).code, 1);
    assert_eq!(scratch.check(&["dist", "--strict", "--ignore=release-mismatch:fast.ext"]).code, 0);
    scratch.check(&["dist", "--write-baseline=known.json"]);
    assert_eq!(scratch.check(&["dist", "--strict", "--baseline=known.json"]).code, 0);
}

#[test]
fn siblings_are_found_in_a_zip_and_at_the_end_of_a_long_list() {
    let scratch = one_python_lacks_a_module();
    let (mut artifact, mut paths) = (Zip::default(), Vec::new());
    for entry in std::fs::read_dir(scratch.join("dist")).unwrap() {
        let (name, path) = entry.map(|it| (it.file_name().into_string(), it.path())).unwrap();
        paths.push(format!("dist/{}\n", name.as_ref().unwrap()));
        artifact = artifact.with(name.unwrap(), std::fs::read(path).unwrap());
    }
    scratch.write("artifact.zip", artifact.bytes());
    assert_eq!(mismatched(&scratch.check(&["artifact.zip"])).len(), 1);
    scratch.write("list", "absent.whl\n".repeat(255) + &paths.concat());
    assert_eq!(mismatched(&scratch.check(&["--files-from=list"])).len(), 1);
}

#[test]
fn platforms_and_implementations_may_differ() {
    let scratch = release(&[
        ("cp311-cp311-manylinux_2_17_x86_64", BOTH),
        ("cp311-cp311-musllinux_1_2_x86_64", BOTH),
        ("cp311-cp311-manylinux_2_17_aarch64", ONE),
        ("cp311-cp311-win_amd64", ONE),
        ("pp311-pypy311_pp73-manylinux_2_17_x86_64", ONE),
        ("py3-none-any", &[]),
    ]);
    assert_eq!(mismatched(&scratch.check(&["dist"])), [""; 0]);
    // Now neither aarch64 nor glibc explains it.
    publish(&scratch, "dist", "cp311-cp311-musllinux_1_2_aarch64", &extensions(BOTH));
    assert_eq!(mismatched(&scratch.check(&["dist"])), ["cp311-cp311-manylinux_2_17_aarch64"]);
}

#[test]
fn a_module_that_is_named_after_its_python_is_not_lacking() {
    let scratch = release(&[
        ("cp311-cp311-manylinux_2_17_x86_64", &["pkg/ext_311.so"]),
        ("cp312-cp312-manylinux_2_17_x86_64", &["pkg/ext_312.so"]),
    ]);
    assert_eq!(mismatched(&scratch.check(&["dist"])), [""; 0]);
}

/// Each wheel has these empty files, and this `Requires-Dist` unless it is empty.
fn mismatched_among(wheels: &[(&str, &[&str], &str)]) -> Vec<String> {
    let scratch = Scratch::new();
    for &(tags, names, requirement) in wheels {
        let files = Vec::from_iter(names.iter().map(|&name| (name, Vec::new())));
        let field = if requirement.is_empty() { "Summary:" } else { "Requires-Dist:" };
        let wheel = wheel(tags, &files).edit_text("/METADATA", |text| {
            text.replace("\nVersion:", &format!("\n{field} {requirement}\nVersion:"))
        });
        scratch.write(format!("dist/{NAME}-1.0-{tags}.whl"), wheel.bytes());
    }
    mismatched(&scratch.check(&["dist"]))
}

const CP311: &str = "cp311-cp311-manylinux_2_17_x86_64";
const CP312: &str = "cp312-cp312-manylinux_2_17_x86_64";
const WINDOWS: &str = "cp311-cp311-win_amd64";

#[test]
fn the_wheels_of_a_platform_hold_the_same_modules() {
    let (few, more): (&[&str], &[&str]) = (&["pkg/a.py"], &["pkg/a.py", "pkg/b.py"]);
    assert_eq!(mismatched_among(&[(CP311, more, ""), (CP312, few, "")]), [CP312]);
    assert_eq!(mismatched_among(&[(CP311, more, ""), (WINDOWS, few, "")]), [""; 0]);
    let by_python = [(CP311, more, ""), (CP312, few, ""), ("cp312-cp312-win_amd64", few, "")];
    assert_eq!(mismatched_among(&by_python), [""; 0]);
    for meant in ["pkg/distutils/__init__.py", "pkg/tests/test_a.py"] {
        let wheels = [(CP311, &["pkg/a.py", meant][..], ""), (CP312, few, "")];
        assert_eq!(mismatched_among(&wheels), [""; 0]);
    }
}

#[test]
fn the_wheels_of_a_release_have_the_same_requirements() {
    let lacks = |tags, requirement| {
        let wheels = [(CP311, "lib>=1,<3"), ("cp311-cp311-macosx_11_0_arm64", "lib<3,>=1")];
        let wheels = wheels.into_iter().chain([(tags, requirement)]);
        mismatched_among(&Vec::from_iter(wheels.map(|(tags, it)| (tags, &[][..], it)))) == [tags]
    };
    assert!(lacks(WINDOWS, "") && lacks(CP312, "") && lacks(WINDOWS, "lib>=2"));
    assert!(!lacks(CP312, "lib>=2") && !lacks(WINDOWS, "Lib (>=1, <3)"));
}

#[test]
fn two_versions_matter_only_in_an_upload() {
    let scratch = release(&[("cp311-cp311-manylinux_2_17_x86_64", ONE)]);
    scratch.write(format!("dist/{NAME}-1.1-cp311-cp311-{X86}.whl"), healthy().bytes());
    assert_eq!(mismatched(&scratch.check(&["dist"])), [""; 0]);
    assert_eq!(mismatched(&scratch.check(&["dist", "--upload"])), [format!("cp311-cp311-{X86}")]);
}

#[test]
fn requires_python_must_admit_a_python_of_the_tag() {
    for (python, constraint, is_mismatch) in [
        ("cp39-cp39", ">=3.10", true),
        ("pp39-pypy39_pp73", ">=3.10", true),
        ("cp311-abi3", "<3.11", true),
        ("cp39-abi3", ">=3.12", false),
        ("cp311-cp311", "==3.11.4", false),
        ("py3-none", "<3.7", false),
    ] {
        let (scratch, tags) = (Scratch::new(), format!("{python}-{X86}"));
        let field = format!("\nRequires-Python: {constraint}\nVersion:");
        let wheel = wheel(&tags, &[]).edit_text("METADATA", |it| it.replace("\nVersion:", &field));
        scratch.write(format!("dist/{NAME}-1.0-{tags}.whl"), wheel.bytes());
        let found = mismatched(&scratch.check(&["dist"]));
        assert_eq!(!found.is_empty(), is_mismatch, "{python} {constraint}");
    }
}

#[test]
fn upload_verifies_and_fails_what_pypi_refuses() {
    let scratch = release(&[("cp311-cp311-linux_x86_64", ONE)]);
    scratch.write("wheelabi.toml", "[severity]\ninvalid-tag = 'note'\n");
    assert_eq!(scratch.check(&["dist"]).code, 0);
    scratch.check(&["dist", "--upload"]).assert_fails(&["invalid-tag"]);
    let tampered = healthy().with("pkg/extra.py", "x = 1\n");
    scratch.write(format!("new/{NAME}-1.0-cp311-cp311-{X86}.whl"), tampered.bytes());
    scratch.check(&["new", "--upload"]).assert_fails(&["damaged-file"]);
}

fn targets(run: &Run) -> Vec<Value> {
    run.results().iter().map(|result| result["targets"].clone()).collect()
}

#[test]
fn a_target_is_for_the_wheels_of_its_architecture_and_c_library() {
    let scratch = Scratch::new();
    for platform in ["manylinux_2_17_aarch64", X86, "musllinux_1_2_x86_64"] {
        publish(&scratch, "dist", &format!("cp311-cp311-{platform}"), &[]);
    }
    let run = scratch.check(&["dist", "-t", "debian:12/x86_64", "-t", "alpine:3.20"]);
    let expected =
        [json!(["manylinux_2_17_aarch64"]), json!(["debian:12"]), json!(["alpine:3.20"])];
    assert_eq!(targets(&run), expected);
    // It is for none of them, so it is tried on all.
    let run = scratch.check(&["dist", "-t", "debian:12/s390x"]);
    assert_eq!(targets(&run), vec![json!(["debian:12"]); 3]);
}

#[test]
fn a_linux_target_is_never_dropped_for_another_system() {
    for name in ["mended/macos_architecture", "mended/windows_architecture"] {
        let scratch = Scratch::new();
        copy(&scratch, "dist", name);
        scratch.unpack("site", &Zip::read(&fixture(name)));
        let info = std::fs::read_dir(scratch.join("site")).unwrap().map(|it| it.unwrap().path());
        for info in info.filter(|path| path.extension().is_some_and(|end| end == "dist-info")) {
            scratch.write(info.join("INSTALLER"), "pip\n");
        }
        scratch.check(&["dist", "-t", "debian:12"]).assert_fails(&["wrong-architecture"]);
        scratch.venv(&["site", "-t", "debian:12"]).assert_fails(&["wrong-architecture"]);
        scratch.write("wheelabi.toml", "targets = 'debian:12'\n");
        let run = scratch.check(&["dist"]);
        assert!(run.code == 0 && run.stdout.contains("not checked on debian:12"), "{run:?}");
    }
}

#[test]
fn oldest_replaces_the_floor_of_its_own_c_library() {
    let (scratch, wheel) = (Scratch::new(), fixture("broken/version_too_new"));
    assert_eq!(scratch.check(&[&wheel, "--oldest=alpine:3.20"]).code, 1);
    assert_eq!(scratch.check(&[&wheel, "--oldest=rhel:8", "--oldest=debian:9"]).code, 1);
    scratch.write("wheelabi.toml", "oldest = ['rhel:8', 'alpine:3.20']\n");
    let run = scratch.check(&[&wheel]);
    assert_eq!((targets(&run), run.code), (vec![json!(["rhel:8"])], 0));
    assert_eq!(scratch.check(&[&wheel, "-t", "manylinux_2_17"]).code, 1);
    // The tag's policy still holds.
    scratch.check(&[&fixture("broken/policy_blacklist")]).assert_fails(&["forbidden-symbol"]);
    let run = scratch.check(&[&wheel, "--oldest=alpin:3.20"]);
    assert!(run.code == 2 && run.stderr.contains("did you mean `alpine:3.20`"), "{run:?}");
}

#[test]
fn an_old_baseline_holds_for_another_architecture() {
    let scratch = Scratch::new();
    publish(&scratch, "dist", "cp314-cp314-linux_aarch64", &[]);
    let entry = json!({"package": NAME, "code": "invalid-tag", "item": "linux_x86_64",
                       "severity": "warning"});
    scratch.write("known.json", json!({"wheelabi-baseline": 1, "findings": [entry]}).to_string());
    let result = &scratch.check(&["dist", "--baseline=known.json"]).results()[0];
    assert_eq!((&result["baselined"], with_code(result, "invalid-tag").len()), (&json!(1), 0));
}

#[test]
fn an_ignore_can_be_limited_to_a_platform() {
    let scratch = Scratch::new();
    let files = [(EXTENSION, healthy().data(EXTENSION))];
    publish(&scratch, "a", &format!("cp311-cp311-{X86}"), &files);
    publish(&scratch, "b", "cp311-cp311-manylinux_2_28_x86_64", &files);
    let ignore = "[[ignore]]\ncode = 'missing-library'\nplatform = '*_2_28_*'\nreason = 'r'\n";
    scratch.write("wheelabi.toml", ignore);
    let run = scratch.check(&["a", "b"]);
    let verdicts: Vec<Value> = run.results().iter().map(|it| it["verdict"].clone()).collect();
    assert_eq!(verdicts, ["fail", "pass"]);
    assert!(!scratch.check(&["a"]).stdout.contains("unused-ignore"));
}

fn old_and_lesser_new() -> Scratch {
    let scratch = one_python_lacks_a_module();
    publish(&scratch, "dist", "cp311-cp311-win_amd64", &[]);
    publish(&scratch, "new", &format!("cp311-cp311-{X86}"), &extensions(ONE));
    scratch
}

#[test]
fn each_regression_has_a_code_that_accepts_it() {
    let scratch = old_and_lesser_new();
    let left = |more: &[&str]| {
        let run = scratch.run(&[&["diff", "dist", "new", "--format=json"], more].concat());
        assert_eq!(run.code, i32::from(!list(&run.json()["regressions"]).is_empty()));
        run.json()["regressions"].clone()
    };
    assert_eq!(left(&[]), json!(["platform-lost", "python-lost", "removed-extension"]));
    let some = ["--ignore=platform-lost:Windows*", "--ignore=python-lost:3.12"];
    assert_eq!(left(&some), json!(["python-lost", "removed-extension"]));
    scratch.write(
        "wheelabi.toml",
        "ignore = [{code = 'removed-extension', item = 'fast.*', reason = 'r'}]\n\
         severity = {python-lost = 'note'}\n",
    );
    assert_eq!(left(&some), json!([]));
    assert_eq!(list(&left(&["--no-config"])).len(), 3);
    assert!(!scratch.check(&["new"]).stdout.contains("unused-ignore"));
}

#[test]
fn diff_accepts_a_new_error_by_its_own_code() {
    let [old, new] = ["mended/not_bundled", "broken/not_bundled"].map(fixture);
    let run = Scratch::new().run(&["diff", &old, &new, "--ignore=missing-library", "-f", "json"]);
    let regressions = run.json()["regressions"].to_string();
    assert!(!regressions.contains("errors") && !regressions.contains("distributions"), "{run:?}");
}

#[test]
fn show_and_coverage_read_the_configuration() {
    let scratch = Scratch::new();
    let extension = member("mended/version_of_bundled_library", EXTENSION);
    publish(&scratch, "dist", &format!("cp311-cp311-{X86}"), &[(EXTENSION, extension)]);
    let verdict = || scratch.run(&["show", "dist", "-f", "json"]).results()[0]["verdict"].clone();
    let coverage = |target| scratch.run(&["coverage", "dist", "-t", target]).code;
    assert_eq!((verdict(), coverage(X86), coverage("win32")), (json!("fail"), 1, 1));
    scratch.write(
        "wheelabi.toml",
        "exclude = 'libfoo*'\n\
         ignore = [{code = 'nothing-to-install', platform = 'win32', reason = 'r'}]\n",
    );
    assert_eq!((verdict(), coverage(X86), coverage("win32")), (json!("pass"), 0, 0));
    assert_eq!(coverage("win_amd64"), 1);
}

#[test]
fn the_words_for_a_release() {
    let scratch = old_and_lesser_new();
    let lacking = scratch.check(&["dist"]).results().remove(2);
    let [finding] = with_code(&lacking, "release-mismatch")[..] else { panic!("{lacking}") };
    let check = scratch.run(&["check", "dist"]).stdout;
    assert!(check.contains(text(&finding["message"])));
    let diff = scratch.run(&["diff", "dist", "new", "-v", "--ignore=python-lost:3.12"]).stdout;
    insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!("release-mismatch", format!("{check}\n{diff}").replace('\\', "/"));
    });
}

#[test]
fn the_example_of_the_manual_passes_a_whole_release() {
    let manual = include_str!("../../docs/configuration.md");
    let example = manual.split("```toml").nth(1).unwrap().split("```").next().unwrap();
    let scratch = release(&[("cp311-cp311-manylinux_2_17_x86_64", ONE)]);
    for platform in ["manylinux_2_17_aarch64", "manylinux_2_39_riscv64", "musllinux_1_2_s390x"] {
        publish(&scratch, "dist", &format!("pp311-pypy311_pp73-{platform}"), &[]);
    }
    copy(&scratch, "dist", "mended/macos_architecture");
    let run = scratch.write("pyproject.toml", example).check(&["dist"]);
    let expected = json!([
        ["macosx_11_0_arm64"],
        ["manylinux_2_28_x86_64"],
        ["ubuntu:22.04"],
        ["manylinux_2_39_riscv64"],
        ["alpine:3.20"]
    ]);
    assert_eq!((json!(targets(&run)), run.code), (expected, 0));
}
