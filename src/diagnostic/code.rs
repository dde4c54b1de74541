//! A code by its name, and its page of the manual.

use super::Code;

const FINDINGS: &str = include_str!("../../docs/findings.md");

impl Code {
    /// Its section of the docs, without the heading.
    pub fn page(self) -> Option<String> {
        let heading = format!("## {}", self.name());
        let mut lines = FINDINGS.lines().skip_while(|line| *line != heading);
        lines.next()?;
        let section: Vec<&str> = lines.take_while(|line| !line.starts_with("## ")).collect();
        Some(section.join("\n").trim().to_owned())
    }

    pub fn from_name(name: &str) -> Option<Code> {
        Code::ALL.iter().copied().find(|code| code.name() == name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_code_has_a_section_and_every_section_a_code() {
        for &code in Code::ALL {
            let page = code.page().unwrap_or_else(|| panic!("no section on {}", code.name()));
            assert!(page.contains("Fix: "), "the section on {} gives no fix", code.name());
        }
        let headings = FINDINGS.lines().filter_map(|line| line.strip_prefix("## "));
        assert!(headings.eq(Code::ALL.iter().map(|code| code.name())));
    }
}
