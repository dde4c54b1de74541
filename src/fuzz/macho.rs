//! What must hold for any bytes given to the Mach-O reader.

use crate::binary::contents::{read_installed, read_whole};
use crate::binary::{Budget, Content, Source};
use crate::input::Stream;

/// A slice and a stream give the same answer, and every export can be looked up.
pub fn macho(data: &[u8]) {
    let direct = read_installed(&mut &data[..], &Budget::for_wheel());
    let mut stream = Stream::new(data, data.len() as u64, |reader: &mut &[u8]| {
        *reader = data;
        Ok(())
    });
    // With nothing kept from the start, small files take the paths that large ones do.
    if data.len() % 2 == 1 {
        stream.keep(Vec::new());
    }
    let (streamed, crc) = read_whole(&mut stream, &Budget::for_wheel());
    assert_eq!(describe(&direct), describe(&streamed));
    let mut expected = flate2::Crc::new();
    expected.update(data);
    assert!(crc.is_none_or(|crc| crc == expected.sum()), "a byte was summed twice, or never");
}

fn describe(content: &Content) -> Vec<String> {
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
