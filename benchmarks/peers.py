"""`python -m benchmarks.peers`: DraftLab beside transformers and llama.cpp, in one run."""

import sys
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Annotated

import typer

from benchmarks.contenders import TEMPERATURES, Decoder, Trial, draftlab, timed
from benchmarks.llama_cpp_peer import Checkout, llama_cpp_modes
from benchmarks.prompts import KINDS, TRIALS
from benchmarks.transformers_peer import transformers_modes
from core.models.backend import Backend
from core.models.load import load_pair
from core.presets import PRESETS, ModelChoice
from core.settings import Settings

AUTO, PLAIN = "DraftLab auto", "DraftLab plain"


@dataclass(frozen=True)
class Result:
    groups: tuple[str, ...]
    rate: float  # tokens a second
    auto_rate: float  # on the same prompt
    is_autos_text: bool


def main(
    preset: str = "smol-360m",
    tokens: int = 64,
    llama_cpp: Annotated[
        Path | None, typer.Option(help="Its source, with llama-server built in build/.")
    ] = None,
    heats: Annotated[
        bool, typer.Option(help="After one prompt a kind, run only each peer's fastest mode.")
    ] = False,
) -> None:
    pair = load_pair(ModelChoice(preset), "auto")
    encode = partial(pair.vocabulary.encode, chat=pair.vocabulary.can_chat)
    trial = Trial([encode(prompt) for prompt in TRIALS], tokens)
    ours = {AUTO: draftlab(pair, "auto"), PLAIN: draftlab(pair, "none")}
    results: dict[str, list[Result]] = defaultdict(list)

    def race(decoders: dict[str, Decoder], kind: str, number: int, style: str) -> None:
        """Decoders take turns on each prompt, so that a slow spell falls on all of them alike."""
        settings = Settings(temperature=TEMPERATURES[style], max_tokens=tokens, seed=number)
        prompt = encode(KINDS[kind][number])
        runs = {name: timed(decode, prompt, settings) for name, decode in decoders.items()}
        rates = {name: len(written) / seconds for name, (written, seconds) in runs.items()}
        for name, rate in rates.items():
            same = runs[name][0] == runs[AUTO][0]
            results[name].append(Result(("all", style, kind), rate, rates[AUTO], same))
        print(kind, style, *(f"{rate:.1f}" for rate in rates.values()), file=sys.stderr)

    with ExitStack() as servers:
        peers = [transformers_modes(*PRESETS[preset], Backend.best().device, trial)]
        if llama_cpp:
            peers.append(llama_cpp_modes(Checkout(llama_cpp), *PRESETS[preset], trial, servers))
        ours[AUTO](trial.prompts[0], Settings(max_tokens=8))  # warms it up
        for number in range(min(map(len, KINDS.values()))):
            decoders = ours | {name: mode for modes in peers for name, mode in modes.items()}
            for turn, kind in enumerate(KINDS, start=number):
                race(decoders, kind, number, list(TEMPERATURES)[turn % 2])
            if heats:
                best = [min(modes, key=lambda name: _ratio(results[name])) for modes in peers]
                peers = [{name: decoders[name]} for name in best]

    print(f"{pair.target.card.name}, {tokens} tokens, {pair.hardware}\n")
    _print_table(results)
    same = [result.is_autos_text for result in results[PLAIN]]
    print(f"\nauto wrote plain decoding's text in {sum(same)} of {len(same)} runs.")


def _ratio(results: list[Result]) -> float:
    return geometric_mean(result.auto_rate / result.rate for result in results)


def _print_table(results: dict[str, list[Result]]) -> None:
    groups = ["all", *TEMPERATURES, *KINDS]
    print("| auto's speed ÷ | prompts | tokens/s |", " | ".join(groups), "|")
    print("|---" * (3 + len(groups)) + "|")
    for name, its in results.items():
        cells = (f"{_ratio([r for r in its if group in r.groups]):.2f}" for group in groups)
        rate = geometric_mean(result.rate for result in its)
        print(f"| {name} | {len(its)} | {rate:.1f} |", " | ".join(cells), "|")


if __name__ == "__main__":
    typer.run(main)
