//! Keeps the README and the manual true: their examples, their command lines and their links.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::harness::zip::Zip;
use crate::harness::{REPOSITORY, Run, Scratch, fixture, run_in};

const WHEEL: &str = "own_symbol-1.0-cp311-cp311-manylinux_2_17_x86_64.whl";

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(format!("{REPOSITORY}/docs")).unwrap();
    let mut pages: Vec<PathBuf> = docs.map(|entry| entry.unwrap().path()).collect();
    pages.retain(|page| page.extension().is_some_and(|ending| ending == "md"));
    pages.push(Path::new(REPOSITORY).join("README.md"));
    pages
}

#[derive(Default)]
struct Page {
    /// Each with its language.
    blocks: Vec<(String, String)>,
    links: Vec<String>,
    anchors: Vec<String>,
}

fn read(path: &Path) -> Page {
    let source = fs::read_to_string(path).unwrap();
    let (mut page, mut language, mut text) = (Page::default(), String::new(), String::new());
    for event in Parser::new_ext(&source, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(name))) => {
                (language, text) = (name.to_string(), String::new());
            }
            Event::Start(Tag::Heading { .. }) => text.clear(),
            Event::Start(Tag::Link { dest_url, .. }) => page.links.push(dest_url.to_string()),
            Event::Text(more) | Event::Code(more) => text += &more,
            Event::End(TagEnd::CodeBlock) => page.blocks.push((language.clone(), text.clone())),
            Event::End(TagEnd::Heading(_)) => {
                text.retain(|letter| letter.is_alphanumeric() || " -_".contains(letter));
                page.anchors.push(text.to_lowercase().replace(' ', "-"));
            }
            _ => {}
        }
    }
    page
}

fn blocks_in(wanted: &str) -> Vec<String> {
    let blocks = pages().into_iter().flat_map(|page| read(&page).blocks);
    blocks.filter(|(language, _)| language == wanted).map(|(_, text)| text).collect()
}

/// The words after `wheelabi`, up to whatever ends the command in a shell.
fn arguments_in(line: &str) -> Option<Vec<String>> {
    let (before, rest) = line.rsplit_once("wheelabi ")?;
    let is_command =
        before.is_empty() || before.ends_with([' ', '(', '"', '\'']) || before.ends_with("/mnt/");
    let is_command = is_command && !line.starts_with("cargo");
    let quote = before.chars().last().filter(|last| "\"'".contains(*last));
    let quote = quote.or_else(|| before.contains("sh '").then_some('\''));
    let command = rest.split(|letter| "&|>)".contains(letter) || Some(letter) == quote).next()?;
    is_command.then(|| shlex::split(command).unwrap())
}

#[test]
fn each_example_shows_the_real_output() {
    let examples = blocks_in("console");
    assert!(examples.len() >= 3, "{examples:?}");
    for example in examples {
        let (line, shown) = example.split_once('\n').unwrap();
        let run = run_in(REPOSITORY, &arguments_in(line).unwrap());
        // A last line of dots stands for the rest.
        match shown.strip_suffix("...\n") {
            Some(start) => assert!(run.stdout.starts_with(start), "{line}\n{}", run.stdout),
            None => assert_eq!(run.stdout, shown, "{line}"),
        }
    }
}

#[test]
fn each_command_line_has_only_flags_that_exist() {
    let blocks = blocks_in("sh");
    let lines = blocks.iter().flat_map(|block| block.lines());
    let commands: Vec<Vec<String>> = lines.filter_map(arguments_in).collect();
    assert!(commands.len() >= 40, "{commands:?}");
    for mut arguments in commands {
        // Whatever comes before this is parsed first, and nothing is run.
        arguments.push("--help".to_owned());
        let run = run_in(REPOSITORY, &arguments);
        assert_eq!(run.code, 0, "{arguments:?}: {}", run.stderr);
    }
}

#[test]
fn each_link_leads_somewhere() {
    for page in pages() {
        for link in read(&page).links {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_anchor = || read(&target).anchors.iter().any(|known| known == anchor);
            assert!(target.exists() && (anchor.is_empty() || has_anchor()), "{page:?}: {link}");
        }
    }
}

fn run_on(wheel: &Zip, words: &[String]) -> (Run, Scratch) {
    let (scratch, path) = (Scratch::new(), format!("dist/{WHEEL}"));
    scratch.write(&path, wheel.bytes()).write(".venv/pyvenv.cfg", "version = 3.11.0\n");
    scratch.unpack(".venv/lib/python3.11/site-packages", wheel);
    let mut arguments: Vec<&str> =
        words.iter().map(|word| if word == "{wheel}" { &*path } else { word }).collect();
    // The recipe checks against its own host, which for a test may be any machine.
    if words[0] == "venv" {
        arguments.extend(["--target", "debian:12"]);
    }
    (scratch.run(&arguments), scratch)
}

#[test]
fn each_recipe_for_ci_is_a_gate() {
    let blocks = read(&Path::new(REPOSITORY).join("docs/ci.md")).blocks;
    let lines = blocks.iter().flat_map(|(_, block)| block.lines());

    let lines: Vec<Vec<String>> = lines.filter_map(arguments_in).collect();
    assert_eq!(lines.len(), 7, "{lines:?}");
    for line in lines {
        for (twin, code) in [("mended", 0), ("broken", 1)] {
            let wheel = Zip::read(&fixture(&format!("{twin}/own_symbol")));
            let (run, scratch) = run_on(&wheel, &line);
            assert_eq!(run.code, code, "{line:?}: {run:?}");
            assert!(run.stdout.contains("1 native file"), "{line:?}: {run:?}");
            if let Some(report) = line.iter().find_map(|word| word.strip_prefix("junit=")) {
                let report = scratch.read(report);
                assert_eq!(report.contains("<failure"), code == 1, "{report}");
            }
        }
    }
}
