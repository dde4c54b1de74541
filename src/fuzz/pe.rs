//! What must hold for any bytes given to the PE reader.

use crate::binary::Budget;
use crate::binary::contents::read_installed;
use crate::diagnostic::symbol::{function_stem, readable};
use crate::text;

/// A slice and a stream give the same answer, each export is found by its name, each import names
/// a needed DLL, and every name can be shown.
pub fn pe(data: &[u8]) {
    super::elf(data);
    let content = read_installed(&mut &data[..], &Budget::for_wheel());
    let Some(symbols) = content.pe().and(content.symbols()) else { return };
    for (name, _) in symbols.exports(b"") {
        assert!(symbols.defines(name));
    }
    for import in content.imports() {
        assert!(content.needed().iter().any(|name| Some(name.as_str()) == import.library));
        assert!(function_stem(import.name).is_none_or(|stem| stem.len() <= import.name.len()));
        readable(&text::decode(import.name));
    }
}
