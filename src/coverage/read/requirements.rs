//! Reads requirements files as pip reads them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};
use url::Url;

use super::directory::requires_python;
use super::files::{Location, is_wheel};
use crate::coverage::project::{Fallback, Kind, Package, Pin, Project};
use crate::error::{Cause, invalid};
use crate::index::{Address, Client, Hash, release_of, sdist_stem};
use crate::input::read_text;
use crate::platform::{
    Constraint, Marker, Requirement, normalize_name, required_name, split_marker,
};
use crate::text::{self, has_ending};

const MOST_FILES: usize = 64;
const MOST_PACKAGES: usize = 20_000;
const MOST_LINES_FOR_A_NAME: usize = 100;
/// pip also takes any start of one that no other has.
const OPTIONS: &str = "--index-url --pypi-url --extra-index-url --no-index --find-links \
    --requirement --constraint --editable --no-binary --only-binary --prefer-binary --hash \
    --trusted-host --require-hashes --no-require-hashes --pre --all-releases --only-final \
    --use-feature --config-settings --global-option --install-option -i -f -r -c -e -C";

/// By its name, or else by its first line, which no TOML file could have.
pub fn is_meant(path: &Path, text: &str) -> bool {
    let first = text.lines().map(str::trim).find(|it| !it.is_empty() && !it.starts_with('#'));
    first.is_some_and(|line| {
        let is_toml = line.starts_with('[') || line.parse::<toml::Table>().is_ok();
        // A pipe has no name to go by.
        let is_named = has_ending(path, ".txt") || has_ending(path, ".in") || !path.is_file();
        let is_named_as_lock =
            has_ending(path, ".toml") || path.ends_with("uv.lock") || path.ends_with("poetry.lock");
        !is_toml && !is_named_as_lock && (is_named || line.starts_with('-') || line.contains("=="))
    })
}

#[derive(Default)]
pub struct Parser<'a> {
    client: Option<&'a Client>,
    project: Project,
    /// The directory of the file on the command line.
    home: PathBuf,
    /// Each is read once as requirements and once as constraints, however often it is included.
    files: BTreeSet<(String, bool)>,
    /// A line that is repeated counts once.
    seen: BTreeSet<(String, bool)>,
    lines: BTreeMap<String, Vec<Line>>,
    no_binary: BTreeSet<String>,
    only_binary: BTreeSet<String>,
    prefers_wheels: bool,
}

struct Line {
    package: Package,
    is_constraint: bool,
}

/// The file that is being read.
struct File {
    directory: PathBuf,
    address: Option<Address>,
    is_constraints: bool,
}

