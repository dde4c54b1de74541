//! Bytes and paths: zip archives, directories and images.

mod beside;
mod blob;
mod bundle;
mod disk;
pub mod image;
mod largest_first;
mod locked;
mod memory;
mod native;
mod stream;
mod text_file;
mod tree;
mod zip;
mod zipped;

pub use beside::beside;
pub use blob::{Blob, ReadAt};
pub use bundle::Bundle;
pub use disk::{Disk, children, read_bounded, read_file};
pub use image::{Image, Keep};
pub use largest_first::largest_first;
pub use locked::locked;
pub use memory::{MemoryTree, Node};
pub use native::may_be_native;
pub use stream::{Stream, Watcher};
pub use text_file::{line_at, open_pipe, read_named_text, read_text, text_of};
pub use tree::{Entry, Tree, Unresolved, directory_at, resolve};
#[cfg(any(test, fuzzing))]
pub use zip::Deflated;
pub use zip::{Archive, Damage, MOST_BYTES_AT_ONCE, MOST_MEMBERS};
pub use zipped::Zipped;
