//! `wheelabi show` and `wheelabi target`, and the terminal report on the demo wheel.

use serde_json::{Value, json};

use crate::harness::elf::renamed;
use crate::harness::{
    DEMO, HEALTHY, LIBRARY, Run, Scratch, fixture, healthy, list, member, run_in, testdata, text,
};

fn with_demo(arguments: &[&str]) -> Run {
    run_in(testdata(""), arguments)
}

fn show(arguments: &[&str]) -> Value {
    let run = with_demo(&[&["show", "--format", "json"], arguments].concat());
    assert_eq!(run.code, 0, "{}", run.stderr);
    run.results().remove(0)
}

fn named<'a>(entries: &'a Value, name: &str) -> &'a Value {
    list(entries).iter().find(|entry| entry["name"] == name).unwrap()
}

#[test]
fn it_names_what_holds_a_wheel_back_from_each_older_tag() {
    let shown = show(&[DEMO]);
    assert_eq!(shown["best_tag"], "manylinux_2_24_aarch64");
    let [older] = list(&shown["held_back"]) else { panic!("{shown}") };
    assert_eq!(older["tag"], "manylinux_2_17_aarch64");
    assert_eq!(older["findings"][0]["file"], "demo/_core.cpython-38-aarch64-linux-gnu.so");
    assert_eq!(named(&older["findings"][0]["symbols"], "_ZdlPvm")["since"], "GCC 5");
}

#[test]
fn the_table_tells_installing_from_loading() {
    let shown = show(&[DEMO]);
    let outcome = |name| text(&named(&shown["distributions"], name)["outcome"]).to_owned();
    assert_eq!(
        ["centos:7", "rhel:8", "alpine:3.20"].map(outcome),
        ["fails", "loads", "does-not-install"]
    );
    let for_people = with_demo(&["show", DEMO]).stdout;
    assert!(for_people.contains("installs but fails  centos:7\n"), "{for_people}");
}

#[test]
fn a_fault_of_new_systems_shows_at_the_new_end_of_the_table() {
    let shown = show(&[&fixture("broken/executable_stack")]);
    let outcome = |name| text(&named(&shown["distributions"], name)["outcome"]).to_owned();
    assert_eq!(["debian:12", "debian:13"].map(outcome), ["loads", "fails"]);
}

#[test]
fn a_wheel_whose_only_library_is_refused_loads_nowhere() {
    let library = member("broken/not_bundled", "pkg/ext.so");
    let project = Scratch::new();
    project.wheel("only", "1.0", &[("pkg/libcore.so", library.clone())]);
    let sound = ("pkg/libother.so", renamed(healthy().data(LIBRARY), "libfoo.so.1", "libother.so"));
    project.wheel("both", "1.0", &[("pkg/libcore.so", library), sound]);
    let outcome = |wheel| {
        let shown = project.run(&["show", wheel, "--format", "json"]).results().remove(0);
        assert_eq!(shown["verdict"] == "fail", wheel == "only");
        named(&shown["distributions"], "debian:12")["outcome"].clone()
    };
    assert_eq!(["only", "both"].map(outcome), ["fails", "loads"]);
    assert!(!project.run(&["show", "only"]).stdout.contains("and loads"));
}

#[test]
fn the_tree_says_how_each_library_was_found() {
    let found = |arguments: &[&str], library| {
        let root = &show(arguments)["roots"][0];
        json!([named(&root["libraries"], library)["found"], root["loads"]])
    };
    assert_eq!(found(&[DEMO], "libstdc++.so.6"), json!(["system", false]));
    assert_eq!(found(&[&fixture("mended/not_bundled")], "libfoo.so.1"), json!(["bundled", true]));
    assert_eq!(found(&[&fixture("broken/not_bundled")], "libfoo.so.1"), json!(["missing", false]));
    assert_eq!(
        found(&[&fixture("broken/unreachable")], "libfoo.so.1"),
        json!(["unreachable", false])
    );
    let companion = testdata("fixtures/with/path_to_sibling_package");
    let wheel = fixture("broken/path_to_sibling_package");
    assert_eq!(
        found(&[&wheel, "--with", &companion], "libengine.so.1"),
        json!(["other-package", true])
    );
}

#[test]
fn a_target_is_a_tag_or_a_distribution_of_the_inputs_architecture() {
    let code = |target| with_demo(&["check", DEMO, "--target", target]).code;
    assert_eq!(["manylinux_2_28_aarch64", "manylinux_2_25", "rhel:8"].map(code), [0; 3]);
    assert_eq!(["manylinux2014", "manylinux_2_23_aarch64", "centos:7"].map(code), [1; 3]);
    assert_eq!(["centos:6", "manylinux1"].map(code), [2; 2]);
}

#[test]
fn a_mistyped_target_gets_a_suggestion() {
    let run = with_demo(&["check", DEMO, "--target", "ubunto:22.04"]);
    assert_eq!(run.code, 2);
    assert!(run.stderr.contains("did you mean `ubuntu:22.04`?"), "{}", run.stderr);
}

#[test]
fn every_listed_target_can_be_shown() {
    let json = |arguments: &[&str]| -> Value {
        with_demo(&[&["target"], arguments, &["--format", "json"]].concat()).json()
    };
    let listed = json(&["list"]);
    assert_eq!(named(&listed["targets"], "amazonlinux:2023")["libc"], "glibc 2.34");
    for target in list(&listed["targets"]) {
        let shown = json(&["show", text(&target["name"])]);
        assert_eq!(shown["target"]["libc"], target["libc"]);
    }
    let cxx = &json(&["show", "centos:7/aarch64"])["target"]["libraries"];
    let cxx = list(cxx).iter().find(|library| library["soname"] == "libstdc++.so.6");
    assert_eq!(cxx.unwrap()["versions"][0], "GLIBCXX_3.4.19");
}

#[test]
fn a_wheel_that_installers_refuse_installs_nowhere() {
    let project = Scratch::new();
    project.write(HEALTHY, healthy().without("/WHEEL").bytes());
    for wheel in [&fixture("broken/no_such_interpreter"), HEALTHY] {
        let shown = project.run(&["show", wheel, "--format=json"]).results().remove(0);
        let row = named(&shown["distributions"], "debian:12");
        assert!(row["outcome"] == "does-not-install" && row["reason"].is_string(), "{row}");
    }
}
