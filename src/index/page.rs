//! The files that an index lists for a project, in HTML (PEP 503) or JSON (PEP 691).

use std::io::Read;

use html5gum::{Token, Tokenizer};
use pep508_rs::pep440_rs::Version;
use serde::Deserialize;
use serde_json::Value;

use super::http::{Failure, Http, Reply, permanent};
use super::{Address, Hash, Stated};
use crate::error::{Cause, invalid};
use crate::platform::{WheelName, normalize_name, parse_version};

const ACCEPT: &str = "application/vnd.pypi.simple.v1+json, \
                      application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.01";
/// The longest pages, of projects with nightly releases, have a few tens of megabytes.
const MOST_PAGE_BYTES: u64 = 128 << 20;
const SDIST_ENDINGS: [&str; 8] =
    [".tar.gz", ".zip", ".tar.bz2", ".tar.xz", ".tgz", ".tbz", ".txz", ".tar"];

/// A published file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Link {
    pub file: String,
    pub address: Address,
    pub stated: Stated,
    pub requires_python: Option<String>,
    /// PEP 592.
    pub is_yanked: bool,
    /// The index serves its metadata (PEP 658), which may have a hash.
    pub(super) metadata: Option<Stated>,
}

impl Link {
    pub fn new(address: Address) -> Link {
        Link {
            file: address.file_name(),
            stated: Stated::in_fragment(address.fragment()),
            address,
            requires_python: None,
            is_yanked: false,
            metadata: None,
        }
    }

    /// Its key in the cache. The hash may never have been checked, so the server is part of it.
    pub fn identity(&self) -> Option<String> {
        let Link { stated, address, file, .. } = self;
        stated.has_hash().then(|| format!("{stated:?} {} {file}", address.server()))
    }

    pub fn is_wheel(&self) -> bool {
        WheelName::parse(&self.file).is_some()
    }
}

/// The name and version part of a source archive's name; `None` for eggs, installers and the like.
pub fn sdist_stem(file: &str) -> Option<&str> {
    let lower = file.to_ascii_lowercase();
    let ending = SDIST_ENDINGS.iter().find(|ending| lower.ends_with(*ending))?;
    Some(&file[..file.len() - ending.len()])
}

/// The normalised project name and the version in the name of a wheel or a source archive.
pub fn release_of(file: &str) -> Option<(String, Version)> {
    let release = |name, version: &str| Some((normalize_name(name), parse_version(version)?));
    if let Some(wheel) = WheelName::parse(file) {
        return release(&wheel.name, &wheel.version.replace('_', "-"));
    }
    let stem = sdist_stem(file)?;
    stem.match_indices('-').find_map(|(at, _)| release(&stem[..at], &stem[at + 1..]))
}

pub fn fetch(http: &Http, page: &Address) -> Result<Vec<Link>, Failure> {
    let headers = [("Accept", ACCEPT), ("Accept-Encoding", "gzip")];
    let (address, kind, body) = http.get(page, &headers, |reply| {
        let kind = reply.header("content-type").unwrap_or("text/html").to_ascii_lowercase();
        Ok((reply.address.clone(), kind, whole_body(reply)?))
    })?;
    let links = match kind.split(';').next().unwrap_or_default().trim() {
        "application/vnd.pypi.simple.v1+json" | "application/json" => from_json(&body, &address),
        "application/vnd.pypi.simple.v1+html" | "text/html" => from_html(&body, &address),
        other => Err(invalid!("the server sends {other}, which is not the page of an index")),
    };
    Ok(links?)
}

pub fn whole_body(reply: &mut Reply<'_>) -> Result<Vec<u8>, Failure> {
    let reader: Box<dyn Read> = match reply.header("content-encoding") {
        Some("gzip") => Box::new(flate2::read::MultiGzDecoder::new(reply)),
        _ => Box::new(reply),
    };
    let mut body = Vec::new();
    if reader.take(MOST_PAGE_BYTES + 1).read_to_end(&mut body)? as u64 > MOST_PAGE_BYTES {
        let limit = MOST_PAGE_BYTES >> 20;
        return Err(permanent!("the reply is over the limit of {limit} MiB"));
    }
    Ok(body)
}

fn check_api(version: &str) -> Result<(), Cause> {
    match version.split('.').next() {
        Some("1") => Ok(()),
        _ => Err(invalid!("the index speaks version {version} of the API, and only 1.x is known")),
    }
}

