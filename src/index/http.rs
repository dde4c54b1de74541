//! One GET request, with its redirects, credentials, time limits and retries.
//!
//! This is the only file that opens connections.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use async_lock::Semaphore;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ureq::http::{HeaderMap, StatusCode};

use super::agents::Agents;
use super::settings::InstallerSettings;
use super::{Address, Sources, locked};
use crate::error::{Cause, invalid};
use crate::text;

pub const MOST_CONNECTIONS: usize = 16;
const MOST_REDIRECTS: usize = 10;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// A reply that comes a few bytes at a time would otherwise never time out.
const LEAST_BYTES_PER_SECOND: u64 = 4 << 10;

/// Why a request brought nothing.
#[derive(Clone, Debug)]
pub enum Failure {
    /// With the pause that the server asks for.
    Status(StatusCode, Option<Duration>),
    /// Another try may go better.
    Transient(String),
    Permanent(String),
}

/// A [`Failure::Permanent`], worded as by `format!`.
macro_rules! permanent {
    ($($words:tt)*) => { $crate::index::http::Failure::Permanent(format!($($words)*)) };
}
pub(super) use permanent;

impl Failure {
    pub fn status(&self) -> Option<u16> {
        let Failure::Status(status, _) = self else { return None };
        Some(status.as_u16())
    }

    /// Some servers refuse a range where they should ignore it.
    pub fn refuses_range(&self) -> bool {
        matches!(self.status(), Some(400 | 405 | 416 | 501))
    }

    fn is_transient(&self) -> bool {
        matches!(self, Failure::Transient(_))
            || matches!(self.status(), Some(408 | 429 | 500 | 502..=504 | 520..=527))
    }
}

impl From<Failure> for Cause {
    fn from(failure: Failure) -> Cause {
        match failure {
            Failure::Status(status, _) if matches!(status.as_u16(), 401 | 403) => invalid!(
                "the server answered {status}; check the credentials in the index's URL or in netrc \
                 (a keyring or a credential helper is never asked)"
            ),
            Failure::Status(status, _) if status.as_u16() == 407 => invalid!(
                "the proxy answered {status}; put a user and password in its URL (NTLM and \
                 Kerberos are not supported)"
            ),
            Failure::Status(status, _) => invalid!("the server answered {status}"),
            Failure::Transient(cause) | Failure::Permanent(cause) => Cause::Invalid(cause),
        }
    }
}

impl From<Cause> for Failure {
    fn from(cause: Cause) -> Failure {
        Failure::Permanent(cause.to_string())
    }
}

/// For reading a reply.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        ureq::Error::from(error).into()
    }
}

impl From<ureq::Error> for Failure {
    fn from(error: ureq::Error) -> Failure {
        let insecure = |error: &dyn std::fmt::Display| {
            permanent!(
                "no secure connection: {error}; SSL_CERT_FILE can name the certificates to trust"
            )
        };
        match error {
            ureq::Error::Timeout(_) => Failure::Transient("the server timed out".to_owned()),
            ureq::Error::Rustls(error) => insecure(&error),
            ureq::Error::Io(error) => match error.get_ref() {
                Some(inner) if inner.is::<rustls::Error>() => insecure(inner),
                _ if error.kind() == io::ErrorKind::UnexpectedEof => {
                    Failure::Transient("the reply is cut short".to_owned())
                }
                _ => Failure::Transient(text::cause(&error)),
            },
            // Its text would repeat the query.
            ureq::Error::BadUri(_) => permanent!("the URL is not valid"),
            other => Failure::Transient(other.to_string()),
        }
    }
}

/// A reply with the status 200 or 206.
pub struct Reply<'a> {
    pub is_partial: bool,
    /// After redirects.
    pub address: Address,
    headers: HeaderMap,
    body: ureq::BodyReader<'static>,
    http: &'a Http,
    started: Instant,
    bytes: u64,
}

impl Reply<'_> {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}

impl Read for Reply<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let earned = Duration::from_secs(self.bytes / LEAST_BYTES_PER_SECOND);
        if self.started.elapsed() > 2 * self.http.settings.timeout + earned {
            return Err(io::Error::other("the server is too slow, and timed out"));
        }
        let length = self.body.read(buffer)?;
        self.bytes += length as u64;
        self.http.fetched.fetch_add(length as u64, Ordering::Relaxed);
        Ok(length)
    }
}

pub struct Http {
    pub settings: InstallerSettings,
    agents: Agents,
    /// Only those that the user names. Their credentials also serve for the files on their servers.
    indexes: Mutex<Vec<Address>>,
    trusted_hosts: Mutex<Vec<String>>,
    /// Servers that did not answer at all, so that the next 200 requests need not wait for them.
    given_up: Mutex<BTreeMap<String, Failure>>,
    connections: Semaphore,
    pub fetched: Arc<AtomicU64>,
}

impl Http {
    pub fn new(settings: InstallerSettings) -> Http {
        Http {
            settings,
            agents: Agents::default(),
            indexes: Mutex::default(),
            trusted_hosts: Mutex::default(),
            given_up: Mutex::default(),
            connections: Semaphore::new(MOST_CONNECTIONS),
            fetched: Arc::default(),
        }
    }

