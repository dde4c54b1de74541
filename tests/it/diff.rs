//! `wheelabi diff`: two wheels, two ELF files and two directories.

use serde_json::{Value, json};

use crate::harness::zip::Zip;
use crate::harness::{
    EXTENSION, HEALTHY, LIBRARY, Run, Scratch, fixture, healthy, list, member, text,
};

const X86: &str = "manylinux_2_17_x86_64";

fn diff(scratch: &Scratch, arguments: &[&str]) -> Run {
    scratch.run(&[&["diff"], arguments].concat())
}

/// Compares `old` and `new` in the directory. The exit status must agree with the document.
#[track_caller]
fn compare(scratch: &Scratch, old: &str, new: &str) -> Value {
    let run = diff(scratch, &[old, new, "--format", "json"]);
    let document = run.json();
    assert_eq!((&document["schema"], &*run.stderr), (&json!(1), ""));
    assert_eq!(run.code, i32::from(document["regression"] == true));
    document
}

fn fixtures(name: &str, old: &str, new: &str) -> Value {
    let [old, new] = [old, new].map(|variant| fixture(&format!("{variant}/{name}")));
    compare(&Scratch::new(), &old, &new)
}

/// The healthy wheel without `foo2@FOO_2`, which its extension still needs.
fn lesser() -> Zip {
    Zip::read(&fixture("broken/version_of_bundled_library"))
}

/// A wheel that holds these files alone, under any tags.
fn publish(scratch: &Scratch, side: &str, version: &str, tags: &str, files: &[(&str, Vec<u8>)]) {
    let wheel = healthy().without(EXTENSION).without(LIBRARY);
    let wheel = wheel.edit_text("WHEEL", |text| text.replace(&format!("cp311-cp311-{X86}"), tags));
    let wheel = wheel.edit_text("METADATA", |text| {
        text.replace("\nVersion: 1.0", &format!("\nVersion: {version}"))
    });
    let wheel = files.iter().fold(wheel, |wheel, (name, data)| wheel.with(name, data.clone()));
    scratch.write(format!("{side}/version_of_bundled_library-{version}-{tags}.whl"), wheel.bytes());
}

fn with_files(old: &[(&str, Vec<u8>)], new: &[(&str, Vec<u8>)]) -> Value {
    let scratch = Scratch::new();
    publish(&scratch, "old", "1.0", &format!("cp311-cp311-{X86}"), old);
    publish(&scratch, "new", "1.0", &format!("cp311-cp311-{X86}"), new);
    compare(&scratch, "old", "new")
}

fn with_tags(old: &[&str], new: &[&str]) -> (Scratch, Value) {
    let scratch = Scratch::new();
    for (side, tags) in [("old", old), ("new", new)] {
        tags.iter().for_each(|tags| publish(&scratch, side, "1.0", tags, &[]));
    }
    let document = compare(&scratch, "old", "new");
    (scratch, document)
}

#[test]
fn a_raised_floor_names_its_symbols_and_the_distributions_lost() {
    let pair = &fixtures("version_too_new", "mended", "broken")["pairs"][0];
    assert_eq!(pair["regressions"], json!(["floor-raised", "distributions-lost", "errors-gained"]));
    assert_eq!(pair["floor"]["new_needs"], "manylinux_2_26_x86_64");
    assert_eq!(pair["floor"]["raised_by"][0]["symbols"][0]["name"], "getrandom");
    assert_eq!(pair["distributions_lost"], json!(["RHEL 7", "CentOS 7", "Debian 9"]));
    assert_eq!(pair["findings_gained"][0]["code"], "missing-version");

    let [old, new] = ["mended/version_too_new", "broken/version_too_new"].map(fixture);
    let shown = diff(&Scratch::new(), &[&old, &new]).stdout;
    assert!(shown.contains("raised by GLIBC_2.25") && shown.contains("for getrandom"), "{shown}");
}