#[derive(Deserialize)]
struct Page {
    #[serde(default)]
    meta: Value,
    files: Vec<File>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct File {
    filename: String,
    url: String,
    #[serde(default)]
    hashes: Value,
    /// PEP 700.
    #[serde(default)]
    size: Value,
    requires_python: Option<String>,
    /// `true`, or the reason.
    #[serde(default)]
    yanked: Value,
    /// `true`, or its hashes. PEP 714 renamed it.
    core_metadata: Option<Value>,
    dist_info_metadata: Option<Value>,
}

fn from_json(body: &[u8], address: &Address) -> Result<Vec<Link>, Cause> {
    let page: Page = serde_json::from_slice(body)
        .map_err(|error| invalid!("the reply is not the page of an index: {error}"))?;
    check_api(page.meta["api-version"].as_str().unwrap_or("1.0"))?;
    let link = |file: File| {
        let metadata = file.core_metadata.or(file.dist_info_metadata).filter(|it| *it != false);
        let link = Link::new(address.join(&file.url)?);
        Some(Link {
            file: file.filename,
            stated: stated(&file.hashes, file.size.as_u64()).and(&link.stated),
            requires_python: file.requires_python,
            is_yanked: file.yanked == true || file.yanked.is_string(),
            metadata: metadata.map(|hashes| stated(&hashes, None)),
            ..link
        })
    };
    Ok(page.files.into_iter().filter_map(link).collect())
}

fn stated(hashes: &Value, size: Option<u64>) -> Stated {
    let hashes = hashes.as_object().into_iter().flatten();
    Stated::new(hashes.filter_map(|(name, digest)| Some(Hash::new(name, digest.as_str()?))), size)
}

fn from_html(body: &[u8], address: &Address) -> Result<Vec<Link>, Cause> {
    let (mut base, mut links) = (None, Vec::new());
    for token in Tokenizer::new(body).flatten() {
        let Token::StartTag(tag) = token else { continue };
        let attribute = |name: &str| {
            let value = tag.attributes.get(name.as_bytes())?;
            Some(String::from_utf8_lossy(value).into_owned())
        };
        let target = || base.as_ref().unwrap_or(address).join(&attribute("href")?);
        match &tag.name[..] {
            b"base" if base.is_none() => base = target(),
            b"meta" if attribute("name").as_deref() == Some("pypi:repository-version") => {
                check_api(&attribute("content").unwrap_or_default())?;
            }
            b"a" => {
                let Some(target) = target() else { continue };
                let metadata = attribute("data-core-metadata")
                    .or_else(|| attribute("data-dist-info-metadata"))
                    .filter(|value| value != "false");
                links.push(Link {
                    requires_python: attribute("data-requires-python"),
                    is_yanked: attribute("data-yanked").is_some(),
                    metadata: metadata.map(|hash| Stated::in_fragment(&hash)),
                    ..Link::new(target)
                });
            }
            _ => {}
        }
    }
    Ok(links)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn html_and_json_give_the_same_links() {
        let (page, hash) =
            (Address::parse("https://index.example/simple/a/").unwrap(), "f".repeat(64));
        let html = format!(
            "<!-- <a href=old.whl> --><A HREF='../../a-1%2Bcpu-py3-none-any.whl#sha256={hash}' \
             data-requires-python=\"&gt;=3.9\" data-yanked data-core-metadata=true>a</A>"
        );
        let json = format!(
            r#"{{"meta": {{"api-version": "1.3"}}, "files": [{{"yanked": "why", "hashes": {{}},
            "filename": "a-1+cpu-py3-none-any.whl", "requires-python": ">=3.9",
            "url": "/a-1%2Bcpu-py3-none-any.whl#sha256={hash}", "core-metadata": true}}]}}"#
        );
        let links = from_html(html.as_bytes(), &page).unwrap();
        assert_eq!(links, from_json(json.as_bytes(), &page).unwrap());
        let stated = Stated::new([Hash::new("sha256", &hash)], None);
        assert_eq!((links.len(), links[0].is_yanked, &links[0].stated), (1, true, &stated));
    }

    #[test]
    fn a_later_api_is_refused() {
        let page = Address::parse("https://index.example/a/").unwrap();
        assert!(from_html(b"<meta name=pypi:repository-version content=2.0>", &page).is_err());
        assert!(from_json(br#"{"meta": {"api-version": "2.0"}, "files": []}"#, &page).is_err());
    }
}
