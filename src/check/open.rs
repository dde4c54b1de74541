//! Tells by content what an input holds, and reads each thing in it into an installation.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::discover::{head, is_named_as_sdist, is_wheel_name, is_zipped_sdist};
use super::{Input, Settings};
use crate::binary;
use crate::error::{Cause, damaged, invalid};
use crate::input::{Archive, Bundle, Disk, Tree};
use crate::install::environment::{Environment, Origin, is_zipped_environment};
use crate::install::wheel::{Wheel, dist_info};
use crate::install::{Installation, PackageId};
use crate::platform::{Tags, normalize_name};
use crate::text::{self, has_ending};

/// One thing that gets a report. It is not read yet, as a zip may hold many wheels.
pub struct Item {
    pub label: String,
    held: Held,
}

enum Held {
    /// Anything but a zip file.
    Plain(Input),
    Wheel {
        name: String,
        bundle: Bundle,
    },
    /// The member at this position of a zip of wheels.
    NestedWheel(Arc<Archive>, usize),
    ReadEnvironment(Box<Environment>, Origin),
    /// A Lambda function or layer.
    ZippedEnvironment(Archive),
    Sdist(PathBuf),
    Unreadable(Cause),
}

/// An item, laid out as it will be installed.
pub struct Opened {
    pub label: String,
    pub source: Source,
    pub installation: Installation,
}

/// What an installation was made from.
pub enum Source {
    Wheel(Arc<Wheel>),
    File,
    /// Its packages have gone to the installation.
    Environment(Box<Environment>, Origin),
}

impl Source {
    pub fn tags(&self) -> Option<&Tags> {
        let Source::Wheel(wheel) = self else { return None };
        Some(&wheel.tags)
    }

    pub fn environment(&self) -> Option<&Environment> {
        let Source::Environment(environment, _) = self else { return None };
        Some(environment)
    }
}

impl Item {
    pub fn of_environment(label: String, environment: Environment, origin: Origin) -> Item {
        Item { label, held: Held::ReadEnvironment(environment.into(), origin) }
    }

    #[cfg(any(test, fuzzing))]
    pub fn of_bundle(name: &str, bundle: Bundle) -> Item {
        Item { label: name.to_owned(), held: Held::Wheel { name: name.to_owned(), bundle } }
    }

    /// Never empty.
    pub fn all_in(input: &Input) -> Vec<Item> {
        let label = input.label();
        let held = match input {
            Input::Environment(path) if is_zip(path) => {
                Archive::open(path).map_or_else(Held::Unreadable, Held::ZippedEnvironment)
            }
            Input::File(path) => match head(path) {
                Ok(head) if binary::has_magic(&head) && !is_wheel_name(&label) => {
                    Held::Plain(input.clone())
                }
                Ok(head) if head.starts_with(b"\x1f\x8b") && is_named_as_sdist(path) => {
                    Held::Sdist(path.clone())
                }
                Ok(_) => match Archive::open(path) {
                    Ok(archive) => return Item::all_in_zip(label, path, archive),
                    Err(cause) => Held::Unreadable(cause),
                },
                Err(error) => Held::Unreadable(error.into()),
            },
            _ => Held::Plain(input.clone()),
        };
        vec![Item { label, held }]
    }

    fn all_in_zip(label: String, path: &Path, archive: Archive) -> Vec<Item> {
        let name = text::name_of(path);
        if !is_wheel_name(&name) && !is_zipped_sdist(&archive) && is_zipped_environment(&archive) {
            return vec![Item { label, held: Held::ZippedEnvironment(archive) }];
        }
        let is_sdist = is_zipped_sdist(&archive);
        let holds_wheels = archive.members.iter().any(|member| is_wheel_name(&member.name));
        let bundle = Bundle::Zipped(archive);
        let is_wheel = is_wheel_name(&name) || dist_info(&bundle, None).is_some();
        let archive = match bundle {
            _ if is_sdist && !is_wheel => {
                return vec![Item { label, held: Held::Sdist(path.to_owned()) }];
            }
            Bundle::Zipped(archive) if holds_wheels && !is_wheel => Arc::new(archive),
            bundle => return vec![Item { label, held: Held::Wheel { name, bundle } }],
        };
        let (mut items, mut wheels) = (Vec::new(), Vec::new());
        for (position, member) in archive.members.iter().enumerate() {
            let label = format!("{label}/{}", member.name);
            if is_wheel_name(&member.name) {
                wheels.push(Item { label, held: Held::NestedWheel(archive.clone(), position) });
            } else if has_ending(Path::new(&member.name), ".zip") {
                let cause =
                    invalid!("it is a zip inside a zip, which is not read; unpack the outer one");
                items.push(Item { label, held: Held::Unreadable(cause) });
            }
        }
        items.extend(wheels);
        items
    }

