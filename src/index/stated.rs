//! The hashes and sizes that locks, requirements and pages state for one file.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::error::{Cause, invalid};
use crate::input::Blob;
use crate::text::{digest_of, hex};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hash {
    /// As Python's `hashlib` names it.
    pub algorithm: String,
    digest: String,
}

impl Hash {
    pub fn new(algorithm: &str, digest: &str) -> Hash {
        Hash { algorithm: algorithm.to_lowercase(), digest: digest.to_lowercase() }
    }

    /// From `sha256:HEX` or `sha256=HEX`.
    pub fn parse(text: &str) -> Option<Hash> {
        text.split_once([':', '=']).map(|(algorithm, digest)| Hash::new(algorithm, digest))
    }

    fn differs(&self, found: &str) -> Cause {
        let name = self.algorithm.to_uppercase().replace("SHA", "SHA-");
        invalid!("its {name} hash is {found}, and should be {}", self.digest)
    }
}

/// Statements only add up, so that none hides another.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stated {
    pub(super) sizes: BTreeSet<u64>,
    hashes: BTreeSet<Hash>,
    /// One of these must hold too. A requirements file does not say which is of which file.
    one_of: Vec<Hash>,
}

impl Stated {
    /// Some indexes write an empty hash, or a size of 0, for what they do not know.
    pub fn new(hashes: impl IntoIterator<Item = Hash>, size: Option<u64>) -> Stated {
        Stated {
            sizes: size.into_iter().filter(|&size| size > 0).collect(),
            hashes: hashes.into_iter().filter(|hash| !hash.digest.is_empty()).collect(),
            one_of: Vec::new(),
        }
    }

    /// From what follows the `#` of a URL, where `egg=` and the like may stand too.
    pub fn in_fragment(fragment: &str) -> Stated {
        let parts = fragment.split('&').filter(|it| it.starts_with("sha") || it.starts_with("md5"));
        Stated::new(parts.filter_map(Hash::parse), None)
    }

    pub fn and(mut self, other: &Stated) -> Stated {
        self.sizes.extend(&other.sizes);
        self.hashes.extend(other.hashes.iter().cloned());
        self.one_of.extend_from_slice(&other.one_of);
        self
    }

    /// Adds the `--hash` options of a requirement.
    pub fn limit_to(&mut self, allowed: &[Hash]) {
        if !allowed.iter().any(|hash| self.hashes.contains(hash)) {
            self.one_of = allowed.to_vec();
        }
    }

    pub fn has_hash(&self) -> bool {
        !self.hashes.is_empty() || !self.one_of.is_empty()
    }

    /// Compares the statements with each other.
    pub fn agree(&self) -> Result<(), Cause> {
        if let Some((one, other)) = self.sizes.iter().next_tuple() {
            return Err(invalid!("its size is stated both as {one} and as {other}"));
        }
        let mut neighbours = self.hashes.iter().tuple_windows();
        if let Some((one, other)) = neighbours.find(|(a, b)| a.algorithm == b.algorithm) {
            return Err(one.differs(&other.digest).within("what is stated of it disagrees"));
        }
        let is_ruled_out = |allowed: &Hash| {
            self.hashes.iter().any(|own| own.algorithm == allowed.algorithm && own != allowed)
        };
        if !self.one_of.is_empty() && self.one_of.iter().all(is_ruled_out) {
            return Err(invalid!("its stated hash is none of those allowed"));
        }
        Ok(())
    }

    pub(super) fn check_size(&self, size: u64) -> Result<(), Cause> {
        match self.sizes.iter().find(|&&stated| stated != size) {
            Some(stated) => Err(invalid!("its size is {size} bytes, and should be {stated}")),
            None => Ok(()),
        }
    }

    /// Compares the statements with a whole file. False if no hash could be compared.
    pub fn check(&self, file: &Blob) -> Result<bool, Cause> {
        let mut found = Vec::new();
        for kind in self.hashes.iter().chain(&self.one_of).unique_by(|hash| &hash.algorithm) {
            let digest = digest_of(&kind.algorithm, &mut file.reader())?;
            found.extend(digest.map(|digest| Hash::new(&kind.algorithm, &hex(digest))));
        }
        for (stated, found) in self.hashes.iter().cartesian_product(&found) {
            if stated.algorithm == found.algorithm && stated != found {
                return Err(stated.differs(&found.digest));
            }
        }
        if let Some(first) = self.one_of.first()
            && !self.one_of.iter().any(|allowed| found.contains(allowed))
        {
            let found = found.iter().find(|found| found.algorithm == first.algorithm);
            let cause = first.differs(found.map_or("unknown", |found| &found.digest));
            return Err(invalid!("{cause} or another that the requirement allows"));
        }
        self.check_size(file.size()).map(|()| !found.is_empty())
    }
}
