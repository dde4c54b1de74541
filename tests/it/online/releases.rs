//! Releases and URLs as arguments, and the suppliers of a wheel's libraries and modules.

use super::*;
use crate::harness::server::Reply;
use crate::harness::{list, testdata};
use crate::modules::{found, pure};

#[test]
fn a_published_wheel_has_the_findings_of_its_file() {
    let site = Site::with(&[("1.0", bad)]);
    let on_disk = site.scratch.write(file("1.0"), bad("1.0").bytes()).check(&[file("1.0")]);
    on_disk.assert_fails(&["GLIBC_2.25"]);
    for argument in ["demo==1.0", "Demo[extra]==1", "demo@latest", &site.server.url(&file("1.0"))] {
        let run = site.check(argument);
        assert_eq!((run.findings(), run.code), (on_disk.findings(), 1), "{argument}");
    }
    assert!(site.run(&["show", "demo==1.0"]).stdout.contains("GLIBC_2.25"));
}

#[test]
fn nothing_connects_without_the_flag() {
    let site = Site::with(&[("1.0", good)]);
    let (index, url) = (site.server.index(), site.server.url(&file("1.0")));
    site.scratch.write("wheelabi.toml", format!("index-url = '{index}'"));
    site.scratch.write("requirements.txt", format!("-i {index}\ndemo==1.0"));
    let offline =
        |arguments: &[&str]| Run::of(site.scratch.command(arguments).env("PIP_INDEX_URL", &index));
    for arguments in [
        &["check", "demo==1.0"][..],
        &["check", &url],
        &["show", "demo@latest"],
        &["diff", "demo@latest", "demo==1.0"],
        &["coverage", "requirements.txt"],
        &["check", "demo==1.0", "--index-url", &index],
    ] {
        assert_trouble(&offline(arguments), "--online");
    }
    site.scratch.write("requirements.txt", format!("demo @ {url}"));
    assert!(
        offline(&["coverage", "requirements.txt", "-p", "3.11"])
            .stdout
            .contains("(--online does that)")
    );
    assert_eq!(offline(&["check", &fixture("broken/required_package")]).code, 0);
    assert_eq!(site.server.connections(), 0);
}

#[test]
fn the_index_is_the_users_to_name() {
    let site = Site::with(&[("1.0", good)]);
    let index = site.server.index();
    let check = || site.command(&["check", "demo==1.0"]);
    assert_trouble(&Run::of(&mut check()), "name one with --index-url");
    site.scratch.write("pip.ini", format!("[global]\nindex-url = {index}\n"));
    site.scratch.write("own.toml", format!("[[index]]\nurl = '{index}'\ndefault = true\n"));
    for (name, value) in [
        ("PIP_INDEX_URL", index.as_str()),
        ("PIP_EXTRA_INDEX_URL", &index),
        ("UV_DEFAULT_INDEX", &index),
        ("PIP_CONFIG_FILE", "pip.ini"),
        ("UV_CONFIG_FILE", "own.toml"),
    ] {
        assert_eq!(Run::of(check().env(name, value)).code, 0, "{name}");
    }
    site.scratch.write("wheelabi.toml", format!("index-url = '{index}'"));
    let unused = Server::start();
    assert_eq!(Run::of(check().env("PIP_INDEX_URL", unused.index())).code, 0);
    assert_eq!(unused.connections(), 0);
}

#[test]
fn the_latest_is_neither_yanked_nor_a_pre_release() {
    let site = Site::with(&[("1.9", good), ("1.10", good), ("3.0rc1", good)]);
    site.server.publish_with(&file("2.0"), &good("2.0").bytes(), "data-yanked");
    assert_eq!(site.check("demo@latest").verdicts(), [format!("pass demo==1.10/{}", file("1.10"))]);
    assert!(site.check("demo==2.0").stderr.contains("demo 2.0 was yanked"));
    site.check("demo==5").assert_refused("the index has no demo==5, only 3.0rc1, 2.0");
    site.check("other==1").assert_refused("no file of other is listed");
}

#[test]
fn a_target_leaves_out_the_wheels_that_it_is_not_for() {
    let site = Site::with(&[("1.0", good)]);
    site.server.publish(&file_for("1.0", "win_amd64"), b"never read");
    let run = site.run(&["check", "demo==1.0", "--target", "centos:7"]);
    assert_eq!(
        (run.code, run.stderr.trim()),
        (0, "note: left out 1 wheel of demo==1.0 that no target is for")
    );
}

#[test]
fn diff_compares_with_the_last_release() {
    let site = Site::with(&[("0.9", bad), ("1.0", good)]);
    site.scratch.write(format!("dist/{}", file("1.1")), bad("1.1").bytes());
    let run = site.run(&["diff", "demo@latest", "dist"]);
    assert!(run.code == 1 && run.stdout.contains("GLIBC_2.25"), "{run:?}");
    assert_eq!(site.run(&["diff", "demo==0.9", "dist"]).code, 0);
}

