"""Finds the exercises in a learner's file, and checks them in a process that can be stopped."""

import ast
import multiprocessing
import time
from multiprocessing.connection import Connection
from pathlib import Path

from core.errors import Refusal
from lessons.exercises.catalogue import EXERCISES, Exercise
from lessons.exercises.checking import Report, check
from lessons.exercises.findings import Wrong
from lessons.exercises.program import STUCK, STUCK_SECONDS, parsed

PULSE_SECONDS = 0.1


def exercises_in(file: Path, source: str) -> list[Exercise]:
    try:
        names = {node.name for node in parsed(source).body if isinstance(node, ast.FunctionDef)}
    except Wrong as wrong:
        raise Refusal(
            f"{file}{f', line {wrong.line}' if wrong.line else ''}: {wrong.message}"
        ) from None
    if found := [exercise for exercise in EXERCISES.values() if exercise.function_name in names]:
        return found
    expected = ", ".join(exercise.function_name for exercise in EXERCISES.values())
    raise Refusal(f"{file} defines none of the exercises' functions: {expected}.")


def checked(exercise: Exercise, source: str) -> Report:
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_check, args=(exercise.id, source, sender), daemon=True)
    process.start()
    sender.close()
    try:
        message = receiver.recv()  # the first pulse; starting Python has no time limit
        while not isinstance(message, Report):
            if not receiver.poll(STUCK_SECONDS):
                return Report({}, message=STUCK)
            message = receiver.recv()
        return message
    except EOFError:
        return Report(
            {}, message="Python ended before the checks did. Does your code make it exit?"
        )
    finally:
        process.kill()
        process.join()


def _check(name: str, source: str, sender: Connection) -> None:
    last = -PULSE_SECONDS

    def pulse() -> None:
        nonlocal last
        if (now := time.monotonic()) - last >= PULSE_SECONDS:
            sender.send(last := now)

    sender.send(check(EXERCISES[name], source, pulse))
