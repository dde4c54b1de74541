//! Names what a file is when it is not the archive that its name promises.

use crate::error::Cause;
use crate::text;

/// How much of a file's start [`cause`] wants.
pub const HEAD_BYTES: u64 = 512;

pub fn cause(head: &[u8]) -> Cause {
    Cause::Damaged(describe(head).to_owned())
}

fn describe(head: &[u8]) -> &'static str {
    let text = text::of_file(head).to_ascii_lowercase();
    let text = text.trim_start();
    if head.is_empty() {
        "the file is empty"
    } else if head.starts_with(b"PK") {
        "it is cut short: the zip directory at its end is missing; download or build it again"
    } else if text.starts_with("version https://git-lfs") {
        "it is a Git LFS pointer, not the file itself; run `git lfs pull`"
    } else if text.starts_with('<') {
        "it is an HTML or XML page, probably a server's error message saved under this name"
    } else if text.starts_with('{') {
        "it is JSON, probably a server's error message saved under this name"
    } else if head.starts_with(b"\x1f\x8b") {
        "it is gzip data, not a wheel (a zip archive)"
    } else if head.starts_with(crate::binary::elf::MAGIC) {
        "it is an ELF file under the name of a wheel"
    } else {
        "it is not a wheel (a zip archive), a binary or a source distribution"
    }
}
