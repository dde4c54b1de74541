//! Where an environment keeps its packages, and which interpreter it belongs to.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::discover::{kind_of, records_in};
use super::files::{is_metadata_directory, is_site_packages};
use super::lambda::LAYER_PACKAGES;
use super::{Kind, ReadOptions, Trouble, TroubleKind, directory_at, read_file};
use crate::error::{Cause, invalid};
use crate::input::{Entry, Tree, Unresolved, resolve};
use crate::platform::{Cpython, OsKind, Release};
use crate::system::windows::PythonDll;
use crate::text::{self, file_name, is_within, parent};

#[derive(Clone, Default)]
pub(super) struct Layout {
    pub prefix: String,
    pub kind: Kind,
    /// The directories that hold installed packages, in import order.
    pub sites: Vec<String>,
    /// Where among them the user's own site-packages comes, unless the environment shuts it out.
    pub user_position: Option<usize>,
    pub python_path: Vec<String>,
    pub python: Option<NamedPython>,
    pub interpreter: Option<String>,
    /// The system that its directories or its interpreter show, where they show one.
    pub os: Option<OsKind>,
    /// Their paths are still absolute.
    pub troubles: Vec<Trouble>,
}

/// One Python, by the name that its directory and its program share: `python3.13t`, `pypy3.10`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct NamedPython {
    /// The release of CPython that it is, or is compatible with.
    pub cpython: Cpython,
    pub name: String,
}

impl NamedPython {
    pub fn parse(name: &str) -> Option<NamedPython> {
        let (family, version) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
        if !matches!(family, "python" | "pypy" | "graalpy") {
            return None;
        }
        Some(NamedPython { cpython: Cpython::from_dotted(version)?, name: name.to_owned() })
    }

    fn family(&self) -> &str {
        self.name.split(|c: char| c.is_ascii_digit()).next().unwrap_or_default()
    }
}

/// The `key = value` lines of `pyvenv.cfg`.
struct Settings(String);

impl Settings {
    fn get(&self, key: &str) -> Option<&str> {
        let mut pairs = self.0.lines().filter_map(|line| line.split_once('='));
        pairs.find(|(name, _)| name.trim().eq_ignore_ascii_case(key)).map(|(_, value)| value.trim())
    }

    fn version(&self) -> Option<Release> {
        let mut parts = self.get("version").or(self.get("version_info"))?.split('.');
        Release::parse(&format!("{}.{}", parts.next()?, parts.next()?))
    }
}

impl Layout {
    pub fn read(tree: &dyn Tree, path: &str) -> Result<Layout, Cause> {
        let (prefix, kind, named) = locate(tree, path)?;
        if kind == Kind::TargetDirectory {
            return Ok(Layout::of_directory(&prefix));
        }
        let mut layout = Layout { prefix: prefix.clone(), kind, ..Layout::default() };
        let settings = layout.read_settings(tree);
        layout.python = choose_python(tree, &layout.prefix, named, settings.version());
        let shares = settings.get("include-system-site-packages").unwrap_or_default();
        let shares = shares.eq_ignore_ascii_case("true");
        if kind != Kind::Venv || shares {
            layout.user_position = Some(usize::from(kind == Kind::Venv));
        }
        if let Some(python) = &layout.python {
            layout.sites = sites_of(tree, &layout.prefix, python);
            if shares
                && let Some(home) = settings.get("home").and_then(|home| directory_at(tree, home))
            {
                layout.sites.extend(sites_of(tree, parent(&home), python));
            }
        }
        // A conda prefix that was made for Windows on another host has both kinds of directory.
        let has_exe = resolve(tree, &format!("{prefix}/python.exe")).is_ok();
        if (layout.sites.is_empty() || has_exe) && windows_site(tree, &prefix).is_some() {
            layout.read_for_windows(tree, &settings);
            return Ok(layout);
        }
        if layout.sites.is_empty() && kind != Kind::Conda {
            return Err(invalid!("it has neither lib/python*/site-packages nor Lib/site-packages"));
        }
        layout.find_interpreter(tree);
        layout.find_left_behind(tree);
        Ok(layout)
    }

