"""Writes the seeds of the `pe` fuzz target, which the reader's unit tests use too."""

from tools.fixtures import binaries, pe
from tools.fixtures.recipe import TESTDATA, Member

EXPORTS = "plain,@2 ?f@@YAXH@Z,@3 by_name=other.work,@5 by_number=other.#7,@6 hidden,@9,NONAME"
NEEDS = ["KERNEL32.dll: Sleep GetLastError", "foo.dll: #3 ?g@a@@QEAAXPEAV?$b@H@1@@Z"]


def main() -> None:
    for arch in pe.MACHINES:
        member = Member("seed.dll", arch, "pe", defines=EXPORTS, needs=NEEDS, edit="linker 14.40")
        if arch == "x86_64":
            member.needs, member.ld = [*NEEDS, "late.dll"], "/delayload:late.dll"
        (TESTDATA / f"seeds/{arch}.pe").write_bytes(binaries.build(member))


if __name__ == "__main__":
    main()
