//! Leaves out of a module what cannot change its summary: docstrings, and most statements of its
//! functions. That is most of the parser's work. Syntax errors go with it, so this is only
//! for source that is known to compile.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use memchr::{memchr, memchr_iter, memmem};

use crate::python::lines::{Line, logical_lines};
use crate::python::preload::LOADING_WORDS;
use crate::python::syntax::{MOST_BYTES, MOST_INDENTS};

/// Whatever `Reader` notes within a function has one of these, or assigns to an attribute.
const TELLING_WORDS: [&str; 13] = [
    "import",
    "global",
    "__all__",
    "__dict__",
    "__path__",
    "meta_path",
    "path_hooks",
    "addsitedir",
    "_convert_",
    "setattr",
    "vars(",
    "sys.path",
    "sys.modules",
];

/// After these, `sys.path` and `sys.modules` may go by any name.
const RENAMING_WORDS: [&str; 2] = [" sys as ", "from sys "];

/// Lines keep their numbers. `None` if the source cannot be split into lines with certainty.
pub fn abridge(source: &[u8]) -> Option<Vec<u8>> {
    static WORDS: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
        let words = [&RENAMING_WORDS[..], &TELLING_WORDS, &LOADING_WORDS].concat();
        AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(words).ok()
    });
    if source.len() > MOST_BYTES {
        return None;
    }
    let lines = logical_lines(source)?;
    let mut words = Vec::new();
    for word in WORDS.as_ref()?.find_iter(source) {
        if word.pattern().as_usize() < RENAMING_WORDS.len() {
            return None;
        }
        words.push(word.start());
    }
    let has = |text: &str| memmem::find(source, text.as_bytes()).is_some();
    let plain_bytes = match (has("import *"), has("from __future__ import annotations")) {
        (true, _) => None,
        (false, true) => Some(&b"|["[..]),
        (false, false) => Some(&b""[..]),
    };
    let text = Vec::with_capacity(source.len() / 2);
    let mut writer = Writer { source, words, plain_bytes, text, done: 0 };
    let mut rest = &lines[..];
    while let [line, after @ ..] = rest {
        rest = after;
        if writer.starts_with(line, &["def ", "async def "]) {
            let body;
            (body, rest) = block_after(line, after);
            if !body.is_empty() {
                writer.signature(line);
            }
            writer.block(body);
        } else if writer.is_docstring(line) {
            writer.replace(line.code..line.end, b"0");
        }
    }
    writer.text.extend_from_slice(&source[writer.done..]);
    Some(writer.text)
}

/// The lines that are indented below one, and those after them.
fn block_after<'a>(header: &Line, rest: &'a [Line]) -> (&'a [Line], &'a [Line]) {
    rest.split_at(rest.iter().take_while(|line| line.indent() > header.indent()).count())
}

struct Writer<'a> {
    source: &'a [u8],
    /// Where the telling words are, in order.
    words: Vec<usize>,
    /// What a signature may hold that would otherwise build a type. `None` if any of its names
    /// may come from a star import.
    plain_bytes: Option<&'static [u8]>,
    text: Vec<u8>,
    /// How much of the source the text stands for.
    done: usize,
}

