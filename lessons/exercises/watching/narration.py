"""Turns scenes into the events that the player draws, with the learner's own lines beside them."""

from collections.abc import Iterator
from dataclasses import asdict, replace

import numpy as np

from core.decode import PHASES, Rollback, Round
from core.draft import ROOT, Draft
from core.models.toy import ToyModel
from core.pair import Pair
from core.rules.base import Test, Verdict, comparison
from core.run import Run
from core.sampling import Prediction, Sampling, logits_of
from core.settings import Settings
from core.trace.code import Code, code_of
from core.trace.events import Event, Narrator
from core.trace.lines import LineRun, Listing
from core.trace.tables import table
from core.vocabulary import is_token
from core.wording import count, percent
from lessons.exercises.watching.faults import quoted
from lessons.exercises.watching.language import DRAFT, TARGET, VOCABULARY, WORDS
from lessons.exercises.watching.scene import COMMIT, ROLLBACK, VERIFY, Scene, Step
from lessons.exercises.watching.stagings import LIMIT, K, Staging

LISTING = "yours"
PAIR = Pair(ToyModel.of(TARGET), VOCABULARY, ToyModel.of(DRAFT), hardware="this computer")


class SceneNarrator:
    """The engine's narrator lays out each event. What it says about why is replaced."""

    def __init__(self, staging: Staging, listing: Listing, seed: int) -> None:
        settings = Settings(draft_length=K, temperature=1, max_tokens=LIMIT, seed=seed)
        self._run = Run(PAIR, staging.prompt, settings)  # never decoded: the scenes are its rounds
        self._narrator = Narrator(self._run)
        self._staging, self._listing = staging, listing

    def start(self) -> Event:
        start = self._narrator.start({LISTING: self._listing})
        if self._staging.drafter != "model":
            start |= {"draft": None, "drafter_title": self._staging.drafter}
        return start | {
            "prompt": self._run.prompt_text.strip(),
            "source_name": "what it is really drawn from",
            "say": (
                f"Your code will continue this text, in a language of {len(WORDS)} words. "
                "Every probability shown is exact."
            ),
        }

    def steps(self, scene: Scene) -> Iterator[tuple[Step, Event]]:
        finished = self._round(scene)
        self._run.totals.add(finished)
        for step, event in self._events(scene, finished):
            yield step, event | {"code": self._code(scene, step)}

    def end(self) -> Event:
        totals = self._run.totals
        passes = count(totals.target_passes, "target pass", "target passes")
        return {
            "kind": "end",
            "reason": "stopped",
            "totals": asdict(totals),
            "say": f"This run made {count(totals.tokens, 'token')} from {passes}.",
        }

    def _events(self, scene: Scene, finished: Round) -> Iterator[tuple[Step, Event]]:
        for i, guess in enumerate(finished.draft):
            say = f"The next guess is {quoted(guess.token)}, copied from earlier in the text."
            if self._staging.drafter == "model":
                chance = percent(guess.probs[guess.token])
                say = f"The drafter guesses {quoted(guess.token)}, which had a chance of {chance}."
            yield ("propose", i), self._narrator.propose(finished, i) | {"say": say}
        scored = count(len(scene.guesses), "guess", "guesses")
        say = f"One pass of the target scores {scored}, and the position after."
        yield VERIFY, self._narrator.verify(finished) | {"say": say}
        for i, test in enumerate(finished.verdict.tests):
            yield ("test", i), self._narrator.test(finished, test) | _told(test)
        yield COMMIT, self._ending(scene, finished)
        yield ROLLBACK, self._narrator.rollback(finished)

    def _ending(self, scene: Scene, finished: Round) -> Event:
        # The engine's sentence assumes that a round adds something.
        event = self._narrator.commit(replace(finished, tokens=scene.tokens or [0]))
        drops = {side: _drops(cache) for side, cache in finished.rollbacks.items()}
        event |= {"drops": drops, "agrees": None}
        added = scene.tokens[scene.kept :]
        if not added:
            event |= {"origin": None, "tokens": event["tokens"][: scene.kept]}
            event["say"] = "The round ends here, with no token from the target."
            if scene.was_cut:
                event["say"] = "Your loop cuts the round off here."
        elif event["origin"] == "correction":
            rejected = quoted(scene.guesses[scene.kept])
            event["say"] = f"In place of {rejected} comes the correction {quoted(added[0])}."
        else:
            event["say"] = f"No guess was rejected, and the same pass gives {quoted(added[0])}."
        if not (added and finished.verdict.source.any()):
            belief = finished.draft[scene.kept].belief if finished.has_rejection else None
            target = finished.scores[scene.kept - 1]
            event["table"] = table(belief, target, added[:1], VOCABULARY.label)
        return event

    def _round(self, scene: Scene) -> Round:
        draft = Draft.chain(zip(scene.guesses, map(_prediction, scene.draft_probs), strict=True))
        scores = {
            node: _prediction(self._staging.filter(TARGET[last]))
            for node, last in enumerate([scene.context[-1], *scene.guesses], start=ROOT)
        }
        kept, odds, length = scene.kept, scene.odds, len(scene.context)
        tests = [
            Test(guess, i < kept, odds.stays(i) if odds else None)
            for i, guess in enumerate(draft[: kept + (not scene.was_cut)])
        ]
        # Code may use its draws in any way, so they are shown only if they explain every test.
        draws = scene.draws[: len(tests)]
        if odds and len(draws) == len(tests) and all(map(_explains, draws, tests)):
            tests = [replace(test, draw=draw) for test, draw in zip(tests, draws, strict=True)]
        source = odds.source(kept) if odds else None
        token = [*scene.tokens[kept:], *scene.guesses[kept:], scores[kept - 1].top][0]
        verdict = Verdict(
            kept - 1, token, np.zeros(len(WORDS)) if source is None else source, None, tests
        )
        held = {"draft": Draft(draft[:-1]), "target": draft}
        if self._staging.drafter != "model":
            del held["draft"]
        rollbacks = {
            side: Rollback(length, read, scene.slots.get(side, length + min(kept, len(read))))
            for side, read in held.items()
        }
        seconds = dict.fromkeys(PHASES, 0.0)
        return Round(scene.context, draft, scores, verdict, scene.tokens, rollbacks, seconds)

    def _code(self, scene: Scene, step: Step) -> Code:
        runs = [_describable(run) for run in scene.lines[step]]
        code = code_of(LISTING, runs, PAIR)
        if not runs:
            code["line"] = scene.busy_line if step != ROLLBACK else None
        elif step[0] in ("test", "rollback"):
            code["line"] = runs[-1].line  # the line that decides, though it may assign nothing
        return code


