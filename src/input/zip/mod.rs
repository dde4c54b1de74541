//! Zip archives: a directory that is checked before it is trusted, and members read in place.

mod impostor;
mod leap;

use std::fs::File;
use std::io::{
    BufReader, Read, {self},
};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use flate2::bufread::DeflateDecoder;
use leap::Deflated;
use rawzip::{
    CompressionMethod, FileReader, RangeReader, ReaderAt, ZipArchive, ZipArchiveEntryWayfinder,
    ZipFileHeaderRecord, ZipLocator,
};

use crate::binary::{Budget, Content};
use crate::error::Cause;
use crate::input::{Stream, Window};
use crate::text;

// TensorFlow's wheel has 19,000 members, the largest of 1.2 GB, and 1.8 GB in all.
pub const MOST_MEMBERS: usize = 500_000;
const MOST_NAME_BYTES: usize = 64 << 20;
const MOST_PATH_PARTS: usize = 128;
const MOST_MEMBER_BYTES: u64 = 16 << 30;
const MOST_TOTAL_BYTES: u64 = 64 << 30;
/// A deflated wheel inside an artifact cannot be read in place, so it is held in memory.
const MOST_NESTED_BYTES: u64 = 2 << 30;
const LOCAL_HEADER_BYTES: u64 = 30;

type Bytes = Arc<dyn ReaderAt + Send + Sync>;

fn refused<T>(cause: String) -> Result<T, Cause> {
    Err(Cause::Damaged(cause))
}

pub struct Archive {
    zip: ZipArchive<Bytes>,
    /// Files only, sorted by name.
    pub members: Vec<Member>,
}

/// How the tables of a large deflated member are reached.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// Leaping over its middle, where that can be done.
    Quick,
    /// From its first byte, as an installer reads it.
    InOrder,
}

pub struct Member {
    pub name: String,
    pub size: u64,
    pub crc: u32,
    deflated: bool,
    place: ZipArchiveEntryWayfinder,
    /// From its local header to the least end that its data can have.
    extent: Range<u64>,
}

impl Archive {
    pub fn open(path: &Path) -> Result<Archive, Cause> {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        Archive::new(Arc::new(FileReader::from(file)), size)
    }

    /// An archive that is itself a member, such as a wheel in a CI artifact.
    pub fn nested(&self, member: &Member) -> Result<Archive, Cause> {
        if !member.deflated {
            let part = Part { whole: self.zip.get_ref().clone(), range: self.data_range(member)? };
            return Archive::new(Arc::new(part), member.size);
        }
        if member.size > MOST_NESTED_BYTES {
            let limit = MOST_NESTED_BYTES >> 30;
            return refused(format!(
                "it is compressed inside a zip and over the limit of {limit} GiB; unzip it first"
            ));
        }
        let (mut reader, mut bytes) = (self.reader(member)?.take(member.size), Vec::new());
        reader.by_ref().take(impostor::HEAD_BYTES).read_to_end(&mut bytes)?;
        if !bytes.starts_with(b"PK") {
            return refused(impostor::describe(&bytes).to_owned());
        }
        bytes.try_reserve_exact(member.size as usize).map_err(io::Error::from)?;
        reader.read_to_end(&mut bytes)?;
        let size = bytes.len() as u64;
        Archive::new(Arc::new(bytes), size)
    }

    fn new(bytes: Bytes, size: u64) -> Result<Archive, Cause> {
        let mut buffer = vec![0; rawzip::RECOMMENDED_BUFFER_SIZE * 4];
        let mut head = vec![0; size.min(impostor::HEAD_BYTES) as usize];
        bytes.read_exact_at(&mut head, 0)?;
        let Ok(zip) = ZipLocator::new().locate_in_reader(bytes, &mut buffer, size) else {
            return refused(impostor::describe(&head).to_owned());
        };
        let (mut members, lists_start) = list(&zip, &mut buffer)?;
        // Where a file is cut short, the last directory in it may be that of a zip that it holds.
        if !lists_start && head.starts_with(b"PK\x03\x04") {
            return refused("it is cut short, or its zip directory leaves members out".to_owned());
        }
        members.sort_unstable_by_key(|member| member.extent.start);
        if let Some([a, b]) = members.array_windows().find(|[a, b]| a.extent.end > b.extent.start) {
            return refused(format!("its members {} and {} overlap", a.name, b.name));
        }
        if let Some(last) = members.last().filter(|last| last.extent.end > zip.directory_offset()) {
            return refused(format!("it is cut short: the data of {} is not all there", last.name));
        }
        members.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        if let Some([twice, _]) = members.array_windows().find(|[a, b]| a.name == b.name) {
            return refused(format!("it holds duplicate members named {}", twice.name));
        }
        if let Some(file) = file_that_is_a_directory(&members) {
            return refused(format!("its member {file} is both a file and a directory"));
        }
        Ok(Archive { zip, members })
    }

