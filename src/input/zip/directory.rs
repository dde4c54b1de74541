//! Checks a zip's central directory before any member of it is trusted.

use zip::CompressionMethod;
use zip::read::ZipFileEntry;

use super::end::End;
use super::structure::Oddity;
use super::{Archive, entries, not_zip};
use crate::error::{Cause, damaged};
use crate::input::blob::Blob;
use crate::platform::Refuser;
use crate::text;

// TensorFlow's wheel has 19,000 members, the largest of 1.2 GB, and 1.8 GB in all.
pub const MOST_MEMBERS: usize = 500_000;
const MOST_NAME_BYTES: usize = 64 << 20;
const MOST_PATH_PARTS: usize = 128;
const MOST_MEMBER_BYTES: u64 = 16 << 30;
const MOST_TOTAL_BYTES: u64 = 64 << 30;

/// Without the name and the extra fields.
pub(super) const LOCAL_HEADER_BYTES: u64 = 30;

pub struct Member {
    pub name: String,
    pub size: u64,
    pub crc: u32,
    pub(super) deflated: bool,
    /// Its type and permissions on Unix.
    mode: u32,
    /// Its CRC and sizes follow its data, and are not in its own header.
    pub(super) has_descriptor: bool,
    /// Of its entry in the directory.
    pub(super) oddity: Option<Oddity>,
    /// The name as the directory spells it, where that is not `name`.
    raw_name: Option<Box<[u8]>>,
    pub(super) header_start: u64,
    pub packed_size: u64,
    /// The least end that its data can have. Only its local header knows the true one.
    end: u64,
}

impl Member {
    fn new(entry: &ZipFileEntry, raw_name: &[u8], oddity: Option<Oddity>) -> Result<Member, Cause> {
        let written = with_slashes(raw_name);
        let refusal = |fault: &str| format!("its member {written} {fault}");
        let (size, packed_size) = (entry.size(), entry.compressed_size());
        let method = entry.compression();
        if (written.starts_with('/') && written != "/") || written.get(1..3) == Some(":/") {
            return damaged(refusal("has an absolute path"));
        }
        let Some(name) = clean(&written) else {
            return damaged(refusal("has `..` in its path, which leads out of the wheel"));
        };
        if depth(&name) >= MOST_PATH_PARTS {
            let fault = format!("is nested over the limit of {MOST_PATH_PARTS} directories deep");
            return Err(Cause::OverLimit(refusal(&fault)));
        }
        if entry.encrypted() {
            return damaged(refusal("is encrypted"));
        }
        if method != CompressionMethod::STORE && method != CompressionMethod::DEFLATE {
            let fault = format!("has unsupported compression {method}");
            return damaged(refusal(&fault) + "; wheels are stored or deflated");
        }
        if size > MOST_MEMBER_BYTES {
            let fault = format!("unpacks to over the limit of {} GiB", MOST_MEMBER_BYTES >> 30);
            return Err(Cause::OverLimit(refusal(&fault)));
        }
        if method == CompressionMethod::STORE && size != packed_size {
            let fault = format!("is stored in {packed_size} bytes but claims {size}");
            return damaged(refusal(&fault));
        }
        let header_start = entry.header_start();
        let length = packed_size.saturating_add(LOCAL_HEADER_BYTES + raw_name.len() as u64);
        Ok(Member {
            mode: entry.external_attributes() >> 16,
            has_descriptor: entry.flags().is_using_data_descriptor(),
            oddity,
            raw_name: (raw_name != name.as_bytes()).then(|| raw_name.into()),
            name,
            size,
            crc: entry.crc32(),
            deflated: method == CompressionMethod::DEFLATE,
            header_start,
            packed_size,
            end: header_start.saturating_add(length),
        })
    }

    /// pip's test: a regular file that someone may run.
    pub(super) fn is_executable(&self) -> bool {
        self.mode & 0o170_000 == 0o100_000 && self.mode & 0o111 != 0
    }

    /// `unzip` makes a link of it; installers of wheels do not.
    pub fn is_link(&self) -> bool {
        self.mode & 0o170_000 == 0o120_000
    }

    pub fn is_directory(&self) -> bool {
        self.name.is_empty() || matches!(self.raw_name(), [.., b'/' | b'\\'])
    }

