//! The two shapes in which AWS Lambda takes packages: a function's zip, and a layer.

use super::files::is_metadata_directory;
use crate::input::Archive;
use crate::text::is_within;

/// Where Lambda unpacks a function. Python imports from there.
pub(super) const FUNCTION: &str = "/var/task";
/// Where it unpacks a layer, which keeps its packages in [`LAYER_PACKAGES`].
pub(super) const LAYER: &str = "/opt";
pub(super) const LAYER_PACKAGES: &str = "python";

fn top_names(archive: &Archive) -> impl Iterator<Item = &str> {
    archive.members.iter().filter_map(|member| Some(member.name.split_once('/')?.0))
}

/// A function may have a package named `python` too, but then its handler lies beside that.
pub(super) fn is_layer(archive: &Archive) -> bool {
    let has_handler =
        archive.members.iter().any(|it| it.name.ends_with(".py") && !it.name.contains('/'));
    top_names(archive).any(|top| top == LAYER_PACKAGES)
        && !has_handler
        && !top_names(archive).any(is_metadata_directory)
}

/// Whether packages were installed into it. A wheel has one `.dist-info`, with no `INSTALLER`.
pub fn holds_installed(archive: &Archive) -> bool {
    let names = archive.members.iter().map(|member| &member.name);
    let mut records = Vec::from_iter(names.filter_map(|it| Some(it.split_once(".dist-info/")?.0)));
    records.dedup();
    if is_layer(archive) {
        return !records.is_empty();
    }
    records.retain(|record| !record.contains('/'));
    let has_installer = |record: &&str| {
        archive.members.iter().any(|it| it.name == format!("{record}.dist-info/INSTALLER"))
    };
    records.len() > 1 || records.first().is_some_and(has_installer)
}

/// The directory that holds all its packages and all its code. Beside code that lies elsewhere, such
/// a directory may be put on `sys.path` by hand.
pub(super) fn directory_of_everything(archive: &Archive) -> Option<String> {
    let names = archive.members.iter().map(|member| &member.name);
    let mut names = names.filter(|name| !name.starts_with("__MACOSX/"));
    let records = names.clone().filter_map(|name| Some(name.split_once(".dist-info/")?.0));
    let (directory, _) =
        records.min_by_key(|record| record.matches('/').count())?.rsplit_once('/')?;
    names
        .all(|name| !name.ends_with(".py") || is_within(name, directory))
        .then(|| directory.to_owned())
}
