//! Ordinary files, as people really have them, give the same findings as a clean one.

use serde_json::Value;

use crate::harness::zip::{DATA_DESCRIPTOR, Member, Zip};
use crate::harness::{DEMO, DEMO_EXTENSION, HEALTHY, Run, Scratch};
use crate::harness::{check, demo, healthy, testdata, verify};

fn demo_findings() -> Vec<Value> {
    let findings = Scratch::new().check(&[testdata(DEMO)]).findings();
    assert_eq!(Vec::from_iter(findings.iter().map(|found| &found["code"])), ["undefined-symbol"]);
    findings
}

#[track_caller]
fn assert_like_demo(run: Run) {
    assert_eq!(run.findings(), demo_findings());
    assert_eq!(run.code, 1);
}

/// With and without `--verify`, which reads the same members in another way.
#[track_caller]
fn assert_same(wheel: Zip) {
    assert_like_demo(check(DEMO, wheel.bytes()));
    assert_like_demo(verify(DEMO, wheel.bytes()));
}

#[test]
fn stored_members() {
    assert_same(demo().stored());
}

#[test]
fn zip64() {
    assert_same(Zip { zip64: true, ..demo() });
    assert_same(Zip { zip64: true, ..demo().stored() });
}

#[test]
fn data_descriptors() {
    assert_same(demo().edit_all(|member| member.flags = DATA_DESCRIPTOR));
    assert_same(demo().stored().edit_all(|member| member.flags = DATA_DESCRIPTOR));
}

#[test]
fn directory_entries_and_an_archive_comment() {
    let mut wheel = Zip::default().with("demo/", "");
    wheel.members.extend(demo().members);
    assert_same(Zip { comment: b"built on Tuesday".into(), ..wheel });
}

#[test]
fn dots_in_member_names() {
    for name in ["./demo/_core", "demo//_core", "demo/other/../_core"] {
        let rename =
            |member: &mut Member| member.name = member.name().replace("demo/_core", name).into();
        assert_same(demo().edit_all(rename));
    }
}

#[test]
fn crlf_in_metadata_or_a_bom_in_record() {
    let crlf = |text: &str| text.replace('\n', "\r\n");
    let wheel = demo().edit_text("/WHEEL", crlf).edit_text("/METADATA", crlf).recorded();
    assert_same(wheel.edit_text("/RECORD", |text| format!("\u{feff}{}", crlf(text))));
}

#[test]
fn upper_case_and_unnormalised_names() {
    for name in [DEMO.replace("demo", "DEMO"), DEMO.replace("demo-1.0", "DeMo-v1.0")] {
        assert_like_demo(verify(&name, demo().bytes()));
    }
    let upper = |name: String| name.replace("demo-1.0.dist-info", "DEMO-1.0.dist-info").into();
    assert_same(demo().edit_all(|member| member.name = upper(member.name())).recorded());
}

#[test]
fn a_build_tag_and_a_local_version() {
    for version in ["1.0-1", "1.0-2abc", "1.0+cu128"] {
        assert_like_demo(check(&DEMO.replace("1.0", version), demo().bytes()));
    }
}

#[test]
fn a_renamed_wheel_takes_its_tags_from_inside_and_fails() {
    let endings = [" (1).whl", "(1).whl", "-1.whl", "_copy.whl", ".whl.1", ".whl.zip", ".zip"];
    let names = endings.map(|ending| DEMO.replace(".whl", ending));
    for name in names.iter().map(String::as_str).chain(["latest.whl", "download"]) {
        let mut findings = check(name, demo().bytes()).findings();
        let renamed = findings.pop().unwrap();
        assert_eq!(findings, demo_findings(), "{name}");
        assert_eq!(renamed["severity"], "error");
        assert!(renamed.to_string().contains(DEMO), "{name}: {renamed}");
    }
}

#[test]
fn a_ci_artifact_gives_a_result_for_each_wheel() {
    let artifact = Zip::default()
        .with(format!("dist/{DEMO}"), demo().bytes())
        .with(format!("dist/{HEALTHY}"), healthy().bytes())
        .with(format!("__MACOSX/dist/._{DEMO}"), "resource fork")
        .with("demo.egg-info/PKG-INFO", "Name: demo\n");
    for artifact in [artifact.clone(), artifact.stored()] {
        let run = verify("artifact.zip", artifact.bytes());
        let expected =
            [format!("fail artifact.zip/dist/{DEMO}"), format!("pass artifact.zip/dist/{HEALTHY}")];
        assert_eq!((run.verdicts(), run.code), (expected.into(), 1));
        assert_eq!(run.results()[0]["findings"], Value::from(demo_findings()));
    }
}

