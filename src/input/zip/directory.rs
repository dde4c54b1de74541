//! Checks a zip's central directory before any member of it is trusted.

use zip::CompressionMethod;
use zip::read::ZipFileEntry;

use super::end::End;
use super::{entries, not_zip};
use crate::error::{Cause, damaged};
use crate::input::blob::Blob;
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
    /// Whether installers let it be run.
    pub(super) is_executable: bool,
    /// `unzip` makes a link of it; installers of wheels do not.
    pub is_link: bool,
    /// The name as the directory spells it, where that is not `name`.
    raw_name: Option<Box<[u8]>>,
    pub(super) header_start: u64,
    pub packed_size: u64,
    /// The least end that its data can have. Only its local header knows the true one.
    end: u64,
}

impl Member {
    fn new(entry: &ZipFileEntry, raw_name: &[u8]) -> Result<Member, Cause> {
        let written = with_slashes(raw_name);
        let refusal = |fault: &str| format!("its member {written} {fault}");
        let (size, packed_size) = (entry.size(), entry.compressed_size());
        let method = entry.compression();
        if written.starts_with('/') || written.get(1..3) == Some(":/") {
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
        // pip's test: a regular file that someone may run.
        let mode = entry.external_attributes() >> 16;
        Ok(Member {
            is_executable: mode & 0o170_000 == 0o100_000 && mode & 0o111 != 0,
            is_link: mode & 0o170_000 == 0o120_000,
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

    pub(super) fn raw_name(&self) -> &[u8] {
        self.raw_name.as_deref().unwrap_or(self.name.as_bytes())
    }
}

/// The files, sorted by name.
pub(super) fn read(archive: &Blob) -> Result<Vec<Member>, Cause> {
    let head = archive.head(not_zip::HEAD_BYTES)?;
    let Some(end) = End::find(archive)? else { return Err(not_zip::cause(&head)) };
    let (mut members, lists_start) = list(archive, &end)?;
    // Where a file is cut short, the last directory in it may be that of a zip that it holds.
    if !lists_start && head.starts_with(b"PK\x03\x04") {
        return damaged("it is cut short, or its zip directory leaves members out");
    }
    members.sort_unstable_by_key(|member| member.header_start);
    if let Some([a, b]) = members.array_windows().find(|[a, b]| a.end > b.header_start) {
        return damaged(format!("its members {} and {} overlap", a.name, b.name));
    }
    if let Some(last) = members.last().filter(|last| last.end > end.directory.start) {
        return damaged(format!("it is cut short: the data of {} is not all there", last.name));
    }
    members.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    if let Some([twice, _]) = members.array_windows().find(|[a, b]| a.name == b.name) {
        return damaged(format!("it holds duplicate members named {}", twice.name));
    }
    if let Some(file) = file_that_is_a_directory(&members) {
        return damaged(format!("its member {file} is both a file and a directory"));
    }
    Ok(members)
}

/// The files, and whether some entry lies at the archive's first byte.
fn list(archive: &Blob, end: &End) -> Result<(Vec<Member>, bool), Cause> {
    let mut members = Vec::new();
    let (mut seen, mut name_bytes, mut total) = (0, 0, 0);
    let mut lists_start = false;
    entries::each(archive, end, |entry, raw_name| {
        let member = Member::new(entry, raw_name)?;
        seen += 1;
        // Every directory on the way is stored too, so deep names count for more.
        name_bytes += member.name.len() * depth(&member.name).div_ceil(16).max(1);
        if seen > MOST_MEMBERS || name_bytes > MOST_NAME_BYTES {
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
        lists_start |= member.header_start == 0;
        let is_directory = member.name.is_empty() || matches!(raw_name, [.., b'/' | b'\\']);
        if !is_directory {
            members.push(member);
        }
        Ok(())
    })?;
    Ok((members, lists_start))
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

/// The path from the archive's root. `None` if it has `..`, which installers do not resolve.
fn clean(written: &str) -> Option<String> {
    if written.contains("..") && written.split('/').any(|part| part == "..") {
        return None;
    }
    let mut path = text::join("", written);
    if !path.is_empty() {
        path.remove(0);
    }
    Some(path)
}

fn depth(name: &str) -> usize {
    name.bytes().filter(|&byte| byte == b'/').count()
}
