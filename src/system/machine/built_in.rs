//! Settings compiled into a loader or a C library, found among its strings.

use memchr::memmem;

use crate::platform::Release;

const RELEASE_WORDS: &str = "release version ";
const HWCAPS_NAMES: &str = "x86-64-v4:x86-64-v3:x86-64-v2";

#[derive(Debug, Default, PartialEq, Eq)]
pub struct BuiltIn {
    /// From glibc's banner. Symbol versions do not tell: some releases add none.
    pub glibc_release: Option<Release>,
    pub musl_release: Option<Release>,
    /// glibc's built-in search directories.
    pub directories: Vec<String>,
    /// What `$LIB` stands for.
    pub lib_token: Option<String>,
    /// It searches `glibc-hwcaps`, which distributions backport.
    pub has_hwcaps: bool,
}

impl BuiltIn {
    pub fn find(bytes: &[u8]) -> BuiltIn {
        let strings = || bytes.split(|&byte| byte == 0);
        let has_string = |wanted: &str| strings().any(|string| string == wanted.as_bytes());
        let directories: Vec<String> = (strings().map(library_directory))
            .skip_while(Option::is_none)
            .map_while(|directory| directory.map(str::to_owned))
            .collect();
        // `$LIB` is the end of one of the first directories, and is a string of its own too.
        let tails = directories.iter().filter_map(|path| Some(&path[path.find("/lib")? + 1..]));
        let lib_token = tails.take(4).find(|tail| has_string(tail)).map(str::to_owned);
        BuiltIn {
            glibc_release: glibc_release(bytes),
            musl_release: strings().find_map(musl_release),
            has_hwcaps: memmem::find(bytes, HWCAPS_NAMES.as_bytes()).is_some(),
            directories,
            lib_token,
        }
    }

    /// The few strings from which [`BuiltIn::find`] reads the same again.
    pub fn excerpt(&self) -> Vec<u8> {
        let mut strings: Vec<String> =
            self.directories.iter().map(|path| format!("{path}/")).collect();
        strings.push(String::new());
        strings.extend(self.lib_token.clone());
        strings.extend(self.glibc_release.map(|release| format!("{RELEASE_WORDS}{release}")));
        strings.extend(self.musl_release.map(|r| format!("{}.{}.{}", r.major, r.minor, r.patch)));
        strings.extend(self.has_hwcaps.then(|| HWCAPS_NAMES.to_owned()));
        strings.join("\0").into_bytes()
    }
}

/// glibc keeps its directories as consecutive strings, each ending in a slash.
fn library_directory(string: &[u8]) -> Option<&str> {
    let string = string.strip_suffix(b"/")?;
    let start = string.iter().position(|&byte| byte == b'/')?;
    // The first may follow binary data with no NUL between. After text, it is part of a message.
    let follows_text = start > 1 && string[..start].iter().all(u8::is_ascii_graphic);
    let directory = std::str::from_utf8(&string[start..]).ok()?;
    let is_plain =
        directory.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/._-+".contains(&byte));
    let names_lib = directory.split('/').any(|part| matches!(part, "lib" | "lib32" | "lib64"));
    (is_plain && names_lib && !follows_text).then_some(directory)
}

pub(super) fn glibc_release(bytes: &[u8]) -> Option<Release> {
    memmem::find_iter(bytes, RELEASE_WORDS).find_map(|at| {
        let rest = &bytes[at + RELEASE_WORDS.len()..];
        let number = rest.split(|&byte| !byte.is_ascii_digit() && byte != b'.').next()?;
        Release::parse(str::from_utf8(number).ok()?.trim_end_matches('.'))
    })
}

/// `1.2.5`, or `1.2.4_git20230717`.
fn musl_release(string: &[u8]) -> Option<Release> {
    let digits = string.split(|byte| b"_-".contains(byte)).next()?;
    if !digits.starts_with(b"1.") || memchr::memchr_iter(b'.', digits).count() != 2 {
        return None;
    }
    Release::parse(str::from_utf8(digits).ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_debian_loader_tells_its_directories_and_its_token() {
        let bytes =
            b"/proc/\0\0\x90/lib/arm-linux-gnueabihf/\0/lib/\0\0/lib/\0lib/arm-linux-gnueabihf\0\
            stable release version 2.36.\n";
        let built_in = BuiltIn::find(bytes);
        assert_eq!(built_in.directories, ["/lib/arm-linux-gnueabihf", "/lib"]);
        assert_eq!(built_in.lib_token.as_deref(), Some("lib/arm-linux-gnueabihf"));
        assert_eq!(built_in.glibc_release, Some(Release::new(2, 36)));
        assert_eq!(BuiltIn::find(&built_in.excerpt()), built_in);
    }

    #[test]
    fn a_musl_release_may_carry_a_suffix() {
        let built_in = BuiltIn::find(b"\x001.5\x001.2.4_git20230717\0");
        assert_eq!(built_in.musl_release, Some(Release::with_patch(1, 2, 4)));
    }
}
