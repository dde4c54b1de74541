//! Writes the small tables as Rust source, in the row types of `src/system/database/tables.rs`.

use std::fmt::Debug;

use indexmap::IndexSet;

use crate::exports::{Exports, History, position};
use crate::layout::NO_VERSION;
use crate::{LINUX_PACKAGES, MACOS_PACKAGES, WINDOWS_PACKAGES, content_lines, intern, narrow};

#[derive(Default)]
struct Policy<'a> {
    name: &'a str,
    allowed: Vec<&'a str>,
    forbidden: Vec<(&'a str, &'a str)>,
}

/// Rows of `LIBRARIES` and the lists they refer to, each written once.
struct Libraries<'a> {
    exports: &'a Exports<'a>,
    rows: IndexSet<String>,
    needed_lists: IndexSet<Vec<&'a str>>,
    version_lists: IndexSet<Vec<u16>>,
}

/// Every table but the stable ABI's.
pub fn systems<'a>(exports: &'a Exports<'a>, systems: &'a str, policies: &'a str) -> String {
    let policies = read_policies(policies);
    let mut libraries = Libraries {
        exports,
        rows: IndexSet::default(),
        needed_lists: IndexSet::default(),
        version_lists: IndexSet::default(),
    };
    let systems = content_lines(systems).map(|line| system_row(line, &policies, &mut libraries));
    let versions = exports.versions.iter().map(|version| format!("{version:?}"));
    [
        table("SYSTEMS", "SystemRow", systems),
        table("PYTHONS", "(Cpython, u16)", python_rows(&mut libraries)),
        table("BY_NAME", "NamedRow", named_rows(&mut libraries)),
        table(
            "HISTORIES",
            "HistoryRow",
            exports.histories.iter().map(|it| history_row(exports, it)),
        ),
        table("LIBRARIES", "LibraryRow", libraries.rows),
        table("NEEDED_LISTS", "&[&str]", libraries.needed_lists.iter().map(slice)),
        table("VERSION_LISTS", "&[u16]", libraries.version_lists.iter().map(slice)),
        table("VERSIONS", "&str", versions),
        table("FORBIDDEN", "&[(&str, &str)]", policies.iter().map(|p| slice(&p.forbidden))),
    ]
    .concat()
}

pub fn stable_abi(text: &str) -> String {
    let mut members: Vec<_> = content_lines(text)
        .map(|line| line.split_once('\t').expect("a member of the stable ABI has a version"))
        .collect();
    members.sort_unstable();
    let rows = members.iter().map(|(name, since)| format!("({name:?}, {})", release(since)));
    table("STABLE_ABI", "(&str, Release)", rows)
}

fn read_policies(text: &str) -> Vec<Policy<'_>> {
    let mut policies: Vec<Policy> = Vec::new();
    for line in content_lines(text) {
        match (&line.split(' ').collect::<Vec<_>>()[..], policies.last_mut()) {
            (&["policy", name], _) => policies.push(Policy { name, ..Policy::default() }),
            (["allow", sonames @ ..], Some(policy)) => policy.allowed.extend(sonames),
            (["forbid", soname, symbols @ ..], Some(policy)) => {
                policy.forbidden.extend(symbols.iter().map(|symbol| (*soname, *symbol)));
                policy.forbidden.sort_unstable();
            }
            _ => panic!("policies.txt: cannot read `{line}`"),
        }
    }
    policies
}

fn system_row<'a>(line: &'a str, policies: &[Policy<'a>], libraries: &mut Libraries<'a>) -> String {
    let fields: Vec<&str> = line.split('\t').collect();
    let [arch, name, title, kind, libc, version, interpreter, policy, editions] = fields[..] else {
        panic!("systems.tsv: cannot read `{line}`");
    };
    let policy = position(&policies.iter().map(|policy| policy.name).collect::<Vec<_>>(), policy);
    let loader = interpreter.rsplit('/').next().unwrap_or(interpreter);
    let allowed = [&policies[policy].allowed[..], &[loader]].concat();
    let mut rows = Vec::new();
    for edition in editions.split(' ') {
        let (package, label) = edition.split_once('=').expect("an edition is PACKAGE=LABEL");
        rows.extend(libraries.of_edition(package, arch, label, &allowed));
    }
    let [arch, kind, libc] = [arch, kind, libc].map(variant);
    format!(
        "SystemRow {{ name: {name:?}, title: {title:?}, kind: Kind::{kind}, arch: Arch::{arch}, \
         libc: Libc::{libc}, release: {}, interpreter: {interpreter:?}, policy: {policy}, \
         libraries: &{rows:?} }}",
        release(version)
    )
}