#[test]
fn mending_is_no_regression_even_by_a_higher_tag() {
    for (name, code) in [("version_too_new", "missing-version"), ("demo", "undefined-symbol")] {
        let document = fixtures(name, "broken", "mended");
        assert_eq!(document["regression"], false, "{document}");
        assert_eq!(document["pairs"][0]["findings_mended"][0]["code"], code);
    }
}

#[test]
fn an_error_that_both_releases_have_is_not_gained() {
    let document = fixtures("demo", "broken", "broken");
    assert_eq!(document["regression"], false);
    assert_eq!(document["pairs"][0]["findings_mended"], json!([]));
    let library = member("broken/version_in_standalone_library", "libfoo.so");
    let under = |name| [(name, library.clone())];
    let renamed = with_files(&under("p/libx-0123abcd.so.1"), &under("p/libx-4567cdef.so.2"));
    assert_eq!(renamed["pairs"][0]["findings_gained"], json!([]));
}

#[test]
fn libraries_newly_needed_bundled_and_dropped_are_listed() {
    let dropped = &fixtures("not_bundled", "mended", "broken")["pairs"][0];
    assert_eq!(dropped["libraries"]["newly_needed"], json!(["libfoo.so.1"]));
    assert_eq!(dropped["libraries"]["dropped"], json!(["libfoo.so.1"]));
    assert_eq!(dropped["exports_removed"][0].get("new_soname"), Some(&Value::Null));
    let bundled = &fixtures("not_bundled", "broken", "mended")["pairs"][0];
    assert_eq!(bundled["libraries"]["newly_bundled"], json!(["libfoo.so.1"]));
}

#[test]
fn removed_exports_count_only_where_others_can_link() {
    let [more, less] = [healthy(), lesser()].map(|wheel| wheel.data(LIBRARY));
    let public = with_files(&[("p/libfoo.so.1", more.clone())], &[("p/libfoo.so.1", less.clone())]);
    assert_eq!(public["pairs"][0]["regressions"], json!(["exports-removed"]));
    let symbols = json!([{"name": "foo2", "version": "FOO_2", "demangled": null}]);
    assert_eq!(public["pairs"][0]["exports_removed"][0]["symbols"], symbols);

    let private = with_files(
        &[("p.libs/libfoo-0123abcd.so.1", more.clone())],
        &[("p.libs/libfoo-4567cdef.so.1", less.clone())],
    );
    assert_eq!(private["regression"], false);
    let lists = private["pairs"][0]["libraries"].as_object().unwrap();
    assert!(lists.contains_key("updated"), "{lists:?}");
    assert!(lists.values().all(|names| names == &json!([])), "{lists:?}");

    let mut bumped = less;
    let soname = bumped.windows(11).position(|name| name == b"libfoo.so.1").unwrap();
    bumped[soname + 10] = b'2';
    let announced = with_files(&[("p/libfoo.so.1", more)], &[("p/libfoo.so.2", bumped)]);
    assert_eq!(announced["regression"], false);
    assert_eq!(announced["pairs"][0]["exports_removed"][0]["new_soname"], "libfoo.so.2");

    let extension = member("mended/version_too_new", EXTENSION);
    let source = ("pkg/__init__.py", Vec::new());
    let pair = &with_files(&[(EXTENSION, extension), source.clone()], &[source])["pairs"][0];
    assert_eq!(pair["regressions"], json!(["removed-extension"]));
}

#[test]
fn two_elf_files_are_compared_whatever_their_names() {
    let scratch = Scratch::new();
    scratch.write("a.so", healthy().data(LIBRARY)).write("b.so", lesser().data(LIBRARY));
    assert_eq!(
        compare(&scratch, "a.so", "b.so")["pairs"][0]["regressions"],
        json!(["exports-removed"])
    );
    assert_eq!(compare(&scratch, "b.so", "a.so")["regression"], false);
    for (name, variant) in [("c.so", "mended"), ("d.so", "broken")] {
        scratch.write(name, member(&format!("{variant}/version_too_new"), EXTENSION));
    }
    assert_eq!(compare(&scratch, "c.so", "d.so")["pairs"][0]["floor"]["raised"], true);
}