    /// Takes the credentials and the trusted hosts of settings or of a requirements file.
    pub fn adopt(&self, sources: &Sources) {
        locked(&self.indexes).extend(sources.addresses().cloned());
        locked(&self.trusted_hosts).extend_from_slice(&sources.trusted_hosts);
    }

    /// Whether its certificate goes unchecked. uv also takes a URL for a host, and `*`.
    fn is_trusted(&self, address: &Address) -> bool {
        locked(&self.trusted_hosts).iter().any(|entry| {
            let host = entry.rsplit("://").next().unwrap_or_default().trim_end_matches('/');
            ["*", address.host(), &address.host_and_port()].contains(&host.to_lowercase().as_str())
        })
    }

    /// `read` is called again after a transient failure, its own included.
    pub fn get<T>(
        &self,
        address: &Address,
        headers: &[(&str, &str)],
        mut read: impl FnMut(&mut Reply<'_>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let _permit = self.connections.acquire_blocking();
        let (mut tries, mut has_answered) = (0, false);
        loop {
            if let Some(failure) = locked(&self.given_up).get(&address.server()) {
                return Err(failure.clone());
            }
            let reply = self.follow(address, headers);
            has_answered |= !matches!(reply, Err(Failure::Transient(_)));
            let failure = match reply.and_then(|mut reply| read(&mut reply)) {
                Err(failure) if failure.is_transient() => failure,
                settled => return settled,
            };
            let pause = match failure {
                Failure::Status(_, Some(asked)) => asked,
                _ => LONGEST_PAUSE.min(FIRST_PAUSE * (1 << tries.min(10))),
            };
            tries += 1;
            let cause = Cause::from(failure);
            if pause > LONGEST_PAUSE {
                let seconds = pause.as_secs();
                return Err(permanent!("{cause}, and asks to wait {seconds} seconds"));
            }
            if tries > self.settings.retries {
                let failure = permanent!("{cause} ({})", text::count(tries, "try"));
                if !has_answered {
                    locked(&self.given_up).insert(address.server(), failure.clone());
                }
                return Err(failure);
            }
            std::thread::sleep(pause);
        }
    }

    /// Redirects are followed here, so that each server gets its own credentials and no others.
    fn follow(&self, first: &Address, headers: &[(&str, &str)]) -> Result<Reply<'_>, Failure> {
        let mut address = first.clone();
        for _ in 0..=MOST_REDIRECTS {
            let mut request =
                self.agents.request(&address, self.is_trusted(&address), &self.settings)?;
            for (name, value) in headers {
                request = request.header(*name, *value);
            }
            if let Some(credentials) = self.credentials(&address) {
                request = request.header("Authorization", basic(&credentials));
            }
            let (head, body) = request.call()?.into_parts();
            let header = |name: &str| head.headers.get(name).and_then(|it| it.to_str().ok());
            match head.status.as_u16() {
                status @ (200 | 206) => {
                    return Ok(Reply {
                        is_partial: status == 206,
                        address,
                        headers: head.headers,
                        body: body.into_reader(),
                        http: self,
                        started: Instant::now(),
                        bytes: 0,
                    });
                }
                301..=303 | 307 | 308 => address = redirected(&address, header("location"))?,
                _ => return Err(Failure::Status(head.status, retry_after(header("retry-after")))),
            }
        }
        Err(permanent!("the server redirects more than {MOST_REDIRECTS} times"))
    }

    fn credentials(&self, address: &Address) -> Option<Vec<u8>> {
        let indexes = locked(&self.indexes);
        let mut own = Vec::from_iter(indexes.iter().filter(|it| it.server() == address.server()));
        // One server may hold several indexes, each with a password of its own.
        own.sort_by_key(|index| !address.is_below(index));
        let mut given = [address].into_iter().chain(own.iter().copied());
        if let Some(complete) = given.clone().find(|it| it.has_password()) {
            return complete.credentials();
        }
        // As in pip, netrc comes before a user without a password.
        let (user, hosts) = (given.find_map(Address::credentials), &self.settings.netrc.hosts);
        let mut entry = hosts.get(&address.host_and_port()).or(hosts.get(address.host()));
        // Its `default` is not for whichever host a link or a redirect leads to, nor for a token.
        if let (None, Some(default)) = (entry, hosts.get("default"))
            && !own.is_empty()
            && user.as_ref().is_none_or(|user| *user == format!("{}:", default.login).as_bytes())
        {
            entry = Some(default);
        }
        entry.map(|entry| format!("{}:{}", entry.login, entry.password).into_bytes()).or(user)
    }
}

pub fn basic(credentials: &[u8]) -> String {
    format!("Basic {}", STANDARD.encode(credentials))
}

fn redirected(from: &Address, location: Option<&str>) -> Result<Address, Failure> {
    let to = location.and_then(|location| from.join(location));
    let to =
        to.ok_or_else(|| permanent!("the server redirects to something that is no HTTP URL"))?;
    if from.is_encrypted() && !to.is_encrypted() {
        return Err(permanent!("the server redirects to {to}, which is not encrypted"));
    }
    Ok(to)
}

/// The header holds seconds or a date.
fn retry_after(header: Option<&str>) -> Option<Duration> {
    if let Ok(seconds) = header?.trim().parse() {
        return Some(Duration::from_secs(seconds));
    }
    let date = httpdate::parse_http_date(header?).ok()?;
    Some(date.duration_since(SystemTime::now()).unwrap_or_default())
}