impl<'a> Libraries<'a> {
    /// The rows of the allowed libraries that one edition of a package has.
    fn of_edition(&mut self, package: &str, arch: &str, label: &str, allowed: &[&str]) -> Vec<u16> {
        let exports = self.exports;
        let mut rows = Vec::new();
        for (history, number) in exports.histories.iter().zip(0..) {
            let fits =
                history.package == package && (history.arch == arch || history.arch == "any");
            if fits && allowed.contains(&history.soname) {
                let edition = position(exports.editions(history.package, history.arch), label);
                rows.extend(self.row(number, edition, Some(allowed)));
            }
        }
        rows
    }

    /// Without a list of what is allowed, it keeps all that the library needs.
    fn row(&mut self, history: u16, edition: usize, allowed: Option<&[&str]>) -> Option<u16> {
        let facts = |key| self.exports.facts(history, edition, key);
        let provenance = variant(facts("source").first()?);
        let needed = facts("needs").into_iter().flat_map(|list| list.split(','));
        let needed = needed.filter(|name| allowed.is_none_or(|all| all.contains(name))).collect();
        let number = |name: &&str| -> u16 {
            narrow(self.exports.versions.get_index_of(name).expect("each version is declared"))
        };
        let first = facts("first").first().map_or(NO_VERSION, number);
        let mut versions = facts("version");
        versions.sort_unstable();
        let versions = versions.iter().map(number).collect();
        let needed = intern(&mut self.needed_lists, needed);
        let versions = intern(&mut self.version_lists, versions);
        let row = format!(
            "LibraryRow {{ history: {history}, edition: {edition}, provenance: {provenance}, \
             needed_list: {needed}, version_list: {versions}, first_version: {first} }}"
        );
        Some(intern(&mut self.rows, row))
    }
}

fn python_rows(libraries: &mut Libraries) -> Vec<String> {
    let labels = libraries.exports.editions("python", "any");
    let row = |label: &&str| {
        let library = libraries.of_edition("python", "any", label, &["python"])[0];
        let version = release(label.trim_end_matches('t'));
        let free = label.ends_with('t');
        format!("(Cpython {{ version: {version}, free_threaded: {free} }}, {library})")
    };
    labels.iter().map(row).collect()
}

/// The libraries of macOS and Windows, sorted, each with its row in every edition that has it.
fn named_rows(libraries: &mut Libraries) -> Vec<String> {
    let exports = libraries.exports;
    let mut histories: Vec<_> = exports.histories.iter().zip(0..).collect();
    let packages = [MACOS_PACKAGES, WINDOWS_PACKAGES].concat();
    histories.retain(|(history, _)| packages.contains(&history.package));
    histories.sort_by_key(|(history, _)| (history.package, history.soname, history.arch));
    let mut rows = Vec::new();
    for (History { package, arch, soname }, number) in histories {
        let editions = 0..exports.editions(package, arch).len();
        let editions: Vec<u16> =
            editions.filter_map(|edition| libraries.row(number, edition, None)).collect();
        rows.push(format!("(({package:?}, {soname:?}, {arch:?}), &{editions:?})"));
    }
    rows
}

fn history_row(exports: &Exports, &History { package, arch, soname }: &History) -> String {
    let editions = exports.editions(package, arch);
    let is_linux = LINUX_PACKAGES.contains(&package);
    // `windows-python` is a package of `Windows`.
    let os =
        variant(if is_linux { "linux" } else { package.split('-').next().unwrap_or_default() });
    let arch = if is_linux && arch != "any" {
        format!("Some(Arch::{})", variant(arch))
    } else {
        "None".to_owned()
    };
    let package =
        variant(if matches!(package, "glibc" | "musl" | "python") { package } else { "other" });
    format!(
        "HistoryRow {{ soname: {soname:?}, arch: {arch}, os: OsKind::{os}, \
         package: Package::{package}, editions: &{editions:?} }}"
    )
}

fn table(name: &str, row_type: &str, rows: impl IntoIterator<Item = String>) -> String {
    let rows = rows.into_iter().collect::<Vec<_>>().join(",\n");
    format!("pub(super) static {name}: &[{row_type}] = &[\n{rows}\n];\n")
}

fn slice(list: &impl Debug) -> String {
    format!("&{list:?}")
}

fn release(dotted: &str) -> String {
    let constructor = if dotted.matches('.').count() == 1 { "new" } else { "with_patch" };
    format!("Release::{constructor}({})", dotted.replace('.', ", "))
}

/// The name of the enum variant for a word of the data.
fn variant(word: &str) -> String {
    word[..1].to_uppercase() + &word[1..]
}
