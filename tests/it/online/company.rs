//! Proxies and private indexes. `tools/online` has what takes TLS.

use super::secrets::{AUTHORIZATION, PASSWORD, private, with_password};
use super::*;
use crate::harness::server::{Reply, sha256};

#[test]
fn plain_http_goes_through_a_proxy_without_a_tunnel() {
    let (site, proxy) = (Site::new(), Server::start());
    proxy.behave(|request, _| match request.headers.get("proxy-authorization") {
        Some(given) if given == AUTHORIZATION => Reply::ok(good("1.0").bytes()),
        _ => Reply::status(407),
    });
    let url = site.server.url(&file("1.0"));
    let check = |proxy: &str| Run::of(site.command(&["check", &url]).env("http_proxy", proxy));
    assert_trouble(&check(&proxy.host), "the proxy answered 407");
    assert_eq!(check(&with_password(&format!("http://{}", proxy.host))).code, 0);
    let request = proxy.requests().pop().unwrap();
    assert_eq!((&request.path, &request.headers["host"]), (&url, &site.server.host));
    assert_trouble(&check(&format!("socks5://{}", proxy.host)), "SOCKS is not supported");
    assert_eq!(site.server.connections(), 0);
}

#[test]
fn no_proxy_may_hold_spaces_ports_and_networks() {
    let (site, proxy) = (Site::with(&[("1.0", good)]), Server::start());
    let index = site.server.index();
    for exempt in ["localhost, 127.0.0.1", "a.example,127.0.0.0/8", &site.server.host] {
        let variables =
            [("PIP_INDEX_URL", &*index), ("PIP_PROXY", &proxy.host), ("NO_PROXY", exempt)];
        assert_eq!(site.cover_with("demo==1.0", &variables).code, 0);
    }
    assert_eq!(proxy.connections(), 0);
}

#[test]
fn netrc_completes_a_user_and_may_hold_a_port() {
    let site = Site::with(&[("1.0", good)]);
    private(&site);
    let index = site.server.index().replace("://", "://me@");
    let cover = || site.cover_with("demo==1.0", &[("PIP_INDEX_URL", &index)]);
    assert_trouble(&cover(), "a keyring or a credential helper is never asked");
    for start in [
        "machine 127.0.0.1",
        "machine mail.example port 587 login a password port\nmachine 127.0.0.1 port 80",
        &format!("machine {}", site.server.host),
        "default",
    ] {
        site.scratch.write(".netrc", format!("{start} login me password {PASSWORD}\n"));
        assert_eq!(cover().code, 0, "{start}");
    }
    site.scratch.write(".netrc", PASSWORD);
    let run =
        site.cover_with("demo==1.0", &[("PIP_INDEX_URL", &with_password(&site.server.index()))]);
    assert_eq!(
        (run.code, run.stderr.ends_with(".netrc cannot be read as a netrc file\n")),
        (0, true)
    );
}

#[test]
fn a_lock_finds_the_credentials_of_its_own_tool() {
    let site = Site::with(&[("1.0", good)]);
    private(&site);
    let (file, index, bytes) = (file("1.0"), site.server.index(), good("1.0").bytes());
    let poetry = format!(
        "[[package]]\nname = 'demo'\nversion = '1.0'\n\
         source = {{type = 'legacy', url = '{index}', reference = 'our-index'}}\n\
         files = [{{file = '{file}', hash = 'sha256:{}'}}]\n[metadata]\npython-versions = '^3.11'",
        sha256(&bytes)
    );
    site.scratch
        .write("a/poetry.lock", poetry)
        .write(
            "b/pylock.toml",
            locks::pylock(&[("demo", &site.server.url(&file), b"")]).replace(&sha256(b""), ""),
        )
        .write(
            "b/pyproject.toml",
            format!("[[tool.uv.index]]\nname = 'our-index'\nurl = '{index}'"),
        );
    for (lock, prefix) in [("a/poetry.lock", "POETRY_HTTP_BASIC"), ("b/pylock.toml", "UV_INDEX")] {
        let mut command = site.command(&["coverage", lock]);
        command
            .args(ON_CENTOS_7)
            .env_remove("UV_NO_CONFIG")
            .env("XDG_CONFIG_HOME", site.scratch.path());
        assert_trouble(&Run::of(&mut command), "401");
        command.env(format!("{prefix}_OUR_INDEX_USERNAME"), "me");
        assert_eq!(Run::of(command.env(format!("{prefix}_OUR_INDEX_PASSWORD"), PASSWORD)).code, 0);
    }
}
