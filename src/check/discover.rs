//! What the paths on a command line stand for: files, directories of them, and unexpanded globs.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::pattern::{expand, is_pattern};
use crate::binary::{self, Content};
use crate::index::Remote;
use crate::input::{Archive, Tree, children};
use crate::install::environment::Environment;
use crate::platform::WheelName;
use crate::text::{self, has_ending};

/// Deeper than any project; it ends a walk through bind mounts that loop.
const MOST_DEPTH: usize = 64;

#[derive(Clone)]
pub enum Input {
    /// A wheel, a binary, a source distribution or a zip of wheels; its bytes decide.
    File(PathBuf),
    UnpackedWheel(PathBuf),
    Environment(PathBuf),
    /// An environment inside an image or a sysroot.
    Inside {
        label: String,
        tree: Arc<dyn Tree>,
        path: String,
    },
    /// A wheel on a server.
    Remote(Arc<Remote>),
    Unreadable(PathBuf, String),
}

impl Input {
    pub fn label(&self) -> String {
        match self {
            Input::Inside { label, .. } => label.clone(),
            Input::Remote(remote) => remote.label.clone(),
            Input::File(path)
            | Input::UnpackedWheel(path)
            | Input::Environment(path)
            | Input::Unreadable(path, _) => text::from_path(path),
        }
    }

    /// What its file name says, if that is a wheel's.
    pub(super) fn wheel_name(&self) -> Option<WheelName> {
        match self {
            Input::File(path) => WheelName::parse(&text::name_of(path)),
            Input::Remote(remote) => WheelName::parse(&remote.link.file),
            _ => None,
        }
    }

    /// A guess at the work and memory that it takes, in bytes of wheel.
    pub fn weight(&self) -> u64 {
        match self {
            Input::File(path) => fs::metadata(path).map_or(0, |metadata| metadata.len()),
            Input::Remote(remote) => remote.size(),
            Input::Unreadable(..) => 0,
            _ => u64::MAX,
        }
    }
}

/// Never empty: a path with nothing to check gives [`Input::Unreadable`].
pub fn discover(path: &Path) -> Vec<Input> {
    let unreadable = |cause: &str| vec![Input::Unreadable(path.to_owned(), cause.to_owned())];
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_dir() => {
            let mut inputs = Vec::new();
            walk(path, 0, &mut inputs);
            if inputs.iter().all(|input| matches!(input, Input::File(path) if is_sdist(path))) {
                return unreadable(
                    "nothing to check: the directory holds no wheel, binary or environment",
                );
            }
            inputs
        }
        Ok(metadata) if metadata.is_file() => vec![Input::File(path.to_owned())],
        Ok(_) => unreadable(
            "it is a pipe or a device, and a wheel is read out of order; save it to a file",
        ),
        Err(_) if is_pattern(path) => {
            let inputs = expand(path);
            if inputs.is_empty() { unreadable("no file matches this pattern") } else { inputs }
        }
        Err(error) => unreadable(&text::cause(&error)),
    }
}

fn walk(directory: &Path, depth: usize, inputs: &mut Vec<Input>) {
    let children = match children(directory) {
        Ok(children) => children,
        Err(error) => {
            return inputs.push(Input::Unreadable(directory.to_owned(), text::cause(&error)));
        }
    };
    if Environment::is_at(directory) {
        return inputs.push(Input::Environment(directory.to_owned()));
    }
    if children.iter().any(|child| has_ending(child, ".dist-info") && child.join("WHEEL").is_file())
    {
        return inputs.push(Input::UnpackedWheel(directory.to_owned()));
    }
    for child in children {
        match child.symlink_metadata().map(|metadata| metadata.file_type()) {
            _ if is_hidden(&child) => {}
            Ok(kind) if kind.is_dir() && depth < MOST_DEPTH => walk(&child, depth + 1, inputs),
            Ok(kind) if kind.is_dir() => inputs.push(Input::Unreadable(
                child,
                format!("it is over {MOST_DEPTH} directories deep"),
            )),
            _ if has_ending(&child, ".whl") && !child.is_dir() => inputs.extend(discover(&child)),
            Ok(kind) if kind.is_file() && is_worth_checking(&child) => {
                inputs.push(Input::File(child))
            }
            _ => {}
        }
    }
}

pub(super) fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn is_worth_checking(path: &Path) -> bool {
    let is_wheel_part = |name: &str| name.ends_with(".dist-info/WHEEL") || is_wheel_name(name);
    match head(path) {
        // Object files and debug information are ELF too, and plenty in a build tree.
        Ok(head) if binary::has_magic(&head) => {
            match crate::input::read_file(path, &binary::Budget::for_wheel()) {
                // Installers and launchers are no part of what Python loads.
                content @ (Content::MachO(_) | Content::Pe(_)) => !content.is_program(),
                content => !matches!(content, Content::Other),
            }
        }
        Ok(head) if head.starts_with(b"PK") => Archive::open(path)
            .map_or(has_ending(path, ".zip"), |archive| {
                archive.members.iter().any(|member| is_wheel_part(&member.name))
            }),
        Ok(_) => is_named_as_sdist(path),
        // Only its bytes could say that it is no binary; the check reports why they cannot be had.
        Err(_) => true,
    }
}

pub fn head(path: &Path) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    File::open(path)?.take(8).read_to_end(&mut head)?;
    Ok(head)
}

pub fn is_wheel_name(name: &str) -> bool {
    // macOS adds a `._name` beside each file that it zips.
    has_ending(Path::new(name), ".whl") && !text::file_name(name).starts_with("._")
}

/// `name-1.0.tar.gz`
pub fn is_named_as_sdist(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    has_ending(path, ".tar.gz")
        && name.windows(2).any(|pair| pair[0] == b'-' && pair[1].is_ascii_digit())
}

fn is_sdist(path: &Path) -> bool {
    is_named_as_sdist(path)
        || (has_ending(path, ".zip") && Archive::open(path).is_ok_and(|zip| is_zipped_sdist(&zip)))
}

/// One directory that holds `PKG-INFO` and everything else.
pub fn is_zipped_sdist(archive: &Archive) -> bool {
    let names = || archive.members.iter().map(|member| member.name.as_str());
    let top = names().next().and_then(|name| name.split_once('/')).map_or("", |(top, _)| top);
    names().any(|name| name.strip_prefix(top) == Some("/PKG-INFO"))
        && names().all(|name| text::is_within(name, top))
}
