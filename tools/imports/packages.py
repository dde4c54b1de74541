"""Invents packages whose modules import each other in every way that wheelabi claims to follow."""

import random
from dataclasses import dataclass, field

TOP = "pkg"
NAMES = ["alpha", "beta", "gamma", "_hidden"]
CONDITIONS = [
    "sys.version_info >= (3, 8)",
    "sys.version_info[0] == 2",
    "sys.version_info[:2] < (3, 6)",
    "sys.platform == 'win32'",
    "sys.platform.startswith('linux')",
    "os.name != 'nt' and sys.version_info.major == 3",
    "TYPE_CHECKING",
    "not TYPE_CHECKING",
    "__name__ == '__main__'",
]
HANDLERS = ["ImportError", "ModuleNotFoundError", "Exception", "(ImportError, AttributeError)"]
HEADER = "import contextlib, os, sys\nfrom typing import TYPE_CHECKING\n"


@dataclass
class Inventor:
    dice: random.Random
    # The dotted name of each module, and whether it is a package.
    modules: dict[str, bool] = field(default_factory=lambda: {TOP: True})

    def lay_out(self) -> None:
        for number in range(self.dice.randint(2, 7)):
            parent = self.dice.choice(
                [name for name, is_package in self.modules.items() if is_package]
            )
            self.modules[f"{parent}.m{number}"] = self.dice.random() < 0.3

    def spell(self, importer: str, module: str) -> str:
        """What follows `from`: the absolute name, or a relative one."""
        if self.dice.random() < 0.4:
            return module
        package = importer.split(".") if self.modules[importer] else importer.split(".")[:-1]
        parts, dots = module.split("."), "."
        while parts[: len(package)] != package:
            package, dots = package[:-1], dots + "."
        return dots + ".".join(parts[len(package) :])

    def an_import(self, importer: str) -> str:
        order = list(self.modules)
        later = order[order.index(importer) + 1 :]
        # Most imports lead forwards, or nearly every package would fail in a cycle.
        module = self.dice.choice(later if later and self.dice.random() < 0.85 else order)
        if self.dice.random() < 0.04:
            module += ".absent"
        name = self.dice.choice(NAMES)
        parent, _, last = module.rpartition(".")
        forms = [
            f"import {module}",
            f"import {module} as alias",
            f"from {self.spell(importer, module)} import {name}",
            f"from {self.spell(importer, module)} import {name} as other",
            f"from {self.spell(importer, module)} import *",
            f"import {module}; {module}.{name}",
        ]
        if parent:
            forms += 2 * [f"from {self.spell(importer, parent)} import {last}"]
        if self.dice.random() < 0.04:
            return self.dice.choice(["import nowhere", "import json", "import winreg"])
        return self.dice.choice(forms)

    def a_binding(self, name: str) -> str:
        return self.dice.choice(
            [
                f"{name} = 1",
                f"{name}: int = 1",
                f"def {name}(): pass",
                f"class {name}: pass",
                f"({name}, _) = 1, 2",
                f"for {name} in [1]: pass",
                f"import json as {name}",
            ]
        )

    def a_statement(self, importer: str, depth: int = 0) -> str:
        def block() -> str:
            lines = self.a_statement(importer, depth + 1).splitlines()
            return "".join(f"    {line}\n" for line in lines)

        kind = self.dice.random() if depth < 2 else 0
        if kind < 0.6:
            return self.an_import(importer)
        if kind < 0.68:
            return self.a_binding(self.dice.choice(NAMES))
        if kind < 0.8:
            return f"if {self.dice.choice(CONDITIONS)}:\n{block()}else:\n{block()}"
        if kind < 0.92:
            handler = self.dice.choice([block(), "    pass\n", "    raise\n"])
            return f"try:\n{block()}except {self.dice.choice(HANDLERS)}:\n{handler}"
        if kind < 0.96:
            return f"with contextlib.suppress(ImportError):\n{block()}"
        return self.dice.choice(
            [
                f"def later():\n    import {TOP}.absent",
                f"if len(sys.argv) < 9:\n{block()}",
                "def __getattr__(name):\n    if name == 'beta': return 1\n    raise AttributeError",
                "globals()['gamma'] = 1",
            ]
        )

    def source(self, module: str) -> str:
        statements = [self.a_statement(module) for _ in range(self.dice.randint(1, 3))]
        bound = [name for name in NAMES if self.dice.random() < 0.85]
        for name in bound:
            place = 0 if self.dice.random() < 0.8 else len(statements)
            statements.insert(place, self.a_binding(name))
        if self.dice.random() < 0.25:
            listed = self.dice.sample(NAMES, 2) if self.dice.random() < 0.3 else bound[:2]
            statements.insert(self.dice.randint(0, len(statements)), f"__all__ = {listed}")
        if self.dice.random() < 0.01:
            statements.append("print 'old'")
        return HEADER + "".join(f"{statement.rstrip()}\n" for statement in statements)


def invent(seed: int) -> dict[str, bytes]:
    """The files of package number `seed`."""
    inventor = Inventor(random.Random(seed))
    inventor.lay_out()
    files = {}
    for module, is_package in inventor.modules.items():
        path = module.replace(".", "/")
        chance = inventor.dice.random()
        if not is_package and chance < 0.04:
            files[f"{path}/__init__.py"] = b""  # A stale package hides the module.
        if not is_package:
            files[f"{path}.py"] = inventor.source(module).encode()
        elif module == TOP or chance < 0.8:  # Otherwise it is a namespace package.
            files[f"{path}/__init__.py"] = inventor.source(module).encode()
    return files