    /// No directory names the Python there, so a venv's settings or an installation's DLL must.
    fn read_for_windows(&mut self, tree: &dyn Tree, settings: &Settings) {
        let of_dll =
            tree.names(&self.prefix).iter().find_map(|name| match PythonDll::parse(name)? {
                PythonDll::Version(python) => Some(python),
                _ => None,
            });
        let of_venv = settings.version().map(|version| {
            let program = format!("python{version}t.exe");
            let free_threaded = tree.names(&format!("{}/Scripts", self.prefix)).contains(&program);
            Cpython { version, free_threaded }
        });
        let family = match settings.get("implementation") {
            Some(name) if !name.eq_ignore_ascii_case("cpython") => name.to_ascii_lowercase(),
            _ => "python".to_owned(),
        };
        self.python = of_venv
            .or(of_dll)
            .map(|cpython| NamedPython { cpython, name: format!("{family}{cpython}") });
        self.sites.splice(0..0, windows_site(tree, &self.prefix));
        self.os = Some(OsKind::Windows);
    }

    /// Adds what Python's variables and the user's own packages put on `sys.path`. No interpreter
    /// belongs to a `--target` directory, so they say nothing of that.
    pub fn add_search_path(&mut self, tree: &dyn Tree, options: &ReadOptions) {
        if self.kind == Kind::TargetDirectory {
            return;
        }
        let user_site = options.user_base.as_ref().and_then(|base| self.user_site(tree, base));
        if let Some((position, site)) = self.user_position.zip(user_site)
            && !self.sites.contains(&site)
        {
            self.sites.insert(position.min(self.sites.len()), site);
        }
        let directories = options.python_path.iter().filter_map(|entry| directory_at(tree, entry));
        self.python_path = directories.unique().filter(|it| !self.sites.contains(it)).collect();
        // Any other directory may be a large checkout, of which only what is imported gets read.
        let holds_installed = |directory: &&String| {
            let has_wheels =
                records_in(tree, directory).iter().any(|it| it.ends_with(".dist-info"));
            (has_wheels || is_site_packages(directory)) && !is_within(&self.prefix, directory)
        };
        let sites = Vec::from_iter(self.python_path.iter().filter(holds_installed).cloned());
        self.sites.splice(0..0, sites);
    }

    fn user_site(&self, tree: &dyn Tree, base: &str) -> Option<String> {
        let python = self.python.as_ref()?;
        let below = match self.os {
            Some(OsKind::Windows) => format!("Python{}", python.cpython.compact()),
            Some(OsKind::Linux | OsKind::Macos) | None => format!("lib/{}", python.name),
        };
        directory_at(tree, &format!("{base}/{below}/site-packages"))
    }

    /// Where its commands lie. `pip install --target` uses `bin` on every system.
    pub fn scripts(&self) -> String {
        match self.os {
            Some(OsKind::Windows) => format!("{}/Scripts", self.prefix),
            Some(OsKind::Linux | OsKind::Macos) | None => format!("{}/bin", self.prefix),
        }
    }

    /// Windows searches the directory of `python.exe`, and conda's Python adds its own.
    pub fn dll_directories(&self) -> Vec<String> {
        let below: &[&str] = match self.os {
            Some(OsKind::Windows) if self.kind == Kind::Venv => &[],
            Some(OsKind::Windows) => &["", "/Library/bin", "/Library/mingw-w64/bin"],
            Some(OsKind::Linux | OsKind::Macos) | None => &[],
        };
        below.iter().map(|directory| format!("{}{directory}", self.prefix)).collect()
    }

    /// A directory that packages were installed into.
    pub fn of_directory(directory: &str) -> Layout {
        Layout { prefix: directory.into(), sites: vec![directory.into()], ..Layout::default() }
    }

    /// Lambda imports from a layer's `python/lib/pythonX.Y/site-packages`, and then from `python`.
    pub fn of_layer(tree: &dyn Tree, path: &str, wanted: Option<Cpython>) -> Option<Layout> {
        let prefix = directory_at(tree, path)?;
        let packages = directory_at(tree, &format!("{prefix}/{LAYER_PACKAGES}"))?;
        let pythons = pythons_in(tree, &packages).into_iter();
        let python = pythons
            .filter(|python| !sites_of(tree, &packages, python).is_empty())
            .max_by_key(|python| Some(python.cpython) == wanted);
        let mut sites = Vec::from_iter(python.iter().flat_map(|it| sites_of(tree, &packages, it)));
        // Its `lib` may hold packages for other Pythons, so it counts only if it holds more.
        let mut names = tree.list(&packages).ok()?.into_iter().map(|(name, _)| name);
        let has_more = names.any(|name| is_metadata_directory(&name) || name.ends_with(".py"));
        if sites.is_empty() || has_more {
            sites.push(packages);
        }
        Some(Layout { sites, python, ..Layout::of_directory(&prefix) })
    }

