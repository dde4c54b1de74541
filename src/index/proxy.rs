//! Which proxy a request takes, and plain HTTP through one.

use std::net::IpAddr;

use ipnet::IpNet;
use ureq::Error;
use ureq::unversioned::transport::{Buffers, ConnectionDetails, Connector, NextTimeout, Transport};

use super::Address;
use super::http::{Failure, permanent};
use super::settings::InstallerSettings;

pub fn choose(address: &Address, settings: &InstallerSettings) -> Result<Option<String>, Failure> {
    let proxy = if address.is_encrypted() { &settings.https_proxy } else { &settings.http_proxy };
    match proxy {
        None => Ok(None),
        Some(_) if settings.no_proxy.iter().any(|entry| exempts(entry, address)) => Ok(None),
        Some(proxy) if Address::is_meant(proxy) => Ok(Some(proxy.clone())),
        Some(proxy) if proxy.contains("://") => Err(unusable()),
        Some(proxy) => Ok(Some(format!("http://{proxy}"))),
    }
}

pub fn unusable() -> Failure {
    permanent!("the proxy must be an http:// or https:// URL; SOCKS is not supported")
}

/// An entry of `no_proxy` is `*`, an address, a network, or a domain with or without a port.
fn exempts(entry: &str, address: &Address) -> bool {
    if let Ok(host) = address.host().trim_matches(['[', ']']).parse::<IpAddr>()
        && (entry.parse() == Ok(host) || entry.parse().is_ok_and(|it: IpNet| it.contains(&host)))
    {
        return true;
    }
    let domain = format!(".{}", entry.trim_start_matches(['*', '.']).to_lowercase());
    let names = [format!(".{}", address.host()), format!(".{}", address.host_and_port())];
    entry == "*" || names.iter().any(|name| name.ends_with(&domain))
}

/// ureq tunnels all through `CONNECT`, which proxies allow only to port 443. Plain HTTP must be sent
/// as `GET http://host/path`. So ureq is asked for `PROXY/http://host/path`, and this drops the slash.
#[derive(Debug)]
pub struct Forwarding<T>(pub T);

impl<T: Transport> Connector<T> for Forwarding<()> {
    type Out = Forwarding<T>;

    fn connect(&self, _: &ConnectionDetails, open: Option<T>) -> Result<Option<Self::Out>, Error> {
        Ok(open.map(Forwarding))
    }
}

impl<T: Transport> Transport for Forwarding<T> {
    fn transmit_output(&mut self, mut amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        let output = &mut self.0.buffers().output()[..amount];
        if output.starts_with(b"GET /http://") {
            output.copy_within("GET /".len().., "GET ".len());
            amount -= 1;
        }
        self.0.transmit_output(amount, timeout)
    }

    fn buffers(&mut self) -> &mut dyn Buffers {
        self.0.buffers()
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        self.0.await_input(timeout)
    }

    fn is_open(&mut self) -> bool {
        self.0.is_open()
    }

    fn is_tls(&self) -> bool {
        self.0.is_tls()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_names_domains_ports_and_networks() {
        let exempting = |url, entries: &'static str| {
            let address = Address::parse(url).unwrap();
            Vec::from_iter(entries.split(' ').filter(|entry| exempts(entry, &address))).join(" ")
        };
        let all = "* corp.example .corp.example *.CORP.example a.corp.example:443";
        assert_eq!(exempting("https://a.corp.example", all), all);
        assert_eq!(exempting("https://a.corp.example", "orp.example a.corp a.corp.example:80"), "");
        let networks = "10.0.0.0/8 10.2.0.0/16 10.1.2.3 ::1 fd00::/8";
        assert_eq!(exempting("http://10.1.2.3:81", networks), "10.0.0.0/8 10.1.2.3");
        assert_eq!(exempting("http://[::1]", networks), "::1");
    }
}
