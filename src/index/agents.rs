//! The pools of connections, each with its proxy and its certificates.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use ureq::tls::{Certificate, ClientCert, PemItem, PrivateKey, RootCerts, TlsConfig, parse_pem};
use ureq::typestate::WithoutBody;
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{Connector, DefaultConnector};
use ureq::{Agent, Proxy, RequestBuilder};

use super::http::{Failure, MOST_CONNECTIONS, basic, permanent};
use super::proxy::{self, Forwarding};
use super::settings::InstallerSettings;
use super::{Address, locked};
use crate::input::{children, read_text};

/// Each is made when it is first needed, as reading the certificates takes longer than a run on
/// a local index.
#[derive(Default)]
pub struct Agents(Mutex<BTreeMap<Way, Result<Agent, Failure>>>);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Way {
    is_encrypted: bool,
    is_trusted: bool,
    proxy: Option<String>,
}

impl Agents {
    pub fn request(
        &self,
        address: &Address,
        is_trusted: bool,
        settings: &InstallerSettings,
    ) -> Result<RequestBuilder<WithoutBody>, Failure> {
        let (is_encrypted, proxy) = (address.is_encrypted(), proxy::choose(address, settings)?);
        let way = Way { is_encrypted, is_trusted, proxy: proxy.clone() };
        let agent =
            locked(&self.0).entry(way).or_insert_with_key(|it| agent(it, settings)).clone()?;
        let (Some(proxy), false) = (proxy, is_encrypted) else {
            return Ok(agent.get(address.requested()));
        };
        let proxy = Address::parse(&proxy).map_err(|_| proxy::unusable())?;
        let mut request = agent.get(format!("{}/{}", proxy.server(), address.requested()));
        if let Some(credentials) = proxy.credentials() {
            request = request.header("Proxy-Authorization", basic(&credentials));
        }
        Ok(request.header("Host", address.server().trim_start_matches("http://")))
    }
}

fn agent(way: &Way, settings: &InstallerSettings) -> Result<Agent, Failure> {
    let (mut roots, mut own) = (Vec::new(), None);
    if way.is_encrypted || way.proxy.as_ref().is_some_and(|it| it.starts_with("https")) {
        roots = of_system();
        for path in &settings.certificates {
            match children(path) {
                // A directory of authorities may hold other files too.
                Ok(files) => roots.extend(files.iter().flat_map(|file| in_file(file)).flatten()),
                Err(_) => roots.extend(in_file(path)?),
            }
        }
        own = settings.client_certificate.as_deref().map(client_certificate).transpose()?;
    }
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but cross-builds easily")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(provider)
        .disable_verification(way.is_trusted)
        .client_cert(own)
        .root_certs(RootCerts::new_with_certs(&roots));
    let tunnel = if way.is_encrypted { way.proxy.as_deref() } else { None };
    let timeout = Some(settings.timeout);
    let config = Agent::config_builder()
        .user_agent(concat!("wheelabi/", env!("CARGO_PKG_VERSION")))
        .proxy(tunnel.map(Proxy::new).transpose().map_err(|_| proxy::unusable())?)
        .tls_config(tls.build())
        .http_status_as_error(false)
        .max_redirects(0)
        .max_idle_connections(2 * MOST_CONNECTIONS)
        .max_idle_connections_per_host(MOST_CONNECTIONS)
        .timeout_connect(timeout)
        .timeout_send_request(timeout)
        .timeout_recv_response(timeout)
        .timeout_per_read(timeout);
    if way.is_encrypted || way.proxy.is_none() {
        return Ok(config.build().new_agent());
    }
    let connector = DefaultConnector::new().chain(Forwarding(()));
    Ok(Agent::with_parts(config.build(), connector, DefaultResolver::default()))
}

fn client_certificate(path: &Path) -> Result<ClientCert, Failure> {
    let chain = in_file(path)?;
    let key = PrivateKey::from_pem(read_text(path)?.as_bytes());
    let key = key.map_err(|_| permanent!("{} holds no unencrypted private key", path.display()))?;
    Ok(ClientCert::new_with_certs(&chain, key))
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
