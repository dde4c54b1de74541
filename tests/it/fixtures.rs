//! Checks every wheel in `testdata/fixtures` against the expectation in its recipe.
//!
//! `docs/testing.md` describes the recipes.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::harness::recipe::{Expectation, Recipe, recipes};
use crate::harness::{Run, codes, names_in, run_in, testdata};

/// These need an environment, a configuration, a lock file or other wheels, which one wheel cannot show.
/// The first two are about how a wheel is packed, which `installers.rs` varies.
const BEYOND_A_WHEEL: &[&str] = &[
    "invalid-wheel",
    "file-conflict",
    "broken-environment",
    "unmet-requirement",
    "library-conflict",
    "loader-variable",
    "nothing-to-install",
    "source-only",
    "unreadable-wheel",
    "unsupported-environment",
    "unused-ignore",
    "release-mismatch",
    "floor-raised",
    "distributions-lost",
    "platform-lost",
    "python-lost",
    "removed-extension",
    "removed-module",
    "exports-removed",
    "errors-gained",
];

/// A pattern is `SEVERITY CODE TEXT...`.
fn matches(pattern: &str, finding: &Value) -> bool {
    let mut words = pattern.split_whitespace();
    let json = finding.to_string();
    let (severity, code) = (words.next().unwrap(), words.next().unwrap());
    let is_of_kind = finding["severity"] == severity && finding["code"] == code;
    is_of_kind && words.all(|text| json.contains(text))
}

/// Every way in which wheelabi's answer differs from the expectation.
fn complaints(run: &Run, expected: &Expectation) -> Vec<String> {
    let report: Value = serde_json::from_str(&run.stdout).unwrap_or_default();
    let result = &report["results"][0];
    let Some(findings) = result["findings"].as_array() else {
        return vec![run.stderr.clone()];
    };
    let mut complaints = Vec::new();
    for pattern in &expected.finds {
        if !findings.iter().any(|finding| matches(pattern, finding)) {
            complaints.push(format!("missed `{pattern}`"));
        }
    }
    for finding in findings {
        let mut patterns = expected.finds.iter().chain(&expected.allows);
        if !patterns.any(|pattern| matches(pattern, finding)) {
            let [severity, code, message] =
                ["severity", "code", "message"].map(|key| &finding[key]);
            complaints.push(format!("did not expect {severity} {code} {message}"));
        }
    }
    let has_errors = findings.iter().any(|found| found["severity"] == "error");
    if run.code != i32::from(has_errors) {
        complaints.push(format!("ended with {}", run.code));
    }
    if let Some(tag) = &expected.best_tag
        && result["best_tag"] != **tag
    {
        complaints.push(format!("best tag {}, not {tag}", result["best_tag"]));
    }
    complaints
}

fn assert_all_as_expected(variant: &str, expectation: fn(Recipe) -> Expectation) {
    let mut recipes = recipes();
    let mut failures = Vec::new();
    for wheel in names_in(&format!("fixtures/{variant}")) {
        let (name, _) = wheel.split_once('-').unwrap();
        let expected = expectation(recipes.remove(name).expect("every wheel has a recipe"));
        let mut arguments = expected.arguments(variant, &wheel);
        arguments.push("--format=json".into());
        let run = run_in(testdata("fixtures"), &arguments);
        for complaint in complaints(&run, &expected) {
            failures.push(format!("{variant} {name}: {complaint}"));
        }
    }
    failures.extend(recipes.keys().map(|name| format!("{name} has no wheel")));
    failures.sort();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn broken_wheels_raise_their_findings_and_no_others() {
    assert_all_as_expected("broken", |recipe| recipe.broken);
}

#[test]
fn mended_twins_raise_no_alarm() {
    assert_all_as_expected("mended", |recipe| recipe.mended);
}

#[test]
fn recipes_cover_every_code_and_concede_only_notes_to_twins() {
    let recipes = recipes();
    let mut covered = BTreeSet::new();
    for (name, Recipe { broken, mended }) in &recipes {
        assert!(!broken.finds.is_empty(), "{name} expects nothing");
        covered.extend(broken.finds.iter().filter_map(|p| p.split(' ').nth(1)));
        for pattern in mended.finds.iter().chain(&mended.allows) {
            assert!(pattern.starts_with("note "), "{name} is not mended");
        }
    }
    for code in codes() {
        assert!(
            covered.contains(code) || BEYOND_A_WHEEL.contains(&code),
            "no fixture shows {code}"
        );
    }
}