impl Writer<'_> {
    fn starts_with(&self, line: &Line, words: &[&str]) -> bool {
        words.iter().any(|word| self.source[line.code..].starts_with(word.as_bytes()))
    }

    /// Nothing but its line break stands outside its quotes.
    fn is_docstring(&self, line: &Line) -> bool {
        self.starts_with(line, &["\"", "'"])
            && line.code_bytes == 1
            && self.source[line.end - 1] == b'\n'
    }

    /// Leaves out the parameters, unless they use another module's name, a call or a new type.
    fn signature(&mut self, line: &Line) {
        let code = &self.source[line.code..line.end];
        let (Some(open), Some(plain_bytes)) = (memchr(b'(', code), self.plain_bytes) else {
            return;
        };
        let is_telling = |pair: &[u8; 2]| match *pair {
            [b'.', next] => next.is_ascii_alphabetic() || next == b'_',
            [byte @ (b'(' | b'|' | b'['), _] => !plain_bytes.contains(&byte),
            _ => false,
        };
        if !code[open + 1..].array_windows().any(is_telling) && !self.is_telling(line) {
            self.replace(line.code + open..line.end, b"():");
        }
    }

    /// Within a function. A statement that is kept has all its clauses.
    fn block(&mut self, lines: &[Line]) {
        let Some(indent) = lines.first().map(Line::indent) else { return };
        let mut start = 0;
        for end in 1..=lines.len() {
            let goes_on = |next: &Line| {
                next.indent() > indent
                    || self.starts_with(next, &["el", "except", "finally", "case"])
                    || self.starts_with(&lines[end - 1], &["@"])
            };
            if lines.get(end).is_some_and(goes_on) {
                continue;
            }
            let (first, mut clauses) = (&lines[start], &lines[start..end]);
            if !clauses.iter().any(|line| self.is_telling(line)) {
                match start {
                    0 => self.replace(first.code..lines[end - 1].end, b"0"),
                    _ => self.replace(first.start..lines[end - 1].end, b""),
                }
            } else if indent < MOST_INDENTS {
                while let [header, after @ ..] = clauses {
                    let body;
                    (body, clauses) = block_after(header, after);
                    self.block(body);
                }
            }
            start = end;
        }
    }

    fn is_telling(&self, line: &Line) -> bool {
        let next_word = self.words.get(self.words.partition_point(|&at| at < line.code));
        if next_word.is_some_and(|&at| at < line.end) {
            return !self.is_docstring(line);
        }
        let code = &self.source[line.code..line.end];
        let targets = if self.starts_with(line, &["for ", "async for "]) {
            memmem::find(code, b" in ").map_or(code, |at| &code[..at])
        } else if self.starts_with(line, &["with ", "async with "]) {
            memmem::find(code, b" as ").map_or(&[][..], |at| &code[at..])
        } else {
            &[]
        };
        let assigned = &code[..line.assignment.map_or(0, |at| at - line.code)];
        has_foreign_attribute(targets) || has_foreign_attribute(assigned)
    }

    /// The line breaks stay.
    fn replace(&mut self, part: Range<usize>, stand_in: &[u8]) {
        self.text.extend_from_slice(&self.source[self.done..part.start]);
        self.text.extend_from_slice(stand_in);
        self.done = part.end;
        let breaks = memchr_iter(b'\n', &self.source[part]).count();
        self.text.resize(self.text.len() + breaks, b'\n');
    }
}

/// Whether it names an attribute of anything but `self`.
fn has_foreign_attribute(code: &[u8]) -> bool {
    let is_self = |before: &[u8]| matches!(before.strip_suffix(b"self"), Some([] | [.., b' ']));
    (0..code.len()).any(|at| code[at] == b'.' && !is_self(&code[..at]))
}

#[cfg(test)]
mod tests {
    use super::super::Summary;
    use super::*;

    /// All that a function's body can add to a summary, and the lines of the steps.
    fn facts(summary: &Summary) -> String {
        let mentions = summary
            .mentions
            .iter()
            .map(|it| (&it.module.rest, &it.names, it.scope as u8, it.is_guarded));
        let Summary { added_names, handed_on, preloads, has_unseen_imports, .. } = summary;
        format!(
            "{:?}\n{:?}\n{:?}\n{added_names:?}\n{handed_on:?}\n{preloads:?}\n{:?}",
            Vec::from_iter(mentions),
            Vec::from_iter(summary.steps.iter().map(|step| (step.line, step.on))),
            Vec::from_iter(summary.bindings.iter().map(|it| &it.name)),
            (
                summary.hook as u8,
                summary.extends_path,
                summary.open_from.is_some(),
                has_unseen_imports
            ),
        )
    }

    #[test]
    fn the_summary_stays_the_same() {
        for statement in [
            "import a",
            "if x: pass\n  else:\n   y = 1; from . import a",
            "try:\n   pass\n  finally:\n   x = 1\n   import a",
            "global g",
            "globals()['g'] = 1",
            "os.a, self.b = 1, 2",
            "self.a.b += 1",
            "for os.a in x: pass",
            "with x as os.a: pass",
            "setattr(os, 'a', 1)",
            "vars(os).update(a=1)",
            "os.__dict__['a'] = 1",
            "sys.path.append(x)",
            "sys.modules[x] = 1",
            "sys.meta_path.append(x)",
            "x(__path__)",
            "@x\n  def inner():\n   CDLL(x)",
            "match x:\n   case 1: pass\n   case 2: import a",
        ] {
            let source = format!(
                "'''import\n'''\nimport os, sys\nclass A:\n def f(self,\n x):\n  dropped()\n  \
                 {statement}\n  dropped()\ndef g(x=os.sep,\n y=1) -> int | None:\n dropped()\nimport last"
            );
            let text = String::from_utf8(abridge(source.as_bytes()).unwrap()).unwrap();
            assert!(!text.contains("dropped"), "{text}");
            let whole = Summary::of_source(Ok(source.clone().into()), false);
            let abridged = Summary::of_abridged(source.as_bytes(), "p").unwrap();
            assert_eq!(facts(&abridged), facts(&whole), "{statement}");
        }
    }

    #[test]
    fn all_is_parsed_where_a_part_may_mislead() {
        for source in [
            "import sys as s\ndef f():\n s.path.append(1)",
            "def f():\n g()\ndef g():\n from . import a\nf()",
            "print 'a'",
        ] {
            assert!(Summary::of_abridged(source.as_bytes(), "p").is_none(), "{source}");
        }
    }
}
