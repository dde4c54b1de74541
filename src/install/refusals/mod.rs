//! Why pip, uv or PyPI refuses a wheel, going by the source of each.
//!
//! `tools/installers` holds these rules to real pip and real uv.

mod entry_points;
mod layout;
mod metadata;
mod pypi;
mod requirement;

pub use layout::Collision;
pub use pypi::of_sdist;

use super::record;
use super::wheel::Reading;
use crate::input::Bundle;
use crate::platform::Refuser::{self, Pip, PipAndUv, Pypi, Uv};
use crate::platform::WheelName;

/// A quoted value is cut to this.
const MOST_SHOWN_BYTES: usize = 200;
/// Of one kind within one file, where each has its own cause.
const MOST_CAUSES: usize = 20;

/// The part of a distribution that must change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Part {
    Archive,
    /// The file name, with the name and version in the metadata.
    Name,
    /// Whose `.dist-info` directory it has.
    Project,
    DistInfo,
    Encoding,
    Field,
    Requirement,
    EntryPoint,
    Data,
    Path,
}

#[derive(Clone, Debug)]
pub struct Refusal {
    pub by: Refuser,
    pub part: Part,
    pub file: Option<String>,
    pub cause: String,
}

#[derive(Clone, Debug, Default)]
pub struct Refusals {
    pub found: Vec<Refusal>,
    /// Members whose directories exist only on Windows, as they are written with backslashes.
    pub with_backslashes: Vec<String>,
    /// Members with a character that no file on Windows may have.
    pub not_on_windows: Vec<String>,
    /// They matter where the file system ignores case.
    pub collisions: Vec<Collision>,
}

impl Refusals {
    fn add(&mut self, by: Refuser, part: Part, file: Option<&str>, cause: impl Into<String>) {
        let latest = self.found.iter().rev().take(MOST_CAUSES);
        let alike = latest.filter(|it| (it.by, it.part, it.file.as_deref()) == (by, part, file));
        if alike.count() < MOST_CAUSES {
            let file = file.map(str::to_owned);
            self.found.push(Refusal { by, part, file, cause: cause.into() });
        }
    }

    /// The text of a file in `.dist-info`. `by` is who refuses one that is not UTF-8.
    fn text(&mut self, bundle: &Bundle, file: &str, by: Refuser) -> Option<String> {
        // Damage is told when the members are read.
        let bytes = bundle.text(bundle.find(file)?).ok()?;
        let text = String::from_utf8(bytes);
        if text.is_err() {
            self.add(by, Part::Encoding, Some(file), "it is not in UTF-8");
        }
        text.ok()
    }
}

/// `name` is its file name, as written and parsed, where it has a valid one.
pub(super) fn of_wheel(
    bundle: &Bundle,
    name: Option<(&str, &WheelName)>,
    info: &str,
    reading: Reading,
) -> Refusals {
    let mut refusals = Refusals::default();
    let [metadata, wheel, record, entry_points] =
        ["METADATA", "WHEEL", "RECORD", "entry_points.txt"].map(|file| format!("{info}/{file}"));
    for file in [&metadata, &wheel, &record].into_iter().filter(|it| bundle.find(it).is_none()) {
        refusals.add(PipAndUv, Part::DistInfo, Some(file), "it is missing");
    }
    if let Some(text) = refusals.text(bundle, &metadata, Pip) {
        metadata::check(&text, &metadata, name.map(|(_, name)| name), &mut refusals);
        if reading == Reading::ForUpload && refusals.found.is_empty() {
            let has_license =
                |path: &str| bundle.find(&format!("{info}/licenses/{path}")).is_some();
            pypi::check_metadata(&text, &metadata, &has_license, &mut refusals);
            if let Some((_, name)) = name {
                pypi::check_wheel_name(name, &text, info, &mut refusals);
            }
        }
    }
    if let Some(text) = refusals.text(bundle, &wheel, PipAndUv) {
        metadata::check_wheel_version(&text, &wheel, &mut refusals);
    }
    if let Some(text) = refusals.text(bundle, &entry_points, PipAndUv) {
        entry_points::check(&text, &entry_points, &mut refusals);
    }
    if reading >= Reading::Whole
        && let Some(text) = refusals.text(bundle, &record, PipAndUv)
    {
        check_record(&text, &record, &mut refusals);
    }
    if let Some((written, name)) = name {
        metadata::check_file_name(written, name, &mut refusals);
    }
    if let Bundle::Zipped(archive) = bundle {
        layout::check(archive, name.map(|(_, name)| name), info, &mut refusals);
        pypi::check_ratio(archive, &mut refusals);
        let of_headers =
            if reading < Reading::Whole { Vec::new() } else { archive.oddities_as_stream() };
        for (member, oddity) in archive.oddities().chain(of_headers) {
            let file = member.map(|member| member.name.as_str()).filter(|name| !name.is_empty());
            refusals.add(oddity.by, Part::Archive, file, oddity.cause);
        }
    }
    refusals.found.retain(|refusal| refusal.by != Pypi || reading == Reading::ForUpload);
    refusals
}

fn check_record(text: &str, file: &str, refusals: &mut Refusals) {
    let blank_lines = ["\n\n", "\n\r", "\r\r"];
    if text.starts_with(['\n', '\r']) || blank_lines.iter().any(|blank| text.contains(blank)) {
        refusals.add(Pip, Part::DistInfo, Some(file), "it has a blank line");
    }
    let (mut columns, mut malformed) = (None, None);
    // A limit is told when the members are held to it.
    let _ = record::read(text.as_bytes(), |row| {
        let has_size = row.size.is_empty() || row.size.parse::<u64>().is_ok();
        if row.columns < 3 || row.columns != *columns.get_or_insert(row.columns) || !has_size {
            malformed.get_or_insert(row.line);
        }
    });
    if let Some(line) = malformed {
        let cause = format!("its line {line} is not a path, a hash and a size");
        refusals.add(Uv, Part::DistInfo, Some(file), cause);
    }
}

fn shown(value: &str) -> &str {
    &value[..value.floor_char_boundary(MOST_SHOWN_BYTES)]
}
