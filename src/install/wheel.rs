//! One wheel: its tags and metadata, what each member is, and where an installer puts it.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::environment::path_line;
use super::metadata::MOST_FIELDS;
use super::module::held_to_name;
use super::refusals::{self, Refusals};
use super::verify::{Mismatch, Record};
use super::{Headers, Metadata, NativeFile, Package, Place, Script};
use crate::binary::{Budget, Content};
use crate::error::{Cause, invalid};
use crate::index::Remote;
use crate::input::{Archive, Bundle, Damage, MOST_BYTES_AT_ONCE, MemoryTree, Node, beside};
use crate::platform::{Cpython, Platform, Tags, WheelName, normalize_name};
use crate::python::{Obstacle, PythonCode, SourceFile};
use crate::text;

/// The environment that wheels are laid into. No real directory is expected to have this name.
pub const PREFIX: &str = "/<environment>";

/// How much of a wheel is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reading {
    /// As the next, but the functions of a large package are taken to compile.
    Quick,
    /// Metadata, Python source, small binaries, and the tables of large ones.
    InPart,
    /// Every member, against its CRC.
    #[default]
    Whole,
    /// Against its hash in `RECORD` as well.
    Verified,
    /// Against the rules of PyPI as well.
    ForUpload,
}

impl Reading {
    /// No installer takes an unpacked wheel, whose `.dist-info` may be completed when it is packed.
    fn asks_installers(self, bundle: &Bundle) -> bool {
        matches!(bundle, Bundle::Zipped(_)) || self >= Reading::Verified
    }
}

#[derive(Clone)]
pub struct Wheel {
    /// What it promises: the file name's tags, as installers go by those, or else `WHEEL`'s.
    pub tags: Tags,
    pub declared_tags: Option<Tags>,
    /// Its file name is not one that an installer accepts.
    pub renamed: bool,
    /// It was read in part at the user's wish.
    pub is_quick: bool,
    pub refusals: Refusals,
    pub root_is_purelib: bool,
    pub metadata: Metadata,
    pub mismatches: Vec<Mismatch>,
    pub(super) bundle: Arc<Bundle>,
    pub(super) nodes: Vec<Node>,
    pub(super) code: PythonCode,
}

impl Wheel {
    /// A wheel on disk, zipped or unpacked.
    pub fn open(path: &Path, reading: Reading) -> Result<Wheel, Cause> {
        if path.is_dir() {
            return Wheel::read(Bundle::unpacked(path)?, None, reading);
        }
        Wheel::read(Bundle::Zipped(Archive::open(path)?), Some(&text::name_of(path)), reading)
    }

    /// A wheel on a server. The outer error is the server's, and the inner one the wheel's.
    ///
    /// It is downloaded whole only to be verified.
    pub fn fetch(remote: &Remote, reading: Reading) -> Result<Result<Wheel, Cause>, Cause> {
        let is_whole = reading >= Reading::Verified;
        let read = |archive| {
            let reading = if is_whole { reading } else { reading.min(Reading::InPart) };
            Wheel::read(Bundle::Zipped(archive), Some(&remote.link.file), reading)
        };
        remote.read(is_whole, read, Wheel::has_damage)
    }

    pub fn has_damage(&self) -> bool {
        let is_damaged =
            |node: &Node| matches!(node, Node::File { content: Content::Damaged(_), .. });
        self.nodes.iter().any(is_damaged)
    }

    /// `file_name` is `None` for an unpacked wheel.
    pub fn read(bundle: Bundle, file_name: Option<&str>, reading: Reading) -> Result<Wheel, Cause> {
        Wheel::read_and(bundle, file_name, reading, |code| {
            if reading >= Reading::Whole {
                code.summarise_all();
            }
            code.may_open_libraries();
        })
    }

