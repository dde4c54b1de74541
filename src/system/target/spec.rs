//! What `--target` names, before the input has given it an architecture.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::{Role, Target};
use crate::platform::{Arch, Libc, Platform, PlatformTag, Release};
use crate::system::database;
use crate::system::machine::{Machine, MachineError};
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
    Machine(Arc<Machine>),
}

#[derive(Debug, thiserror::Error)]
pub enum TargetError {
    #[error("unknown target `{name}`: {}", match .closest {
        Some(closest) => format!("did you mean `{closest}`? `wheelabi target list` shows all names"),
        None => "it is no tag, distribution or existing path; `wheelabi target list` shows all names".into(),
    })]
    Unknown { name: String, closest: Option<String> },
    #[error("{name} does not exist for {arch}")]
    NotForArch { name: String, arch: Arch },
    #[error("{0} has no Linux dynamic loader")]
    NoLoader(String),
    #[error(transparent)]
    Machine(#[from] MachineError),
}

impl TargetSpec {
    pub fn host() -> TargetSpec {
        static HOST: OnceLock<Arc<Machine>> = OnceLock::new();
        TargetSpec::Machine(HOST.get_or_init(|| Arc::new(Machine::host())).clone())
    }

    /// A name wins over a file of that name, which `./NAME` still reaches.
    pub fn parse(text: &str) -> Result<TargetSpec, TargetError> {
        TargetSpec::parse_in(text, Path::new(""))
    }

    /// Takes a path as relative to `directory`.
    pub fn parse_in(text: &str, directory: &Path) -> Result<TargetSpec, TargetError> {
        let name = text.to_ascii_lowercase();
        if name == "host" {
            return Ok(TargetSpec::host());
        }
        let tag = PlatformTag::parse(&name);
        if !matches!(tag.platform, Platform::Unknown | Platform::Any) {
            let spec = TargetSpec::Tag(tag.clone());
            tag.platform.linux_arch().map(|arch| spec.targets(arch, None)).transpose()?;
            return Ok(spec);
        }
        if let Platform::Portable { libc, release, .. } =
            PlatformTag::parse(&format!("{name}_x86_64")).platform
        {
            return Ok(TargetSpec::Policy(libc, release));
        }
        let with_arch = name
            .split_once('/')
            .and_then(|(name, arch)| Some((name, Some(Arch::from_name(arch)?))));
        let (bare, arch) = with_arch.unwrap_or((&name, None));
        if let Some(name) = database::distribution_names().into_iter().find(|known| *known == bare)
        {
            return Ok(TargetSpec::Distribution { name, arch });
        }
        let path = directory.join(text);
        if path.exists() {
            return Ok(TargetSpec::Machine(Arc::new(Machine::open(&path)?)));
        }
        let names = known_names();
        let closest = text::closest(bare, names.iter().map(String::as_str)).map(str::to_owned);
        Err(TargetError::Unknown { name: text.to_owned(), closest })
    }

    /// The systems that it stands for, given what the input was built for. A tag stands for both
    /// ends of its promise; a macOS or Windows tag for none.
    pub fn targets(&self, arch: Arch, libc: Option<Libc>) -> Result<Vec<Target>, TargetError> {
        match self {
            TargetSpec::Tag(tag) => match tag.platform {
                Platform::Portable { libc, release, arch } => both_ends(libc, release, arch),
                Platform::Linux(arch) => Ok(newest_policy(arch, libc.unwrap_or(Libc::Glibc))),
                _ => Ok(Vec::new()),
            },
            TargetSpec::Policy(libc, release) => both_ends(*libc, *release, arch),
            TargetSpec::Distribution { name, arch: chosen } => {
                let arch = chosen.unwrap_or(arch);
                let system =
                    database::distributions(arch).into_iter().find(|system| system.name() == *name);
                let system =
                    system.ok_or(TargetError::NotForArch { name: (*name).into(), arch })?;
                Ok(vec![Target::described(system, Role::Distribution)])
            }
            TargetSpec::Machine(machine) => {
                let target = Target::real(machine, arch, libc)
                    .or_else(|| Target::real(machine, machine.arch()?, libc));
                Ok(vec![target.ok_or_else(|| TargetError::NoLoader(machine.label.clone()))?])
            }
        }
    }
}

fn both_ends(libc: Libc, release: Release, arch: Arch) -> Result<Vec<Target>, TargetError> {
    let tag = PlatformTag::portable(libc, release, arch);
    let exists = release.major == if libc == Libc::Musl { 1 } else { 2 };
    let Some(floor) = database::floor(arch, libc, release).filter(|_| exists) else {
        let name = tag.text.trim_end_matches(arch.name()).trim_end_matches('_').to_owned();
        return Err(TargetError::NotForArch { name, arch });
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

fn known_names() -> Vec<String> {
    let mut names: Vec<String> =
        database::distribution_names().into_iter().map(str::to_owned).collect();
    names.push("host".into());
    for arch in Arch::ALL {
        let policies =
            [Libc::Glibc, Libc::Musl].into_iter().flat_map(|libc| database::policies(arch, libc));
        for name in policies.map(|policy| policy.name()).chain(["manylinux2014"]) {
            names.extend([name.to_owned(), format!("{name}_{arch}")]);
        }
    }
    names
}
