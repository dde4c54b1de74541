//! One finding as a block.

use std::io::{self, Write};

use itertools::Itertools;

use super::Verbosity;
use super::block::{Block, Row};
use crate::check::overrides::as_configuration;
use crate::diagnostic::symbol::readable;
use crate::diagnostic::{Severity, Subject, Symbol};
use crate::report::Finding;
use crate::system::database;
use crate::text::{self, Text, list};

pub const FILES_SHOWN: usize = 3;
pub const ROWS_SHOWN: usize = 5;
const LONGEST_NAME: usize = 180;

pub fn write_all(all: &[&Finding], verbosity: Verbosity, out: &mut dyn Write) -> io::Result<()> {
    all.iter().try_for_each(|finding| write_block(finding, verbosity, &mut Block::styled(out)))
}

pub fn to_text(finding: &Finding, verbosity: Verbosity) -> String {
    Block::to_text(|block| write_block(finding, verbosity, block))
}

fn write_block(finding: &Finding, verbosity: Verbosity, block: &mut Block<'_>) -> io::Result<()> {
    block.headline(finding.severity, finding.code, &finding.message)?;
    write_details(finding, verbosity, block)?;
    write_accept(finding.accept.as_deref().as_slice(), block)?;
    block.end()
}

/// The flags that accept a finding, and the same for `pyproject.toml`.
pub fn write_accept(flags: &[&str], block: &mut Block<'_>) -> io::Result<()> {
    if flags.is_empty() {
        return Ok(());
    }
    block.verbatim("accept", &flags.join(" "))?;
    block.verbatim("or in [tool.wheelabi]", &as_configuration(flags))
}

/// All between the headline and the flag that accepts it.
pub fn write_details(
    finding: &Finding,
    verbosity: Verbosity,
    block: &mut Block<'_>,
) -> io::Result<()> {
    let is_verbose = verbosity == Verbosity::Verbose;
    if is_verbose || !is_aside(finding) {
        write_subjects(finding, verbosity, block)?;
    }
    block.labelled("note", &loaded_by(finding, verbosity))?;
    for note in &finding.notes {
        block.labelled("note", note)?;
    }
    block.labelled("help", &finding.help)
}

/// Thousands of symbols go unchecked with their library; a sample of them tells nothing.
pub fn is_aside(finding: &Finding) -> bool {
    finding.severity == Severity::Note
        && matches!(finding.subjects.first(), Some(Subject::Symbol(_)))
}

/// Empty where the file is itself imported, or the rows say what needs it.
pub fn loaded_by(finding: &Finding, verbosity: Verbosity) -> String {
    match &finding.chain[..] {
        chain @ [_, _, ..] if verbosity == Verbosity::Verbose => {
            format!("loaded by {}", text::joined(chain, " -> "))
        }
        [root, _, ..] if finding.needed_by.is_empty() => format!("loaded by {root}"),
        _ => String::new(),
    }
}

/// The files of a finding, and its symbols, libraries or versions.
pub fn write_subjects(
    finding: &Finding,
    verbosity: Verbosity,
    block: &mut Block<'_>,
) -> io::Result<()> {
    let is_verbose = verbosity == Verbosity::Verbose;
    let is_brief = finding.severity == Severity::Note && !is_verbose;
    // "and 1 more" would take the line that the one itself takes.
    let shown =
        |all: usize, most: usize| if is_verbose || all == most + 1 { all } else { all.min(most) };
    let files = shown(finding.files.len(), if is_brief { 1 } else { FILES_SHOWN });
    for file in &finding.files[..files] {
        block.file(file)?;
    }
    if files < finding.files.len() {
        block.file(&format!("and {} more files", finding.files.len() - files))?;
    }
    let subjects = shown(finding.subjects.len(), if is_brief { 2 } else { ROWS_SHOWN });
    let mut rows: Vec<Row> =
        finding.subjects[..subjects].iter().map(|one| row(one, finding)).collect();
    if let [only] = &rows[..]
        && only.remark.is_empty()
        && finding.message_names_subject
    {
        return Ok(());
    }
    for Row { name, remark } in &mut rows {
        *name = cut(name, verbosity.most(LONGEST_NAME));
        *remark = cut(remark, verbosity.most(LONGEST_NAME));
    }
    block.rows(&rows)?;
    block.more(finding.subjects.len() - subjects)
}

pub fn cut(text: &str, longest: usize) -> String {
    match text.char_indices().nth(longest) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

pub fn row(subject: &Subject, finding: &Finding) -> Row {
    let needed = |word: &str| {
        let mut users = Vec::from_iter(users(subject, finding).into_iter().map(str::to_owned));
        for user in users.iter_mut().take(2) {
            *user = readable(user);
        }
        if users.is_empty() { String::new() } else { format!("needed {word} {}", list(&users, 1)) }
    };
    let (name, remark) = match subject {
        Subject::Symbol(symbol) => (readable(&symbol.name), symbol_remark(symbol)),
        Subject::Library { name, copy: Some(copy) } => {
            let place = if copy.contains('/') { copy } else { "the top of site-packages" };
            (name.clone(), format!("is at {place}"))
        }
        Subject::Library { name, copy: None } => (name.clone(), needed("by")),
        Subject::Version { library, name, .. } => {
            let since = database::version_release(name).map(|release| format!(" ({release})"));
            (format!("{name} of {library}{}", since.unwrap_or_default()), needed("for"))
        }
        Subject::Item(item) => (item.clone(), String::new()),
    };
    Row { name, remark }
}

/// The files that need a library, or the symbols that need a version, the shortest first.
pub fn users<'a>(subject: &'a Subject, finding: &'a Finding) -> Vec<&'a str> {
    match subject {
        Subject::Library { name, copy: None } => {
            let files = finding.needed_by.get(&Text::new(name)).into_iter().flatten();
            files.map(|file| text::file_name(file)).sorted().dedup().collect()
        }
        Subject::Version { symbols, .. } => {
            symbols.iter().map(String::as_str).sorted_by_key(|name| name.len()).collect()
        }
        _ => Vec::new(),
    }
}

/// `libstdc++ since GLIBCXX_3.4.21 (GCC 5)`
fn symbol_remark(symbol: &Symbol) -> String {
    if let Some(instead) = &symbol.instead {
        let holder = if symbol.library.is_some() { "library" } else { "file" };
        return format!("is needed, but the {holder} has {}", readable(instead));
    }
    let Some(library) = symbol.library.as_deref().map(text::stem) else {
        return symbol.since.as_ref().map(|since| format!("since {since}")).unwrap_or_default();
    };
    match (&symbol.first_version, &symbol.since, &symbol.version) {
        (Some(version), Some(release), _) => format!("{library} since {version} ({release})"),
        (Some(since), None, _) | (None, Some(since), _) => format!("{library} since {since}"),
        (None, None, Some(version)) => format!("version {version} of {library}"),
        (None, None, None) => library.to_owned(),
    }
}