    pub(super) fn read_and(
        bundle: Bundle,
        file_name: Option<&str>,
        reading: Reading,
        meanwhile: impl Fn(&PythonCode) + Sync,
    ) -> Result<Wheel, Cause> {
        let name = file_name.and_then(WheelName::parse);
        let info = dist_info(&bundle, name.as_ref());
        let info = info.or_else(|| name.as_ref().and(dist_info_without_wheel(&bundle)));
        let info = info.ok_or_else(|| {
            invalid!("it is a zip archive but not a wheel: it has no .dist-info/WHEEL")
        })?;
        let headers = read_headers(&bundle, &format!("{info}/WHEEL"))?;
        let mut metadata =
            Metadata::from_headers(&read_headers(&bundle, &format!("{info}/METADATA"))?);
        if metadata.name.is_empty() {
            let stem = info.rsplit_once('.').map_or("", |(stem, _)| stem);
            let (name, version) = stem.rsplit_once('-').unwrap_or((stem, ""));
            (metadata.name, metadata.version) = (name.to_owned(), version.to_owned());
        }
        let entry_points = bundle.find(&format!("{info}/entry_points.txt"));
        let entry_points = entry_points.and_then(|index| bundle.text(index).ok());
        metadata.scripts = Script::all(&text::of_file(&entry_points.unwrap_or_default()));
        let declared_tags = Tags::union(headers.all("Tag"));
        // A suffix such as `_copy` leaves a well-formed name, but for a platform that is none.
        let name = name.filter(|name| {
            names_a_platform(&name.tags) || !declared_tags.as_ref().is_some_and(names_a_platform)
        });
        let renamed = file_name.is_some() && name.is_none();
        let tags = (name.as_ref().map(|name| name.tags.clone()).or_else(|| declared_tags.clone()))
            .ok_or_else(|| invalid!("neither its file name nor its WHEEL file holds valid tags"))?;

        let budget = Budget::for_wheel();
        let bundle = Arc::new(bundle);
        let code = python_code(bundle.clone(), reading);
        let read_members = || read_members(&bundle, &info, reading, &budget);
        // These are done while the largest member is being read.
        let read_texts = || {
            meanwhile(&code);
            if !reading.asks_installers(&bundle) {
                return Refusals::default();
            }
            refusals::of_wheel(&bundle, file_name.zip(name.as_ref()), &info, reading)
        };
        let ((nodes, mismatches), refusals) = rayon::join(read_members, read_texts);
        require_read(&bundle, &nodes, &budget)?;
        let root_is_purelib =
            headers.get("Root-Is-Purelib").is_some_and(|value| value.eq_ignore_ascii_case("true"));
        Ok(Wheel {
            tags,
            declared_tags,
            renamed,
            is_quick: reading == Reading::Quick,
            refusals,
            root_is_purelib,
            metadata,
            mismatches,
            bundle,
            nodes,
            code,
        })
    }

    /// Of all its members.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.bundle.indices().map(|index| self.bundle.name(index))
    }

    /// The directories of its own that its `.pth` files put on `sys.path`.
    pub fn directories_on_path(&self, site_packages: &str) -> Vec<String> {
        /// Real wheels have one or two. Past this, modules are named from site-packages.
        const MOST_DIRECTORIES: usize = 64;
        let is_path_file = |&index: &usize| {
            let name = self.bundle.name(index);
            name.ends_with(".pth")
                && text::parent(&installed_place(name, site_packages, "").0) == site_packages
        };
        let mut directories = Vec::new();
        for index in self.bundle.indices().filter(is_path_file).take(MOST_DIRECTORIES) {
            let source = text::of_file(&self.bundle.text(index).unwrap_or_default());
            let named = source.lines().filter_map(path_line).take(MOST_DIRECTORIES);
            directories
                .extend(named.map(|line| text::join(site_packages, &line.replace('\\', "/"))));
        }
        directories.retain(|directory| text::is_within(directory, site_packages));
        directories.truncate(MOST_DIRECTORIES);
        directories
    }

    /// Lays the members into a tree as an installer would.
    pub fn install(&self, site_packages: &str, tree: &mut MemoryTree) -> Package {
        let mut files = Vec::new();
        for (index, node) in self.nodes.iter().enumerate() {
            let name = self.bundle.name(index);
            let (path, place) = installed_place(name, site_packages, &self.metadata.name);
            tree.insert(&path, node.clone());
            let Node::File { content, .. } = node else { continue };
            // Pure wheels carry stand-ins for their tests, and unknown platforms have other formats.
            let content = match self.tags.are_for_known_systems() {
                true => held_to_name(name, content.clone()),
                false if matches!(content, Content::Placeholder(_)) => continue,
                false => content.clone(),
            };
            if content.is_native_code(name) {
                files.push(NativeFile { name: name.to_owned(), path, place, content });
            }
        }
        Package {
            metadata: self.metadata.clone(),
            files,
            code: self.code.clone(),
            lost: Vec::new(),
        }
    }
}

