//! Native files that cannot be read, and links that a zip has flattened into text.

use std::collections::BTreeSet;

use crate::binary::{Content, Placeholder};
use crate::diagnostic::{Diagnostic, Exposure, Problem};
use crate::install::{Installation, Kind, NativeFile};
use crate::rules::system::in_file;
use crate::text;

/// Where an import needs such a file, the loader model says so as well.
pub fn check(installation: &Installation) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for (id, file) in installation.judged_files() {
        if let Some(cause) = file.content.failure() {
            let problem = Problem::Damaged { cause: cause.to_owned() };
            found.push(in_file(installation, id, problem).exposed(exposure(installation, file)));
        }
        if let Content::LinkText(link) = &file.content
            && text::is_library_name(&file.path)
            && !installation.files_named(text::file_name(link)).is_empty()
        {
            let diagnostic = in_file(installation, id, Problem::FlattenedSymlink);
            found.push(diagnostic.exposed(Exposure::Standalone));
        }
    }
    found
}

/// That a damaged module could not be followed goes without saying.
pub fn drop_unread_sources(found: &mut Vec<Diagnostic>) {
    let damaged = found.iter().filter(|one| matches!(one.problem, Problem::Damaged { .. }));
    let damaged = BTreeSet::from_iter(damaged.map(|one| one.file.clone()));
    found.retain(|one| one.problem != Problem::SourceUnreadable || !damaged.contains(&one.file));
}

fn exposure(installation: &Installation, file: &NativeFile) -> Exposure {
    let mut directories = text::parent(&file.name).split('/');
    let is_test_data = directories.any(|name| ["test", "tests", "testdata"].contains(&name));
    let is_deliberate = match file.content {
        Content::Placeholder(_) if is_test_data => true,
        // An empty library can stand in for one that a linker asks for. A module cannot.
        Content::Placeholder(Placeholder::Empty) => text::stem(&file.path).starts_with("lib"),
        // Installed test suites hold broken binaries on purpose.
        _ => installation.kind == Kind::Environment && !text::is_library_name(&file.path),
    };
    if is_deliberate { Exposure::Standalone } else { Exposure::Imported }
}
