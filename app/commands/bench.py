"""`draftlab bench`"""

import json

from rich.console import Console
from rich.table import Table

from app.commands import options
from app.commands.run_options import RunOptions, takes_run_options
from core.decode import PHASES
from core.race import race

USUAL_PROMPT = "Write a Python function that checks whether a number is prime."


@takes_run_options(drafter="auto", temperature=0, max_tokens=128)
def bench(chosen: RunOptions, as_json: options.Json = False) -> None:
    """Race plain against speculative decoding on this machine."""
    settings, text = chosen.settings(), chosen.read_prompt(USUAL_PROMPT)
    pair = chosen.load_pair()
    # No spinner: its thread would take time from the passes.
    Console(stderr=True, quiet=as_json).print("Timing plain, then speculative decoding…")
    *_, result = race(pair, text, settings)
    assert isinstance(result, dict)
    if as_json:
        print(json.dumps(result))
        return
    columns = ["tokens", "passes", "tokens/s", "seconds", *PHASES]
    table = Table("drafter", *columns, caption=f"measured on {result['hardware']}", box=None)
    for lane in (result["plain"], result["speculative"]):
        totals = lane["totals"]
        table.add_row(
            lane["title"].partition(" (")[0] + ("" if lane["lossless"] else ", LOSSY"),
            str(totals["tokens"]),
            str(totals["target_passes"]),
            f"{lane['tokens_a_second']:.1f}",
            *(f"{seconds:.2f}" for seconds in (lane["seconds"], *totals["seconds"].values())),
        )
    console = Console(highlight=False, markup=False)
    console.print(table, f"{result['headline']}. {result['why']} {result['texts']}")
