//! The names of libraries, and the parts of them that change from build to build.

/// Splits `GLIBCXX_3.4.21` into its family and numbers, which sort in release order.
pub fn version_numbers(version: &str) -> Option<(&str, Vec<u32>)> {
    let (family, numbers) = version.rsplit_once('_')?;
    Some((family, numbers.split('.').map(|number| number.parse().ok()).collect::<Option<_>>()?))
}

/// A library's name without the hashes that repair tools add: `libz-558a5e64.so.1` is `libz.so.1`.
/// auditwheel writes 8 digits, and delvewheel 32.
pub fn without_hash(name: &str) -> String {
    let mut parts = name.split('-');
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let digits = part.bytes().take_while(u8::is_ascii_hexdigit).count();
        match part.split_at(digits) {
            (hash, rest)
                if matches!(hash.len(), 8 | 32) && (rest.is_empty() || rest.starts_with('.')) =>
            {
                plain.push_str(rest)
            }
            _ => plain.extend(["-", part]),
        }
    }
    plain
}

/// `libstdc++` for `lib/libstdc++.so.6`, and `_core` for `_core.abi3.so`.
pub fn stem(path: &str) -> &str {
    super::file_name(path).split('.').next().unwrap_or_default()
}

/// `libfoo` for `libfoo-1.2.so.3`: what stays the same from release to release.
pub fn unversioned_stem(name: &str) -> String {
    let plain = without_hash(name);
    let first = stem(&plain);
    let numbered =
        first.rsplit_once('-').filter(|(_, end)| end.bytes().all(|b| b.is_ascii_digit()));
    numbered.map_or(first, |(start, _)| start).to_owned()
}

pub fn is_library_name(path: &str) -> bool {
    let name = super::file_name(path);
    name.ends_with(".so") || name.contains(".so.")
}

/// Whether a library of any system is named so.
pub fn is_native_name(path: &str) -> bool {
    is_library_name(path) || is_dll_name(path) || path.ends_with(".dylib")
}

pub fn is_dll_name(name: &str) -> bool {
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    ["dll", "pyd", "drv", "exe"].iter().any(|known| ending.eq_ignore_ascii_case(known))
}
