//! Mangled names: how they are shown, and what can be told from their spelling.

use std::fmt;

use cpp_demangle::DemangleOptions;
use msvc_demangler::DemangleFlags;

use crate::diagnostic::Problem;
use crate::platform::Libc;

/// Only a Python that was configured `--with-fpectl` has it.
pub const FPECTL_SYMBOL: &str = "PyFPE_jbuf";

/// Substitutions let a short name expand without bound.
const LONGEST_DEMANGLED: usize = 4096;

const SHORTER: [(&str, &str); 8] = [
    ("basic_string<char, std::char_traits<char>, std::allocator<char> >", "string"),
    ("basic_ostringstream<char, std::char_traits<char>, std::allocator<char> >", "ostringstream"),
    ("basic_istringstream<char, std::char_traits<char>, std::allocator<char> >", "istringstream"),
    ("basic_stringstream<char, std::char_traits<char>, std::allocator<char> >", "stringstream"),
    ("basic_stringbuf<char, std::char_traits<char>, std::allocator<char> >", "stringbuf"),
    ("basic_ostream<char, std::char_traits<char> >", "ostream"),
    ("basic_istream<char, std::char_traits<char> >", "istream"),
    ("basic_string_view<char, std::char_traits<char> >", "string_view"),
];

struct Capped(String);

impl fmt::Write for Capped {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > LONGEST_DEMANGLED { Err(fmt::Error) } else { Ok(()) }
    }
}

/// The C++ name as people write it; `None` for a C name or one that cannot be demangled.
pub fn demangle(name: &str) -> Option<String> {
    if !is_cxx(name.as_bytes()) || name.len() > LONGEST_DEMANGLED {
        return None;
    }
    if name.starts_with('?') {
        return demangle_msvc(name);
    }
    let mut text = Capped(String::new());
    let symbol = cpp_demangle::Symbol::new(name.as_bytes()).ok()?;
    symbol.structured_demangle(&mut text, &DemangleOptions::default()).ok()?;
    let text = SHORTER.iter().fold(text.0, |text, (long, short)| text.replace(long, short));
    // The demangler writes `{vtable(T)}`; people search for what c++filt prints.
    for (open, words) in [("{vtable(", "vtable for"), ("{vtt(", "VTT for")] {
        if let Some(class) = text.strip_prefix(open).and_then(|rest| rest.strip_suffix(")}")) {
            return Some(format!("{words} {class}"));
        }
    }
    Some(text)
}

fn demangle_msvc(name: &str) -> Option<String> {
    /// The demangler recurses, at worst once for each byte.
    const STACK_BYTES: usize = 32 << 20;
    const MOST_EXPANDED: usize = 1 << 21;
    if most_expansion(name) > MOST_EXPANDED {
        return None;
    }
    let flags = DemangleFlags::NO_ACCESS_SPECIFIERS
        | DemangleFlags::NO_FUNCTION_RETURNS
        | DemangleFlags::NO_MEMBER_TYPE
        | DemangleFlags::NO_MS_KEYWORDS
        | DemangleFlags::NO_CLASS_TYPE
        | DemangleFlags::SPACE_AFTER_COMMA
        | DemangleFlags::HUG_TYPE;
    let room = STACK_BYTES / LONGEST_DEMANGLED * name.len();
    let text =
        stacker::maybe_grow(room, STACK_BYTES, || msvc_demangler::demangle(name, flags).ok());
    let text = SHORTER.iter().fold(text?, |text, (long, short)| text.replace(long, short));
    (text.len() <= LONGEST_DEMANGLED).then_some(text)
}

/// The demangler copies what a digit refers back to, and has no limit of its own. So each run of
/// digits may repeat all that came before it, unless it is within a word.
fn most_expansion(name: &str) -> usize {
    let (mut size, mut repeated, mut in_word) = (0usize, 0, false);
    for byte in name.bytes() {
        if byte.is_ascii_digit() && !in_word {
            size = size.saturating_add(repeated);
        } else {
            size = size.saturating_add(1);
            repeated = size;
            in_word = byte.is_ascii_lowercase() || (in_word && byte != b'@');
        }
    }
    size
}

pub fn readable(name: &str) -> String {
    demangle(name).unwrap_or_else(|| name.to_owned())
}

/// `_ZGV` followed by an instruction set's letter and `N` or `M` is a vector function of C.
/// Microsoft's names begin with `?`.
pub fn is_cxx(name: &[u8]) -> bool {
    let is_vector = matches!(name, [b'_', b'Z', b'G', b'V', b'a'..=b'z', b'N' | b'M', ..]);
    name.starts_with(b"?") || (name.starts_with(b"_Z") && !is_vector)
}

/// Whether the name belongs to libstdc++'s C++11 ABI rather than its older one.
pub fn uses_cxx11_abi(name: &[u8]) -> bool {
    [&b"7__cxx11"[..], b"B5cxx11"].iter().any(|mark| memchr::memmem::find(name, mark).is_some())
}

