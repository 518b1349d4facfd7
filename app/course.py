"""The Lessons page: the course, beside recordings and labs."""

from dataclasses import asdict

from app.labs import LAB_CALLS, LAB_JOBS, LABS
from app.page import Page
from lessons.course import Course, load_course


def checked_course() -> Course:
    return load_course({lab.name: lab.check for lab in LABS})


def course_page() -> Page:
    # Loaded now, so that a faulty lesson stops the server with its file and line.
    course = asdict(checked_course())
    calls = {**LAB_CALLS, "course": lambda _: course}
    return Page("Lessons", "lessons", "course/page.js", calls=calls, jobs=LAB_JOBS)
