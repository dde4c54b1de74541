//! Every output format carries the same findings, and keeps text from a wheel as text.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::Value;

use crate::harness::elf::renamed;
use crate::harness::{
    EXTENSION, FORMATS, HEALTHY, Run, Scratch, fixture, healthy, list, member, testdata, text,
};

/// Writes each format to a file of its name, and gives the exit status.
fn write_all(project: &Scratch, arguments: &[&str]) -> i32 {
    let outputs = FORMATS.map(|format| format!("--output={format}=out/{format}"));
    let outputs: Vec<&str> = outputs.iter().map(String::as_str).collect();
    project.run(&[&["check", "-v"], arguments, &outputs].concat()).code
}

fn parse(json: &str) -> Value {
    serde_json::from_str(json).unwrap()
}

fn is_headline(line: &str) -> bool {
    ["error[", "warning[", "note["].iter().any(|start| line.starts_with(start))
}

/// Each finding as `severity[code]: message`, read back as a consumer of the format would.
fn headlines(format: &str, output: &str) -> Vec<String> {
    let headline = |severity: &Value, code: &Value, message: &str| {
        format!("{}[{}]: {message}", text(severity), text(code))
    };
    let of_reports = |reports: Vec<Value>| -> Vec<String> {
        let findings = reports.iter().flat_map(|report| list(&report["findings"]));
        findings.map(|it| headline(&it["severity"], &it["code"], text(&it["message"]))).collect()
    };
    let plain = match format {
        "json" => {
            let document = parse(output);
            let reports = list(&document["results"]).iter().chain(document.get("configuration"));
            return of_reports(reports.cloned().collect());
        }
        "jsonl" => return of_reports(output.lines().map(parse).collect()),
        "sarif" => {
            let read = |result: &Value| {
                let first = text(&result["message"]["text"]).lines().next().unwrap();
                let message = first.replace("{{", "{").replace("}}", "}").replace("] (", "](");
                headline(&result["level"], &result["ruleId"], &message)
            };
            return list(&parse(output)["runs"][0]["results"]).iter().map(read).collect();
        }
        "junit" => {
            let document = roxmltree::Document::parse(output).unwrap();
            document
                .descendants()
                .filter(|node| node.is_text())
                .flat_map(|node| node.text())
                .collect()
        }
        "github" => output.lines().filter_map(annotation).collect(),
        "markdown" => html_blocks(output).replace("&lt;", "<").replace("&amp;", "&"),
        _ => output.to_owned(),
    };
    plain.lines().map(str::trim_start).filter(|line| is_headline(line)).map(Into::into).collect()
}

/// The message of a workflow command, without the input that it begins with.
fn annotation(line: &str) -> Option<String> {
    let (command, message) = line.strip_prefix("::")?.split_once("::").unwrap();
    let (level, properties) = command.split_once(' ').unwrap();
    assert!(["error", "warning", "notice"].contains(&level), "{line}");
    let [file, title] = properties.split(',').collect::<Vec<_>>()[..] else { panic!("{line}") };
    assert!(title.starts_with("title="), "{line}");
    let file = file.strip_prefix("file=").unwrap().replace("%3A", ":").replace("%2C", ",");
    let message = message.strip_prefix(&format!("{file}: ")).unwrap();
    Some(message.replace("%0A", "\n").replace("%25", "%") + "\n")
}

/// Also shows that the only markup is our own.
fn html_blocks(markdown: &str) -> String {
    let mut blocks = String::new();
    for event in Parser::new_ext(markdown, Options::all()) {
        match event {
            Event::Html(html) => blocks += &html,
            Event::InlineHtml(html) => assert!(["<code>", "</code>"].contains(&&*html), "{html}"),
            Event::Start(Tag::Link { .. } | Tag::Image { .. } | Tag::Emphasis) | Event::Code(_) => {
                panic!("{event:?}")
            }
            _ => {}
        }
    }
    for tag in blocks.split('<').skip(1) {
        let name = tag.split('>').next().unwrap().trim_start_matches('/');
        assert!(["pre", "details", "summary"].contains(&name), "<{tag}");
    }
    blocks
}

/// The findings that all formats agree on.
fn agreed(project: &Scratch) -> Vec<String> {
    let expected = headlines("json", &project.read("out/json"));
    for format in FORMATS {
        let output = project.read(&format!("out/{format}"));
        assert_eq!(headlines(format, &output), expected, "{format}");
        assert!(!output.contains(|c: char| c.is_control() && c != '\n'), "{format}");
    }
    expected
}

#[test]
fn all_formats_carry_the_same_findings() {
    let project = Scratch::new();
    let unused = "static-tls:absent";
    assert_eq!(write_all(&project, &[&testdata("fixtures/broken"), "--ignore", unused]), 1);
    let findings = agreed(&project);
    assert!(findings.len() > 100);
    assert!(findings.last().unwrap().starts_with("warning[unused-ignore]"));
}

#[test]
fn a_run_without_findings_is_a_whole_document() {
    let project = Scratch::new();
    assert_eq!(
        write_all(&project, &[&fixture("broken/own_symbol"), "--ignore", "undefined-symbol"]),
        0
    );
    assert!(agreed(&project).is_empty());
    for format in ["human", "junit", "github", "markdown"] {
        assert!(project.read(&format!("out/{format}")).contains("1 finding ignored"), "{format}");
    }
    assert_eq!(parse(&project.read("out/sarif"))["runs"][0]["properties"]["ignored"], 1);
}

