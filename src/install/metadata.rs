//! The `Key: value` files of a package: `METADATA`, `PKG-INFO` and `WHEEL`.

use std::collections::BTreeSet;

use crate::platform::{Requirement, RequiresDist, normalize_name};
use crate::text;

/// Real files have up to a few thousand, nearly all of them `Requires-Dist`.
pub const MOST_FIELDS: usize = 100_000;
/// Names, versions and tags are short; the long fields, such as `License`, are not used.
const KEPT_VALUE_BYTES: usize = 2048;

/// Each key with its value, which keeps the line ends within it. As in Python's `email`, which pip
/// and uv follow, the fields end at the first line that is neither one nor the rest of one.
pub(super) fn fields(mut text: &str) -> impl Iterator<Item = (&str, &str)> {
    let with_continuations = std::iter::from_fn(move || {
        let bytes = text.as_bytes();
        let mut line_ends = memchr::memchr2_iter(b'\r', b'\n', bytes);
        let end = line_ends
            .find(|&at| !matches!(bytes[at..], [b'\r', b'\n', ..] | [_, b' ' | b'\t', ..]));
        let field;
        (field, text) = text.split_at(end.map_or(text.len(), |at| at + 1));
        Some(field)
    });
    let is_skipped = |field: &str| field.starts_with([' ', '\t']) || field.starts_with("From ");
    with_continuations.filter(move |field| !is_skipped(field)).map_while(|field| {
        let (key, value) = field.split_once(':')?;
        let value = value.trim_start().trim_end_matches(['\r', '\n']);
        key.bytes().all(|byte| byte.is_ascii_graphic()).then_some((key, value))
    })
}

/// The fields of a file, which may also be in UTF-16, or begin with a BOM or blank lines.
pub struct Headers {
    fields: Vec<(String, String)>,
}

impl Headers {
    pub fn parse(bytes: &[u8]) -> Headers {
        let text = text::of_file(bytes);
        let fields = fields(text.trim_start_matches(['\r', '\n'])).map(|(key, value)| {
            let value = &value[..value.floor_char_boundary(KEPT_VALUE_BYTES)];
            (key.to_owned(), value.replace(['\r', '\n'], "").trim().to_owned())
        });
        Headers { fields: fields.take(MOST_FIELDS + 1).collect() }
    }

    /// Whether fields past [`MOST_FIELDS`] were left out.
    pub fn is_over_limit(&self) -> bool {
        self.fields.len() > MOST_FIELDS
    }

    pub fn all(&self, key: &str) -> impl Iterator<Item = &str> {
        let fields = self.fields.iter().filter(move |(name, _)| name.eq_ignore_ascii_case(key));
        fields.map(|(_, value)| value.as_str())
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.all(key).next()
    }
}

#[derive(Clone, Debug, Default)]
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
    pub requirements: Vec<RequiresDist>,
    /// Names and versions by which it meets requirements besides its own. conda and PyPI do not
    /// call every project alike.
    pub aliases: Vec<(String, String)>,
    /// The modules that `Import-Name` declares.
    pub import_names: Vec<String>,
    /// From `entry_points.txt`.
    pub scripts: Vec<Script>,
}

/// A program that an installer writes, which imports a module and calls something in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Script {
    pub name: String,
    pub module: String,
    /// The first part of the callable's dotted name.
    pub callable: Option<String>,
}

impl Script {
    pub fn all(entry_points: &str) -> Vec<Script> {
        let (mut scripts, mut group) = (Vec::new(), "");
        for line in entry_points.lines().map(str::trim).filter(|it| !it.starts_with(['#', ';'])) {
            if line.starts_with('[') {
                group = line.trim_matches(['[', ']']);
            } else if let Some((name, value)) = line.split_once('=')
                && matches!(group, "console_scripts" | "gui_scripts")
            {
                let (module, callable) = value.split_once(':').unwrap_or((value, ""));
                let callable = callable.split(['.', '[']).next().unwrap_or_default().trim();
                scripts.push(Script {
                    name: name.trim().to_owned(),
                    module: module.trim().to_owned(),
                    callable: (!callable.is_empty()).then(|| callable.to_owned()),
                });
            }
        }
        scripts
    }
}

