//! Configuration files, ignores, severities and baselines, through the command line.

use serde_json::{Value, json};

use crate::harness::elf::renamed;
use crate::harness::zip::Zip;
use crate::harness::{EXTENSION, Scratch, fixture, healthy, list, member, run_in, testdata, text};

/// The exit status and the JSON document.
fn check(project: &Scratch, arguments: &[&str]) -> (i32, Value) {
    let run = project.check(arguments);
    (run.code, run.json())
}

/// An extension that lacks `pkg_parse` and `pkg_table`.
fn two_symbols() -> Vec<u8> {
    member("broken/own_symbol", "pkg/ext.so")
}

/// `w` has two such extensions, which make one finding.
fn two_by_two() -> Scratch {
    let project = Scratch::new();
    project.wheel("w", "1.0", &[("a/ext.so", two_symbols()), ("b/ext.so", two_symbols())]);
    project
}

fn symbols(finding: &Value) -> Vec<&str> {
    list(&finding["symbols"]).iter().map(|symbol| text(&symbol["name"])).collect()
}

#[test]
fn an_ignore_leaves_the_rest_of_its_finding() {
    let project = two_by_two();
    let remains = |selector: &str| {
        project.write("wheelabi.toml", format!("[[ignore]]\n{selector}\nreason = 'known'"));
        let (status, document) = check(&project, &["w"]);
        let result = &document["results"][0];
        assert_eq!((status, &result["ignored"]), (1, &json!(1)), "{selector}");
        result["findings"][0].clone()
    };
    assert_eq!(symbols(&remains("symbol = '*_parse'")), ["pkg_table"]);
    assert_eq!(remains("file = 'a/*'")["files"], json!(["b/ext.so"]));
    let rest = remains("file = 'a/*'\nsymbol = 'pkg_parse'");
    assert_eq!((list(&rest["files"]).len(), symbols(&rest).len()), (2, 2));
}

#[test]
fn each_selector_matches_its_own_field_alone() {
    let project = Scratch::new();
    for (wheel, selector, matches) in [
        ("own_symbol", "code = ['static-tls', 'undefined-symbol']", true),
        ("own_symbol", "code = 'static-tls'", false),
        ("own_symbol", "package = 'own-symbol'", true),
        ("own_symbol", "package = 'pkg*'", false),
        ("own_symbol", "file = 'ext.so'", true),
        ("own_symbol", "library = '*'", false),
        ("libstdcxx_not_linked", "symbol = 'operator new*'", true),
        ("libstdcxx_not_linked", "library = 'libstdc++*'", true),
        ("version_too_new", "symbol = 'getrandom'", true),
        ("version_too_new", "symbol = 'GLIBC_2.2?'", true),
        ("version_too_new", "symbol = 'libc*'", false),
        ("no_such_tag", "item = 'manylinux1_*'", true),
    ] {
        project.write("wheelabi.toml", format!("[[ignore]]\n{selector}\nreason = 'known'"));
        let (status, document) = check(&project, &[&fixture(&format!("broken/{wheel}"))]);
        assert_eq!(status, i32::from(!matches), "{selector}");
        assert_eq!(document["configuration"].is_null(), matches, "{selector}");
    }
}

