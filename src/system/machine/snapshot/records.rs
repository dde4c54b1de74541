//! The records of a snapshot. They are types of their own, so that the format stays fixed while
//! the types in memory change. A field added here needs a default.

use std::collections::BTreeMap;
use std::io;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::binary::elf::{Dynamic, Elf, Header, Segment, Stack, Tls};
use crate::binary::{Budget, Content, ImportFlags, Symbols, SymbolsBuilder, VersionNeed};
use crate::input::Node;
use crate::system::machine::{Machine, Tunables};
use crate::text;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Record {
    Machine(Settings),
    Path(String, Kind),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Settings {
    page_size: Option<u64>,
    isa_level: Option<u8>,
    library_path: Option<String>,
    preload: Vec<String>,
    /// As `GLIBC_TUNABLES` spells those that bear on loading.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    tunables: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    #[serde(rename = "folder")]
    Directory,
    Link(String),
    File {
        content: StoredContent,
        base64: Option<String>,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum StoredContent {
    Elf(Box<StoredElf>),
    LinkText(String),
    Damaged(String),
    OverLimit(String),
    Unreadable(String),
    Other,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredElf {
    machine: u16,
    machine_flags: u32,
    os_abi: u8,
    /// The names of the facts that hold, from [`facts`].
    facts: Vec<String>,
    interpreter: Option<String>,
    /// Offset, address and alignment.
    segments: Vec<(u64, u64, u64)>,
    /// Size and alignment.
    tls: Option<(u64, u64)>,
    isa_level: u8,
    soname: Option<String>,
    needed: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    filters: Vec<String>,
    auxiliary: Vec<String>,
    rpath: Option<String>,
    runpath: Option<String>,
    symbols: StoredSymbols,
}

/// A version is named by its position among the defined ones, followed by the needed ones.
#[derive(Serialize, Deserialize)]
struct StoredSymbols {
    defined_versions: Option<Vec<String>>,
    /// Library, version, and whether the need is weak.
    needed_versions: Vec<(String, String, bool)>,
    /// Name, version, and the sum of 1 (weak), 2 (call only), 4 (copy) and 8 (initial exec).
    imports: Vec<(String, Option<u16>, u8)>,
    /// Version, whether it is hidden, and the names. Sorted names compress well.
    exports: Vec<(Option<u16>, bool, Vec<String>)>,
}

impl Settings {
    pub fn of(machine: &Machine) -> Settings {
        let Machine { page_size, isa_level, library_path, preload, .. } = machine.clone();
        let tunables = machine.tunables.spelled();
        Settings { page_size, isa_level, library_path, preload, tunables }
    }

    pub fn apply(self, machine: Machine) -> Machine {
        let Settings { page_size, isa_level, library_path, preload, tunables } = self;
        let tunables = Tunables::parse(&tunables);
        let page_size = page_size.filter(|size| size.is_power_of_two());
        Machine { page_size, isa_level, library_path, preload, tunables, ..machine }
    }
}

impl Kind {
    pub fn of(node: &Node) -> Kind {
        match node {
            Node::Directory => Kind::Directory,
            Node::Link(target) => Kind::Link(target.clone()),
            Node::File { content, bytes } => Kind::File {
                content: StoredContent::of(content),
                base64: bytes.as_ref().map(|bytes| BASE64.encode(bytes)),
            },
        }
    }

    pub fn into_node(self, budget: &Budget) -> io::Result<Node> {
        Ok(match self {
            Kind::Directory => Node::Directory,
            Kind::Link(target) => Node::Link(target),
            Kind::File { content, base64 } => {
                let bytes = base64.map(|text| BASE64.decode(text)).transpose();
                let bytes = bytes.map_err(io::Error::other)?.map(Into::into);
                Node::File { content: content.restore(budget)?, bytes }
            }
        })
    }
}

impl StoredContent {
    fn of(content: &Content) -> StoredContent {
        match content.clone() {
            Content::Elf(elf) => StoredContent::Elf(Box::new(StoredElf::of(&elf))),
            Content::LinkText(text) => StoredContent::LinkText(text),
            Content::Damaged(cause) => StoredContent::Damaged(cause),
            Content::OverLimit(cause) => StoredContent::OverLimit(cause),
            Content::Unreadable(cause) => StoredContent::Unreadable(cause),
            Content::MachO(_)
            | Content::Pe(_)
            | Content::WebAssembly
            | Content::Placeholder(_)
            | Content::Other => StoredContent::Other,
        }
    }

    fn restore(self, budget: &Budget) -> io::Result<Content> {
        Ok(match self {
            StoredContent::Elf(stored) => {
                let elf = stored.restore()?;
                budget.spend(elf.symbols.bytes_held()).map_err(io::Error::other)?;
                Content::Elf(elf.into())
            }
            StoredContent::LinkText(text) => Content::LinkText(text),
            StoredContent::Damaged(cause) => Content::Damaged(cause),
            StoredContent::OverLimit(cause) => Content::OverLimit(cause),
            StoredContent::Unreadable(cause) => Content::Unreadable(cause),
            StoredContent::Other => Content::Other,
        })
    }
}

fn facts(elf: &Elf) -> Vec<String> {
    let all = [
        ("64_bit", elf.header.is_64_bit),
        ("big_endian", elf.header.big_endian),
        ("fixed_address", elf.header.fixed_address),
        ("executable_stack", elf.stack == Stack::Executable),
        ("unmarked_stack", elf.stack == Stack::Unmarked),
        ("initial_exec_tls", elf.initial_exec_tls),
        ("irelative", elf.has_irelative),
        ("dynamic", elf.dynamic.present),
        ("bind_now", elf.dynamic.bind_now),
        ("no_open", elf.dynamic.no_open),
        ("no_default_folders", elf.dynamic.no_default_directories),
        ("pie", elf.dynamic.pie),
        ("debug", elf.dynamic.debug),
        ("relr", elf.dynamic.relr),
    ];
    all.into_iter().filter(|(_, holds)| *holds).map(|(name, _)| name.to_owned()).collect()
}

impl StoredElf {
    fn of(elf: &Elf) -> StoredElf {
        let Dynamic { soname, needed, filters, auxiliary, rpath, runpath, .. } =
            elf.dynamic.clone();
        StoredElf {
            machine: elf.header.machine,
            machine_flags: elf.header.flags,
            os_abi: elf.header.os_abi,
            facts: facts(elf),
            interpreter: elf.interpreter.clone(),
            segments: elf.segments.iter().map(|s| (s.offset, s.address, s.align)).collect(),
            tls: elf.tls.map(|tls| (tls.size, tls.align)),
            isa_level: elf.isa_level,
            soname,
            needed,
            filters,
            auxiliary,
            rpath,
            runpath,
            symbols: StoredSymbols::of(&elf.symbols),
        }
    }

    fn restore(self) -> io::Result<Elf> {
        let holds = |name: &str| self.facts.iter().any(|fact| fact == name);
        let segment = |(offset, address, align)| Segment { offset, address, align };
        Ok(Elf {
            header: Header {
                is_64_bit: holds("64_bit"),
                big_endian: holds("big_endian"),
                machine: self.machine,
                flags: self.machine_flags,
                os_abi: self.os_abi,
                fixed_address: holds("fixed_address"),
            },
            interpreter: self.interpreter,
            segments: self.segments.into_iter().map(segment).collect(),
            stack: match (holds("executable_stack"), holds("unmarked_stack")) {
                (true, _) => Stack::Executable,
                (_, true) => Stack::Unmarked,
                _ => Stack::Plain,
            },
            tls: self.tls.map(|(size, align)| Tls { size, align }),
            isa_level: self.isa_level,
            dynamic: Dynamic {
                present: holds("dynamic"),
                soname: self.soname,
                needed: self.needed,
                filters: self.filters,
                auxiliary: self.auxiliary,
                rpath: self.rpath,
                runpath: self.runpath,
                bind_now: holds("bind_now"),
                no_open: holds("no_open"),
                no_default_directories: holds("no_default_folders"),
                pie: holds("pie"),
                debug: holds("debug"),
                relr: holds("relr"),
            },
            symbols: self.symbols.restore()?,
            initial_exec_tls: holds("initial_exec_tls"),
            has_irelative: holds("irelative"),
            ..Elf::default()
        })
    }
}

impl StoredSymbols {
    fn of(symbols: &Symbols) -> StoredSymbols {
        let (defined, needs) = (symbols.defined_versions(), symbols.version_needs());
        let versions = (defined.into_iter().flatten().map(|name| (name.as_str(), None)))
            .chain(needs.iter().map(|need| (need.name.as_str(), Some(need.library.as_str()))));
        let mut positions = FxHashMap::default();
        for ((name, library), position) in versions.zip(0..=u16::MAX) {
            // A definition does not tell its library, though a copied one has a needed version.
            for key in [(name, library), (name, None)] {
                positions.entry(key).or_insert(position);
            }
        }
        let position =
            |name: Option<&str>, library: Option<&str>| positions.get(&(name?, library)).copied();

        let imports = symbols.imports().map(|import| {
            let ImportFlags { weak, call_only, copy, initial_exec } = import.flags;
            let bits = [initial_exec, copy, call_only, weak];
            let flags = bits.into_iter().fold(0, |sum, bit| sum * 2 + u8::from(bit));
            (text::decode(import.name).into(), position(import.version, import.library), flags)
        });
        let mut exports = BTreeMap::<_, Vec<String>>::new();
        for (name, definition) in symbols.exports(b"") {
            let group = (position(definition.version, None), definition.hidden);
            exports.entry(group).or_default().push(text::decode(name).into());
        }
        for names in exports.values_mut() {
            names.sort_unstable();
        }
        StoredSymbols {
            defined_versions: defined.map(<[String]>::to_vec),
            needed_versions: needs.iter().cloned().map(|n| (n.library, n.name, n.weak)).collect(),
            imports: imports.collect(),
            exports: exports.into_iter().map(|((at, hidden), names)| (at, hidden, names)).collect(),
        }
    }

    fn restore(self) -> io::Result<Symbols> {
        let need = |(library, name, weak)| VersionNeed { library, name, weak };
        let needs = self.needed_versions.into_iter().map(need).collect();
        let mut builder = SymbolsBuilder::new(self.defined_versions, needs);
        for (name, version, bits) in self.imports {
            let [weak, call_only, copy, initial_exec] = [1, 2, 4, 8].map(|bit| bits & bit != 0);
            let flags = ImportFlags { weak, call_only, copy, initial_exec };
            builder.import(&text::encode(&name), version, flags);
        }
        for (version, hidden, names) in self.exports {
            for name in &names {
                builder.export(&text::encode(name), version, hidden);
            }
        }
        builder.finish().map_err(io::Error::other)
    }
}
