//! Which files may be binaries, going by their names alone.

use super::Keep;
use crate::text;

/// Suffixes of source and data. Most files have one.
const NOT_NATIVE: &[&str] = &[
    "py", "pyi", "pyc", "pyx", "pxd", "pxi", "pth", "typed", "h", "hh", "hpp", "hxx", "cuh", "inc",
    "inl", "tcc", "c", "cc", "cpp", "cu", "f", "f90", "cmake", "pc", "proto", "td", "txt", "md",
    "rst", "json", "yaml", "yml", "toml", "cfg", "ini", "xml", "csv", "html", "css", "js", "ts",
    "map", "qml", "qmltypes", "qm", "sip", "tcl", "png", "jpg", "gif", "svg", "ttf", "npy", "npz",
    "mat", "gz", "zip", "whl", "mo", "po", "pem", "a",
];

pub fn may_be_native(name: &str) -> bool {
    !name.rsplit_once('.').is_some_and(|(_, suffix)| NOT_NATIVE.contains(&suffix))
}

impl Keep {
    pub fn native_code(path: &str) -> Keep {
        if may_be_native(text::file_name(path)) { Keep::Content } else { Keep::Nothing }
    }
}
