//! Which release of glibc, GCC or zlib introduced a symbol version.

use crate::platform::Release;

/// The GCC release that introduced `GLIBCXX_3.4.N`, by N.
const GLIBCXX: &[&str] = &[
    "3.4", "3.4.1", "3.4.2", "3.4.3", "4.0", "4.0.1", "4.0.2", "4.0.3", "4.1.1", "4.2", "4.3",
    "4.4", "4.4.1", "4.4.2", "4.5", "4.6", "4.6.1", "4.7", "4.8", "4.8.3", "4.9", "5", "6", "7",
    "7.2", "8", "9", "9.2", "9.3", "11", "12", "13", "13.2", "14", "15", "16", "16",
];

/// The same for `CXXABI_1.3.N`.
const CXXABI: &[&str] = &[
    "3.4", "4.0", "4.3", "4.4", "4.5", "4.6", "4.7", "4.8", "4.9", "5", "6", "7", "9", "11", "13",
    "14", "16", "16",
];

/// The same for `LIBATOMIC_1.N`.
const LIBATOMIC: &[&str] = &["4.8", "4.9", "6"];

/// For example `GCC 5` for `GLIBCXX_3.4.21`, and `glibc 2.36` for `GLIBC_ABI_DT_RELR`.
pub fn version_release(version: &str) -> Option<String> {
    let (family, rest) = version.split_once('_')?;
    match family {
        "GLIBC" => Some(format!("glibc {}", glibc_release(version)?)),
        "ZLIB" => is_dotted(rest).then(|| format!("zlib {rest}")),
        _ => Some(format!("GCC {}", gcc_release(family, rest)?)),
    }
}

pub(super) fn glibc_release(version: &str) -> Option<Release> {
    match version.strip_prefix("GLIBC_")? {
        "ABI_DT_RELR" => Some(Release::new(2, 36)),
        "ABI_GNU_TLS" | "ABI_GNU2_TLS" | "ABI_DT_X86_64_PLT" => Some(Release::new(2, 43)),
        number => Release::parse(number),
    }
}

fn gcc_release<'a>(family: &str, rest: &'a str) -> Option<&'a str> {
    // The families for other forms of `long double`, and ARM's, share the main numbering.
    let variants = ["LDBL_", "IEEE128_", "ARM_"];
    let number = variants.iter().find_map(|variant| rest.strip_prefix(variant)).unwrap_or(rest);
    match (family, number) {
        ("CXXABI", "TM_1") => Some("4.7"),
        ("CXXABI", "FLOAT128") => Some("5"),
        ("CXXABI", _) => step(CXXABI, number.strip_prefix("1.3")?),
        ("GLIBCXX", _) => step(GLIBCXX, number.strip_prefix("3.4")?),
        ("LIBATOMIC", _) => step(LIBATOMIC, number.strip_prefix('1')?),
        // ARM's libgcc_s misspells one of its versions.
        ("GCC" | "GGC", _) if is_dotted(number) => {
            // Since GCC 5 the first number alone names a release.
            let short = number.trim_end_matches(".0");
            Some(if matches!(short, "3" | "4") { number.get(..3)? } else { short })
        }
        _ => None,
    }
}

/// Looks up what follows a family's fixed numbers: nothing, or a dot and N.
fn step(releases: &[&'static str], suffix: &str) -> Option<&'static str> {
    let step = if suffix.is_empty() { 0 } else { suffix.strip_prefix('.')?.parse().ok()? };
    releases.get(step).copied()
}

fn is_dotted(text: &str) -> bool {
    text.split('.').all(|part| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit()))
}
