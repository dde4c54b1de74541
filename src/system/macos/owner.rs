//! The parts of macOS beyond libSystem and libc++: which has a name, and which loads which.

use std::sync::LazyLock;

use regex::bytes::{RegexSet, RegexSetBuilder};

use super::{LIBOBJC, framework_with, in_every_process};
use crate::binary::macho::Slice;
use crate::text;

/// A row of `libraries.tsv` or `frameworks.tsv`.
struct Part {
    name: &'static str,
    loads: &'static str,
    exports: &'static str,
}

static LIBRARIES: LazyLock<Vec<Part>> = LazyLock::new(|| parts(include_str!("libraries.tsv")));
static FRAMEWORKS: LazyLock<Vec<Part>> = LazyLock::new(|| parts(include_str!("frameworks.tsv")));

static EXPORTS: LazyLock<RegexSet> =
    LazyLock::new(|| whole(LIBRARIES.iter().chain(&*FRAMEWORKS).map(|part| part.exports)));
static BROUGHT: LazyLock<RegexSet> = LazyLock::new(|| whole(LIBRARIES.iter().map(|it| it.loads)));
/// Any framework may load another that is not known here. These are the names of Swift, of classes
/// with a prefix like Apple's, and of C functions and constants with one of Apple's prefixes.
static OF_ANY_FRAMEWORK: LazyLock<RegexSet> = LazyLock::new(|| {
    let of_c = "_*k?(A[BEUVX]|C[ABIMSTVW]|D[AR]|F[FS]|GC|HI|IO|JS|L[AS]|M[DT]|O[DS]|PM|QL|S[CKM]|U[CT]\
                |V[NT]|WK|CL|CG|NS)[A-Z]+[a-z][a-zA-Z0-9]*";
    whole([r"(\$s|_*swift_).*", r"OBJC_[A-Z]+_\$_+[A-Z]{2}.*", of_c].into_iter())
});
static IN_APPLES_STYLE: LazyLock<RegexSet> =
    LazyLock::new(|| whole(["_*k?[A-Z]+[a-z][a-zA-Z0-9]*"].into_iter()));

const NONE: &str = "-";
/// In place of a pattern, for a library whose names follow none.
const UNKNOWN: &str = "?";

fn parts(table: &'static str) -> Vec<Part> {
    text::rows(table).map(|row| Part { name: row[0], loads: row[1], exports: row[2] }).collect()
}

/// Patterns that must match a whole name.
fn whole<'a>(patterns: impl Iterator<Item = &'a str>) -> RegexSet {
    let anchored = patterns.map(|it| format!("^(?:{})$", if it == UNKNOWN { NONE } else { it }));
    RegexSetBuilder::new(anchored).unicode(false).build().expect("a test reads every pattern")
}

fn position_of(path: &str) -> Option<usize> {
    let name = path.strip_prefix("/usr/lib/")?;
    LIBRARIES.iter().position(|library| library.name == name)
}

pub fn is_framework(path: &str) -> bool {
    path.contains(".framework/")
}

/// Whether a search may count on a path that no file was seen to be linked with.
pub fn is_known(path: &str) -> bool {
    position_of(path).is_some() || path.starts_with("/usr/lib/swift/libswift")
}

/// Whether the system's library at a path, or one that it loads, may have a name of no [`Owner`].
/// `was_searched`: the linker looked for the name in that library, in vain.
pub fn may_bring(path: &str, name: &[u8], was_searched: bool) -> bool {
    match position_of(path) {
        Some(at) if LIBRARIES[at].exports == UNKNOWN => !was_searched,
        Some(at) => BROUGHT.matches(name).matched(at),
        None if OF_ANY_FRAMEWORK.is_match(name) => true,
        None => !was_searched && (!is_framework(path) || IN_APPLES_STYLE.is_match(name)),
    }
}

/// The library or framework that a name belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Owner {
    /// A library goes by its file name.
    pub name: &'static str,
    /// The database has the name. Otherwise only its spelling tells.
    pub is_listed: bool,
}

