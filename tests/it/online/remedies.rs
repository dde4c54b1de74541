//! What is named in place of a package that fails.

use serde_json::Value;

use super::*;
use crate::harness::machine::Files;
use crate::harness::server::Reply;
use crate::harness::{list, text};

fn remedy(run: &Run) -> Value {
    let report = run.json();
    let [remedy] = list(&report["remedies"]) else { panic!("{run:?}") };
    remedy.clone()
}

#[test]
fn the_nearest_release_that_passes_is_named() {
    let site = Site::with(&[
        ("0.8", good),
        ("0.9", good),
        ("1.0", bad),
        ("1.1", bad),
        ("1.2", bad),
        ("1.3rc1", good),
    ]);
    site.server.publish_with(&file("1.1.1"), &good("1.1.1").bytes(), "data-yanked");
    let for_later =
        good("1.1.2").edit_text("/METADATA", |it| format!("{it}Requires-Python: >=3.12\n"));
    site.server.publish(&file("1.1.2"), &for_later.bytes());
    site.scratch.write("requirements.txt", "demo==1.1");
    let run = site.run(&[&["coverage", "requirements.txt"][..], &ON_CENTOS_7].concat());
    assert_eq!(run.code, 1);
    insta::assert_snapshot!("nearest_release", run.stdout);
    let tried = ["1.1.2", "1.0", "1.2"].map(file);
    assert_eq!(remedy(&site.cover("demo==1.1", &[]))["tried"], Value::from(&tried[..]));
    assert_eq!(site.cover("demo==0.9", &[]).code, 0);
}

#[test]
fn another_wheel_of_the_release_comes_first() {
    let site = Site::with(&[("1.0", bad), ("1.1", good)]);
    let older = file_for("1.0", "manylinux_2_12_x86_64");
    site.server
        .publish(&older, &good("1.0").edit_text("/WHEEL", |it| it.replace("2_17", "2_12")).bytes());
    let fix = &remedy(&site.cover("demo==1.0", &[]))["fix"];
    assert_eq!(fix["requirement"], format!("demo @ {}", site.server.url(&older)));
    assert_eq!(site.cover(text(&fix["requirement"]), &[]).code, 0);
}

#[test]
fn a_release_without_a_wheel_gets_one_that_has_one() {
    let site = Site::with(&[("1.0", good)]);
    site.server.publish(&file_for("2.0", "manylinux_2_28_x86_64"), b"never read");
    assert_eq!(remedy(&site.cover("demo==2.0", &[]))["fix"]["pip"], "pip install 'demo==1.0'");
}

#[test]
fn the_search_is_bounded_and_says_where_it_stopped() {
    let site = Site::with(&[("0.1", good)]);
    for version in (1..=12).map(|major| format!("{major}.0")) {
        site.server.publish(&file(&version), &bad(&version).bytes());
    }
    let remedy = remedy(&site.cover("demo==12.0", &[]));
    let end = "stopped after 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0 and 11.0, with 4 more untried";
    assert!(remedy["fix"].is_null() && text(&remedy["message"]).ends_with(end), "{remedy}");
}

#[test]
fn an_index_that_fails_during_the_search_is_trouble() {
    let site = Site::with(&[("1.0", bad), ("1.1", good)]);
    site.server.behave(
        |request, reply| if request.path.contains("-1.1-") { Reply::status(500) } else { reply },
    );
    let run = site.cover("demo==1.0", &[]);
    assert_trouble(&run, "the search for another demo stopped");
    assert_eq!(run.json()["findings"][0]["code"], "missing-version");
}

#[test]
fn a_release_whose_libraries_are_out_of_sight_is_not_named() {
    let site = Site::with(&[("1.0", bad)]);
    site.server.publish(&file("1.1"), &release("broken/companion_lacks_symbol", "1.1").bytes());
    assert_eq!(remedy(&site.cover("demo==1.0", &[]))["fix"], Value::Null);
}

fn audit(site: &Site, installed: &Zip) -> Value {
    site.scratch.unpack("packages", installed);
    site.scratch.write("packages/demo-1.0.dist-info/INSTALLER", "pip\n");
    let run = site.run(&[&["venv", "packages", "--format", "json"][..], &ON_CENTOS_7].concat());
    assert_eq!(run.code, 1, "{run:?}");
    run.results().remove(0)
}

#[test]
fn an_environment_is_told_the_wheel_for_its_target() {
    let site = Site::with(&[("1.0", good)]);
    let newer = bad("1.0").edit_text("/WHEEL", |it| it.replace("2_17", "2_28"));
    site.server.publish(&file_for("1.0", "manylinux_2_28_x86_64"), &newer.bytes());
    let result = audit(&site, &newer);
    let pip = format!(
        "pip install --force-reinstall --no-deps 'demo @ {}'",
        site.server.url(&file("1.0"))
    );
    assert_eq!(result["remedies"][0]["fix"]["pip"], pip);
    let help = text(&result["findings"][0]["help"]);
    assert!(help.contains(&pip) && help.contains(&format!("--platform {OLD}")), "{result}");
}

#[test]
fn an_environment_is_told_a_release_or_that_the_wheel_is_not_at_fault() {
    let result = audit(&Site::with(&[("1.0", bad), ("1.1", good)]), &bad("1.0"));
    assert_eq!(result["remedies"][0]["fix"]["uv"], "uv pip install 'demo==1.1'");
    let result = audit(&Site::with(&[("1.0", good), ("1.1", good)]), &bad("1.0"));
    assert!(text(&result["remedies"][0]["message"]).contains("the cause lies in this environment"));
}

fn publish(site: &Site, package: &Files) {
    let (file, bytes) = package.wheel();
    site.server.publish(&file, &bytes);
}

fn pure(release: &str) -> Files {
    Files::package(release, &[("__init__.py", Vec::new())])
}

#[test]
fn a_release_for_numpy_1_comes_with_a_pin_of_numpy() {
    let site = Site::with(&[("2.0", bad), ("1.0", |it| release("broken/built_for_numpy_1", it))]);
    for version in ["1.26.4", "2.1.0"] {
        publish(&site, &pure(&format!("numpy {version}")));
    }
    let fix = &remedy(&site.cover("demo==2.0\nnumpy==2.1.0", &[]))["fix"];
    assert_eq!(fix["pip"], "pip install 'demo==1.0' 'numpy==1.26.4'");
    assert_eq!(site.cover("demo==1.0\nnumpy==1.26.4", &[]).code, 0);

    publish(&site, &pure("user 1.0").stating("Requires-Dist: numpy>=2"));
    assert_eq!(remedy(&site.cover("demo==2.0\nnumpy==2.1.0\nuser==1.0", &[]))["fix"], Value::Null);
}

#[test]
fn a_release_that_a_dependent_refuses_is_not_named() {
    let site = Site::with(&[("0.9", good), ("1.0", bad), ("1.1", good)]);
    publish(&site, &pure("user 1.0").stating("Requires-Dist: demo<1.1"));
    assert_eq!(remedy(&site.cover("demo==1.0\nuser==1.0", &[]))["fix"]["requirement"], "demo==0.9");
}
