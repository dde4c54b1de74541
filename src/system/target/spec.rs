//! What `--target` names, before the input has given it an architecture.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::{Image, Role, Target, names};
use crate::error::{Cause, Error, invalid};
use crate::platform::{
    Arch, Cpython, LEGACY_NAMES, Libc, OsKind, Platform, PlatformTag, Release, Tags, macos_slices,
};
use crate::system::linux::Linux;
use crate::system::machine::Machine;
use crate::system::macos::Macos;
use crate::system::windows::Windows;
use crate::system::{AnySystem, database};
use crate::text;

#[derive(Clone)]
pub enum TargetSpec {
    Tag(PlatformTag),
    /// `manylinux_2_28`: a tag without its architecture.
    Policy(Libc, Release),
    /// `centos:7`, or `centos:7/aarch64`.
    Distribution {
        name: &'static str,
        arch: Option<Arch>,
    },
    /// `python:3.12-slim`, or `lambda:python3.12/arm64`.
    Image {
        image: Arc<Image>,
        arch: Option<Arch>,
    },
    Machine(Arc<Machine>),
}

impl TargetSpec {
    pub fn host() -> TargetSpec {
        static HOST: OnceLock<Arc<Machine>> = OnceLock::new();
        TargetSpec::Machine(HOST.get_or_init(|| Arc::new(Machine::host())).clone())
    }

    /// A tag or a distribution's own name wins over a file of that name, which `./NAME` still
    /// reaches. A file wins over any other spelling, so that a sysroot named `ubi9` stays one.
    pub fn parse(text: &str) -> Result<TargetSpec, Error> {
        TargetSpec::parse_in(text, Path::new(""))
    }

    /// Takes a path as relative to `directory`.
    pub fn parse_in(text: &str, directory: &Path) -> Result<TargetSpec, Error> {
        let name = text.to_ascii_lowercase();
        if name == "host" {
            return Ok(TargetSpec::host());
        }
        let tag = PlatformTag::parse(&name);
        if !matches!(tag.platform, Platform::Unknown | Platform::Any | Platform::Embedded(_)) {
            let spec = TargetSpec::Tag(tag.clone());
            if let Some(arch) = tag.platform.linux_arch() {
                spec.targets(arch, None).map_err(Error::usage)?;
            }
            return Ok(spec);
        }
        if let Platform::Portable { libc, release, .. } =
            PlatformTag::parse(&format!("{name}_x86_64")).platform
        {
            return Ok(TargetSpec::Policy(libc, release));
        }
        let (bare, arch) = names::split_arch(&name);
        let distribution = names::distribution(names::without_host(bare));
        let spec = distribution.map(|name| TargetSpec::Distribution { name, arch });
        let path = directory.join(text);
        match spec {
            Some(spec) if spec.name() == name => return Ok(spec),
            _ if Machine::path_in(&path).exists() => {
                return Ok(TargetSpec::Machine(Arc::new(Machine::open(&path)?)));
            }
            Some(spec) => return Ok(spec),
            None => {}
        }
        let of_tag = arch.map(|arch| PlatformTag::parse(&format!("{bare}_{arch}")));
        if let Some(tag) = of_tag.filter(|tag| matches!(tag.platform, Platform::Portable { .. })) {
            return TargetSpec::parse(&tag.text);
        }
        match Image::parse(names::without_host(bare)) {
            Some(Ok(image)) => Ok(TargetSpec::Image { image: Arc::new(image), arch }),
            Some(Err(cause)) if arch.is_some() || !has_mistyped_arch(bare) => {
                Err(Error::usage(cause.within(format!("unknown target `{text}`"))))
            }
            _ => Err(Error::usage(invalid!(
                "unknown target `{text}`: {} `wheelabi target list` shows all names",
                hint(&name)
            ))),
        }
    }

    /// The system that the label of a distribution or of a named image stands for, on x86-64.
    pub fn described(label: &str) -> Option<Linux> {
        let spec = match names::distribution(label) {
            Some(name) => TargetSpec::Distribution { name, arch: None },
            None => TargetSpec::Image { image: Arc::new(Image::parse(label)?.ok()?), arch: None },
        };
        spec.targets(Arch::X86_64, None).ok()?.first()?.linux().cloned()
    }

    /// `None` for a tag that names no modelled system.
    pub fn os(&self) -> Option<OsKind> {
        match self {
            TargetSpec::Tag(tag) => tag.platform.os(),
            TargetSpec::Policy(..)
            | TargetSpec::Distribution { .. }
            | TargetSpec::Image { .. }
            | TargetSpec::Machine(_) => Some(OsKind::Linux),
        }
    }

