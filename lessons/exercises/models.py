"""A toy model as the plain functions that the reference and learners' code call."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from core.reference import Probs, Rng, Text, sample
from core.vocabulary import is_token
from lessons.exercises.findings import Wrong
from lessons.exercises.program import Function

Table = Sequence[Sequence[float]] | Probs  # row i is what follows token i
MAX_PASSES = 100


class Models:
    """One call's drafter and target. They note what they are asked."""

    def __init__(self, draft: Table, target: Table) -> None:
        self._draft, self._target = draft, target
        self.drafter_calls = 0
        self.passes: list[tuple[Text, Text]] = []  # the text and the guesses of each

    def drafter(self, text: Text) -> Probs:
        self.drafter_calls += 1
        return np.array(self._draft[self._checked(text)[-1]], float)

    def target(self, text: Text, guesses: Text) -> list[Probs]:
        if len(self.passes) == MAX_PASSES:
            raise Wrong(
                f"This looks like an endless loop: it was stopped after {MAX_PASSES} target passes."
            )
        whole = self._checked([*text, *guesses])
        self.passes.append((self._checked(text), whole[len(text) :]))
        return [np.array(self._target[token], float) for token in whole[len(text) - 1 :]]

    def _checked(self, text: Any) -> Text:
        if len(text) == 0:
            raise ValueError("a model was given an empty text: pass it the prompt too")
        for token in text:
            if not is_token(token, len(self._target)):
                raise ValueError(f"a model was given {token!r}, which is not one of its tokens")
        return [int(token) for token in text]


def round_with(rule: Function) -> Function:
    """A whole round, for an exercise that asks only for the deciding part."""

    def speculate(text: Text, drafter: Function, target: Function, k: int, rng: Rng) -> Any:
        guesses: Text = []
        draft_probs = []
        for _ in range(k):
            draft_probs.append(drafter(text + guesses))
            guesses.append(sample(draft_probs[-1], rng))
        return rule(list(guesses), draft_probs, target(text, guesses), rng)

    return speculate
