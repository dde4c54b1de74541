//! Each environment is read from an image and, on Unix, from a directory, which must agree.

use std::fmt::Write;
use std::sync::Arc;

use super::Environment;
use crate::input::Tree;
use crate::system::machine::tests::{Files, machine_keeping};

const ELF: &str = "@plain.elf";
const SITE: &str = "venv/lib/python3.12/site-packages";
const VENV: &Files = &[
    ("venv/pyvenv.cfg", "home = /usr/bin\nversion_info = 3.12.1.final.0\n"),
    ("venv/bin/python", ">/usr/bin/python3"),
    ("venv/lib64", ">lib"),
    ("usr/bin/python3", ">python3.12"),
    ("usr/bin/python3.12", ELF),
];

/// `~` in a name stands for the venv's site-packages.
fn read(groups: &[&Files], path: &str) -> Environment {
    let files = groups.concat();
    let names: Vec<_> = files.iter().map(|(name, _)| name.replace('~', SITE)).collect();
    let files: Vec<_> =
        names.iter().zip(&files).map(|(name, (_, spec))| (name.as_str(), *spec)).collect();
    let environment = Environment::read_for(
        machine_keeping(&[&files], super::keep).tree,
        path,
        &Default::default(),
    )
    .unwrap();
    #[cfg(unix)]
    {
        let directory = tempfile::tempdir().unwrap();
        crate::system::machine::tests::write_directory(directory.path(), &files);
        let disk = Arc::new(crate::input::Disk::new(directory.path()));
        assert_eq!(
            listing(&Environment::read_for(disk, path, &Default::default()).unwrap()),
            listing(&environment)
        );
    }
    environment
}

/// A line for each package and each trouble.
fn listing(environment: &Environment) -> Vec<String> {
    let packages = environment.packages.iter().map(|installed| {
        let package = &installed.package;
        let mut line = format!("{}:", package.metadata.label());
        package
            .files
            .iter()
            .for_each(|file| write!(line, " {} {:?}", file.name, file.place).unwrap());
        line + if package.code.preloads().libraries { " (preloads)" } else { "" }
    });
    let troubles = environment.troubles.iter().map(|trouble| {
        let owner =
            trouble.package.map(|index| &*environment.packages[index.0].package.metadata.name);
        format!("{} of {}: {:?}", trouble.path, owner.unwrap_or("nobody"), trouble.kind)
    });
    packages.chain(troubles).collect()
}

#[test]
fn files_are_found_by_walking_and_attributed_by_record() {
    let record = "\"a/x,y.so\",,9\r\na/__init__.py,,\r\n../../../bin/tool,,\r\n../../libmkl.so,,\r\n\
                  ../../../opt/z,,\r\n";
    let packages: &Files = &[
        ("~/a-1.dist-info/METADATA", "Name: A\nVersion: 1\nRequires-Dist: b\n\nText"),
        ("~/a-1.dist-info/WHEEL", "Tag: cp312-cp312-linux_x86_64\n"),
        ("~/a-1.dist-info/RECORD", record),
        ("~/a/x,y.so", ELF),
        ("~/a/alias.so", ">x,y.so"),
        ("~/a/__init__.py", "import ctypes; ctypes.CDLL('x')"),
        ("~/a/__pycache__/unseen.so", ELF),
        ("~/b-2.egg-info/PKG-INFO", "Name: b\nVersion: 2\n"),
        ("~/b-2.egg-info/top_level.txt", "_b\n"),
        ("~/_b.abi3.so", ELF),
        ("~/pure-3.egg-info", "Name: pure\nVersion: 3\n"),
        ("~/stray.libs/libstray.so.1", ELF),
        ("~/loose.py", ""),
        ("venv/bin/tool", ELF),
        ("venv/bin/python3.12", ELF),
        ("venv/lib/libmkl.so", ELF),
        ("venv/opt/z", ELF),
        ("venv/lib/python3.13/site-packages/unseen.so", ELF),
    ];
    for path in ["/venv", "/venv/bin/python", "/venv/lib64/python3.12/site-packages/"] {
        let environment = read(&[VENV, packages], path);
        let expected = [
            "A 1: a/x,y.so Importable bin/tool Script lib/libmkl.so Elsewhere opt/z Elsewhere \
             (preloads)",
            "b 2: _b.abi3.so Importable",
            "pure 3:",
            "stray: stray.libs/libstray.so.1 Importable",
        ];
        assert_eq!(listing(&environment), expected);
        assert_eq!(environment.prefix, "/venv");
        assert_eq!(environment.import_roots, [format!("/{SITE}")]);
        assert_eq!(environment.interpreter.as_deref(), Some("/usr/bin/python3.12"));
        assert_eq!(environment.python.unwrap().to_string(), "3.12");
        assert_eq!(environment.packages[0].tags.as_ref().unwrap().abis, ["cp312"]);
    }
}

