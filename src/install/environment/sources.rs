//! Gathers an environment's records, and every file that they might describe.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::editable::{Pointer, pointers_in};
use super::files::{is_metadata_directory, is_named_like_library, is_site_packages, may_be_native};
use super::layout::Layout;
use super::records::{Record, Recorded};
use super::walk::{Area, Found, Walk};
use super::{Kind, TroubleKind, conda, directory_at};
use crate::input::{Entry, Tree, Unresolved, resolve};
use crate::platform::{OsKind, normalize_name};
use crate::text::{file_name, is_within, join, parent};

/// The directories that packages are installed in, and what those point to.
#[derive(Default)]
pub(super) struct Sites {
    pub directories: Vec<String>,
    pub records: Vec<Record>,
    /// Packages that one of the same name in an earlier directory hides from Python.
    pub hidden: Vec<Record>,
    pointers: Vec<Pointer>,
    unknown_hooks: Vec<String>,
}

impl Sites {
    pub fn read(tree: &dyn Tree, layout: &Layout) -> Sites {
        let mut sites = Sites { directories: layout.sites.clone(), ..Sites::default() };
        let mut next = 0;
        while let Some(site) = sites.directories.get(next).cloned() {
            sites.read_records(tree, &site);
            // Python reads no `.pth` file in a directory of `PYTHONPATH`.
            if !layout.python_path.contains(&site) {
                sites.read_pointers(tree, &site);
            }
            next += 1;
        }
        match layout.kind {
            Kind::Conda => sites.records = conda::merge(tree, &layout.prefix, sites.records),
            Kind::TargetDirectory => {
                for record in &mut sites.records {
                    move_into(tree, record, &layout.prefix);
                }
            }
            Kind::Venv | Kind::Prefix => {}
        }
        sites
    }

    fn read_records(&mut self, tree: &dyn Tree, site: &str) {
        // A directory that cannot be listed is reported by the walk.
        let entries = tree.list(site).unwrap_or_default();
        let mut records: Vec<Record> = (entries.par_iter())
            .filter(|(name, _)| is_metadata_directory(name))
            .map(|(name, entry)| Record::read(tree, &format!("{site}/{name}"), entry))
            .collect();
        let name_of = |record: &Record| normalize_name(&record.metadata.name);
        let earlier: FxHashSet<String> = self.records.iter().map(name_of).collect();
        let is_hidden = |record: &mut Record| earlier.contains(&name_of(record));
        self.hidden.extend(records.extract_if(.., is_hidden));
        self.records.extend(records);
    }

    fn read_pointers(&mut self, tree: &dyn Tree, site: &str) {
        let mut pointers = Vec::new();
        for name in tree.names(site) {
            match pointers_in(tree, site, &name) {
                Some(found) => pointers.extend(found),
                None => self.unknown_hooks.push(format!("{site}/{name}")),
            }
        }
        self.add_pointers(tree, pointers);
    }

    fn add_pointers(&mut self, tree: &dyn Tree, pointers: Vec<Pointer>) {
        for pointer in pointers {
            if pointer.from.ends_with(".egg-link") {
                self.records.extend(linked_egg(tree, &pointer));
            }
            match directory_at(tree, &pointer.target).filter(|real| is_site_packages(real)) {
                Some(directory) if self.directories.contains(&directory) => {}
                Some(directory) => self.directories.push(directory),
                None => self.pointers.push(pointer),
            }
        }
        // `easy-install.pth` repeats the directories of egg links, which alone tell the owner.
        self.pointers.sort_by_key(|pointer| !pointer.from.ends_with(".egg-link"));
    }
}

/// `setup.py develop` leaves the metadata in the checkout.
fn linked_egg(tree: &dyn Tree, link: &Pointer) -> Option<Record> {
    let directory = directory_at(tree, &link.target)?;
    let entries = tree.list(&directory).ok()?;
    let (name, entry) = entries.iter().find(|(name, _)| name.ends_with(".egg-info"))?;
    let record = Record::read(tree, &format!("{directory}/{name}"), entry);
    Some(Record { files: vec![Recorded::at(link.from.clone())], ..record })
}

/// pip records `../../bin/x` for what `--target` then moves to `bin/x`.
fn move_into(tree: &dyn Tree, record: &mut Record, target: &str) {
    let staged = [(join(target, "../.."), ""), (join(target, ".."), "/lib")];
    for Recorded { path, .. } in record.files.iter_mut().filter(|it| !is_within(&it.path, target)) {
        let mut moved = (staged.iter())
            .filter_map(|(from, to)| Some(format!("{target}{to}{}", path.strip_prefix(from)?)));
        if let Some(found) = moved.find(|path| resolve(tree, path).is_ok()) {
            *path = found;
        }
    }
}

/// The first record that lists each path.
pub(super) type Owners<'a> = FxHashMap<&'a str, Listing>;

pub(super) struct Listing {
    pub record: usize,
    /// As the record states it, or else 0.
    pub size: u64,
}

pub(super) fn owners(records: &[Record]) -> Owners<'_> {
    let mut owners = Owners::default();
    owners.reserve(records.iter().map(|record| record.files.len()).sum());
    for (index, record) in records.iter().enumerate().rev() {
        for Recorded { path, size, .. } in &record.files {
            owners.insert(path, Listing { record: index, size: *size });
        }
    }
    owners
}

