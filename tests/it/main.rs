//! The tests of the command line. They are one binary because each binary costs a link.

mod harness;

mod advice;
mod bad_inputs;
mod batch;
mod config;
mod contents;
mod coverage;
mod deployments;
mod diff;
mod explain;
mod false_alarms;
mod fixtures;
mod formats;
mod forms;
mod imports;
mod inputs;
mod large_members;
mod layers;
mod log;
mod macos;
mod manual;
mod modules;
mod online;
mod other_systems;
mod own_files;
mod release;
mod release_output;
mod show;
mod silent_passes;
mod snapshots;
mod systems;
mod unreadable;
mod venv;
mod windows;
