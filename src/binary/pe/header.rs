//! The headers of a PE file, in their 32-bit and 64-bit forms.

use goblin::pe::data_directories::DataDirectory;
use goblin::pe::header::{CoffHeader, DosHeader, Header, SIZEOF_COFF_HEADER, SIZEOF_PE_MAGIC};
use goblin::pe::optional_header::{MAGIC_64, OptionalHeader};
use object::pe::ImageSectionHeader;

use crate::binary::source::records;

pub(super) struct Headers<'a> {
    pub file: CoffHeader,
    pub optional: OptionalHeader,
    pub sections: &'a [ImageSectionHeader],
}

impl Headers<'_> {
    /// goblin's `Header::parse` would refuse a damaged Rich header, which the loader never reads,
    /// and its `sections` would look for long names at the far end of the file.
    pub fn parse(head: &[u8]) -> Option<Headers<'_>> {
        let head = head.get(DosHeader::parse(head).ok()?.pe_pointer as usize..)?;
        let Header { coff_header: file, optional_header, .. } =
            Header::parse_without_dos(&with_known_tables(head)?).ok()?;
        let end = SIZEOF_PE_MAGIC + SIZEOF_COFF_HEADER + usize::from(file.size_of_optional_header);
        let sections = records(head.get(end..)?).get(..file.number_of_sections.into())?;
        Some(Headers { file, optional: optional_header?, sections })
    }

    /// Where one of the tables lies, if the file has it.
    pub fn table(&self, index: usize) -> Option<DataDirectory> {
        let (_, table) = self.optional.data_directories.data_directories[index]?;
        (table.virtual_address != 0).then_some(table)
    }
}

/// A header may count more tables than the 16 that exist. The loader ignores those, and goblin
/// would refuse the file.
fn with_known_tables(head: &[u8]) -> Option<Vec<u8>> {
    let optional = SIZEOF_PE_MAGIC + SIZEOF_COFF_HEADER;
    let is_64_bit = head.get(optional..)?.starts_with(&MAGIC_64.to_le_bytes());
    let mut head = head.to_vec();
    let count = head.get_mut(optional + if is_64_bit { 108 } else { 92 }..)?.first_chunk_mut()?;
    *count = u32::from_le_bytes(*count).min(16).to_le_bytes();
    Some(head)
}
