//! Symbol versions: those a file defines, and those it needs from each library. Only ELF has them.

pub const INDEX_MASK: u16 = 0x7fff;
pub const HIDDEN: u16 = 0x8000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VersionNeed {
    pub library: String,
    pub name: String,
    pub weak: bool,
}

#[derive(Clone, Copy, Debug, Default)]
enum Slot {
    #[default]
    Unversioned,
    Defined(u32),
    Needed(u32),
}

#[derive(Debug, Default)]
pub struct Versions {
    /// In index order, without the entry that names the file itself.
    pub defined: Vec<String>,
    pub needs: Vec<VersionNeed>,
    pub has_definitions: bool,
    slots: Vec<Slot>,
}

impl Versions {
    pub fn define(&mut self, index: u16, name: String) {
        self.set(index, Slot::Defined(self.defined.len() as u32));
        self.defined.push(name);
    }

    pub fn need(&mut self, index: u16, need: VersionNeed) {
        self.set(index, Slot::Needed(self.needs.len() as u32));
        self.needs.push(need);
    }

    fn set(&mut self, index: u16, slot: Slot) {
        let index = usize::from(index & INDEX_MASK);
        self.slots.resize(self.slots.len().max(index + 1), Slot::Unversioned);
        self.slots[index] = slot;
    }

    /// glibc reads past its own list of versions for any other index.
    pub fn has_room_for(&self, index: u16) -> bool {
        usize::from(index & INDEX_MASK) < self.slots.len().max(2)
    }

    /// The version's name and, if it is a need, the library that it is needed from.
    pub fn get(&self, index: u16) -> (Option<&str>, Option<&str>) {
        match self.slots.get(usize::from(index & INDEX_MASK)) {
            Some(&Slot::Defined(at)) => (Some(&self.defined[at as usize]), None),
            Some(&Slot::Needed(at)) => {
                let need = &self.needs[at as usize];
                (Some(&need.name), Some(&need.library))
            }
            _ => (None, None),
        }
    }
}