impl Metadata {
    pub fn parse(bytes: &[u8]) -> Metadata {
        Metadata::from_headers(&Headers::parse(bytes))
    }

    pub fn from_headers(headers: &Headers) -> Metadata {
        let field = |key| headers.get(key).unwrap_or_default().to_owned();
        let requirements = Vec::from_iter(headers.all("Requires-Dist").map(RequiresDist::new));
        let all: BTreeSet<String> = requirements.iter().map(|it| it.name.clone()).collect();
        let always = requirements.iter().filter(|it| !it.names_an_extra());
        let mut parts: Vec<String> = always.map(|it| it.name.clone()).collect();
        let extras = all.difference(&parts.iter().cloned().collect()).cloned().collect();
        let project = normalize_name(&field("Name"));
        parts.retain(|name| extends(name, &project) || extends(&project, name));
        let import_names = headers.all("Import-Name").filter_map(|it| it.split(';').next());
        Metadata {
            import_names: import_names.map(|name| name.trim().to_owned()).collect(),
            scripts: Vec::new(),
            name: field("Name"),
            version: field("Version"),
            requires: Vec::from_iter(all),
            extras,
            parts,
            requires_python: headers.get("Requires-Python").map(str::to_owned),
            requirements,
            aliases: Vec::new(),
        }
    }

    /// Its well-formed requirements of one project, by its normalised name.
    pub fn requirements_of(&self, project: &str) -> impl Iterator<Item = &Requirement> {
        let named = self.requirements.iter().filter(move |it| it.name == project);
        named.filter_map(RequiresDist::requirement)
    }

    /// Whether its users may choose to have a project, so that it is meant to import without.
    pub fn offers_as_option(&self, project: &str) -> bool {
        const FOR_DEVELOPERS: [&str; 9] =
            ["build", "dev", "develop", "doc", "docs", "lint", "test", "testing", "tests"];
        let is_for_users = |it: &Requirement| it.marker.needs_an_extra_besides(&FOR_DEVELOPERS);
        self.extras.iter().any(|name| name == project)
            && self.requirements_of(project).any(is_for_users)
    }

    /// Its well-formed requirements that no extra asks for.
    pub fn main_requirements(&self) -> impl Iterator<Item = &Requirement> {
        let main = self.requirements.iter().filter(|it| !it.names_an_extra());
        main.filter_map(RequiresDist::requirement)
    }

    /// `torch 2.7.1`
    pub fn label(&self) -> String {
        format!("{} {}", self.name, self.version).trim().to_owned()
    }
}

/// Whether a name is another one with further words.
fn extends(long: &str, short: &str) -> bool {
    long.strip_prefix(short).is_some_and(|rest| rest.starts_with('-'))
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
    fn requirements_are_found_by_their_normalised_name() {
        let text = "Requires-Dist: Demo_Core[cli] (>=2) ; extra == 'all'\nRequires-Dist: \
                    demo.core => 3\nRequires-Dist: demo-core @ https://demo.example/a;b.whl\n";
        let metadata = Metadata::parse(text.as_bytes());
        let [ranged, direct] = Vec::from_iter(metadata.requirements_of("demo-core"))[..] else {
            panic!("only the malformed one is left out");
        };
        assert_eq!((&*ranged.constraint.text, ranged.marker.needs_an_extra()), (">=2", true));
        assert_eq!(direct.url.as_deref(), Some("https://demo.example/a;b.whl"));
    }

    #[test]
    fn a_part_shares_whole_words_of_the_name_and_is_no_extra() {
        let text = "Name: Demo_GPU\nRequires-Dist: demo==1\nRequires-Dist: dem\nRequires-Dist: \
                    demo-gpu-core; os_name == 'posix'\nRequires-Dist: demo-gpus\nRequires-Dist: \
                    demo-gpu-stubs; extra == 'dev'\nRequires-Dist: demo-gpu[all]\n";
        assert_eq!(Metadata::parse(text.as_bytes()).parts, ["demo", "demo-gpu-core"]);
    }
}
