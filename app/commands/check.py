"""`draftlab check`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from core.text_file import read_text


def check(
    file: Annotated[Path, Argument(help="A Python file with your answer.")],
    exercise: Annotated[
        str | None, Option(help="By default, each exercise whose function the file defines.")
    ] = None,
) -> None:
    """Check your answer to an exercise. This runs the file on your computer."""
    from app.commands.check_file import checked, exercises_in
    from app.commands.check_report import print_report
    from lessons.exercises.catalogue import exercise_named

    source, all_passed = read_text(file), True
    for chosen in [exercise_named(exercise)] if exercise else exercises_in(file, source):
        report = checked(chosen, source)
        print_report(chosen, report, file, source)
        all_passed &= report.passed
    raise Exit(0 if all_passed else 1)