    pub fn holds_packages(&self, tree: &dyn Tree) -> bool {
        self.sites.iter().any(|site| !records_in(tree, site).is_empty())
    }

    /// `None` for CPython.
    pub fn implementation(&self) -> Option<String> {
        if self.interpreter.as_deref().is_some_and(|path| file_name(path).starts_with("graalpy")) {
            return Some("graalpy".to_owned());
        }
        let family = self.python.as_ref()?.family();
        (family != "python").then(|| family.to_owned())
    }

    fn read_settings(&mut self, tree: &dyn Tree) -> Settings {
        let path = format!("{}/pyvenv.cfg", self.prefix);
        let bytes = read_file(tree, &path).unwrap_or_else(|cause| {
            self.troubles.push(Trouble::new(path, TroubleKind::unreadable(cause)));
            None
        });
        Settings(text::of_file(&bytes.unwrap_or_default()))
    }

    fn find_interpreter(&mut self, tree: &dyn Tree) {
        let versioned = self.python.as_ref().map(|python| python.name.as_str());
        let names = match self.kind {
            Kind::Venv => [Some("python"), Some("python3"), versioned],
            _ => [versioned, Some("python3"), Some("python")],
        };
        let paths: Vec<_> =
            names.into_iter().flatten().map(|name| format!("{}/bin/{name}", self.prefix)).collect();
        let present = paths.iter().find(|path| resolve(tree, path) != Err(Unresolved::Absent));
        let path = present.unwrap_or(&paths[0]).clone();
        match self.interpreter_at(tree, &path) {
            Ok(real) => {
                self.os = tree.content(&real).os();
                // Only Linux's loader is given the interpreter's own file.
                if self.os == Some(OsKind::Linux) {
                    self.interpreter = Some(real);
                }
            }
            Err(kind) => self.troubles.push(Trouble::new(path, kind)),
        }
    }

    /// Upgrading an environment's Python starts a new site-packages beside the old one. A plain
    /// installation may well hold several Pythons, each with its program.
    fn find_left_behind(&mut self, tree: &dyn Tree) {
        let (Some(own), Kind::Venv | Kind::Conda) = (&self.python, self.kind) else { return };
        let others = pythons_in(tree, &self.prefix).into_iter().filter(|other| other != own);
        let sites: BTreeSet<_> =
            others.flat_map(|other| sites_of(tree, &self.prefix, &other)).collect();
        for site in sites {
            if !self.sites.contains(&site) && !records_in(tree, &site).is_empty() {
                self.troubles.push(Trouble::new(site, TroubleKind::LeftBehind(own.cpython)));
            }
        }
    }

    fn interpreter_at(&self, tree: &dyn Tree, path: &str) -> Result<String, TroubleKind> {
        let (real, _) = resolve(tree, path)
            .map_err(|cause| TroubleKind::MissingInterpreter(cause.to_string()))?;
        if !matches!(tree.content(&real).os(), Some(OsKind::Linux | OsKind::Macos)) {
            let cause = format!("{real} is not a program that can be read");
            let is_empty = tree.read(&real).is_ok_and(|bytes| bytes.is_empty());
            return Err(match is_empty {
                true => TroubleKind::MissingInterpreter(cause),
                false => TroubleKind::UnknownInterpreter(cause),
            });
        }
        // After a system upgrade, `/usr/bin/python3` is a Python that does not see these packages.
        match (NamedPython::parse(file_name(&real)), &self.python) {
            (Some(found), Some(own)) if found.cpython.version != own.cpython.version => {
                let cause =
                    format!("it leads to {real}, but the packages are for Python {}", own.cpython);
                Err(TroubleKind::MissingInterpreter(cause))
            }
            _ => Ok(real),
        }
    }
}

