//! What a path in a log says about the package, the architecture and the Python.

use crate::platform::{Arch, Cpython};
use crate::text;

const IMPORT_ROOTS: [&str; 2] = ["site-packages/", "dist-packages/"];
/// Directories that several distributions share, so that the next name is the package.
const NAMESPACES: [&str; 4] = ["google", "nvidia", "azure", "ruamel"];

/// What precedes the last `site-packages`, and what follows it.
fn split_at_root(path: &str) -> Option<(&str, &str)> {
    let splits = IMPORT_ROOTS.iter().filter_map(|root| path.rsplit_once(root));
    splits.min_by_key(|(_, below)| below.len())
}

/// What is the same for every copy of an installed file.
pub fn identity(path: &str) -> String {
    match (split_at_root(path), path.rsplit_once(".runfiles/")) {
        (Some((above, below)), _) => format!("{}/{below}", python_directory(above).unwrap_or("")),
        (None, Some((_, below))) => below.to_owned(),
        (None, None) => path.to_owned(),
    }
}

/// A file of the standard library, or code that has no file, such as `<frozen os>`.
pub fn is_pythons(path: &str) -> bool {
    let is_in_library = python_directory(path).is_some() || path.contains("/Lib/");
    path.starts_with('<') || (is_in_library && split_at_root(path).is_none())
}

/// Source that is neither installed nor part of Python. An installed script has no `.py`.
pub fn is_users(path: &str) -> bool {
    path.ends_with(".py") && split_at_root(path).is_none() && !is_pythons(path)
}

/// The name that is imported, which need not be the distribution's: `grpc` for grpcio.
pub fn package(path: &str) -> Option<String> {
    // Joined below a top of its own, so that a path which climbs out is told.
    let path = text::join("/top", split_at_root(path)?.1.trim_start_matches('/'));
    let parts: Vec<&str> = path.strip_prefix("/top/")?.split('/').collect();
    // `numpy.libs`, `_cffi_backend.abi3.so`, `demo-1.0.egg`
    let stem = |part: &str| part.split(['.', '-']).next().unwrap_or_default().to_owned();
    let name = match parts[..] {
        [first, second, _, ..] if NAMESPACES.contains(&first) => format!("{first}.{second}"),
        _ => stem(parts.first()?),
    };
    Some(name).filter(|name| !name.is_empty())
}

/// From a triplet or a platform tag, the one nearest the file's name.
pub fn arch(path: &str) -> Option<Arch> {
    let spelled = |arch: Arch| {
        let (name, cpu) = (arch.name(), arch.triplet_cpu());
        let forms = [
            format!("{cpu}-linux-"),
            format!("{name}-linux-"),
            format!("{name}-unknown-linux-"),
            format!("linux-{}", name.replace('_', "-")),
            format!("linux-{name}"),
            format!("linux_{name}"),
            format!("musl-{name}"),
        ];
        let ends = forms.iter().filter_map(|form| Some(path.rfind(form)? + form.len()));
        Some((ends.max()?, arch))
    };
    Arch::ALL.into_iter().filter_map(spelled).max().map(|(_, arch)| arch)
}

/// From an extension's suffix, or else from a `python3.11` directory.
pub fn cpython(path: &str) -> Option<Cpython> {
    let suffix = text::file_name(path).split_once(".cpython-");
    let from_suffix =
        suffix.and_then(|(_, rest)| Cpython::from_compact(rest.split(['-', '.']).next()?));
    from_suffix.or_else(|| Cpython::from_dotted(python_directory(path)?.strip_prefix("python")?))
}

/// `CPython 3.8`, `PyPy 3.10`
pub fn python(path: &str) -> Option<String> {
    let pypy = python_directory(path).and_then(|directory| directory.strip_prefix("pypy"));
    (cpython(path).map(|python| format!("CPython {python}")))
        .or_else(|| pypy.map(|version| format!("PyPy {version}")))
}

fn python_directory(path: &str) -> Option<&str> {
    path.rsplit('/').find(|part| {
        let version = part.strip_prefix("python").or(part.strip_prefix("pypy"));
        version.and_then(Cpython::from_dotted).is_some()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_package_is_the_directory_below_site_packages() {
        let below = |path: &str| package(&format!("/v/lib/python3.9/site-packages/{path}"));
        assert_eq!(below("numpy/core/../../numpy.libs/libz.so").as_deref(), Some("numpy"));
        assert_eq!(below("_cffi_backend.abi3.so").as_deref(), Some("_cffi_backend"));
        assert_eq!(below("nvidia/cublas/lib/libcublas.so").as_deref(), Some("nvidia.cublas"));
        assert_eq!(below("torch/../../../libstdc++.so.6"), None);
    }

    #[test]
    fn architectures_are_read_from_triplets_and_not_from_bare_words() {
        assert_eq!(arch("x.cpython-39-powerpc64le-linux-gnu.so"), Some(Arch::Ppc64le));
        assert_eq!(arch("build/lib.linux-ppc64le-3.9/x.so"), Some(Arch::Ppc64le));
        assert_eq!(arch("/usr/lib/arm-linux-gnueabihf/libc.so.6"), Some(Arch::Armv7l));
        assert_eq!(arch("/home/farm/aarch64/x.so"), None);
    }
}
