//! What must hold for any bytes given to our parsers. The fuzz targets and the seeded property
//! tests share these checks; neither is part of a normal build.

mod log;
mod machine;
mod macho;
mod pe;
#[cfg(test)]
mod tests;
mod zip;

pub use log::log;
pub use machine::{image, loader_cache, snapshot};
pub use macho::macho;
pub use pe::pe;
pub use zip::{skip, zip};

use crate::binary::Budget;
use crate::binary::testing::describe;
use crate::input::Stream;
use crate::platform::{Cpython, PlatformTag, Release, Tags, WheelName, normalize_name};

/// A slice and a stream give the same answer, and every accessor of it works.
pub fn elf(data: &[u8]) {
    let direct = crate::binary::contents::read_installed(&mut &data[..], &Budget::for_wheel());
    let mut stream = Stream::new(data, data.len() as u64, |reader: &mut &[u8]| {
        *reader = data;
        Ok(())
    });
    // With nothing kept from the start, small files take the paths that large ones do.
    if data.len() % 2 == 1 {
        crate::binary::Source::keep(&mut stream, Vec::new());
    }
    let (streamed, _) = crate::binary::contents::read_whole(&mut stream, &Budget::for_wheel());
    assert_eq!(describe(&direct), describe(&streamed));
}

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
