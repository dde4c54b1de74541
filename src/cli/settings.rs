//! The flags that say what an input is checked against.

use std::path::PathBuf;

use super::network::Network;
use crate::check::Settings;
use crate::error::Error;
use crate::system::linux::Variables;
use crate::system::target::TargetSpec;

#[derive(clap::Args)]
#[command(next_help_heading = "What to check against")]
pub struct Against {
    /// A platform tag, a distribution (centos:7), a known image (python:3.12-slim), `host`, or the
    /// path of a sysroot, image or snapshot; repeatable [default: a wheel's own tags; otherwise this machine]
    #[arg(short, long, value_name = "TARGET")]
    pub target: Vec<String>,
    /// The oldest distribution that you support, such as alpine:3.20. It replaces the floor of
    /// the tags of wheels for its C library; repeatable
    #[arg(long, value_name = "DISTRO")]
    pub oldest: Vec<String>,
    /// A wheel that supplies libraries or modules and is not judged itself; repeatable
    #[arg(long, value_name = "WHEEL")]
    pub with: Vec<PathBuf>,
    /// A library that users provide themselves, such as 'libcuda*'; repeatable
    #[arg(long, value_name = "SONAME-GLOB")]
    pub exclude: Vec<String>,
    /// A further module that must import, or a program whose imports must work; repeatable
    #[arg(long = "import", value_name = "MODULE|FILE.py")]
    pub imports: Vec<String>,
    /// The target's LD_LIBRARY_PATH; '' clears it [default: the machine's own]
    #[arg(long, value_name = "DIRECTORIES")]
    pub ld_library_path: Option<String>,
    /// The target's LD_PRELOAD; '' clears it [default: the machine's own]
    #[arg(long, value_name = "FILES")]
    pub ld_preload: Option<String>,
    #[command(flatten)]
    pub network: Network,
}

impl Against {
    pub fn settings(self) -> Result<Settings, Error> {
        let variables = Variables { library_path: self.ld_library_path, preload: self.ld_preload };
        let oldest = self.oldest.iter().map(|name| TargetSpec::parse_oldest(name));
        let oldest = oldest.collect::<Result<_, _>>().map_err(Error::usage)?;
        Ok(Settings {
            variables,
            oldest,
            imports: self.imports,
            ..Settings::new(&self.target, &self.with, &self.exclude)?
        })
    }
}
