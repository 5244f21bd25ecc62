"""How long `browse` takes to build a large store's site, and how soon that site paints in Chromium.

python benchmarks/browse.py MULCH_STORES [NOTES]
"""

import shutil
import statistics
import sys
import time
from pathlib import Path

from harness import MEMFILES, records, run, scratch_repo, write_mulch_store
from playwright.sync_api import Page, sync_playwright

QUERIES = ("retry backoff", "how do we run migrations", "src/server/handlers", "e", "no such wording zzz")
# From the event's own time stamp to the first task after the frame that shows its result.
WATCH = """type => addEventListener(type, (event) => {
  window.painted = new Promise((done) =>
    requestAnimationFrame(() => setTimeout(() => done(performance.now() - event.timeStamp))));
}, true)"""


def timed_build(repo: Path) -> float:
    started = time.perf_counter()
    run([MEMFILES, "browse", "--out", "../site"], repo)
    return time.perf_counter() - started


def painted(page: Page) -> float:
    return page.evaluate("window.painted")


def measure(page: Page, address: str) -> None:
    page.goto(address)
    loaded = page.evaluate(
        "new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
    )
    print(f"page load: {loaded:.0f} ms")
    for event in ("keydown", "click"):
        page.evaluate(WATCH, event)
    for view in ("Graph", "Map", "Timeline", "Notes"):
        page.get_by_role("navigation").get_by_role("link", name=view).click()
        page.wait_for_selector(f"nav [aria-current=page]:text('{view}')")
        print(f"first opening of {view}: {painted(page):.0f} ms")
    times = []
    for query in QUERIES:
        page.get_by_role("searchbox").fill("")
        for key in query:
            page.keyboard.press(key)
            times.append(painted(page))
    median, high = statistics.median(times), statistics.quantiles(times, n=20)[-1]
    print(f"keystroke to paint, {len(times)} keys: median {median:.0f} ms, p95 {high:.0f} ms, most {max(times):.0f} ms")


def main(stores: str, count: str = "10000") -> None:
    chosen = records(Path(stores), int(count))
    with scratch_repo() as repo, sync_playwright() as playwright:
        write_mulch_store(repo, chosen)
        for command in (
            [MEMFILES, "init"],
            [MEMFILES, "import"],
            ["git", "add", "-A"],
            ["git", "commit", "-qm", "Import"],
        ):
            run(command, repo)
        shutil.rmtree(repo / ".git/memfiles/cache")
        print(f"{len(chosen):,} notes: build with no cache {timed_build(repo):.1f} s, again {timed_build(repo):.1f} s")
        file = repo.parent / "site/index.html"
        print(f"page: {file.stat().st_size / 1e6:.1f} MB")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        measure(browser.new_page(viewport={"width": 1360, "height": 860}), file.as_uri())


if __name__ == "__main__":
    main(*sys.argv[1:])
