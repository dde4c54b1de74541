//! Where systems differ from what the release number of their C library suggests.

use crate::harness::elf::{Elf, NEEDED, renamed};
use crate::harness::machine::{Files, part};
use crate::harness::zip::Zip;
use crate::harness::{EXTENSION, Run, Scratch, fixture, member};

const MUSL: &str = "mended/symbol_of_later_musl";

/// Checks a fixture's wheel with another extension in it.
fn check(scratch: &Scratch, base: &str, extension: &[u8], arguments: &[&str]) -> Run {
    let path = fixture(base);
    let name = path.rsplit(['/', '\\']).next().unwrap();
    let wheel = Zip::read(&path).edit(EXTENSION, |member| member.data = extension.to_vec());
    scratch.write(name, wheel.recorded().bytes()).check(&[&[name], arguments].concat())
}

fn severities(run: &Run) -> Vec<serde_json::Value> {
    run.findings().iter().map(|finding| finding["severity"].clone()).collect()
}

fn musl_extension_using(symbol: &str) -> Vec<u8> {
    let mut elf = Elf(member(MUSL, EXTENSION));
    elf.rename_import(symbol);
    elf.0
}

#[test]
fn a_symbol_of_musl_1_2_3_fails_only_a_named_old_alpine() {
    let (scratch, extension) = (Scratch::new(), musl_extension_using("pthread_getname_np"));
    let run = check(&scratch, MUSL, &extension, &[]);
    assert_eq!((severities(&run), run.code), (vec!["note".into()], 0));
    assert!(run.stdout.contains("missing on Alpine 3.15 and older"));
    // Alpine 3.15 took this one ahead of musl's release, as `explain` says.
    let early = check(&scratch, MUSL, &musl_extension_using("qsort_r"), &[]);
    assert!(early.stdout.contains("missing on Alpine 3.14 and older"));
    check(&scratch, MUSL, &extension, &["--oldest=alpine:3.16"]).assert_clean();
    check(&scratch, MUSL, &extension, &["--target=alpine:3.15"])
        .assert_fails(&["pthread_getname_np"]);
    check(&scratch, MUSL, &extension, &["--target=alpine:3.16"]).assert_clean();
    check(&scratch, MUSL, &musl_extension_using("statx"), &[]).assert_fails(&["statx"]);
}

#[test]
fn alpine_has_packed_relocations_ahead_of_musl() {
    let (scratch, extension) = (Scratch::new(), member("broken/relr_on_old_glibc", EXTENSION));
    let run = check(&scratch, MUSL, &extension, &[]);
    assert_eq!((severities(&run), run.code), (vec!["note".into()], 0));
    for target in ["--target=alpine:3.13", "--target=alpine:3.17"] {
        check(&scratch, MUSL, &extension, &[target]).assert_clean();
    }
    let root =
        Files::default().with("lib/ld-musl-x86_64.so.1", renamed(part("musl"), "1.2.4", "1.2.3"));
    scratch.lay("other", &root);
    scratch.lay("alpine", &root.with("etc/os-release", "ID=alpine\nVERSION_ID=3.17.10\n"));
    check(&scratch, MUSL, &extension, &["--target=./other"]).assert_fails(&["DT_RELR"]);
    check(&scratch, MUSL, &extension, &["--target=./alpine"]).assert_clean();
}

#[test]
fn a_moved_symbol_binds_from_glibc_2_30_and_on_rhel_8() {
    let (scratch, base) = (Scratch::new(), "mended/symbol_hidden_on_new_glibc");
    // It asks libm for GLIBC_2.15, and libc has this function under that version.
    let extension = renamed(member(base, EXTENSION), "__exp_finite", "scandirat");
    for target in ["debian:10", "manylinux_2_28", "manylinux_2_29"] {
        check(&scratch, base, &extension, &["--target", target]).assert_fails(&["scandirat"]);
    }
    for target in ["rhel:8", "rockylinux:8", "manylinux_2_30"] {
        let run = check(&scratch, base, &extension, &["--target", target]);
        assert!(run.code < 2 && !run.stdout.contains("scandirat"), "{run:?}");
    }
}

#[test]
fn only_glibc_looks_for_the_library_of_a_filter() {
    const FILTER: u64 = 0x7fff_ffff;
    let run = |base: &str| {
        let mut elf = Elf(member(base, EXTENSION));
        elf.set_text(NEEDED, "libabsent.so.1");
        elf.retag(NEEDED, FILTER);
        check(&Scratch::new(), base, &elf.0, &[])
    };
    run(MUSL).assert_clean();
    run("mended/symbol_too_new").assert_fails(&["missing-library", "libabsent.so.1"]);
}