#[test]
fn troubles_are_reported_and_the_rest_is_still_read() {
    let packages: &Files = &[
        ("~/a-1.dist-info/METADATA", "Name: a\nVersion: 1\n"),
        ("~/a-1.dist-info/RECORD", "a/gone.so,,\na/gone.txt,,\na/cut"),
        ("~/a/kept.so", ELF),
        ("~/a/dangling.so", ">nowhere"),
        ("~/a/loop.so", ">loop.so"),
        ("~/a/up", ">/"),
        ("~/b-2.dist-info/INSTALLER", "pip\n"),
        ("~/_new_editable.py", "hook()"),
        ("~/moved.pth", "/src/moved\noptional\n"),
    ];
    let expected = [
        "a 1: a/kept.so Importable",
        "b 2:",
        r#"bin/python of nobody: MissingInterpreter("it is a link to /usr/bin/python3, which does not exist")"#,
        r#"a-1.dist-info/RECORD of a: DamagedRecord("line 3 is not a path, a hash and a size")"#,
        r#"a/dangling.so of a: BrokenLink(Dangling("nowhere"))"#,
        "a/gone.so of a: MissingFile",
        "a/loop.so of a: BrokenLink(Loop)",
        r#"b-2.dist-info/METADATA of b: DamagedRecord("it is missing")"#,
        r#"b-2.dist-info/RECORD of b: DamagedRecord("it is missing")"#,
        r#"moved.pth of nobody: SourceGone("/src/moved")"#,
        "_new_editable.py of nobody: Unreadable(\"it is an editable install of an unknown kind, \
         so its code was not found\")",
    ];
    assert_eq!(listing(&read(&[&VENV[..3], packages], "/venv")), expected);
}

#[test]
fn an_interpreter_of_another_version_counts_as_missing() {
    let upgraded: &Files =
        &[("usr/bin/python3", ">python3.13"), ("usr/bin/python3.13", ELF), ("~/x.py", "")];
    let environment = read(&[&VENV[..3], upgraded], "/venv");
    assert_eq!(environment.interpreter, None);
    assert!(listing(&environment)[0].contains("the packages are for Python 3.12"));
}

#[test]
fn system_packages_count_where_enabled_and_not_hidden() {
    let packages: &Files = &[
        ("~/a-2.egg-info", "Name: a\nVersion: 2\n"),
        ("~/a/new.so", ELF),
        ("usr/lib/python3/dist-packages/a-1.egg-info", "Name: a\nVersion: 1\n"),
        ("usr/lib/python3/dist-packages/a/old.so", ELF),
        ("usr/lib/python3/dist-packages/apt.so", ELF),
    ];
    assert_eq!(listing(&read(&[VENV, packages], "/venv")), ["a 2: a/new.so Importable"]);
    let enabled: &Files =
        &[("venv/pyvenv.cfg", "home = /usr/bin\ninclude-system-site-packages = true")];
    let listed = listing(&read(&[VENV, enabled, packages], "/venv"));
    assert_eq!(listed, ["a 2: a/new.so Importable", "apt: apt.so Importable"]);
}

