//! What a wheel's tags promise, and where installers take them.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use super::version::defined_on;
use crate::platform::{
    Arch, Libc, OsKind, Platform, PlatformTag, PythonTag, Release, Tags, WheelName,
};
use crate::system::database::{self, System};
use crate::system::target::KNOWN_CPYTHONS;
use crate::text::{self, Text, runs};

/// What a mistyped word may have meant, besides the legacy names.
pub const COMMON: [&str; 6] = [
    "manylinux_2_17",
    "manylinux_2_28",
    "manylinux_2_34",
    "musllinux_1_1",
    "musllinux_1_2",
    "abi3",
];

#[derive(Debug, Default, Serialize)]
pub struct TagFacts {
    pub name: Text,
    pub meaning: Text,
    /// The newest symbol version of each family that the tag promises.
    pub versions: Vec<&'static str>,
    /// The libraries that need not be bundled.
    pub libraries: Vec<&'static str>,
    /// The distributions on which installers take it.
    pub distributions: Vec<&'static str>,
    pub distributions_too_old: Vec<&'static str>,
}

/// Reads a wheel's name, a compressed tag set or any one part of it.
pub fn look_up(typed: &str, arch: Option<Arch>) -> Option<Vec<TagFacts>> {
    if let Some(tags) = WheelName::parse(typed).map(|name| name.tags).or(Tags::parse(typed)) {
        let pythons = tags.python_tags().into_iter().map(|(name, tag)| python(&name, &tag));
        let platforms = tags.platforms.iter().map(platform).collect::<Option<Vec<_>>>()?;
        return Some(pythons.chain(platforms).collect());
    }
    let one = |part: &str| {
        let completed = format!("{part}_{}", arch.unwrap_or(Arch::X86_64));
        let completed = if part.contains("linux") { &completed } else { part };
        let as_platform =
            [part, completed].into_iter().find_map(|it| platform(&PlatformTag::parse(it)));
        as_platform.or_else(|| python_alone(part))
    };
    typed.split('.').map(one).collect()
}

fn meaning(name: &str, meaning: impl AsRef<str>) -> TagFacts {
    TagFacts { name: Text::new(name), meaning: Text::new(meaning), ..TagFacts::default() }
}

fn python_alone(part: &str) -> Option<TagFacts> {
    let has_version = |prefix| {
        part.strip_prefix(prefix).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    let stable_abi =
        |of| Some(meaning(part, format!("{of}, from the version in the Python tag on")));
    let tag = match part.split_once('-') {
        _ if part == "abi3" => return stable_abi("the stable ABI: every CPython with the GIL"),
        _ if part == "abi3t" => return stable_abi("the stable ABI of free-threaded CPython"),
        _ if !["cp", "py", "pp"].into_iter().any(has_version) => return None,
        Some((python, abi)) => PythonTag::parse(python, abi),
        None if has_version("cp") => {
            PythonTag::parse(part.trim_end_matches(['d', 'm', 't', 'u']), part)
        }
        None => PythonTag::parse(part, "none"),
    };
    Some(python(part, &tag))
}

fn python(name: &str, tag: &PythonTag) -> TagFacts {
    let known = KNOWN_CPYTHONS.iter().filter(|&&python| tag.admits(python));
    let known = runs(&Vec::from_iter(known));
    let sentence = match tag {
        PythonTag::Exact(python) if python.free_threaded => {
            format!("the free-threaded build of CPython {} alone", python.version)
        }
        PythonTag::Exact(python) => format!("CPython {python} alone, with the GIL"),
        PythonTag::StableAbi(first) => {
            let known = if known.is_empty() { known } else { format!(" (known: {known})") };
            format!("the stable ABI: CPython {first} and every later one{known}")
        }
        PythonTag::Any { since } => format!("any implementation of Python, from {since} on"),
        PythonTag::Other(_) => "an implementation other than CPython".to_owned(),
        PythonTag::Impossible(reason) => format!("no installer accepts it: {reason}"),
    };
    meaning(name, sentence)
}

fn platform(tag: &PlatformTag) -> Option<TagFacts> {
    let sentence = match &tag.platform {
        &Platform::Portable { libc, release, arch } => {
            return Some(portable(tag, libc, release, arch));
        }
        Platform::Any => "every system, so the wheel should hold no native code".to_owned(),
        Platform::Linux(arch) => {
            format!("Linux on {arch}, with no promise about any system; PyPI refuses it")
        }
        Platform::Macos { release, arch } => format!("macOS {release} and later, on {arch}"),
        Platform::Windows { arch } => format!("Windows on {}", OsKind::Windows.arch_name(*arch)),
        Platform::Embedded(embedded) => embedded.to_string(),
        Platform::Unknown => return None,
    };
    Some(meaning(&tag.text, sentence))
}

fn portable(tag: &PlatformTag, libc: Libc, release: Release, arch: Arch) -> TagFacts {
    let (Some(floor), true) = (database::floor(arch, libc, release), tag.alias_exists()) else {
        let oldest = database::policies(arch, libc).first().map(|policy| policy.name());
        let oldest = oldest.map(|name| format!("; the oldest tag for it is {name}_{arch}"));
        return meaning(&tag.text, format!("not defined for {arch}{}", oldest.unwrap_or_default()));
    };
    let mut sentence = format!("every Linux on {arch} with {libc} {release} or later");
    let modern = PlatformTag::portable(libc, release, arch);
    if modern.text != tag.text {
        sentence += &format!("; an older name of {modern}");
    }
    if floor.release() < release {
        sentence += &format!("; newer than any system known, so {} stands in", floor.name());
    }
    let titles = |installs: bool| {
        let systems =
            database::distributions(arch).into_iter().filter(|system| system.libc() == libc);
        let systems = systems.filter(|system| system.os().accepts(tag) == installs);
        systems.map(System::title).collect()
    };
    TagFacts {
        versions: ceilings(floor),
        libraries: floor.libraries().map(database::Library::soname).collect(),
        distributions: titles(true),
        distributions_too_old: titles(false),
        ..meaning(&tag.text, sentence)
    }
}

fn ceilings(system: System) -> Vec<&'static str> {
    let numbered = defined_on(system).filter_map(|name| Some((text::version_numbers(name)?, name)));
    let by_family = numbered.sorted().map(|((family, _), name)| (family, name));
    // The last of each family stays.
    BTreeMap::from_iter(by_family).into_values().collect()
}
