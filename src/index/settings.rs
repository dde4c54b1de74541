//! What pip's and uv's own settings say about indexes and the way to them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use configparser::ini::Ini;
use etcetera::BaseStrategy;
use itertools::Itertools;
use netrc::Netrc;

use super::Address;
use crate::error::{At, Error, invalid};
use crate::input::read_text;
use crate::text;

/// uv's defaults.
const TIMEOUT_SECONDS: f64 = 30.0;
const RETRIES: usize = 3;
const MOST_RETRIES: usize = 10;

/// The indexes that one place names.
#[derive(Clone, Debug, Default)]
pub struct Indexes {
    pub main: Option<Address>,
    pub extra: Vec<Address>,
}

impl Indexes {
    /// The main index of `self` wins, and the extra ones add up.
    pub fn or(mut self, other: &Indexes) -> Indexes {
        self.main = self.main.or_else(|| other.main.clone());
        self.extra.extend_from_slice(&other.extra);
        self
    }

    /// Each once, whatever its credentials and its last slash.
    pub fn all(&self) -> Vec<Address> {
        let all = self.main.iter().chain(&self.extra);
        all.unique_by(|index| index.project("").to_string()).cloned().collect()
    }

    /// An index on disk is passed over: it is no reason to refuse a run that may not need it.
    fn add(&mut self, url: &str, name: Option<&str>, is_main: bool) {
        let Ok(mut index) = Address::parse(url) else { return };
        if !index.has_credentials()
            && let Some(name) = name
        {
            let name = name.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            let part =
                |part| Some(variable(&format!("UV_INDEX_{name}_{part}"))?.replace('%', "%25"));
            let user = part("USERNAME").unwrap_or_default();
            index.set_credentials(&user, part("PASSWORD").as_deref());
        }
        if is_main {
            self.main.get_or_insert(index);
        } else {
            self.extra.push(index);
        }
    }

    /// A list of `URL` or `NAME=URL`.
    fn add_words(&mut self, words: Option<String>, is_main: bool) {
        for word in words.iter().flat_map(|words| words.split_whitespace()) {
            match word.split_once('=') {
                Some((name, url)) if !Address::is_meant(word) => self.add(url, Some(name), is_main),
                _ => self.add(word, None, is_main),
            }
        }
    }
}

pub struct InstallerSettings {
    pub indexes: Indexes,
    /// uv's explicit indexes, which serve only the packages that a lock takes from them.
    pub explicit: Indexes,
    pub timeout: Duration,
    pub retries: usize,
    pub proxy: Option<String>,
    pub certificates: Vec<PathBuf>,
    pub netrc: Netrc,
}

impl InstallerSettings {
    /// Variables come before files, and uv's settings before pip's.
    pub fn read() -> Result<InstallerSettings, Error> {
        let in_files = pip_settings()?;
        let pip_variable = |key: &str| variable(&format!("PIP_{}", key.to_uppercase()));
        let pip = |key: &str| pip_variable(key).or_else(|| in_files.get(key).cloned());
        let (mut indexes, mut explicit) = (Indexes::default(), Indexes::default());
        for name in ["UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL"] {
            indexes.add_words(variable(name), true);
        }
        for name in ["UV_INDEX", "UV_EXTRA_INDEX_URL"] {
            indexes.add_words(variable(name), false);
        }
        for table in uv_settings()? {
            add_uv_indexes(&table, &mut indexes, &mut explicit);
        }
        indexes.add_words(pip("index_url"), true);
        indexes.add_words(pip("extra_index_url"), false);

        let timeout = variable("UV_HTTP_TIMEOUT").or(pip("timeout")).or(pip("default_timeout"));
        let timeout = timeout.and_then(|seconds| seconds.parse::<f64>().ok());
        let timeout = timeout.filter(|seconds| *seconds > 0.0).unwrap_or(TIMEOUT_SECONDS);
        let retries = variable("UV_HTTP_RETRIES").or(pip("retries")).and_then(|it| it.parse().ok());
        let certificates = [pip("cert"), variable("REQUESTS_CA_BUNDLE"), variable("SSL_CERT_FILE")];
        Ok(InstallerSettings {
            indexes,
            explicit,
            timeout: Duration::from_secs_f64(timeout.min(3600.0)),
            retries: retries.unwrap_or(RETRIES).min(MOST_RETRIES),
            proxy: pip("proxy"),
            certificates: certificates.into_iter().flatten().map(PathBuf::from).collect(),
            netrc: netrc()?,
        })
    }
}

/// One that is empty counts as not set.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

fn user_directory() -> Option<PathBuf> {
    etcetera::choose_base_strategy().ok().map(|directories| directories.config_dir())
}

fn system_directories() -> Vec<PathBuf> {
    if cfg!(windows) {
        return Vec::from_iter(variable("PROGRAMDATA").map(PathBuf::from));
    }
    std::env::split_paths(&variable("XDG_CONFIG_DIRS").unwrap_or("/etc/xdg".into())).collect()
}

