//! What must hold for any bytes given to the ELF, Mach-O and PE readers.

use std::fmt::Debug;

use crate::binary::contents::{read_installed, read_whole};
use crate::binary::testing::describe;
use crate::binary::{Budget, Content, Source};
use crate::diagnostic::symbol::{function_stem, readable};
use crate::input::Stream;
use crate::text;

/// A slice and a stream give the same answer, as far as `describe` tells.
fn read_both_ways<T: Debug + PartialEq>(data: &[u8], describe: fn(&Content) -> T) -> Content {
    let direct = read_installed(&mut &data[..], &Budget::for_wheel());
    let mut stream = Stream::new(data.len() as u64, || data);
    // With nothing kept from the start, small files take the paths that large ones do.
    if data.len() % 2 == 1 {
        stream.keep(Vec::new());
    }
    let streamed = read_whole(&mut stream, &Budget::for_wheel());
    assert_eq!(describe(&direct), describe(&streamed));
    direct
}

/// Every accessor works.
pub fn elf(data: &[u8]) {
    read_both_ways(data, describe);
}

/// Every export can be looked up.
pub fn macho(data: &[u8]) {
    read_both_ways(data, describe_slices);
}

fn describe_slices(content: &Content) -> Vec<String> {
    let mut lines = Vec::from_iter(content.failure().map(str::to_owned));
    for slice in content.slices() {
        let symbols = &slice.symbols;
        assert_eq!(slice.links.len(), slice.needed.len());
        let mut exports: Vec<_> = symbols.exports(b"").map(|(name, _)| name).collect();
        exports.sort_unstable();
        assert!(exports.iter().all(|name| symbols.defines(name)));
        let imports: Vec<_> = symbols.imports().collect();
        let names = (slice.arch_name, &slice.needed, &slice.install_name);
        let header = (slice.kind, slice.platform, slice.minimum, slice.sdk, slice.is_flat);
        let details = (header, &slice.links, &slice.run_paths, slice.signature, &slice.layout);
        lines.push(format!("{names:?} {details:?} {imports:?} {exports:?}"));
    }
    lines
}

/// Each export is found by its name, each import names a needed DLL, and every name can be shown.
pub fn pe(data: &[u8]) {
    // An installed file is only sampled, so what its code tells may differ.
    let without_contents = |content: &Content| match content.pe() {
        Some(pe) => format!("{pe:?}").replace(&format!("{:?}", pe.contents), ""),
        None => describe(content),
    };
    let content = read_both_ways(data, without_contents);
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
