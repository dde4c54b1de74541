//! Turns `--target` values into systems to install on.

use super::system::{Os, System};
use crate::platform::{Arch, Libc, Platform, PlatformTag};
use crate::system::database;
use crate::system::target::TargetSpec;

const DEFAULT_TARGETS: [&str; 2] = ["manylinux_2_28_x86_64", "manylinux_2_28_aarch64"];
const DEFAULT_ARCH: Arch = Arch::X86_64;

/// In the order given, each once. What a name leaves open is added to `assumptions`.
pub fn resolve(names: &[String], assumptions: &mut Vec<String>) -> Result<Vec<System>, String> {
    let mut names: Vec<&str> = names.iter().map(String::as_str).collect();
    if names.is_empty() {
        names = DEFAULT_TARGETS.to_vec();
        assumptions.push(format!("{}; choose with --target", names.join(" and ")));
    }
    let mut systems: Vec<System> = Vec::new();
    for name in names {
        let (system, assumption) = system(name)?;
        if systems.iter().all(|known| known.name != system.name) {
            systems.push(system);
            assumptions.extend(assumption);
        }
    }
    Ok(systems)
}

fn system(name: &str) -> Result<(System, Option<String>), String> {
    let spec = TargetSpec::parse(name).map_err(|error| error.to_string())?;
    if let TargetSpec::Tag(tag) = &spec {
        return of_tag(tag);
    }
    let targets = spec.targets(DEFAULT_ARCH, None).map_err(|error| error.to_string())?;
    let target = targets.first().ok_or_else(|| format!("`{name}` names no system"))?;
    let (libc, arch) = (target.libc, target.arch);
    let (full_name, release, is_assumed) = match spec {
        TargetSpec::Policy(_, release) => {
            (PlatformTag::portable(libc, release, arch).text, release, true)
        }
        TargetSpec::Distribution { name, arch: given } => {
            (format!("{name}/{arch}"), target.release, given.is_none())
        }
        _ => (name.to_owned(), target.release, false),
    };
    let assumption = is_assumed.then(|| format!("that {name} means {full_name}"));
    Ok((System { name: full_name, os: Os::Linux { libc, release, arch }, spec }, assumption))
}

fn of_tag(tag: &PlatformTag) -> Result<(System, Option<String>), String> {
    let (name, spec) = (tag.text.clone(), TargetSpec::Tag(tag.clone()));
    if let Platform::Linux(arch) = tag.platform {
        let libc = Libc::Glibc;
        let newest =
            database::newest(arch, libc).ok_or_else(|| format!("no {arch} system is known"))?;
        let release = newest.release();
        let assumption = format!("that {name} has glibc {release}, the newest known");
        return Ok((
            System { name, os: Os::Linux { libc, release, arch }, spec },
            Some(assumption),
        ));
    }
    let os = Os::of_tag(tag)
        .ok_or_else(|| format!("`{name}` is not one system; name one such as macosx_14_0_arm64"))?;
    Ok((System { name, os, spec }, None))
}
