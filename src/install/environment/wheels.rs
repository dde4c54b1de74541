//! The environment that installing some wheels would give. Nothing is unpacked.

use std::io;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::{Layout, NamedPython};
use super::sources::Sites;
use super::{Environment, Kind, assemble, keep};
use crate::binary::Content;
use crate::error::Cause;
use crate::input::{Archive, Bundle, Entry, Keep, MemoryTree, Node, Tree};
use crate::install::wheel::{PREFIX, Reading, Wheel, installed_place, site_packages};
use crate::platform::{Cpython, OsKind, normalize_name};
use crate::python::PythonCode;

impl Environment {
    /// A venv without packages. The database stands in for its interpreter.
    pub fn empty(os: OsKind, python: Cpython) -> Environment {
        let site = match os {
            OsKind::Linux | OsKind::Macos => site_packages(Some(python)),
            OsKind::Windows => format!("{PREFIX}/Lib/site-packages"),
        };
        let layout = Layout {
            kind: Kind::Venv,
            sites: vec![site],
            python: Some(NamedPython { cpython: python, name: format!("python{python}") }),
            os: Some(os),
            ..Layout::of_directory(PREFIX)
        };
        assemble::environment(Arc::new(MemoryTree::default()), layout, false)
    }

    /// Each wheel takes the place of any package of its name.
    pub fn with_wheels(&self, wheels: Vec<Arc<Wheel>>) -> Environment {
        let names = FxHashSet::from_iter(wheels.iter().map(|it| normalize_name(&it.metadata.name)));
        let (removed, added, members) = Default::default();
        let mut tree = Overlay { base: self.tree.clone(), removed, added, members };
        for record in Sites::read(&*self.tree, &self.layout).records {
            if names.contains(&normalize_name(&record.metadata.name)) {
                tree.removed.extend(record.files.into_iter().map(|file| file.path));
                tree.removed.insert(record.path);
            }
        }
        if let Some(site) = self.layout.sites.first() {
            wheels.iter().for_each(|wheel| tree.install(wheel, site, &self.layout));
        }
        Environment { wheels, ..assemble::environment(Arc::new(tree), self.layout.clone(), false) }
    }
}

impl Wheel {
    /// Reads it for an environment, which follows the source itself. Its file is then closed, as a
    /// lock may have more wheels than a process may have open files.
    pub fn to_install(archive: Archive, file_name: &str, reading: Reading) -> Result<Wheel, Cause> {
        let mut wheel = Wheel::read_and(Bundle::Zipped(archive), Some(file_name), reading, |_| {})?;
        let is_read = |name: &str| matches!(keep(name), Keep::Bytes | Keep::Excerpt(_));
        // The code is the other holder of the bundle.
        wheel.code = PythonCode::none();
        if let Some(Bundle::Zipped(archive)) = Arc::get_mut(&mut wheel.bundle) {
            archive.close(|name| is_read(name) && !name.ends_with(".dist-info/RECORD"));
        }
        Ok(wheel)
    }
}

/// A tree with some files taken out, and the members of wheels put in.
struct Overlay {
    base: Arc<dyn Tree>,
    removed: FxHashSet<String>,
    added: MemoryTree,
    /// By path: the wheel, and the position in it.
    members: FxHashMap<String, (Arc<Wheel>, usize)>,
}

impl Overlay {
    /// Like an installer, it writes a `RECORD` of the places where the files went. That of a
    /// published wheel was not fetched, so CRCs serve as the hashes.
    fn install(&mut self, wheel: &Arc<Wheel>, site: &str, layout: &Layout) {
        let Bundle::Zipped(archive) = &*wheel.bundle else { return };
        let (mut rows, mut record) = (String::new(), None);
        for (position, (member, node)) in archive.members.iter().zip(&wheel.nodes).enumerate() {
            let (mut path, _) = installed_place(&member.name, site, &wheel.metadata.name);
            if let Some(below) = path.strip_prefix(PREFIX) {
                path = match below.strip_prefix("/bin/") {
                    Some(script) => format!("{}/{script}", layout.scripts()),
                    None => format!("{}{below}", layout.prefix),
                };
            }
            let quoted = path.replace('"', "\"\"");
            rows += &format!("\"{quoted}\",crc32={:x},{}\n", member.crc, member.size);
            if let Some((project, _)) = member.name.split_once(".dist-info/")
                && !project.contains('/')
            {
                record.get_or_insert_with(|| format!("{site}/{project}.dist-info/RECORD"));
            }
            self.added.insert(&path, node.clone());
            self.members.insert(path, (wheel.clone(), position));
        }
        let Some(record) = record else { return };
        let bytes = Some(rows.into_bytes().into());
        self.added.insert(&record, Node::File { content: Content::Other, bytes });
        self.members.remove(&record);
    }

    fn holder(&self, path: &str) -> &dyn Tree {
        let is_changed = self.added.get(path).is_some() || self.removed.contains(path);
        if is_changed { &self.added } else { &*self.base }
    }
}

impl Tree for Overlay {
    fn entry(&self, path: &str) -> io::Result<Option<Entry>> {
        self.holder(path).entry(path)
    }

    fn list(&self, directory: &str) -> io::Result<Vec<(String, Entry)>> {
        let mut entries = self.added.list(directory)?;
        let mut others = match self.base.list(directory) {
            Err(_) if !entries.is_empty() => Vec::new(),
            listed => listed?,
        };
        others.retain(|(name, _)| !self.removed.contains(&format!("{directory}/{name}")));
        entries.extend(others);
        entries.sort_by(|(one, _), (other, _)| one.cmp(other));
        entries.dedup_by(|(one, _), (other, _)| one == other);
        Ok(entries)
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        match self.members.get(path) {
            Some((wheel, position)) => wheel.bundle.text(*position),
            None => self.holder(path).read(path),
        }
    }

    fn content(&self, path: &str) -> Content {
        self.holder(path).content(path)
    }
}
