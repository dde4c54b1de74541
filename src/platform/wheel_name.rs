//! Wheel file names and their compressed tag sets.

use std::collections::BTreeSet;

use derive_more::Display;
use itertools::Itertools;

use super::{Platform, PlatformTag, PythonTag};

/// Far more than any wheel has; it bounds the product of the three sets.
const MOST_TAGS_PER_SET: usize = 32;

/// The three tag sets of a wheel, which promise every combination of their members.
#[derive(Clone, Debug, Default, PartialEq, Eq, Display)]
#[display("{}-{}-{}", pythons.join("."), abis.join("."), platforms.iter().join("."))]
pub struct Tags {
    pub pythons: Vec<String>,
    pub abis: Vec<String>,
    pub platforms: Vec<PlatformTag>,
}

impl Tags {
    /// Whether every platform names a system whose binaries are recognised.
    pub fn are_for_known_systems(&self) -> bool {
        self.platforms.iter().all(|tag| !matches!(tag.platform, Platform::Any | Platform::Unknown))
    }

    /// Reads `py2.py3-none-any`.
    pub fn parse(text: &str) -> Option<Tags> {
        Tags::union([text])
    }

    /// Joins several tags, as the `Tag:` lines of a `WHEEL` file list them.
    pub fn union<'a>(texts: impl IntoIterator<Item = &'a str>) -> Option<Tags> {
        let mut sets: [Vec<String>; 3] = Default::default();
        for text in texts {
            let parts: [&str; 3] = text.splitn(4, '-').collect::<Vec<_>>().try_into().ok()?;
            for (set, part) in sets.iter_mut().zip(parts) {
                for tag in part.to_ascii_lowercase().split('.') {
                    if !is_word(tag) || set.len() == MOST_TAGS_PER_SET {
                        return None;
                    }
                    if !set.iter().any(|known| known == tag) {
                        set.push(tag.to_owned());
                    }
                }
            }
        }
        let [pythons, abis, platforms] = sets;
        let platforms = platforms.iter().map(|text| PlatformTag::parse(text)).collect();
        (!pythons.is_empty()).then_some(Tags { pythons, abis, platforms })
    }

    /// Every pair of Python and ABI tag, with its spelling.
    pub fn python_tags(&self) -> Vec<(String, PythonTag)> {
        let pair = |(python, abi): (&String, &String)| {
            (format!("{python}-{abi}"), PythonTag::parse(python, abi))
        };
        self.pythons.iter().cartesian_product(&self.abis).map(pair).collect()
    }

    /// Whether both promise the same, whatever the order and the aliases used.
    pub fn same_promise(&self, other: &Tags) -> bool {
        fn set<'a, T, K: Ord>(items: &'a [T], key: fn(&'a T) -> K) -> BTreeSet<K> {
            items.iter().map(key).collect()
        }
        set(&self.pythons, String::as_str) == set(&other.pythons, String::as_str)
            && set(&self.abis, String::as_str) == set(&other.abis, String::as_str)
            && set(&self.platforms, |tag| &tag.platform)
                == set(&other.platforms, |tag| &tag.platform)
    }
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// `{name}-{version}(-{build})?-{python}-{abi}-{platform}.whl`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WheelName {
    pub name: String,
    pub version: String,
    pub build: Option<String>,
    pub tags: Tags,
}

impl WheelName {
    pub fn parse(file_name: &str) -> Option<WheelName> {
        let (stem, extension) = file_name.rsplit_once('.')?;
        let parts: Vec<&str> = stem.splitn(7, '-').collect();
        let starts_with_digit = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
        let (name, version, build, tags) = match parts[..] {
            [name, version, a, b, c] => (name, version, None, [a, b, c]),
            [name, version, build, a, b, c] if starts_with_digit(build) => {
                (name, version, Some(build.to_owned()), [a, b, c])
            }
            _ => return None,
        };
        let plausible = extension.eq_ignore_ascii_case("whl")
            && name.split('.').all(is_word)
            && starts_with_digit(version.trim_start_matches(['v', 'V']))
            && !starts_with_digit(tags[0]);
        let tags = Tags::parse(&tags.join("-"))?;
        plausible.then(|| WheelName { name: name.into(), version: version.into(), build, tags })
    }
}

/// A distribution name as PEP 503 compares it.
pub fn normalize_name(name: &str) -> String {
    let words: Vec<&str> = name.split(['-', '_', '.']).filter(|word| !word.is_empty()).collect();
    words.join("-").to_ascii_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_build_tag_and_compressed_sets() {
        let name =
            WheelName::parse("Lib_X-16.0.6-1-py2.py3-none-manylinux2014_aarch64.WHL").unwrap();
        assert_eq!((name.name.as_str(), name.build.as_deref()), ("Lib_X", Some("1")));
        assert_eq!(name.tags.to_string(), "py2.py3-none-manylinux2014_aarch64");
        assert_eq!(normalize_name(&name.name), "lib-x");
    }

    #[test]
    fn refuses_renamed_files() {
        for name in
            ["x-1-py3-none-any (1).whl", "x.whl", "my-own-copy-of-it.whl", "x-1-py3-none-any.zip"]
        {
            assert_eq!(WheelName::parse(name), None, "{name}");
        }
    }

    #[test]
    fn aliases_and_order_do_not_change_the_promise() {
        let tags = |text| Tags::parse(text).unwrap();
        let both = tags("cp39-cp39-manylinux2014_i686.manylinux_2_17_i686");
        assert!(both.same_promise(&tags("cp39-cp39-manylinux_2_17_i686")));
        assert!(!both.same_promise(&tags("cp39-cp39-linux_i686")));
    }
}
