//! The messages with which a loader refuses a file as such, each with its cause and its fixes.

use std::hash::{Hash, Hasher};

use crate::diagnostic::Code;

#[derive(Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The loader's own words.
    pub text: &'static str,
    pub code: Code,
    pub cause: &'static str,
    pub installer: &'static str,
    pub publisher: &'static str,
}

impl Hash for Refusal {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
}

impl Refusal {
    const fn saying(self, text: &'static str) -> Refusal {
        Refusal { text, ..self }
    }
}

const ASK: &str = "install another release or build it from source, and tell its publisher";
const REINSTALL: &str = "reinstall the package on the machine that runs it, with the Python that \
    runs it (`pip install --force-reinstall --no-cache-dir`)";
const DYNAMIC_TLS: &str = "compile without -ftls-model=initial-exec (mimalloc: local dynamic TLS; \
    jemalloc: --disable-initial-exec-tls)";
const REPAIR_AGAIN: &str =
    "repair again with a current patchelf, and strip before patching, never after";

const STATIC_TLS: Refusal = Refusal {
    text: "cannot allocate memory in static TLS block",
    code: Code::StaticTls,
    cause: "the file uses initial-exec TLS, which draws on a small reserve that the whole process \
        shares; it needs too much, or earlier imports used the reserve up",
    installer: "import this package first, or load the file at start-up with LD_PRELOAD",
    publisher: DYNAMIC_TLS,
};

const MISALIGNED: Refusal = Refusal {
    text: "ELF load command address/offset not page-aligned",
    code: Code::PageAlignment,
    cause: "a segment's address and file offset disagree at this kernel's page size: the file was \
        linked for smaller pages (`getconf PAGESIZE` prints the size), or strip or patchelf \
        damaged it after linking",
    installer: "reinstall it without stripping it; if it still fails, install another release or \
        build it from source",
    publisher: "link with -Wl,-z,max-page-size=65536; strip before patching, never after",
};

const FOREIGN: Refusal = Refusal {
    text: "wrong ELF class: ELFCLASS32",
    code: Code::WrongArchitecture,
    cause: "the file is 32-bit, and the process is 64-bit",
    installer: "reinstall it with the Python that runs it; for a system library, install the build \
        for this architecture and look at LD_LIBRARY_PATH",
    publisher: "build from a clean tree with the target's compiler, bundled libraries too",
};

const OTHER_BYTE_ORDER: Refusal =
    Refusal { cause: "the file is for an architecture of the other byte order", ..FOREIGN };

const DAMAGED: Refusal = Refusal {
    text: "ELF load command past end of file",
    code: Code::DamagedFile,
    cause: "the file is damaged: it was cut short, or a tool edited it wrongly after linking",
    installer: REINSTALL,
    publisher: REPAIR_AGAIN,
};

const NOT_A_LIBRARY: Refusal = Refusal {
    text: "cannot dynamically load executable",
    code: Code::UnloadableFile,
    cause: "the file is loaded as a library, but was not linked as one",
    installer: ASK,
    publisher: "link it with -shared, and without -pie",
};

const OTHER_SYSTEM: Refusal = Refusal {
    text: "ELF file OS ABI invalid",
    code: Code::UnloadableFile,
    cause: "the file is marked as for another operating system, or for a newer loader",
    installer: REINSTALL,
    publisher: "build from a clean tree, in a manylinux image",
};

const NOT_MAPPED: Refusal = Refusal {
    text: "failed to map segment from shared object",
    code: Code::BrokenEnvironment,
    cause: "the kernel refused to map the file: its file system is mounted noexec, a security \
        policy forbids it, or the process is out of address space",
    installer: "move the environment (or TMPDIR) off noexec mounts, and look at `ulimit -v` and \
        the audit log",
    publisher: "nothing, unless the package unpacks libraries into a temporary directory",
};

const TEXT_RELOCATIONS: Refusal = Refusal {
    text: "cannot restore segment prot after reloc",
    code: Code::UnsupportedRelocation,
    cause: "the file's code must be patched at load time, which a security policy such as SELinux \
        forbids",
    installer: ASK,
    publisher: "compile everything with -fPIC, and link with -Wl,-z,text",
};

const UNKNOWN_RELOCATION: Refusal = Refusal {
    text: "unexpected reloc type",
    code: Code::UnsupportedRelocation,
    cause: "the file has a relocation that this glibc does not know: it was built for a newer \
        one, built without -fPIC, or damaged",
    installer: ASK,
    publisher: "build in a manylinux image, with -fPIC",
};

