//! The tests of the command line. They are one binary because each binary costs a link.

mod harness;

mod bad_inputs;
mod batch;
mod config;
mod contents;
mod coverage;
mod diff;
mod explain;
mod fixtures;
mod formats;
mod inputs;
mod large_members;
mod recipes;
mod show;
mod snapshots;
mod venv;
