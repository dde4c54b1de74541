//! What pip's and uv's own settings say about indexes and the way to them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use configparser::ini::Ini;
use etcetera::BaseStrategy;
use netrc::Netrc;
use regex::Regex;
use toml::{Table, Value};

use super::{Address, Sources};
use crate::error::{At, Error, invalid};
use crate::input::read_text;
use crate::text;

/// uv's defaults.
const TIMEOUT_SECONDS: f64 = 30.0;
const RETRIES: usize = 3;
const MOST_RETRIES: usize = 10;

#[derive(Default)]
pub struct InstallerSettings {
    pub sources: Sources,
    /// Every index that is named, asked or not. A lock may take files from any of them.
    pub known: Sources,
    /// Settings that act as options of every requirements file, with their values.
    pub options: Vec<(&'static str, String)>,
    /// What was met, and is not supported.
    pub remarks: Vec<String>,
    pub timeout: Duration,
    pub retries: usize,
    pub http_proxy: Option<String>,
    pub https_proxy: Option<String>,
    pub no_proxy: Vec<String>,
    pub certificates: Vec<PathBuf>,
    pub client_certificate: Option<PathBuf>,
    pub netrc: Netrc,
}

/// The values of one installer. Variables come before files.
struct Pip(BTreeMap<String, String>);
/// Each table with the directory of its file. An earlier one wins.
struct Uv(Vec<(PathBuf, Table)>);

impl Pip {
    fn get(&self, key: &str) -> Option<String> {
        variable(&format!("PIP_{}", key.to_uppercase())).or_else(|| self.0.get(key).cloned())
    }
}

impl Uv {
    /// The values of a key in all files, with lists spread out.
    fn values(&self, key: &str) -> impl Iterator<Item = (&Path, &Value)> {
        self.0.iter().flat_map(move |(directory, table)| {
            let values = [table.get("pip").and_then(|pip| pip.get(key)), table.get(key)];
            let spread = values.into_iter().flatten().flat_map(|value| match value {
                Value::Array(items) => &items[..],
                one => std::slice::from_ref(one),
            });
            spread.map(|value| (directory.as_path(), value))
        })
    }

    fn texts(&self, key: &str) -> Vec<String> {
        self.values(key).filter_map(|(_, value)| Some(value.as_str()?.to_owned())).collect()
    }

    fn is_on(&self, key: &str) -> bool {
        self.values(key).next().is_some_and(|(_, value)| value.as_bool() == Some(true))
    }
}

fn words(text: Option<String>) -> Vec<String> {
    text::words(&text.unwrap_or_default(), &[' ', '\t', '\n'])
}

fn is_on(value: Option<String>) -> bool {
    value.is_some_and(|it| ["1", "true", "yes", "on", "y", "t"].contains(&&*it.to_lowercase()))
}

impl InstallerSettings {
    /// uv's settings for a project are looked for from `project` upwards, and then from here.
    pub fn read(project: &Path) -> Result<InstallerSettings, Error> {
        let (pip, uv) = (Pip(pip_settings()?), Uv(uv_settings(project)?));
        let timeout = variable("UV_HTTP_TIMEOUT").or(pip.get("timeout"));
        let timeout = timeout.or(pip.get("default_timeout")).and_then(|it| it.parse::<f64>().ok());
        let timeout = timeout.filter(|seconds| *seconds > 0.0).unwrap_or(TIMEOUT_SECONDS);
        let retries = variable("UV_HTTP_RETRIES").or(pip.get("retries"));
        let in_either_case = |name: &str| variable(name).or_else(|| variable(&name.to_uppercase()));
        let proxy = |scheme: &str| {
            let own = pip.get("proxy").or(uv.texts(&format!("{scheme}-proxy")).into_iter().next());
            own.or(in_either_case(&format!("{scheme}_proxy"))).or(in_either_case("all_proxy"))
        };
        let no_proxy = text::words(&in_either_case("no_proxy").unwrap_or_default(), &[',', ' ']);
        let bundles = ["REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"].map(variable);
        let certificates = pip.get("cert").into_iter().chain(bundles.into_iter().flatten());
        let directories = variable("SSL_CERT_DIR").unwrap_or_default();
        let directories = std::env::split_paths(&directories).filter(|path| path.is_dir());
        let client_certificate = pip.get("client_cert").or(variable("SSL_CLIENT_CERT"));
        let mut settings = InstallerSettings {
            timeout: Duration::from_secs_f64(timeout.min(3600.0)),
            retries: retries.and_then(|it| it.parse().ok()).unwrap_or(RETRIES).min(MOST_RETRIES),
            http_proxy: proxy("http"),
            https_proxy: proxy("https"),
            no_proxy: [no_proxy, uv.texts("no-proxy")].concat(),
            certificates: certificates.map(PathBuf::from).chain(directories).collect(),
            client_certificate: client_certificate.map(PathBuf::from),
            ..InstallerSettings::default()
        };
        settings.read_netrc();
        settings.choose_installer(&pip, &uv);
        Ok(settings)
    }

