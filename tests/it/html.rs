//! What the HTML page says. `tools/html` tests in a browser how it looks and behaves.

use crate::harness::elf::renamed;
use crate::harness::{DEMO, EXTENSION, Scratch, demo, fixture, member};

fn page_of(name: &str) -> String {
    Scratch::new().run(&["check", &fixture(name), "--format=html"]).stdout
}

/// Each box of the drawing, as its severity and its label.
fn boxes(page: &str) -> Vec<String> {
    let read = |node: &str| {
        let severity = node.split(['"', ' ']).nth(1).unwrap();
        let label = node.split("</text>").next().unwrap().rsplit('>').next().unwrap();
        format!("{severity} {label}")
    };
    page.split("<g class=\"").skip(1).map(read).collect()
}

#[test]
fn the_edge_to_the_library_that_lacks_a_symbol_is_marked() {
    let project = Scratch::new();
    project.write(DEMO, demo().bytes());
    for command in ["check", "show"] {
        let page = project.run(&[command, ".", "--format", "html"]).stdout;
        assert_eq!(page.matches("<path class=\"error\"").count(), 1, "{page}");
        assert!(page.contains(">libstdc++.so.6 (system)</text>"), "{page}");
        assert!(page.contains("installs but fails</th><td>CentOS 7"), "{page}");
    }
}

#[test]
fn the_drawing_has_each_library_as_it_fares() {
    for (name, wanted, broken_edge) in [
        ("broken/foreign_library", "error libfoo.so.1 (cannot load)", Some("error")),
        ("broken/flattened_symlink", "error libfoo.so.1 (cannot load)", Some("error")),
        ("broken/windows_not_a_dll", "error foo.dll (cannot load)", Some("error")),
        ("broken/windows_forwarded_dll", "error bar.dll (missing)", Some("error")),
        ("mended/windows_forwarded_dll", "sound bar.dll", None),
        (
            "broken/windows_redistributable",
            "warning MSVCP140.dll (redistributable)",
            Some("warning"),
        ),
        ("mended/windows_delay_load", "sound optional.dll (not seen)", None),
        ("broken/opened_but_absent", "error libcore.so (missing)", Some("error")),
        ("mended/opened_but_absent", "sound __init__.py", None),
        ("broken/cut_short", "error ext", None),
    ] {
        let page = page_of(name);
        assert!(boxes(&page).iter().any(|one| one == wanted), "{name}: {:?}", boxes(&page));
        let is_drawn = |class: &&str| page.contains(&format!("<path class=\"{class}\""));
        assert_eq!(["error", "warning"].into_iter().find(is_drawn), broken_edge, "{name}");
    }
}

#[test]
fn control_characters_of_a_symbol_are_spelled_out() {
    let project = Scratch::new();
    let extension =
        renamed(member("broken/version_too_new", EXTENSION), "getrandom", "a\u{202e}\x1b[m");
    project.wheel("w", "1.0", &[(EXTENSION, extension)]);
    let page = project.run(&["check", "w", "--format=html", "--color=always"]).stdout;
    assert!(page.contains("a\\u{202e}\\u{1b}[m") && !page.contains(['\u{202e}', '\x1b']), "{page}");
}