/// A wheel that needs `engine_run` or `engine_run_v2` of a library in the project `engine`.
fn needing_engine(site: &Site, variant: &str, requirement: &str) -> Run {
    let wheel = release(&format!("{variant}/companion_lacks_symbol"), "1.0");
    let wheel =
        wheel.edit_text("/METADATA", |text| format!("{text}Requires-Dist: {requirement}\n"));
    site.scratch.write(file("1.0"), wheel.bytes());
    site.check(&file("1.0"))
}

#[test]
fn a_supplier_is_fetched_and_checked_against() {
    let site = Site::new();
    let directory = testdata("fixtures/with/companion_lacks_symbol");
    let engine = std::fs::read_dir(directory).unwrap().next().unwrap().unwrap().path();
    let name = engine.file_name().unwrap().to_str().unwrap();
    site.server.publish(name, &std::fs::read(&engine).unwrap());
    site.server.publish(&name.replace("-1.0-", "-2.0-"), b"not admitted");
    site.server.publish_with(&name.replace("-1.0-", "-1.6-"), b"", "data-requires-python='>=3.12'");
    site.server.publish_with(&name.replace("-1.0-", "-1.5-"), b"", "data-core-metadata=true");
    site.server.behave(|request, reply| match request.path.ends_with(".metadata") {
        true => Reply::ok("Requires-Python: >=3.12\n"),
        false => reply,
    });
    let codes = |run: &Run| {
        Vec::from_iter(list(&run.results()[0]["findings"]).iter().map(|it| it["code"].clone()))
    };

    let broken = needing_engine(&site, "broken", "engine<2");
    assert_eq!((broken.code, codes(&broken)), (1, vec!["undefined-symbol".into()]), "{broken:?}");
    assert!(broken.stderr.contains(&format!("checked against {name}")));
    let mended = needing_engine(&site, "mended", "engine<2");
    assert_eq!((mended.code, codes(&mended)), (0, Vec::new()));
    for elsewhere in ["engine>3", "engine; os_name == 'nt'"] {
        assert!(
            needing_engine(&site, "broken", elsewhere)
                .stdout
                .contains("probably supplied by engine")
        );
    }
    site.server.behave(|_, _| Reply::status(500));
    assert_trouble(&needing_engine(&site, "mended", "engine<2"), "its requirement engine");
}

/// What is found in a pure wheel that requires `dep` and has this as its only module.
fn importing(site: &Site, more_fields: &str, source: &str) -> Vec<String> {
    let wheel = pure("pkg", &format!("Requires-Dist: dep\n{more_fields}"), &[("pkg.py", source)]);
    site.scratch.write("pkg-1.0-py3-none-any.whl", wheel.bytes());
    let run = site.check("pkg-1.0-py3-none-any.whl");
    assert!(run.stderr.contains("checked against dep-1.0") && !run.stderr.contains("-2.0"));
    found(&Run { stderr: String::new(), ..run })
}

fn publish_pure(site: &Site, name: &str, fields: &str, files: &[(&str, &str)]) {
    site.server
        .publish(&format!("{name}-1.0-py3-none-any.whl"), &pure(name, fields, files).bytes());
}

#[test]
fn the_requirements_of_a_pure_wheel_settle_its_imports() {
    let site = Site::new();
    let fields = "Requires-Dist: deeper\nRequires-Dist: bridge; os_name == 'nt'";
    let dep = "import os\nif os.name == 'nt': from . import in_windows_build\na = 1";
    publish_pure(&site, "dep", fields, &[("dep/__init__.py", dep)]);
    publish_pure(&site, "deeper", "", &[("far.py", "")]);
    publish_pure(&site, "bridge", "", &[("bridge.pth", "inner"), ("inner/winapi.py", "")]);
    for (source, expected) in [
        ("from dep import a\nimport far", &[][..]),
        ("import os\nif os.name == 'nt': import winapi", &[]),
        ("from dep import gone", &["error missing-name"]),
        ("import other", &["error undeclared-requirement"]),
    ] {
        assert_eq!(importing(&site, "", source), expected, "{source}");
    }
}

#[test]
fn a_supplier_that_another_excludes_is_chosen_again() {
    let site = Site::new();
    publish_pure(&site, "dep", "Requires-Dist: base<2", &[("dep.py", "from base import old")]);
    publish_pure(&site, "base", "", &[("base.py", "old = 1")]);
    let later = pure("base", "", &[("base.py", "new = 1")])
        .edit_all(|member| member.name = member.name().replace("-1.0.", "-2.0.").into())
        .edit_text("/METADATA", |text| text.replace("Version: 1.0", "Version: 2.0"));
    site.server.publish("base-2.0-py3-none-any.whl", &later.recorded().bytes());
    let importing = |source| importing(&site, "Requires-Dist: base", source);
    assert!(importing("import base, dep").is_empty());
    assert_eq!(importing("import dep\nfrom base import new"), ["error missing-name"]);
}