/// What each member is, and how the members differ from `RECORD`.
fn read_members(
    bundle: &Bundle,
    info: &str,
    reading: Reading,
    budget: &Budget,
) -> (Vec<Node>, Vec<Mismatch>) {
    if reading < Reading::Whole {
        return (bundle.each(|index| bundle.node(index, budget)), Vec::new());
    }
    let name = format!("{info}/RECORD");
    let read_record =
        || if reading.asks_installers(bundle) { Record::read(bundle, &name) } else { Ok(None) };
    let read_all =
        |record: Option<&Record>| bundle.each(|at| read_member(bundle, at, record, budget));
    let (members, record) = if reading >= Reading::Verified {
        let record = read_record();
        (read_all(record.as_ref().ok().and_then(Option::as_ref)), record)
    } else {
        rayon::join(|| read_all(None), read_record)
    };
    let (nodes, mismatches): (Vec<_>, Vec<_>) = members.into_iter().unzip();
    let mut mismatches: Vec<Mismatch> = mismatches.into_iter().flatten().collect();
    match record {
        Ok(record) => mismatches.extend(record.into_iter().flat_map(|record| record.absent)),
        Err(cause) => mismatches.push(Mismatch { file: name, cause: cause.to_string() }),
    }
    (nodes, mismatches)
}

/// With a `record`, it is hashed too.
fn read_member(
    bundle: &Bundle,
    index: usize,
    record: Option<&Record>,
    budget: &Budget,
) -> (Node, Option<Mismatch>) {
    let mut read = None;
    let mut show = |hash: &mut (dyn FnMut(&[u8]) + Send)| {
        // One large member can outlast all the others, so an idle thread hashes it.
        read = Some(match bundle.size(index) > MOST_BYTES_AT_ONCE {
            true => beside(hash, |watcher| bundle.read_whole(index, budget, Some(watcher))),
            false => bundle.read_whole(index, budget, Some(hash)),
        });
    };
    let cause = record.and_then(|record| record.mismatch(bundle, index, &mut show));
    match read.unwrap_or_else(|| bundle.read_whole(index, budget, None)) {
        Ok(node) => {
            let file = || bundle.name(index).to_owned();
            (node, cause.map(|cause| Mismatch { file: file(), cause: cause.to_owned() }))
        }
        Err(Damage { cause, by }) => {
            let cause = format!("{cause}, so {} the wheel", by.refuses());
            (Node::file(Content::Damaged(cause)), None)
        }
    }
}

fn read_headers(bundle: &Bundle, name: &str) -> Result<Headers, Cause> {
    let bytes = bundle.find(name).map_or(Ok(Vec::new()), |index| bundle.text(index));
    let bytes =
        bytes.map_err(|error| Cause::from(error).within(format!("{name} cannot be read")))?;
    let headers = Headers::parse(&bytes);
    if headers.is_over_limit() {
        return Err(Cause::OverLimit(format!("{name} is over the limit of {MOST_FIELDS} fields")));
    }
    Ok(headers)
}

fn names_a_platform(tags: &Tags) -> bool {
    tags.platforms.iter().any(|tag| tag.platform != Platform::Unknown)
}

fn require_read(bundle: &Bundle, nodes: &[Node], budget: &Budget) -> Result<(), Cause> {
    // No member is named for this: which one exhausts the budget depends on the threads.
    budget.spend(0)?;
    for (index, node) in nodes.iter().enumerate() {
        if let Node::File {
            content: Content::OverLimit(cause) | Content::Unreadable(cause), ..
        } = node
        {
            return Err(invalid!("its member {} was not read: {cause}", bundle.name(index)));
        }
    }
    Ok(())
}

pub fn site_packages(python: Option<Cpython>) -> String {
    let version = python.map_or("3".to_owned(), |python| python.to_string());
    format!("{PREFIX}/lib/python{version}/site-packages")
}

