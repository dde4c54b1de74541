//! The `Key: value` files of a package: `METADATA`, `PKG-INFO` and `WHEEL`.

use std::collections::BTreeSet;

use crate::platform::normalize_name;
use crate::text;

/// Real files have up to a few thousand, nearly all of them `Requires-Dist`.
pub const MOST_FIELDS: usize = 100_000;
/// Names, versions and tags are short; the long fields, such as `License`, are not used.
const KEPT_LINE_BYTES: usize = 2048;

/// The fields before the first blank line, whatever the line ends.
pub struct Headers(Vec<(String, String)>);

impl Headers {
    pub fn parse(bytes: &[u8]) -> Headers {
        let text = text::of_file(bytes);
        let lines =
            text.lines().skip_while(|line| line.is_empty()).take_while(|line| !line.is_empty());
        let fields = lines.filter(|line| !line.starts_with([' ', '\t'])).filter_map(|line| {
            let (key, value) = line[..line.floor_char_boundary(KEPT_LINE_BYTES)].split_once(':')?;
            Some((key.trim().to_owned(), value.trim().to_owned()))
        });
        Headers(fields.take(MOST_FIELDS + 1).collect())
    }

    /// Whether fields past [`MOST_FIELDS`] were left out.
    pub fn is_over_limit(&self) -> bool {
        self.0.len() > MOST_FIELDS
    }

    pub fn all(&self, key: &str) -> impl Iterator<Item = &str> {
        let fields = self.0.iter().filter(move |(name, _)| name.eq_ignore_ascii_case(key));
        fields.map(|(_, value)| value.as_str())
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.all(key).next()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Metadata {
    /// As the project spells it; empty for files that no package owns.
    pub name: String,
    pub version: String,
    /// Normalised names of all requirements, those of extras included.
    pub requires: Vec<String>,
    /// Those of them that only extras ask for.
    pub extras: Vec<String>,
    /// The requirements that are parts of the same project, going by their names, and that are
    /// always installed: `demo-core` for `demo`, or `demo` for `demo-cuda`.
    pub parts: Vec<String>,
    pub requires_python: Option<String>,
    /// Each `Requires-Dist`, as written.
    pub requirements: Vec<String>,
}

impl Metadata {
    pub fn parse(bytes: &[u8]) -> Metadata {
        Metadata::from_headers(&Headers::parse(bytes))
    }

    pub fn from_headers(headers: &Headers) -> Metadata {
        let field = |key| headers.get(key).unwrap_or_default().to_owned();
        let mut requires: Vec<String> = headers.all("Requires-Dist").map(required_name).collect();
        requires.sort_unstable();
        requires.dedup();
        let requires_python = headers.get("Requires-Python").map(str::to_owned);
        let (name, version) = (field("Name"), field("Version"));
        let parts = parts_of_project(&normalize_name(&name), headers);
        let requirements = headers.all("Requires-Dist").map(str::to_owned).collect();
        let always: BTreeSet<String> = always_required(headers).collect();
        let extras = requires.iter().filter(|name| !always.contains(*name)).cloned().collect();
        Metadata { name, version, requires, extras, parts, requires_python, requirements }
    }

    /// What follows the name in each requirement of a project whose name is one word.
    pub fn requirements_of(&self, project: &str) -> impl Iterator<Item = &str> {
        let lines = self.requirements.iter().filter(move |line| required_name(line) == project);
        lines.filter_map(move |line| line.get(project.len()..))
    }

    /// `torch 2.7.1`
    pub fn label(&self) -> String {
        format!("{} {}", self.name, self.version).trim().to_owned()
    }
}

fn parts_of_project(project: &str, headers: &Headers) -> Vec<String> {
    let extends =
        |long: &str, short: &str| long.strip_prefix(short).is_some_and(|s| s.starts_with('-'));
    let names = always_required(headers);
    names.filter(|name| extends(name, project) || extends(project, name)).collect()
}

fn always_required(headers: &Headers) -> impl Iterator<Item = String> {
    let is_for_extra = |line: &str| line.split_once(';').is_some_and(|(_, m)| m.contains("extra"));
    headers.all("Requires-Dist").filter(move |line| !is_for_extra(line)).map(required_name)
}

fn required_name(requirement: &str) -> String {
    let ends_name = |c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c);
    normalize_name(requirement.split(ends_name).next().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bom_crlf_and_the_description_change_nothing() {
        let text =
            "\u{feff}name: Demo\r\nVersion: 1.0\r\nRequires-Dist: PyQt6_Qt6 (>=6)\r\n\r\nName: x";
        let metadata = Metadata::parse(text.as_bytes());
        assert_eq!(metadata.label(), "Demo 1.0");
        assert_eq!(metadata.requires, ["pyqt6-qt6"]);
    }

    #[test]
    fn a_part_shares_whole_words_of_the_name_and_is_no_extra() {
        let text = "Name: Demo_GPU\nRequires-Dist: demo==1\nRequires-Dist: dem\nRequires-Dist: \
                    demo-gpu-core; os_name == 'posix'\nRequires-Dist: demo-gpus\nRequires-Dist: \
                    demo-gpu-stubs; extra == 'dev'\nRequires-Dist: demo-gpu[all]\n";
        assert_eq!(Metadata::parse(text.as_bytes()).parts, ["demo", "demo-gpu-core"]);
    }
}