impl Owner {
    pub fn of(name: &[u8], hash: u32) -> Option<Owner> {
        if in_every_process(name, hash).is_some() {
            return None;
        }
        if let Some((framework, _)) = framework_with(name, hash) {
            return Some(Owner { name: framework.soname(), is_listed: true });
        }
        let position = EXPORTS.matches(name).iter().next()?;
        let part = LIBRARIES.iter().chain(&*FRAMEWORKS).nth(position)?;
        Some(Owner { name: part.name, is_listed: false })
    }

    fn is_at(self, path: &str) -> bool {
        text::stem(path) == text::stem(self.name)
    }

    /// Whether a flat import only looks like its name. A linker that found the name in a library
    /// of a two-level file would have tied it to that library.
    pub fn was_searched(self, slice: &Slice) -> bool {
        // Apple's linker writes calls of objc_msgSend itself, and does leave those to flat lookup.
        let is_runtime = self.is_at(LIBOBJC);
        let is_linked = slice.needed.iter().any(|path| self.is_at(path));
        is_linked && !(self.is_listed || slice.is_flat || is_runtime)
    }

    /// Whether it is the system's library at a path, or that library is sure to load it.
    pub fn comes_with(self, path: &str) -> bool {
        let Some((umbrella, _)) = path.split_once(".framework/") else { return self.is_at(path) };
        let (mut loaded, mut next) = (vec![text::file_name(umbrella)], 0);
        while let Some(&name) = loaded.get(next) {
            next += 1;
            let row = FRAMEWORKS.iter().find(|part| part.name == name);
            let default = if name.starts_with("lib") { NONE } else { "Foundation" };
            for other in row.map_or(default, |part| part.loads).split(' ') {
                if other != NONE && !loaded.contains(&other) {
                    loaded.push(other);
                }
            }
        }
        self.is_at(path) || loaded.contains(&self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::platform::gnu_hash;

    const COCOA: &str = "/System/Library/Frameworks/Cocoa.framework/Cocoa";

    fn owner(name: &str) -> Option<Owner> {
        Owner::of(name.as_bytes(), gnu_hash(name.as_bytes()))
    }

    #[test]
    fn a_name_has_its_owner_by_the_lists_or_else_by_its_spelling() {
        for (name, expected, is_listed) in [
            ("CFRelease", "CoreFoundation", true),
            ("NSApp", "AppKit", true),
            ("OBJC_METACLASS_$_NSWindow", "AppKit", true),
            ("dgemm_", "Accelerate", true),
            ("OBJC_CLASS_$_NSObject", "libobjc.A.dylib", false),
            ("CGSMainConnectionID", "CoreGraphics", false),
            ("XML_Parse", "libexpat.1.dylib", false),
        ] {
            assert_eq!(owner(name), Some(Owner { name: expected, is_listed }), "{name}");
        }
        for name in ["NSS_Init", "CGAL_error", "crc32c", "compress_block", "glfwInit", "solve_"] {
            assert_eq!(owner(name), None, "{name}");
        }
    }

    #[test]
    fn a_framework_brings_only_what_it_loads_on_every_release() {
        let comes = |name| owner(name).unwrap().comes_with(COCOA);
        assert!(["CFRelease", "NSLog", "CGMainDisplayID", "inflate"].into_iter().all(comes));
        assert!(!comes("XML_Parse") && !comes("MIDISend"));
        let network = owner("nw_connection_create").unwrap();
        assert!(network.comes_with("/System/Library/Frameworks/Security.framework/Security"));
        assert!(!network.comes_with("/System/Library/Frameworks/Accelerate.framework/Accelerate"));
    }

    #[test]
    fn only_a_library_that_the_linker_did_not_search_may_have_any_name() {
        assert!(may_bring(COCOA, b"NewHandle", false) && !may_bring(COCOA, b"NewHandle", true));
        assert!(!may_bring(COCOA, b"hts_open", false));
        assert!(may_bring(COCOA, b"JSEvaluateScript", true));
        assert!(may_bring(COCOA, b"OBJC_CLASS_$_WKWebView", true));
        assert!(may_bring("/usr/lib/libncurses.5.4.dylib", b"tgetent", false));
        assert!(may_bring("/usr/lib/libcurl.4.dylib", b"EVP_sha256", true));
        assert!(!may_bring("/usr/lib/libcurl.4.dylib", b"hts_open", false));
    }
}
