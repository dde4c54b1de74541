//! The index through which a file's definitions are looked up.

/// One definition of a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Definition<'a> {
    pub version: Option<&'a str>,
    /// `f@V` rather than `f@@V`.
    pub hidden: bool,
    /// It has the library's first version, which unversioned references take even if hidden.
    pub first_version: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Export {
    pub hash: u32,
    pub name: u32,
    pub version: u16,
}

/// Exports grouped by hash. Built from the hashes in the file, it touches no name.
#[derive(Debug, Default)]
pub struct Exports {
    starts: Vec<u32>,
    entries: Vec<Export>,
}

impl Exports {
    pub fn new(unordered: &[Export]) -> Exports {
        let buckets = unordered.len().next_power_of_two();
        let mut starts = vec![0u32; buckets + 1];
        for export in unordered {
            starts[bucket(export.hash, buckets)] += 1;
        }
        for index in 1..=buckets {
            starts[index] += starts[index - 1];
        }
        let mut entries = vec![Export::default(); unordered.len()];
        for export in unordered.iter().rev() {
            let start = &mut starts[bucket(export.hash, buckets)];
            *start -= 1;
            entries[*start as usize] = *export;
        }
        Exports { starts, entries }
    }

    pub fn with_hash(&self, hash: u32) -> impl Iterator<Item = &Export> {
        let range = match self.starts.len() {
            0 => 0..0,
            length => {
                let at = bucket(hash, length - 1);
                self.starts[at] as usize..self.starts[at + 1] as usize
            }
        };
        self.entries[range].iter().filter(move |export| export.hash == hash)
    }

    pub fn all(&self) -> &[Export] {
        &self.entries
    }

    /// The size of the fullest bucket, which bounds the cost of a lookup.
    pub fn longest_run(&self) -> u32 {
        self.starts.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap_or(0)
    }
}

fn bucket(hash: u32, buckets: usize) -> usize {
    // Multiplying spreads the GNU hash, whose low bits follow the name's last letters.
    let mixed = hash.wrapping_mul(0x9e37_79b1);
    ((u64::from(mixed) * buckets as u64) >> 32) as usize
}
