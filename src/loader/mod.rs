//! Models of dynamic loaders. They do no I/O, make no guesses and word nothing.
//!
//! Each fills in the same [`Process`]. Where a real loader stops at the first fault, a model goes
//! on and records them all.

mod linux;
mod object;
mod process;

pub use linux::{Loader, binds, entry_to, expand, misfit, smallest_failing_page};
pub use object::{Body, Files, Object, PythonExports, is_python_name};
pub use process::{Assumption, Failure, Fault, Loaded, Misfit, Opening, Process, Refusal, Via};
