//! The flags that allow connections.

use std::path::Path;
use std::sync::Arc;

use super::Console;
use super::config::Config;
use crate::error::{At, Error};
use crate::index::{Address, Client};

#[derive(clap::Args)]
#[command(next_help_heading = "Package index")]
pub struct Network {
    /// Fetch published wheels; without this, no connection is ever opened
    #[arg(long)]
    online: bool,
    /// The index to ask; repeatable [default: the key `index-url`, then uv's and pip's settings]
    // Not parsed by clap, whose errors would repeat a password.
    #[arg(long, value_name = "URL", requires = "online")]
    index_url: Vec<String>,
}

impl Network {
    /// `None` without `--online`. uv's settings are looked for beside `input`.
    pub fn client(
        &self,
        input: &Path,
        config: &Config,
        console: &Console,
    ) -> Result<Option<Arc<Client>>, Error> {
        if !self.online {
            return Ok(None);
        }
        let flagged = self.index_url.iter().map(|url| Address::parse(url).at("--index-url"));
        let client = Client::new(flagged.collect::<Result<_, _>>()?, &config.indexes, input)?;
        console.watch(&client);
        Ok(Some(client))
    }
}
