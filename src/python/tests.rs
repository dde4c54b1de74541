use super::*;
use crate::platform::{Arch, Libc};

/// A system whose only library is `libthere.so.1`.
struct Bare(Os);

impl Host for Bare {
    fn os(&self) -> Os {
        self.0.clone()
    }
    fn python(&self) -> Option<Release> {
        Some(Release::new(3, 11))
    }
    fn installed(&self, file: &str) -> String {
        format!("/site/{file}")
    }
    fn is_directory(&self, _: &str) -> Answer<bool> {
        Answer::No
    }
    fn list(&self, _: &str) -> Option<Vec<String>> {
        None
    }
    fn variable(&self, _: &str) -> Answer<String> {
        Answer::No
    }
    fn has_module(&self, _: &str) -> Answer<()> {
        Answer::Unknown
    }
    fn find_library(&self, name: &str) -> Answer<String> {
        if name == "there" { Answer::Yes("libthere.so.1".into()) } else { Answer::No }
    }
    fn open(&self, name: &str) -> Answer<Library> {
        let library = Library { path: name.into(), loads: true, is_found_unaided: true };
        if name == "libthere.so.1" { Answer::Yes(library) } else { Answer::No }
    }
}

fn code(source: &str) -> PythonCode {
    let source = format!("import ctypes, os, sys, other\nfrom ctypes import CDLL\n{source}\n");
    let file = SourceFile { name: "p/__init__.py".into(), key: String::new(), recorded_size: 0 };
    PythonCode::new(vec![file], move |_| Ok(source.clone().into_bytes()))
}

fn needs(source: &str) -> Vec<String> {
    let needs = code(source).trace(&linux(36)).needs;
    needs.iter().map(|need| format!("{}:{}", need.name, need.line)).collect()
}

#[test]
fn each_library_that_stops_the_import_is_named_with_its_line() {
    assert_eq!(needs("for n in 'a', 'b':\n CDLL(f'lib{n}.so')"), ["liba.so:4", "libb.so:4"]);
    assert_eq!(needs("if not ctypes.util.find_library('a'):\n raise OSError"), ["liba.so:3"]);
    assert_eq!(needs("CDLL(ctypes.util.find_library('a')).start()"), ["liba.so:3"]);
    assert_eq!(needs("try:\n CDLL('liba.so')\nexcept ImportError:\n pass"), ["liba.so:4"]);
    let class = "class A:\n def __init__(self, n):\n  CDLL('lib%s.so' % n)\nA('a')";
    assert_eq!(needs(class), ["liba.so:5"]);
}

#[test]
fn what_is_guarded_lazy_foreign_or_undecided_is_not_needed() {
    for source in [
        "try:\n CDLL('liba.so')\nexcept OSError:\n CDLL('libthere.so.1')",
        "def later():\n CDLL('liba.so')",
        "if sys.platform == 'darwin':\n CDLL('liba.so')",
        "if other.wanted():\n CDLL('liba.so')",
        "def f():\n if other.off: return\n CDLL('liba.so')\nf()",
        "for n in other.names:\n CDLL('liba.so')",
        "try:\n import fast\nexcept ImportError:\n fast = None\nif fast is None:\n CDLL('liba.so')",
        "ctypes.util.find_library('a')\nraise ImportError('for another reason')",
    ] {
        assert_eq!(needs(source), [""; 0], "{source}");
    }
}

#[test]
fn endless_code_is_given_up_and_what_follows_is_read() {
    for source in ["while True: pass", "def f(): f(); f()\nf()", "x = 'a'\nwhile x: x += x"] {
        assert_eq!(needs(&format!("{source}\nCDLL('liba.so')")).len(), 1, "{source}");
    }
}

#[test]
fn dll_directories_are_those_of_windows() {
    let source = "if os.name == 'nt':\n os.add_dll_directory(os.path.dirname(__file__) + '/bin')";
    let trace = code(source).trace(&Bare(Os::Windows { arch: Arch::X86_64 }));
    assert_eq!(trace.dll_directories_at(trace.time_of_module("p.ext")), ["/site/p/bin"]);
}

#[test]
fn comments_and_strings_are_no_evidence() {
    let found = code("# CDLL(x)\n'RTLD_GLOBAL'").preloads();
    assert!(!found.libraries && !found.global_symbols);
    let of_text_alone = |_: &str| Ok(b"# CDLL(x)\n'RTLD_GLOBAL'".to_vec());
    let file = SourceFile { name: "pkg/__init__.py".into(), key: String::new(), recorded_size: 0 };
    assert_eq!(PythonCode::new(vec![file], of_text_alone).preloads(), Preloads::default());
    assert!(code("def f(x): CDLL(x)").preloads().libraries);
}

fn linux(minor: u16) -> Bare {
    Bare(Os::Linux { libc: Libc::Glibc, release: Release::new(2, minor), arch: Arch::X86_64 })
}

#[test]
fn a_spent_limit_is_told() {
    let long = "n".repeat(100_000);
    for source in [
        "def f(): f(); f()\nf()".to_owned(),
        "a = 1\n".repeat(260_000),
        format!("for n in range(999):\n for m in range(999): {long} = 1"),
        format!("for n in range(999):\n for m in range(999): del {}", "a,".repeat(100_000)),
        (0..50).map(|number| format!("CDLL('lib{number}.so')\n")).collect(),
    ] {
        let unfollowed = Vec::from_iter(code(&source).trace(&linux(36)).unfollowed);
        assert_eq!(unfollowed, [("p/__init__.py".to_owned(), Obstacle::OverLimit)]);
    }
    assert!(code("CDLL('liba.so')").trace(&linux(36)).unfollowed.is_empty());
}