    /// The Python that its name implies.
    pub fn python(&self) -> Option<Cpython> {
        let TargetSpec::Image { image, .. } = self else { return None };
        Some(image.python)
    }

    /// The same system, with another Python installed than its name implies.
    pub fn with_python(&self, python: Cpython) -> TargetSpec {
        let TargetSpec::Image { image, arch } = self else { return self.clone() };
        TargetSpec::Image { image: Arc::new(Image { python, ..Image::clone(image) }), arch: *arch }
    }

    /// With an architecture, where its name leaves that open.
    pub fn on(&self, chosen: Arch) -> TargetSpec {
        let mut spec = self.clone();
        match &mut spec {
            TargetSpec::Policy(libc, release) => {
                return TargetSpec::Tag(PlatformTag::portable(*libc, *release, chosen));
            }
            TargetSpec::Distribution { arch, .. } | TargetSpec::Image { arch, .. } => {
                *arch = Some(chosen)
            }
            TargetSpec::Tag(_) | TargetSpec::Machine(_) => {}
        }
        spec
    }

    pub fn admits_python_of(&self, tags: &Tags) -> bool {
        self.python().is_none_or(|python| tags.python_tags().iter().any(|it| it.1.admits(python)))
    }

    /// As the user would write it.
    pub fn name(&self) -> String {
        match self {
            TargetSpec::Tag(tag) => tag.text.clone(),
            TargetSpec::Policy(libc, Release { major, minor, .. }) => {
                format!("{}_{major}_{minor}", libc.tag_family())
            }
            TargetSpec::Distribution { name, arch: Some(arch) } => format!("{name}/{arch}"),
            TargetSpec::Distribution { name, arch: None } => (*name).to_owned(),
            TargetSpec::Image { image, arch: Some(arch) } => format!("{}/{arch}", image.name),
            TargetSpec::Image { image, arch: None } => image.name.clone(),
            TargetSpec::Machine(machine) => machine.label.clone(),
        }
    }

    /// Whether it has the operating system, architecture and C library of a wheel's platform.
    /// Releases do not count: whether the wheel is too new for it is what the check tells.
    pub fn is_for(&self, platform: &Platform) -> bool {
        let own = if let TargetSpec::Tag(tag) = self { Some(&tag.platform) } else { None };
        let (arch, libc) = match (platform, own) {
            (Platform::Macos { arch, .. }, Some(Platform::Macos { arch: wanted, .. })) => {
                let slices = macos_slices(arch);
                return macos_slices(wanted).iter().all(|slice| slices.contains(slice));
            }
            (Platform::Windows { .. }, _) => return own == Some(platform),
            (&Platform::Portable { arch, libc, .. }, _) => (arch, Some(libc)),
            (&Platform::Linux(arch), _) => (arch, None),
            _ => return false,
        };
        let targets = self.targets(arch, libc).unwrap_or_default();
        let first = targets.first().and_then(Target::linux);
        first.is_some_and(|linux| linux.arch == arch && libc.is_none_or(|libc| libc == linux.libc))
    }

    /// The systems that it stands for, given what the input was built for. A tag stands for both
    /// ends of its promise, and one that names no system for none.
    pub fn targets(&self, arch: Arch, libc: Option<Libc>) -> Result<Vec<Target>, Cause> {
        match self {
            TargetSpec::Tag(tag) => match tag.platform {
                Platform::Portable { libc, release, arch } => both_ends(libc, release, arch),
                Platform::Linux(arch) => Ok(newest_policy(arch, libc.unwrap_or(Libc::Glibc))),
                Platform::Macos { release, ref arch } => Ok(Macos::targets(release, arch)),
                Platform::Windows { arch } => Ok(vec![Windows::target(arch)]),
                Platform::Any | Platform::Embedded(_) | Platform::Unknown => Ok(Vec::new()),
            },
            TargetSpec::Policy(libc, release) => both_ends(*libc, *release, arch),
            TargetSpec::Distribution { name, arch: chosen } => {
                Ok(vec![distribution(name, chosen.unwrap_or(arch))?])
            }
            TargetSpec::Image { image, arch: chosen } => {
                let base = distribution(image.distribution, chosen.unwrap_or(arch));
                let mut target = base.map_err(|cause| cause.within(&image.name))?;
                if let Some(linux) = target.linux_mut() {
                    linux.image = Some(image.clone());
                }
                Ok(vec![Target { label: image.name.clone(), ..target }])
            }
            TargetSpec::Machine(machine) => {
                let label = machine.label.clone();
                let linux = Linux::real(machine, arch, libc)
                    .or_else(|| Linux::real(machine, machine.arch()?, libc));
                let linux = linux.ok_or_else(|| invalid!("{label} has no Linux dynamic loader"))?;
                Ok(vec![Target { label, role: Role::Machine, system: AnySystem::Linux(linux) }])
            }
        }
    }

