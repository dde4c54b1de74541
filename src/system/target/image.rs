//! Container images that are known by name, with the Python and the libraries that a name implies.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use super::names;
use crate::error::{Cause, invalid};
use crate::platform::{Cpython, Release};
use crate::system::database;
use crate::text;

const PYTHON_IMAGES: &str = include_str!("python_images.tsv");
const LIBRARIES: &str = include_str!("image_libraries.tsv");

/// The minor versions of Python 3 that each system serves, from the branches of
/// github.com/aws/aws-lambda-base-images and the table of runtimes in Lambda's guide.
const LAMBDA_RUNTIMES: [(std::ops::RangeInclusive<u16>, &str); 2] =
    [(8..=11, "amazonlinux:2"), (12..=14, "amazonlinux:2023")];

/// Earlier ones have other releases of OpenSSL and libffi than the table names.
const FIRST_LISTED_ALPINE: Release = Release::new(3, 17);

#[derive(Clone, Debug)]
pub struct Image {
    /// Such as `python:3.12-slim` or `lambda:python3.12`.
    pub name: String,
    /// What it is built on.
    pub distribution: &'static str,
    pub python: Cpython,
    /// All its libraries; `None` where they are not known, and the distribution's stand in.
    pub libraries: Option<BTreeSet<&'static str>>,
    pub is_lambda: bool,
    /// Whether it has binutils.
    pub has_linker: bool,
}

impl Image {
    /// `None` if the name is of no known family of images.
    pub fn parse(name: &str) -> Option<Result<Image, Cause>> {
        let lambdas = ["lambda:python", "lambda/python:", "amazon/aws-lambda-python:"];
        if let Some(version) = lambdas.iter().find_map(|start| name.strip_prefix(start)) {
            return Some(Image::parse_lambda(version));
        }
        name.strip_prefix("python:").map(Image::parse_official)
    }

    fn parse_lambda(version: &str) -> Result<Image, Cause> {
        let found = Image::lambdas().find(|image| image.python.to_string() == version);
        found.ok_or_else(|| {
            let versions = Vec::from_iter(Image::lambdas().map(|image| image.python.to_string()));
            invalid!("Lambda's known runtimes are for Python {}", text::list(&versions, 20))
        })
    }

    /// Oldest first.
    pub fn lambdas() -> impl Iterator<Item = Image> {
        LAMBDA_RUNTIMES.into_iter().flat_map(|(minors, distribution)| {
            minors.map(move |minor| {
                let python = Cpython { version: Release::new(3, minor), free_threaded: false };
                let libraries = Some(listed(&["lambda"], distribution)).filter(|it| !it.is_empty());
                let name = format!("lambda:python{python}");
                Image { name, distribution, python, libraries, is_lambda: true, has_linker: false }
            })
        })
    }

    /// The tags of the official images that name no patch release and no base.
    pub fn official_names() -> Vec<String> {
        let releases = text::rows(PYTHON_IMAGES).filter_map(|row| Release::parse(row[0]));
        let minors: BTreeSet<Release> = releases.map(Release::without_patch).collect();
        let tags = |minor| ["", "-slim", "-alpine"].map(|end| format!("python:{minor}{end}"));
        minors.into_iter().flat_map(tags).collect()
    }

    /// Whether the newest `python:slim` comes without a library.
    pub fn slim_lacks(soname: &str) -> bool {
        static SLIM: LazyLock<Option<Image>> = LazyLock::new(|| {
            let newest = text::rows(PYTHON_IMAGES).last()?[0];
            Image::parse_official(&format!("{newest}-slim")).ok()
        });
        SLIM.as_ref().is_some_and(|image| image.has(soname) == Some(false))
    }