    /// Whether the header before the data names the same file. Installers refuse it otherwise.
    pub fn is_named_alike(&self, member: &Member) -> io::Result<bool> {
        let (bytes, name_start) = (self.zip.get_ref(), member.extent.start + LOCAL_HEADER_BYTES);
        let mut length = [0; 2];
        bytes.read_exact_at(&mut length, name_start - 4)?;
        let mut name = vec![0; u16::from_le_bytes(length).into()];
        bytes.read_exact_at(&mut name, name_start)?;
        Ok(parts(&with_slashes(&name)).join("/") == member.name)
    }

    fn data_range(&self, member: &Member) -> io::Result<Range<u64>> {
        let entry = self.zip.get_entry(member.place).map_err(|error| {
            io::Error::new(
                io::ErrorKind::InvalidData,
                format!("its zip header is damaged: {error}"),
            )
        })?;
        let (start, end) = entry.compressed_data_range();
        Ok(start..end)
    }

    pub fn reader(&self, member: &Member) -> io::Result<Box<dyn Read + '_>> {
        Ok(self.reader_of(member, self.data_range(member)?))
    }

    fn reader_of(&self, member: &Member, range: Range<u64>) -> Box<dyn Read + '_> {
        let capacity = (range.end - range.start).clamp(1, 64 << 10) as usize;
        let raw = RangeReader::new(self.zip.get_ref(), range);
        match member.deflated {
            true => Box::new(DeflateDecoder::new(BufReader::with_capacity(capacity, raw))),
            false => Box::new(raw),
        }
    }

    pub fn content(&self, member: &Member, budget: &Budget, reading: Reading) -> Content {
        let content = if member.deflated {
            self.deflated_content(member, budget, reading)
        } else {
            let window =
                self.data_range(member).map(|range| Window::new(self.zip.get_ref(), range));
            window.map(|mut window| Content::read(&mut window, budget))
        };
        content.unwrap_or_else(|error| Content::from_io_error(&error))
    }

    fn deflated_content(
        &self,
        member: &Member,
        budget: &Budget,
        reading: Reading,
    ) -> io::Result<Content> {
        let packed = self.data_range(member)?;
        let deflated = Deflated { file: self.zip.get_ref(), packed, size: member.size };
        let leap = |unwanted| deflated.leap(unwanted);
        let from_start = || self.reader_of(member, deflated.packed.clone());
        let rewind = |reader: &mut _| {
            *reader = from_start();
            Ok(())
        };
        let mut stream = Stream::new(from_start(), member.size, rewind)
            .leaping((reading == Reading::Quick).then_some(&leap));
        let content = Content::read(&mut stream, budget);
        // A false size would shift all that follows a leap, so only a sound result is believed.
        if stream.has_leapt && !names_its_libraries(&content) {
            drop(stream);
            return self.deflated_content(member, budget, Reading::InOrder);
        }
        Ok(content)
    }
}

/// True only if the dynamic table and the strings were both read from their right places.
fn names_its_libraries(content: &Content) -> bool {
    let needed = content.elf().map_or(&[][..], |elf| &elf.dynamic.needed);
    !needed.is_empty() && needed.iter().all(|name| name.contains(".so"))
}

/// `members` are sorted by name.
fn file_that_is_a_directory(members: &[Member]) -> Option<&str> {
    // Whatever lies below a name follows it, though not at once: `a.py` sorts before `a/b`.
    let prefixes = members.array_windows().filter(|[a, b]| b.name.starts_with(&a.name));
    prefixes.map(|[file, _]| file.name.as_str()).find(|name| {
        let directory = format!("{name}/");
        let next = members.get(members.partition_point(|member| member.name < directory));
        next.is_some_and(|member| member.name.starts_with(&directory))
    })
}

