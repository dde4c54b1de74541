//! The file that is checked is the one that pip or uv takes. `tools/online` asks them for real.

use super::*;
use crate::harness::server::sha256;

const SDIST: &str = "demo-1.0.tar.gz";

fn wheel(version: &str) -> String {
    format!("wheel {}", file(version))
}

#[test]
fn an_sdist_has_its_requires_python() {
    let site = Site::new();
    site.server.publish_with(SDIST, b"", "data-requires-python='&gt;=3.13'");
    assert_nothing_installs(&site.cover("demo==1.0", &[]), "requires Python >=3.13");

    let (mut header, info) = (tar::Header::new_gnu(), b"Requires-Python: >=3.13\n");
    header.set_size(info.len() as u64);
    let mut sdist =
        tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), Default::default()));
    sdist.append_data(&mut header, "demo-1.0/PKG-INFO", &info[..]).unwrap();
    site.scratch.write(format!("dist/{SDIST}"), sdist.into_inner().unwrap().finish().unwrap());
    for requirements in ["--no-index\n-f dist\ndemo==1.0", "dist/demo-1.0.tar.gz"] {
        assert_nothing_installs(&site.cover(requirements, &[]), "requires Python >=3.13");
    }
    let directory =
        site.scratch.run(&["coverage", "dist", "-t", "centos:7", "-p", "3.11", "-f", "json"]);
    assert_nothing_installs(&directory, "requires Python >=3.13");
}

#[test]
fn a_local_version_outranks_a_better_tag_and_even_a_wheel() {
    let site = Site::with(&[("1.0", good)]);
    site.server.publish(&file_for("1.0+win", "win_amd64"), b"");
    assert_eq!(taken(&site.cover("demo==1.0", &[])), wheel("1.0"));
    let local = file_for("1.0+cpu", "manylinux_2_12_x86_64");
    site.server.publish(&local, b"");
    assert_eq!(taken(&site.cover("demo==1.0", &["--no-check"])), format!("wheel {local}"));
    site.server.publish("demo-1.0+gpu.tar.gz", b"");
    assert_eq!(taken(&site.cover("demo==1.0", &[])), "source demo-1.0+gpu.tar.gz");
    for requirements in ["--prefer-binary\ndemo==1.0", "demo==1.0\ndemo==1.0+cpu"] {
        assert_eq!(taken(&site.cover(requirements, &["--no-check"])), format!("wheel {local}"));
    }
}

#[test]
fn a_yanked_wheel_is_taken_where_nothing_else_fits() {
    let (site, bytes) = (Site::new(), good("1.0").bytes());
    site.server.publish_with(&file("1.0"), &bytes, "data-yanked='why'");
    site.server.publish(&file_for("1.0", "win_amd64"), b"");
    let run = site.cover("demo==1.0", &[]);
    assert_eq!((taken(&run), run.stdout.contains("demo 1.0 was yanked")), (wheel("1.0"), true));
    site.server.publish(SDIST, b"");
    assert_eq!(taken(&site.cover("demo==1.0", &[])), format!("source {SDIST}"));
    let by_hash = format!("demo==1.0 --hash=sha256:{}", sha256(&bytes));
    assert_eq!(taken(&site.cover(&by_hash, &[])), wheel("1.0"));
    let by_uv = site.cover_with("demo==1.0", &[("UV_DEFAULT_INDEX", &site.server.index())]);
    assert_eq!(taken(&by_uv), wheel("1.0"));
}

#[test]
fn uv_stops_at_the_first_index_and_pip_asks_all() {
    let (site, older) = (Site::with(&[("1.0", good)]), Site::with(&[("0.9", good)]));
    let (main, extra) = (site.server.index(), older.server.index());
    let uv = [("UV_DEFAULT_INDEX", &*main), ("UV_INDEX", &extra)];
    assert_nothing_installs(&site.cover_with("demo==1.0", &uv), "uv asks no index after");
    let in_file = format!("--extra-index-url {extra}\ndemo==1.0");
    assert_nothing_installs(&site.cover_with(&in_file, &uv[..1]), "no demo==1.0, only 0.9");
    for variables in [
        &[uv[0], uv[1], ("UV_INDEX_STRATEGY", "unsafe-best-match")][..],
        &[("PIP_INDEX_URL", &main), ("PIP_EXTRA_INDEX_URL", &extra)],
    ] {
        assert_eq!(taken(&site.cover_with("demo==1.0", variables)), wheel("1.0"));
    }
}

