//! A quick check leaps over the middle of a very large member, and finds what it would in order.

use std::sync::LazyLock;

use flate2::Compression;

use crate::harness::zip::{Member, Zip};
use crate::harness::{EXTENSION, HEALTHY, Run, Scratch, check, healthy};

/// Only a library is leapt over at this size.
const LARGE_FILE: &str = "pkg/libext.so";

/// Its library has one undefined symbol, whose name lies behind 36 MiB of filler.
static LARGE: LazyLock<Zip> = LazyLock::new(|| {
    let mut filler = Vec::new();
    let mut state = 1u64;
    while filler.len() < 36 << 20 {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        filler.extend_from_slice(&(state & 0x0f0f_0f0f_0f0f_0f0f).to_be_bytes());
    }
    let wheel = small().edit_elf(LARGE_FILE, |elf| elf.put_strings_behind(&filler));
    wheel.edit(LARGE_FILE, |member| {
        // The fastest level writes only fixed blocks, which cannot be told from other bits.
        member.packed = Some(member.deflate(Compression::new(2)));
        member.crc = Some(member.true_crc());
    })
});

fn small() -> Zip {
    let wheel = healthy().edit_elf(EXTENSION, |elf| elf.rename_import("absent"));
    wheel.edit(EXTENSION, |member| member.name = LARGE_FILE.into())
}

fn large(edit: impl FnOnce(&mut Member)) -> Vec<u8> {
    LARGE.clone().edit(LARGE_FILE, edit).bytes()
}

fn quick(wheel: impl AsRef<[u8]>) -> Run {
    Scratch::new().write(HEALTHY, wheel).check(&["--quick", HEALTHY])
}

#[track_caller]
fn assert_like_small(wheel: &[u8]) {
    let run = quick(wheel);
    run.assert_fails(&["undefined-symbol", "absent"]);
    assert_eq!(run.findings(), quick(small().bytes()).findings());
}

#[test]
fn the_findings_are_those_of_the_small_file() {
    assert_like_small(&large(|_| ()));
}

#[test]
fn damage_in_the_middle_is_left_to_a_plain_check() {
    let wheel = large(|member| member.packed.as_mut().unwrap()[1 << 20..2 << 20].fill(0xff));
    assert_like_small(&wheel);
    check(HEALTHY, wheel).assert_fails(&["damaged-file", LARGE_FILE]);
}

#[test]
fn a_false_size_does_not_shift_the_tables() {
    for excess in [1, 16, 4096] {
        assert_like_small(&large(|member| member.size = Some(member.data.len() as u64 + excess)));
    }
}

#[test]
fn a_member_that_is_cut_short_fails() {
    let wheel = large(|member| member.packed.as_mut().unwrap().truncate(10 << 20));
    quick(wheel).assert_fails(&["damaged-file", LARGE_FILE]);
}

#[test]
fn the_report_counts_what_was_read_in_part() {
    let scratch = Scratch::new();
    scratch.write(HEALTHY, large(|_| ()));
    assert_eq!(scratch.check(&["--quick", HEALTHY]).results()[0]["partly_read"], 1);
    assert_eq!(scratch.check(&[HEALTHY]).results()[0]["partly_read"], 0);
    let summary = "1 large file read only in part";
    assert!(scratch.run(&["check", "--quick", HEALTHY]).stdout.contains(summary));
}

#[test]
fn a_module_of_that_size_is_read_to_its_end() {
    let wheel = large(|member| (member.name, member.crc) = (EXTENSION.into(), Some(1)));
    quick(wheel).assert_fails(&["damaged-file", EXTENSION, "CRC-32"]);
}
