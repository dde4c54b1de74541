//! SHA-256 by ring, whose assembly beats portable code on processors without SHA instructions.

use ring::digest::{Digest, SHA256, digest};

pub fn sha256(bytes: &[u8]) -> Digest {
    digest(&SHA256, bytes)
}

pub fn hex(digest: impl AsRef<[u8]>) -> String {
    digest.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}
