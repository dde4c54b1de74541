//! Turns the names, URLs and paths that lock files give for a file into wheels and sdists.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use serde::Deserialize;

use crate::coverage::project::{Fallback, Origin, Package};
use crate::error::{Cause, invalid};
use crate::index::{Address, Hash, Stated};
use crate::platform::WheelName;
use crate::select::Candidate;

/// What a lock file says about one file; each format leaves out some of it.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Location {
    #[serde(alias = "filename")]
    pub name: Option<String>,
    pub url: Option<String>,
    pub path: Option<String>,
    /// As `sha256:HEX`.
    pub hash: Option<String>,
    /// By algorithm, as `pylock.toml` has them.
    pub hashes: BTreeMap<String, String>,
    pub size: Option<u64>,
}

impl Location {
    pub fn file_name(&self) -> Option<String> {
        let last = |text: &str| text.rsplit(['/', '\\']).next().unwrap_or(text).to_owned();
        let from_url = || {
            let path = url_path(self.url.as_ref()?);
            // Without a path, the last part would be the host with its password.
            let is_bare = path.split_once("://").is_some_and(|(_, rest)| !rest.contains('/'));
            if is_bare { None } else { Some(last(&path)) }
        };
        self.name.as_deref().or(self.path.as_deref()).map(last).or_else(from_url)
    }

    /// Where the file is on this machine, if it is said to be; `base` anchors a relative path.
    pub fn local_path(&self, base: &Path) -> Option<PathBuf> {
        let from_url = || {
            let url = self.url.as_ref()?;
            let path = url.strip_prefix("file://localhost").or(url.strip_prefix("file://"))?;
            // Anything else names another host.
            let path = url_path(path.starts_with('/').then_some(path)?);
            let has_drive = path.as_bytes().get(2) == Some(&b':');
            Some(PathBuf::from(&path[usize::from(has_drive)..]))
        };
        self.path.as_ref().map(|path| base.join(path.replace('\\', "/"))).or_else(from_url)
    }

    fn stated(&self) -> Stated {
        let hashes = self.hashes.iter().map(|(algorithm, digest)| Hash::new(algorithm, digest));
        let stated =
            Stated::new(hashes.chain(self.hash.as_deref().and_then(Hash::parse)), self.size);
        let (_, fragment) =
            self.url.as_ref().and_then(|url| url.split_once('#')).unwrap_or_default();
        stated.and(&Stated::in_fragment(fragment))
    }

    pub fn add_wheel_to(&self, package: &mut Package, base: &Path) -> Result<(), Cause> {
        let file = self.file_name().ok_or_else(|| invalid!("a wheel has no name, URL or path"))?;
        if is_variant(&file) {
            package.has_variants = true;
            return Ok(());
        }
        let origin = Origin {
            path: self.local_path(base),
            url: self.url.clone().filter(|url| Address::is_meant(url)),
            stated: self.stated(),
            ..Origin::default()
        };
        let form = "NAME-VERSION-PYTHON-ABI-PLATFORM.whl";
        let misnamed = || invalid!("`{file}` is not a wheel's name, which is {form}");
        package.wheels.push(Candidate::new(&file, None, origin).ok_or_else(misnamed)?);
        Ok(())
    }

    /// Adds a file that may be a wheel or a source archive.
    pub fn add_to(&self, package: &mut Package, base: &Path) -> Result<(), Cause> {
        match self.file_name() {
            Some(file) if is_wheel(&file) => self.add_wheel_to(package, base)?,
            file => package.fallback = Fallback::Sdist(file),
        }
        Ok(())
    }
}

/// A wheel's name with a label after its tags, which installers without variants pass over.
fn is_variant(file: &str) -> bool {
    let without_label = |(tags, _)| WheelName::parse(&format!("{tags}.whl"));
    is_wheel(file)
        && WheelName::parse(file).is_none()
        && file.rsplit_once('-').and_then(without_label).is_some()
}

pub fn is_wheel(file: &str) -> bool {
    crate::text::has_ending(Path::new(file), ".whl")
}

fn url_path(url: &str) -> String {
    let path = url.split(['#', '?']).next().unwrap_or(url);
    percent_decode_str(path).decode_utf8_lossy().into_owned()
}