#[test]
fn editable_installs_are_followed_into_their_checkouts() {
    let plan = r#"{"targets": {"/src/m/build/_m.so": {"destination": "{py_platlib}/m/_m.so"}}}"#;
    let packages: &Files = &[
        ("~/p-1.dist-info/METADATA", "Name: p\nVersion: 1\n"),
        (
            "~/p-1.dist-info/RECORD",
            "p.pth,,\n__editable___s_finder.py,,\n_k_editable.py,,\n_m_editable_loader.py,,\n",
        ),
        ("~/p.pth", "# comment\nimport os\n/src/p\n"),
        ("src/p/p/x.so", ELF),
        ("src/p/build/x.so", ELF),
        ("src/p/.git/x.so", ELF),
        ("src/p/env/pyvenv.cfg", ""),
        ("src/p/env/x.so", ELF),
        (
            "~/__editable___s_finder.py",
            "MAPPING: dict[str, str] = {'s': '/src/s/lib', '_t': '/src/s/_t'}\n",
        ),
        ("src/s/lib/x.so", ELF),
        ("src/s/_t.abi3.so", ELF),
        ("src/s/unmapped.so", ELF),
        ("~/_k_editable.py", "\ninstall({'k': '/src/k/__init__.py'}, {}, None)\n"),
        ("src/k/__init__.py", "CDLL("),
        (
            "~/_m_editable_loader.py",
            "class MesonpyMetaFinder(Base): ...\nfinder = MesonpyMetaFinder(\n 'm',\n {'m'},\n \
             '/src/m/build',\n)",
        ),
        ("src/m/build/meson-info/intro-install_plan.json", plan),
        ("src/m/build/_m.so", ELF),
        ("~/e.egg-link", "/src/e\n."),
        ("~/easy-install.pth", "/src/e\n"),
        ("src/e/e.egg-info/PKG-INFO", "Name: e\nVersion: 4\n"),
        ("src/e/_e.so", ELF),
    ];
    let environment = read(&[VENV, packages], "/venv");
    let expected = [
        "e 4: _e.so Importable",
        "p 1: _t.abi3.so Importable m/_m.so Importable p/x.so Importable s/x.so Importable \
         (preloads)",
    ];
    assert_eq!(listing(&environment), expected);
    assert_eq!(environment.packages[1].package.files[3].path, "/src/s/lib/x.so");
    assert!(environment.import_roots.contains(&"/src/p".to_owned()));
}

#[test]
fn a_checkout_at_the_root_takes_in_its_packages_only() {
    let files: &Files = &[("~/app.pth", "/\n"), ("app/__init__.py", ""), ("app/x.so", ELF)];
    assert_eq!(listing(&read(&[VENV, files], "/venv")), ["app: app/x.so Importable"]);
}

#[test]
fn a_file_linked_from_a_store_keeps_its_installed_place() {
    let environment = read(&[VENV, &[("~/a/x.so", ">/store/x.so"), ("store/x.so", ELF)]], "/venv");
    assert_eq!(environment.packages[0].package.files[0].path, format!("/{SITE}/a/x.so"));
}