    pub(super) fn sdist(&self) -> Option<&Path> {
        let Held::Sdist(path) = &self.held else { return None };
        Some(path)
    }

    /// `None` for a source distribution.
    pub(super) fn open(self, settings: &Settings) -> Result<Option<Opened>, Cause> {
        let (Item { label, held }, reading) = (self, settings.reading);
        let wheel = |wheel: Wheel| Opened::wheel(label.clone(), wheel.into(), &settings.companions);
        let environment = |read, origin| Opened::environment(label.clone(), read, origin, settings);
        Ok(Some(match held {
            Held::Sdist(_) => return Ok(None),
            Held::Unreadable(cause) => return Err(cause),
            Held::Plain(Input::Unreadable(_, cause)) => return Err(invalid!("{cause}")),
            Held::Plain(Input::File(path)) => Opened::file(label, &path, settings)?,
            Held::Plain(Input::UnpackedWheel(path)) => wheel(Wheel::open(&path, reading)?),
            Held::Plain(Input::Remote(remote)) => wheel(Wheel::fetch(&remote, reading)??),
            Held::Wheel { name, bundle } => wheel(Wheel::read(bundle, Some(&name), reading)?),
            Held::NestedWheel(archive, position) => {
                let member = &archive.members[position];
                let bundle = Bundle::Zipped(archive.nested(member)?);
                wheel(Wheel::read(bundle, Some(text::file_name(&member.name)), reading)?)
            }
            Held::ReadEnvironment(read, origin) => environment(*read, origin)?,
            Held::Plain(Input::Environment(path)) => {
                let (tree, path) = environment_on_disk(&path)?;
                let options = settings.options_on_disk();
                environment(Environment::read_for(tree, &path, &options)?, Origin::Disk)?
            }
            Held::Plain(Input::Inside { tree, path, .. }) => {
                let options = settings.options_inside(&tree);
                environment(Environment::read_for(tree, &path, &options)?, Origin::Image)?
            }
            Held::ZippedEnvironment(archive) => {
                environment(Environment::of_zip(archive, &settings.read_options())?, Origin::Zip)?
            }
        }))
    }
}

impl Opened {
    pub(super) fn wheel(label: String, wheel: Arc<Wheel>, companions: &[Wheel]) -> Opened {
        let installation = Installation::of_wheel(&wheel, companions);
        Opened { label, source: Source::Wheel(wheel), installation }
    }

    fn file(label: String, path: &Path, settings: &Settings) -> Result<Opened, Cause> {
        let (tree, inside) = on_disk(path)?;
        let content = tree.content(&inside);
        if let Some(cause) = content.failure() {
            return damaged(cause);
        }
        if content.symbols().is_none() {
            return Err(invalid!(
                "it is an object file, a core dump, device code, debug information or a .NET \
                 assembly, which no loader takes"
            ));
        }
        let installation = Installation::of_file(tree, &inside, &label, &settings.companions);
        Ok(Opened { label, source: Source::File, installation })
    }

    fn environment(
        label: String,
        mut environment: Environment,
        origin: Origin,
        settings: &Settings,
    ) -> Result<Opened, Cause> {
        let mut installation = Installation::of_environment(&mut environment);
        if !settings.packages.is_empty() {
            installation.judged = chosen_packages(&installation, &settings.packages)?;
        }
        Ok(Opened { label, source: Source::Environment(environment.into(), origin), installation })
    }
}

fn chosen_packages(
    installation: &Installation,
    wanted: &[String],
) -> Result<BTreeSet<PackageId>, Cause> {
    let wanted: Vec<String> = wanted.iter().map(|name| normalize_name(name)).collect();
    let names: Vec<(PackageId, String)> = installation
        .packages()
        .map(|(id, package)| (id, normalize_name(&package.metadata.name)))
        .collect();
    if let Some(absent) = wanted.iter().find(|name| !installation.has_package(name)) {
        let closest = text::closest(absent, names.iter().map(|(_, name)| name.as_str()));
        let hint = closest.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default();
        return Err(invalid!("it has no package named `{absent}`{hint}"));
    }
    Ok(names.into_iter().filter(|(_, name)| wanted.contains(name)).map(|(id, _)| id).collect())
}

pub fn is_zip(path: &Path) -> bool {
    path.is_file() && head(path).is_ok_and(|head| head.starts_with(b"PK"))
}

fn on_disk(path: &Path) -> Result<(Arc<dyn Tree>, String), Cause> {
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