/// The prefix that a path belongs to, and the Python that the path names.
fn locate(tree: &dyn Tree, path: &str) -> Result<(String, Kind, Option<NamedPython>), Cause> {
    let prefix_at = |directory: &str, named: &str| {
        let kind = kind_of(tree, directory).filter(|kind| *kind != Kind::TargetDirectory)?;
        Some((directory.to_owned(), kind, NamedPython::parse(file_name(named))))
    };
    let found = match resolve(tree, path) {
        Ok((real, Entry::Directory)) => {
            // Only `lib/pythonX.Y/site-packages` stands for the prefix above it.
            let lib = parent(parent(&real));
            let is_in_lib = matches!(file_name(lib), "lib" | "lib64");
            if is_in_lib
                && is_site_packages(&real)
                && let Some(found) = prefix_at(parent(lib), parent(&real))
            {
                return Ok(found);
            }
            kind_of(tree, &real).map(|kind| (real, kind, None))
        }
        Err(cause @ (Unresolved::Absent | Unresolved::Unreadable(_))) => {
            return Err(cause.into());
        }
        _ => directory_at(tree, parent(path))
            .filter(|directory| matches!(file_name(directory), "bin" | "Scripts"))
            .and_then(|bin| prefix_at(parent(&bin), path)),
    };
    found.ok_or_else(|| {
        invalid!(
            "it is not a Python environment: it has no pyvenv.cfg, conda-meta or installed \
             packages"
        )
    })
}

/// The Pythons that have a real directory in the prefix, oldest first.
fn pythons_in(tree: &dyn Tree, prefix: &str) -> Vec<NamedPython> {
    let libraries = ["lib", "lib64"].map(|lib| directory_at(tree, &format!("{prefix}/{lib}")));
    let entries = libraries.iter().flatten().flat_map(|lib| tree.list(lib).unwrap_or_default());
    let directories = entries.filter(|(_, entry)| *entry == Entry::Directory);
    let mut pythons: Vec<_> =
        directories.filter_map(|(name, _)| NamedPython::parse(&name)).collect();
    pythons.sort();
    pythons
}

pub(super) fn windows_site(tree: &dyn Tree, prefix: &str) -> Option<String> {
    directory_at(tree, &format!("{prefix}/Lib/site-packages"))
}

pub(super) fn is_prefix(tree: &dyn Tree, directory: &str) -> bool {
    pythons_in(tree, directory).iter().any(|python| {
        resolve(tree, &format!("{directory}/bin/{}", python.name)).is_ok()
            && !sites_of(tree, directory, python).is_empty()
    })
}

fn choose_python(
    tree: &dyn Tree,
    prefix: &str,
    named: Option<NamedPython>,
    stated: Option<Release>,
) -> Option<NamedPython> {
    let default = resolve(tree, &format!("{prefix}/bin/python3")).ok();
    let default = default.and_then(|(real, _)| NamedPython::parse(file_name(&real)));
    pythons_in(tree, prefix).into_iter().max_by_key(|python| {
        (
            Some(python) == named.as_ref(),
            Some(python.cpython.version) == stated,
            Some(python) == default.as_ref(),
            !sites_of(tree, prefix, python).is_empty(),
        )
    })
}

/// The system Pythons of Debian and Fedora also import from `/usr/local`.
fn sites_of(tree: &dyn Tree, prefix: &str, python: &NamedPython) -> Vec<String> {
    let name = &python.name;
    let mut candidates = Vec::new();
    if prefix == "/usr" && resolve(tree, &format!("/usr/local/bin/{name}")).is_err() {
        candidates.extend(["lib64", "lib"].map(|lib| format!("local/{lib}/{name}/site-packages")));
    }
    candidates.push(format!("local/lib/{name}/dist-packages"));
    candidates.push(format!("lib/python{}/dist-packages", python.cpython.version.major));
    candidates.extend(["lib64", "lib"].map(|lib| format!("{lib}/{name}/site-packages")));
    let mut sites = Vec::new();
    for site in candidates.iter().filter_map(|site| directory_at(tree, &format!("{prefix}/{site}")))
    {
        if !sites.contains(&site) {
            sites.push(site);
        }
    }
    sites
}