#[test]
fn conda_packages_own_the_prefix_and_are_listed_once() {
    let numpy = r#"{"name": "numpy", "version": "2", "depends": ["libblas >=3"], "files": [
        "lib/python3.13t/site-packages/numpy/x.so", "lib/python3.13t/site-packages/numpy-2.dist-info/METADATA"]}"#;
    let replaced = r#"{"name": "old", "version": "1", "files": [
        "lib/python3.13t/site-packages/old.so", "lib/python3.13t/site-packages/old-1.dist-info/METADATA"]}"#;
    let blas = r#"{"name": "libblas", "version": "3", "files": ["lib/libblas.so.3", "lib/libblas.so", "bin/tune"]}"#;
    let files: &Files = &[
        ("c/conda-meta/numpy-2-0.json", numpy),
        ("c/conda-meta/libblas-3-0.json", blas),
        ("c/conda-meta/old-1-0.json", replaced),
        ("c/conda-meta/cut-short-5-0.json", "{"),
        ("c/bin/python3.13t", ELF),
        ("c/bin/tune", ELF),
        ("c/lib/libblas.so.3", ELF),
        ("c/lib/libblas.so", ">libblas.so.3"),
        ("c/lib/python3.1", ">python3.13t"),
        ("c/lib/python3.13t/site-packages/numpy/x.so", ELF),
        ("c/lib/python3.13t/site-packages/numpy-2.dist-info/METADATA", "Name: numpy\n"),
        ("c/pkgs/unseen/lib/libblas.so.3", ELF),
    ];
    let environment = read(&[files], "/c");
    let expected = [
        "cut-short 5:",
        "libblas 3: bin/tune Elsewhere lib/libblas.so.3 Elsewhere",
        "numpy 2: numpy/x.so Importable",
        r#"conda-meta/cut-short-5-0.json of cut-short: DamagedRecord("it is not a conda package's JSON record")"#,
    ];
    assert_eq!(listing(&environment), expected);
    assert_eq!(environment.python.unwrap().to_string(), "3.13t");
    assert_eq!(environment.packages[2].package.metadata.requires, ["libblas"]);
}

const TARGET: &Files = &[
    ("var/task/g-1.dist-info/METADATA", "Name: g\nVersion: 1\n"),
    ("var/task/g-1.dist-info/INSTALLER", "pip\n"),
    ("var/task/g-1.dist-info/RECORD", "g/x.cpython-38-aarch64-linux-gnu.so,,\n../../bin/g,,\n"),
    ("var/task/g/x.cpython-38-aarch64-linux-gnu.so", ELF),
    ("var/task/bin/g", ELF),
];

#[test]
fn a_target_directory_tells_its_python_by_its_extensions() {
    let environment = read(&[TARGET], "/var/task");
    assert_eq!(
        listing(&environment),
        ["g 1: bin/g Script g/x.cpython-38-aarch64-linux-gnu.so Importable"]
    );
    assert_eq!(environment.python.unwrap().to_string(), "3.8");
}

#[test]
fn environments_are_found_in_an_image_and_other_directories_are_not() {
    let others: &Files = &[
        ("venv/lib/python3.12/site-packages/a-1.egg-info", ""),
        ("venv/lib/python3.12/site-packages/b-1.egg-info", ""),
        ("usr/lib/python3.12/os.py", ""),
        ("usr/lib/python3/dist-packages/a-1.egg-info", ""),
        ("usr/local/lib/python3.12/dist-packages/b-1.egg-info", ""),
        ("opt/pypy/bin/pypy3.10", ELF),
        ("opt/pypy/lib/pypy3.10/site-packages/README", ""),
        ("unpacked/a-1.dist-info/WHEEL", ""),
        ("dist/a-1-py3-none-any.whl", ""),
    ];
    let tree: Arc<dyn Tree> = machine_keeping(&[VENV, TARGET, others], super::keep).tree;
    assert_eq!(Environment::find_in(&*tree), ["/venv", "/var/task", "/opt/pypy", "/usr"]);
    assert!(
        !["/unpacked", "/dist", "/absent"].iter().any(|path| Environment::recognise(&*tree, path))
    );
    assert_eq!(
        Environment::read_for(tree.clone(), "/opt/pypy", &Default::default())
            .unwrap()
            .implementation
            .unwrap(),
        "pypy"
    );
    let refusal =
        Environment::read_for(tree, "/dist", &Default::default()).err().unwrap().to_string();
    assert!(refusal.starts_with("it is not a Python environment"));
}
