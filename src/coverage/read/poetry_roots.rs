//! Reads Poetry's tables of dependencies, and a project's own from its `pyproject.toml`.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::from_toml;
use super::links::ByName;
use crate::coverage::project::Edge;
use crate::error::Cause;
use crate::input::read_text;
use crate::platform::{Constraint, Marker, Part, Requirement, normalize_name, required_name};

pub type Dependencies = BTreeMap<String, Declared>;
/// The requirements that each extra turns on.
pub type Extras = BTreeMap<String, Vec<String>>;

#[derive(Deserialize)]
#[serde(untagged, expecting = "a version constraint, a table or a list of tables")]
pub enum Declared {
    Version(String),
    Several(Vec<Declared>),
    Table(Details),
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Details {
    version: String,
    markers: String,
    python: Option<String>,
    platform: Option<String>,
    extras: Vec<String>,
    optional: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Pyproject {
    project: Standard,
    tool: Tool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Standard {
    dependencies: Vec<String>,
    optional_dependencies: Extras,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tool {
    poetry: Poetry,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Poetry {
    dependencies: Dependencies,
    dev_dependencies: Dependencies,
    group: BTreeMap<String, Group>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Group {
    dependencies: Dependencies,
}

/// The project's own dependencies; `None` if `directory` has no `pyproject.toml` that names any.
pub fn read(
    directory: &Path,
    extras: &Extras,
    by_name: &ByName,
) -> Result<Option<Vec<Edge>>, Cause> {
    let path = directory.join("pyproject.toml");
    if !path.is_file() {
        return Ok(None);
    }
    let roots = read_text(&path).and_then(|text| roots(&from_toml(&text)?, extras, by_name));
    let roots = roots.map_err(|cause| cause.within(path.display()))?;
    Ok(Some(roots).filter(|roots| !roots.is_empty()))
}

fn roots(pyproject: &Pyproject, extras: &Extras, by_name: &ByName) -> Result<Vec<Edge>, Cause> {
    let (standard, poetry) = (&pyproject.project, &pyproject.tool.poetry);
    let mut roots = Vec::new();
    // Where both tables are there, Poetry's only adds detail to the standard one.
    if standard.dependencies.is_empty() {
        roots = edges(&poetry.dependencies, extras, by_name)?;
    }
    let optional = standard.optional_dependencies.iter().map(|(n, it)| (Some(Part::extra(n)), it));
    for (when, texts) in [(None, &standard.dependencies)].into_iter().chain(optional) {
        for text in texts {
            let Requirement { name, extras, constraint, marker, .. } = Requirement::parse(text)?;
            let candidates = by_name.locked(&name, &constraint);
            roots.push(Edge { candidates, marker, when: when.clone(), wants: extras });
        }
    }
    let groups = poetry.group.iter().map(|(name, group)| (name.as_str(), &group.dependencies));
    for (name, dependencies) in groups.chain([("dev", &poetry.dev_dependencies)]) {
        let edges = edges(dependencies, &Extras::new(), by_name)?;
        roots.extend(edges.into_iter().map(|edge| Edge { when: Some(Part::group(name)), ..edge }));
    }
    roots.retain(|edge| !edge.candidates.is_empty());
    Ok(roots)
}

/// An optional dependency gives one edge for each extra that names it.
pub fn edges(
    declared: &Dependencies,
    extras: &Extras,
    by_name: &ByName,
) -> Result<Vec<Edge>, Cause> {
    let mut edges = Vec::new();
    for (name, declared) in declared {
        let name = normalize_name(name);
        let names_it = |text: &String| required_name(text) == name;
        for details in declared.alternatives() {
            let edge = details.edge(&name, by_name)?;
            if details.optional {
                let naming = extras.iter().filter(|(_, texts)| texts.iter().any(names_it));
                let parts = naming.map(|(extra, _)| Some(Part::extra(extra)));
                edges.extend(parts.map(|when| Edge { when, ..edge.clone() }));
            } else {
                edges.push(edge);
            }
        }
    }
    Ok(edges)
}

impl Declared {
    fn alternatives(&self) -> Vec<Details> {
        match self {
            Declared::Version(text) => {
                vec![Details { version: text.clone(), ..Details::default() }]
            }
            Declared::Table(details) => vec![details.clone()],
            Declared::Several(all) => all.iter().flat_map(Declared::alternatives).collect(),
        }
    }
}

impl Details {
    fn edge(&self, name: &str, by_name: &ByName) -> Result<Edge, Cause> {
        let mut marker = Marker::parse(&self.markers)?.with_every_extra();
        if let Some(python) = &self.python {
            marker = marker.and(Marker::for_python(&Constraint::parse_python(python)?));
        }
        if let Some(platform) = &self.platform {
            marker = marker.and(platform_marker(platform)?);
        }
        // The constraint only tells locked versions apart, so one from before PEP 440 can go.
        let constraint = Constraint::parse(&self.version).unwrap_or_default();
        let wants = self.extras.iter().map(|extra| Part::extra(extra)).collect();
        Ok(Edge { candidates: by_name.locked(name, &constraint), marker, when: None, wants })
    }
}

/// Reads `linux`, `!=win32` or `linux || darwin`.
fn platform_marker(text: &str) -> Result<Marker, Cause> {
    let test = |term: &str| match term.trim().strip_prefix("!=") {
        Some(name) => format!("sys_platform != '{}'", name.trim()),
        None if term.trim() == "*" => String::new(),
        None => format!("sys_platform == '{}'", term.trim_matches([' ', '='])),
    };
    let all = |terms: &str| terms.split(',').map(test).collect::<Vec<_>>().join(" and ");
    Marker::parse_any_of(&text.split("||").map(all).collect::<Vec<_>>())
}
