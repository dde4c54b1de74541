//! Byte searches that choose which modules are worth parsing. They are never evidence of a load.

use std::sync::LazyLock;

use memchr::memmem::{self, Finder};

const LOADING_WORDS: [&str; 12] = [
    "CDLL",
    "cdll",
    "PyDLL",
    "pydll",
    "WinDLL",
    "windll",
    "dlopen",
    "LoadLibrary",
    "load_library",
    "find_library",
    "add_dll_directory",
    "RTLD_GLOBAL",
];

/// An image's files are seen once. Larger ones that load nothing are kept as their imports alone.
const KEPT_WHOLE_BYTES: usize = 8 << 10;
const LONGEST_IMPORT: usize = 4096;

pub fn may_load(source: &[u8]) -> bool {
    static WORDS: LazyLock<[Finder<'_>; LOADING_WORDS.len()]> =
        LazyLock::new(|| LOADING_WORDS.map(Finder::new));
    WORDS.iter().any(|word| word.find(source).is_some())
}

/// Text that looks like an import statement.
pub struct Import<'a> {
    pub start: usize,
    pub statement: &'a str,
    /// What follows `from`, if that is how it begins.
    pub from: Option<&'a str>,
    names: &'a str,
}

impl<'a> Import<'a> {
    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        let lines = self.names.lines().filter_map(|line| line.split('#').next());
        let items = lines.flat_map(|line| line.split([',', '(', ')', '\\']));
        items.filter_map(|item| item.split_whitespace().next())
    }
}

pub fn imports(source: &[u8]) -> impl Iterator<Item = Import<'_>> {
    let mut done = 0;
    memmem::find_iter(source, b"import ").filter_map(move |at| {
        let before = source.get(done.max(at.saturating_sub(256))..at)?;
        let start = at - before.len() + memchr::memrchr(b'\n', before).map_or(0, |end| end + 1);
        let head = str::from_utf8(&source[start..at]).ok()?.trim();
        let from = if head.is_empty() { None } else { Some(head.strip_prefix("from ")?.trim()) };
        let after = at + "import ".len();
        let rest = &source[after..source.len().min(after + LONGEST_IMPORT)];
        let end = match rest.first() {
            Some(b'(') => memchr::memchr(b')', rest).map(|end| end + 1),
            _ => memchr::memchr(b'\n', rest),
        };
        done = after + end.unwrap_or(rest.len());
        let statement = str::from_utf8(&source[start..done]).ok()?;
        Some(Import { start, statement, from, names: &statement[after - start..] })
    })
}

/// What is kept of a module in an image.
pub fn excerpt(source: &[u8]) -> Vec<u8> {
    if source.len() <= KEPT_WHOLE_BYTES || may_load(source) {
        return source.to_vec();
    }
    let (mut kept, mut seen, mut quotes) = (Vec::new(), 0, 0);
    for import in imports(source) {
        let passed = &source[seen..import.start];
        quotes += memmem::find_iter(passed, b"\"\"\"").count();
        quotes += memmem::find_iter(passed, b"'''").count();
        seen = import.start;
        let is_whole = !import.statement.trim_end().ends_with('\\');
        if quotes % 2 == 0 && is_whole && !import.statement.starts_with([' ', '\t']) {
            kept.extend(import.statement.bytes().chain(*b"\n"));
        }
    }
    // The module is not empty, and its other names are not known.
    kept.extend(b"def __getattr__(name): ...\n");
    kept
}
