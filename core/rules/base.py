"""What a rule is given, what it returns, and the walk that the per-guess rules share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from core.chance import Chance
from core.draft import ROOT, Draft, Guess
from core.errors import Refusal
from core.sampling import Distribution, Prediction
from core.wording import told_apart

# The target's prediction of what follows each node, and of what follows the text (ROOT).
Scores = Mapping[int, Prediction]


@dataclass(frozen=True, eq=False)
class Test:
    guess: Guess
    accepted: bool
    threshold: float | None = None
    draw: float | None = None
    measure: float | None = None  # what a rule without a draw compares with its threshold
    leftover: float | None = None  # what the target has left for it, after an elder sibling fell


@dataclass(frozen=True, eq=False)
class Verdict:
    node: int  # the last guess kept, or ROOT
    token: int  # the correction or bonus
    source: Distribution  # what that token was drawn from
    draw: float | None
    tests: list[Test]
    running_ratios: Mapping[int, float] = field(default_factory=dict)  # by node, in a block


@dataclass(frozen=True)
class Parameter:
    label: str
    default: float
    low: float
    high: float
    step: float


class Rule(ABC):
    name: ClassVar[str]
    summary: ClassVar[str]
    lossless: ClassVar[bool]
    parameter: ClassVar[Parameter | None] = None
    source_name: ClassVar[str] = "what the target wanted more of"  # where corrections come from

    def __init__(self, value: float | None = None) -> None:
        allowed = self.parameter
        if allowed is None:
            if value is not None:
                raise Refusal(f"The {self.name} rule takes no parameter.")
            return
        self.value = allowed.default if value is None else value
        whole = allowed.step == 1
        if not allowed.low <= self.value <= allowed.high or (whole and self.value % 1):
            raise Refusal(
                f"The {self.name} rule's parameter ({allowed.label}) must be a "
                f"{'whole ' if whole else ''}number from {allowed.low:g} to {allowed.high:g}."
            )

    @abstractmethod
    def verify(self, draft: Draft, target: Scores, chance: Chance) -> Verdict: ...

    @abstractmethod
    def explain(self, test: Test, guess: str, target: Prediction) -> str:
        """One sentence on this test. `guess` is the token, ready to be quoted."""

    def caption(self, test: Test) -> str:
        """The comparison in a few characters, for the guess's card."""
        return comparison(test, "ratio")

    def shown(self) -> list[Callable[..., object]]:
        """The functions that the code pane lists and follows."""
        return [type(self).verify]


class GuessByGuess(Rule):
    """Tests one guess at a time. Siblings are tried in the order that they were drawn."""

    @abstractmethod
    def test(
        self, guess: Guess, want: Distribution, target: Prediction, chance: Chance
    ) -> Test: ...

    def after_rejection(self, guess: Guess, want: Distribution) -> Distribution:
        return want

    def verify(self, draft: Draft, target: Scores, chance: Chance) -> Verdict:
        node, tests = ROOT, []
        while True:
            want = target[node].probs
            for child in draft.children(node):
                guess = draft[child]
                tests.append(self.test(guess, want, target[node], chance))
                if tests[-1].accepted:
                    node = child
                    break
                want = self.after_rejection(guess, want)
            else:
                # No guess left here: the target has the last word.
                token = chance.pick(want)
                return Verdict(node, token, want, chance.last_draw, tests)

    def shown(self) -> list[Callable[..., object]]:
        return [type(self).test, type(self).after_rejection, GuessByGuess.verify]


def comparison(test: Test, threshold_name: str) -> str:
    draw, threshold = told_apart(test.draw or 0, test.threshold or 0)
    return f"draw {draw} {'<' if test.accepted else '≥'} {threshold_name} {threshold}"