impl<'a> Parser<'a> {
    pub fn new(client: Option<&'a Client>) -> Result<Parser<'a>, Cause> {
        let project = Project { kind: Kind::Requirements, flat: true, ..Project::default() };
        let mut parser = Parser { client, project, ..Parser::default() };
        let here = File { directory: PathBuf::new(), address: None, is_constraints: false };
        for (option, value) in client.map_or(&[][..], Client::options) {
            let within = |cause: Cause| cause.within(format!("{option} in pip's or uv's settings"));
            parser.option(option, value, &here).map_err(within)?;
        }
        Ok(parser)
    }

    /// Several files make one environment, as with `pip install -r ONE -r OTHER`.
    pub fn add(&mut self, path: &Path, text: &str) -> Result<(), Cause> {
        self.home = path.with_file_name("");
        self.files.extend(path.canonicalize().map(|path| (text::from_path(&path), false)));
        self.file(
            &File { directory: self.home.clone(), address: None, is_constraints: false },
            text,
        )
    }

    pub fn finish(mut self) -> Result<Project, Cause> {
        for lines in std::mem::take(&mut self.lines).into_values() {
            self.add_packages(lines)?;
        }
        if self.project.packages.is_empty() {
            return Err(invalid!("it names no package"));
        }
        if let Some(client) = self.client {
            client.adopt(&self.project.sources);
        }
        Ok(self.project)
    }

    /// A package for each line of one name: first those with a place, then those with a version.
    fn add_packages(&mut self, mut lines: Vec<Line>) -> Result<(), Cause> {
        lines.sort_by_key(|Line { package, is_constraint }| {
            (package.pin.is_some(), package.version.is_none(), *is_constraint)
        });
        let (mut required, mut bounds, mut hashes) = (Vec::new(), Vec::new(), Vec::new());
        for Line { package, is_constraint } in &lines {
            if !is_constraint {
                required.push(package.marker.clone());
            }
            bounds.extend(
                package.pin.iter().map(|it| (it.constraint.clone(), package.marker.clone())),
            );
            hashes.push(shared_hashes(package, &lines)?);
        }
        for (Line { mut package, is_constraint }, hashes) in lines.into_iter().zip(hashes) {
            let is_open = package.pin.is_some() && package.version.is_none();
            if required.is_empty() || (is_constraint && is_open) {
                continue;
            }
            if let Some(pin) = &mut package.pin {
                // A name overrides the `:all:` of the other option.
                let holds = |own: &BTreeSet<String>, other: &BTreeSet<String>| {
                    own.contains(&package.name)
                        || (own.contains(":all:") && !other.contains(&package.name))
                };
                pin.refuses_wheels = holds(&self.no_binary, &self.only_binary);
                pin.refuses_source = holds(&self.only_binary, &self.no_binary);
                (pin.prefers_wheels, pin.hashes) = (self.prefers_wheels, hashes);
            }
            if is_constraint {
                package.marker = package.marker.and(Marker::any_of(required.clone()));
            }
            self.project.packages.push(Package { bounds: bounds.clone(), ..package });
        }
        Ok(())
    }

    fn file(&mut self, file: &File, text: &str) -> Result<(), Cause> {
        for (number, written) in logical_lines(text) {
            let (line, variables) = with_variables(&written);
            let read = if line.starts_with('-') { Parser::options } else { Parser::requirement };
            read(self, &line, file).map_err(|cause| {
                without_values(cause, &variables).within(format!("line {number}"))
            })?;
        }
        Ok(())
    }

    fn options(&mut self, line: &str, file: &File) -> Result<(), Cause> {
        let mut options = options(line)?;
        // `--index-url` forgets the extra indexes of earlier lines only.
        options.sort_by_key(|(option, _)| *option == "--extra-index-url");
        options.iter().try_for_each(|(option, value)| self.option(option, value, file))
    }

    fn option(&mut self, option: &str, value: &str, file: &File) -> Result<(), Cause> {
        let sources = &mut self.project.sources;
        match option {
            "-r" | "--requirement" => self.include(value, file, false)?,
            "-c" | "--constraint" => self.include(value, file, true)?,
            "-e" | "--editable" if value.starts_with('.') || value.contains(['/', '@', ':']) => {
                self.requirement(value, file)?
            }
            "-e" | "--editable" => self.requirement(&format!("./{value}"), file)?,
            "-i" | "--index-url" | "--pypi-url" => {
                sources.main = Some(Address::parse(value)?);
                sources.extra_before_main = sources.extra.len();
            }
            "--extra-index-url" => sources.extra.push(Address::parse(value)?),
            "-f" | "--find-links" if file.directory.join(value).exists() => {
                sources.add_flat(value, &file.directory)
            }
            "-f" | "--find-links" => sources.add_flat(value, Path::new("")),
            "--no-index" => sources.is_only_flat = true,
            "--trusted-host" => sources.trusted_hosts.push(value.to_owned()),
            // To uv, this takes nothing back.
            _ if value == ":none:" && self.client.is_some_and(|it| it.indexes(None).is_for_uv) => {}
            "--no-binary" => choose_format(value, &mut self.no_binary, &mut self.only_binary),
            "--only-binary" => choose_format(value, &mut self.only_binary, &mut self.no_binary),
            "--prefer-binary" => self.prefers_wheels = true,
            // The others do not change which file a pin stands for.
            _ => {}
        }
        Ok(())
    }

    fn include(&mut self, name: &str, from: &File, is_constraints: bool) -> Result<(), Cause> {
        let address = match &from.address {
            Some(base) => Some(base.join(name).ok_or_else(|| invalid!("{name} is no HTTP URL"))?),
            None => Address::parse(name).ok(),
        };
        let path = location(name).local_path(&from.directory).unwrap_or_else(|| name.into());
        let key = match &address {
            Some(address) => address.to_string(),
            None => text::from_path(&path.canonicalize().unwrap_or_else(|_| path.clone())),
        };
        if !self.files.insert((key, is_constraints)) {
            return Ok(());
        }
        if self.files.len() > MOST_FILES {
            return Err(Cause::OverLimit(format!("it is over the limit of {MOST_FILES} files")));
        }
        let text = match (&address, self.client) {
            (None, _) => read_text(&path),
            (Some(address), Some(client)) => {
                client.adopt(&self.project.sources);
                client.text(address)
            }
            (Some(_), None) => Err(invalid!("pass --online to fetch it")),
        };
        let file = File { directory: path.with_file_name(""), address, is_constraints };
        text.and_then(|text| self.file(&file, &text)).map_err(|cause| cause.within(name))
    }

    fn requirement(&mut self, line: &str, file: &File) -> Result<(), Cause> {
        if !self.seen.insert((line.to_owned(), file.is_constraints)) {
            return Ok(());
        }
        let starts = line.match_indices('-').map(|(at, _)| at);
        let mut starts = starts.filter(|&at| line[..at].ends_with([' ', '\t']));
        let start = starts.find(|&at| line[at..].starts_with("--") || line[at..].starts_with("-C"));
        let (line, rest) = line.split_at(start.unwrap_or(line.len()));
        let hashes = options(rest)?.into_iter().filter(|(option, _)| *option == "--hash");
        let package =
            self.package(line.trim(), hashes.map(|(_, text)| hash(&text)).try_collect()?)?;
        let lines = self.lines.entry(package.name.clone()).or_default();
        lines.push(Line { package, is_constraint: file.is_constraints });
        if self.seen.len() > MOST_PACKAGES || lines.len() > MOST_LINES_FOR_A_NAME {
            return Err(Cause::OverLimit(format!(
                "it is over the limit of {MOST_PACKAGES} packages, or of {MOST_LINES_FOR_A_NAME} lines for one"
            )));
        }
        Ok(())
    }

    /// A package that has a pin but no version is not pinned.
    fn package(&self, line: &str, hashes: Vec<Hash>) -> Result<Package, Cause> {
        let head = line.split(['@', ';', '[']).next().unwrap_or_default().trim();
        let is_archive = is_wheel(head) || sdist_stem(head).is_some();
        if head.contains(['/', '\\', ':']) || head.starts_with('.') || is_archive {
            let (place, marker) = match line.contains("://") {
                true => split_marker(line),
                false => line.split_once(';').unwrap_or((line, "")),
            };
            let marker = Marker::parse(marker)?;
            return Ok(Package { marker, ..self.located(None, place.trim(), &hashes)? });
        }
        let Requirement { name, extras, constraint, url, marker } = Requirement::parse(line)?;
        if let Some(url) = url {
            return Ok(Package { marker, ..self.located(Some(name), &url, &hashes)? });
        }
        let terms = constraint.text.split(',').map(str::trim);
        let version =
            terms.filter_map(|term| term.strip_prefix("==")).find(|it| !it.ends_with('*'));
        let version = version.map(|version| version.trim_start_matches('=').trim().to_owned());
        let pin = Some(Pin { constraint, extras, hashes, ..Pin::default() });
        Ok(Package { name, version, marker, pin, ..Package::default() })
    }

    /// A wheel, a source archive, a repository or a directory.
    fn located(
        &self,
        name: Option<String>,
        place: &str,
        hashes: &[Hash],
    ) -> Result<Package, Cause> {
        let without_extras = place.strip_suffix(']').and_then(|it| it.rsplit_once('['));
        let place = without_extras.map_or(place, |(place, _)| place);
        let location = location(place);
        let file = location.file_name().unwrap_or_default();
        let (named, version) = release_of(&file).unzip();
        let egg = place.split_once("egg=").map(|(_, egg)| required_name(egg));
        let unnamed = || location.path.clone().unwrap_or_else(|| without_secrets(place));
        let mut package = Package {
            name: name.or(egg).or(named).unwrap_or_else(unnamed),
            version: version.as_ref().map(ToString::to_string),
            ..Package::default()
        };
        // Installers start from where they run, which is here or else beside the first file.
        let is_there = |base: &&Path| location.local_path(base).is_none_or(|path| path.exists());
        let base = [Path::new(""), &self.home].into_iter().find(is_there);
        if ["git+", "hg+", "svn+", "bzr+"].iter().any(|scheme| place.starts_with(scheme)) {
            package.fallback = Fallback::Repository;
        } else if base.is_none() {
            package.absence = Some(format!("{place} is not there"));
        } else if version.is_some() || is_wheel(&file) || Address::is_meant(place) {
            let base = base.unwrap_or(&self.home);
            location.add_to(&mut package, base)?;
            let python = location.local_path(base).and_then(|path| requires_python(&path));
            package.requires_python = Constraint::of_requires_python(python.as_deref());
        } else {
            package.fallback = Fallback::Local;
        }
        for wheel in &mut package.wheels {
            wheel.origin.stated.limit_to(hashes);
            wheel.origin.standing.version.clone_from(&version);
        }
        Ok(package)
    }
}

/// pip takes only the hashes that all lines for a release allow.
fn shared_hashes(package: &Package, lines: &[Line]) -> Result<Vec<Hash>, Cause> {
    let mut shared: Vec<Hash> = Vec::new();
    for Line { package: other, .. } in lines {
        let applies = [&Marker::default(), &package.marker].contains(&&other.marker)
            && [&None, &package.version].contains(&&other.version);
        let Some(Pin { hashes, .. }) = &other.pin else { continue };
        if applies && !hashes.is_empty() {
            shared = hashes
                .iter()
                .filter(|it| shared.is_empty() || shared.contains(it))
                .cloned()
                .collect();
            if shared.is_empty() {
                return Err(invalid!("the lines for {} share no hash", package.name));
            }
        }
    }
    Ok(shared)
}

fn location(place: &str) -> Location {
    if place.contains("://") {
        return Location { url: Some(place.to_owned()), ..Location::default() };
    }
    // pip-tools writes `file:.#egg=app`.
    let path = place.strip_prefix("file:").and_then(|url| url.split('#').next());
    Location { path: Some(path.unwrap_or(place).to_owned()), ..Location::default() }
}

fn hash(text: &str) -> Result<Hash, Cause> {
    let hash =
        Hash::parse(text).filter(|it| ["sha256", "sha384", "sha512"].contains(&&*it.algorithm));
    hash.ok_or_else(|| invalid!("--hash takes sha256:, sha384: or sha512:, and then the digest"))
}

/// Applies a value of `--no-binary` or `--only-binary`, which overrides what came before it.
fn choose_format(value: &str, own: &mut BTreeSet<String>, other: &mut BTreeSet<String>) {
    for name in value.split(',') {
        match name {
            ":none:" => own.clear(),
            ":all:" => (*own, *other) = (BTreeSet::from([name.to_owned()]), BTreeSet::new()),
            _ => {
                other.remove(&normalize_name(name));
                own.insert(normalize_name(name));
            }
        }
    }
}

/// The host and the path of a URL of any scheme.
fn without_secrets(url: &str) -> String {
    let url = Url::parse(url).ok();
    url.map_or("a URL".into(), |url| [url.host_str().unwrap_or_default(), url.path()].concat())
}

/// Each option with its value, from `--name value`, `--name=value` or `-nvalue`.
fn options(line: &str) -> Result<Vec<(&'static str, String)>, Cause> {
    let words = shlex::split(&line.replace('\\', "/"));
    let mut options: Vec<(&str, String)> = Vec::new();
    for word in words.ok_or_else(|| invalid!("a quotation mark is not closed"))? {
        let (option, value) = match options.last_mut() {
            _ if word.starts_with("--") => word.split_once('=').unwrap_or((&word, "")),
            _ if word.starts_with('-') => word.split_at_checked(2).unwrap_or((&word, "")),
            Some((_, value)) if value.is_empty() => {
                *value = word;
                continue;
            }
            _ => continue,
        };
        let meant = || OPTIONS.split(' ').filter(|known| known.starts_with(option));
        let known = meant().find(|known| *known == option).or(meant().exactly_one().ok());
        let known =
            known.ok_or_else(|| invalid!("{option} is no option of a requirements file"))?;
        options.push((known, value.to_owned()));
    }
    Ok(options)
}

/// Joined where they end in a backslash and without comments, each with its first line's number.
fn logical_lines(text: &str) -> Vec<(usize, String)> {
    let (mut lines, mut is_continued) = (Vec::<(usize, String)>::new(), false);
    for (line, number) in text.replace("\r\n", "\n").split(['\n', '\r']).zip(1..) {
        let starts_word =
            |at: usize| line[..at].chars().next_back().is_none_or(char::is_whitespace);
        let comment = line.match_indices('#').map(|(at, _)| at).find(|&at| starts_word(at));
        let line = line[..comment.unwrap_or(line.len())].trim_end();
        let part = line.strip_suffix('\\').unwrap_or(line);
        match lines.last_mut() {
            Some((_, start)) if is_continued => start.push_str(part),
            _ => lines.push((number, part.trim_start().to_owned())),
        }
        is_continued = part != line;
    }
    lines.retain(|(_, line)| !line.trim().is_empty());
    lines
}

/// Puts in each `${NAME}` that is set, and gives those with their values. uv sets `PROJECT_ROOT`.
fn with_variables(line: &str) -> (String, Vec<(String, String)>) {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{([A-Z0-9_]+)\}").unwrap());
    let mut variables = Vec::new();
    let line = VARIABLE.replace_all(line, |found: &Captures| {
        let value = match std::env::var(&found[1]) {
            Ok(value) if !value.is_empty() => value,
            _ if &found[1] == "PROJECT_ROOT" => {
                text::from_path(&std::env::current_dir().unwrap_or_default())
            }
            _ => return found[0].to_owned(),
        };
        variables.push((found[0].to_owned(), value.clone()));
        value
    });
    (line.into_owned(), variables)
}

/// Variables are how such files hold passwords. A very short value is none, and may be in any word.
fn without_values(cause: Cause, variables: &[(String, String)]) -> Cause {
    let long = variables.iter().filter(|(_, value)| value.len() > 3);
    long.fold(cause, |cause, (name, value)| Cause::Invalid(cause.to_string().replace(value, name)))
}
