//! What a file's name tells, and so which files of an environment are ever opened.

use crate::input::Keep;
pub(super) use crate::input::may_be_native;
use crate::text::{file_name, parent};

pub(super) fn is_source(name: &str) -> bool {
    name.ends_with(".py") || name.ends_with(".pth")
}

/// `x.so` or `libx.so.1.2`, but not `libx.so.debug`.
pub(in crate::install) fn is_named_like_library(path: &str) -> bool {
    path.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').ends_with(".so")
}

pub(super) fn is_metadata_directory(name: &str) -> bool {
    name.ends_with(".dist-info") || name.ends_with(".egg-info")
}

pub(super) fn is_site_packages(path: &str) -> bool {
    matches!(file_name(path), "site-packages" | "dist-packages")
}

/// The import hook of an editable install by setuptools, scikit-build-core or meson-python.
pub fn is_editable_hook(name: &str) -> bool {
    name.starts_with('_') && name.contains("_editable") && name.ends_with(".py")
}

/// What reading an environment will ask of a file, for trees that see each file only once.
pub fn keep(path: &str) -> Keep {
    let (name, directory) = (file_name(path), file_name(parent(path)));
    let lists = ["RECORD", "WHEEL", "INSTALLER"];
    let is_list = lists.contains(&name) || name.ends_with(".txt");
    match name {
        "METADATA" | "PKG-INFO" => Keep::Excerpt(headers),
        "pyvenv.cfg" | "intro-install_plan.json" => Keep::Bytes,
        _ if is_metadata_directory(directory) && is_list => Keep::Bytes,
        _ if name.ends_with(".egg-info") => Keep::Excerpt(headers),
        _ if name.ends_with(".pth") => Keep::Excerpt(path_file),
        _ if name.ends_with(".egg-link") || is_editable_hook(name) => Keep::Bytes,
        _ if directory == "conda-meta" => Keep::Excerpt(super::conda::excerpt),
        // Tests are a third of all source, and no import leads to them.
        _ if name.starts_with("test_") && name.ends_with(".py") && path.contains("/tests/") => {
            Keep::Nothing
        }
        _ if name.ends_with(".py") => Keep::Excerpt(<[u8]>::to_vec),
        _ => Keep::native_code(path),
    }
}

/// Without the description, which is most of the file.
fn headers(bytes: &[u8]) -> Vec<u8> {
    bytes[..memchr::memmem::find(bytes, b"\n\n").unwrap_or(bytes.len())].to_vec()
}

/// PyTorch saves its weights under the same suffix.
fn path_file(bytes: &[u8]) -> Vec<u8> {
    if bytes.contains(&0) { Vec::new() } else { bytes.to_vec() }
}
