//! Servers that are cut off, slow, busy or lying, and the cache.

use super::*;
use crate::harness::server::{Reply, sha256};
use crate::harness::zip::STORED;

const DATA_BYTES: usize = 4 << 20;

/// The broken wheel, behind data that no check reads.
fn large() -> Vec<u8> {
    behind_data(bad("1.0"))
}

pub fn behind_data(wheel: Zip) -> Vec<u8> {
    let wheel = wheel.with("pkg/data.bin", vec![7; DATA_BYTES]);
    let mut wheel = wheel.edit("data.bin", |member| member.method = STORED).recorded();
    wheel.members.rotate_right(1);
    wheel.bytes()
}

#[track_caller]
fn assert_is_too_new(run: Run) {
    let note =
        "note: the hashes of 1 wheel were not checked; `check --verify` fetches every byte\n";
    Run { stderr: run.stderr.replace(note, ""), ..run }.assert_fails(&["GLIBC_2.25"]);
}

fn site() -> Site {
    let site = Site::new();
    site.server.publish(&file("1.0"), &large());
    site
}

#[test]
fn ranges_spare_what_is_not_read_and_the_cache_spares_the_rest() {
    let site = site();
    assert_is_too_new(site.check("demo==1.0"));
    assert!(site.server.sent() < DATA_BYTES / 8, "{}", site.server.sent());
    site.server.requests();
    assert_is_too_new(site.check("demo==1.0"));
    // The page, and the end of the file, to see that it is still the same.
    assert_eq!(site.server.requests().len(), 2);
    assert_eq!(site.run(&["check", "demo==1.0", "--verify"]).code, 1);
    assert!(site.server.sent() > DATA_BYTES);
}

#[test]
fn a_damaged_or_unusable_cache_changes_nothing() {
    let site = site();
    let first = site.cover("demo==1.0", &[]);
    let directory =
        std::fs::read_dir(site.scratch.join(".cache")).unwrap().next().unwrap().unwrap();
    let entries = Vec::from_iter(std::fs::read_dir(directory.path()).unwrap());
    assert_eq!((entries.len(), first.code), (3, 1), "the blocks, their end and the result");
    for entry in entries {
        let path = entry.unwrap().path();
        let mut bytes = std::fs::read(&path).unwrap();
        let last = bytes.len() - 30;
        bytes[last] ^= 1;
        std::fs::write(path, bytes).unwrap();
    }
    assert_eq!(site.cover("demo==1.0", &[]), first);
    std::fs::remove_dir_all(site.scratch.join(".cache")).unwrap();
    site.scratch.write(".cache", "a file");
    assert_eq!(site.cover("demo==1.0", &[]), first);
}

#[test]
fn runs_may_share_the_cache() {
    let site = site();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_is_too_new(site.check("demo==1.0")));
        }
    });
    assert_is_too_new(site.check("demo==1.0"));
}

#[test]
fn without_ranges_the_file_is_downloaded_once_and_held_to_its_hash() {
    let honest = site();
    honest.server.serve_files(|_| Reply::ok(large()));
    honest.check("demo==1.0").assert_fails(&["GLIBC_2.25"]);
    assert_eq!(honest.server.requests().len(), 2);

    let lying = site();
    lying.server.serve_files(|_| Reply::ok(good("1.0").bytes()));
    for _ in 0..2 {
        lying.check("demo==1.0").assert_refused(&format!("should be {}", sha256(&large())));
        assert_trouble(&lying.cover("demo==1.0", &[]), "SHA-256");
    }
}

#[test]
fn damage_in_transit_is_not_blamed_on_the_wheel() {
    let site = site();
    site.server.serve_files(|mut reply| {
        if let Some(at) = memchr::memmem::find(&reply.body, b"pkg/ext.so") {
            reply.body[at + 200] ^= 0x55;
        }
        reply
    });
    site.check("demo==1.0").assert_refused("SHA-256");
}

