//! Inputs that cannot work, or that could not be read, and so must never pass in silence.

use crate::harness::machine::{Files, SITE};
use crate::harness::{EXTENSION, HEALTHY, Run, Scratch, check, healthy, text};

const NATIVE: &str = "cp311-cp311-manylinux_2_17_x86_64";

fn without_binaries(tag: &str) -> Run {
    let project = Scratch::new();
    project.wheel("w", "1.0", &[("p.py", Vec::new())]);
    project.write("w/my_demo-1.0.dist-info/WHEEL", format!("Tag: {tag}\n"));
    project.check(&["w"])
}

fn severities(run: &Run, code: &str) -> Vec<String> {
    let findings = run.findings().into_iter().filter(|finding| finding["code"] == code);
    findings.map(|finding| text(&finding["severity"]).to_owned()).collect()
}

#[test]
fn a_file_named_as_an_extension_must_be_a_binary() {
    let pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n";
    for bytes in [&b""[..], &[0; 4096], pointer, b"<html>\n</html>\n", b"404"] {
        for name in ["m.abi3.so", "m.cpython-311-x86_64-linux-gnu.so"] {
            let words = ["damaged-file", name, "named as an extension"];
            check(HEALTHY, healthy().with(format!("pkg/{name}"), bytes).bytes())
                .assert_fails(&words);
        }
    }
    check(HEALTHY, healthy().with("pkg/libscript.so", "INPUT(-lfoo)\n\n").bytes()).assert_clean();
}

#[test]
fn an_installed_extension_must_be_a_binary() {
    let project = Scratch::new();
    project.lay("env", &Files::venv([Files::package("p 1.0", &[("m.abi3.so", Vec::new())])]));
    assert!(project.join(format!("env/{SITE}/p/m.abi3.so")).exists());
    let run = project.run(&["venv", "env", "--target", "debian:12", "--format", "json"]);
    run.assert_fails(&["damaged-file", "named as an extension"]);
}

#[test]
fn a_platform_wheel_needs_native_code() {
    assert_eq!(severities(&without_binaries(NATIVE), "no-native-code"), ["warning"]);
    without_binaries("py3-none-any").assert_clean();
}

#[test]
fn tags_are_judged_as_installers_and_pypi_judge_them() {
    let cases: [(&str, &[&str]); 11] = [
        ("py3-none-macosx_14_2_arm64", &["error"]),
        ("py3-none-macosx_10_9_arm64", &["error"]),
        ("py3-none-macosx_11_0_aarch64", &["error"]),
        ("cp311-cp311-any", &["error"]),
        ("py3-none-manylinux_2_28_arm64", &["error"]),
        ("py3-none-win_x86_64", &["error"]),
        ("py3-none-macosx_14_0_arm64.macosx_14_2_arm64", &["warning"]),
        ("py3-none-manylinux2014_riscv64", &["warning"]),
        ("py3-none-manylinux_2_17_riscv64", &[]),
        ("py3-none-linux_armv7l", &[]),
        ("py3-none-macosx_10_9_universal2", &[]),
    ];
    for (tag, expected) in cases {
        assert_eq!(severities(&without_binaries(tag), "invalid-tag"), expected, "{tag}");
    }
}

#[test]
fn a_wheel_that_pip_refuses_fails() {
    check(&format!("other-1.0-{NATIVE}.whl"), healthy().bytes()).assert_fails(&["another project"]);
    let doubled = healthy().with("vendored-1.0.dist-info/METADATA", "Name: vendored\n");
    check(HEALTHY, doubled.bytes()).assert_fails(&["2 .dist-info directories"]);
}

#[test]
fn a_debug_suffix_is_not_found_by_a_release_build() {
    let moved = "pkg/ext.cpython-311d-x86_64-linux-gnu.so";
    let wheel = healthy().with(moved, healthy().data(EXTENSION)).without(EXTENSION);
    check(HEALTHY, wheel.bytes()).assert_fails(&["extension-suffix"]);
}

#[test]
fn a_zip_in_a_zip_of_wheels_is_reported() {
    let artifact = crate::harness::zip::Zip::default()
        .with(HEALTHY, healthy().bytes())
        .with("inner.zip", healthy().bytes());
    let run = check("artifact.zip", artifact.bytes());
    assert_eq!(run.code, 2);
    assert!(run.stderr.contains("inner.zip: it is a zip inside a zip"), "{run:?}");
}

#[test]
fn no_best_tag_is_given_for_a_symbol_that_every_policy_forbids() {
    let wheel = healthy().edit_elf(EXTENSION, |elf| elf.rename_import("PyFPE_jbuf"));
    assert!(check(HEALTHY, healthy().bytes()).results()[0]["best_tag"].is_string());
    assert!(check(HEALTHY, wheel.bytes()).results()[0]["best_tag"].is_null());
}

#[test]
fn an_environment_without_an_interpreter_in_its_own_root_fails() {
    let project = Scratch::new();
    project.lay("root", &Files::root().below("env", Files::venv([]).without("bin/python")));
    let run = project.run(&["venv", "/env", "--in", "root", "--format", "json"]);
    run.assert_fails(&["broken-environment"]);
}

#[test]
fn the_tunables_of_an_image_widen_static_tls() {
    let wheel = crate::harness::fixture("broken/static_tls_too_large");
    let on = |variables: &[&str]| {
        let project = Scratch::new();
        project.write("app.tar", crate::harness::machine::saved(&[Files::root()], variables).tar());
        severities(&project.check(&[&wheel[..], "--target", "app.tar"]), "static-tls")
    };
    assert_eq!(on(&[]), ["error"]);
    assert_eq!(on(&["GLIBC_TUNABLES=glibc.rtld.optional_static_tls=2000000"]), ["warning"]);
}