#[test]
fn hostile_text_stays_text() {
    let project = Scratch::new();
    let names = ["</pre><b>&\"", "]]>&lt;{0}", "\n::error::x", "%0A%25,\r\x1b[m", "[a](b)`|*"];
    let mut inputs = vec!["[a](b) _c_ `d` &lt; %0A,##[group]"];
    if cfg!(unix) {
        inputs.push("<img src=\"x\">|*a*\n::warning::");
    }
    for (at, name) in names.iter().enumerate() {
        let extension = member("broken/not_bundled", "pkg/ext.so");
        let files = [(&*format!("p{at}/ext.so"), renamed(extension, "libfoo.so.1", name))];
        inputs.iter().for_each(|input| project.wheel(input, "1.0", &files));
    }
    write_all(&project, &inputs);
    let findings = agreed(&project);
    for shown in ["</pre><b>&\"", "]]>&lt;{0}", "\\n::error::x", "%0A%25,\\r\\u{1b}[m", "[a](b)`|*"]
    {
        let naming = findings.iter().filter(|headline| headline.contains(shown));
        assert_eq!(naming.count(), inputs.len(), "{shown} in {findings:#?}");
    }
    let github = project.read("out/github");
    assert!(github.lines().all(|line| line.starts_with("::") || !line.contains("##[")));
    let sarif = parse(&project.read("out/sarif"));
    let mut results = list(&sarif["runs"][0]["results"]).iter();
    assert!(results.all(|result| !text(&result["message"]["text"]).contains("](")));
}

#[test]
fn no_line_of_the_terminal_begins_as_a_command_of_github() {
    let project = Scratch::new();
    let extension = member("broken/not_bundled", "pkg/ext.so");
    let wheel = healthy()
        .without(EXTENSION)
        .with(EXTENSION, renamed(extension, "libfoo.so.1", "::a:: ::b::"));
    for minor in [11, 12] {
        project
            .write(format!("dist/{}", HEALTHY.replace("311", &format!("3{minor}"))), wheel.bytes());
    }
    for arguments in [&["check", "dist"][..], &["show", "dist", "-v"]] {
        for width in [40, 45, 50] {
            let shown =
                Run::of(project.command(arguments).env("COLUMNS", width.to_string())).stdout;
            assert!(shown.contains("::b::"), "{shown}");
            assert!(!shown.lines().any(|line| line.trim_start().starts_with("::")), "{shown}");
        }
    }
}

#[test]
fn sarif_has_no_link_into_the_manual_and_no_line_for_github_to_hash() {
    let run = Scratch::new().run(&["check", &fixture("broken/avx_throughout"), "-f", "sarif"]);
    let log = &run.json()["runs"][0];
    let help = text(&log["tool"]["driver"]["rules"][0]["help"]["markdown"]);
    assert!(help.contains("Fix: ") && !help.contains("]("), "{help}");
    let result = &log["results"][0];
    assert_eq!(result["locations"][0]["physicalLocation"].get("region"), None);
    assert_eq!(text(&result["partialFingerprints"]["primaryLocationLineHash"]).len(), 32);
}

#[test]
fn an_unreadable_input_is_in_every_format() {
    let project = Scratch::new();
    project.write("cut.whl", "PK");
    assert_eq!(write_all(&project, &["cut.whl"]), 2);
    let cause = parse(&project.read("out/json"))["results"][0]["error"].take();
    for format in FORMATS {
        let output = project.read(&format!("out/{format}"));
        assert!(output.contains("cut.whl") && output.contains(&text(&cause)[..12]), "{format}");
    }
    let sarif = parse(&project.read("out/sarif"));
    assert_eq!(sarif["runs"][0]["invocations"][0]["executionSuccessful"], false);
    assert!(project.read("out/junit").contains("errors=\"1\""));
}

#[test]
fn junit_fails_for_what_fails_the_run() {
    let (project, wheel) = (Scratch::new(), fixture("broken/plugin_lacks_library"));
    for (flag, failures) in [("--no-strict", 0), ("--strict", 1)] {
        let run = project.run(&["check", &wheel, flag, "--format", "junit"]);
        assert_eq!(run.stdout.matches("<failure ").count(), failures);
        assert!(run.stdout.contains(&format!("failures=\"{failures}\"")));
    }
}

#[test]
fn files_get_what_standard_output_would_and_the_terminal_keeps_its_report() {
    let (project, wheel) = (Scratch::new(), fixture("broken/own_symbol"));
    let alone = project.run(&["check", &wheel, "--color=always"]).stdout;
    assert!(alone.contains("undefined-symbol"), "{alone}");
    for format in FORMATS {
        let output = format!("{format}=report");
        assert_eq!(project.run(&["check", &wheel, "--color=always", "-o", &output]).stdout, alone);
        assert_eq!(project.read("report"), project.run(&["check", &wheel, "-f", format]).stdout);
        assert!(project.read("report").contains("undefined-symbol"), "{format}");
    }
}

#[test]
fn a_wrong_output_is_refused_before_the_work() {
    let (project, wheel) = (Scratch::new(), fixture("broken/own_symbol"));
    project.write("file", "");
    for (outputs, expected) in [
        (&["-o", "report.json"][..], "sarif=report.sarif"),
        (&["-o", "sarf=x"], "did you mean `sarif`?"),
        (&["-o", "json=file/x"], "file/x: "),
        (&["-o", "json=x", "-o", "sarif=./x"], "cannot share"),
    ] {
        let run = project.run(&[&["check", &wheel], outputs].concat());
        assert_eq!((run.code, &*run.stdout), (2, ""));
        assert!(run.stderr.contains(expected), "{}", run.stderr);
    }
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let run = Scratch::new().run(&["completions", shell]);
        assert!(run.code == 0 && run.stdout.contains("write-baseline"), "{shell}");
    }
}
