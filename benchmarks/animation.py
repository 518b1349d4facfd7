"""Films the Watch page up to its first rejection, for the README: python -m benchmarks.animation"""

import io
import shutil
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import Page, sync_playwright

from app.host import Host
from app.server import launch

FILM = Path(__file__).parents[1] / "docs" / "watch.gif"
FRAME, LAST_FRAME = 40, 3000  # milliseconds
# Moves every animation on by hand, and says whether the picture may have changed.
_ADVANCE = """(milliseconds) => {
  const [moving, before] = [document.getAnimations(), window.filmedStep];
  for (const animation of moving) animation.currentTime += milliseconds;
  window.filmedStep = document.querySelector(".stage").dataset.step;
  return moving.length > 0 || window.filmedStep !== before;
}"""


def film(page: Page, address: str) -> tuple[list[Image.Image], list[int]]:
    """Frames and their durations. Both clocks are stopped, so a busy machine drops none."""
    page.clock.install(time=0)
    page.goto(f"{address}?step=0")
    page.add_style_tag(content=".corner .loading { display: none !important }")
    page.get_by_label("Speed").select_option("2")
    page.clock.pause_at(3600)
    page.context.new_cdp_session(page).send("Animation.setPlaybackRate", {"playbackRate": 0})
    page.locator(".play").dispatch_event("click")
    frames, durations = list[Image.Image](), list[int]()
    while True:
        if page.evaluate(_ADVANCE, FRAME):
            frames.append(Image.open(io.BytesIO(page.screenshot())))
            durations.append(0)
        elif page.locator(".stage:has(.drawn.correction) .slot.gone").count():
            return frames, [*durations[:-1], LAST_FRAME]
        durations[-1] += FRAME
        page.clock.run_for(FRAME)


def main() -> None:
    address = str(launch(Host()).local_url)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        frames, durations = film(browser.new_page(viewport={"width": 1280, "height": 750}), address)
    # The last frame goes first, so that a viewer which does not animate shows a whole round.
    frames, durations = [frames[-1], *frames[:-1]], [durations[-1], *durations[:-1]]
    # With one palette for all, a frame stores only the pixels that changed.
    palette = Image.fromarray(np.vstack([np.asarray(f) for f in frames[::8]])).quantize(255)
    frames = [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
    frames[0].save(FILM, append_images=frames[1:], duration=durations, loop=0)


if __name__ == "__main__":
    main()
