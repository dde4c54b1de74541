//! What a distribution's loader does ahead of the release of its C library.

use crate::platform::Release;
use crate::text;

/// Alpine's aports (main/musl, `relr-1.patch`) patched this branch and the later ones in 2022.
const FIRST_ALPINE_WITH_RELR: Release = Release::new(3, 13);

/// RHEL and its rebuilds.
pub const ENTERPRISE: [&str; 4] = ["rhel", "centos", "almalinux", "rockylinux"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Backports {
    /// `DT_RELR`, from musl 1.2.4.
    pub relr: bool,
    /// A versioned symbol binds in a library other than the one named, from glibc 2.30 (bug 24741).
    pub moved_symbols: bool,
}

impl Backports {
    /// Of a distribution with its updates. The family is an `ID` of os-release.
    pub fn of(family: &str, version: &str) -> Backports {
        let release = Release::parse(version).unwrap_or_default();
        Backports {
            relr: family == "alpine" && release >= FIRST_ALPINE_WITH_RELR,
            moved_symbols: ENTERPRISE.contains(&family) && release.major >= 8,
        }
    }

    pub fn of_os_release(bytes: &[u8]) -> Backports {
        let content = text::decode(bytes);
        let field = |key| os_release_field(&content, key);
        // Every rebuild of RHEL states this, whatever it calls itself.
        match field("PLATFORM_ID").strip_prefix("platform:el") {
            Some(version) => Backports::of("rhel", version),
            None => Backports::of(field("ID"), field("VERSION_ID")),
        }
    }
}

/// Empty if it is absent.
pub fn os_release_field<'a>(content: &'a str, key: &str) -> &'a str {
    let value = content.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('='));
    value.unwrap_or_default().trim().trim_matches(['"', '\''])
}