#[test]
fn of_two_files_with_one_name_the_extra_index_gives_its_own() {
    let (site, extra) = (Site::with(&[("1.0", good)]), Site::with(&[("1.0", bad)]));
    let both = format!("--extra-index-url {}\ndemo==1.0", extra.server.index());
    let run = site.cover(&both, &[]);
    assert_eq!((run.code, run.stdout.contains("different files under one name")), (1, true));
    let by_hash = format!("{both} --hash=sha256:{}", sha256(&good("1.0").bytes()));
    assert_eq!(site.cover(&by_hash, &[]).code, 0);
}

#[test]
fn to_pip_an_index_url_drops_the_extra_indexes_before_it() {
    let (site, empty) = (Site::with(&[("1.0", good)]), Server::start());
    let (extra, main) =
        (format!("--extra-index-url {}", site.server.index()), format!("-i {}", empty.index()));
    let cover = |options: &str, variables: &[_]| {
        site.cover_with(&format!("{options}\ndemo==1.0"), variables)
    };
    assert_nothing_installs(&cover(&format!("{extra}\n{main}"), &[]), "is listed at");
    let index = site.server.index();
    assert_nothing_installs(&cover(&main, &[("PIP_EXTRA_INDEX_URL", &*index)]), "is listed at");
    assert_eq!(cover(&format!("{main}\n{extra}"), &[]).code, 0);
    assert_eq!(cover(&format!("{extra} {main}"), &[]).code, 0);
    assert_eq!(cover(&main, &[("UV_INDEX", &index)]).code, 0);
    // Without a main index, nobody knows what the installer would find.
    assert_trouble(&site.cover_with(&format!("{extra}\ndemo==2"), &[]), "the index has no demo==2");
}

#[test]
fn no_index_and_find_links_may_be_settings() {
    let site = Site::with(&[("1.0", bad)]);
    let index = site.server.index();
    site.scratch.write(format!("house/{}", file("1.0")), good("1.0").bytes());
    let no_index = [("PIP_INDEX_URL", &*index), ("PIP_NO_INDEX", "1"), ("PIP_FIND_LINKS", "house")];
    assert_nothing_installs(&site.cover_with("demo==1.0", &no_index[..2]), "--no-index leaves no");
    assert_eq!(site.cover_with("demo==1.0", &no_index).code, 0);
    site.scratch.write("etc/uv.toml", "[pip]\nno-index = true\nfind-links = ['../house']");
    assert_eq!(site.cover_with("demo==1.0", &[("UV_CONFIG_FILE", "etc/uv.toml")]).code, 0);
    site.scratch.write("etc/offline.txt", "--no-index\n-f ../house\ndemo==1.0");
    assert_eq!(
        site.scratch.run(&["coverage", "etc/offline.txt", "-t", "python:3.11-slim"]).code,
        0
    );
    assert_eq!(site.server.connections(), 0);
    // pip prefers the index's copy, and uv the directory's.
    assert_eq!(site.cover_with("-f house\ndemo==1.0", &no_index[..1]).code, 1);
    assert_eq!(site.cover_with("-f house\ndemo==1.0", &[("UV_DEFAULT_INDEX", &index)]).code, 0);
}

