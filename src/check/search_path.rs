//! What a machine's variables add to the places that Python imports from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Settings;
use crate::input::{Disk, Tree};
use crate::install::environment::ReadOptions;
use crate::install::wheel;
use crate::system::target::TargetSpec;
use crate::text;

impl Settings {
    /// Whether an environment on disk is checked for this machine alone.
    pub(super) fn is_for_host(&self) -> bool {
        self.targets.iter().all(|spec| matches!(spec, TargetSpec::Machine(it) if it.is_host))
    }

    /// For an environment to which no variables apply.
    pub(super) fn read_options(&self) -> ReadOptions {
        let python = self.python.or(self.targets.iter().find_map(|spec| spec.python()));
        ReadOptions {
            python,
            verify: self.reading >= wheel::Reading::Verified,
            ..ReadOptions::default()
        }
    }

    pub(super) fn options_on_disk(&self) -> ReadOptions {
        if !self.is_for_host() {
            return self.read_options();
        }
        // An empty entry stands for the working directory.
        let in_tree = |path: PathBuf| Some(Disk::holding(&Path::new(".").join(path)).ok()?.1);
        let entries = variable("PYTHONPATH").map(|it| Vec::from_iter(std::env::split_paths(&it)));
        ReadOptions {
            python_path: entries.into_iter().flatten().filter_map(in_tree).collect(),
            user_base: user_base().and_then(in_tree),
            ..self.read_options()
        }
    }

    /// An image sets `PYTHONPATH` for the environments in it. Its user is not known.
    pub(super) fn options_inside(&self, tree: &Arc<dyn Tree>) -> ReadOptions {
        let value = self.targets.iter().find_map(|spec| match spec {
            TargetSpec::Machine(it) if Arc::ptr_eq(&it.tree, tree) => it.variable("PYTHONPATH"),
            _ => None,
        });
        let mut python_path = text::words(&value.unwrap_or_default(), &[':']);
        python_path.retain(|entry| entry.starts_with('/'));
        ReadOptions { python_path, ..self.read_options() }
    }
}

/// Python takes an empty variable for one that is not set.
fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// As `site.getuserbase`. The other place that macOS's framework builds have is not known here.
fn user_base() -> Option<PathBuf> {
    if variable("PYTHONNOUSERSITE").is_some() {
        return None;
    }
    let (home, below) = if cfg!(windows) { ("APPDATA", "Python") } else { ("HOME", ".local") };
    variable("PYTHONUSERBASE").or_else(|| Some(variable(home)?.join(below)))
}
