//! Byte searches that choose which modules are worth parsing. They are never evidence of a load.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::{self, Finder};

/// Each group has a part in common, so that one search rules most of it out.
const LOADING_WORDS: [(&str, &[&str]); 5] = [
    ("DLL", &["CDLL", "PyDLL", "WinDLL", "OleDLL"]),
    ("dll", &["cdll", "pydll", "windll", "add_dll_directory"]),
    ("ibrary", &["LoadLibrary", "load_library", "find_library"]),
    ("dlopen", &["dlopen"]),
    ("RTLD_GLOBAL", &["RTLD_GLOBAL"]),
];

/// An image's files are seen once. Larger ones that load nothing are kept as their imports alone.
const KEPT_WHOLE_BYTES: usize = 8 << 10;
const LONGEST_IMPORT: usize = 4096;

/// On other systems, these words open nothing.
const WINDOWS_WORDS: [&str; 4] = ["WinDLL", "OleDLL", "windll", "add_dll_directory"];
/// A method of the compilers in distutils and setuptools, which finds what to link.
const NO_LOAD: &[u8] = b"find_library_file";

/// Where source may open a library.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Loads {
    #[default]
    Nowhere,
    OnWindows,
    Anywhere,
}

pub fn loads(source: &[u8]) -> Loads {
    static PARTS: LazyLock<[Finder<'_>; LOADING_WORDS.len()]> =
        LazyLock::new(|| LOADING_WORDS.map(|(part, _)| Finder::new(part)));
    let groups = PARTS.iter().zip(LOADING_WORDS).filter(|(part, _)| part.find(source).is_some());
    let mut loads = Loads::Nowhere;
    for word in groups.flat_map(|(_, (_, words))| words) {
        if memmem::find_iter(source, word).all(|at| source[at..].starts_with(NO_LOAD)) {
            continue;
        }
        if !WINDOWS_WORDS.contains(word) {
            return Loads::Anywhere;
        }
        loads = Loads::OnWindows;
    }
    loads
}

pub fn may_load(source: &[u8]) -> bool {
    loads(source) != Loads::Nowhere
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

/// The body of a module's own `__getattr__`, where PEP 562 puts imports off until a name is used.
pub fn lazy_part(source: &[u8]) -> Option<Range<usize>> {
    let at = memmem::find_iter(source, b"def __getattr__(").last()?;
    let start = memchr::memrchr(b'\n', &source[..at]).map_or(0, |end| end + 1);
    let mut lines = source[start..].split_inclusive(|&byte| byte == b'\n');
    let header = lines.next()?;
    let indent = |line: &[u8]| line.len() - line.trim_ascii_start().len();
    // A method has two parameters.
    if indent(header) != at - start || header.contains(&b',') || !header.contains(&b')') {
        return None;
    }
    let body = lines.take_while(|line| line.trim_ascii().is_empty() || indent(line) > at - start);
    let first = start + header.len();
    Some(first..first + body.map(<[u8]>::len).sum::<usize>())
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