    pub fn raw_name(&self) -> &[u8] {
        self.raw_name.as_deref().unwrap_or(self.name.as_bytes())
    }
}

pub(super) fn read(bytes: Blob) -> Result<Archive, Cause> {
    let head = bytes.head(not_zip::HEAD_BYTES)?;
    let Some(end) = End::find(&bytes)? else { return Err(not_zip::cause(&head)) };
    let mut entries = list(&bytes, &end)?;
    entries.sort_unstable_by_key(|entry| entry.header_start);
    // Where a file is cut short, the last directory in it may be that of a zip that it holds.
    let lists_start = entries.first().is_some_and(|first| first.header_start == 0);
    if !lists_start && head.starts_with(b"PK\x03\x04") {
        return damaged("it is cut short, or its zip directory leaves members out");
    }
    if let Some([a, b]) = entries.array_windows().find(|[a, b]| a.end > b.header_start) {
        return damaged(format!("its members {} and {} overlap", a.name, b.name));
    }
    if let Some(last) = entries.last().filter(|last| last.end > end.directory.start) {
        return damaged(format!("it is cut short: the data of {} is not all there", last.name));
    }
    let mut oddity = end.oddity;
    if entries.len() as u64 != end.stated_count {
        oddity = Some(Oddity { by: Refuser::Uv, cause: "it has too many members to lack ZIP64" });
    }
    entries.sort_by(|a, b| a.name.cmp(&b.name));
    let (mut members, mut others) = (Vec::<Member>::with_capacity(entries.len()), Vec::new());
    for entry in entries {
        if entry.is_directory() {
            others.push(entry);
            continue;
        }
        if let Some(earlier) = members.pop_if(|last| last.name == entry.name) {
            if (earlier.crc, earlier.size, earlier.mode) != (entry.crc, entry.size, entry.mode) {
                return damaged(format!(
                    "it holds duplicate members named {} that differ, which uv refuses; build it \
                     again from a clean tree",
                    entry.name
                ));
            }
            // uv counts the .dist-info directories by their METADATA files.
            let is_metadata = depth(&entry.name) == 1 && entry.name.ends_with("-info/METADATA");
            let by = if is_metadata { Refuser::Uv } else { Refuser::Pypi };
            let twice = Oddity { by, cause: "the zip holds it twice" };
            others.push(Member { oddity: earlier.oddity.or(Some(twice)), ..earlier });
        }
        members.push(entry);
    }
    if let Some(file) = file_that_is_a_directory(&members) {
        return damaged(format!("its member {file} is both a file and a directory"));
    }
    Ok(Archive { bytes, members, others, directory_start: end.directory.start, oddity })
}

fn list(archive: &Blob, end: &End) -> Result<Vec<Member>, Cause> {
    let mut members = Vec::new();
    let (mut name_bytes, mut total) = (0, 0);
    entries::each(archive, end, |entry, raw_name, oddity| {
        let member = Member::new(entry, raw_name, oddity)?;
        // Every directory on the way is stored too, so deep names count for more.
        name_bytes += member.name.len() * depth(&member.name).div_ceil(16).max(1);
        if members.len() == MOST_MEMBERS || name_bytes > MOST_NAME_BYTES {
            let limit = MOST_NAME_BYTES >> 20;
            return Err(Cause::OverLimit(format!(
                "it is over the limit of {MOST_MEMBERS} members, or of {limit} MiB of names"
            )));
        }
        total += member.size;
        if total > MOST_TOTAL_BYTES {
            let limit = MOST_TOTAL_BYTES >> 30;
            return Err(Cause::OverLimit(format!("it unpacks to over the limit of {limit} GiB")));
        }
        members.push(member);
        Ok(())
    })?;
    Ok(members)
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

/// Old Windows tools wrote backslashes, and installers there take them as separators.
fn with_slashes(name: &[u8]) -> String {
    text::decode(name).replace('\\', "/")
}

/// The path from the archive's root. `None` if `..` leads above that.
fn clean(written: &str) -> Option<String> {
    // No part of a name is this root, as `with_slashes` leaves no backslash.
    let path = text::join("/\\", written.trim_start_matches('/'));
    let below_root = path.strip_prefix("/\\")?;
    Some(below_root.trim_start_matches('/').to_owned())
}

fn depth(name: &str) -> usize {
    name.bytes().filter(|&byte| byte == b'/').count()
}
