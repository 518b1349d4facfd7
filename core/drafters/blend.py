"""What `auto` expects the target to pick, from all that it knows of one position."""

import numpy as np

from core.drafters.lookup import Copy
from core.sampling import GREEDY, Logits, Prediction

SHARPNESS = 1.3
LOOKUP_WEIGHT = 2.3
HOPELESS = 8  # this far below the best score, a token is not worth the time to rate it


class Blend(Prediction):
    """A model's scores, with lookup's opinion counted as further evidence.

    The constants make its ratings match how often guesses are accepted. They were fitted on
    training text, and affect only speed.
    """

    def __init__(self, scores: Logits, copy: Copy | None) -> None:
        self.copied = copy.ratings if copy else {}
        scores = scores.copy()
        for token, rating in self.copied.items():
            scores[token] += LOOKUP_WEIGHT * rating
        best = scores.max()
        tokens = np.flatnonzero(scores > best - HOPELESS)
        logits = np.full_like(scores, -np.inf)
        logits[tokens] = SHARPNESS * (scores[tokens] - best)
        self._total = float(np.exp(logits[tokens]).sum())
        super().__init__(logits, GREEDY)

    def confidence(self, token: int) -> float:
        return float(np.exp(self.logits[token])) / self._total
