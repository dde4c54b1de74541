//! The systems that code is checked against: described by the database, or real.

pub mod database;
pub mod ecosystem;
pub mod linux;
pub mod machine;
pub mod macos;
pub mod target;
pub mod windows;
