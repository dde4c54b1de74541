"""Contents and names to try in a wheel. Whether each is sound is for the installers to say."""

BOM = b"\xef\xbb\xbf"
HEAD = b"Metadata-Version: 2.1\n"
NAMED = HEAD + b"Name: demo-pkg\n"
WHOLE = NAMED + b"Version: 1.0\n"

# fmt: off
METADATA = [
    b"", BOM + WHOLE, BOM + WHOLE[len(HEAD):], b"\n" + WHOLE, b" " + WHOLE, WHOLE[len(HEAD):],
    NAMED, HEAD + b"Version: 1.0\n", HEAD + b"\n" + WHOLE, WHOLE.lower(), WHOLE.rstrip(),
    WHOLE.decode().encode("utf-16"), WHOLE.replace(b"\n", b"\r\n"), WHOLE.replace(b"\n", b"\r"),
    WHOLE.replace(b": ", b":"), WHOLE.replace(b": ", b" : "), WHOLE.replace(b": ", b":\t"),
    WHOLE.replace(b"\n", b" \n"), WHOLE.replace(b"2.1", b"1.0"), WHOLE.replace(b"2.1", b"2.9"),
    WHOLE.replace(b"2.1", b"3.0"), WHOLE.replace(b"2.1", b"two"), b"# A comment\n" + WHOLE,
    HEAD + b"Summary: one\ntwo\n" + WHOLE[len(HEAD):], NAMED + b"Version:\n 1.0\n",
    HEAD + b"License: one\n        \n  two\n" + WHOLE[len(HEAD):], b"From me\n" + WHOLE,
    WHOLE + b"Author: Andr\xe9\n", WHOLE + "Author: André\n".encode(), WHOLE + b"\nAndr\xe9\n",
    WHOLE + b"Name: other\n", WHOLE + b"Version: 2.0\n", WHOLE + b"No colon here\n",
    WHOLE + b"Odd key: 1\nRequires-Dist: !\n", WHOLE + b"\nRequires-Dist: !\n",
    WHOLE + b": x\nRequires-Dist: !\n", WHOLE + b"Summary: a\0b\n",
    WHOLE + b"Provides-Extra: not valid!\n", WHOLE + b"Dynamic: Version\n",
    WHOLE + b"License-File: ABSENT\n", WHOLE + b"Provides-Dist: !\n",
    WHOLE + b"Requires-Dist: q\n >=1\n", WHOLE + b"Requires-Dist:\n q>=1\n",
    WHOLE + b"Requires-Dist: q (" + b",".join(b"!=1.%d" % n for n in range(500)) + b")\n",
]
NAMES = [
    "Demo_Pkg", "demo.pkg", "demo--pkg", "other", "demo", "demo-pkg2", "demo pkg", "demo-pkg-", "",
    "UNKNOWN", "démo-pkg",
]
VERSIONS = [
    "1", "1.0.0", "v1.0", "01.0", "0!1.0", "1.1", "1.0+local", "1.0.post1", "1.0-final", "one", "",
    "1.0.*", "1.0 beta",
]
REQUIREMENTS = [
    "q", "q>=1.0", "q (>=1.0, <2)", "q>=1.0<2", "q >= 1.0 < 2", "q>=1.0,", "q,>=1", "q>=1,,<2",
    "q=1.0", "q 1.0", "q (1.0)", "q ()", "q>=1.*", "q==1.*", "q==1.0*", "q==1.0a1.*", "q~=1",
    "q~=1.0", "q===anything", "q===1.0", "q>=1.0+local", "q==1.0+local", "q>=dev", "q>dev",
    "q>=v1.0", "q>=1.0-beta", "q>=1.0.0a1.0", "q>='1.0'", "q^1.0", "q==", "q[a,b]>=1", "q[]",
    "q[a b]", "q[a,]", "q[a", "q [a] >= 1", "q[-a]", "q_", "q-", "-q", "q.r_s-t", "q r", "",
    "UNKNOWN", "./q", "q.whl", "q.tar.gz", "q # why", "q>=1 # why", "q;", "q; extra == 'a'",
    "q; extra == a", "q;python_version<'3'", "q; python_version < 3", "q; python_version = '3'",
    "q; os.name == 'nt'", "q; python_implementation == 'CPython'", "q; colour == 'red'",
    "q; 'a' in sys_platform", "q; sys_platform not in 'a b'",
    "q; (os_name == 'a' or os_name == 'b') and extra == 'c'", "q; (os_name == 'a'",
    "q; os_name == 'a' and", "q; os_name == 'a' AND os_name == 'b'",
    "q; os_name == 'a'; extra == 'b'", "q; os_name ~= 'a'", "q; python_version ~= '3.8'",
    "q; python_version >= '3.x'", "q; python_version == '3.*'", "q; python_version in '2.7 3.4'",
    "q; platform_release >= '20.0'", "q; 'a' == 'a'", "q; os_name == sys_platform",
    "q; python_version === '3.11'", "q; 'a' in extras", "q; 'a' in dependency_groups",
    "q; extra == 'not valid!'", "q; os_name < 'a'", "q; extra > 'a'",
    "q; os_name=='a'or os_name=='b'", "q @ https://example.invalid/q-1.0.tar.gz",
    "q @ git+https://example.invalid/q", "q@https://example.invalid/q.zip ; os_name == 'a'",
    "q @ https://example.invalid/q.zip; os_name == 'a'", "q @ https://example.invalid/q",
    "q @ hg+https://example.invalid/q", "q @ file:///q", "q @ ../q", "q @",
    "q>=1 @ https://example.invalid/q.zip", "git+https://example.invalid/q",
    "q @ git+ssh://git@example.invalid/q.git@v1#subdirectory=r",
    "q @ https://example.invalid/q.zip#a=b", "q @ https://example.invalid/q.whl",
    "q @ https://example.invalid/q-1-py3-none-any.whl", "q>=99999999999999999999",
    "q (>=1.0,)", "q>=1,; os_name == 'a'", "q; os_name == 'é'", "q; ((os_name == 'a'))",
]
PYTHONS = [
    ">=3.8", ">=3.8,", ">=3.6.*", ">=3.6<4", ">= 3.6 < 4", "3.11", "3", "", ">=3.6'", "'>=3.6'",
    ">=2.7,!=3.0*", ">=3.6,!=~3.7", "^3.8", "~=3", "any", "UNKNOWN", ">=3.x", "=>3.8", ">=3.6;<4",
    ">=3.6, <4", ">=3.6,,<4", ">dev", ">=3.6.0a1.0", "(>=3.6)", ">=3.6+",
]