/// Walks all that belongs to the environment. Also gives the directories that Python imports from.
pub(super) fn walk<'a>(
    tree: &'a dyn Tree,
    layout: &'a Layout,
    sites: &Sites,
    owners: &Owners,
) -> (Walk<'a>, Vec<String>) {
    let mut walk = Walk::new(tree, layout);
    let mut roots = sites.directories.clone();
    walk.descend(roots.iter().map(|site| Found::new(site, Area::Site)).collect());
    for pointer in &sites.pointers {
        let owner = owners.get(pointer.from.as_str()).map(|listing| listing.record);
        let root = follow(tree, &mut walk, pointer, owner);
        roots.extend(root.filter(|root| !roots.contains(root)));
    }
    for hook in &sites.unknown_hooks {
        let cause = "it is an editable install of an unknown kind, so its code was not found";
        walk.troubles.push((Found::new(hook, Area::Site), TroubleKind::unreadable(cause)));
    }
    let in_prefix = |name: &str| directory_at(tree, &format!("{}/{name}", layout.prefix));
    let has_bin_and_lib = match layout.os {
        Some(OsKind::Linux | OsKind::Macos) | None => true,
        Some(OsKind::Windows) => false,
    };
    if has_bin_and_lib && matches!(layout.kind, Kind::Venv | Kind::Conda) {
        let directories = ["bin", "lib", "lib64"].into_iter().filter_map(in_prefix);
        let own = directories.filter(|directory| is_within(directory, &layout.prefix));
        walk.descend(own.map(|directory| Found::new(directory, Area::Prefix)).collect());
        if let Some(python) = &layout.python {
            roots.extend(in_prefix(&format!("lib/{}/lib-dynload", python.name)));
        }
    }
    walk.follow_links();
    check_records(tree, &mut walk, &sites.records, layout.os);
    roots.retain(|root| !layout.python_path.contains(root));
    roots.splice(0..0, layout.python_path.iter().cloned());
    (walk, roots)
}

/// Walks what a pointer names, and gives the directory that it is imported from.
fn follow(
    tree: &dyn Tree,
    walk: &mut Walk,
    pointer: &Pointer,
    owner: Option<usize>,
) -> Option<String> {
    let alias = pointer.imported_as.as_ref().map(|name| join(parent(&pointer.from), name));
    let found =
        |path: &str| Found { alias: alias.clone(), owner, ..Found::new(path, Area::Checkout) };
    let real = match resolve(tree, &pointer.target) {
        Ok((real, Entry::Directory)) => {
            walk.descend(vec![found(&real)]);
            real
        }
        // A file on `sys.path` is a zip archive, from which no extension loads.
        Ok((real, _)) if alias.is_some() && !walk.has_listed(parent(&real)) => {
            walk.files.push(found(&real));
            real
        }
        Ok(_) => return None,
        // Python passes over these, and packages list optional directories of their own.
        Err(_) if is_within(&pointer.target, parent(&pointer.from)) => return None,
        Err(cause) => {
            let trouble = match cause {
                Unresolved::Absent | Unresolved::Dangling(_) => {
                    TroubleKind::SourceGone(pointer.target.clone())
                }
                cause => TroubleKind::BrokenLink(cause),
            };
            walk.troubles.push((Found::new(&pointer.from, Area::Site), trouble));
            return None;
        }
    };
    match &pointer.imported_as {
        Some(name) => real.strip_suffix(&format!("/{name}")).map(str::to_owned),
        None => Some(real),
    }
}

/// Reports recorded libraries that are gone, and adds recorded files that lie elsewhere.
fn check_records(tree: &dyn Tree, walk: &mut Walk, records: &[Record], os: Option<OsKind>) {
    let mut seen = FxHashSet::default();
    for (owner, record) in records.iter().enumerate() {
        // conda's other directories hold compilers' sysroots and the like, which nothing loads.
        let is_wheel = is_metadata_directory(&record.path);
        for Recorded { path, .. } in &record.files {
            let is_library = match os {
                Some(OsKind::Windows) => path.ends_with(".pyd") || path.ends_with(".dll"),
                Some(OsKind::Macos) => path.ends_with(".so") || path.ends_with(".dylib"),
                // While the system is unknown, only the suffix that two of them share counts.
                Some(OsKind::Linux) | None => is_named_like_library(path),
            };
            let is_elsewhere = is_wheel
                && may_be_native(file_name(path))
                && !is_within(path, parent(&record.path));
            if !is_library && !is_elsewhere {
                continue;
            }
            let found = |path: &str| Found { owner: Some(owner), ..Found::new(path, Area::Prefix) };
            match resolve(tree, path) {
                Err(Unresolved::Absent) if is_library => {
                    walk.troubles.push((found(path), TroubleKind::MissingFile))
                }
                Ok((real, Entry::File))
                    if is_elsewhere
                        && !walk.has_listed(parent(&real))
                        && seen.insert(real.clone()) =>
                {
                    walk.files.push(found(&real));
                }
                _ => {}
            }
        }
    }
}
