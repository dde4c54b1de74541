//! Several files, standard input, and the files of other tools.

use std::fs::File;

use super::*;

#[test]
fn requirements_files_make_one_environment_and_each_lock_its_own() {
    let site = Site::with(&[("1.0", bad), ("2.0", good)]);
    let lock = |version| {
        locks::pylock(&[("demo", &site.server.url(&file(version)), &good(version).bytes())])
    };
    site.scratch
        .write("a.txt", "demo")
        .write("b.txt", "demo==1.0")
        .write("pylock.toml", lock("2.0"));
    let cover =
        |paths: &[&str]| site.run(&[&["coverage", "-f", "json"], paths, &ON_CENTOS_7].concat());
    let together = cover(&["a.txt", "b.txt"]);
    assert_eq!(taken(&together), format!("broken {}", file("1.0")));
    let all = cover(&["a.txt", "pylock.toml", "b.txt"]);
    assert_eq!(
        (all.code, all.verdicts()),
        (1, vec!["pass pylock.toml".to_owned(), "fail a.txt and b.txt".to_owned()])
    );
    assert_trouble(&cover(&["b.txt", "gone.txt"]), "gone.txt: ");
}

#[test]
fn standard_input_may_hold_requirements_or_a_lock() {
    let site = Site::with(&[("1.0", good)]);
    let cover = |text: &str| {
        let input = File::open(site.scratch.write("input", text).join("input")).unwrap();
        let mut command = site.command(&["coverage", "-", "-f", "json"]);
        Run::of(command.args(ON_CENTOS_7).env("PIP_INDEX_URL", site.server.index()).stdin(input))
    };
    let lock = locks::pylock(&[("demo", &site.server.url(&file("1.0")), &good("1.0").bytes())]);
    for text in ["demo==1.0", &lock] {
        assert_eq!(taken(&cover(text)), format!("wheel {}", file("1.0")));
    }
    assert_trouble(&cover(""), "standard input: it is empty");
    assert_trouble(&cover("demo"), "demo is not pinned");
}

#[test]
fn what_is_not_read_gets_the_command_that_makes_what_is() {
    let site = Site::new();
    let compile =
        "uv pip compile --universal --emit-index-url --emit-find-links --python-version 3.11";
    let rest = "| wheelabi coverage --online - --target centos:7 --python 3.11`";
    for (name, text, command) in [
        ("my needs.in", "demo", format!("{compile} 'my needs.in' {rest}")),
        ("pyproject.toml", "[project]\nname = 'a'", format!("{compile} pyproject.toml {rest}")),
        ("a/pyproject.toml", "[tool.poetry]", "(cd a && poetry lock) && wheelabi coverage".into()),
        (
            "Pipfile.lock",
            "{\"_meta\": {\"pipfile-spec\": 6}}",
            format!("pipenv requirements --hash {rest}"),
        ),
        (
            "b/pdm.lock",
            "[metadata]\nlock_version = '4.5.0'",
            format!("(cd b && pdm export) {rest}"),
        ),
        ("environment.yml", "dependencies:\n- pip:\n  - demo==1", "conda env create ".into()),
    ] {
        site.scratch.write(name, text);
        assert_trouble(
            &site.run(&[&["coverage", name][..], &ON_CENTOS_7].concat()),
            &format!("run `{command}"),
        );
    }
}
