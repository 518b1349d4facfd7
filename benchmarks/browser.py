"""The Chromium that the page benchmarks drive."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, ViewportSize, sync_playwright

LAPTOP = ViewportSize(width=1440, height=860)


@contextmanager
def chromium() -> Iterator[Browser]:
    """The one on the PATH, or else Playwright's own."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