REST = b"Root-Is-Purelib: true\nTag: py3-none-any\n"
FIRST = b"Wheel-Version: 1.0\n"
WHEEL = [
    b"", REST, FIRST, BOM + FIRST + REST, BOM + REST + FIRST, REST + FIRST, b"\n" + FIRST + REST,
    FIRST.lower() + REST, (FIRST + REST).replace(b"\n", b"\r\n"),
    FIRST + REST + b"Generator: \xe9\n", FIRST + REST + b"No colon here\n",
    FIRST + REST.replace(b"true", b"perhaps"), FIRST + REST.replace(b"py3", b"py2"),
    FIRST + FIRST.replace(b"1.0", b"2.0") + REST,
    *(b"Wheel-Version: %s\n" % version + REST
      for version in b"1.9 2.0 1 0.1 0.9 1.0.0 1.x one 01.0 10.0 1. -1.0".split()),
]

SCRIPTS = b"[console_scripts]\n"
SCRIPT = b"demo = demo.core:main\n"
ENTRY_POINTS = [
    b"", SCRIPTS, SCRIPT, BOM + SCRIPTS + SCRIPT, SCRIPTS + SCRIPT * 2, (SCRIPTS + SCRIPT) * 2,
    SCRIPTS + b"demo = demo\n" + SCRIPT, b"[gui_scripts]\n" + SCRIPT,
    b"[gui_scripts]\ndemo = demo\n", b"[other]\ndemo = demo\n", b"[other]\ndemo\n",
    b"[other]\ndemo =\n", b"[other]\na = b c !\n", b"[other]\na = \xe9\n",
    b"[console_scripts\n" + SCRIPT, b"[ console_scripts ]\ndemo = demo\n",
    b"[console_scripts] # why\ndemo = demo\n", b"[Console_Scripts]\ndemo = demo\n",
    b"[]\n" + SCRIPT, b"  " + SCRIPTS + b"  " + SCRIPT, SCRIPTS + b"  " + SCRIPT + b"  b" + SCRIPT,
    SCRIPTS + SCRIPT + b"  b" + SCRIPT, SCRIPTS + SCRIPT + b"  [other]\n",
    (SCRIPTS + SCRIPT).replace(b"\n", b"\r\n"), b"# why\n" + SCRIPTS + b"# why\n" + SCRIPT,
    SCRIPTS + b"; why\n" + SCRIPT, b"; why\n" + SCRIPTS + SCRIPT, b"stray\n" + SCRIPTS + SCRIPT,
    *(SCRIPTS + line.encode() + b"\n" for line in [
        "demo = demo.core:main", "demo=demo.core:main", "demo = demo.core", "demo = demo.core:",
        "demo = :main", "demo =", "demo", "= demo.core:main", "demo: demo.core:main",
        "demo = demo.core : main", "demo = demo.core:main [a, b]", "demo = demo.core:main []",
        "demo = demo.core:main [a", "demo = demo.core:main()", "demo = demo:core:main",
        "demo = demo:core.main", "demo = demo/core:main", "demo = demo-x.core:main",
        "demo = demo.core:main-x", "demo = demo.core:main # why", "demo = 'demo.core:main'",
        "demo = .core:main", "demo = demo..core:main", "demo =\n  demo.core:main",
        "de mo = demo.core:main", "démo = demo.core:main", "de:mo = demo.core:main",
        "a/b = demo.core:main", "../demo = demo.core:main", ". = demo.core:main",
        "python = demo.core:main", "Python3.12 = demo.core:main", "python2 = demo.core:main",
        "pypy3.py = demo.core:main", "python3.13t = demo.core:main", "activate = demo.core:main",
    ]),
]