#[test]
fn a_cut_reply_is_taken_up_again() {
    let site = site();
    site.server.serve_files(|reply| Reply { cut_at: Some(40_000), ..reply });
    assert_is_too_new(site.check("demo==1.0"));
}

#[test]
fn a_server_that_fails_is_never_a_pass() {
    type Conduct = fn(Reply) -> Reply;
    let conducts: [(Conduct, &str); 8] = [
        (|reply| Reply { cut_at: Some(100), ..reply }, "the reply is cut short (2 tries)"),
        (|_| Reply::status(503), "503 Service Unavailable (2 tries)"),
        (|_| Reply::status(404), "404 Not Found"),
        (|_| Reply::status(429).header("Retry-After", 86400), "asks to wait 86400 seconds"),
        (|reply| reply.header("Content-Range", "bytes 5-9/100"), "another range"),
        (|reply| reply.header("Content-Encoding", "gzip"), "encodes the file"),
        (|_| Reply::status(302).header("Location", "again.whl"), "redirects more than 10 times"),
        (|_| Reply::ok("<html>Please log in</html>"), "SHA-256"),
    ];
    for (conduct, cause) in conducts {
        let site = Site::with(&[("1.0", good)]);
        site.server.serve_files(conduct);
        site.check("demo==1.0").assert_refused(cause);
        assert_trouble(&site.cover("demo==1.0", &[]), cause);
    }
}

#[test]
fn a_file_must_keep_its_size() {
    let site = site();
    let mut size = large().len();
    site.server.serve_files(move |reply| {
        size += 1;
        let range = reply.headers["Content-Range"].split('/').next().unwrap().to_owned();
        reply.header("Content-Range", format!("{range}/{size}"))
    });
    site.check("demo==1.0").assert_refused("gave its size as");
}

#[test]
fn a_server_that_stalls_times_out() {
    let site = Site::with(&[("1.0", good)]);
    site.server.serve_files(|reply| Reply { cut_at: Some(10), stalls: true, ..reply });
    let mut command = site.command(&["check", &site.server.url(&file("1.0"))]);
    assert_trouble(&Run::of(command.env("UV_HTTP_TIMEOUT", "0.2")), "timed out");
}

#[test]
fn a_busy_server_is_asked_again() {
    let site = Site::with(&[("1.0", good)]);
    let mut is_busy = false;
    site.server.behave(move |_, reply| {
        is_busy = !is_busy;
        if is_busy { Reply::status(429).header("Retry-After", 0) } else { reply }
    });
    site.check("demo==1.0").assert_clean();
    assert_eq!(site.server.requests().len(), 4);
}

#[test]
fn a_page_may_be_json_and_must_be_a_page() {
    let site = Site::with(&[("1.0", good)]);
    let page = |kind: &'static str, body: String| {
        site.server.behave(move |request, reply| match request.path.starts_with("/simple") {
            true => Reply::ok(body.as_str()).header("Content-Type", kind),
            false => reply,
        });
        site.check("demo==1.0")
    };
    let (json, file) = ("application/vnd.pypi.simple.v1+json", file("1.0"));
    page(json, format!(r#"{{"files": [{{"filename": "{file}", "url": "/files/{file}"}}]}}"#))
        .assert_clean();
    page(json, r#"{"files": ["#.into()).assert_refused("not the page of an index");
    page("image/png", String::new()).assert_refused("not the page of an index");
    page("text/html", "<h1>Welcome</h1>".into()).assert_refused("no file of demo is listed");
}

#[test]
fn a_proxy_is_used_unless_the_host_is_exempt() {
    let (site, proxy) = (Site::with(&[("1.0", good)]), Server::start());
    let check = |exempt: &str| {
        let mut command = site.command(&["check", &site.server.url(&file("1.0"))]);
        Run::of(command.env("http_proxy", format!("http://{}", proxy.host)).env("no_proxy", exempt))
    };
    assert_eq!((check("other.example").code, site.server.connections()), (2, 0));
    assert!(proxy.requests()[0].path.contains(&site.server.host));
    assert_eq!((check("127.0.0.1").code, proxy.requests().len()), (0, 0));
}