/// The files, and whether some entry lies at the archive's first byte.
fn list(zip: &ZipArchive<Bytes>, buffer: &mut [u8]) -> Result<(Vec<Member>, bool), Cause> {
    let damaged = |error| Cause::Damaged(format!("its zip directory is damaged: {error}"));
    let (mut members, mut seen, mut name_bytes, mut total) = (Vec::new(), 0, 0, 0);
    let mut lists_start = false;
    let mut entries = zip.entries(buffer);
    while let Some(record) = entries.next_entry().map_err(damaged)? {
        seen += 1;
        let member = member(&record)?;
        // Every directory on the way is stored too, so deep names count for more.
        name_bytes += member.name.len() * member.name.matches('/').count().div_ceil(16).max(1);
        total += member.size;
        lists_start |= member.extent.start == 0;
        if seen > MOST_MEMBERS || name_bytes > MOST_NAME_BYTES {
            return refused(format!(
                "it is over the limit of {MOST_MEMBERS} members, or of {} MiB of names",
                MOST_NAME_BYTES >> 20
            ));
        }
        if total > MOST_TOTAL_BYTES {
            return refused(format!(
                "it unpacks to over the limit of {} GiB",
                MOST_TOTAL_BYTES >> 30
            ));
        }
        if !record.is_dir()
            && !record.file_path().as_bytes().ends_with(b"\\")
            && !member.name.is_empty()
        {
            members.push(member);
        }
    }
    // Writers without ZIP64 let the count wrap around.
    if seen as u16 != zip.entries_hint() as u16 && zip.entries_hint() != 0xffff {
        return refused(format!(
            "its zip directory is damaged: it lists {seen} of {} members",
            zip.entries_hint()
        ));
    }
    Ok((members, lists_start))
}

/// Old Windows tools wrote backslashes, and installers there take them as separators.
fn with_slashes(name: &[u8]) -> String {
    text::decode(name).replace('\\', "/")
}

fn parts(path: &str) -> Vec<&str> {
    path.split('/').filter(|part| !matches!(*part, "" | ".")).collect()
}

fn member(record: &ZipFileHeaderRecord<'_>) -> Result<Member, Cause> {
    let path = record.file_path();
    let written = with_slashes(path.as_bytes());
    let parts = parts(&written);
    let (size, packed) = (record.uncompressed_size_hint(), record.compressed_size_hint());
    let method = record.compression_method();
    let fault = if written.starts_with('/') || written.get(1..3) == Some(":/") {
        "has an absolute path".to_owned()
    } else if parts.contains(&"..") {
        "has `..` in its path, which leads out of the wheel".to_owned()
    } else if parts.len() > MOST_PATH_PARTS {
        format!("is nested over the limit of {MOST_PATH_PARTS} directories deep")
    } else if record.flags().is_encrypted() {
        "is encrypted".to_owned()
    } else if method != CompressionMethod::STORE && method != CompressionMethod::DEFLATE {
        format!("has unsupported compression {method}; wheels are stored or deflated")
    } else if size > MOST_MEMBER_BYTES {
        format!("unpacks to over the limit of {} GiB", MOST_MEMBER_BYTES >> 30)
    } else if method == CompressionMethod::STORE && size != packed {
        format!("is stored in {packed} bytes but claims {size}")
    } else {
        let start = record.local_header_offset();
        let length = packed.saturating_add(LOCAL_HEADER_BYTES + path.len() as u64);
        return Ok(Member {
            name: parts.join("/"),
            size,
            crc: record.crc32(),
            deflated: method == CompressionMethod::DEFLATE,
            place: record.wayfinder(),
            extent: start..start.saturating_add(length),
        });
    };
    refused(format!("its member {written} {fault}"))
}

/// A range of a file, as a file of its own.
struct Part {
    whole: Bytes,
    range: Range<u64>,
}

impl ReaderAt for Part {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let start = self.range.start.saturating_add(offset).min(self.range.end);
        let length = (self.range.end - start).min(buffer.len() as u64) as usize;
        self.whole.read_at(&mut buffer[..length], start)
    }
}
