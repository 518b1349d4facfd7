"""Takes the whole course in Chromium, with no model, and times each press of Next.

python -m benchmarks.lessons [--screenshots DIR] [--lesson SLUG] [--size 390x844] [--dark]
"""

import argparse
import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from playwright.sync_api import Locator, Page

from app.course import checked_course
from benchmarks.browser import chromium
from lessons.cards import Card
from lessons.course import Lesson
from tests.serving import running_app

# From the click until the frame after the card and its scene are both in place.
_TIMED_CLICK = """async (shown) => {
  const [lesson, started] = [document.querySelector(".lesson"), performance.now()];
  const arrived = new Promise((resolve) =>
    new MutationObserver((_, observer) => {
      if (lesson.dataset.shown === shown) resolve(observer.disconnect());
    }).observe(lesson, { attributes: true }));
  lesson.querySelector(".next").click();
  const late = new Promise((_, reject) => setTimeout(reject, 30000, `${shown} did not show`));
  await Promise.race([arrived, late]);
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.now() - started;
}"""


def wait_for_card(page: Page, lesson: Lesson, number: int) -> None:
    """Also waits for the page's look ahead, which a reader would take longer than."""
    page.wait_for_selector(f'.lesson[data-shown="{lesson.slug} {number}"][data-next-ready]')


def press_next(page: Page, lesson: Lesson, number: int) -> float:
    """Milliseconds until that card shows."""
    return float(page.evaluate(_TIMED_CLICK, f"{lesson.slug} {number}"))


def shown_lab(page: Page) -> Locator:
    return page.locator(".lesson-labs > :not([inert])")


def do_task(page: Page, task: dict[str, Any]) -> None:
    """Works the control that a learner would, until the page notices."""
    if "reach" in task:
        page.locator(".lesson-stage .scrubber").fill(str(task["reach"]))
    elif "pick" in task:
        page.locator(f'.lesson-stage [data-node="{task["pick"] + 1}"]').click()
    else:
        name = task["change"]
        control = shown_lab(page).locator(f"[name={name}], input.{name}").first
        if control.evaluate("control => control.tagName") == "SELECT":
            other = control.locator("option:not(:checked)").first
            control.select_option(task.get("to") or other.get_attribute("value"))
        else:
            control.press("End" if "at_most" not in task else "Home")
            for _ in range(int(task.get("at_least", 0)) if "at_most" in task else 0):
                control.press("ArrowRight")
    page.wait_for_selector(".task.right")


def take_card(page: Page, card: Card, capture: Callable[[str], None]) -> None:
    capture("")
    for index, choice in sorted(enumerate(card.choices), key=lambda entry: entry[1].is_right):
        page.locator(".choice").nth(index).click()
        capture("-right" if choice.is_right else f"-wrong-{index + 1}")
    if card.task:
        do_task(page, card.task)
        capture("-done")


def save_picture(page: Page, folder: Path | None, name: str, state: str = "") -> None:
    if folder:
        page.wait_for_selector(".lab[aria-busy=true]", state="detached")
        page.screenshot(path=folder / f"{name}{state}.png", full_page=True)


def take_course(page: Page, address: str, only: list[str], folder: Path | None) -> dict[str, float]:
    times: dict[str, float] = {}
    for view in ("lessons", "doubts", "glossary") if folder and not only else ():
        page.goto(f"{address}lessons?view={view}")
        page.wait_for_selector(".course-index")
        save_picture(page, folder, f"00-{view}")
    is_open = False
    for ordinal, lesson in enumerate(checked_course().lessons, start=1):
        if only and lesson.slug not in only:
            is_open = False
            continue
        for number, card in enumerate(lesson.cards, start=1):
            name = f"{ordinal:02}-{lesson.slug}-{number}"
            if is_open:
                times[name] = press_next(page, lesson, number)
            else:
                page.goto(f"{address}lessons?lesson={lesson.slug}&card=1")
            is_open = True
            wait_for_card(page, lesson, number)
            take_card(page, card, partial(save_picture, page, folder, name))
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--screenshots", type=Path, metavar="DIR", help="save every card there")
    slugs = [lesson.slug for lesson in checked_course().lessons]
    parser.add_argument("--lesson", action="append", default=[], choices=slugs, metavar="SLUG")
    parser.add_argument("--size", default="1440x860", help="the window, as WIDTHxHEIGHT")
    parser.add_argument("--dark", action="store_true")
    options = parser.parse_args()
    if options.screenshots:
        options.screenshots.mkdir(parents=True, exist_ok=True)
    width, height = map(int, options.size.split("x"))
    with running_app("--no-models") as address, chromium() as browser:
        page = browser.new_page(
            viewport={"width": width, "height": height},
            color_scheme="dark" if options.dark else "light",
            # A picture should show where an animation ends.
            reduced_motion="reduce" if options.screenshots else "no-preference",
        )
        times = take_course(page, address, options.lesson, options.screenshots)
    slowest = max(times, key=times.__getitem__)
    print(
        f"Next card, over {len(times)} cards: median {statistics.median(times.values()):.0f} ms, "
        f"slowest {times[slowest]:.0f} ms ({slowest})"
    )


if __name__ == "__main__":
    main()