DATA = "demo_pkg-1.0.data"
MEMBERS = [
    *(f"{DATA}/{rest}" for rest in [
        "purelib/extra.txt", "platlib/extra.txt", "headers/demo.h", "data/share/demo.txt",
        "scripts/tool", "scripts/more/tool", "scripts/python", "scripts/python3.exe",
        "data/bin/python3", "lib/x.txt", "Scripts/tool", "include/demo.h", "loose.txt", "scripts",
        "lib/", "scripts/", "scripts/more/", "purelib/demo/notes.txt", "purelib/demo/notes.txt/x",
        "purelib/demo",
    ]),
    "other-1.0.data/lib/x.txt", "other-1.0.data/scripts/more/tool", "demo.data/x.txt", "table.data",
    "demo/table.data", "demo/x.data/lib/x.txt", "other-1.0.dist-info/METADATA",
    "other-1.0.dist-info/x", "other-1.0.dist-info/", "other.dist-info",
    "demo/other-1.0.dist-info/METADATA", "demo.egg-info/PKG-INFO", "{info}/RECORD.jws",
    "{info}/INSTALLER", "{info}/licenses/A", "{info}/", "{info}/direct_url.json", "demo/",
    "demo/empty/", "demo/notes.txt/", "demo/notes.txt/x", "demo", "demo/a b.txt", "demo/a,b.txt",
    "demo/é.txt", "demo/a\tb", "demo/a\x7fb", "demo/a\u200bb", "demo/a\ue000b", "demo/a\0b",
    "./demo/x.txt", "demo//x.txt", "demo/./x.txt", "./", "/", "", "../x.txt", "demo/../x.txt",
    "demo/" + "x" * 255, "demo/" + "x" * 256, "demo/a\\b.txt",
]
FILE_NAMES = [
    f"{stem}-py3-none-any.whl" for stem in [
        "Demo_Pkg-1.0", "demo.pkg-1.0", "demo__pkg-1.0", "demo_pkg-1.0.0", "demo_pkg-1",
        "demo_pkg-1.1", "demo_pkg-v1.0", "demo_pkg-1.0+local", "demo_pkg-1.0x", "demo_pkg-1.0-1",
        "demo_pkg-1.0-1a", "demo-1.0", "other-1.0", "demo_pkg_-1.0", "demo_pkg-1.0%2Blocal",
        "demo_pkg-1.0_1",
    ]
] + ["demo_pkg-1.0-py3-none-any.WHL", "demo_pkg-1.0-py2.py3-none-any.whl"]
INFO_NAMES = [
    f"{stem}.dist-info" for stem in [
        "Demo.Pkg-1.0", "demo-pkg-1.0", "demo_pkg", "demo_pkg-1.0.0", "demo_pkg-1.1",
        "demo_pkg-one", "demo_pkg2-1.0", "demo-1.0", "other-1.0", "demo/demo_pkg-1.0",
        "./demo_pkg-1.0",
    ]
] + ["demo_pkg-1.0.DIST-INFO", "demo_pkg-1.0.egg-info"]
# Each is a replacement within RECORD.
RECORD = [
    (b"\n", b"\r\n"), (b"\n", b"\r"), (b"\n", b"\r\r\n"), (b",", b";"), (b"\n", b"\n\n"),
    (b"\n", b",more\n"), (b",,\n", b"\n"), (b",,\n", b",\n"), (b",,\n", b",,,\n"), (b",,\n", b",,"),
    (b",,\n", b",,many\n"), (b",,\n", b",,-1\n"), (b",,\n", b",, 1\n"), (b",,\n", b",,1.0\n"),
    (b",,\n", b",\xe9,\n"), (b",,\n", b',"",""\n'), (b",,\n", b",,\n \n"), (b"sha256=", b"md5="),
    (b"sha256=", b""), (b"demo/core", b"./demo/core"), (b"demo/core", b"demo\\core"),
    (b"demo/core", b"/demo/core"), (b"demo/core", b"demo//core"),
    (b"demo/core.py,", b'"demo/core.py",'), (b"demo/core.py,", b"demo/,,\ndemo/core.py,"),
    (b"demo/core.py,", b"demo/core.py,,\ndemo/core.py,"),
    (b"demo/__init__", BOM + b"demo/__init__"),
]
# fmt: on
