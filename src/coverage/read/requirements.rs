//! Reads a `requirements.txt` in which every package is pinned, as pip reads it.
//!
//! No error repeats a line, as one may hold a password.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use url::Url;

use super::files::{Location, is_wheel};
use crate::coverage::project::{Fallback, Kind, Package, Pin, Project};
use crate::error::{Cause, invalid};
use crate::index::{Address, release_of, sha256};
use crate::input::read_text;
use crate::platform::{Marker, Requirement, normalize_name, required_name, split_marker};
use crate::text::{self, has_ending};

const MOST_FILES: usize = 64;
const MOST_PACKAGES: usize = 20_000;
/// They do not change which file a pin stands for.
const IGNORED_OPTIONS: [&str; 8] = [
    "--pre",
    "--prefer-binary",
    "--require-hashes",
    "--trusted-host",
    "--use-feature",
    "--config-settings",
    "--constraint",
    "-c",
];

/// By its name, or else by its first line, which no TOML file could have.
pub fn is_meant(path: &Path, text: &str) -> bool {
    let first = text.lines().map(str::trim).find(|it| !it.is_empty() && !it.starts_with('#'));
    first.is_some_and(|line| {
        let is_toml = line.starts_with('[') || line.parse::<toml::Table>().is_ok();
        let is_named = has_ending(path, ".txt") || has_ending(path, ".in");
        let is_named_as_lock =
            has_ending(path, ".toml") || path.ends_with("uv.lock") || path.ends_with("poetry.lock");
        !is_toml && !is_named_as_lock && (is_named || line.starts_with('-') || line.contains("=="))
    })
}

pub fn read(path: &Path, text: &str) -> Result<Project, Cause> {
    let project = Project { kind: Kind::Requirements, flat: true, ..Project::default() };
    let mut parser = Parser { project, ..Parser::default() };
    parser.files.extend(path.canonicalize());
    parser.file(path, text)?;
    let Parser { mut project, mut unpinned, no_binary, only_binary, .. } = parser;
    let pinned: BTreeSet<&String> = project.packages.iter().map(|it| &it.name).collect();
    unpinned.retain(|name| !pinned.contains(name));
    if !unpinned.is_empty() {
        let verb = if unpinned.len() == 1 { "is" } else { "are" };
        return Err(invalid!(
            "{} {verb} not pinned with ==; run `uv pip compile --universal {} -o pinned.txt`, and \
             check pinned.txt",
            text::list(&Vec::from_iter(unpinned), 5),
            text::shell_word(&text::from_path(path))
        ));
    }
    if project.packages.is_empty() {
        return Err(invalid!("it names no package"));
    }
    for package in &mut project.packages {
        let Some(pin) = &mut package.pin else { continue };
        // A name overrides the `:all:` of the other option.
        let holds = |own: &BTreeSet<String>, other: &BTreeSet<String>| {
            own.contains(&package.name) || (own.contains(":all:") && !other.contains(&package.name))
        };
        pin.refuses_wheels = holds(&no_binary, &only_binary);
        pin.refuses_source = holds(&only_binary, &no_binary);
    }
    Ok(project)
}

#[derive(Default)]
struct Parser {
    project: Project,
    /// Each is read once, however often it is included.
    files: BTreeSet<PathBuf>,
    /// A requirement that is repeated counts once.
    lines: BTreeSet<String>,
    unpinned: BTreeSet<String>,
    no_binary: BTreeSet<String>,
    only_binary: BTreeSet<String>,
}

impl Parser {
    fn file(&mut self, path: &Path, text: &str) -> Result<(), Cause> {
        let base = path.parent().unwrap_or(Path::new(""));
        for (number, line) in logical_lines(text) {
            let line = with_variables(&line);
            let read = if line.starts_with('-') { Parser::options } else { Parser::requirement };
            read(self, &line, base).map_err(|cause| cause.within(format!("line {number}")))?;
        }
        Ok(())
    }

    fn options(&mut self, line: &str, base: &Path) -> Result<(), Cause> {
        for (option, value) in options(line)? {
            let sources = &mut self.project.sources;
            let names = || {
                let name = |it: &str| if it == ":all:" { it.into() } else { normalize_name(it) };
                value.split(',').map(name)
            };
            match option.as_str() {
                "-r" | "--requirement" => self.include(&value, base)?,
                "-e" | "--editable" => self.add_location(None, &value, Marker::default(), base)?,
                "-i" | "--index-url" => sources.indexes.main = Some(Address::parse(&value)?),
                "--extra-index-url" => sources.indexes.extra.push(Address::parse(&value)?),
                "-f" | "--find-links" if Address::is_meant(&value) => {
                    sources.flat.push(Address::parse(&value)?);
                }
                "-f" | "--find-links" => self.project.notes.push(
                    "a directory of --find-links is not searched; give it to `coverage` itself"
                        .into(),
                ),
                "--no-index" => sources.is_only_flat = true,
                "--no-binary" => self.no_binary.extend(names()),
                "--only-binary" => self.only_binary.extend(names()),
                known if IGNORED_OPTIONS.contains(&known) => {}
                other => return Err(invalid!("{other} is no option of a requirements file")),
            }
        }
        Ok(())
    }

