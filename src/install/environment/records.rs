//! What installers recorded about each package: `.dist-info` and `.egg-info`.

use super::{Trouble, TroubleKind, optional_text, read_file};
use crate::error::{Cause, invalid};
use crate::input::{Entry, Tree};
use crate::install::{Headers, Metadata, Script, record};
use crate::platform::{RequiresDist, Tags, normalize_name};
use crate::text::{file_name, join, parent};

#[derive(Default)]
pub(super) struct Record {
    /// The metadata directory or file.
    pub path: String,
    pub metadata: Metadata,
    pub tags: Option<Tags>,
    pub files: Vec<Recorded>,
    /// The top-level names that it is taken to own, for want of a sound list of files.
    pub top_names: Vec<String>,
    pub troubles: Vec<Trouble>,
}

pub(super) struct Recorded {
    /// Absolute.
    pub path: String,
    /// 0 where it is not recorded.
    pub size: u64,
    /// `ALGORITHM=DIGEST`, or empty.
    pub hash: String,
}

impl Recorded {
    pub fn at(path: String) -> Recorded {
        Recorded { path, size: 0, hash: String::new() }
    }
}

fn missing() -> TroubleKind {
    TroubleKind::DamagedRecord("it is missing".into())
}

impl Record {
    pub fn read(tree: &dyn Tree, path: &str, entry: &Entry) -> Record {
        let mut record = Record { path: path.to_owned(), ..Record::default() };

        if path.ends_with(".egg-info") {
            let file = if *entry == Entry::File { path.into() } else { format!("{path}/PKG-INFO") };
            record.read_metadata(tree, file);
            record.read_egg_lists(tree);
        } else {
            record.read_metadata(tree, format!("{path}/METADATA"));
            record.read_wheel_lists(tree);
        }
        record.metadata.scripts = Script::all(&record.text(tree, "entry_points.txt"));
        if record.files.is_empty() || !record.troubles.is_empty() {
            record.top_names =
                record.text(tree, "top_level.txt").lines().map(normalize_name).collect();
            record.top_names.push(normalize_name(&record.metadata.name));
        }
        record
    }

    fn text(&self, tree: &dyn Tree, name: &str) -> String {
        optional_text(tree, &format!("{}/{name}", self.path))
    }

    fn read_metadata(&mut self, tree: &dyn Tree, path: String) {
        match read_file(tree, &path) {
            Ok(Some(bytes)) => self.metadata = Metadata::parse(&bytes),
            Ok(None) => self.troubles.push(Trouble::new(path, missing())),
            Err(cause) => self.troubles.push(Trouble::new(path, TroubleKind::unreadable(cause))),
        }
        if self.metadata.name.is_empty() {
            let stem = file_name(&self.path).rsplit_once('.').unwrap_or_default().0;
            let mut parts = stem.split('-').map(str::to_owned);
            self.metadata.name = parts.next().unwrap_or_default();
            self.metadata.version = parts.next().unwrap_or_default();
        }
    }

    fn read_wheel_lists(&mut self, tree: &dyn Tree) {
        self.tags = Tags::union(Headers::parse(self.text(tree, "WHEEL").as_bytes()).all("Tag"));
        let path = format!("{}/RECORD", self.path);
        let trouble = match read_file(tree, &path) {
            Ok(Some(bytes)) => {
                self.read_rows(&bytes).map(|cause| TroubleKind::DamagedRecord(cause.to_string()))
            }
            // System package managers leave it out on purpose, so that pip does not uninstall.
            Ok(None) => matches!(self.text(tree, "INSTALLER").trim(), "pip" | "uv").then(missing),
            Err(cause) => Some(TroubleKind::unreadable(cause)),
        };
        self.troubles.extend(trouble.map(|kind| Trouble::new(path, kind)));
    }

    /// Takes every sound row, and tells what is wrong with the first other one.
    fn read_rows(&mut self, bytes: &[u8]) -> Option<Cause> {
        let mut malformed = None;
        let read = record::read(bytes, |row| {
            if row.columns == 3 {
                let (path, size) = (join(parent(&self.path), &row.path), row.size.parse());
                self.files.push(Recorded { path, size: size.unwrap_or(0), hash: row.hash });
            } else {
                malformed.get_or_insert(row.line);
            }
        });
        match (malformed, read) {
            (Some(line), _) => Some(invalid!("line {line} is not a path, a hash and a size")),
            (_, Err(cause)) => Some(cause),
            _ => self.files.is_empty().then(|| invalid!("it is empty")),
        }
    }

    fn read_egg_lists(&mut self, tree: &dyn Tree) {
        let listed = self.text(tree, "installed-files.txt");
        self.files = listed.lines().map(|line| Recorded::at(join(&self.path, line))).collect();
        let text = self.text(tree, "requires.txt");
        let lines = text.lines().filter(|line| line.starts_with(char::is_alphanumeric));
        let fields: String = lines.map(|line| format!("Requires-Dist: {line}\n")).collect();
        if self.metadata.requires.is_empty() {
            self.metadata.requires = Metadata::parse(fields.as_bytes()).requires;
            // The sections that follow are for extras and markers.
            let main = text.lines().take_while(|line| line.starts_with(char::is_alphanumeric));
            self.metadata.requirements = main.map(RequiresDist::new).collect();
        }
    }
}