#[test]
fn every_accept_line_accepts_its_finding_and_no_other() {
    let project = Scratch::new();
    let plugin = member("broken/plugin_lacks_library", "pkg/plugin.abi3.so");
    project.wheel("odd", "1.0", &[("p.so", renamed(plugin.clone(), "libfoo.so.1", "l'$(x) [{,"))]);
    project.wheel(
        "two",
        "1.0",
        &[("p.so", plugin), ("x/ext.so", member("broken/unreachable", "pkg/ext.so"))],
    );
    let (_, all) = check(&project, &[&testdata("fixtures/broken"), "odd", "two"]);
    let grave = |result: &Value| -> Vec<Value> {
        let findings = list(&result["findings"]).iter();
        findings.filter(|finding| finding["severity"] != "note").cloned().collect()
    };
    let mut pasted = 0;
    for result in list(&all["results"]) {
        let (input, before) = (text(&result["input"]), grave(result));
        for finding in &before {
            let Some(flag) = finding["accept"].as_str() else {
                assert_eq!(finding["severity"], "error", "{input}");
                continue;
            };
            assert!(project.run(&["check", input]).stdout.contains(&format!("accept: {flag}\n")));
            let (name, value) = flag.split_once(' ').unwrap();
            let value = match value.strip_prefix('\'') {
                Some(quoted) => quoted.strip_suffix('\'').filter(|inner| !inner.contains('\'')),
                None => Some(value).filter(|bare| !bare.contains(['*', '{', '$', ' ', '\''])),
            };
            let (_, after) = check(&project, &[input, name, value.expect(flag)]);
            let after = grave(&after["results"][0]);
            assert_eq!(after.len(), before.len() - 1, "{input} {flag}");
            assert!(after.iter().all(|other| other["fingerprint"] != finding["fingerprint"]));
            let shown = project.run(&["check", input]).stdout;
            let below = shown.split_once(&format!("accept: {flag}\n")).unwrap().1;
            let line = below.lines().next().unwrap().split_once("[tool.wheelabi]: ").unwrap().1;
            project.write("pasted.toml", format!("[tool.wheelabi]\n{line}"));
            let (_, configured) = check(&project, &[input, "--config=pasted.toml"]);
            assert_eq!(grave(&configured["results"][0]).len(), after.len(), "{input} {line}");
            pasted += 1;
        }
    }
    assert!(pasted >= 20, "{pasted}");
    let certain = project.run(&["check", &fixture("broken/version_too_new")]).stdout;
    assert!(
        certain.contains("error[missing-version]") && !certain.contains("accept:"),
        "{certain}"
    );
}

fn accept_of_warning(project: &Scratch, wheel: &str) -> String {
    let findings = project.check(&[wheel]).findings();
    let warning = findings.iter().find(|finding| finding["severity"] == "warning").unwrap();
    shlex::split(text(&warning["accept"])).unwrap().remove(1)
}

#[test]
fn an_accept_line_holds_for_every_python() {
    let (project, wheel) = (Scratch::new(), Zip::read(&fixture("broken/binary_under_purelib")));
    let ext = wheel.data("ext.so");
    for (folder, suffix) in [("a", "cpython-311-x86_64-linux-gnu"), ("b", "abi3")] {
        let path = format!("my_demo-1.0.data/purelib/p/ext.{suffix}.so");
        project.wheel(folder, "1.0", &[(&path, ext.clone())]);
        let accept = accept_of_warning(&project, folder);
        assert_eq!(accept, "binary-in-purelib:my_demo-*.data/purelib/p/ext.*");
        project.check(&[folder, "--ignore", &accept]).assert_clean();
    }
}

#[test]
fn an_accept_line_for_many_plugins_is_short_and_leaves_the_error() {
    let plugin = member("broken/plugin_lacks_library", "pkg/plugin.abi3.so");
    let paths = Vec::from_iter(('a'..='z').map(|letter| format!("p/{letter}/plugin.so")));
    let mut files = Vec::from_iter(paths.iter().map(|path| (&**path, plugin.clone())));
    files.push(("p/ext.so", member("broken/unreachable", "pkg/ext.so")));
    let project = Scratch::new();
    project.wheel("w", "1.0", &files);
    let accept = accept_of_warning(&project, "w");
    assert_eq!(accept, "warning[missing-library]:libfoo.so.1");
    let shown = project.run(&["check", "w"]).stdout;
    let entry = r#"{ code = "missing-library", severity = "warning", match = "libfoo.so.1", reason = "..." }"#;
    assert!(shown.contains(entry), "{shown}");
    project.write("pasted.toml", format!("ignore = [{entry}]"));
    for how in [format!("--ignore={accept}"), "--config=pasted.toml".to_owned()] {
        let mut left = project.check(&["w", &how]).findings();
        left.retain(|finding| finding["severity"] != "note");
        assert_eq!((left.len(), &left[0]["severity"]), (1, &json!("error")), "{how}");
    }
}

#[test]
fn upload_and_verify_are_keys() {
    let project = Scratch::new();
    let name = "version_of_bundled_library-1.0-cp311-cp311-manylinux_2_17_x86_64.whl";
    project.write(name, healthy().edit(EXTENSION, |member| member.data.push(0)).bytes());
    let plain = fixture("broken/plain_linux_tag");
    for (key, statuses) in [("", [0, 0]), ("verify = true", [1, 0]), ("upload = true", [1, 1])] {
        project.write("wheelabi.toml", key);
        assert_eq!([name, &plain].map(|wheel| check(&project, &[wheel]).0), statuses, "{key}");
        assert_eq!(check(&project, &[&plain, "--verify"]).0, statuses[1], "{key}");
        assert_eq!(check(&project, &[name, "--quick"]).0, 0, "{key}");
    }
}

