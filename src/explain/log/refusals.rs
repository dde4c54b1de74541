//! The words with which glibc refuses a file as such. They all follow `FILE: `.

use crate::diagnostic::Problem;
use crate::platform::Libc;

#[rustfmt::skip]
pub(super) fn refusals() -> Vec<(Problem, &'static [&'static str])> {
    let built_for = |arch: &str| Problem::OtherArchitecture { arch: arch.to_owned() };
    let damaged = |cause: &str| Problem::Damaged { cause: cause.to_owned() };
    vec![
        (Problem::StaticTlsUsedUp, &[
            "cannot allocate memory in static TLS block",
            "cannot load any more object with static TLS",
        ]),
        (Problem::ExecutableStack { unmarked: false }, &[
            "cannot enable executable stack as shared object requires",
        ]),
        (Problem::Misaligned, &[
            "ELF load command address/offset not page-aligned",
            "ELF load command address/offset not properly aligned",
            "ELF load command alignment not page-aligned",
        ]),
        (built_for("a 32-bit process"), &["wrong ELF class: ELFCLASS32"]),
        (built_for("a 64-bit process"), &["wrong ELF class: ELFCLASS64"]),
        (built_for("the other byte order"), &[
            "ELF file data encoding not little-endian",
            "ELF file data encoding not big-endian",
        ]),
        (Problem::NotElf, &["invalid ELF header"]),
        (Problem::FlattenedSymlink, &["file too short"]),
        (Problem::OtherOsAbi, &["ELF file OS ABI invalid", "ELF file ABI version invalid"]),
        (damaged("it was cut short, or a tool edited it wrongly after linking"), &[
            "ELF load command past end of file",
            "ELF file version does not match current one",
            "ELF file version ident does not match current one",
            "ELF file's phentsize not the expected size",
            "object file has no loadable segments",
            "unsupported version 0 of Verneed record",
            "unsupported version 0 of Verdef record",
        ]),
        (damaged("it is cut short, or the path names a directory"), &["cannot read file data"]),
        (Problem::IsExecutable, &[
            "cannot dynamically load executable",
            "cannot dynamically load position-independent executable",
            "only ET_DYN and ET_EXEC can be loaded",
            "object file has no dynamic section",
        ]),
        (Problem::NoOpen, &["shared object cannot be dlopen()ed"]),
        (Problem::IsaLevel { level: None }, &["CPU ISA level is lower than required"]),
        (Problem::RelrUnmarked, &["DT_RELR without GLIBC_ABI_DT_RELR dependency"]),
        (Problem::UnknownRelocation { libc: Libc::Glibc }, &[
            "unexpected reloc type",
            "unexpected PLT reloc type",
        ]),
        (Problem::TextRelocations, &[
            "cannot restore segment prot after reloc",
            "cannot make segment writable for relocation",
        ]),
        (Problem::CannotMap, &[
            "failed to map segment from shared object",
            "cannot map zero-fill pages",
            "cannot change memory protections",
            "cannot apply additional memory protection after relocation",
        ]),
    ]
}
