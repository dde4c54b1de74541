//! Bytes and paths: zip archives, directories and images.

mod bundle;
mod disk;
pub mod image;
mod memory;
mod stream;
mod tree;
mod zip;

pub use bundle::Bundle;
pub use disk::{Disk, Window, read_bounded, read_file};
pub use image::{Image, Keep};
pub use memory::{MemoryTree, Node};
pub use stream::Stream;
pub use tree::{Entry, Tree, Unresolved, resolve};
pub use zip::{Archive, MOST_MEMBERS, Reading};
