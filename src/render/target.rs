//! `target list` and `target show` for people.

use std::io::{self, Write};

use super::Verbosity;
use super::style::BOLD;
use crate::system::target::description::{Description, Listed};
use crate::text::{self, count};

const SPELLINGS: &str = "\
The architecture comes from the input, unless given: manylinux_2_28_aarch64, centos:7/aarch64,
ubi9/arm64.
A python: tag may name its release and base: python:3.12.4-slim-bookworm, python:3.12-alpine3.20.
Also: any manylinux_2_N, manylinux1, 2010 and 2014, `host`, or a sysroot, image or snapshot.";

pub fn write_list(targets: &[Listed], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{BOLD}{:20}  {:11}  architectures{BOLD:#}", "target", "C library")?;
    for target in targets {
        let inherited = target.base.map(|base| format!("those of {base}"));
        let mut rest = inherited.unwrap_or_else(|| target.architectures.join(" "));
        if !target.aliases.is_empty() {
            rest += &format!("  (also {})", target.aliases.join(", "));
        }
        writeln!(out, "{:20}  {:11}  {rest}", target.name, target.libc)?;
    }
    writeln!(out, "\n{SPELLINGS}")
}

pub fn write(target: &Description, verbosity: Verbosity, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{BOLD}{}{BOLD:#}: {}, {}", target.name, target.architecture, target.libc)?;
    let page_size = target.page_size.map(|size| format!("up to {}K", size >> 10));
    let facts = [
        ("built on", target.base.unwrap_or_default().to_owned()),
        ("Python", target.python.map(|python| python.to_string()).unwrap_or_default()),
        ("loader", target.program_interpreter.to_string()),
        ("page size", page_size.unwrap_or_default()),
        ("LD_LIBRARY_PATH", text::joined(&target.ld_library_path, ":")),
        ("LD_PRELOAD", text::joined(&target.ld_preload, " ")),
        ("default directories", text::joined(&target.default_directories, " ")),
    ];
    for (label, value) in facts.iter().filter(|(_, value)| !value.is_empty()) {
        writeln!(out, "  {label:22} {value}")?;
    }
    if target.libraries.len() > 40 && verbosity < Verbosity::Verbose {
        return writeln!(out, "  {} (-v lists them)", count(target.libraries.len(), "library"));
    }
    for library in &target.libraries {
        let versions = library.versions.join(" ");
        let line = format!("  {:22} {:12} {versions}", library.soname, library.source);
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}
