//! Reads the files that were found, and gives each to its package.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::files::{is_source, may_be_native};
use super::layout::Layout;
use super::records::Record;
use super::sources::{self, Owners, Sites};
use super::walk::{Area, Found};
use super::{Environment, Installed, Kind, Trouble, TroubleKind, bytecode, listed};
use crate::binary::Content;
use crate::input::{Tree, largest_first};
use crate::install::module::held_to_name;
use crate::install::{Metadata, ModuleName, NativeFile, Package, PackageId, Place};
use crate::platform::{Cpython, OsKind, PythonTag, normalize_name};
use crate::python::SourceFile;
use crate::text::{file_name, is_within, parent};

/// Whom a file belongs to.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    Record(usize),
    /// No record lists it, so it goes by its top-level name.
    TopName(String),
}

#[derive(Default)]
struct Owned {
    files: Vec<NativeFile>,
    sources: Vec<SourceFile>,
    lost: Vec<String>,
    troubles: Vec<Trouble>,
}

pub(super) fn environment(tree: Arc<dyn Tree>, layout: Layout, verify: bool) -> Environment {
    let sites = Sites::read(&*tree, &layout);
    let owners = sources::owners(&sites.records);
    let (walk, import_roots) = sources::walk(&*tree, &layout, &sites, &owners);
    let places = Places::new(&layout, &sites, &import_roots, owners);

    let shown = |trouble: &Trouble| Trouble::new(places.shown(&trouble.path), trouble.kind.clone());
    let mut by_owner = BTreeMap::<Owner, Owned>::new();
    let walked: FxHashSet<&str> = walk.files.iter().map(Found::seen_as).collect();
    for (index, record) in sites.records.iter().enumerate() {
        let owned = by_owner.entry(Owner::Record(index)).or_default();
        owned.lost = lost_modules(record, &sites.directories, &walked);
        owned.troubles.extend(record.troubles.iter().map(shown));
        if verify {
            owned.troubles.extend(listed::changed(&*tree, record).iter().map(shown));
        }
    }
    for (index, trouble) in listed::shared(&*tree, &sites.records, &sites.directories) {
        by_owner.entry(Owner::Record(index)).or_default().troubles.push(shown(&trouble));
    }
    for (found, kind) in &walk.troubles {
        let trouble = Trouble::new(places.name(found), kind.clone());
        by_owner.entry(places.owner(found)).or_default().troubles.push(trouble);
    }
    let files = walk.files.iter().filter(|found| !places.is_left_out(found));
    let (sources, others): (Vec<_>, Vec<_>) = files.partition(|found| is_source(&found.path));
    for found in sources {
        let recorded_size = places.owners.get(found.seen_as()).map_or(0, |listing| listing.size);
        let (name, key) = (places.name(found), found.real().to_owned());
        let source = SourceFile { name, key, recorded_size };
        by_owner.entry(places.owner(found)).or_default().sources.push(source);
    }
    for (found, content) in read_contents(&*tree, others, &places.owners) {
        let owned = by_owner.entry(places.owner(found)).or_default();
        let name = places.name(found);
        if let Content::Unreadable(cause) = content {
            owned.troubles.push(Trouble::new(name, TroubleKind::Unreadable(cause)));
        } else {
            let path = found.path.clone();
            owned.files.push(NativeFile { name, path, place: places.place(found), content });
        }
    }

    let mut troubles = layout.troubles.iter().map(shown).collect();
    let named = layout.python.as_ref().map(|python| python.cpython);
    let compiler = named.filter(|_| layout.implementation().is_none());
    let packages = packages(&tree, &sites.records, by_owner, compiler, &mut troubles);
    Environment {
        python: named.or_else(|| commonest_python(&packages)),
        implementation: layout.implementation(),
        is_venv: layout.kind == Kind::Venv,
        is_for_any_python: layout.kind == Kind::TargetDirectory && named.is_none(),
        os: layout.os.unwrap_or_else(|| commonest_os(&packages)),
        dll_directories: layout.dll_directories(),
        python_path: layout.python_path.clone(),
        prefix: layout.prefix.clone(),
        interpreter: layout.interpreter.clone(),
        wheels: Vec::new(),
        unseen: Default::default(),
        layout,
        tree,
        import_roots,
        packages,
        troubles,
    }
}

