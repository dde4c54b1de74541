//! Reads the files that were found, and gives each to its package.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::files::{is_source, may_be_native};
use super::layout::Layout;
use super::records::Record;
use super::sources::{self, Owners, Sites};
use super::walk::{Area, Spot};
use super::{Environment, Installed, Kind, Trouble, TroubleKind};
use crate::binary::Content;
use crate::input::{Tree, largest_first};
use crate::install::module::held_to_name;
use crate::install::{Metadata, ModuleName, NativeFile, Package, PackageId, Place};
use crate::platform::OsKind;
use crate::platform::{Cpython, PythonTag, normalize_name};
use crate::python::{PythonCode, SourceFile};
use crate::text::{file_name, is_within, parent};

/// Whom a file belongs to.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    Record(usize),
    /// No record lists it, so it goes by its top-level name.
    TopName(String),
}

#[derive(Default)]
struct Holdings {
    files: Vec<NativeFile>,
    sources: Vec<SourceFile>,
    troubles: Vec<(String, TroubleKind)>,
}

pub(super) fn environment(tree: Arc<dyn Tree>, layout: Layout) -> Environment {
    let sites = Sites::read(&*tree, &layout);
    let owners = sources::owners(&sites.records);
    let (walk, import_roots) = sources::walk(&*tree, &layout, &sites, &owners);
    let places = Places::new(&layout, &sites, &import_roots, owners);

    let mut holdings = BTreeMap::<Owner, Holdings>::new();
    for (index, record) in sites.records.iter().enumerate() {
        let shown =
            |(path, kind): &(String, TroubleKind)| (places.shown(path).to_owned(), kind.clone());
        let troubles = record.troubles.iter().map(shown).collect();
        holdings.insert(Owner::Record(index), Holdings { troubles, ..Holdings::default() });
    }
    for (spot, kind) in &walk.troubles {
        let trouble = (places.shown(spot.seen_as()).to_owned(), kind.clone());
        holdings.entry(places.owner(spot)).or_default().troubles.push(trouble);
    }
    let direct = walk.files.iter().map(|spot| (spot, spot.path.as_str()));
    let linked = walk.linked_files.iter().map(|(spot, real)| (spot, real.as_str()));
    let files = direct.chain(linked).filter(|(spot, _)| !places.is_left_out(spot));
    let (sources, others): (Vec<_>, Vec<_>) = files.partition(|(spot, _)| is_source(&spot.path));
    for (spot, real) in sources {
        let name = places.shown(spot.seen_as()).to_owned();
        let source = SourceFile { name, key: real.to_owned() };
        holdings.entry(places.owner(spot)).or_default().sources.push(source);
    }
    for (spot, content) in read_contents(&*tree, others, &places.owners) {
        let held = holdings.entry(places.owner(spot)).or_default();
        let (name, path) = (places.shown(spot.seen_as()).to_owned(), spot.path.clone());
        match content {
            Content::Unreadable(cause) => {
                held.troubles.push((name, TroubleKind::Unreadable(cause)))
            }
            content => {
                held.files.push(NativeFile { name, path, place: places.place(spot), content })
            }
        }
    }

    let shown = |trouble: &Trouble| Trouble {
        path: places.shown(&trouble.path).to_owned(),
        ..trouble.clone()
    };
    let mut troubles = layout.troubles.iter().map(shown).collect();
    let packages = packages(&tree, &sites.records, holdings, &mut troubles);
    let python = layout
        .flavour
        .as_ref()
        .map(|flavour| flavour.python)
        .or_else(|| commonest_python(&packages));
    let implementation = layout.implementation();
    let is_for_any_python = layout.kind == Kind::TargetDirectory && layout.flavour.is_none();
    let os = match layout.os {
        Some(os) => os,
        // The layout would have told of an interpreter in another format.
        None if layout.interpreter.is_some() => OsKind::Linux,
        None => commonest_os(&packages),
    };
    // Windows searches the directory of `python.exe`, and conda's Python adds its own.
    let has_dlls = layout.os == Some(OsKind::Windows) && layout.kind != Kind::Venv;
    let dll_directories =
        ["", "/Library/bin", "/Library/mingw-w64/bin"].iter().filter(|_| has_dlls);
    let dll_directories =
        dll_directories.map(|below| format!("{}{below}", layout.prefix)).collect();
    let Layout { prefix, interpreter, kind, .. } = layout;
    Environment {
        is_venv: kind == Kind::Venv,
        is_for_any_python,
        os,
        dll_directories,
        tree,
        prefix,
        import_roots,
        python,
        implementation,
        interpreter,
        packages,
        troubles,
    }
}

fn read_contents<'a>(
    tree: &dyn Tree,
    mut files: Vec<(&'a Spot, &str)>,
    owners: &Owners,
) -> Vec<(&'a Spot, Content)> {
    files.retain(|(spot, _)| may_be_native(file_name(&spot.path)));
    let contents = largest_first(
        files,
        |(spot, _)| owners.get(spot.seen_as()).map(|(_, size)| *size),
        |(spot, real)| (spot, held_to_name(&spot.path, tree.content(real))),
    );
    contents.into_iter().filter(|(spot, content)| content.is_native_code(&spot.path)).collect()
}

