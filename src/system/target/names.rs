//! How Dockerfiles and `--platform` spell distributions and architectures.

use crate::platform::Arch;
use crate::system::database;

const CODE_NAMES: [(&str, &str, &str); 10] = [
    ("debian", "stretch", "9"),
    ("debian", "buster", "10"),
    ("debian", "bullseye", "11"),
    ("debian", "bookworm", "12"),
    ("debian", "trixie", "13"),
    ("ubuntu", "bionic", "18.04"),
    ("ubuntu", "focal", "20.04"),
    ("ubuntu", "jammy", "22.04"),
    ("ubuntu", "noble", "24.04"),
    ("ubuntu", "resolute", "26.04"),
];

/// Those platforms of the OCI image specification that wheels spell otherwise.
const PLATFORMS: [(&str, Arch); 6] = [
    ("amd64", Arch::X86_64),
    ("arm64", Arch::Aarch64),
    ("arm64/v8", Arch::Aarch64),
    ("arm/v7", Arch::Armv7l),
    ("386", Arch::I686),
    ("loong64", Arch::Loongarch64),
];

pub(super) fn architectures() -> impl Iterator<Item = (&'static str, Arch)> {
    PLATFORMS.into_iter().chain(Arch::ALL.map(|arch| (arch.name(), arch)))
}

/// Takes `/aarch64`, `/arm64` or `/linux/arm64` off the end of a name.
pub(super) fn split_arch(name: &str) -> (&str, Option<Arch>) {
    for (spelling, arch) in architectures() {
        if let Some(bare) = name.strip_suffix(spelling).and_then(|rest| rest.strip_suffix('/')) {
            return (bare.strip_suffix("/linux").unwrap_or(bare), Some(arch));
        }
    }
    (name, None)
}

/// An image's name without the host that serves it, and without the official images' `library/`.
pub(super) fn without_host(name: &str) -> &str {
    let is_host = |first: &str| {
        first.contains('.') && !first.contains(':') && first.starts_with(char::is_alphabetic)
    };
    let path = name.split_once('/').filter(|(first, _)| is_host(first));
    let path = path.map_or(name, |(_, path)| path);
    let namespaces = ["library/", "docker/library/", "redhat/"];
    namespaces.iter().find_map(|start| path.strip_prefix(start)).unwrap_or(path)
}

pub(super) fn of_code_name(family: &str, code_name: &str) -> Option<String> {
    let row = CODE_NAMES.iter().find(|row| (row.0, row.1) == (family, code_name));
    row.map(|(family, _, version)| format!("{family}:{version}"))
}

/// The distribution of `debian:12`, `debian:bookworm-slim`, `alpine:3.20.3` or `ubi9/ubi-minimal`.
pub(super) fn distribution(name: &str) -> Option<&'static str> {
    let (repository, tag) = name.split_once(':').unwrap_or((name, ""));
    let tag = ["-slim", "-minimal"].iter().find_map(|end| tag.strip_suffix(end)).unwrap_or(tag);
    let name = match ubi_release(repository) {
        Some(release) => format!("rhel:{release}"),
        None => of_code_name(repository, tag).unwrap_or_else(|| format!("{repository}:{tag}")),
    };
    let is_point_release =
        |rest: &str| rest.starts_with('.') && rest.chars().all(|c| c.is_ascii_digit() || c == '.');
    database::distribution_names().into_iter().find(|known| {
        name.strip_prefix(known).is_some_and(|rest| rest.is_empty() || is_point_release(rest))
    })
}

/// Red Hat's Universal Base Images are made of RHEL's packages.
fn ubi_release(repository: &str) -> Option<&str> {
    let rest = repository.strip_prefix("ubi")?;
    let (release, variant) = rest.split_at(rest.find(['-', '/']).unwrap_or(rest.len()));
    let variant = variant.strip_prefix("/ubi").unwrap_or(variant);
    ["", "-minimal", "-init"].contains(&variant).then_some(release)
}

/// The other names of a distribution, for lists and suggestions.
pub(super) fn aliases(distribution: &str) -> Vec<String> {
    let (family, version) = distribution.split_once(':').unwrap_or_default();
    if family == "rhel" {
        return vec![format!("ubi{version}")];
    }
    let rows = CODE_NAMES.iter().filter(|row| (row.0, row.2) == (family, version));
    rows.map(|(family, code_name, _)| format!("{family}:{code_name}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_as_dockerfiles_spell_them() {
        for (name, expected, arch) in [
            ("debian:bookworm-slim/linux/arm64/v8", Some("debian:12"), Some(Arch::Aarch64)),
            ("images.example/library/ubuntu:noble/amd64", Some("ubuntu:24.04"), Some(Arch::X86_64)),
            ("alpine:3.20.3", Some("alpine:3.20"), None),
            ("ubi9/ubi-minimal:9.4/s390x", Some("rhel:9"), Some(Arch::S390x)),
            ("ubi10", Some("rhel:10"), None),
            ("ubi9/python-312", None, None),
            ("debian:120", None, None),
            ("./debian:12", None, None),
        ] {
            let (bare, found) = split_arch(name);
            assert_eq!((distribution(without_host(bare)), found), (expected, arch), "{name}");
        }
    }
}