    /// uv's settings hold if they say more than which index is the main one, or if pip's say nothing.
    fn choose_installer(&mut self, pip: &Pip, uv: &Uv) {
        let (of_pip, of_uv) = (self.of_pip(pip), self.of_uv(uv));
        let is_for_uv = of_uv != Sources { main: of_uv.main.clone(), ..Sources::default() }
            || (of_uv.main.is_some() && of_pip == Sources::default());
        let is_set = |name| variable(name).is_some();
        let main = match is_set("PIP_INDEX_URL") && !is_for_uv {
            true if !is_set("UV_DEFAULT_INDEX") && !is_set("UV_INDEX_URL") => of_pip.main.clone(),
            _ => of_uv.main.clone().or(of_pip.main.clone()),
        };
        let strategy = [words(variable("UV_INDEX_STRATEGY")), uv.texts("index-strategy")].concat();
        let stops_at_first = is_for_uv && strategy.first().is_none_or(|it| it == "first-index");
        self.known.flat = [&of_uv.flat[..], &of_pip.flat].concat();
        let hosts = [pip.get("trusted_host"), variable("UV_INSECURE_HOST")].map(words).concat();
        self.known.trusted_hosts = [hosts, uv.texts("allow-insecure-host")].concat();
        let chosen = if is_for_uv { of_uv } else { of_pip };
        self.sources = Sources { main, is_for_uv, stops_at_first, ..chosen };

        let mut add = |option, values: Vec<String>| {
            self.options.extend(values.into_iter().map(|value| (option, value)));
        };
        add("--constraint", [pip.get("constraint"), variable("UV_CONSTRAINT")].map(words).concat());
        add("--no-binary", [words(pip.get("no_binary")), uv.texts("no-binary")].concat());
        add("--only-binary", [words(pip.get("only_binary")), uv.texts("only-binary")].concat());
        if is_on(pip.get("prefer_binary")) {
            add("--prefer-binary", vec![String::new()]);
        }
    }

    fn of_pip(&mut self, pip: &Pip) -> Sources {
        let mut sources =
            Sources { is_only_flat: is_on(pip.get("no_index")), ..Sources::default() };
        sources.main = pip.get("index_url").and_then(|url| self.index(&url, ""));
        let extra = words(pip.get("extra_index_url"));
        sources.extra = extra.iter().filter_map(|url| self.index(url, "")).collect();
        for place in words(pip.get("find_links")) {
            sources.add_flat(&place, Path::new(""));
        }
        sources
    }