#[test]
fn strict_and_severities_decide_the_exit_status() {
    let (project, wheel) = (Scratch::new(), fixture("broken/plugin_lacks_library"));
    assert_eq!(check(&project, &[&wheel]).0, 0);
    let quiet = project.run(&["check", &wheel, "--strict", "-q"]);
    assert_eq!(quiet.code, 1);
    assert!(quiet.stdout.contains("warning[missing-library]"));
    project.write("wheelabi.toml", "strict = true");
    assert_eq!(check(&project, &[&wheel]).1["results"][0]["verdict"], "fail");
    assert_eq!(check(&project, &[&wheel, "--no-strict"]).0, 0);
    assert_eq!(check(&project, &[&wheel, "--no-config"]).0, 0);
    project.write("wheelabi.toml", "[severity]\nmissing-library = 'error'\nisa-level = 'note'");
    assert_eq!(check(&project, &[&wheel]).0, 1);
    assert_eq!(check(&project, &[&fixture("broken/isa_level")]).0, 0);
}

#[test]
fn an_ignore_is_unused_only_if_the_whole_run_has_no_match() {
    let (project, clean) = (two_by_two(), fixture("broken/driver"));
    project.write("wheelabi.toml", "\n[[ignore]]\nsymbol = 'pkg_*'\nreason = 'known'");
    assert!(check(&project, &[&clean, "w"]).1["configuration"].is_null());
    assert!(check(&project, &[&clean, "absent.whl"]).1["configuration"].is_null());
    // The wheels of one platform may be one job of a build, and another job may need the ignore.
    let (status, document) = check(&project, &[&clean, "--strict"]);
    assert_eq!(
        (status, &document["configuration"]["findings"][0]["severity"]),
        (0, &json!("note"))
    );
    let other = fixture("mended/version_too_new_i686");
    let check = |project, arguments: &[&str]| check(project, &[arguments, &[&other]].concat());
    let (status, document) = check(&project, &[&clean]);
    assert_eq!((status, list(&document["results"]).len()), (0, 2));
    let finding = &document["configuration"]["findings"][0];
    assert_eq!(finding["code"], "unused-ignore");
    assert_eq!(finding["items"], json!(["the ignore at wheelabi.toml:2"]));
    assert_eq!(check(&project, &[&clean, "--strict"]).0, 1);
    assert_eq!(check(&project, &[&clean, "--strict", "--ignore", "unused-ignore"]).0, 0);
    project.write("wheelabi.toml", "[[ignore]]\nsymbol = 'x'\nreason = 'r'\nallow-unused = true");
    assert_eq!(check(&project, &[&clean, "--strict"]).0, 0);
}

#[test]
fn the_file_is_found_upwards_and_its_paths_are_relative_to_it() {
    let project = two_by_two();
    assert_eq!(project.run(&["check", "w", "--write-baseline", "ci/known.json"]).code, 0);
    project.write("pyproject.toml", "[tool.wheelabi]\nbaseline = 'ci/known.json'\nwith = 'v/*'");
    project.write("v/x.whl", std::fs::read(fixture("broken/driver")).unwrap());
    project.write("sub/pyproject.toml", "[project]\nname = 'other'\nnot toml");
    project.write("sub/deep/pyproject.toml", "[project]\ndependencies = ['wheelabi']");
    let status = |more: &[&str]| {
        run_in(project.join("sub/deep"), &[&["check", "../../w"], more].concat()).code
    };
    assert_eq!(status(&[]), 0);
    assert_eq!(status(&["--config", "../../pyproject.toml"]), 0);
    assert_eq!(status(&["--config", "pyproject.toml"]), 2);
    assert_eq!(status(&["--no-baseline"]), 1);
    project.write("wheelabi.toml", "");
    assert!(project.run(&["check", "w"]).stderr.contains("both wheelabi.toml and pyproject.toml"));
}