#[test]
fn a_later_choice_of_format_overrides_an_earlier() {
    let site = Site::with(&[("1.0", good)]);
    site.server.publish(SDIST, b"");
    for (options, status) in [
        ("--no-binary :all:\n--no-binary :none:", "wheel"),
        ("--no-binary demo,:none:", "wheel"),
        ("--no-binary demo\n--only-binary :all:", "wheel"),
        ("--no-binary Demo\n--only-binary demo", "wheel"),
        ("--only-binary :all:\n--no-binary demo", "source"),
        ("--only-binary demo\n--no-binary :all:", "source"),
    ] {
        let run = site.cover(&format!("{options}\ndemo==1.0"), &[]);
        assert!(taken(&run).starts_with(status), "{options}");
    }
    let uv = [("UV_DEFAULT_INDEX", &*site.server.index())];
    let undone = "--no-binary :all:\n--no-binary :none:\ndemo==1.0";
    assert_eq!(taken(&site.cover_with(undone, &uv)), format!("source {SDIST}"));
    let variables = [("PIP_INDEX_URL", &*site.server.index()), ("PIP_NO_BINARY", ":all:")];
    assert_eq!(taken(&site.cover_with("demo==1.0", &variables)), format!("source {SDIST}"));
}

#[test]
fn constraints_pin_and_bound_but_install_nothing() {
    let site = Site::with(&[("1.0", good), ("2.0", good)]);
    let pins = "other==3\ndemo==1.0; python_version < '3.12'\ndemo==2.0; python_version >= '3.12'";
    site.scratch.write("pins.txt", pins);
    site.server.publish("pins.txt", pins.as_bytes());
    for constraints in ["pins.txt", &site.server.url("pins.txt")] {
        let report = site.cover(&format!("-c {constraints}\ndemo"), &[]).json();
        let cells = list(&report["packages"]).iter().map(|row| text(&row["coverage"][0]["status"]));
        assert_eq!(Vec::from_iter(cells), ["wheel", "not-needed"]);
        assert_eq!(report["packages"][0]["version"], "1.0");
    }
    site.scratch.write("pins.txt", "demo==1.0");
    let variables = [("PIP_INDEX_URL", &*site.server.index()), ("PIP_CONSTRAINT", "pins.txt")];
    assert_eq!(taken(&site.cover_with("demo", &variables)), wheel("1.0"));
    for (requirements, reason) in
        [("-c pins.txt\ndemo==2.0", "demo==1.0"), ("demo==1.0\ndemo>1", "demo>1")]
    {
        assert_nothing_installs(
            &site.cover(requirements, &[]),
            &format!("another line asks for {reason}"),
        );
    }
    assert_trouble(&site.cover("demo\ndemo==1.0; os_name == 'nt'", &[]), "demo is not pinned");
}

#[test]
fn variables_stand_anywhere() {
    let site = Site::with(&[("1.0", good)]);
    site.scratch.write("sub/more.txt", "demo==${VERSION}");
    let variables = [("INDEX", &*site.server.index()), ("SUB", "sub"), ("VERSION", "1.0")];
    assert_eq!(
        taken(&site.cover_with("-i ${INDEX}\n-r ${SUB}/more.txt", &variables)),
        wheel("1.0")
    );
}

#[test]
fn a_path_starts_where_the_installer_runs() {
    let (site, name) = (Site::new(), file("1.0"));
    site.scratch.write(&name, bad("1.0").bytes());
    for line in [
        format!("{name}[fast]"),
        format!("./{name}[fast];os_name=='posix'"),
        format!("demo[fast] @ file:{name} ; os_name == 'posix'"),
        format!("demo==1.0\n{name}"),
    ] {
        site.scratch.write("sub/more.txt", &line);
        assert_eq!(taken(&site.cover("-r sub/more.txt", &[])), format!("broken {name}"), "{line}");
    }
    site.scratch.write("sub/app/pyproject.toml", "").write("sub/more.txt", "-e app[dev]");
    assert_nothing_installs(&site.cover("-r sub/more.txt", &[]), "./app is not there");
    assert_eq!(taken(&site.cover("-e sub/app[dev]", &[])), "local -");
    for absent in ["./gone", "app @ file:///gone", "gone-1.0-py3-none-any.whl", "gone-1.0.tar.gz"] {
        assert_nothing_installs(&site.cover(absent, &[]), "is not there");
    }
}
