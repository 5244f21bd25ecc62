"""Takes docs/browse.png from the example memory. It needs the dev extra, and `chromium` on the PATH."""

import shutil
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import parcels
from playwright.sync_api import sync_playwright

from memfiles import Memory
from memfiles.repo import files

PICTURE = Path(__file__).absolute().parent.parent / "docs/browse.png"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        root = Path(folder, "parcels")
        parcels.build(root)
        site = Memory.open(root, clock=lambda: datetime(2025, 12, 15, tzinfo=UTC)).browse(out=Path(folder, "site"))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.goto(Path(site.file).as_uri())
        files.write(str(PICTURE), page.screenshot())


if __name__ == "__main__":
    main()
