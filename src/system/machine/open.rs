//! Tells a sysroot, an image and a snapshot apart, and opens each.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Machine, snapshot};
use crate::input::{Disk, Image, Keep};
use crate::text;

pub(super) fn open(given: &Path, label: &str, also: fn(&str) -> Keep) -> io::Result<Machine> {
    let keep = move |path: &str| keep(path, also);
    let (path, choice) = split_choice(given);
    let kind = fs::metadata(&path)?;
    let without_choice = || match choice {
        Some(_) => Err(io::Error::other("it is not an image, so `#` has nothing to choose from")),
        None => Ok(()),
    };
    let machine = if kind.is_dir() && !Image::is_layout(&path) {
        without_choice()?;
        let inner = path.join("root");
        let is_wrapped = path.join("sysroot.json").is_file() && inner.is_dir();
        Machine::from_tree(label, Arc::new(Disk::new(if is_wrapped { inner } else { path })))
    } else if kind.is_dir() {
        from_image(label, Image::open(&path, choice, &keep)?)
    } else if kind.is_file() {
        let mut file = BufReader::new(File::open(&path)?);
        if file.fill_buf()?.starts_with(snapshot::MAGIC.as_bytes()) {
            without_choice()?;
            snapshot::read(label, file)?
        } else {
            from_image(label, Image::open(&path, choice, &keep)?)
        }
    } else {
        return Err(io::Error::other("it is a pipe or a device; save it to a file first"));
    };
    match machine.arch() {
        Some(_) => Ok(machine),
        None => Err(io::Error::other("it holds no glibc or musl loader in /lib or /lib64")),
    }
}

impl Machine {
    /// The file or directory in `IMAGE`, `IMAGE#TAG` or `IMAGE#PLATFORM`.
    pub fn path_in(given: &Path) -> PathBuf {
        split_choice(given).0
    }
}

fn split_choice(given: &Path) -> (PathBuf, Option<&str>) {
    match given.to_str().and_then(|text| text.rsplit_once('#')) {
        Some((path, choice)) if !given.exists() => (path.into(), Some(choice)),
        _ => (given.into(), None),
    }
}

pub fn from_image(label: &str, image: Image) -> Machine {
    let mut machine = Machine::from_tree(label, Arc::new(image.tree));
    for (name, value) in image.variables.iter().filter_map(|line| line.split_once('=')) {
        machine.set_variable(name, value);
    }
    machine
}

/// What to keep of a file while an image is read, which happens only once.
pub fn keep(path: &str, also: fn(&str) -> Keep) -> Keep {
    let name = text::file_name(path);
    let is_config = name.ends_with(".conf")
        || name == "os-release"
        || text::is_within(path, "/etc/ld.so.conf.d")
        || path.starts_with("/etc/ld.so.")
        || path.starts_with("/etc/ld-musl-");
    let starts = ["ld-", "ld64.", "ld.so", "libc.", "libc-"];
    let is_loader_or_libc =
        name.contains(".so") && starts.iter().any(|start| name.starts_with(start));
    if is_config || is_loader_or_libc { Keep::Bytes } else { also(path) }
}
