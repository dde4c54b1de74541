//! Hashes, by the names that Python's `hashlib` gives them. ring's assembly beats portable code on
//! processors without SHA instructions.

use std::io::{self, Read};

use ring::digest::{Algorithm, Context, Digest, SHA1_FOR_LEGACY_USE_ONLY, SHA256, SHA384, SHA512};

/// Shows some data to a hasher.
pub type Show<'a> = &'a mut dyn FnMut(&mut (dyn FnMut(&[u8]) + Send));

pub fn sha256(bytes: &[u8]) -> Digest {
    ring::digest::digest(&SHA256, bytes)
}

/// `None` for an algorithm that is not built in, and `show` is then not called.
pub fn digest(algorithm: &str, show: Show<'_>) -> Option<Vec<u8>> {
    Some(match algorithm {
        "sha256" => with_ring(&SHA256, show),
        "sha384" => with_ring(&SHA384, show),
        "sha512" => with_ring(&SHA512, show),
        "sha1" => with_ring(&SHA1_FOR_LEGACY_USE_ONLY, show),
        "md5" => with_crate::<md5::Md5>(show),
        "sha3_256" => with_crate::<sha3::Sha3_256>(show),
        "sha3_384" => with_crate::<sha3::Sha3_384>(show),
        "sha3_512" => with_crate::<sha3::Sha3_512>(show),
        "blake2b" => with_crate::<blake2::Blake2b512>(show),
        "blake2s" => with_crate::<blake2::Blake2s256>(show),
        _ => return None,
    })
}

/// As [`digest`], of all that a reader gives.
pub fn digest_of(algorithm: &str, data: &mut dyn Read) -> io::Result<Option<Vec<u8>>> {
    let (mut buffer, mut read) = (vec![0; 64 << 10], Ok(0));
    let found = digest(algorithm, &mut |hash| {
        loop {
            read = data.read(&mut buffer);
            let Ok(count @ 1..) = read else { break };
            hash(&buffer[..count]);
        }
    });
    read.map(|_| found)
}

fn with_ring(algorithm: &'static Algorithm, show: Show<'_>) -> Vec<u8> {
    let mut hasher = Context::new(algorithm);
    show(&mut |bytes| hasher.update(bytes));
    hasher.finish().as_ref().to_vec()
}

fn with_crate<D: sha3::Digest + Send>(show: Show<'_>) -> Vec<u8> {
    let mut hasher = D::new();
    show(&mut |bytes| hasher.update(bytes));
    hasher.finalize().to_vec()
}

pub fn hex(digest: impl AsRef<[u8]>) -> String {
    digest.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}
