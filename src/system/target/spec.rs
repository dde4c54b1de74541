//! What `--target` names, before the input has given it an architecture.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::{Role, System, Target, other_than_linux};
use crate::error::{Cause, Error, invalid};
use crate::platform::{Arch, LEGACY_NAMES, Libc, Platform, PlatformTag, Release, macos_slices};
use crate::system::database;
use crate::system::machine::Machine;
use crate::system::target::Linux;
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

impl TargetSpec {
    pub fn host() -> TargetSpec {
        static HOST: OnceLock<Arc<Machine>> = OnceLock::new();
        TargetSpec::Machine(HOST.get_or_init(|| Arc::new(Machine::host())).clone())
    }

    /// A name wins over a file of that name, which `./NAME` still reaches.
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
        let with_arch = name
            .split_once('/')
            .and_then(|(name, arch)| Some((name, Some(Arch::from_name(arch)?))));
        let (bare, arch) = with_arch.unwrap_or((&name, None));
        if let Some(name) = database::distribution_names().into_iter().find(|known| *known == bare)
        {
            return Ok(TargetSpec::Distribution { name, arch });
        }
        let path = directory.join(text);
        if Machine::path_in(&path).exists() {
            return Ok(TargetSpec::Machine(Arc::new(Machine::open(&path)?)));
        }
        let names = known_names();
        let hint = match text::closest(bare, names.iter().map(String::as_str)) {
            Some(closest) => format!("did you mean `{closest}`?"),
            None => "it is no tag, distribution or existing path;".to_owned(),
        };
        let cause =
            invalid!("unknown target `{text}`: {hint} `wheelabi target list` shows all names");
        Err(Error::usage(cause))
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
            TargetSpec::Machine(machine) => machine.label.clone(),
        }
    }

    /// Whether it has the operating system, architecture and C library of a wheel's platform.
    /// Releases do not count: whether the wheel is too new for it is what the check tells.
    pub fn is_for(&self, platform: &Platform) -> bool {
        let own = match self {
            TargetSpec::Tag(tag) => Some(&tag.platform),
            _ => None,
        };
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
                _ => Ok(other_than_linux(tag)),
            },
            TargetSpec::Policy(libc, release) => both_ends(*libc, *release, arch),
            TargetSpec::Distribution { name, arch: chosen } => {
                let arch = chosen.unwrap_or(arch);
                let system =
                    database::distributions(arch).into_iter().find(|system| system.name() == *name);
                let system = system.ok_or_else(|| invalid!("{name} does not exist for {arch}"))?;
                Ok(vec![Target::described(system, Role::Distribution)])
            }
            TargetSpec::Machine(machine) => {
                let label = machine.label.clone();
                let linux = Linux::real(machine, arch, libc)
                    .or_else(|| Linux::real(machine, machine.arch()?, libc));
                let linux = linux.ok_or_else(|| invalid!("{label} has no Linux dynamic loader"))?;
                Ok(vec![Target { label, role: Role::Machine, system: System::Linux(linux) }])
            }
        }
    }

    /// The distribution that `--oldest` names.
    pub fn parse_oldest(text: &str) -> Result<TargetSpec, Cause> {
        let name = text.to_ascii_lowercase();
        let bare = name.split('/').next().unwrap_or_default();
        let names = database::distribution_names();
        if !names.contains(&bare) {
            let closest = text::closest(bare, names.iter().copied());
            let hint = closest.map(|name| format!(" did you mean `{name}`?")).unwrap_or_default();
            return Err(invalid!(
                "`{text}` is not a known distribution;{hint} `wheelabi target list` shows them"
            ));
        }
        Ok(TargetSpec::parse(text)?)
    }
}

fn both_ends(libc: Libc, release: Release, arch: Arch) -> Result<Vec<Target>, Cause> {
    let tag = PlatformTag::portable(libc, release, arch);
    let exists = release.major == if libc == Libc::Musl { 1 } else { 2 };
    let Some(floor) = database::floor(arch, libc, release).filter(|_| exists) else {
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

fn known_names() -> Vec<String> {
    let mut names: Vec<String> =
        database::distribution_names().into_iter().map(str::to_owned).collect();
    names.push("host".into());
    for arch in Arch::ALL {
        let policies = Libc::ALL.into_iter().flat_map(|libc| database::policies(arch, libc));
        for name in policies.map(|policy| policy.name()).chain(LEGACY_NAMES.map(|(name, _)| name)) {
            names.extend([name.to_owned(), format!("{name}_{arch}")]);
        }
    }
    names
}
