//! Turns `--target` values into systems to install on.

use super::report::Column;
use crate::error::{Cause, Error, invalid};
use crate::platform::{Arch, Libc, Os, Platform, PlatformTag};
use crate::select::Installer;
use crate::system::database;
use crate::system::target::{Target, TargetSpec};

const DEFAULT_TARGETS: [&str; 2] = ["manylinux_2_28_x86_64", "manylinux_2_28_aarch64"];
const DEFAULT_ARCH: Arch = Arch::X86_64;

pub struct NamedTarget {
    /// What reports call it, such as `centos:7/aarch64`.
    pub name: String,
    pub os: Os,
    /// What wheels for it are checked against.
    pub spec: TargetSpec,
    /// What had to be assumed, as the name that was given left it open.
    assumption: Option<String>,
}

/// One target with one Python, which is one column of the report.
pub struct Setup {
    pub column: Column,
    pub spec: TargetSpec,
    pub installer: Installer,
}

/// In the order given, each once. What a name leaves open is added to `assumptions`.
pub fn resolve(names: &[String], assumptions: &mut Vec<String>) -> Result<Vec<NamedTarget>, Error> {
    let mut names: Vec<&str> = names.iter().map(String::as_str).collect();
    if names.is_empty() {
        names = DEFAULT_TARGETS.to_vec();
        assumptions.push(format!("{}; choose with --target", names.join(" and ")));
    }
    let mut systems: Vec<NamedTarget> = Vec::new();
    for name in names {
        let system = system(name, TargetSpec::parse(name)?).map_err(Error::usage)?;
        if systems.iter().all(|known| known.name != system.name) {
            assumptions.extend(system.assumption.clone());
            systems.push(system);
        }
    }
    Ok(systems)
}

fn system(name: &str, spec: TargetSpec) -> Result<NamedTarget, Cause> {
    if let TargetSpec::Tag(tag) = &spec {
        return of_tag(tag);
    }
    let targets = spec.targets(DEFAULT_ARCH, None)?;
    let target = targets
        .first()
        .and_then(Target::linux)
        .ok_or_else(|| invalid!("`{name}` names no system"))?;
    let (libc, arch) = (target.libc, target.arch);
    let (full_name, release, is_assumed) = match spec {
        TargetSpec::Policy(_, release) => {
            (PlatformTag::portable(libc, release, arch).text, release, true)
        }
        TargetSpec::Distribution { name, arch: given } => {
            (format!("{name}/{arch}"), target.release, given.is_none())
        }
        TargetSpec::Image { ref image, arch: given } => {
            (format!("{}/{arch}", image.name), target.release, given.is_none())
        }
        _ => (name.to_owned(), target.release, false),
    };
    let assumption = is_assumed.then(|| format!("that {name} means {full_name}"));
    Ok(NamedTarget { name: full_name, os: Os::Linux { libc, release, arch }, spec, assumption })
}

fn of_tag(tag: &PlatformTag) -> Result<NamedTarget, Cause> {
    let name = tag.text.clone();
    let spec = TargetSpec::Tag(tag.clone());
    if let Platform::Linux(arch) = tag.platform {
        let libc = Libc::Glibc;
        let newest =
            database::newest(arch, libc).ok_or_else(|| invalid!("no {arch} system is known"))?;
        let release = newest.release();
        let assumption = Some(format!("that {name} has glibc {release}, the newest known"));
        return Ok(NamedTarget { name, os: Os::Linux { libc, release, arch }, spec, assumption });
    }
    let os = Os::of_tag(tag).ok_or_else(|| {
        invalid!("`{name}` is not one system; name one such as macosx_14_0_arm64")
    })?;
    Ok(NamedTarget { name, os, spec, assumption: None })
}
