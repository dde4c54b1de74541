//! The log on standard error, which an environment variable switches on.

use std::io::Write;

use crate::error::{Error, invalid};
use crate::text::Text;

const VARIABLE: &str = "WHEELABI_LOG";

pub(super) fn start() -> Result<(), Error> {
    let value = std::env::var(VARIABLE).unwrap_or_default();
    if value.is_empty() {
        return Ok(());
    }
    let unknown = |_| Error::usage(invalid!("{VARIABLE} is `{value}`; it takes `info` or `debug`"));
    // The HTTP client's own log would show passwords, so no other crate's is let through.
    env_logger::Builder::new()
        .filter_module(env!("CARGO_CRATE_NAME"), value.parse().map_err(unknown)?)
        .format(|out, record| writeln!(out, "log: {}", Text::new(record.args().to_string())))
        .init();
    Ok(())
}
