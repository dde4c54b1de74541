//! Names what a file is when it is not the archive that its name promises.

/// How much of a file's start [`describe`] wants.
pub const HEAD_BYTES: u64 = 512;

pub fn describe(head: &[u8]) -> &'static str {
    let text = String::from_utf8_lossy(head).to_ascii_lowercase();
    let text = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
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
        "it is not a wheel (a zip archive), an ELF file or a source distribution"
    }
}
