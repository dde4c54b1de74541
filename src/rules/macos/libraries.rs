//! Libraries that dyld does not find.

use crate::diagnostic::{Diagnostic, Doubt, MacosDoubt, Problem, Subject};
use crate::load::LoadedFile;
use crate::rules::common::libraries::origin_entry;
use crate::rules::evidence;
use crate::system::{ecosystem, macos};
use crate::text;

/// Where Homebrew and MacPorts keep the current release of a library.
const PACKAGE_MANAGERS: [&str; 4] =
    ["/opt/homebrew/opt/", "/opt/homebrew/lib", "/usr/local/opt/", "/opt/local/lib"];

/// Its name is a path, so the tables are asked for the last part.
pub(super) fn missing(file: LoadedFile<'_>, name: &str) -> Diagnostic {
    let (load, leaf) = (file.load, text::file_name(name));
    let about = |diagnostic: Diagnostic| diagnostic.about(Subject::library(name));
    // A copy under another install name serves no one, even once it is loaded.
    let mut copies = load.filesystem.named(leaf).iter().filter(|id| {
        let content = &load.installation.file(**id).content;
        Some(id.package) == file.package() && load.fits(content)
    });
    match copies.next().map(|&id| load.installation.file(id)) {
        _ if macos::is_python_library(name) => about(file.has(Problem::Libpython)),
        Some(copy) => {
            let entry = origin_entry(&file.object().path, &copy.path);
            let subject = Subject::Library { name: name.to_owned(), copy: Some(copy.name.clone()) };
            file.has(Problem::Unreachable { entry }).about(subject)
        }
        None => {
            let doubt = doubt(file, name);
            about(file.has(Problem::MissingLibrary).doubted(doubt))
        }
    }
}

fn doubt(file: LoadedFile<'_>, name: &str) -> Option<Doubt> {
    let leaf = text::file_name(name);
    // A framework's binary has no `lib` before its name.
    let as_library = if name.contains(".framework/") { &format!("lib{leaf}") } else { leaf };
    // A loaded library answers to an absolute name too, but no wheel ships one under Homebrew's.
    let is_machines = ["/opt/homebrew/", "/opt/local/", "/usr/", "/Library/"];
    let may_be_supplied = !name.starts_with('/')
        || !(ecosystem::suppliers(as_library).is_empty()
            || is_machines.iter().any(|top| name.starts_with(top)));
    if may_be_supplied && let Some(doubt) = evidence::on_missing(file, as_library) {
        return Some(doubt);
    }
    let is_managed = |entry: &String| PACKAGE_MANAGERS.iter().any(|top| entry.starts_with(top));
    let is_searched =
        name.starts_with("@rpath/") && file.search_directories().iter().any(is_managed);
    is_searched.then_some(Doubt::OnMacos(MacosDoubt::PackageManager))
}
