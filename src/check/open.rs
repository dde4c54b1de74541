//! Tells by content what an input holds, and opens each thing in it for a check.

use crate::report::Report;
use std::path::Path;
use std::sync::Arc;

use super::Input;
use super::discover::{head, is_named_as_sdist, is_wheel_name, is_zipped_sdist};
use super::{Check, Settings, Siblings};
use crate::binary;
use crate::error::{Cause, invalid};
use crate::input::{Archive, Bundle, Disk, Tree};
use crate::install::environment::{Origin, is_zipped_environment};
use crate::install::wheel::{Wheel, dist_info};
use crate::text::{self, has_ending};

/// A check; `None` for a source distribution; or why the input cannot be read.
pub type Opened<'a> = Result<Option<Check<'a>>, Cause>;

type Visit<'v> = dyn FnMut(&str, Opened<'_>) + 'v;

/// Visits what an input holds, one at a time: a zip may hold many wheels.
pub fn for_each(input: &Input, settings: &Settings, siblings: &Siblings, visit: &mut Visit<'_>) {
    let label = input.label();
    let opened = match input {
        Input::Unreadable(_, cause) => Err(invalid!("{cause}")),
        Input::UnpackedWheel(path) => {
            return visit_wheel(
                &label,
                Wheel::open(path, settings.verify),
                settings,
                siblings,
                visit,
            );
        }
        Input::Remote(remote) => {
            let wheel = Wheel::fetch(remote, settings.verify).flatten();
            return visit_wheel(&label, wheel, settings, siblings, visit);
        }
        Input::Environment(path) if is_zip(path) => {
            Archive::open(path).and_then(|archive| Check::of_zip(&label, archive, settings))
        }
        Input::Environment(path) => environment_on_disk(path).and_then(|(tree, path)| {
            Check::of_environment(&label, tree, &path, Origin::Disk, settings)
        }),
        Input::Inside { tree, path, .. } => {
            Check::of_environment(&label, tree.clone(), path, Origin::Image, settings)
        }
        Input::File(path) => match head(path) {
            Ok(head) if binary::has_magic(&head) && !is_wheel_name(&label) => {
                Check::of_file(&label, path, settings)
            }
            Ok(head) if head.starts_with(b"\x1f\x8b") && is_named_as_sdist(path) => Ok(None),
            Ok(_) => match Archive::open(path) {
                Ok(archive) => {
                    let name = text::name_of(path);
                    return for_each_in_zip(&label, &name, archive, settings, siblings, visit);
                }
                Err(cause) => Err(cause),
            },
            Err(error) => Err(error.into()),
        },
    };
    visit(&label, opened);
}

fn for_each_in_zip(
    label: &str,
    name: &str,
    archive: Archive,
    settings: &Settings,
    siblings: &Siblings,
    visit: &mut Visit<'_>,
) {
    let read = |name: &str, bundle| Wheel::read(bundle, Some(name), settings.verify);
    if !is_wheel_name(name) && !is_zipped_sdist(&archive) && is_zipped_environment(&archive) {
        return visit(label, Check::of_zip(label, archive, settings));
    }
    let bundle = Bundle::Zipped(archive);
    let is_wheel = is_wheel_name(name) || dist_info(&bundle, None).is_some();
    let Bundle::Zipped(archive) = &bundle else { return };
    if !is_wheel && is_zipped_sdist(archive) {
        return visit(label, Ok(None));
    }
    let wheels: Vec<_> =
        archive.members.iter().filter(|member| !is_wheel && is_wheel_name(&member.name)).collect();
    if wheels.is_empty() {
        return visit_wheel(label, read(name, bundle), settings, siblings, visit);
    }
    for member in
        archive.members.iter().filter(|member| has_ending(Path::new(&member.name), ".zip"))
    {
        let cause = invalid!("it is a zip inside a zip, which is not read; unpack the outer one");
        visit(&format!("{label}/{}", member.name), Err(cause));
    }
    for member in wheels {
        let label = format!("{label}/{}", member.name);
        let name = text::file_name(&member.name);
        let wheel = archive.nested(member).and_then(|nested| read(name, Bundle::Zipped(nested)));
        visit_wheel(&label, wheel, settings, siblings, visit);
    }
}

fn visit_wheel(
    label: &str,
    wheel: Result<Wheel, Cause>,
    settings: &Settings,
    siblings: &Siblings,
    visit: &mut Visit<'_>,
) {
    let wheel = match wheel {
        Ok(wheel) => wheel,
        Err(cause) => return visit(label, Err(cause)),
    };
    let Some(client) = &settings.client else {
        return visit(label, Check::of_wheel(label, &wheel, settings, siblings));
    };
    // A supplier may lack the library after all, or pass it on from a requirement of its own.
    let mut settings = settings.clone();
    loop {
        let check = Check::of_wheel(label, &wheel, &settings, siblings);
        let suppliers = match &check {
            Ok(Some(check)) => super::suppliers::fetch(client, check),
            _ => Ok(Vec::new()),
        };
        match suppliers {
            Ok(suppliers) if suppliers.is_empty() => return visit(label, check),
            Ok(suppliers) => settings.companions.extend(suppliers),
            Err(cause) => return visit(label, Err(cause)),
        }
    }
}

impl Settings {
    /// For a wheel that is already read.
    pub fn report_on(&self, label: &str, wheel: &Wheel) -> Result<Report, Cause> {
        let check = Check::of_wheel(label, wheel, self, &Siblings::default())?;
        Ok(check.ok_or_else(|| invalid!("it is not a wheel"))?.report())
    }
}

pub fn is_zip(path: &Path) -> bool {
    path.is_file() && head(path).is_ok_and(|head| head.starts_with(b"PK"))
}

pub(super) fn on_disk(path: &Path) -> Result<(Arc<dyn Tree>, String), Cause> {
    let (disk, inside) = Disk::holding(path)?;
    Ok((Arc::new(disk), inside))
}

/// `bin/python` is a link out of the environment that it stands for, so it is not followed.
fn environment_on_disk(path: &Path) -> Result<(Arc<dyn Tree>, String), Cause> {
    match path
        .parent()
        .filter(|directory| !path.is_dir() && path.is_symlink() && directory.is_dir())
    {
        Some(directory) => on_disk(directory)
            .map(|(tree, directory)| (tree, format!("{directory}/{}", text::name_of(path)))),
        None => on_disk(path),
    }
}