#[test]
fn flags_replace_targets_and_venv_has_its_own() {
    let project = two_by_two();
    project.write("w/my_demo-1.0.dist-info/INSTALLER", "pip");
    let targets = |arguments: &[&str]| {
        let run = project.run(&[arguments, &["w", "--format", "json"]].concat());
        run.json()["results"][0]["targets"].take()
    };
    let (this_machine, centos) = (targets(&["venv"]), targets(&["check", "-t", "centos:7"]));
    let debian = targets(&["check", "-t", "debian:12"]);
    assert!(centos != debian && centos != this_machine && debian != this_machine);
    project.write("wheelabi.toml", "targets = ['centos:7']\nwith = ['absent.whl']");
    assert_eq!(targets(&["venv"]), this_machine);
    project.write("wheelabi.toml", "targets = ['centos:7']");
    assert_eq!(targets(&["check"]), centos);
    assert_eq!(targets(&["check", "-t", "debian:12"]), debian);
    project.write("wheelabi.toml", "targets = ['centos:7']\nvenv.targets = ['debian:12']");
    assert_eq!(targets(&["venv"]), debian);
}

#[test]
fn excludes_of_the_file_and_of_flags_add_up() {
    let (project, wheel) = (Scratch::new(), fixture("broken/plugin_lacks_library"));
    project.write("wheelabi.toml", "exclude = ['libfoo*']");
    assert_eq!(check(&project, &[&wheel, "--strict", "--exclude", "libbar*"]).0, 0);
    project.write("wheelabi.toml", "exclude = ['libbar*']");
    assert_eq!(check(&project, &[&wheel, "--strict"]).0, 1);
    assert_eq!(check(&project, &[&wheel, "--strict", "--exclude", "libfoo*"]).0, 0);
}

#[test]
fn mistakes_name_the_file_the_line_and_the_remedy() {
    let project = two_by_two();
    for (content, expected) in [
        ("exlude = []", "2: unknown key `exlude`; did you mean `exclude`?"),
        ("strict = 'yes'", "2: `strict` must be true or false, not a string"),
        ("targets = [\n'centso:7']", "3: unknown target `centso:7`: did you mean `centos:7`?"),
        ("with = ['absent.whl']", "2: absent.whl: "),
        ("baseline = 'absent.json'", "2: absent.json: "),
        ("exclude = ['[']", "2: `[` is not a glob"),
        (
            "severity.static_tls = 'note'",
            "2: unknown code `static_tls`; did you mean `static-tls`?",
        ),
        ("severity.static-tls = 'warn'", "2: unknown severity `warn`; did you mean `warning`?"),
        ("ignore = ['static-tls']", "2: `ignore` must be a table"),
        ("ignore = [{ code = 'static-tls' }]", "2: this ignore needs a `reason`"),
        ("ignore = [{ code = 'static-tls', reason = ' ' }]", "2: `reason` must not be empty"),
        ("ignore = [{ code = [], file = 'x', reason = 'r' }]", "2: `code` must not be empty"),
        ("ignore = [{ reason = 'r' }]", "2: this ignore needs a `code`"),
        ("[[tool.wheelabi.ignore]]\nsymbl = 'x'", "3: unknown key `symbl`; did you mean `symbol`?"),
        ("[tool.wheelabi.venv]\nstrict = true", "3: `strict` does not belong in this table"),
        ("[tool.wheel-abi]", "2: unknown table [tool.wheel-abi]; did you mean [tool.wheelabi]?"),
        ("quick = true\nupload = true", "3: `upload` and `quick` cannot both be true"),
        (
            "ignore = [{ match = 'x', severity = 'error', reason = 'r' }]",
            "2: an ignore's `severity`",
        ),
        ("strict = ", "2: it is not valid TOML"),
    ] {
        project.write("pyproject.toml", format!("[tool.wheelabi]\n{content}\n"));
        let run = project.run(&["check", "w"]);
        assert_eq!((run.code, &*run.stdout), (2, ""), "{content}");
        assert!(run.stderr.contains(&format!("pyproject.toml:{expected}")), "{}", run.stderr);
    }
    let run = project.run(&["check", "w", "--no-config", "--ignore", "missing-libary:x"]);
    assert!(run.stderr.contains("did you mean `missing-library`?"));
}

