"""Put together every system of an architecture: policies, tags between them, distributions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from tools.database import distributions, glibc, musl, runtime
from tools.database.distributions import Distribution
from tools.database.exports import Build, Number, dotted
from tools.database.policies import Policy
from tools.database.sources import ARCHES, Sources

RUNTIME = {
    "libstdc++": runtime.LIBSTDCXX,
    "libgcc": runtime.LIBGCC,
    "libatomic": runtime.LIBATOMIC,
    "zlib": runtime.ZLIB,
}

# The least that a musllinux tag promises.
MUSL_FLOORS: dict[Number, Number] = {(1, 1): (1, 1, 24), (1, 2): (1, 2, 2)}
# Alpine, on which such wheels are built and run, came to these with that release.
FIRST_MUSL_1_2: dict[str, Number] = {"loongarch64": (1, 2, 5), "riscv64": (1, 2, 5)}


@dataclass(frozen=True)
class Part:
    """One package's libraries on one system."""

    release: Number
    build: Build


@dataclass(frozen=True)
class System:
    name: str
    title: str
    kind: str
    libc: str
    release: Number
    policy: str
    parts: dict[str, Part]


class Port:
    """The real builds of one architecture, from which its systems are made."""

    def __init__(self, sources: Sources, arch: str, x86_64: "Port | None" = None) -> None:
        self.arch = arch
        self.x86_64: Port = x86_64 or self
        self.glibc = glibc.measure(sources, arch)
        self.musl = {} if arch == "ppc64" else musl.measure(sources, arch)
        self.runtime = {s: runtime.measure(sources, arch, s) for s in RUNTIME.values()}

    def interpreter(self, libc: str) -> str:
        names = ARCHES[self.arch]
        return names.loader if libc == "glibc" else f"/lib/ld-musl-{names.musl}.so.1"

    def systems(self, policies: list[Policy], known: list[Distribution]) -> Iterator[System]:
        for libc in ("glibc", "musl"):
            family = [policy for policy in policies if policy.libc == libc]
            own = [policy for policy in family if self.arch in policy.versions]
            if not own:
                continue
            yield from self.manylinux(own) if libc == "glibc" else self.musllinux(own)
            yield self.newest(libc, family[-1])
            for item in known:
                if item.libc == libc and self.arch in item.architectures:
                    yield self.distribution(item, satisfied(family, item.release))

    def manylinux(self, policies: list[Policy]) -> Iterator[System]:
        for minor in range(policies[0].release[1], max(self.glibc)[1] + 1):
            yield self.manylinux_tag((2, minor), satisfied(policies, (2, minor)))

    def manylinux_tag(self, release: Number, policy: Policy) -> System:
        def allowed(version: str) -> bool:
            return policy.allows(self.arch, version)

        def released(version: str) -> bool:
            return glibc.introduced(version) <= release

        named = policy.release == release
        parts = self.glibc_parts(release, allowed if named else released, allowed)
        name, kind = f"manylinux_2_{release[1]}", "policy" if named else "tag"
        return System(name, name, kind, "glibc", release, policy.name, parts)

    def musllinux(self, policies: list[Policy]) -> Iterator[System]:
        for policy in policies:
            release = MUSL_FLOORS[policy.release]
            if policy.release == (1, 2):
                release = FIRST_MUSL_1_2.get(self.arch, release)
            parts = self.musl_parts(release)
            yield System(policy.name, policy.name, "policy", "musl", release, policy.name, parts)

    def newest(self, libc: str, policy: Policy) -> System:
        if libc == "glibc":
            release = max(self.glibc)
            parts = self.glibc_parts(release, everything, everything)
        else:
            release = max(self.musl)
            parts = self.musl_parts(release)
        name = f"{libc} {dotted(release)}"
        return System(name, name, "newest", libc, release, policy.name, parts)

    def distribution(self, item: Distribution, policy: Policy) -> System:
        if item.libc == "musl":
            parts = self.musl_parts(item.release, distributions.MUSL_BACKPORTS.get(item.name, ()))
        else:
            real = item.name.startswith(distributions.MEASURED_GLIBC) and item.release in self.glibc
            parts = self.glibc_parts(
                item.release,
                everything if real else item.has_glibc_version,
                lambda version: item.has_runtime_version(self.arch, version),
            )
            parts["glibc"] = self.with_markers(parts["glibc"], item.markers)
            if real:
                parts["glibc"] = self.with_backports(parts["glibc"])
        kind = "distribution"
        return System(item.name, item.title, kind, item.libc, item.release, policy.name, parts)

    def with_backports(self, part: Part) -> Part:
        added = distributions.GLIBC_BACKPORTS.get(part.release, {})
        libc = part.build["libc.so.6"]
        symbols = libc.symbols | {name: {version: False} for name, version in added.items()}
        libc = replace(libc, versions=libc.versions | set(added.values()), symbols=symbols)
        return Part(part.release, part.build | {"libc.so.6": libc})

    def with_markers(self, part: Part, markers: frozenset[str]) -> Part:
        """Add the marker versions that a distribution backported."""
        names = {f"GLIBC_{marker}" for marker in markers}
        newest = self.glibc[max(self.glibc)]
        build = {
            soname: replace(library, versions=library.versions | (newest[soname].versions & names))
            for soname, library in part.build.items()
        }
        return Part(part.release, build)

    def glibc_parts(
        self, release: Number, in_glibc: Callable[[str], bool], in_rest: Callable[[str], bool]
    ) -> dict[str, Part]:
        build = glibc.at(release, self.glibc, self.x86_64.glibc)
        parts = {"glibc": Part(release, {s: lib.keeping(in_glibc) for s, lib in build.items()})}
        for package, soname in RUNTIME.items():
            library = runtime.capped(soname, self.runtime[soname], in_rest)
            parts[package] = Part(runtime.newest_version(soname, library), {soname: library})
        return parts

    def musl_parts(self, release: Number, backports: tuple[str, ...] = ()) -> dict[str, Part]:
        # The oldest zlib that Alpine shipped beside each musl.
        cap = (1, 2, 9) if release <= (1, 2, 2) else (1, 2, 12) if release <= (1, 2, 5) else (2,)
        build = {
            musl.LIBC: musl.patched(musl.at(release, self.musl, self.x86_64.musl), backports),
            runtime.ZLIB: musl.zlib(self.runtime[runtime.ZLIB][-1], cap),
        }
        return {"musl": Part(release, build)}


def everything(_version: str) -> bool:
    return True


def satisfied(policies: list[Policy], release: Number) -> Policy:
    """The newest policy that a system with this libc release satisfies."""
    return [policy for policy in policies if policy.release <= release][-1]
