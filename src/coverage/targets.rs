//! Turns `--target` values into what to install on.

use itertools::Itertools;

use super::report::Column;
use crate::error::{Cause, Error, invalid};
use crate::platform::{Arch, Libc, Os, Platform, PlatformTag};
use crate::select::Installer;
use crate::system::database;
use crate::system::target::TargetSpec;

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
    let parse = |name| named(name, TargetSpec::parse(name)?).map_err(Error::usage);
    let targets: Vec<_> = names.into_iter().map(parse).try_collect()?;
    let targets = targets.into_iter().unique_by(|target| target.name.clone()).collect_vec();
    assumptions.extend(targets.iter().filter_map(|target| target.assumption.clone()));
    Ok(targets)
}

fn named(name: &str, spec: TargetSpec) -> Result<NamedTarget, Cause> {
    let (full_name, is_assumed) = match &spec {
        TargetSpec::Tag(tag) => return of_tag(tag),
        &TargetSpec::Policy(libc, release) => {
            (PlatformTag::portable(libc, release, DEFAULT_ARCH).text, true)
        }
        TargetSpec::Distribution { arch: None, .. } | TargetSpec::Image { arch: None, .. } => {
            (format!("{}/{DEFAULT_ARCH}", spec.name()), true)
        }
        TargetSpec::Distribution { .. } | TargetSpec::Image { .. } => (spec.name(), false),
        TargetSpec::Machine(_) => (name.to_owned(), false),
    };
    let os = match (&spec, spec.targets(DEFAULT_ARCH, None)?.first()) {
        (&TargetSpec::Policy(libc, release), _) => Os::Linux { libc, release, arch: DEFAULT_ARCH },
        (_, Some(target)) => target.os(),
        (_, None) => return Err(invalid!("`{name}` names no system")),
    };
    let assumption = is_assumed.then(|| format!("that {name} means {full_name}"));
    Ok(NamedTarget { name: full_name, os, spec, assumption })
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
