//! Every command on the wheels, bare binaries and environments of Windows and macOS.

use crate::harness::zip::Zip;
use crate::harness::{EXTENSION, Scratch, fixture, member, text};

/// A fixture pair, the library that its broken wheel lacks, and a tag for it.
const PAIRS: [(&str, &str, &str); 2] = [
    ("windows_missing_dll", "foo.dll", "win_amd64"),
    ("macos_homebrew_path", "libfoo.dylib", "macosx_11_0_arm64"),
];

/// The wheel as `pip install --target packages` leaves it.
fn installed(variant: &str, name: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.unpack("packages", &Zip::read(&fixture(&format!("{variant}/{name}"))));
    scratch.write(format!("packages/{name}-1.0.dist-info/INSTALLER"), "pip\n");
    scratch
}

#[test]
fn a_directory_of_packages_is_checked_for_their_own_system() {
    for (name, library, _) in PAIRS {
        installed("broken", name).venv(&["packages"]).assert_fails(&["missing-library", library]);
        assert_eq!(installed("mended", name).venv(&["packages"]).code, 0, "{name}");
    }
}

#[test]
fn packages_for_another_system_are_one_finding() {
    for (name, ..) in PAIRS {
        let run = installed("mended", name).venv(&["packages", "--target", "debian:12"]);
        run.assert_fails(&["the environment was installed for", "needs Linux", "--platform"]);
        let errors = run.findings().into_iter().filter(|it| it["severity"] == "error");
        assert_eq!(errors.count(), 1, "{run:?}");
    }
    let run = installed("mended", PAIRS[0].0).venv(&["packages", "--target", "win_arm64"]);
    run.assert_fails(&["installed for amd64", "--platform win_arm64"]);
}

#[test]
fn a_venv_of_windows_is_found_by_its_directory_or_its_interpreter() {
    let scratch = Scratch::new();
    scratch.write("env/pyvenv.cfg", "home = C:\\Python311\r\nversion = 3.11.9\r\n");
    scratch.write("env/Scripts/python.exe", member("mended/windows_missing_dll", "pkg/FOO.DLL"));
    scratch.unpack("env/Lib/site-packages", &Zip::read(&fixture("broken/windows_missing_dll")));
    for path in ["env", "env/Scripts/python.exe"] {
        scratch.venv(&[path]).assert_fails(&["missing-library", "foo.dll"]);
    }
}

#[test]
fn a_directory_named_site_packages_is_not_taken_for_a_venv_above_it() {
    let (scratch, directory) = (Scratch::new(), "env/build/windows/site-packages");
    scratch
        .write("env/pyvenv.cfg", "version = 3.11.9\n")
        .write("env/lib/python3.11/site-packages/a.py", "");
    scratch.unpack(directory, &Zip::read(&fixture("broken/windows_missing_dll")));
    scratch.write(format!("{directory}/windows_missing_dll-1.0.dist-info/INSTALLER"), "pip\n");
    scratch.venv(&[directory]).assert_fails(&["missing-library", "foo.dll"]);
}

#[test]
fn a_conda_prefix_for_windows_may_have_been_made_on_another_host() {
    let scratch = Scratch::new();
    scratch.write("env/conda-meta/history", "").write("env/lib/python3.11/site-packages/a.py", "");
    scratch.write("env/python.exe", member("mended/windows_missing_dll", "pkg/FOO.DLL"));
    scratch.unpack("env/Lib/site-packages", &Zip::read(&fixture("broken/windows_missing_dll")));
    scratch.venv(&["env"]).assert_fails(&["missing-library", "foo.dll"]);
    scratch.write("env/Library/bin/foo.dll", member("mended/windows_missing_dll", "pkg/FOO.DLL"));
    assert_eq!(scratch.venv(&["env"]).code, 0);
}

#[test]
fn a_bare_binary_is_checked_for_its_own_system_and_no_other() {
    let scratch = Scratch::new();
    scratch.write("ext.pyd", member("broken/windows_missing_dll", "pkg/ext.pyd"));
    scratch.write("ext.so", member("broken/macos_homebrew_path", EXTENSION));
    for (file, (_, library, _)) in ["ext.pyd", "ext.so"].into_iter().zip(PAIRS) {
        scratch.check(&[file]).assert_fails(&["missing-library", library]);
        scratch.check(&[file, "--target", "debian:12"]).assert_refused("cannot be its target");
    }
}

#[test]
fn show_lists_the_libraries_and_diff_sees_a_new_fault() {
    for (name, library, _) in PAIRS {
        let [mended, broken] = ["mended", "broken"].map(|it| fixture(&format!("{it}/{name}")));
        let scratch = Scratch::new();
        assert!(scratch.run(&["show", &broken]).stdout.contains(library), "{name}");
        let worse = scratch.run(&["diff", &mended, &broken]);
        assert!(worse.code == 1 && worse.stdout.contains(library), "{worse:?}");
        assert_eq!(scratch.run(&["diff", &broken, &broken]).code, 0, "{name}");
    }
}

#[test]
fn coverage_checks_the_wheel_that_would_be_installed() {
    for (name, library, tag) in PAIRS {
        let (scratch, path) = (Scratch::new(), fixture(&format!("broken/{name}")));
        let (_, file) = path.rsplit_once('/').unwrap();
        scratch.write(format!("wheels/{file}"), Zip::read(&path).bytes());
        let run = scratch.run(&["coverage", "wheels", "-t", tag, "--python=3.11", "--format=json"]);
        let finding = &run.json()["findings"][0];
        assert!(run.code == 1 && text(&finding["message"]).contains(library), "{run:?}");
    }
}