/// Those of glibc, which all follow `FILE: `.
pub(super) static REFUSALS: &[Refusal] = &[
    STATIC_TLS,
    STATIC_TLS.saying("cannot load any more object with static TLS"),
    Refusal {
        text: "cannot enable executable stack as shared object requires",
        code: Code::ExecutableStack,
        cause: "the file asks for an executable stack, which glibc 2.41 and later refuse to \
            dlopen; SELinux and WSL 1 refuse it with any glibc",
        installer: "install a later release, or run `patchelf --clear-execstack` on the file",
        publisher: "link with -Wl,-z,noexecstack, and give each assembly file a .note.GNU-stack \
            section",
    },
    MISALIGNED,
    MISALIGNED.saying("ELF load command address/offset not properly aligned"),
    MISALIGNED.saying("ELF load command alignment not page-aligned"),
    FOREIGN,
    Refusal { cause: "the file is 64-bit, and the process is 32-bit", ..FOREIGN }
        .saying("wrong ELF class: ELFCLASS64"),
    OTHER_BYTE_ORDER.saying("ELF file data encoding not little-endian"),
    OTHER_BYTE_ORDER.saying("ELF file data encoding not big-endian"),
    Refusal {
        text: "invalid ELF header",
        code: Code::UnloadableFile,
        cause: "the file is not ELF: typically one for macOS or Windows, a linker script, or a \
            Git LFS pointer",
        installer: REINSTALL,
        publisher: "build from a clean tree, and ship the library itself",
    },
    Refusal {
        text: "file too short",
        code: Code::FlattenedSymlink,
        cause: "the file is shorter than an ELF header: a symlink that a zip turned into text, or \
            a copy that failed",
        installer: REINSTALL,
        publisher: "ship the real file, once, under the name that is needed (its soname)",
    },
    OTHER_SYSTEM,
    OTHER_SYSTEM.saying("ELF file ABI version invalid"),
    DAMAGED,
    DAMAGED.saying("ELF file version does not match current one"),
    DAMAGED.saying("ELF file version ident does not match current one"),
    DAMAGED.saying("ELF file's phentsize not the expected size"),
    DAMAGED.saying("object file has no loadable segments"),
    DAMAGED.saying("unsupported version 0 of Verneed record"),
    DAMAGED.saying("unsupported version 0 of Verdef record"),
    Refusal { cause: "the file is cut short, or the path names a directory", ..DAMAGED }
        .saying("cannot read file data"),
    NOT_A_LIBRARY,
    NOT_A_LIBRARY.saying("cannot dynamically load position-independent executable"),
    NOT_A_LIBRARY.saying("only ET_DYN and ET_EXEC can be loaded"),
    NOT_A_LIBRARY.saying("object file has no dynamic section"),
    Refusal {
        text: "shared object cannot be dlopen()ed",
        code: Code::UnloadableFile,
        cause: "the file is marked as not to be opened with dlopen",
        installer: "load the file at start-up with LD_PRELOAD, and tell its publisher",
        publisher: "link without -z nodlopen",
    },
    Refusal {
        text: "CPU ISA level is lower than required",
        code: Code::IsaLevel,
        cause: "the file is marked as needing a newer x86-64 level than this processor has",
        installer: "install a build for older processors; in a virtual machine, pass the host's \
            CPU model through",
        publisher: "compile with -march=x86-64, and choose faster code at run time",
    },
    Refusal {
        text: "DT_RELR without GLIBC_ABI_DT_RELR dependency",
        code: Code::UnsupportedRelocation,
        cause: "the file has packed relocations without the version that marks them",
        installer: ASK,
        publisher: "link without --pack-dyn-relocs=relr",
    },
    UNKNOWN_RELOCATION,
    UNKNOWN_RELOCATION.saying("unexpected PLT reloc type"),
    TEXT_RELOCATIONS,
    TEXT_RELOCATIONS.saying("cannot make segment writable for relocation"),
    NOT_MAPPED,
    NOT_MAPPED.saying("cannot map zero-fill pages"),
    NOT_MAPPED.saying("cannot change memory protections"),
    NOT_MAPPED.saying("cannot apply additional memory protection after relocation"),
];

pub(super) static NOT_PRELOADED: Refusal = Refusal {
    text: "cannot be preloaded",
    code: Code::LoaderVariable,
    cause: "LD_PRELOAD or /etc/ld.so.preload names a file that is absent or for another \
        architecture; the program went on without it",
    installer: "correct or remove that entry",
    publisher: "nothing, unless the package sets LD_PRELOAD",
};

pub(super) static ASSERTION: Refusal = Refusal {
    text: "Inconsistency detected by ld.so",
    cause: "the loader aborted on a file whose tables contradict each other, typically after \
        patchelf removed or renamed a needed library; it does not say which file",
    installer: "run `wheelabi venv` in the environment to find the file",
    publisher: "run `wheelabi check` on the wheel",
    ..DAMAGED
};

pub(super) static MUSL_STATIC_TLS: Refusal = Refusal {
    text: "initial-exec TLS resolves to dynamic definition",
    code: Code::StaticTls,
    cause: "the file uses initial-exec TLS, which musl refuses in a library opened with dlopen",
    installer: "install a later release, or load the file at start-up with LD_PRELOAD",
    publisher: DYNAMIC_TLS,
};

pub(super) static MUSL_RELOCATION: Refusal = Refusal {
    text: "unsupported relocation type",
    code: Code::UnsupportedRelocation,
    cause: "the file has a relocation that musl does not know: an ifunc (type 37 on x86_64, 1032 \
        on aarch64), or any of another architecture's",
    installer: "install a musllinux wheel for this architecture, or use an image based on glibc",
    publisher: "build in the musllinux image, without ifunc and target_clones",
};

pub(super) static MUSL_OTHER: Refusal = Refusal {
    text: "Error relocating",
    code: Code::UnloadableFile,
    cause: "musl could not relocate the file; the log's line has the reason, unless it was cut",
    installer: "run `wheelabi venv` in the environment",
    publisher: "run `wheelabi check` on the wheel",
};
