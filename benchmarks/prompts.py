"""The benchmark's prompts."""

import tomllib
from pathlib import Path

_FILE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
TRIALS: list[str] = _FILE["trials"]
KINDS: dict[str, list[str]] = _FILE["kinds"]
