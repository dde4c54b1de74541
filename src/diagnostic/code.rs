//! A code by its name, and its page of the manual.

use regex::{Captures, Regex};

use super::Code;

const FINDINGS: &str = include_str!("../../docs/findings.md");

impl Code {
    /// Its section of the docs, without the heading.
    pub fn page(self) -> Option<String> {
        let heading = format!("## {}", self.name());
        let mut lines = FINDINGS.lines().skip_while(|line| *line != heading);
        lines.next()?;
        let section: Vec<&str> = lines.take_while(|line| !line.starts_with("## ")).collect();
        Some(without_links(section.join("\n").trim()))
    }

    pub fn from_name(name: &str) -> Option<Code> {
        Code::ALL.iter().copied().find(|code| code.name() == name)
    }
}

/// The manual's links are relative, so they lead nowhere from a terminal or a SARIF viewer.
fn without_links(markdown: &str) -> String {
    let link = Regex::new(r"\[([^\]]+)\]\(([\w.-]*)(?:#[\w-]*)?\)").expect("the pattern is valid");
    let spell = |link: &Captures<'_>| match (&link[1], &link[2]) {
        (words, "") => words.to_owned(),
        (words, page) if words == page => format!("wheelabi's docs/{page}"),
        (words, page) => format!("{words} (see wheelabi's docs/{page})"),
    };
    link.replace_all(markdown, spell).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_code_has_a_section_and_every_section_a_code() {
        for &code in Code::ALL {
            let page = code.page().unwrap_or_else(|| panic!("no section on {}", code.name()));
            assert!(page.contains("Fix: "), "the section on {} gives no fix", code.name());
            assert!(!page.contains("]("), "the section on {} keeps a link", code.name());
        }
        let headings = FINDINGS.lines().filter_map(|line| line.strip_prefix("## "));
        assert!(headings.eq(Code::ALL.iter().map(|code| code.name())));
    }
}
