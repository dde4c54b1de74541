//! What the code of a file tells, wherever the file lies and whatever the target is known to have.

use crate::harness::machine::{Files, gzip, with_root};
use crate::harness::zip::Zip;
use crate::harness::{EXTENSION, HEALTHY, Run, Scratch, check, fixture, member, run_in, text};

/// `warning fast-math` and the like, for the findings with this code.
fn raised(run: &Run, code: &str) -> Vec<String> {
    let findings = run.findings().into_iter().filter(|finding| finding["code"] == code);
    findings.map(|finding| text(&finding["severity"]).to_owned()).collect()
}

fn on_target(name: &str, target: &str, code: &str) -> Vec<String> {
    raised(&run_in(".", &["check", &fixture(name), "--target", target, "--format=json"]), code)
}

fn package(name: &str) -> Files {
    Files::package("pkg 1.0", &[(EXTENSION, member(name, EXTENSION))])
}

fn in_venv(packages: impl IntoIterator<Item = Files>, code: &str) -> Vec<String> {
    raised(&with_root(&Files::venv(packages)).venv(&["env", "--target", "root"]), code)
}

#[test]
fn a_known_page_size_settles_the_allocator() {
    let on = |target| on_target("broken/allocator_for_small_pages", target, "allocator-page-size");
    assert_eq!(on("rhel:8"), ["error"]);
    assert_eq!(on("debian:12"), ["warning"]);
}

#[test]
fn a_distribution_that_requires_avx_settles_it() {
    let on = |target| on_target("broken/avx_throughout", target, "cpu-instructions");
    assert!(on("rhel:10").is_empty());
    assert_eq!(on("rhel:9"), ["warning"]);
}

#[test]
fn one_of_several_builds_is_only_a_note() {
    let fast = member("broken/avx_throughout", EXTENSION);
    let beside = |path| {
        let wheel = Zip::read(&fixture("mended/avx_throughout")).with(path, fast.clone());
        raised(&check(HEALTHY, wheel.bytes()), "cpu-instructions")
    };
    assert_eq!(beside("pkg/fast/ext.so"), ["note"]);
    assert_eq!(beside("pkg/libkernels_avx2.so"), ["note"]);
    assert_eq!(beside("pkg/libzenith.so"), ["warning"]);
}

#[test]
fn the_installed_numpy_decides() {
    let with = |name, numpy: &str| {
        let numpy = Files::package(&format!("numpy {numpy}"), &[("numpy/__init__.py", Vec::new())]);
        in_venv([package(name), numpy], "numpy-abi")
    };
    assert_eq!(with("broken/built_for_numpy_1", "2.0.0rc1"), ["error"]);
    assert_eq!(with("broken/built_for_numpy_1", "1.22.4"), ["error"]);
    assert!(with("broken/built_for_numpy_1", "1.23.0").is_empty());
    assert!(with("mended/built_for_numpy_1", "2.3.1").is_empty());
    assert!(in_venv([package("broken/built_for_numpy_1")], "numpy-abi").is_empty());
}

#[test]
fn a_requirement_that_excludes_numpy_2_settles_it() {
    let requiring = |versions: &str| {
        let wheel = Zip::read(&fixture("broken/built_for_numpy_1"));
        let wheel = wheel.edit_text("/METADATA", |text| text.replace(">=1.23", versions));
        raised(&check(HEALTHY, wheel.bytes()), "numpy-abi")
    };
    assert!(requiring(" (<2,>=1.23)").is_empty());
    assert!(requiring("doc").is_empty());
    assert_eq!(requiring("<3"), ["error"]);
}

#[test]
fn installed_files_and_images_are_scanned() {
    for (name, code) in [
        ("avx_throughout", "cpu-instructions"),
        ("linked_with_fast_math", "fast-math"),
        ("exported_facets", "leaked-runtime"),
    ] {
        for (variant, expected) in [("broken", &["warning"][..]), ("mended", &[])] {
            let package = || package(&format!("{variant}/{name}"));
            assert_eq!(in_venv([package()], code), expected, "{variant} {name}");
            let image = Files::root().below("opt/venv", Files::venv([package()])).tar();
            for image in [gzip(&image), image] {
                let run =
                    Scratch::new().write("image", image).venv(&["/opt/venv", "--in", "image"]);
                assert_eq!(raised(&run, code), expected, "{variant} {name} in an image");
            }
        }
    }
}

#[test]
fn pypy_does_not_open_a_stray_module_for_cpython() {
    let stray = member("broken/cpython_build_for_pypy", "linux-gnu.so");
    let wheel = Zip::read(&fixture("mended/cpython_build_for_pypy"))
        .with("pkg/ext.cpython-39-x86_64-linux-gnu.so", stray);
    check("cpython_build_for_pypy-1.0-pp39-pypy39_pp73-manylinux_2_17_x86_64.whl", wheel.bytes())
        .assert_clean();
}

#[test]
fn a_pypy_that_was_not_measured_refuses_only_a_cpython_build() {
    let on_later_pypy = |name: &str| {
        let wheel =
            Zip::read(&fixture(name)).edit_text("/WHEEL", |text| text.replace("39", "310")).bytes();
        raised(
            &check("a-1.0-pp310-pypy310_pp73-manylinux_2_17_x86_64.whl", wheel),
            "undefined-symbol",
        )
    };
    assert_eq!(on_later_pypy("broken/cpython_build_for_pypy"), ["error"]);
    assert!(on_later_pypy("mended/cpython_build_for_pypy").is_empty());
}

#[test]
fn files_with_avx_share_one_finding_that_counts_in_each() {
    let small = member("broken/avx_in_small_extension", EXTENSION);
    let wheel = Zip::read(&fixture("broken/avx_throughout")).with("pkg/more/ext.so", small);
    let run = check("avx_throughout-1.0-cp311-cp311-manylinux_2_17_x86_64.whl", wheel.bytes());
    let [finding] = &run.findings()[..] else { panic!("{run:?}") };
    // As many as objdump lists.
    for count in ["pkg/ext.so has at least 20,", "pkg/more/ext.so has at least 12,"] {
        assert!(finding["notes"].to_string().contains(count), "{finding}");
    }
}

#[test]
fn installed_files_of_every_system_are_scanned_for_avx() {
    let on = |name: &str, target: &str| {
        let scratch = Scratch::new();
        scratch.unpack("site-packages", &Zip::read(&fixture(name)));
        raised(&scratch.venv(&["site-packages", "--target", target]), "cpu-instructions")
    };
    for (name, target) in [("windows_avx", "win_amd64"), ("avx_on_macos", "macosx_11_0_x86_64")] {
        assert_eq!(on(&format!("broken/{name}"), target), ["warning"], "{name}");
        assert!(on(&format!("mended/{name}"), target).is_empty(), "{name}");
    }
    assert!(on("broken/avx_on_macos", "macosx_11_0_arm64").is_empty());
}