#[test]
fn files_saved_on_windows_read_the_same() {
    let project = two_by_two();
    let content = "\u{feff}[[tool.wheelabi.ignore]]\r\nfile = '*'\r\nreason = 'é'\r\n";
    let utf16 = |unit: fn(u16) -> [u8; 2]| content.encode_utf16().flat_map(unit).collect();
    for bytes in [content.as_bytes().to_vec(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        project.write("pyproject.toml", bytes);
        assert_eq!(check(&project, &["w"]).1["results"][0]["ignored"], 1);
    }
}

/// One release of a wheel whose names hold a version, a hash and a soname.
fn release(project: &Scratch, directory: &str, version: &str, hash: &str, soname: &str) {
    let plugin =
        renamed(member("broken/plugin_lacks_library", "pkg/plugin.abi3.so"), "libfoo.so.1", soname);
    let files = [
        (&*format!("my_demo-{version}.data/platlib/a/ext.so"), two_symbols()),
        (&format!("my_demo.libs/libplugin-{hash}.so.{version}"), plugin),
        ("b/ext.so", member("broken/version_too_new", "pkg/ext.so")),
    ];
    project.wheel(directory, version, &files);
}

#[test]
fn a_baseline_outlives_versions_and_hashes_but_not_a_new_fault() {
    let project = Scratch::new();
    release(&project, "old", "1.0", "558a5e64", "libfoo.so.1");
    release(&project, "new", "2.1rc1", "0352e75f", "libfoo.so.2");
    let fingerprints = |directory: &str| -> Vec<String> {
        let (_, document) = check(&project, &[directory]);
        let findings = list(&document["results"][0]["findings"]).iter();
        findings.map(|finding| text(&finding["fingerprint"]).to_owned()).collect()
    };
    assert!(fingerprints("old").len() >= 3);
    assert_eq!(fingerprints("old"), fingerprints("new"));
    assert_eq!(project.run(&["check", "old", "--write-baseline", "known.json"]).code, 0);
    let run = project.run(&["check", "new", "--strict", "--baseline", "known.json"]);
    assert_eq!(run.code, 0);
    assert!(run.stdout.contains("3 findings in the baseline"), "{}", run.stdout);

    let changed = renamed(two_symbols(), "pkg_table", "pkg_other");
    project.write("new/my_demo-2.1rc1.data/platlib/a/ext.so", changed);
    let (status, document) = check(&project, &["new", "--baseline", "known.json"]);
    assert_eq!((status, symbols(&document["results"][0]["findings"][0])), (1, vec!["pkg_other"]));
}

#[test]
fn a_finding_that_became_graver_is_new() {
    let project = two_by_two();
    project.write("mild.toml", "severity.undefined-symbol = 'warning'");
    project.run(&["check", "w", "--config", "mild.toml", "--write-baseline", "mild.json"]);
    project.run(&["check", "w", "--write-baseline", "grave.json"]);
    let status =
        |more: &[&str]| check(&project, &[&["w", "--strict", "--baseline"], more].concat()).0;
    assert_eq!(status(&["mild.json", "--config", "mild.toml"]), 0);
    assert_eq!(status(&["grave.json", "--config", "mild.toml"]), 0);
    assert_eq!(status(&["mild.json"]), 1);
}

#[test]
fn a_baseline_is_neither_written_in_part_nor_over_another_file() {
    let project = two_by_two();
    let run = project.run(&["check", "w", "absent.whl", "--write-baseline", "known.json"]);
    assert!(run.code == 2 && !project.join("known.json").exists());
    project.write("x.whl", "PK");
    assert_eq!(project.run(&["check", "--write-baseline", "x.whl", "w"]).code, 2);
    assert_eq!(project.read("x.whl"), "PK");
    for (content, cause) in
        [("{}", "not a baseline"), ("<<<<", "line 1"), (r#"{"wheelabi-baseline": 2}"#, "update")]
    {
        project.write("known.json", content);
        let run = project.run(&["check", "w", "--baseline", "known.json"]);
        assert!(run.code == 2 && run.stderr.contains("known.json") && run.stderr.contains(cause));
    }
}

/// Users have files like these. Add samples for a new version; never edit these.
#[test]
fn files_of_version_1_keep_their_meaning() {
    let project = Scratch::new();
    release(&project, "w", "3.0", "0badcafe", "libfoo.so.9");
    let (stored, tag) = (testdata("stored/baseline-1.json"), fixture("broken/plain_linux_tag"));
    let (status, document) = check(&project, &["w", &tag, "--strict", "--baseline", &stored]);
    assert_eq!((status, &document["results"][0]["baselined"]), (0, &json!(3)));
    let (status, document) = check(&project, &["w", "--config", &testdata("stored/config-1.toml")]);
    assert_eq!((status, &document["results"][0]["ignored"]), (0, &json!(1)));
    // The first 16 bytes of the SHA-256 of its entries. Code scanning keeps alerts by it.
    let (_, document) = check(&project, &[&tag]);
    assert_eq!(
        document["results"][0]["findings"][0]["fingerprint"],
        "5631aaafbb006a11ce776a4decce536d"
    );
}
