//! An HTTP URL that cannot be shown with its secrets.

use derive_more::{Debug, Display};
use percent_encoding::percent_decode_str;
use url::Url;

use super::settings::variable;
use crate::error::{Cause, invalid};

/// It is shown without its credentials, and without its query, which may hold a signature.
#[derive(Clone, Debug, Display, PartialEq, Eq, PartialOrd, Ord)]
#[display("{}{}", self.server(), _0.path())]
#[debug("{self}")]
pub struct Address(Url);

impl Address {
    /// Whether the text is meant as one, however badly it is written.
    pub fn is_meant(text: &str) -> bool {
        let scheme = text.split_once("://").map_or("", |(scheme, _)| scheme);
        scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https")
    }

    /// An error does not repeat the text, as nobody can tell where its password is.
    pub fn parse(text: &str) -> Result<Address, Cause> {
        if !Address::is_meant(text.trim()) {
            return Err(invalid!("the URL must begin with https:// or http://"));
        }
        Url::parse(text).map(Address).map_err(|error| invalid!("the URL is not valid: {error}"))
    }

    /// Where a link or a redirect leads. Credentials go along only to the same server.
    pub fn join(&self, reference: &str) -> Option<Address> {
        let mut joined = Address(self.0.join(reference).ok()?);
        if !matches!(joined.0.scheme(), "http" | "https") {
            return None;
        }
        if !joined.has_credentials() && joined.0.origin() == self.0.origin() {
            joined.set_credentials(self.0.username(), self.0.password());
        }
        Some(joined)
    }

    /// The page of a project, if this is an index.
    pub(super) fn project(&self, name: &str) -> Address {
        let mut url = self.0.clone();
        url.set_path(&format!("{}/{name}/", self.0.path().trim_end_matches('/')));
        Address(url)
    }

    fn set_credentials(&mut self, user: &str, password: Option<&str>) {
        // Only a URL without a host refuses these.
        let _ = (self.0.set_username(user), self.0.set_password(password));
    }

    /// Takes them from `{prefix}_{NAME}_USERNAME` and `_PASSWORD`, as uv and Poetry do.
    pub fn with_credentials_of(mut self, prefix: &str, name: &str) -> Address {
        let name = name.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let part = |part| Some(variable(&format!("{prefix}_{name}_{part}"))?.replace('%', "%25"));
        if self.0.password().is_none() {
            let user = part("USERNAME").unwrap_or_else(|| self.0.username().to_owned());
            self.set_credentials(&user, part("PASSWORD").as_deref());
        }
        self
    }

    pub(super) fn has_password(&self) -> bool {
        self.0.password().is_some()
    }

    fn has_credentials(&self) -> bool {
        !self.0.username().is_empty() || self.0.password().is_some()
    }

    /// `user:password`, as the `Authorization` header takes it.
    pub(super) fn credentials(&self) -> Option<Vec<u8>> {
        let pair = format!("{}:{}", self.0.username(), self.0.password().unwrap_or_default());
        self.has_credentials().then(|| percent_decode_str(&pair).collect())
    }

    /// What goes into the request.
    pub(super) fn requested(&self) -> String {
        let mut bare = self.clone();
        bare.set_credentials("", None);
        bare.0.set_fragment(None);
        bare.0.into()
    }

    /// The scheme, the host and the port.
    pub fn server(&self) -> String {
        self.0.origin().ascii_serialization()
    }

    pub(super) fn host(&self) -> &str {
        self.0.host_str().unwrap_or_default()
    }

    /// `host:port`, also where the port is the usual one.
    pub(super) fn host_and_port(&self) -> String {
        format!("{}:{}", self.host(), self.0.port_or_known_default().unwrap_or_default())
    }

    pub(super) fn is_encrypted(&self) -> bool {
        self.0.scheme() == "https"
    }

    pub(super) fn is_below(&self, other: &Address) -> bool {
        self.0.origin() == other.0.origin() && self.0.path().starts_with(other.0.path())
    }

    pub fn file_name(&self) -> String {
        let last = self.0.path().rsplit('/').next().unwrap_or_default();
        percent_decode_str(last).decode_utf8_lossy().into_owned()
    }

    pub(super) fn fragment(&self) -> &str {
        self.0.fragment().unwrap_or_default()
    }

    /// Where PEP 658 puts a file's metadata.
    pub(super) fn of_metadata(&self) -> Address {
        let mut url = self.0.clone();
        url.set_path(&format!("{}.metadata", self.0.path()));
        Address(url)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_not_shown_and_stay_with_their_server() {
        let index = Address::parse("https://me:p%40ss@index.example/simple?token=t").unwrap();
        assert_eq!(format!("{index:?}"), "https://index.example/simple");
        let credentials = |link| index.join(link).unwrap().credentials();
        assert_eq!(credentials("../a.whl").unwrap(), b"me:p@ss");
        assert_eq!(credentials("https://index.example/a.whl").unwrap(), b"me:p@ss");
        for other in ["//files.example/a", "http://index.example/a", "https://index.example:1/a"] {
            assert_eq!(credentials(other), None, "{other}");
        }
        assert!(index.join("file:///a.whl").is_none());
    }
}