/// The files of modules that a record lists and that are not there, from their site-packages.
fn lost_modules(record: &Record, sites: &[String], walked: &FxHashSet<&str>) -> Vec<String> {
    let is_module = |path: &str| [".py", ".so", ".pyd"].iter().any(|end| path.ends_with(end));
    let paths = record.files.iter().map(|file| file.path.as_str());
    let lost = paths.filter(|path| is_module(path) && !walked.contains(path));
    let below = |path: &str| {
        sites.iter().find_map(|site| Some(path.strip_prefix(site)?.strip_prefix('/')?.to_owned()))
    };
    lost.filter_map(below).collect()
}

fn read_contents<'a>(
    tree: &dyn Tree,
    mut files: Vec<&'a Found>,
    owners: &Owners,
) -> Vec<(&'a Found, Content)> {
    files.retain(|found| may_be_native(file_name(&found.path)));
    let contents = largest_first(
        files,
        |found| owners.get(found.seen_as()).map(|listing| listing.size),
        |found| (found, held_to_name(&found.path, tree.content(found.real()))),
    );
    contents.into_iter().filter(|(found, content)| content.is_native_code(&found.path)).collect()
}

fn packages(
    tree: &Arc<dyn Tree>,
    records: &[Record],
    by_owner: BTreeMap<Owner, Owned>,
    compiler: Option<Cpython>,
    troubles: &mut Vec<Trouble>,
) -> Vec<Installed> {
    let described = |(owner, owned)| match owner {
        Owner::Record(index) => (records[index].metadata.clone(), Some(&records[index]), owned),
        Owner::TopName(name) => (Metadata { name, ..Metadata::default() }, None, owned),
    };
    let mut described: Vec<_> = by_owner.into_iter().map(described).collect();
    described.sort_by_cached_key(|(metadata, ..)| normalize_name(&metadata.name));
    let mut packages = Vec::new();
    for (metadata, record, Owned { mut files, sources, lost, troubles: mut own }) in described {
        let is_listed = record.is_some() && !metadata.name.is_empty() || !files.is_empty();
        let package = is_listed.then_some(PackageId(packages.len()));
        own.sort_by(|a, b| a.path.cmp(&b.path));
        troubles.extend(own.into_iter().map(|trouble| Trouble { package, ..trouble }));
        if is_listed {
            files.sort_by(|a, b| (&a.name, &a.path).cmp(&(&b.name, &b.path)));
            let code = bytecode::code_in(tree, sources, compiler);
            let tags = record.and_then(|record| record.tags.clone());
            packages.push(Installed { package: Package { metadata, files, code, lost }, tags });
        }
    }
    packages
}

/// For a directory without an interpreter: what most extension suffixes and wheel tags name.
fn commonest_python(packages: &[Installed]) -> Option<Cpython> {
    let mut votes = BTreeMap::<Cpython, usize>::new();
    for Installed { package, tags } in packages {
        let by_suffix =
            package.files.iter().filter_map(|file| ModuleName::of(file)?.suffix.python());
        let by_tag =
            tags.iter().flat_map(|tags| tags.python_tags()).filter_map(|(_, tag)| match tag {
                PythonTag::Exact(python) => Some(python),
                _ => None,
            });
        for python in by_suffix.chain(by_tag) {
            *votes.entry(python).or_default() += 1;
        }
    }
    votes.into_iter().max_by_key(|(_, count)| *count).map(|(python, _)| python)
}

/// The system that most wheels with a platform were installed for. A tie goes to Linux, as such
/// directories are mostly made for Lambda and for images, and then to macOS.
fn commonest_os(packages: &[Installed]) -> OsKind {
    let tags = packages.iter().filter_map(|it| it.tags.as_ref()?.platforms.first());
    let votes = |os: OsKind| tags.clone().filter(|tag| tag.platform.os() == Some(os)).count();
    let mut systems = [OsKind::Linux, OsKind::Macos, OsKind::Windows];
    systems.sort_by_key(|&os| Reverse(votes(os)));
    systems[0]
}

