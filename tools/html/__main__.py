"""Open HTML reports in headless Chromium, in light and dark and with the page's scripts off.

    python3 -m tools.html WHEELABI [--screenshots DIRECTORY]

It needs `chromium` on PATH. The wheels are fixtures, and published ones from the corpus.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Browser, Locator, Page, sync_playwright

from tools.corpus.__main__ import fetch

ROOT = Path(__file__).resolve().parents[2]
BROKEN = ROOT / "testdata/fixtures/broken"
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# As long as the name that it replaces in a binary.
MARKUP = "<img src=x>"
LEAST_CONTRAST = 4.5

# The least WCAG contrast between any text and what is behind it.
CONTRAST = """() => {
  const luminance = colour => {
    const [r, g, b] = colour.match(/[\\d.]+/g).map(v => v / 255)
      .map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = element => {
    if (element.tagName == 'text') return getComputedStyle(element.previousSibling).fill;
    const colour = getComputedStyle(element).backgroundColor;
    return colour == 'rgba(0, 0, 0, 0)' ? behind(element.parentElement) : colour;
  };
  const texts = [...document.querySelectorAll('h1 *, p, b, a, dt, dd, td, th, figcaption, text')];
  return Math.min(...texts.map(element => {
    const style = getComputedStyle(element);
    const ink = element.tagName == 'text' ? style.fill : style.color;
    const ratio = luminance(ink) / luminance(behind(element));
    return Math.max(ratio, 1 / ratio);
  }));
}"""
# The labels of drawn boxes that overlap another, lie outside the drawing, or do not fit.
MISDRAWN = """() => [...document.querySelectorAll('svg')].flatMap(svg => {
  if (!svg.checkVisibility()) return [];
  const frame = svg.getBoundingClientRect();
  const boxes = [...svg.querySelectorAll('rect')].map(rect => rect.getBoundingClientRect());
  const meet = (a, b) =>
    a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  return [...svg.querySelectorAll('text')].filter((text, at) => {
    const box = boxes[at], label = text.getBoundingClientRect();
    return boxes.some(other => other != box && meet(box, other)) || label.right > box.right
      || label.height < 9 || box.right > frame.right + 1 || box.bottom > frame.bottom + 1;
  }).map(text => text.textContent);
})"""
# What reaches beyond the window, scrolls by itself, or keeps the line breaks of a terminal.
CUT_OFF = """() => [...document.querySelectorAll('body *:not(svg, svg *)')].filter(element => {
  const style = getComputedStyle(element), box = element.getBoundingClientRect();
  return element.checkVisibility() && (box.right > innerWidth + 1 || box.left < 0
    || (style.overflow != 'visible' && element.tagName != 'INPUT')
    || style.whiteSpace.startsWith('pre'));
}).slice(0, 3).map(element => element.outerHTML.slice(0, 120))"""
UNFOLD_ALL = "() => document.querySelectorAll('details').forEach(one => one.open = true)"
FOLDED_AWAY = "() => [...document.querySelectorAll('article li')].some(it => !it.checkVisibility())"
DEAD_LINKS = """() => [...document.links].map(link => decodeURIComponent(link.hash.slice(1)))
  .filter(id => !document.getElementById(id))"""
DESK, PAPER, PHONE = 1280, 718, 375


def expect(holds: object, fault: str) -> None:
    if not holds:
        sys.exit(f"error: {fault}")


def make_release(directory: Path) -> None:
    """Three of its wheels, each with a file of its own, need a library whose name is markup."""
    directory.mkdir()
    for variant, floor in (("broken", "manylinux_2_17"), ("mended", "linux")):
        with zipfile.ZipFile(next(BROKEN.parent.glob(f"{variant}/not_bundled-*"))) as fixture:
            for minor in (11, 12, 13):
                tag = f"cp3{minor}-cp3{minor}-{floor}_x86_64"
                with zipfile.ZipFile(directory / f"not_bundled-1.0-{tag}.whl", "w") as wheel:
                    for name in fixture.namelist():
                        data = fixture.read(name)
                        if name.endswith("/WHEEL"):
                            data = f"Wheel-Version: 1.0\nTag: {tag}\n".encode()
                        elif variant == "broken":
                            data = data.replace(b"libfoo.so.1", MARKUP.encode())
                        own = f"ext.cpython-3{minor}-x86_64-linux-gnu.so"
                        if name.endswith("/RECORD"):
                            data = data.replace(b"ext.so", own.encode())
                        wheel.writestr(name.replace("ext.so", own), data)


def make_environment(directory: Path) -> None:
    """Two packages fail: one lacks a library of Debian's, and one has a syntax error."""
    site = directory / "lib/python3.11/site-packages"
    with zipfile.ZipFile(next(BROKEN.glob("not_bundled-*"))) as fixture:
        fixture.extractall(site)
    extension = site / "pkg/ext.so"
    extension.write_bytes(extension.read_bytes().replace(b"libfoo.so.1", b"libGL.so.1\0"))
    (site / "other-2.0.dist-info").mkdir()
    (site / "other-2.0.dist-info/METADATA").write_text("Name: other\nVersion: 2.0\n")
    (site / "other-2.0.dist-info/RECORD").write_text("other.py,,\n")
    (site / "other.py").write_text("def (\n")
    (directory / "pyvenv.cfg").write_text("version = 3.11.2\n")


def published(project: str) -> Path:
    wheels = json.loads((ROOT / "tools/corpus/wheels.json").read_bytes())
    return fetch(next(wheel for wheel in wheels if wheel["file"].startswith(project)))


def follow(page: Page, link: Locator) -> Locator:
    """Click a link, and give the section that it led to, which must be in sight and marked."""
    link.click()
    section = page.locator("details:has(> :target)")
    box = section.locator("> summary").bounding_box()
    expect(box and 0 <= box["y"] < page.evaluate("innerHeight"), "a link's section is out of view")
    outline = section.evaluate("section => getComputedStyle(section).outlineStyle")
    expect(outline == "solid", "nothing shows where a link landed")
    return section


def test_release(page: Page) -> None:
    expect(page.title().startswith("not_bundled 1.0: failed"), f"the title is {page.title()}")
    expect(page.locator(".grid td.FAIL").count() == 3, "the grid does not fail three wheels")
    errors, warnings = page.locator("#findings .is-error"), page.locator("#findings .is-warning")
    empty = page.get_by_text("No finding matches")
    expect(errors.count() == 1 and MARKUP in errors.inner_text(), "the fault is not told once")
    expect(page.locator("img").count() == 0, "a library's name became markup")
    page.uncheck("#show-error")
    expect(errors.is_hidden() and warnings.first.is_visible(), "the severity filter is broken")
    page.check("#show-error")
    page.check("#only-missing-library")
    expect(errors.is_visible() and warnings.first.is_hidden(), "the code filter is broken")
    expect(empty.is_hidden(), "a filter with a match is said to be empty")
    page.uncheck("#show-error")
    expect(empty.is_visible(), "an empty filter does not say so")
    page.check("#show-error")
    page.get_by_label("all codes").check()
    expect(empty.is_hidden(), "the whole list is said to be empty")
    section = follow(page, page.locator(".grid td.FAIL a").last)
    for words in ("cp313-cp313-manylinux", "ext.cpython-313", MARKUP, "auditwheel"):
        expect(words in section.inner_text(), f"the section of a cell's wheel lacks {words}")
    expect(section.locator("svg path.error").count() == 1, "the broken edge is not marked")
    expect("installs but fails" in section.inner_text(), "the distributions are missing")


def test_large(page: Page) -> None:
    rest = page.locator("#findings dd > details").first
    more = int(rest.locator("> summary").inner_text().split()[1])
    rest.locator("> summary").click()
    expect(rest.locator("> ul > li:visible").count() == more, "a shortened list does not unfold")
    expect(10 <= page.locator("svg rect").count() <= 48, "the drawing is empty or crowded")
    expect(page.locator("svg path.warning, svg path.error").count(), "no edge is marked")
    missing = page.locator("svg g.error", has_text="(missing)").last.bounding_box()
    expect(missing and missing["x"] + missing["width"] <= DESK, "a missing library is out of view")
    expect(page.locator(".files tr").count() > 100, "the table does not list every file")


def test_torch(page: Page) -> None:
    expect(page.locator("svg text", has_text="libtorch_cpu").count() == 1, "a library is not drawn")


def test_environment(page: Page) -> None:
    failing = page.locator("#failing")
    for words in ("import pkg.ext fails", "import other fails", "apt-get install", "libgl1"):
        expect(words in failing.inner_text(), f"the environment's page lacks {words}")
    for link in (failing.locator("a").last, page.locator("#findings .is-syntax-error a")):
        told = follow(page, link).inner_text()
        expect("other.py" in told and "help" in told, "a package's link leads to no file and fix")
        expect("libGL" not in told, "a package's link leads to another package")
    section = follow(page, failing.locator("a").first)
    expect(section.locator("svg path.error").is_visible(), "the broken edge is not in sight")


def test_refused(page: Page) -> None:
    refused = page.locator("svg g.error", has_text="libfoo.so.1 (cannot load)")
    expect(refused.is_visible(), "a library that cannot load is not drawn as an error")


def test_old_copy(page: Page) -> None:
    expect(
        page.locator("svg path.error").count(), "no edge leads to the library without the symbol"
    )


def test_windows(page: Page) -> None:
    page.evaluate(UNFOLD_ALL)
    for label in ("bar.dll (missing)", "MSVCP140.dll (redistributable)"):
        expect(page.locator("svg text", has_text=label).is_visible(), f"{label} is not drawn")


def test_no_installer(page: Page) -> None:
    told = page.locator("body").inner_text()
    expect("does not install" in told and "installs and loads" not in told, "it is said to load")


def check_layout(page: Page, name: str) -> None:
    """On paper all is unfolded by itself. On a screen nothing may be cut off once it is."""
    for medium, width in (("print", PAPER), ("screen", DESK), ("screen", PHONE)):
        page.emulate_media(media="print" if medium == "print" else "screen")
        page.set_viewport_size({"width": width, "height": 720})
        if medium == "screen":
            page.evaluate(UNFOLD_ALL)
        where = f"{name}, {width} pixels wide"
        expect(not page.evaluate(FOLDED_AWAY), f"{where}, hides a part of a list")
        used = page.evaluate("document.documentElement.scrollWidth")
        cut_off, misdrawn = page.evaluate(CUT_OFF), page.evaluate(MISDRAWN)
        expect(used <= width and not cut_off, f"{where}, takes {used} and cuts off {cut_off}")
        expect(not misdrawn, f"{where}, misdraws {misdrawn}")


def visit(
    browser: Browser, report: Path, test: Callable[[Page], None], screenshots: Path | None
) -> None:
    backgrounds = set()
    for is_dark in (False, True):
        page = browser.new_page(
            color_scheme="dark" if is_dark else "light", java_script_enabled=False
        )
        requests: list[str] = []
        page.on("request", lambda request: requests.append(request.url))  # noqa: B023
        page.goto(report.as_uri())
        name = f"{report.stem}-{'dark' if is_dark else 'light'}"
        if screenshots:
            page.screenshot(path=screenshots / f"{name}.png", full_page=True)
        test(page)
        expect(requests == [report.as_uri()], f"{name} fetches {requests}")
        expect(page.locator("script").count() == 0, f"{name} has a script")
        expect(not page.evaluate(DEAD_LINKS), f"{name} has a link that leads nowhere")
        contrast = page.evaluate(CONTRAST)
        expect(contrast >= LEAST_CONTRAST, f"{name} has a contrast of {contrast:.1f}")
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        if not is_dark:
            check_layout(page, name)
        page.close()
    expect(len(backgrounds) == 2, f"{report.stem} is the same in light and dark")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheelabi", type=Path)
    parser.add_argument("--screenshots", type=Path, help="keep pictures of the pages here")
    arguments = parser.parse_args()
    chromium = shutil.which("chromium")
    expect(chromium, "chromium is not on PATH")
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        scratch = Path(name)
        make_release(scratch / "dist")
        make_environment(scratch / "env")
        cases: dict[str, tuple[list[str | Path], Callable[[Page], None]]] = {
            "release": (["check", "dist"], test_release),
            "shown": (["show", "dist"], test_release),
            "large": (["check", published("PySide6_Essentials")], test_large),
            "torch": (["show", published("torch-2.7.1-cp311-cp311-manylinux_2_28_a")], test_torch),
            "environment": (["venv", "env", "--target=python:3.11-slim"], test_environment),
            "refused": (["check", *BROKEN.glob("foreign_library-*")], test_refused),
            "old-copy": (["check", published("tblite-0.5.0")], test_old_copy),
            "windows": (
                ["check", *BROKEN.glob("windows_forwarded_dll-*"), *BROKEN.glob("windows_redis*")],
                test_windows,
            ),
            "no-installer": (["show", *BROKEN.glob("no_such_interpreter-*")], test_no_installer),
        }
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        for case, (words, test) in cases.items():
            command = [arguments.wheelabi.resolve(), *words, "--format=html"]
            done = subprocess.run(command, cwd=scratch, stdout=subprocess.PIPE, check=False)
            expect(done.returncode in (0, 1), f"{case}: exit status {done.returncode}")
            report = scratch / f"{case}.html"
            report.write_bytes(done.stdout)
            visit(browser, report, test, arguments.screenshots)
            print(f"{case}: ok")


if __name__ == "__main__":
    main()
