//! Whether a slice's pages have the hashes that its code signature lists.
//!
//! That is all that the kernel asks of an ad hoc signature. Certificates are not looked at.

use std::ops::Range;

use object::read::macho::{CodeDirectory, CodeSignature};
use object::{BigEndian, macho};
use ring::digest::{Digest, SHA256, digest};

const SMALL_PAGE: u64 = 4 << 10;
pub(super) const LARGE_PAGE: u64 = 16 << 10;
const HASH_BYTES: u64 = 32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Signature {
    #[default]
    Absent,
    /// It is not for arm64, is of a kind that current tools do not write, or was hashed in part.
    Unchecked,
    Valid,
    Malformed,
    /// Some page was changed after signing.
    Stale,
}

/// The bytes begin at the start of a page. Only a slice's last page may be short.
pub(super) fn hash_pages(bytes: &[u8], page_size: u64) -> impl Iterator<Item = Digest> {
    bytes.chunks(page_size as usize).map(|page| digest(&SHA256, page))
}

/// The signature comes last, so its page size must be guessed from its length.
pub(super) fn likely_page_size(at: &Range<u64>) -> u64 {
    let has_room = at.end - at.start >= at.start.div_ceil(SMALL_PAGE) * HASH_BYTES;
    if has_room { SMALL_PAGE } else { LARGE_PAGE }
}

/// A signature's list of SHA-256 hashes.
pub(super) struct Directory<'a> {
    listed: CodeDirectory<'a>,
    pub page_size: u64,
    /// The bytes before this offset are signed.
    pub limit: u64,
}

/// `offset` is the signature's own. The error is the verdict, where no page need be compared.
pub(super) fn directory(blob: &[u8], offset: u64) -> Result<Directory<'_>, Signature> {
    let mut verdict = Signature::Malformed;
    for blob in CodeSignature::parse(blob).map_err(|_| Signature::Malformed)?.blobs() {
        let listed = blob.and_then(|blob| blob.code_directory());
        let Some(listed) = listed.map_err(|_| Signature::Malformed)? else { continue };
        let header = listed.header();
        let page_size = 1u64.checked_shl(header.page_size.into()).unwrap_or(0);
        let is_usual = header.hash_type == macho::CS_HASHTYPE_SHA256
            && [SMALL_PAGE, LARGE_PAGE].contains(&page_size)
            && listed.scatter_offset().unwrap_or(0) == 0;
        if !is_usual {
            verdict = Signature::Unchecked;
        } else if listed.code_limit() > offset {
            return Err(Signature::Stale);
        } else {
            return Ok(Directory { listed, page_size, limit: listed.code_limit() });
        }
    }
    Err(verdict)
}

impl Directory<'_> {
    /// The hashes are those of the slice's first pages, and need not be all.
    pub fn judge(&self, hashes: &[Digest]) -> Signature {
        if hashes.len() > self.listed.header().n_code_slots.get(BigEndian) as usize {
            return Signature::Malformed;
        }
        for (hash, page) in hashes.iter().zip(0..) {
            match self.listed.code_hash(page) {
                Ok(listed) if listed == hash.as_ref() => {}
                Ok(_) => return Signature::Stale,
                Err(_) => return Signature::Malformed,
            }
        }
        Signature::Valid
    }
}
