"""How likely `auto` thinks each token is to be the target's pick."""

import numpy as np

from core.sampling import GREEDY, Logits, Prediction

SHARPNESS = 1.2  # makes ratings match how often guesses are accepted; fitted on training text
HOPELESS = 8  # this far below the best score, a token is not worth the time to rate it


class Rating(Prediction):
    def __init__(self, scores: Logits) -> None:
        best = scores.max()
        tokens = np.flatnonzero(scores > best - HOPELESS)
        logits = np.full_like(scores, -np.inf)
        logits[tokens] = SHARPNESS * (scores[tokens] - best)
        self._total = float(np.exp(logits[tokens]).sum())
        super().__init__(logits, GREEDY)

    def confidence(self, token: int) -> float:
        return float(np.exp(self.logits[token])) / self._total