    fn include(&mut self, name: &str, base: &Path) -> Result<(), Cause> {
        if name.contains("://") {
            return Err(invalid!("-r names a URL; download that file, and name the copy"));
        }
        let path = base.join(name);
        let text = read_text(&path).map_err(|cause| cause.within(name))?;
        if !self.files.insert(path.canonicalize()?) {
            return Ok(());
        }
        if self.files.len() > MOST_FILES {
            return Err(Cause::OverLimit(format!("it is over the limit of {MOST_FILES} files")));
        }
        self.file(&path, &text).map_err(|cause| cause.within(name))
    }

    fn requirement(&mut self, line: &str, base: &Path) -> Result<(), Cause> {
        let start = line.match_indices("--").find(|(at, _)| line[..*at].ends_with([' ', '\t']));
        let (line, rest) = line.split_at(start.map_or(line.len(), |(at, _)| at));
        let (line, options) = (line.trim(), options(rest)?);
        if !self.lines.insert(line.to_owned()) {
            return Ok(());
        }
        if self.lines.len() > MOST_PACKAGES {
            return Err(Cause::OverLimit(format!(
                "it is over the limit of {MOST_PACKAGES} packages"
            )));
        }
        let head = line.split(['@', ';']).next().unwrap_or_default().trim();
        if head.contains(['/', '\\', ':']) || head.starts_with('.') || is_wheel(head) {
            let (place, marker) = split_marker(line);
            return self.add_location(None, place, Marker::parse(marker)?, base);
        }
        let Requirement { name, extras, constraint, url, marker } = Requirement::parse(line)
            .map_err(|cause| {
                if line.contains("://") { invalid!("it is not a requirement") } else { cause }
            })?;
        if let Some(url) = url {
            return self.add_location(Some(name), &url, marker, base);
        }
        let terms = constraint.text.split(',').map(str::trim);
        let mut versions = terms.filter_map(|term| term.strip_prefix("=="));
        let Some(version) = versions.find(|version| !version.ends_with('*')) else {
            self.unpinned.insert(name);
            return Ok(());
        };
        let version = Some(version.trim_start_matches('=').trim().to_owned());
        let hashes = options.iter().filter(|(option, _)| option == "--hash");
        let hashes = hashes.filter_map(|(_, hash)| sha256(hash)).collect();
        let pin = Some(Pin { constraint, extras, hashes, ..Pin::default() });
        self.project.packages.push(Package { name, version, marker, pin, ..Package::default() });
        Ok(())
    }

    /// A wheel, a source archive, a repository or a directory.
    fn add_location(
        &mut self,
        name: Option<String>,
        place: &str,
        marker: Marker,
        base: &Path,
    ) -> Result<(), Cause> {
        let is_url = place.contains("://");
        let location = match is_url {
            true => Location { url: Some(place.to_owned()), ..Location::default() },
            false => Location { path: Some(place.to_owned()), ..Location::default() },
        };
        let file = location.file_name().unwrap_or_default();
        let release = release_of(&file);
        let egg = place.split_once("egg=").map(|(_, egg)| required_name(egg));
        let name = name.or(egg).or(release.as_ref().map(|(name, _)| name.clone()));
        let unnamed = || if is_url { without_secrets(place) } else { place.to_owned() };
        let mut package = Package {
            name: name.unwrap_or_else(unnamed),
            version: release.as_ref().map(|(_, version)| version.to_string()),
            marker,
            ..Package::default()
        };
        if ["git+", "hg+", "svn+", "bzr+"].iter().any(|scheme| place.starts_with(scheme)) {
            package.fallback = Fallback::Repository;
        } else if release.is_some() || is_wheel(&file) || Address::is_meant(place) {
            location.add_to(&mut package, base)?;
        } else {
            package.fallback = Fallback::Local;
        }
        self.project.packages.push(package);
        Ok(())
    }
}

/// The host and the path of a URL of any scheme.
fn without_secrets(url: &str) -> String {
    let url = Url::parse(url).ok();
    url.map_or("a URL".into(), |url| [url.host_str().unwrap_or_default(), url.path()].concat())
}

/// Each option with its value, from `--name value`, `--name=value` or `-nvalue`.
fn options(line: &str) -> Result<Vec<(String, String)>, Cause> {
    let words = shlex::split(&line.replace('\\', "/"));
    let mut options: Vec<(String, String)> = Vec::new();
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
        options.push((option.to_owned(), value.to_owned()));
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

/// Puts in each `${NAME}` that is set. That is how such files hold passwords, so it is done only
/// in lines with a URL or an index, whose words are never shown.
fn with_variables(line: &str) -> String {
    if !line.contains("://") && !line.contains("index-url") && !line.starts_with("-i") {
        return line.to_owned();
    }
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{([^${}]+)\}").unwrap());
    let value = |found: &Captures| std::env::var(&found[1]).unwrap_or_else(|_| found[0].to_owned());
    VARIABLE.replace_all(line, value).into_owned()
}
