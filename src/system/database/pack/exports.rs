//! Reads the files in `data/exports`, each of which holds the libraries of one package.
//!
//! An *edition* is one distinct build of the package on one architecture. Its label is its release,
//! with a letter if that comes in several forms: `2.34b` has Red Hat's backports. `editions` lines
//! list them, and `library` begins a library. Each line after that ends with the places where it
//! holds: architectures (`*` for all), a colon, and ranges of editions, whose ends may be open.
//!
//! - `source`: measured, derived or approximate.
//! - `needs`: the `DT_NEEDED` entries, in order.
//! - `version`: a version definition.
//! - `first`: the version with index 2, which an unversioned reference matches even if hidden.
//! - `export`, `hidden`: a default or hidden definition (`-` for unversioned) of each indented name
//!   below. In `python.txt` the version is `always` or `sometimes`, by whether every build that
//!   was read exports the name.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexSet;

use crate::layout::{NO_VERSION, Record};
use crate::{content_lines, intern};

/// One library of one package on one architecture, in all its editions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct History<'a> {
    pub package: &'a str,
    pub arch: &'a str,
    pub soname: &'a str,
}

/// A `source`, `needs`, `first` or `version` line, for the editions whose bits are set.
struct Fact<'a> {
    key: &'a str,
    value: &'a str,
    editions: u64,
}

#[derive(Default)]
pub struct Exports<'a> {
    pub histories: IndexSet<History<'a>>,
    pub versions: IndexSet<&'a str>,
    /// The definitions shared by a group of names.
    pub groups: Vec<Vec<Record>>,
    /// Each name's groups: one for every library that has it.
    pub names: BTreeMap<&'a str, Vec<usize>>,
    editions: BTreeMap<(&'a str, &'a str), Vec<&'a str>>,
    facts: HashMap<u16, Vec<Fact<'a>>>,
}

impl<'a> Exports<'a> {
    pub fn add_package(&mut self, package: &'a str, text: &'a str) {
        let mut soname = "";
        let mut in_header = false;
        for line in content_lines(text) {
            if let Some(name) = line.strip_prefix('\t') {
                self.names.entry(name).or_default().push(self.groups.len() - 1);
                in_header = false;
                continue;
            }
            match line.split(' ').collect::<Vec<_>>()[..] {
                ["editions", arch, ref labels @ ..] => {
                    assert!(labels.len() <= 64, "{package} has over 64 editions on {arch}");
                    self.editions.insert((package, arch), labels.to_vec());
                }
                ["library", name] => soname = name,
                [kind @ ("export" | "hidden"), version, ref places @ ..] => {
                    if !in_header {
                        self.groups.push(Vec::new());
                        in_header = true;
                    }
                    let places = self.places(package, soname, places);
                    self.add_definition(version, kind == "hidden", places);
                }
                [key @ ("source" | "needs" | "first" | "version"), value, ref places @ ..] => {
                    if key == "version" {
                        intern(&mut self.versions, value);
                    }
                    for (history, editions) in self.places(package, soname, places) {
                        self.facts.entry(history).or_default().push(Fact { key, value, editions });
                    }
                }
                _ => panic!("{package}.txt: cannot read `{line}`"),
            }
        }
    }

    /// The labels of a package's editions on an architecture, oldest first.
    pub fn editions(&self, package: &'a str, arch: &'a str) -> &[&'a str] {
        &self.editions[&(package, arch)]
    }

    /// The values of one kind of fact about one edition of a library.
    pub fn facts(&self, history: u16, edition: usize, key: &str) -> Vec<&'a str> {
        let holds = |fact: &&Fact| fact.editions >> edition & 1 == 1 && fact.key == key;
        self.facts[&history].iter().filter(holds).map(|fact| fact.value).collect()
    }

    fn add_definition(&mut self, version: &'a str, hidden: bool, places: Vec<(u16, u64)>) {
        let version = if version == "-" { NO_VERSION } else { intern(&mut self.versions, version) };
        let group = self.groups.last_mut().expect("a header opens its group");
        for (history, editions) in places {
            group.push(Record {
                editions: editions.into(),
                history: history.into(),
                version: version.into(),
                hidden: hidden.into(),
            });
        }
    }

    /// Turns words such as `x86_64,i686:2.17..2.33` into histories and their editions.
    fn places(&mut self, package: &'a str, soname: &'a str, words: &[&'a str]) -> Vec<(u16, u64)> {
        let mut places = Vec::new();
        for word in words {
            let (arches, ranges) = word.split_once(':').expect("a place has a colon");
            let arches: Vec<&str> = match arches {
                "*" => self.editions.keys().filter(|key| key.0 == package).map(|k| k.1).collect(),
                _ => arches.split(',').collect(),
            };
            for arch in arches {
                let history = intern(&mut self.histories, History { package, arch, soname });
                places.push((history, edition_bits(ranges, self.editions(package, arch))));
            }
        }
        places
    }
}

pub fn position(labels: &[&str], label: &str) -> usize {
    let found = labels.iter().position(|known| *known == label);
    found.unwrap_or_else(|| panic!("`{label}` is none of {labels:?}"))
}

fn edition_bits(ranges: &str, labels: &[&str]) -> u64 {
    ranges.split(',').fold(0, |bits, range| {
        let (start, end) = range.split_once("..").unwrap_or((range, range));
        let start = if start.is_empty() { 0 } else { position(labels, start) };
        let end = if end.is_empty() { labels.len() - 1 } else { position(labels, end) };
        bits | (u64::MAX << start & u64::MAX >> (63 - end))
    })
}