def _drops(cache: Rollback) -> list[int]:
    """By count, not by content: a learner's rollback may keep a rejected guess."""
    return list(range(max(0, cache.kept - cache.text), len(cache.guesses)))


def _prediction(probs: np.ndarray) -> Prediction:
    return Prediction(logits_of(probs), Sampling())


def _explains(draw: float | None, test: Test) -> bool:
    return draw is not None and bool(draw < (test.threshold or 0)) == test.accepted


def _told(test: Test) -> Event:
    guess, fate = quoted(test.guess.token), "accepted" if test.accepted else "rejected"
    if test.threshold is None:
        return {"caption": "by your code", "say": f"The guess {guess} is {fate}."}
    caption = f"odds {test.threshold:.2f}" if test.draw is None else comparison(test, "odds")
    chance = percent(round(test.threshold, 9))
    say = f"Here {guess} stays with probability {chance} (exact), and this time it is {fate}."
    return {"caption": caption, "say": say}


def _describable(run: LineRun) -> LineRun:
    """The code pane knows tokens by a variable's name, and a learner's names can hold anything."""
    values: dict[str, object] = {}
    for name, value in run.values.items():
        if type(value) is list and value and all(is_token(item, len(WORDS)) for item in value):
            values["guesses"] = value
        elif isinstance(value, np.ndarray):
            if value.shape == (len(WORDS),) and value.dtype.kind == "f":
                values["probs" if "probs" not in values else "got"] = value
        else:
            values[name] = value
    return replace(run, values=values)