    /// The distribution that `--oldest` names.
    pub fn parse_oldest(text: &str) -> Result<TargetSpec, Cause> {
        let name = text.to_ascii_lowercase();
        let (bare, arch) = names::split_arch(&name);
        let Some(name) = names::distribution(names::without_host(bare)) else {
            let closest = text::closest(bare, database::distribution_names());
            let suffix = &name[bare.len()..];
            let hint = match closest {
                Some(name) if !has_mistyped_arch(bare) => {
                    format!(" did you mean `{name}{suffix}`?")
                }
                _ => String::new(),
            };
            return Err(invalid!(
                "`{text}` is not a known distribution;{hint} `wheelabi target list` shows them"
            ));
        };
        Ok(TargetSpec::Distribution { name, arch })
    }
}

fn distribution(name: &str, arch: Arch) -> Result<Target, Cause> {
    let system = database::distributions(arch).into_iter().find(|system| system.name() == name);
    let system = system.ok_or_else(|| invalid!("{name} does not exist for {arch}"))?;
    Ok(Target::described(system, Role::Distribution))
}

fn both_ends(libc: Libc, release: Release, arch: Arch) -> Result<Vec<Target>, Cause> {
    let tag = PlatformTag::portable(libc, release, arch);
    let exists = release.major == if libc == Libc::Musl { 1 } else { 2 };
    let floor = if exists { database::floor(arch, libc, release) } else { None };
    let Some(floor) = floor else {
        let name = tag.text.trim_end_matches(arch.name()).trim_end_matches('_');
        return Err(invalid!("{name} does not exist for {arch}"));
    };
    let floor = Target { label: tag.text, ..Target::described(floor, Role::Floor) };
    let newest = database::newest(arch, libc).map(|newest| Target::described(newest, Role::Newest));
    Ok([floor].into_iter().chain(newest).collect())
}

/// For what promises nothing.
fn newest_policy(arch: Arch, libc: Libc) -> Vec<Target> {
    let policy = database::policies(arch, libc).pop();
    policy.and_then(|policy| both_ends(libc, policy.release(), arch).ok()).unwrap_or_default()
}

/// Whether something follows the tag, where only an architecture may.
fn has_mistyped_arch(name: &str) -> bool {
    name.split_once(':').is_some_and(|(_, tag)| tag.contains('/') && !tag.contains("//"))
}

/// A suggestion keeps the architecture: one that dropped it would check another, and might pass.
fn hint(typed: &str) -> String {
    let nothing = || "it is no tag, distribution, known image or existing path;".to_owned();
    let (mut bare, mut arch) = names::split_arch(typed);
    let mut suffix = typed[bare.len()..].to_owned();
    let is_ubi = bare.starts_with("ubi") && bare.contains('/');
    if arch.is_none()
        && (has_mistyped_arch(bare) || is_ubi)
        && let Some((before, last)) = bare.rsplit_once('/')
    {
        let spellings = Vec::from_iter(names::architectures().map(|(spelling, _)| spelling));
        let Some(closest) = text::closest(last, spellings.iter().copied()) else {
            let spellings = text::list(&spellings, 99);
            return format!("`{last}` is no architecture, of which there are {spellings};");
        };
        (bare, suffix) = (before.trim_end_matches("/linux"), format!("/{closest}"));
        arch = names::split_arch(&suffix).1;
    }
    let names = known_names(arch.is_none());
    let closest = text::closest(names::without_host(bare), names.iter().map(String::as_str));
    closest.map_or_else(nothing, |closest| format!("did you mean `{closest}{suffix}`?"))
}

/// `with_whole` adds those that no architecture may follow.
fn known_names(with_whole: bool) -> Vec<String> {
    let distributions = database::distribution_names();
    let mut names: Vec<String> = distributions.iter().map(|name| name.to_string()).collect();
    names.extend(distributions.into_iter().flat_map(names::aliases));
    names.extend(Image::official_names());
    names.extend(Image::lambdas().map(|image| image.name));
    names.extend(with_whole.then(|| "host".to_owned()));
    for arch in Arch::ALL {
        let policies = Libc::ALL.into_iter().flat_map(|libc| database::policies(arch, libc));
        for name in policies.map(|policy| policy.name()).chain(LEGACY_NAMES.map(|(name, _)| name)) {
            names.push(name.to_owned());
            names.extend(with_whole.then(|| format!("{name}_{arch}")));
        }
    }
    names
}
