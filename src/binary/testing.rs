//! What the tests and the fuzz targets of several layers share.

use super::Content;
use super::elf::Elf;
use crate::platform::gnu_hash;

/// All that can be asked of a file, in a form that can be compared.
pub fn describe(content: &Content) -> String {
    let Content::Elf(elf) = content else {
        let mut content = content.clone();
        content.contents_mut().map(std::mem::take);
        return format!("{content:?}");
    };
    let Elf { header, interpreter, segments, stack, tls, isa_level, dynamic, symbols, .. } = &**elf;
    let flags = (elf.initial_exec_tls, elf.has_irelative, elf.is_executable(), elf.libc());
    let mut exports: Vec<_> = (symbols.exports(b""))
        .map(|(name, found)| {
            let is_reachable = symbols.definitions(name, gnu_hash(name)).any(|one| one == found);
            (name, found.version, found.hidden, found.first_version, is_reachable)
        })
        .collect();
    exports.sort_unstable();
    let imports: Vec<_> = symbols.imports().collect();
    let versions = (symbols.defined_versions(), symbols.version_needs());
    let layout = (header, interpreter, segments, stack, tls, isa_level, dynamic, flags);
    format!("{layout:?} {versions:?} {imports:?} {exports:?}")
}
