//! The two shapes in which AWS Lambda takes packages: a function's zip, and a layer.

use super::files::is_metadata_directory;
use crate::input::Archive;

/// Where Lambda unpacks a function. Python imports from there.
const FUNCTION: &str = "/var/task";
/// Where it unpacks a layer, which keeps its packages in [`LAYER_PACKAGES`].
const LAYER: &str = "/opt";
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

pub(super) fn directory_for(archive: &Archive) -> &'static str {
    if is_layer(archive) { LAYER } else { FUNCTION }
}

/// Whether packages were installed into it. A wheel has one `.dist-info`, which no installer signed.
pub fn holds_installed(archive: &Archive) -> bool {
    let mut records: Vec<&str> = archive
        .members
        .iter()
        .filter_map(|member| member.name.split_once(".dist-info/").map(|(record, _)| record))
        .collect();
    records.dedup();
    if is_layer(archive) {
        return !records.is_empty();
    }
    records.retain(|record| !record.contains('/'));
    let is_signed = |record: &&str| {
        archive.members.iter().any(|it| it.name == format!("{record}.dist-info/INSTALLER"))
    };
    records.len() > 1 || records.first().is_some_and(is_signed)
}
