//! One finding as an article. The browser wraps its sentences, and long lists unfold.

use super::{code, escape, prose};
use crate::check::overrides::as_configuration;
use crate::diagnostic::Subject;
use crate::diagnostic::symbol::readable;
use crate::render::Verbosity;
use crate::render::block::Row;
use crate::render::finding::{FILES_SHOWN, ROWS_SHOWN, is_aside, loaded_by, row, users};
use crate::report::Finding;
use crate::text::by_family;

/// The advice names so many distributions by itself.
const DISTRIBUTIONS_NAMED: usize = 5;

/// `place` is HTML, and empty within an input's own section. `flags` accept the finding.
pub fn article(finding: &Finding, flags: &[&str], place: &str, verbosity: Verbosity) -> String {
    let files = finding.files.iter().map(|file| code(file)).collect();
    let mut terms = term("in", &list(files, verbosity.most(FILES_SHOWN)));
    let is_named = match &finding.subjects[..] {
        [only] => finding.message_names_subject && row(only, finding).remark.is_empty(),
        _ => false,
    };
    // These are listed once, in the list of all findings, and not again for each input.
    let is_repeated = is_aside(finding) && place.is_empty();
    if !is_named && !is_repeated {
        let subjects = finding.subjects.iter().map(|one| subject(one, finding)).collect();
        terms += &term("about", &list(subjects, verbosity.most(ROWS_SHOWN)));
    }
    terms += &term("note", &prose(&loaded_by(finding, Verbosity::Verbose)));
    terms.extend(finding.notes.iter().map(|note| term("note", &prose(note))));
    if finding.fails_on.len() > DISTRIBUTIONS_NAMED {
        terms += &term("fails on", &escape(&by_family(&finding.fails_on)));
    }
    terms += &term("help", &prose(&finding.help));
    if !flags.is_empty() {
        terms += &term("accept", &code(&flags.join(" ")));
        let line = code(&as_configuration(flags));
        terms += &term("or", &format!("in {}: {line}", code("[tool.wheelabi]")));
    }
    let (severity, name) = (finding.severity, finding.code());
    format!(
        "<article class=\"is-{severity} is-{name}\"><h3><b class=\"{severity}\">{severity}[{name}]\
         </b> {}</h3>\n{place}<dl>{terms}</dl></article>\n",
        prose(&finding.message)
    )
}

/// Nothing where there is nothing to say.
fn term(label: &str, html: &str) -> String {
    if html.is_empty() { String::new() } else { format!("<dt>{label}</dt><dd>{html}</dd>\n") }
}

fn subject(subject: &Subject, finding: &Finding) -> String {
    let Row { name, remark } = row(subject, finding);
    let (name, remark, users) = (code(&name), escape(&remark), users(subject, finding));
    // The remark names up to two, and counts the rest.
    if users.len() <= 2 {
        return format!("{name} {remark}");
    }
    let users = list(users.iter().map(|user| code(&readable(user))).collect(), usize::MAX);
    format!("<details><summary>{name} {remark}</summary>{users}</details>")
}

/// The first `shown` items, and the others to unfold.
pub fn list(mut items: Vec<String>, shown: usize) -> String {
    if items.is_empty() {
        return String::new();
    }
    // "and 1 more" would take the line that the one itself takes.
    let rest = if items.len() - 1 > shown { items.split_off(shown) } else { Vec::new() };
    let first = format!("<ul><li>{}</li></ul>", items.join("</li><li>"));
    match rest.len() {
        0 => first,
        more => {
            let rest = list(rest, usize::MAX);
            format!("{first}<details><summary>and {more} more</summary>{rest}</details>")
        }
    }
}