/// The scheme (`purelib`, `scripts`, ...) of a member under `.data/`, and its path below that.
pub fn data_scheme(name: &str) -> Option<(&str, &str)> {
    let (top, rest) = name.split_once('/')?;
    rest.split_once('/').filter(|_| top.ends_with(".data"))
}

pub(super) fn installed_place(name: &str, site_packages: &str, project: &str) -> (String, Place) {
    match data_scheme(name) {
        Some(("purelib" | "platlib", rest)) => {
            (format!("{site_packages}/{rest}"), Place::Importable)
        }
        Some(("scripts", rest)) => (format!("{PREFIX}/bin/{rest}"), Place::Script),
        Some(("data", rest)) if rest.starts_with("bin/") => {
            (format!("{PREFIX}/{rest}"), Place::Script)
        }
        Some(("data", rest)) => (format!("{PREFIX}/{rest}"), Place::Elsewhere),
        Some(("headers", rest)) => (format!("{PREFIX}/include/{project}/{rest}"), Place::Elsewhere),
        _ => (format!("{site_packages}/{name}"), Place::Importable),
    }
}

/// The top-level `.dist-info` with a `WHEEL` file; of several, the one that the name points to.
pub fn dist_info(bundle: &Bundle, name: Option<&WheelName>) -> Option<String> {
    let directories =
        bundle.indices().filter_map(|index| bundle.name(index).strip_suffix("/WHEEL"));
    let directories = directories.filter(|directory| {
        !directory.contains('/') && directory.to_ascii_lowercase().ends_with(".dist-info")
    });
    let project = name.map(|name| normalize_name(&name.name) + "-").unwrap_or_default();
    directories
        .min_by_key(|directory| !normalize_name(directory).starts_with(&project))
        .map(str::to_owned)
}

/// For a file that is named as a wheel, so that the lack is told as a fault of that wheel.
fn dist_info_without_wheel(bundle: &Bundle) -> Option<String> {
    let mut tops = bundle.indices().filter_map(|index| bundle.name(index).split_once('/'));
    tops.find(|(top, _)| top.ends_with(".dist-info")).map(|(top, _)| top.to_owned())
}

/// Parsing is far slower than inflating, so a small wheel must not hold endless source. Real source
/// inflates to five times its size, and generated tables to twenty times.
const MOST_INFLATION: u64 = 30;
const SOURCE_BYTES_BESIDES: u64 = 4 << 20;
/// Less source than this is parsed in about ten milliseconds, so even a quick check does that.
const MOST_SOURCE_BYTES_IN_QUICK: u64 = 1 << 20;

fn python_code(bundle: Arc<Bundle>, reading: Reading) -> PythonCode {
    let is_source = |name: &str| name.ends_with(".py") || name.ends_with(".pth");
    let mut members = Vec::from_iter(bundle.indices().filter(|&it| is_source(bundle.name(it))));
    let files = Vec::from_iter(members.iter().map(|&index| {
        let name = bundle.name(index);
        let importable = data_scheme(name).filter(|(scheme, _)| scheme.ends_with("lib"));
        SourceFile {
            name: importable.map_or(name, |(_, rest)| rest).into(),
            key: name.into(),
            recorded_size: 0,
        }
    }));
    let size = members.iter().map(|&index| bundle.size(index)).fold(0, u64::saturating_add);
    let is_trusted = reading == Reading::Quick && size > MOST_SOURCE_BYTES_IN_QUICK;
    let packed = members.iter().map(|&index| bundle.packed_size(index)).sum::<u64>();
    let mut allowed = packed.saturating_mul(MOST_INFLATION).saturating_add(SOURCE_BYTES_BESIDES);
    members.sort_by_key(|&index| bundle.size(index) / bundle.packed_size(index).max(1));
    let mut over_limit = BTreeSet::new();
    for index in members {
        match allowed.checked_sub(bundle.size(index)) {
            Some(left) => allowed = left,
            None => drop(over_limit.insert(index)),
        }
    }
    let read = move |name: &str| match bundle.find(name) {
        Some(index) if over_limit.contains(&index) => Err(Obstacle::OverLimit),
        index => index.and_then(|index| bundle.text(index).ok()).ok_or(Obstacle::Unreadable),
    };
    PythonCode::trusting(files, read, move |_| is_trusted)
}
