//! `coverage --online` on lock files.

use super::*;
use crate::harness::server::sha256;
use crate::harness::testdata;

pub fn pylock(packages: &[(&str, &str, &[u8])]) -> String {
    let package = |(name, url, bytes): &(&str, &str, &[u8])| {
        let wheel = format!("{{url = '{url}', hashes = {{sha256 = '{}'}}}}", sha256(bytes));
        format!("[[packages]]\nname = '{name}'\nversion = '1.0'\nwheels = [{wheel}]\n")
    };
    format!("lock-version = '1.0'\n{}", String::from_iter(packages.iter().map(package)))
}

fn cover(site: &Site, lock: &str, more: &[&str]) -> Run {
    Run::of(site.command(&["coverage", lock]).args(ON_CENTOS_7).args(more))
}

#[test]
fn every_kind_of_lock_has_its_wheels_checked() {
    let site = Site::with(&[("1.0", bad)]);
    let (file, index, bytes) = (file("1.0"), site.server.index(), bad("1.0").bytes());
    let (url, hash) = (site.server.url(&file), sha256(&bytes));
    let uv = format!(
        "version = 1\nrequires-python = '>=3.11'\n\
         [[package]]\nname = 'app'\nsource.virtual = '.'\ndependencies = [{{name = 'demo'}}]\n\
         [[package]]\nname = 'demo'\nversion = '1.0'\nsource.registry = '{index}'\n\
         wheels = [{{url = '{url}', hash = 'sha256:{hash}'}}]"
    );
    let poetry = format!(
        "[[package]]\nname = 'demo'\nversion = '1.0'\nsource = {{type = 'legacy', url = '{index}'}}\n\
         files = [{{file = '{file}', hash = 'sha256:{hash}'}}]\n[metadata]\npython-versions = '^3.11'"
    );
    for (name, lock) in [
        ("pylock.toml", pylock(&[("demo", &url, &bytes)])),
        ("uv.lock", uv),
        ("poetry.lock", poetry),
    ] {
        site.scratch.write(name, &lock);
        let run = cover(&site, name, &["--format", "json"]);
        assert_eq!(
            (run.code, text(&run.json()["findings"][0]["code"])),
            (1, "missing-version"),
            "{name}"
        );
        site.scratch.write(name, lock.replace(&hash, &"0".repeat(64)));
        assert_trouble(&cover(&site, name, &[]), "SHA-256");
    }
}

#[test]
fn a_second_run_asks_nothing_and_says_the_same() {
    let site = Site::with(&[("1.0", bad)]);
    let lock = pylock(&[("demo", &site.server.url(&file("1.0")), &bad("1.0").bytes())]);
    site.scratch.write("pylock.toml", lock);
    for format in [&["--format", "json"][..], &["--format", "human"]] {
        let _ = std::fs::remove_dir_all(site.scratch.join(".cache"));
        let first = cover(&site, "pylock.toml", format);
        assert_eq!((first.code, site.server.requests().len()), (1, 1));
        assert_eq!((cover(&site, "pylock.toml", format), site.server.requests().len()), (first, 0));
    }
    // A kept result is for its own target and ignores alone.
    assert_eq!(cover(&site, "pylock.toml", &["--ignore", "missing-version"]).code, 0);
    assert_eq!(Run::of(&mut site.command(&["coverage", "pylock.toml", "-t", "rhel:8"])).code, 0);
    site.scratch.write("wheelabi.toml", "[severity]\nmissing-version = 'warning'");
    assert_eq!(cover(&site, "pylock.toml", &[]).code, 0);
    assert_eq!(cover(&site, "pylock.toml", &["--strict"]).code, 1);
}

#[test]
fn the_flag_stands_in_for_the_urls_of_a_lock() {
    let (site, locked) = (Site::with(&[("1.0", good)]), Server::start());
    site.scratch
        .write("pylock.toml", pylock(&[("demo", &locked.url(&file("1.0")), &good("1.0").bytes())]));
    let run = cover(&site, "pylock.toml", &["--index-url", &site.server.index(), "-f", "json"]);
    assert_eq!((run.json()["wheels_checked"].as_u64(), locked.connections()), (Some(1), 0));
}

#[test]
fn a_wheel_is_checked_beside_the_others_of_the_lock() {
    let site = Site::new();
    let directory = testdata("fixtures/with/companion_lacks_symbol");
    let path = std::fs::read_dir(directory).unwrap().next().unwrap().unwrap().path();
    let (name, engine) =
        (path.file_name().unwrap().to_str().unwrap(), std::fs::read(&path).unwrap());
    let demo = release("broken/companion_lacks_symbol", "1.0").bytes();
    site.server.publish(name, &engine);
    site.server.publish(&file("1.0"), &demo);
    let urls = [site.server.url(&file("1.0")), site.server.url(name)];
    let packages = [("demo", &*urls[0], &*demo), ("engine", &urls[1], &engine)];
    for (count, code) in [
        (1, "missing-library"),
        (2, "undefined-symbol"),
        (2, "undefined-symbol"),
        (1, "missing-library"),
    ] {
        site.scratch.write("pylock.toml", pylock(&packages[..count]));
        let report = cover(&site, "pylock.toml", &["--format", "json"]).json();
        assert_eq!(list(&report["findings"])[0]["code"], code);
    }
}