#[test]
fn an_unpacked_wheel() {
    let scratch = Scratch::new();
    scratch.unpack("work/demo-1.0", &demo());
    assert_like_demo(scratch.check(&["work/demo-1.0", "--verify"]));
    assert_like_demo(scratch.check(&["work"]));
}

#[test]
fn a_path_with_spaces_and_brackets() {
    let path = format!("my wheels [é]/{DEMO}");
    let scratch = Scratch::new();
    scratch.write(&path, demo().bytes());
    for argument in [&path, "my wheels [é]", "my wheels [é]/*.whl"] {
        assert_like_demo(scratch.check(&[argument]));
    }
}

/// Other hosts' file systems refuse such names.
#[cfg(target_os = "linux")]
#[test]
fn a_path_that_is_not_utf8() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    let path = std::path::Path::new(OsStr::from_bytes(b"caf\xe9")).join(DEMO);
    let scratch = Scratch::new();
    scratch.write(&path, demo().bytes()).write("list", path.as_os_str().as_bytes());
    assert_eq!(scratch.check(&[&path]).results()[0]["input"], format!("caf\\xe9/{DEMO}"));
    assert_like_demo(scratch.check(&[&path]));
    assert_like_demo(scratch.check(&["caf*/*.whl"]));
    assert_like_demo(scratch.check(&["--files-from", "list"]));
}

#[test]
fn a_member_whose_name_is_not_utf8() {
    let wheel = demo().edit(DEMO_EXTENSION, |member| member.name.insert(4, 0xe9));
    check(DEMO, wheel.bytes()).assert_fails(&["undefined-symbol", r"demo\\xe9/_core"]);
}

#[test]
fn a_library_without_section_headers() {
    let stripped = demo().edit_elf(DEMO_EXTENSION, |elf| {
        elf.put(40, &[0; 8]);
        elf.put(58, &[0; 6]);
    });
    assert_same(stripped.recorded());
}

#[test]
fn a_glob_that_the_shell_did_not_expand() {
    let scratch = Scratch::new();
    scratch.write(format!("out/dist/{DEMO}"), demo().bytes());
    // A shell leaves hidden files out, such as the one that `uv build` writes.
    scratch.write("out/dist/.gitignore", "*").write(format!(".cache/{DEMO}"), "");
    for pattern in ["out/dist/*.whl", "out/dist/*", "*/d?st/[a-d]*", "**/*.whl", "out/**"] {
        assert_like_demo(scratch.check(&[pattern]));
    }
    scratch.check(&["out/*.whl"]).assert_refused("no file matches");
}

const GZIP: &[u8] = b"\x1f\x8b\x08\0\0\0\0\0\0\x03\x03\0\0\0\0\0\0\0\0\0";

#[test]
fn a_directory_with_nothing_to_check_is_never_a_pass() {
    let scratch = Scratch::new();
    scratch.check(&["."]).assert_refused("nothing to check");
    scratch.write("docs/notes.txt", "text").check(&["."]).assert_refused("nothing to check");
    scratch.write("demo-1.0.tar.gz", GZIP).check(&["."]).assert_refused("nothing to check");
}

#[test]
fn sdists_and_pure_wheels_pass_quietly() {
    let pure = demo().without(DEMO_EXTENSION).with("demo/_core.py", "").edit_text("/WHEEL", |_| {
        "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n".into()
    });
    // The wheels in a source distribution are its test data.
    let zipped_sdist = Zip::default()
        .with("demo-1.0/PKG-INFO", "Name: demo\n")
        .with(format!("demo-1.0/tests/{DEMO}"), demo().bytes());
    let names = ["demo-1.0-py3-none-any.whl", "demo-1.0.tar.gz", "demo-1.0.zip"];
    let scratch = Scratch::new();
    for (name, bytes) in names.iter().zip([pure.bytes(), GZIP.into(), zipped_sdist.bytes()]) {
        scratch.write(name, bytes).check(&[name]).assert_clean();
    }
    assert_eq!(scratch.check(&["."]).verdicts(), names.map(|name| format!("pass ./{name}")));
    assert_eq!(
        scratch.run(&["check", ".", "-q"]),
        Run { code: 0, stdout: "".into(), stderr: "".into() }
    );
}