#[test]
fn a_load_is_found_behind_any_number_of_modules() {
    let file = |number| SourceFile {
        key: format!("{number}"),
        name: format!("_m{number}.py"),
        recorded_size: 0,
    };
    let top = SourceFile { key: "0".into(), name: "top.py".into(), recorded_size: 0 };
    let code = PythonCode::new((1..=300).map(file).chain([top]).collect(), |key| {
        let source = match key.parse::<usize>().unwrap() {
            0 => (1..=300).map(|number| format!("import _m{number}\n")).collect(),
            300 => "import ctypes; ctypes.CDLL('liba.so')".to_owned(),
            _ => String::new(),
        };
        Ok(source.into_bytes())
    });
    let trace = code.trace(&linux(36));
    assert_eq!((trace.needs.len(), trace.unfollowed.len()), (1, 0));
}

#[test]
fn only_systems_that_answer_alike_share_a_trace() {
    let code = code("if os.name == 'posix':\n CDLL('liba.so')");
    let windows = Bare(Os::Windows { arch: Arch::X86_64 });
    assert_eq!(
        [linux(17), linux(36), windows].map(|host| code.trace(&host).needs.len()),
        [1, 1, 0]
    );
    assert_eq!(code.0.traces.lock().unwrap().len(), 2);
}

#[test]
fn an_extension_is_global_only_if_first_imported_under_certain_flags() {
    let is_global = |source: &str| {
        let trace = code(&format!("{source}\nfrom . import user")).trace(&linux(36));
        trace.global_before_module("p.user").contains(&"p.core")
    };
    let set = "sys.setdlopenflags(sys.getdlopenflags() | os.RTLD_GLOBAL)";
    assert!(is_global(&format!("{set}\nfrom . import core\nsys.setdlopenflags(2)")));
    assert!(is_global(&format!("if hasattr(sys, 'setdlopenflags'): {set}\nimport p.core")));
    for source in [
        format!("from . import core\n{set}\nfrom . import core"),
        format!("from . import user\n{set}\nfrom . import core"),
        format!("if other.wanted: {set}\nfrom . import core"),
        format!("{set}\nif other.wanted: from . import core"),
        format!("{set}\nsys.setdlopenflags(other.flags)\nfrom . import core"),
    ] {
        assert!(!is_global(&source), "{source}");
    }
}

fn package(files: &[(&'static str, &'static str)]) -> PythonCode {
    let sources = std::collections::BTreeMap::from_iter(files.iter().copied());
    let files = sources.keys().map(|&name| SourceFile {
        name: name.into(),
        key: name.into(),
        recorded_size: 0,
    });
    PythonCode::new(files.collect(), move |name| Ok(sources[name].as_bytes().to_vec()))
}

#[test]
fn only_the_imports_within_a_modules_getattr_are_put_off() {
    let lib = ("p/lib.py", "import ctypes\nctypes.CDLL('liba.so')\n");
    let lazy = "def __getattr__(name):\r\n    import p.lib\r\n\r\n    return p.lib\r\n";
    assert!(!package(&[("p/__init__.py", lazy), lib]).may_open_libraries());
    for eager in [
        "def __getattr__(name):\n    pass\nimport p.lib\n",
        "if True:\n    def __getattr__(name): ...\n    import p.lib\n",
        "class A:\n    def __getattr__(self, name):\n        import p.lib\nA().start\n",
    ] {
        let needs = package(&[("p/__init__.py", eager), lib]).trace(&linux(36)).needs;
        assert_eq!(needs.len(), 1, "{eager}");
    }
}

#[test]
fn an_import_in_a_function_that_runs_is_followed() {
    let init = "def inner():\n from . import _a\ndef outer(): inner()\nouter()";
    let lib = ("p/_b.py", "import ctypes\nctypes.CDLL('liba.so')");
    let code = package(&[("p/__init__.py", init), ("p/_a.py", "from . import _b"), lib]);
    assert_eq!(code.trace(&linux(36)).needs.len(), 1);
}

#[test]
fn code_that_loads_only_on_windows_is_followed_only_there() {
    for source in ["import ctypes\nctypes.WinDLL('a.dll')", "import ctypes\nctypes.OleDLL('a.dll')"]
    {
        let code = package(&[("p/__init__.py", source)]);
        assert_eq!(code.trace(&Bare(Os::Windows { arch: Arch::X86_64 })).needs.len(), 1);
        assert!(code.trace(&linux(36)).needs.is_empty());
    }
}

#[test]
fn the_names_in_a_module_tell_where_it_may_load() {
    use preload::Loads::{Anywhere, Nowhere, OnWindows};
    for (source, expected) in [
        ("# CDLL(x)", Nowhere),
        ("compiler.find_library_file(x)", Nowhere),
        ("find_library_file(x) or find_library(x)", Anywhere),
        ("ctypes.windll.kernel32", OnWindows),
        ("WinDLL(x) or ffi.dlopen(x)", Anywhere),
    ] {
        assert_eq!(
            Summary::of_source(Ok(source.into()), false).preloads.loads,
            expected,
            "{source}"
        );
    }
}

#[test]
fn an_error_of_windows_is_caught_under_its_old_name() {
    let needs = |handler: &str| {
        let code = code(&format!("try:\n CDLL('a.dll')\nexcept {handler}:\n pass"));
        code.trace(&Bare(Os::Windows { arch: Arch::X86_64 })).needs.len()
    };
    assert_eq!([needs("WindowsError"), needs("KeyError")], [0, 1]);
}