/// Answers where a path lies and whose it is.
struct Places<'a> {
    layout: &'a Layout,
    sites: &'a Sites,
    import_roots: &'a [String],
    bin: String,
    owners: Owners<'a>,
    hidden: Owners<'a>,
    top_names: FxHashMap<&'a str, usize>,
}

impl<'a> Places<'a> {
    fn new(
        layout: &'a Layout,
        sites: &'a Sites,
        import_roots: &'a [String],
        owners: Owners<'a>,
    ) -> Places<'a> {
        let records = sites.records.iter().enumerate().rev();
        let top_names = records.flat_map(|(index, record)| {
            record.top_names.iter().map(move |name| (name.as_str(), index))
        });
        let top_names = top_names.collect();
        let hidden = sources::owners(&sites.hidden);
        Places { layout, sites, import_roots, bin: layout.scripts(), owners, hidden, top_names }
    }

    /// From site-packages, or else from the nearest of the prefix and the other import roots.
    fn shown<'p>(&self, path: &'p str) -> &'p str {
        let below = |base: &String| path.strip_prefix(base.as_str())?.strip_prefix('/');
        let others = self.import_roots.iter().chain([&self.layout.prefix]);
        let nearest = || others.filter_map(below).min_by_key(|rest| rest.len());
        self.sites.directories.iter().find_map(below).or_else(nearest).unwrap_or(path)
    }

    fn name(&self, found: &Found) -> String {
        self.shown(found.seen_as()).to_owned()
    }

    /// `numpy` for `numpy/x.so`, `numpy.libs/x.so` and `numpy.cpython-311.so` alike.
    fn top_name<'p>(&self, path: &'p str) -> &'p str {
        self.shown(path).split(['/', '.']).find(|part| !part.is_empty()).unwrap_or_default()
    }

    fn owner(&self, found: &Found) -> Owner {
        if let Some(index) = self.owners.get(found.seen_as()).map(|it| it.record).or(found.owner) {
            return Owner::Record(index);
        }
        let top = self.top_name(found.seen_as());
        match self.top_names.get(normalize_name(top).as_str()) {
            Some(&index) => Owner::Record(index),
            None => Owner::TopName(top.to_owned()),
        }
    }

    fn place(&self, found: &Found) -> Place {
        let is_below = |root: &String| is_within(&found.path, root);
        match found.area {
            _ if parent(&found.path) == self.bin && self.is_of_dependency(found) => {
                Place::Elsewhere
            }
            _ if parent(&found.path) == self.bin => Place::Script,
            Area::Site | Area::Checkout => Place::Importable,
            Area::Prefix
                if self.layout.kind == Kind::Conda && self.import_roots.iter().any(is_below) =>
            {
                Place::Importable
            }
            Area::Prefix if file_name(parent(&found.path)) == "bin" => Place::Script,
            Area::Prefix => Place::Elsewhere,
        }
    }

    /// The file is of a conda package that another needs. Nobody asked for its programs: every
    /// Python brings Tk's `wish`, which cannot start on a server.
    fn is_of_dependency(&self, found: &Found) -> bool {
        let Owner::Record(index) = self.owner(found) else { return false };
        let records = &self.sites.records;
        let name = normalize_name(&records[index].metadata.name);
        file_name(parent(&records[index].path)) == "conda-meta"
            && records.iter().any(|other| other.metadata.requires.contains(&name))
    }

    /// The interpreter and its copies, and the files of packages that Python does not see.
    fn is_left_out(&self, found: &Found) -> bool {
        let is_python = |name: &str| {
            name.trim_end_matches(|c: char| c.is_ascii_digit() || ".t".contains(c)) == "python"
        };
        let is_hidden = |record: &Record| {
            is_within(&found.path, parent(&record.path))
                && record.top_names.contains(&normalize_name(self.top_name(&found.path)))
        };
        Some(&found.path) == self.layout.interpreter.as_ref()
            || parent(&found.path) == self.bin && is_python(file_name(&found.path))
            || self.hidden.contains_key(found.seen_as())
            || self.sites.hidden.iter().any(is_hidden)
    }
}
