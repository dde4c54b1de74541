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

from playwright.sync_api import Browser, Page, sync_playwright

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
  const texts = [...document.querySelectorAll('h1 *, p, b, a, pre, td, th, figcaption, text')];
  return Math.min(...texts.map(element => {
    const style = getComputedStyle(element);
    const ink = element.tagName == 'text' ? style.fill : style.color;
    const ratio = luminance(ink) / luminance(behind(element));
    return Math.max(ratio, 1 / ratio);
  }));
}"""
# The labels of drawn boxes that overlap another, lie outside the drawing, or do not fit.
MISDRAWN = """() => [...document.querySelectorAll('details[open] > figure svg')].flatMap(svg => {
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


def expect(holds: object, fault: str) -> None:
    if not holds:
        sys.exit(f"error: {fault}")


def make_release(directory: Path) -> None:
    """Six wheels. The three for manylinux need a library whose name is markup."""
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
                        wheel.writestr(name, data)


def published(project: str) -> Path:
    wheels = json.loads((ROOT / "tools/corpus/wheels.json").read_bytes())
    return fetch(next(wheel for wheel in wheels if wheel["file"].startswith(project)))


def test_release(page: Page) -> None:
    expect(page.locator(".grid td.FAIL").count() == 3, "the grid does not fail three wheels")
    errors, warnings = page.locator("article.is-error"), page.locator("article.is-warning")
    expect(errors.count() == 1 and MARKUP in errors.inner_text(), "the fault is not told once")
    expect(page.locator("img").count() == 0, "a library's name became markup")
    page.uncheck("#show-error")
    expect(errors.is_hidden() and warnings.first.is_visible(), "the severity filter is broken")
    page.check("#show-error")
    page.check("#only-missing-library")
    expect(errors.is_visible() and warnings.first.is_hidden(), "the code filter is broken")
    page.get_by_label("all codes").check()
    page.locator(".grid td.FAIL a").last.click()
    section = page.locator("details.input[open]", has_text="cp313-cp313-manylinux")
    expect(section.count() == 1, "a cell of the grid does not unfold its wheel")
    expect(section.locator("svg path.error").count() == 1, "the broken edge is not marked")
    expect("installs but fails" in section.inner_text(), "the distributions are missing")


def test_large(page: Page) -> None:
    expect(10 <= page.locator("svg rect").count() <= 48, "the drawing is empty or crowded")
    expect(page.locator("svg path.warning, svg path.error").count(), "no edge is marked")
    missing = page.locator("svg g.error", has_text="(missing)").last.bounding_box()
    expect(missing and missing["x"] + missing["width"] <= 1280, "a missing library is out of view")
    expect(page.locator(".files tr").count() > 100, "the table does not list every file")


def test_torch(page: Page) -> None:
    expect(page.locator("svg text", has_text="libtorch_cpu").count() == 1, "a library is not drawn")


def test_environment(page: Page) -> None:
    expect(page.locator("svg path.error").first.is_visible(), "the broken edge is not in sight")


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
        contrast, misdrawn = page.evaluate(CONTRAST), page.evaluate(MISDRAWN)
        expect(contrast >= LEAST_CONTRAST, f"{name} has a contrast of {contrast:.1f}")
        expect(not misdrawn, f"{name} misdraws {misdrawn}")
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        for width in (1280, 420):
            page.set_viewport_size({"width": width, "height": 720})
            used = page.evaluate("document.documentElement.scrollWidth")
            expect(used <= width, f"{name} is {used} pixels wide in a window of {width}")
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
        with zipfile.ZipFile(next(BROKEN.glob("not_bundled-*"))) as fixture:
            fixture.extractall(scratch / "env/lib/python3.11/site-packages")
        (scratch / "env/pyvenv.cfg").write_text("version = 3.11.2\n")
        cases: dict[str, tuple[list[str | Path], Callable[[Page], None]]] = {
            "release": (["check", "dist"], test_release),
            "shown": (["show", "dist"], test_release),
            "large": (["check", published("PySide6_Essentials")], test_large),
            "torch": (["show", published("torch-2.7.1-cp311-cp311-manylinux_2_28_a")], test_torch),
            "environment": (["venv", "env", "--target=debian:12"], test_environment),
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