    fn of_uv(&mut self, uv: &Uv) -> Sources {
        let mut sources = Sources { is_only_flat: uv.is_on("no-index"), ..Sources::default() };
        let in_variables = |names: [&str; 2]| names.map(variable).map(words).concat();
        let mut main = self.indexes(in_variables(["UV_DEFAULT_INDEX", "UV_INDEX_URL"]));
        sources.extra = self.indexes(in_variables(["UV_INDEX", "UV_EXTRA_INDEX_URL"]));
        for (directory, table) in uv.values("index") {
            let text = |key| table.get(key).and_then(Value::as_str).unwrap_or_default();
            let is = |key| table.get(key).and_then(Value::as_bool) == Some(true);
            match (text("format"), is("explicit")) {
                ("flat", false) => sources.add_flat(text("url"), directory),
                (_, true) => drop(self.index(text("url"), text("name"))),
                _ if is("default") => main.extend(self.index(text("url"), text("name"))),
                _ => sources.extra.extend(self.index(text("url"), text("name"))),
            }
        }
        sources.main = main.into_iter().chain(self.indexes(uv.texts("index-url"))).next();
        sources.extra.extend(self.indexes(uv.texts("extra-index-url")));
        for place in text::words(&variable("UV_FIND_LINKS").unwrap_or_default(), &[',']) {
            sources.add_flat(&place, Path::new(""));
        }
        for (directory, place) in uv.values("find-links") {
            sources.add_flat(place.as_str().unwrap_or_default(), directory);
        }
        sources
    }

    /// Each word is `URL` or `NAME=URL`.
    fn indexes(&mut self, words: Vec<String>) -> Vec<Address> {
        let index = |word: &String| match word.split_once('=') {
            Some((name, url)) if !Address::is_meant(word) => self.index(url, name),
            _ => self.index(word, ""),
        };
        words.iter().filter_map(index).collect()
    }

    /// An index on disk is no reason to refuse a run that may not need it.
    fn index(&mut self, url: &str, name: &str) -> Option<Address> {
        let Ok(index) = Address::parse(url) else {
            let remark = "an index in pip's or uv's settings is no HTTP URL, and is not asked";
            self.remarks.push(remark.to_owned());
            return None;
        };
        self.known.extra.push(index.with_credentials_of("UV_INDEX", name));
        self.known.extra.last().cloned()
    }

    /// Installers go on without a file that they cannot read.
    fn read_netrc(&mut self) {
        // The crate would fall back on the usual file where the named one is absent; pip does not.
        let path = variable("NETRC").map(PathBuf::from).or_else(Netrc::get_file);
        let Some(path) = path.filter(|path| path.is_file()) else { return };
        // Mail and FTP programs write these keys, at which the parser stops.
        let foreign =
            r"(\b(?:machine|login|user|password|account)\s+\S+)|\b(?:port|protocol)\s+\S+";
        let foreign = Regex::new(foreign).unwrap();
        match read_text(&path).map(|text| foreign.replace_all(&text, "$1").parse()) {
            Ok(Ok(netrc)) => self.netrc = netrc,
            // The parser's message would quote a word of the file, which may be a password.
            _ => self.remarks.push(format!("{} cannot be read as a netrc file", path.display())),
        }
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

/// The project's, the user's and the system's.
fn uv_settings(project: &Path) -> Result<Vec<(PathBuf, Table)>, Error> {
    if let Some(path) = variable("UV_CONFIG_FILE") {
        return Ok(Vec::from_iter(uv_table(Path::new(&path))?));
    }
    if is_on(variable("UV_NO_CONFIG")) {
        return Ok(Vec::new());
    }
    let (here, mut tables) = (std::env::current_dir().unwrap_or_default(), Vec::new());
    let project = project.canonicalize().unwrap_or_else(|_| here.clone());
    let directories = project.ancestors().chain(here.ancestors());
    for path in directories.flat_map(|it| [it.join("uv.toml"), it.join("pyproject.toml")]) {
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

fn uv_table(path: &Path) -> Result<Option<(PathBuf, Table)>, Error> {
    if !path.is_file() {
        return Ok(None);
    }
    let table = read_text(path).and_then(|text| {
        text.parse::<Table>().map_err(|error| invalid!("it is not TOML: {}", error.message()))
    });
    let table = match path.ends_with("pyproject.toml") {
        // uv too passes over a pyproject.toml that it cannot read.
        true => table.ok().and_then(|table| table.get("tool")?.get("uv")?.as_table().cloned()),
        false => Some(table.at(path.display())?),
    };
    Ok(table.map(|table| (path.with_file_name(""), table)))
}