#[test]
fn directories_lose_and_gain_platforms_and_pythons() {
    let (scratch, document) = with_tags(
        &[
            "cp39-cp39-manylinux2014_x86_64",
            "cp310-cp310-manylinux2014_x86_64",
            "cp310-cp310-musllinux_1_2_x86_64",
        ],
        &["cp310-cp310-manylinux_2_17_x86_64", "cp310-cp310-win_amd64"],
    );
    let brief = |offers: &Value| -> Vec<String> {
        let line = |offer: &Value| {
            format!("{} {} {}", text(&offer["platform"]), offer["pythons"], offer["whole_platform"])
        };
        list(offers).iter().map(line).collect()
    };
    assert_eq!(
        brief(&document["lost"]),
        [r#"manylinux x86_64 ["3.9"] false"#, r#"musllinux x86_64 ["3.10"] true"#]
    );
    assert_eq!(brief(&document["gained"]), [r#"Windows amd64 ["3.10"] true"#]);
    assert_eq!(list(&document["pairs"]).len(), 1);
    assert_eq!(document["pairs"][0].get("floor"), Some(&Value::Null));
    let run = diff(&scratch, &["old", "new"]);
    assert!(run.code == 1 && run.stdout.contains("for Python 3.9 on manylinux x86_64"), "{run:?}");
}

#[test]
fn a_wider_wheel_loses_nothing() {
    let old = ["cp310-cp310-macosx_11_0_arm64", "cp311-cp311-macosx_11_0_x86_64"];
    for new in ["cp310-abi3-macosx_11_0_universal2", "py3-none-any"] {
        let (_, document) = with_tags(&old, &[new]);
        assert_eq!(document["regression"], false, "{document}");
        assert_eq!(list(&document["pairs"]).len(), 2);
    }
}

#[test]
fn dropping_the_older_of_two_tags_raises_the_floor() {
    let both = ["cp311-cp311-manylinux_2_17_x86_64", "cp311-cp311-manylinux_2_28_x86_64"];
    assert_eq!(with_tags(&both, &both[1..]).1["pairs"][0]["floor"]["raised"], true);
    assert_eq!(with_tags(&both[..1], &both).1["regression"], false);
    assert_eq!(with_tags(&both, &both).1["regression"], false);
}

#[test]
fn only_the_latest_version_in_a_directory_counts() {
    let (scratch, _) = with_tags(&["cp311-cp311-win_amd64"], &["cp311-cp311-win_amd64"]);
    publish(&scratch, "new", "1.1", "cp311-cp311-win32", &[]);
    let document = compare(&scratch, "old", "new");
    assert_eq!(list(&document["superseded"]).len(), 1);
    assert_eq!(document["lost"][0]["platform"], "Windows amd64");
}

#[test]
fn what_cannot_be_compared_is_refused() {
    let scratch = Scratch::new();
    scratch.write(HEALTHY, healthy().bytes()).write("a.so", healthy().data(LIBRARY));
    scratch.write(format!("dist/{HEALTHY}"), healthy().bytes());
    scratch.write("dist/x-1-py3-none-any.whl", "junk").write("empty/README", "");
    let cases = [
        ("absent.whl", "absent.whl: "),
        ("dist", "x-1-py3-none-any.whl: "),
        ("empty", "empty: nothing to check"),
        ("a.so", "a wheel cannot be compared with a bare binary"),
    ];
    for (new, cause) in cases {
        let run = diff(&scratch, &[HEALTHY, new]);
        assert!(run.code == 2 && run.stdout.is_empty() && run.stderr.contains(cause), "{run:?}");
    }
}

#[test]
fn a_lost_public_module_is_a_regression() {
    let holding = |names: &[&'static str]| Vec::from_iter(names.iter().map(|&it| (it, Vec::new())));
    let kept = ["pkg/__init__.py", "pkg/grown.py"];
    let lost = ["pkg/_inner.py", "pkg/tests/a.py", "pkg/old.py", "sub/__init__.py", "sub/a.py"];
    let new = holding(&["pkg/__init__.py", "pkg/grown/__init__.py"]);
    let document = with_files(&holding(&[&kept[..], &lost].concat()), &new);
    assert_eq!(document["regressions"], json!(["removed-module"]));
    assert_eq!(document["pairs"][0]["modules_removed"], json!(["pkg.old", "sub"]));
    assert_eq!(with_files(&holding(&kept), &new)["regression"], false);
}

#[test]
fn changed_requirements_are_shown() {
    let scratch = Scratch::new();
    for (side, lines) in [("old", ["a>=1", "b", "c<2,>1"]), ("new", ["a>=2", "d", "C (>1, <2)"])] {
        let fields = lines.map(|line| format!("\nRequires-Dist: {line}")).concat() + "\nVersion:";
        let wheel = healthy().edit_text("/METADATA", |text| text.replace("\nVersion:", &fields));
        scratch.write(format!("{side}/{HEALTHY}"), wheel.bytes());
    }
    let run = diff(&scratch, &["old", "new"]);
    let lines = "changed: newly requires a>=2 and d\nchanged: no longer requires b\n";
    assert!(run.code == 0 && run.stdout.contains(lines), "{run:?}");
}

#[test]
fn a_release_has_each_change_and_each_finding_once() {
    let scratch = Scratch::new();
    let [sound, needy] =
        ["mended", "broken"].map(|it| member(&format!("{it}/version_too_new"), EXTENSION));
    for python in ["cp310-cp310", "cp311-cp311", "cp312-cp312"] {
        publish(&scratch, "old", "1.0", &format!("{python}-{X86}"), &[(EXTENSION, sound.clone())]);
        publish(&scratch, "new", "1.1", &format!("{python}-{X86}"), &[(EXTENSION, needy.clone())]);
        for (side, version, floor) in [("old", "1.0", "10_13"), ("new", "1.1", "10_15")] {
            publish(&scratch, side, version, &format!("{python}-macosx_{floor}_x86_64"), &[]);
        }
    }
    let shown = diff(&scratch, &["old", "new"]).stdout;
    for once in [
        " 1.0 -> version_of_bundled_library 1.1: 6 wheels\n",
        "to manylinux_2_26\n   = wheels: manylinux, all Pythons (3 wheels)\n",
        "from macosx_10_13 to macosx_10_15\n   = wheels: macOS, all Pythons (3 wheels)\n",
        "[distributions-lost]",
        "error[missing-version]",
    ] {
        assert_eq!(shown.matches(once).count(), 1, "{once} in {shown}");
    }
    let verbose = diff(&scratch, &["old", "new", "-v"]).stdout;
    assert_eq!(verbose.matches("error[missing-version]").count(), 3, "{verbose}");
    let back = diff(&scratch, &["new", "old"]).stdout;
    assert_eq!(back.matches("fixed error[missing-version]").count(), 1, "{back}");
}

#[test]
fn a_new_need_for_avx_is_a_regression() {
    let document = fixtures("avx_throughout", "mended", "broken");
    assert_eq!(document["regressions"], json!(["cpu-instructions"]));
    assert_eq!(document["pairs"][0]["instructions_gained"], json!(["AVX"]));
    assert_eq!(fixtures("avx_throughout", "broken", "mended")["regression"], false);

    let avx = member("broken/avx_throughout", EXTENSION);
    let one = (EXTENSION, avx.clone());
    assert_eq!(
        with_files(std::slice::from_ref(&one), &[one.clone(), ("more/ext.so", avx)])["regression"],
        false
    );
    let [old, new] = ["mended/avx_throughout", "broken/avx_throughout"].map(fixture);
    assert_eq!(diff(&Scratch::new(), &[&old, &new, "--ignore=cpu-instructions"]).code, 0);
}
