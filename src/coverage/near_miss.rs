//! Says why none of a package's wheels is taken, from those that come closest.

use std::collections::BTreeSet;

use super::project::{ListedWheel, Package};
use crate::platform::{Os, OsKind, Platform, PythonTag, Release, macos_formats};
use crate::select::Installer;
use crate::text;

pub fn reason(package: &Package, installer: &Installer) -> String {
    if let Some(absence) = &package.absence {
        return absence.clone();
    }
    let tags_fit = |wheel: &&ListedWheel| installer.rank(&wheel.name.tags).is_some();
    let own = package.wheels.iter().filter(tags_fit).map(|wheel| &wheel.requires_python);
    let of_sdists = package.sdists.iter().map(|sdist| &sdist.requires_python);
    let mut constraints = [&package.requires_python].into_iter().chain(own).chain(of_sdists);
    if let Some(constraint) = constraints.find(|it| !installer.meets(it)) {
        return format!("requires Python {}", constraint.text);
    }
    let fitting = package.wheels.iter().filter(tags_fit).map(|wheel| &wheel.origin.standing);
    let mut standings = fitting.clone().chain(package.sdists.iter().map(|sdist| &sdist.standing));
    if let Some(bound) = standings.find_map(|standing| package.broken_bound(standing, installer)) {
        return format!("another line asks for {}{}", package.name, bound.text);
    }
    match fitting.max() {
        Some(standing) if standing.is_offered => {
            return "the sdist has a later local version".into();
        }
        Some(_) => return "its wheel was yanked".to_owned(),
        None => {}
    }
    if package.wheels.is_empty() {
        return "no wheel for any platform".to_owned();
    }
    let wheels = |keep: &dyn Fn(&ListedWheel) -> bool| {
        Vec::from_iter(package.wheels.iter().filter(|it| keep(it)))
    };
    let os = &installer.os;
    let for_platform = wheels(&|wheel| installer.accepts_platform(&wheel.name.tags));
    let for_python = wheels(&|wheel| installer.accepts_python(&wheel.name.tags));
    let for_newer = wheels(&|wheel| newer_system(&[wheel], os).is_some());
    match (newer_system(&for_python, os), newer_system(&for_newer, os)) {
        (Some(needs), _) => needs,
        _ if !for_platform.is_empty() => other_pythons(&for_platform, installer),
        (_, Some(needs)) => format!("{needs}, and {}", other_pythons(&for_newer, installer)),
        _ => other_platforms(&wheels(&|_| true), os),
    }
}

fn platforms<'a>(wheels: &[&'a ListedWheel]) -> impl Iterator<Item = &'a Platform> {
    wheels.iter().flat_map(|wheel| &wheel.name.tags.platforms).map(|tag| &tag.platform)
}

/// The least upgrade of the system that lets it take one of the wheels.
fn newer_system(wheels: &[&ListedWheel], os: &Os) -> Option<String> {
    let (what, has) = match os {
        Os::Linux { libc, release, .. } => (libc.to_string(), *release),
        Os::Macos { release, .. } => ("macOS".to_owned(), *release),
        Os::Windows { .. } => return None,
    };
    let needs = platforms(wheels).filter_map(|platform| release_needed(platform, os));
    needs.filter(|&needs| needs > has).min().map(|needs| format!("needs {what} {needs}"))
}

/// The release that a tag asks for, if it is for this kind of system and architecture.
fn release_needed(platform: &Platform, os: &Os) -> Option<Release> {
    match (platform, os) {
        (Platform::Portable { libc, release, arch }, Os::Linux { libc: has, arch: is, .. }) => {
            (libc == has && arch == is).then_some(*release)
        }
        (Platform::Macos { release, arch }, Os::Macos { .. }) => {
            macos_formats(os.arch_name()).contains(&arch.as_str()).then_some(*release)
        }
        (_, Os::Linux { .. } | Os::Macos { .. } | Os::Windows { .. }) => None,
    }
}

fn other_pythons(wheels: &[&ListedWheel], installer: &Installer) -> String {
    // The versions put cp39 before cp310. Other implementations are named only without CPython.
    let (mut cpythons, mut others) = (BTreeSet::new(), BTreeSet::new());
    for (spelling, tag) in wheels.iter().flat_map(|wheel| wheel.name.tags.python_tags()) {
        match tag {
            PythonTag::Exact(it) => cpythons.insert((it.version, format!("cp{}", it.compact()))),
            PythonTag::StableAbi(it) => cpythons.insert((it.version, spelling)),
            _ => others.insert(spelling),
        };
    }
    let names = cpythons.iter().map(|(_, name)| name);
    let offered = if cpythons.is_empty() { list(others) } else { list(names) };
    format!("no cp{} wheel (only {offered})", installer.python.compact())
}

fn other_platforms(wheels: &[&ListedWheel], os: &Os) -> String {
    let family = match os {
        Os::Linux { libc, .. } => libc.tag_family(),
        Os::Macos { .. } | Os::Windows { .. } => os.kind().name(),
    };
    let offered: BTreeSet<(&str, &str)> = platforms(wheels).map(family_and_arch).collect();
    let arches: Vec<&str> =
        offered.iter().filter_map(|&(of, arch)| (of == family).then_some(arch)).collect();
    if arches.contains(&os.arch_name()) {
        let tags = wheels.iter().flat_map(|wheel| &wheel.name.tags.platforms);
        let tags = tags.filter(|tag| family_and_arch(&tag.platform) == (family, os.arch_name()));
        let tags: BTreeSet<&str> = tags.map(|tag| tag.text.as_str()).collect();
        return format!("installers do not accept the tag {}", list(tags));
    }
    if !arches.is_empty() {
        return format!("no {} wheel ({family} only for {})", os.arch_name(), list(arches));
    }
    let families: BTreeSet<&str> = offered.iter().map(|(family, _)| *family).collect();
    format!("no {family} wheel (only {})", list(families))
}

fn family_and_arch(platform: &Platform) -> (&'static str, &str) {
    match platform {
        Platform::Portable { libc, arch, .. } => (libc.tag_family(), arch.name()),
        Platform::Linux(arch) => ("plain Linux", arch.name()),
        Platform::Macos { arch, .. } => ("macOS", arch),
        Platform::Windows { arch } => ("Windows", OsKind::Windows.arch_name(*arch)),
        Platform::Embedded(embedded) => (embedded.system(), embedded.arch()),
        Platform::Any | Platform::Unknown => ("other platforms", ""),
    }
}

fn list(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    text::list(&Vec::from_iter(items), 10)
}
