//! `wheelabi coverage`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::configured::{self, Configuring};
use super::network::Network;
use super::{Console, Plain, system_packages};
use crate::check::overrides::Ignore;
use crate::coverage::report::{Finding, Report};
use crate::coverage::{self, Request};
use crate::diagnostic::Severity;
use crate::error::{Error, invalid};
use crate::platform::{Part, Selection};
use crate::report::{SystemPackages, Verdict};
use crate::select::Python;
use crate::system::target::TargetSpec;
use crate::{check, render};

const EXAMPLES: &str = "\
Examples:
  wheelabi coverage uv.lock --target manylinux_2_28_aarch64 --python 3.12 --python 3.13t
  wheelabi coverage poetry.lock --target centos:7/ppc64le --target win_amd64 --main-only
  wheelabi coverage --online requirements.txt --target python:3.12-slim/arm64 --strict
  uv pip compile pyproject.toml | wheelabi coverage --online - --target debian:12
  wheelabi coverage wheelhouse/ --target alpine:3.20/aarch64 -v";

/// Find the dependencies that have no wheel for a platform, or one that will not load there
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A pylock.toml, uv.lock or poetry.lock, wheels or a directory of them, or pinned requirements
    /// files; `-` is standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A platform tag, a distribution (centos:7/aarch64), a known image (python:3.12-slim), `host`,
    /// or the path of a sysroot, image or snapshot; repeatable [default: manylinux_2_28 on x86_64 and aarch64]
    #[arg(short, long)]
    target: Vec<String>,
    /// A CPython, such as 3.12 or 3.13t; repeatable [default: taken from the input]
    #[arg(short, long, value_name = "VERSION")]
    python: Vec<Python>,
    /// Judge the main dependencies and this extra; repeatable [default: every extra and group]
    #[arg(long, value_name = "NAME")]
    extra: Vec<String>,
    /// Judge the main dependencies and this dependency group; repeatable
    #[arg(long, value_name = "NAME")]
    group: Vec<String>,
    /// Judge no extra and no dependency group
    #[arg(long, conflicts_with_all = ["extra", "group"])]
    main_only: bool,
    /// Do not check the native code of the chosen wheels
    #[arg(long)]
    no_check: bool,
    /// For that check, a library that users provide themselves, such as 'libcuda*'; repeatable
    #[arg(long, value_name = "SONAME-GLOB", conflicts_with = "no_check")]
    exclude: Vec<String>,
    /// A module that must import from the chosen wheels, or a program whose imports must work;
    /// repeatable
    #[arg(long = "import", value_name = "MODULE|FILE.py", conflicts_with = "no_check")]
    imports: Vec<String>,
    /// Print only the system packages to install on the target, one a line
    #[arg(long, conflicts_with_all = ["format", "no_check"])]
    system_packages: bool,
    /// Accept findings with this code, or only those whose package, library or symbol matches
    /// GLOB; repeatable
    #[arg(long, value_name = "CODE[:GLOB]", value_parser = Ignore::from_flag, help_heading = "What to accept")]
    ignore: Vec<Ignore>,
    /// Fail on warnings too, such as a package that must be built from source
    #[arg(long, help_heading = "What to accept")]
    strict: bool,
    #[command(flatten)]
    configuring: Configuring,
    #[command(flatten)]
    network: Network,
    /// The format of the report
    #[arg(short, long, value_enum, default_value_t, help_heading = "Output")]
    format: Plain,
}

pub fn run(arguments: Arguments, console: &mut Console) -> Result<Verdict, Error> {
    let extras = arguments.extra.iter().map(|name| Part::extra(name));
    let parts: Vec<Part> = extras.chain(arguments.group.iter().map(|it| Part::group(it))).collect();
    let is_narrowed = arguments.main_only || !parts.is_empty();
    if arguments.system_packages {
        let targets: Result<Vec<_>, _> =
            arguments.target.iter().map(|it| TargetSpec::parse(it)).collect();
        system_packages::require_package_manager(&targets?)?;
    }
    let config = arguments.configuring.open(console)?;
    let ignores = Vec::from_iter(arguments.ignore.iter().map(|ignore| &ignore.label));
    let request = Request {
        client: arguments.network.client(&arguments.paths[0], &config, console)?,
        accepted: format!("{:?}", (&config.text, ignores, &arguments.exclude)),
        strict: arguments.strict,
        paths: arguments.paths,
        targets: arguments.target,
        pythons: arguments.python,
        parts: if is_narrowed { Selection::Only(parts) } else { Selection::Every },
        check: !arguments.no_check,
        exclude: check::glob_set(&[&arguments.exclude[..], &config.exclude].concat())?,
        imports: arguments.imports.into_iter().chain(config.imports()).collect(),
        overrides: Arc::new(configured::overrides(&config, &arguments.ignore)),
    };
    console.start_progress(Some(1));
    let reports = coverage::survey(&request);
    console.stop_progress();
    let (reports, verbosity) = (reports?, console.verbosity);
    for message in reports.iter().flat_map(|report| report.unreadable_wheels()) {
        console.complain(message);
    }
    if arguments.system_packages {
        return print_system_packages(&reports, console);
    }
    match (arguments.format, &reports[..]) {
        (Plain::Human, _) => {
            for report in &reports {
                render::coverage::write(report, verbosity, console)?;
            }
        }
        (Plain::Json, [report]) => render::json::write(report, console)?,
        (Plain::Json, _) => render::json::write(BTreeMap::from([("results", &reports)]), console)?,
    }
    Ok(reports.iter().map(|report| report.verdict).max().unwrap_or(Verdict::Pass))
}

fn print_system_packages(reports: &[Report], console: &mut Console) -> Result<Verdict, Error> {
    let (mut lacking, mut remaining) = (Vec::new(), 0);
    for report in reports {
        if report.verdict == Verdict::Unreadable {
            return Ok(Verdict::Unreadable);
        }
        if report.could_fetch {
            let cause = invalid!("--system-packages needs the wheels; pass --online to fetch them");
            return Err(Error::usage(cause));
        }
        SystemPackages::merge(&mut lacking, &report.system_packages);
        let remains = |finding: &&Finding| match finding {
            Finding::Gap(gap) => gap.severity == Severity::Error,
            Finding::InWheel { finding, .. } => system_packages::remains(finding, &lacking),
        };
        remaining += report.findings.iter().filter(remains).count();
    }
    system_packages::print(&lacking, remaining, console)
}