/// In pip's order: a later file wins.
fn pip_files() -> Vec<PathBuf> {
    let named = variable("PIP_CONFIG_FILE").map(PathBuf::from);
    let (name, null) = if cfg!(windows) { ("pip.ini", "nul") } else { ("pip.conf", "/dev/null") };
    if named.as_deref() == Some(Path::new(null)) {
        return Vec::new();
    }
    let mut directories: Vec<PathBuf> =
        system_directories().iter().map(|it| it.join("pip")).collect();
    directories.extend(["/etc", "/Library/Application Support/pip"].map(PathBuf::from));
    if !named.as_ref().is_some_and(|path| path.exists()) {
        let own = [if cfg!(windows) { "pip" } else { ".pip" }, "Library/Application Support/pip"];
        directories
            .extend(etcetera::home_dir().iter().flat_map(|home| own.map(|it| home.join(it))));
        directories.extend(user_directory().map(|directory| directory.join("pip")));
    }
    directories.extend(variable("VIRTUAL_ENV").map(PathBuf::from));
    directories.iter().map(|directory| directory.join(name)).chain(named).collect()
}

/// The keys of `[global]` and, over those, of `[install]`, with `_` for `-`.
fn pip_settings() -> Result<BTreeMap<String, String>, Error> {
    let (mut global, mut install) = (BTreeMap::new(), BTreeMap::new());
    for path in pip_files().iter().filter(|path| path.is_file()) {
        let mut defaults = Ini::new().defaults();
        (defaults.multiline, defaults.enable_inline_comments) = (true, false);
        let sections = Ini::new_from_defaults(defaults).read(read_text(path).at(path.display())?);
        let sections = sections.map_err(|_| invalid!("it is not an INI file")).at(path.display())?;
        for (name, keys) in [("global", &mut global), ("install", &mut install)] {
            for (key, value) in sections.get(name).into_iter().flatten() {
                let value = value.as_deref().unwrap_or_default().trim();
                keys.insert(key.replace('-', "_"), value.to_owned());
            }
        }
    }
    global.extend(install);
    global.retain(|_, value| !value.is_empty());
    Ok(global)
}

/// The project's, the user's and the system's; an earlier one wins.
fn uv_settings() -> Result<Vec<toml::Table>, Error> {
    if let Some(path) = variable("UV_CONFIG_FILE") {
        return Ok(Vec::from_iter(uv_table(Path::new(&path))?));
    }
    if variable("UV_NO_CONFIG").is_some_and(|value| !["0", "false"].contains(&value.as_str())) {
        return Ok(Vec::new());
    }
    let (here, mut tables) = (std::env::current_dir().unwrap_or_default(), Vec::new());
    for path in here.ancestors().flat_map(|it| [it.join("uv.toml"), it.join("pyproject.toml")]) {
        if let Some(table) = uv_table(&path)? {
            tables.push(table);
            break;
        }
    }
    for directory in user_directory().into_iter().chain(system_directories()).chain(["/etc".into()])
    {
        tables.extend(uv_table(&directory.join("uv/uv.toml"))?);
    }
    Ok(tables)
}

fn uv_table(path: &Path) -> Result<Option<toml::Table>, Error> {
    if !path.is_file() {
        return Ok(None);
    }
    let table = read_text(path).and_then(|text| {
        text.parse::<toml::Table>().map_err(|error| invalid!("it is not TOML: {}", error.message()))
    });
    if !path.ends_with("pyproject.toml") {
        return table.map(Some).at(path.display());
    }
    // uv too passes over a pyproject.toml that it cannot read.
    Ok(table.ok().and_then(|table| table.get("tool")?.get("uv")?.as_table().cloned()))
}

fn add_uv_indexes(table: &toml::Table, indexes: &mut Indexes, explicit: &mut Indexes) {
    let list = |value: Option<&toml::Value>| value?.as_array().cloned();
    for index in list(table.get("index")).unwrap_or_default() {
        let text = |key| index.get(key).and_then(toml::Value::as_str);
        let is = |key| index.get(key).and_then(toml::Value::as_bool) == Some(true);
        let indexes = if is("explicit") { &mut *explicit } else { &mut *indexes };
        indexes.add(text("url").unwrap_or_default(), text("name"), is("default"));
    }
    for table in table.get("pip").and_then(toml::Value::as_table).into_iter().chain([table]) {
        if let Some(url) = table.get("index-url").and_then(toml::Value::as_str) {
            indexes.add(url, None, true);
        }
        for url in list(table.get("extra-index-url")).unwrap_or_default() {
            indexes.add(url.as_str().unwrap_or_default(), None, false);
        }
    }
}

fn netrc() -> Result<Netrc, Error> {
    // The crate would fall back on the usual file where the named one is absent; pip does not.
    let path = variable("NETRC").map(PathBuf::from).or_else(Netrc::get_file);
    let Some(path) = path.filter(|path| path.is_file()) else { return Ok(Netrc::default()) };
    // The parser's message would quote a word of the file, which may be a password.
    let malformed = |_| invalid!("it is not a netrc file; fix it, or name another in NETRC");
    let parsed = read_text(&path).and_then(|text| text.parse().map_err(malformed));
    parsed.at(text::from_path(&path))
}