/// The mangled qualified name of a function, without its parameters: what overloads share.
pub fn function_stem(name: &[u8]) -> Option<&[u8]> {
    if name.starts_with(b"?") {
        // A template's arguments end as the name does, and are not parsed here.
        let stem = &name[..memchr::memmem::find(name, b"@@")?];
        return (!stem.contains(&b'$')).then_some(stem);
    }
    let rest = name.strip_prefix(b"_Z")?;
    let (nested, rest) = rest.strip_prefix(b"N").map_or((false, rest), |rest| (true, rest));
    let qualifiers = rest.iter().take_while(|byte| nested && b"rVKRO".contains(byte)).count();
    let rest = &rest[qualifiers..];
    let mut end = 0;
    while rest.get(end).is_some_and(u8::is_ascii_digit) && (nested || end == 0) {
        let digits = rest[end..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let length: usize = std::str::from_utf8(&rest[end..end + digits]).ok()?.parse().ok()?;
        end = end.checked_add(digits)?.checked_add(length)?;
    }
    match rest.get(end..)? {
        _ if end == 0 => None,
        // A constructor, destructor or operator.
        [b'C' | b'D', b'0'..=b'5', ..] | [b'a'..=b'z', _, ..] if nested => Some(&rest[..end + 2]),
        // A member of a template: the name goes on after arguments that are not parsed here.
        [b'I', ..] if nested => None,
        _ => Some(&rest[..end]),
    }
}

impl Problem {
    /// For a missing library that is an interpreter's or another C library's own.
    pub fn of_runtime_library(soname: &str, present: Option<Libc>) -> Option<Problem> {
        let is_glibcs = soname.starts_with("ld-linux") || soname.starts_with("ld64.so");
        match present {
            _ if soname.starts_with("libpython") => Some(Problem::Libpython),
            Some(Libc::Glibc) if soname.starts_with("libc.musl-") => {
                Some(Problem::OtherLibc { libc: Libc::Musl })
            }
            Some(Libc::Musl) if is_glibcs || soname.starts_with("libc.musl-") => {
                Some(Problem::OtherLibc { libc: Libc::Glibc })
            }
            _ => None,
        }
    }

    /// For the symbols that only some builds of old Pythons had.
    pub fn of_obsolete_symbol(name: &str) -> Option<Problem> {
        match name {
            FPECTL_SYMBOL => Some(Problem::Fpectl),
            _ if name.contains("PyUnicodeUCS2_") => Some(Problem::Unicode { narrow: true }),
            _ if name.contains("PyUnicodeUCS4_") => Some(Problem::Unicode { narrow: false }),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_read_as_people_write_them() {
        let vtable = "_ZTVNSt7__cxx1119basic_ostringstreamIcSt11char_traitsIcESaIcEEE";
        assert_eq!(readable(vtable), "vtable for std::__cxx11::ostringstream");
        assert_eq!(readable("_ZdlPvm"), "operator delete(void*, unsigned long)");
        assert_eq!(readable("_ZGVbN2v_cos"), "_ZGVbN2v_cos");
    }

    #[test]
    fn microsofts_names_read_alike() {
        let old = "?setFeature@QFont@@QEAAXII@Z";
        assert_eq!(readable(old), "QFont::setFeature(unsigned int, unsigned int)");
        let text = "?f@c10@@YAXAEBV?$basic_string@DU?$char_traits@D@std@@V?$allocator@D@2@@std@@@Z";
        assert_eq!(readable(text), "c10::f(std::string const&)");
        let new = b"?setFeature@QFont@@QEAAXUTag@1@I@Z";
        assert_eq!(function_stem(old.as_bytes()), function_stem(new));
    }

    #[test]
    fn a_name_of_microsofts_that_explodes_or_nests_stays_raw() {
        let level = |type_number: u32| format!("P6AX{}@Z", type_number.to_string().repeat(90));
        assert_eq!(
            demangle(&format!("?f@@YAXPAH{}@Z", String::from_iter((0..9).map(level)))),
            None
        );
        for unit in ["PA", "P6A", "V?$a@"] {
            assert_eq!(demangle(&format!("?f@@YAX{}", unit.repeat(4000 / unit.len()))), None);
        }
    }

    #[test]
    fn a_name_that_explodes_stays_raw() {
        let doublings =
            "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ".chars().map(|n| format!("S_IS{n}_S{n}_E"));
        let name = format!("_Z1f1AIiiE{}", doublings.collect::<String>());
        assert_eq!(demangle(&name), None);
        assert!(demangle(&name[..10 + 10 * 2]).is_some());
    }

    #[test]
    fn both_abis_of_a_function_share_a_stem() {
        let old = b"_ZN3c105Error4initESs";
        let new = b"_ZN3c105Error4initB5cxx11ENSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE";
        assert_eq!(function_stem(old), Some(&b"3c105Error4init"[..]));
        assert_eq!(function_stem(old), function_stem(new));
        assert!(uses_cxx11_abi(new) && !uses_cxx11_abi(old));
        assert_ne!(function_stem(b"_ZN1AC1Ev"), function_stem(b"_ZN1AD1Ev"));
    }
}
