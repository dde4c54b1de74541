//! From the name of a library to a file.

use std::sync::Arc;

use super::MacosModel;
use crate::binary::Content;
use crate::binary::macho::Kind;
use crate::loader::process::{Found, Search};
use crate::loader::walk::PATH_STEPS;
use crate::loader::{Fault, Object, OtherBuild, Process, Refusal, Via};
use crate::platform::Release;
use crate::system::macos;
use crate::text;

/// A file that was linked with this SDK or a later one gets no fallback directories.
const FIRST_WITHOUT_FALLBACK: Release = Release::new(14, 0);

/// Long paths take longer to join.
const BYTES_PER_STEP: usize = 256;

/// A path in one of an object's load commands, made absolute. `None` if it depends on the working
/// directory, or on where an interpreter lies that is not at hand.
pub(super) fn expand(process: &Process, object: usize, path: &str) -> Option<String> {
    let (first, rest) = path.split_at(path.find('/').unwrap_or(path.len()));
    let directory = match first {
        "" if !rest.is_empty() => "",
        "@loader_path" => &process.loaded[object].origin,
        "@executable_path" if process.loaded[0].object.content().macho().is_some() => {
            &process.loaded[0].origin
        }
        _ => return None,
    };
    Some(format!("{directory}{rest}"))
}

impl MacosModel<'_> {
    /// dyld passes over a file that it cannot use, and tells of it only if it finds no other.
    pub(super) fn search(&self, process: &Process, requester: usize, name: &str) -> Search {
        let mut passed_over = None;
        for path in self.paths(process, requester, name) {
            let Some(object) = self.at(&path, path == name) else { continue };
            if object.described().is_some() {
                return Ok(Found::new(object, Via::System));
            }
            match self.refusal(object.content()) {
                None => return Ok(Found::new(object, Via::SearchPath)),
                Some(refusal) => passed_over = passed_over.or(Some((object, refusal))),
            }
        }
        let name = name.to_owned();
        Err(match passed_over {
            Some((file, refusal)) => Fault::Refused { name, file, refusal },
            None => Fault::MissingLibrary { name, skipped: None },
        })
    }

    /// `was_linked`: the linker found a library at this very path.
    pub(super) fn at(&self, path: &str, was_linked: bool) -> Option<Arc<Object>> {
        self.steps.take(PATH_STEPS);
        if was_linked || macos::is_known(path) {
            let system = self.files.system(path).pop();
            return system.map(|(object, _)| object).or_else(|| self.files.open(path));
        }
        self.files.open(path)
    }

    pub(super) fn paths(&self, process: &Process, requester: usize, name: &str) -> Vec<String> {
        let mut paths = match name.strip_prefix("@rpath/") {
            Some(rest) => {
                let directories = self.run_paths(process, requester).into_iter();
                let join =
                    |directory: String| format!("{}/{rest}", directory.trim_end_matches('/'));
                self.steps.take(directories.len() * (rest.len() / BYTES_PER_STEP));
                directories.take_while(|_| !self.steps.are_spent(process)).map(join).collect()
            }
            None => Vec::from_iter(expand(process, requester, name)),
        };
        let slice = process.loaded[requester].object.content().macho();
        if slice.is_some_and(|slice| slice.sdk < Some(FIRST_WITHOUT_FALLBACK)) {
            // The other fallback, /usr/local/lib, is empty on a new system.
            paths.push(format!("/usr/lib/{}", text::file_name(name)));
        }
        paths
    }

    /// The object's own, then those of each object that led to it, and last the program's.
    pub(super) fn run_paths(&self, process: &Process, requester: usize) -> Vec<String> {
        let mut directories = Vec::new();
        for position in std::iter::successors(Some(requester), |&at| process.loaded[at].parent) {
            let Some(slice) = process.loaded[position].object.content().macho() else { continue };
            self.steps
                .take(slice.run_paths.iter().map(|entry| 1 + entry.len() / BYTES_PER_STEP).sum());
            if self.steps.are_spent(process) {
                break;
            }
            let entries = slice.run_paths.iter();
            directories.extend(entries.filter_map(|entry| expand(process, position, entry)));
        }
        directories
    }

    fn refusal(&self, content: &Content) -> Option<Refusal> {
        let Some(slice) = content.macho() else { return Some(Refusal::OtherFormat) };
        if slice.arch() != Some(self.target.arch) {
            return Some(Refusal::OtherBuild(OtherBuild::Arch(slice.arch_name.to_owned())));
        }
        (slice.kind != Kind::Dylib).then_some(Refusal::Executable)
    }
}
