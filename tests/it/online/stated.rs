//! Hashes and sizes, and bytes that turn out stale.

use sha2::{Digest, Sha512};

use super::servers::behind_data;
use super::*;
use crate::harness::server::{Reply, sha256};

fn cover_lock(site: &Site, wheel: &str) -> Run {
    let package = format!("[[packages]]\nname = 'demo'\nwheels = [{{{wheel}}}]");
    site.scratch.write("pylock.toml", format!("lock-version = '1.0'\n{package}"));
    Run::of(site.command(&["coverage", "pylock.toml"]).args(ON_CENTOS_7))
}

#[test]
fn all_that_a_lock_states_is_held_to_the_bytes() {
    let (site, bytes) = (Site::with(&[("1.0", good)]), good("1.0").bytes());
    site.scratch.write(file("1.0"), &bytes);
    let (url, size) = (site.server.url(&file("1.0")), bytes.len());
    let sha512: String = Sha512::digest(&bytes).iter().map(|byte| format!("{byte:02X}")).collect();
    let right = format!("sha256 = '{}'", sha256(&bytes));
    for place in [format!("url = '{url}'"), format!("path = '{}'", file("1.0"))] {
        let cover = |size, more| {
            cover_lock(&site, &format!("{place}, size = {size}, hashes = {{{right}, {more}}}"))
        };
        let sha512 = format!("sha512 = '{sha512}'");
        assert_eq!(cover(size, &*sha512).code, 0);
        assert_trouble(&cover(7, &sha512), &format!("its size is {size} bytes, and should be 7"));
        for (wrong, name) in
            [("sha384 = '0'", "SHA-384"), ("md5 = '0'", "MD5"), ("blake2b = '0'", "BLAKE2B")]
        {
            assert_trouble(&cover(size, wrong), &format!("its {name} hash is "));
        }
    }
    let in_url = format!("url = '{url}#sha256=00', hashes = {{{right}}}");
    assert_trouble(&cover_lock(&site, &in_url), "what is stated of it disagrees");
}

#[test]
fn so_is_all_that_a_requirement_or_a_page_states() {
    let (site, name) = (Site::with(&[("1.0", good)]), file("1.0"));
    site.scratch.write(&name, good("1.0").bytes());
    let (url, hash) = (site.server.url(&name), sha256(&good("1.0").bytes()));
    for (requirement, cause) in [
        ("demo==1.0 --hash=sha512:00".to_owned(), "its SHA-512 hash is"),
        (format!("demo @ {url} --hash=sha256:00"), "its SHA-256 hash is"),
        (format!("{url}#sha256={hash} --hash=sha256:00"), "none of those allowed"),
        (format!("{url}#sha1=00"), "its SHA-1 hash is"),
        (format!("./{name} --hash=sha256:00"), "its SHA-256 hash is"),
    ] {
        assert_trouble(&site.cover(&requirement, &[]), cause);
    }
    for (fields, cause) in [
        (format!(r#""url": "{url}", "size": 7"#), "and should be 7"),
        (format!(r#""url": "{url}#sha256=00", "hashes": {{"sha256": "{hash}"}}"#), "disagrees"),
    ] {
        let page = format!(r#"{{"files": [{{"filename": "{name}", {fields}}}]}}"#);
        site.server.behave(move |request, reply| match request.path.starts_with("/simple") {
            true => Reply::ok(page.as_str()).header("Content-Type", "application/json"),
            false => reply,
        });
        site.check("demo==1.0").assert_refused(cause);
    }
}

#[test]
fn the_summary_says_when_a_hash_was_not_checked() {
    let (site, bytes) = (Site::new(), behind_data(good("1.0")));
    site.server.publish(&file("1.0"), &bytes);
    let (url, hash, size) = (site.server.url(&file("1.0")), sha256(&bytes), bytes.len());
    let wheel = format!("url = '{url}', size = {size}, hashes.sha256 = '{hash}'");
    let first = cover_lock(&site, &wheel);
    assert!(first.stdout.contains("but not the hashes of 1 wheel, as only parts"), "{first:?}");
    site.server.requests();
    assert_eq!((cover_lock(&site, &wheel), site.server.requests().len()), (first, 0));

    assert_eq!(site.cover("demo==1.0", &[]).json()["hashes_unchecked"], 1);
    assert!(site.check("demo==1.0").stderr.contains("the hashes of 1 wheel were not checked"));
    assert_eq!(site.run(&["check", "demo==1.0", "--verify"]).stderr, "");
    assert_eq!(site.cover("demo==1.0", &[]).json()["hashes_unchecked"], 0);
}

#[test]
fn a_verdict_does_not_outlive_stale_bytes() {
    let (stale, current) = (behind_data(good("1.0")), behind_data(bad("1.0")));
    for is_verified in [false, true] {
        let site = Site::new();
        site.server.publish(&file("1.0"), &stale);
        let url = format!("{}#sha256={}", site.server.url(&file("1.0")), sha256(&current));
        assert_eq!(site.cover(&url, &[]).code, 0);
        if is_verified {
            assert_trouble(&site.run(&["check", &url, "--verify"]), "SHA-256");
        }
        site.server.publish(&file("1.0"), &current);
        for _ in 0..2 {
            assert_eq!((site.cover(&url, &[]).code, site.check(&url).code), (1, 1));
        }
    }
}
