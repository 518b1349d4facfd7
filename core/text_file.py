"""Reads the files that people write themselves: prompts, lessons and answers."""

import json
from io import StringIO
from pathlib import Path

from core.errors import Refusal

LARGEST_FILE = 64_000_000  # bytes


def read_text(path: Path) -> str:
    """UTF-8, or the UTF-16 of Notepad and PowerShell, with any byte-order mark and line ends."""
    with path.open("rb") as file:
        content = file.read(LARGEST_FILE + 1)
    if len(content) > LARGEST_FILE:
        raise Refusal(f"{path.name} is too large: the limit is {LARGEST_FILE // 10**6} MB.")
    try:
        text = content.decode(json.detect_encoding(content))  # it fits any text, not only JSON
    except UnicodeDecodeError as error:
        line = content[: error.start].count(b"\n") + 1
        raise Refusal(
            f"{path.name}, line {line}: This is not UTF-8 text: save it as UTF-8."
        ) from error
    return StringIO(text, newline=None).read()