    /// Reads `3.12`, `3.12.4-slim`, `3.12-slim-bookworm`, `3.15-rc-alpine` or `3.12-alpine3.20`.
    fn parse_official(tag: &str) -> Result<Image, Cause> {
        let mut words = tag.split('-').filter(|word| *word != "rc").peekable();
        let version = words.next().unwrap_or_default();
        let (Some(release), Some(python)) =
            (Release::parse(version), Cpython::from_dotted(version))
        else {
            return Err(invalid!("name the Python's version, as in `python:3.12-slim`"));
        };
        let is_slim = words.next_if_eq(&"slim").is_some();
        let base = Vec::from_iter(words).join("-");
        let mut rows: Vec<(Release, Vec<&str>)> = text::rows(PYTHON_IMAGES)
            .filter_map(|row| Some((Release::parse(row[0])?, row)))
            .filter(|(first, _)| first.without_patch() == python.version)
            .collect();
        if rows.is_empty() {
            return Err(invalid!("no image of Python {python} is known"));
        }
        // A tag without a patch release follows the latest.
        if version.matches('.').count() > 1 {
            rows.retain(|(first, _)| *first <= release);
        }
        let built = rows.pop().map(|(_, row)| row);
        let named = match (base.as_str(), &built) {
            ("", Some(row)) => Some(row[1].to_owned()),
            ("alpine", Some(row)) => Some(row[2].to_owned()),
            ("" | "alpine", None) => {
                return Err(invalid!(
                    "its base is not known; add it, as in `-slim-bullseye` or `-alpine3.16`"
                ));
            }
            (base, _) => match base.strip_prefix("alpine") {
                Some(version) => Some(format!("alpine:{version}")),
                None => names::of_code_name("debian", base),
            },
        };
        let is_alpine = base.starts_with("alpine");
        let mut known = database::distribution_names().into_iter();
        let distribution = known
            .find(|known| Some(*known) == named.as_deref() && !(is_slim && is_alpine))
            .ok_or_else(|| invalid!("`{base}` is no known release of Debian or Alpine"))?;
        let mut libraries = official_libraries(distribution, is_slim, python.version);
        if let Some(libraries) = &mut libraries
            && built.is_none_or(|row| row[3] == "expat")
        {
            libraries.insert("libexpat.so.1");
        }
        let name = format!("python:{tag}");
        Ok(Image {
            name,
            distribution,
            python,
            libraries,
            is_lambda: false,
            has_linker: !is_slim && !is_alpine,
        })
    }

    /// `None` where its libraries are not known.
    pub fn has(&self, soname: &str) -> Option<bool> {
        // The table has the loader of one architecture only.
        let is_loader = soname.starts_with("ld-") || soname.starts_with("ld64.");
        // The official Dockerfiles build Python with `--enable-shared`, into `/usr/local/lib`.
        let is_libpython = !self.is_lambda
            && soname.strip_prefix("libpython").is_some_and(|rest| {
                rest == "3.so" || rest.trim_end_matches(".1.0") == format!("{}.so", self.python)
            });
        self.libraries
            .as_ref()
            .map(|libraries| is_loader || is_libpython || libraries.contains(soname))
    }
}

fn official_libraries(
    distribution: &str,
    is_slim: bool,
    python: Release,
) -> Option<BTreeSet<&'static str>> {
    let mut variants = Vec::new();
    if python < Release::new(3, 13) {
        variants.push("nis");
    }
    if python >= Release::new(3, 14) {
        variants.push("zstd");
    }
    let mut family = distribution;
    if let Some(version) = distribution.strip_prefix("alpine:") {
        if Release::parse(version)? < FIRST_LISTED_ALPINE {
            return None;
        }
        family = "alpine";
        variants.push("alpine");
    } else {
        variants.extend(if is_slim { &["slim"][..] } else { &["slim", "full"] });
    }
    Some(listed(&variants, family)).filter(|libraries| !libraries.is_empty())
}

fn listed(variants: &[&str], distribution: &str) -> BTreeSet<&'static str> {
    let rows = text::rows(LIBRARIES);
    let rows = rows.filter(|row| variants.contains(&row[0]) && row[1] == distribution);
    rows.flat_map(|row| row[2].split(' ')).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn image(name: &str) -> Image {
        Image::parse(name).unwrap().unwrap()
    }

    #[test]
    fn a_tag_is_built_on_what_was_current_when_it_was_last_built() {
        for (name, distribution) in [
            ("python:3.12-slim", "debian:13"),
            ("python:3.12.4-slim", "debian:12"),
            ("python:3.12-slim-bookworm", "debian:12"),
            ("python:3.8", "debian:12"),
            ("python:3.9-alpine", "alpine:3.22"),
            ("python:3.12-alpine3.20", "alpine:3.20"),
            ("lambda:python3.11", "amazonlinux:2"),
            ("lambda/python:3.12", "amazonlinux:2023"),
        ] {
            assert_eq!(image(name).distribution, distribution, "{name}");
        }
        assert!(Image::official_names().iter().all(|name| image(name).name == *name));
    }

    #[test]
    fn each_variant_has_its_own_libraries() {
        for (name, soname, expected) in [
            ("python:3.12-slim", "libstdc++.so.6", Some(true)),
            ("python:3.12-slim", "libgomp.so.1", Some(false)),
            ("python:3.11-slim", "libpython3.11.so.1.0", Some(true)),
            ("python:3.11-slim", "libpython3.12.so.1.0", Some(false)),
            ("python:3.12", "libgomp.so.1", Some(true)),
            ("python:3.12", "libGL.so.1", Some(false)),
            ("python:3.12.4-slim", "libexpat.so.1", Some(true)),
            ("python:3.12-slim", "libexpat.so.1", Some(false)),
            ("python:3.12-alpine", "libstdc++.so.6", Some(false)),
            ("python:3.9-slim-buster", "libgomp.so.1", None),
        ] {
            assert_eq!(image(name).has(soname), expected, "{soname} in {name}");
        }
    }
}
