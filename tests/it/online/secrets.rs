//! Credentials go to their own server, and nowhere else.

use super::*;
use crate::harness::server::Reply;

pub const PASSWORD: &str = "hunter2";
/// Of `me:hunter2`.
pub const AUTHORIZATION: &str = "Basic bWU6aHVudGVyMg==";

pub fn with_password(url: &str) -> String {
    url.replace("://", &format!("://me:{PASSWORD}@"))
}

pub fn private(site: &Site) {
    site.server.behave(|request, reply| match request.headers.get("authorization") {
        Some(given) if given == AUTHORIZATION => reply,
        _ => Reply::status(401),
    });
}

#[test]
fn credentials_come_from_the_url_netrc_or_a_variable() {
    let site = Site::with(&[("1.0", good)]);
    private(&site);
    assert_trouble(&site.check("demo==1.0"), "401 Unauthorized; check the credentials");
    let index = with_password(&site.server.index());
    assert_eq!(Run::of(&mut site.command(&["check", "demo==1.0", "--index-url", &index])).code, 0);

    let line = format!("--index-url {}\ndemo==1.0", index.replace(PASSWORD, "${TOKEN}"));
    site.scratch.write("requirements.txt", line);
    let mut coverage =
        site.command(&[&["coverage", "requirements.txt"][..], &ON_CENTOS_7].concat());
    assert_eq!(Run::of(coverage.env("TOKEN", PASSWORD)).code, 0);

    site.scratch.write(".netrc", format!("machine 127.0.0.1 login me password {PASSWORD}"));
    site.check("demo==1.0").assert_clean();
}

#[test]
fn a_redirect_to_another_server_carries_no_credentials() {
    let (site, storage) = (Site::with(&[("1.0", good)]), Server::start());
    storage.publish(&file("1.0"), &good("1.0").bytes());
    let location = storage.url(&file("1.0"));
    site.server.serve_files(move |_| Reply::status(302).header("Location", &location));
    let index = with_password(&site.server.index());
    assert_eq!(Run::of(&mut site.command(&["check", "demo==1.0", "--index-url", &index])).code, 0);
    let authorization = |server: &Server| {
        Vec::from_iter(server.requests().iter().map(|it| it.headers.get("authorization").cloned()))
    };
    assert_eq!(authorization(&site.server), vec![Some(AUTHORIZATION.to_owned()); 2]);
    assert_eq!(authorization(&storage), [None]);
}

#[test]
fn no_output_holds_a_secret() {
    let site = Site::with(&[("1.0", good)]);
    site.server.publish(&file_for("1.0", "manylinux_2_18_x86_64"), &bad("1.0").bytes());
    let index = with_password(&site.server.index());
    let url = format!("{}?token={PASSWORD}", with_password(&site.server.url(&file("1.0"))));
    let malformed = format!("http://me:{PASSWORD}@[/simple");
    site.scratch.write("pins.txt", format!("-i {index}\ndemo==1.0"));
    site.scratch.write("url.txt", format!("demo @ {url}"));
    site.scratch.write("tree.txt", format!("git+{}", with_password("https://git.example")));
    site.scratch
        .write("links.txt", format!("-f {}\ndemo==1.0", with_password("ftp://files.example")));
    site.scratch.write("typo.txt", format!("demo = {url}"));
    site.scratch.write("bad.toml", format!("index-url = '{malformed}'"));
    site.scratch.write("include.txt", format!("-c {url}"));
    site.scratch.write("host.txt", format!("demo @ {}", with_password("https://files.example")));
    let named = format!("demo @ {url}");
    let on_ubuntu = ["-t", "ubuntu:16.04", "-p", "3.11", "-v"];
    for is_failing in [false, true] {
        if is_failing {
            site.server.behave(|_, _| Reply::status(401));
        }
        for arguments in [
            vec!["check", &url, "-v"],
            vec!["check", &malformed],
            vec!["check", "demo==1.0", "--index-url", &malformed],
            vec!["check", "demo==1.0", "--config", "bad.toml"],
            vec!["show", &url, "--format", "json"],
            vec!["diff", &url, "demo==2", "--index-url", &index],
            [&["coverage", "pins.txt"][..], &on_ubuntu].concat(),
            [&["coverage", "url.txt"][..], &on_ubuntu].concat(),
            [&["coverage", "tree.txt"][..], &on_ubuntu].concat(),
            [&["coverage", "links.txt", "--index-url", &index][..], &on_ubuntu].concat(),
            vec!["coverage", "typo.txt"],
            vec!["coverage", "include.txt"],
            vec!["coverage", "host.txt", "--format", "json"],
            vec!["coverage", &url],
            vec!["coverage", "pins.txt", "--python", &url],
            vec!["check", &named, "--format", "json"],
            vec!["check", &named, "--format", "sarif"],
            vec!["check", &url, "--with", &url],
            vec!["check", &url, "--target", &url],
            vec!["check", &url, "--config", &url],
            vec!["check", &url, "--baseline", &url],
            vec!["venv", &url],
            vec!["explain", &url],
            vec![&url],
        ] {
            for run in [Run::of(&mut site.command(&arguments)), site.scratch.run(&arguments)] {
                assert!(!format!("{run:?}").contains(PASSWORD), "{arguments:?}: {run:?}");
            }
        }
    }
    let requests = site.server.requests();
    assert!(requests.iter().any(|it| it.path.ends_with(PASSWORD)), "the query was never sent");
}

#[test]
fn an_error_does_not_hold_the_value_of_a_variable() {
    let run = Site::new().cover_with("demo==${TOKEN}", &[("TOKEN", PASSWORD)]);
    assert_trouble(&run, "`==${TOKEN}` is not a version constraint");
}
