//! Requirements files.

use super::*;
use crate::harness::server::sha256;

/// `NAME STATUS` for each package.
fn statuses(run: &Run) -> Vec<String> {
    let line = |row: &serde_json::Value| {
        format!("{} {}", text(&row["name"]), text(&row["coverage"][0]["status"]))
    };
    list(&run.json()["packages"]).iter().map(line).collect()
}

#[test]
fn pins_are_read_however_they_are_written() {
    let site = Site::with(&[("1.0", bad), ("2.0", good)]);
    let (hash, other) = (sha256(&bad("1.0").bytes()), "0".repeat(64));
    site.scratch
        .write("base/more.txt", "-r ../requirements.txt\n-r last.txt")
        .write("base/last.txt", "demo==1.0");
    for requirements in [
        "demo==1.0",
        "\u{feff}# pins\r\n\r\n  Demo[fast] == 1  # why\r\n",
        "demo===1.0 ; sys_platform == 'linux'",
        "demo>=1,==1.0\ndemo",
        "--only-final :all:\n--all-releases demo\n--no-require-h\ndemo==1.0 -C a=b",
        "--pre\n-r base/more.txt",
        &format!(
            "demo==1.0 \\\n    --hash=sha256:{other} \\\n    --hash sha256:{hash}\n    # via app\n"
        ),
        &format!("demo @ {}#sha256={hash} ; os_name == 'posix'", site.server.url(&file("1.0"))),
        &site.server.url(&file("1.0")),
    ] {
        let run = site.cover(requirements, &[]);
        assert_eq!(
            (run.code, statuses(&run)),
            (1, vec!["demo broken".to_owned()]),
            "{requirements}"
        );
    }
}

#[test]
fn what_has_no_wheel_here_is_told_apart() {
    let site = Site::with(&[("1.0", good)]);
    site.server.publish("demo-1.0.tar.gz", b"");
    let requirements =
        "demo==1.0\nabsent==1; os_name == 'nt'\n-e .\ntool @ git+https://git.example/tool@v1";
    let expected = ["tool source", "demo wheel", ". local", "absent not-needed"];
    assert_eq!(statuses(&site.cover(requirements, &[])), expected);
    let from_source = "--no-binary demo\ndemo==1.0";
    assert_eq!(statuses(&site.cover(from_source, &[])), ["demo source"]);
    assert_eq!(
        (site.cover(from_source, &[]).code, site.cover(from_source, &["--strict"]).code),
        (0, 1)
    );
}

#[test]
fn a_dependency_that_is_not_pinned_is_named() {
    let site = Site::new();
    let requires = "Requires-Dist: left-out\nRequires-Dist: optional; extra == 'all'\n";
    site.server.publish(
        &file("1.0"),
        &good("1.0").edit_text("/METADATA", |it| format!("{it}{requires}")).bytes(),
    );
    let report = site.cover("demo==1.0", &[]).json();
    assert!(text(&report["notes"][0]).ends_with("adds them): left-out"), "{report}");
}

#[test]
fn what_cannot_be_followed_is_refused() {
    let site = Site::with(&[("1.0", good)]);
    for (requirements, cause) in [
        ("demo>=1\nother==1.*", "demo and other are not pinned with ==; run `uv pip compile"),
        ("demo==1.0\ndemo=1.0 beta", "line 2: "),
        ("demo==1.0\n--frobnicate", "line 2: --frobnicate is no option"),
        ("-r absent.txt", "line 1: absent.txt: "),
        ("--pre", "it names no package"),
        ("demo==1.0 --hash=md5:00", "--hash takes sha256:"),
        ("demo==1.0 --hash=sha256:00", "has one of its hashes"),
        ("demo==1.0 --hash=sha256:00\ndemo --hash=sha256:11", "the lines for demo share no hash"),
        (&format!("demo==1.0 --hash=sha256:{}", "0".repeat(64)), "has one of its hashes"),
    ] {
        assert_trouble(&site.cover(requirements, &[]), cause);
    }
}

#[test]
fn images_macos_and_windows_are_targets() {
    let site = Site::with(&[("1.0", bad)]);
    for platform in ["win_amd64", "macosx_11_0_arm64"] {
        site.server.publish(&file_for("1.0", platform), &good("1.0").bytes());
    }
    site.scratch.write("requirements.txt", "demo==1.0");
    // The wheels for macOS and Windows hold an ELF file.
    for (target, status) in
        [("python:3.11-slim", "wheel"), ("win_amd64", "broken"), ("macosx_14_0_arm64", "broken")]
    {
        let run =
            site.run(&["coverage", "requirements.txt", "-t", target, "-p", "3.11", "-f", "json"]);
        assert_eq!(statuses(&run), [format!("demo {status}")], "{target}");
        assert_eq!(run.json()["wheels_checked"], 1);
    }
}
