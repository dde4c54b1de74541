//! The pools of connections, each with its proxy and its certificates.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use ureq::tls::{Certificate, PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::{Agent, Proxy};

use super::Address;
use super::http::{Failure, MOST_CONNECTIONS, permanent};
use super::settings::{InstallerSettings, variable};
use crate::input::read_text;

/// One for each scheme, with and without a proxy. Each is made when it is first needed, as
/// reading the certificates takes longer than a run on a local index.
#[derive(Default)]
pub struct Agents([[OnceLock<Result<Agent, Failure>>; 2]; 2]);

impl Agents {
    pub fn get(&self, address: &Address, settings: &InstallerSettings) -> Result<&Agent, Failure> {
        let proxy = proxy_for(address, settings);
        let place = &self.0[usize::from(address.is_encrypted())][usize::from(proxy.is_some())];
        let agent = place.get_or_init(|| agent(address.is_encrypted(), proxy, settings));
        agent.as_ref().map_err(Failure::clone)
    }
}

/// The crate's own choice would send plain HTTP through `HTTPS_PROXY`, which installers do not.
fn proxy_for(address: &Address, settings: &InstallerSettings) -> Option<String> {
    let server = address.server().parse().ok()?;
    if Proxy::try_from_env().is_some_and(|proxy| proxy.is_no_proxy(&server)) {
        return None;
    }
    let own = if address.is_encrypted() { "https_proxy" } else { "http_proxy" };
    let in_either_case = |name: &str| variable(name).or_else(|| variable(&name.to_uppercase()));
    settings.proxy.clone().or_else(|| in_either_case(own)).or_else(|| in_either_case("all_proxy"))
}

fn agent(
    is_encrypted: bool,
    proxy: Option<String>,
    settings: &InstallerSettings,
) -> Result<Agent, Failure> {
    let unusable = || permanent!("the proxy must be an http:// or https:// URL");
    if proxy.as_ref().is_some_and(|proxy| proxy.contains("://") && !Address::is_meant(proxy)) {
        return Err(unusable());
    }
    let mut roots = Vec::new();
    if is_encrypted || proxy.as_ref().is_some_and(|it| it.starts_with("https")) {
        roots = of_system();
        for path in &settings.certificates {
            roots.extend(in_file(path)?);
        }
    }
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but cross-builds easily")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(provider)
        .root_certs(RootCerts::new_with_certs(&roots));
    let timeout = Some(settings.timeout);
    let config = Agent::config_builder()
        .user_agent(concat!("wheelabi/", env!("CARGO_PKG_VERSION")))
        .proxy(proxy.as_deref().map(Proxy::new).transpose().map_err(|_| unusable())?)
        .tls_config(tls.build())
        .http_status_as_error(false)
        .max_redirects(0)
        .max_idle_connections(2 * MOST_CONNECTIONS)
        .max_idle_connections_per_host(MOST_CONNECTIONS)
        .timeout_connect(timeout)
        .timeout_send_request(timeout)
        .timeout_recv_response(timeout)
        .timeout_per_read(timeout);
    Ok(config.build().new_agent())
}

#[cfg(not(target_os = "macos"))]
fn of_system() -> Vec<Certificate<'static>> {
    let found = rustls_native_certs::load_native_certs().certs;
    found.iter().map(|der| Certificate::from_der(der).to_owned()).collect()
}

/// The keychain takes Apple's frameworks, which a cross-build cannot link.
#[cfg(target_os = "macos")]
fn of_system() -> Vec<Certificate<'static>> {
    in_file(Path::new("/etc/ssl/cert.pem")).unwrap_or_default()
}

fn in_file(path: &Path) -> Result<Vec<Certificate<'static>>, Failure> {
    let name = path.display();
    let text = read_text(path)
        .map_err(|cause| permanent!("the certificates in {name} cannot be read: {cause}"))?;
    let items = parse_pem(text.as_bytes()).map_while(Result::ok);
    let certificates = items.filter_map(|item| match item {
        PemItem::Certificate(certificate) => Some(certificate),
        _ => None,
    });
    Ok(certificates.collect())
}