fn packages(
    tree: &Arc<dyn Tree>,
    records: &[Record],
    holdings: BTreeMap<Owner, Holdings>,
    troubles: &mut Vec<Trouble>,
) -> Vec<Installed> {
    let described = holdings.into_iter().map(|(owner, held)| match owner {
        Owner::Record(index) => {
            (records[index].metadata.clone(), records[index].tags.clone(), true, held)
        }
        Owner::TopName(name) => (Metadata { name, ..Metadata::default() }, None, false, held),
    });
    let mut described: Vec<_> = described.collect();
    described.sort_by_cached_key(|(metadata, ..)| normalize_name(&metadata.name));
    let mut packages = Vec::new();
    for (metadata, tags, is_recorded, mut held) in described {
        let is_listed = is_recorded && !metadata.name.is_empty() || !held.files.is_empty();
        let package = is_listed.then_some(PackageId(packages.len()));
        held.troubles.sort_by(|a, b| a.0.cmp(&b.0));
        troubles.extend(held.troubles.into_iter().map(|(path, kind)| Trouble {
            path,
            package,
            kind,
        }));
        if is_listed {
            held.files.sort_by(|a, b| (&a.name, &a.path).cmp(&(&b.name, &b.path)));
            let tree = tree.clone();
            let code = PythonCode::new(held.sources, move |path| tree.read(path).ok());
            packages
                .push(Installed { package: Package { metadata, files: held.files, code }, tags });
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

/// The system that most wheels with a platform were installed for; Linux if there are none.
fn commonest_os(packages: &[Installed]) -> OsKind {
    let tags = packages.iter().filter_map(|it| it.tags.as_ref()?.platforms.first());
    let systems: Vec<OsKind> = tags.filter_map(|tag| tag.platform.os()).collect();
    let votes = |os: &OsKind| systems.iter().filter(|other| *other == os).count();
    let candidates = [OsKind::Windows, OsKind::Macos, OsKind::Linux];
    candidates.into_iter().max_by_key(votes).unwrap_or(OsKind::Linux)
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
        let (bin, hidden) = (layout.scripts(), sources::owners(&sites.hidden));
        Places { layout, sites, import_roots, bin, owners, hidden, top_names: top_names.collect() }
    }

    /// From site-packages, or else from the nearest of the prefix and the other import roots.
    fn shown<'p>(&self, path: &'p str) -> &'p str {
        let below = |base: &String| path.strip_prefix(base.as_str())?.strip_prefix('/');
        let others = self.import_roots.iter().chain([&self.layout.prefix]);
        let nearest = || others.filter_map(below).min_by_key(|rest| rest.len());
        self.sites.directories.iter().find_map(below).or_else(nearest).unwrap_or(path)
    }

    /// `numpy` for `numpy/x.so`, `numpy.libs/x.so` and `numpy.cpython-311.so` alike.
    fn top_name<'p>(&self, path: &'p str) -> &'p str {
        self.shown(path).split(['/', '.']).find(|part| !part.is_empty()).unwrap_or_default()
    }

    fn owner(&self, spot: &Spot) -> Owner {
        if let Some(index) = self.owners.get(spot.seen_as()).map(|(index, _)| *index).or(spot.owner)
        {
            return Owner::Record(index);
        }
        let top = self.top_name(spot.seen_as());
        match self.top_names.get(normalize_name(top).as_str()) {
            Some(&index) => Owner::Record(index),
            None => Owner::TopName(top.to_owned()),
        }
    }

    fn place(&self, spot: &Spot) -> Place {
        let is_below = |root: &String| is_within(&spot.path, root);
        match spot.area {
            _ if parent(&spot.path) == self.bin && self.came_along(spot) => Place::Elsewhere,
            _ if parent(&spot.path) == self.bin => Place::Script,
            Area::Site | Area::Checkout => Place::Importable,
            Area::Prefix
                if self.layout.kind == Kind::Conda && self.import_roots.iter().any(is_below) =>
            {
                Place::Importable
            }
            Area::Prefix if file_name(parent(&spot.path)) == "bin" => Place::Script,
            Area::Prefix => Place::Elsewhere,
        }
    }

    /// The file is of a conda package that another needs. Nobody asked for its programs: every
    /// Python brings Tk's `wish`, which cannot start on a server.
    fn came_along(&self, spot: &Spot) -> bool {
        let Owner::Record(index) = self.owner(spot) else { return false };
        let records = &self.sites.records;
        let name = normalize_name(&records[index].metadata.name);
        file_name(parent(&records[index].path)) == "conda-meta"
            && records.iter().any(|other| other.metadata.requires.contains(&name))
    }

    /// The interpreter and its copies, and the files of packages that Python does not see.
    fn is_left_out(&self, spot: &Spot) -> bool {
        let is_python = |name: &str| {
            name.trim_end_matches(|c: char| c.is_ascii_digit() || ".t".contains(c)) == "python"
        };
        let is_hidden = |record: &Record| {
            is_within(&spot.path, parent(&record.path))
                && record.top_names.contains(&normalize_name(self.top_name(&spot.path)))
        };
        Some(&spot.path) == self.layout.interpreter.as_ref()
            || parent(&spot.path) == self.bin && is_python(file_name(&spot.path))
            || self.hidden.contains_key(spot.seen_as())
            || self.sites.hidden.iter().any(is_hidden)
    }
}
