//! What must hold for any bytes given to our parsers. The fuzz targets and the seeded property
//! tests share these checks; neither is part of a normal build.

mod binary;
mod log;
mod machine;
mod python;
#[cfg(test)]
mod tests;
mod zip;

pub use binary::{elf, macho, pe};
pub use log::log;
pub use machine::{image, loader_cache, snapshot};
pub use python::python;
pub use zip::{skip, zip};

use crate::platform::{Cpython, PlatformTag, Release, Tags, WheelName, normalize_name};

/// Whatever is read as a tag or a name is read the same once written out again.
pub fn tags(data: &[u8]) {
    let text = crate::text::decode(data);
    let tag = PlatformTag::parse(&text);
    assert_eq!(PlatformTag::parse(&tag.to_string()), tag);
    assert_eq!(normalize_name(&normalize_name(&text)), normalize_name(&text));
    if let Some(release) = Release::parse(&text) {
        assert_eq!(Release::parse(&release.to_string()), Some(release));
    }
    for python in Cpython::from_compact(&text).into_iter().chain(Cpython::from_dotted(&text)) {
        assert_eq!(Cpython::from_dotted(&python.to_string()), Some(python));
    }
    let named = WheelName::parse(&text).map(|name| name.tags);
    for tags in named.into_iter().chain(Tags::union(text.lines())) {
        assert_eq!(tags.python_tags().len(), tags.pythons.len() * tags.abis.len());
        assert_eq!(Tags::parse(&tags.to_string()), Some(tags));
    }
}
