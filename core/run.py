"""One run: a prompt and settings, checked and wired into the engine loop, with its totals."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from core.catalogue import DRAFTERS, RULES, check_combination, rule_name
from core.chance import Chance, RacedChance, SeededChance
from core.decode import PHASES, Round, decode
from core.drafters.base import Drafter
from core.errors import Refusal
from core.pair import Pair
from core.settings import (
    MAX_BRANCHES,
    MAX_DRAFT_LENGTH,
    MAX_PROMPT_CHARACTERS,
    MAX_PROMPT_TOKENS,
    Settings,
)

# Auto's drafter reads some guesses that it then leaves out of the draft.
SPARE_SLOTS = MAX_BRANCHES * MAX_DRAFT_LENGTH


@dataclass
class Totals:
    tokens: int = 0
    target_passes: int = 0
    accepted: int = 0
    tested: int = 0  # positions kept, and the first one not kept
    seconds: dict[str, float] = field(default_factory=lambda: dict.fromkeys(PHASES, 0.0))

    @property
    def acceptance(self) -> float:
        return self.accepted / self.tested if self.tested else 0.0

    def add(self, finished: Round) -> None:
        self.tokens += len(finished.tokens)
        self.target_passes += 1
        self.accepted += finished.accepted
        self.tested += finished.accepted + finished.has_rejection
        for phase, seconds in finished.seconds.items():
            self.seconds[phase] += seconds


def check_prompt(prompt: str) -> None:
    """What can be refused without a tokenizer."""
    if not prompt.strip():
        raise Refusal("The prompt is empty: type something for the model to answer or continue.")
    if len(prompt) > MAX_PROMPT_CHARACTERS:
        raise Refusal(
            f"The prompt is too long: {len(prompt):,} characters, and the limit is "
            f"{MAX_PROMPT_CHARACTERS:,}."
        )
    if any("\ud800" <= character <= "\udfff" for character in prompt):
        raise Refusal("The prompt holds bytes that are not UTF-8 text.")


def encode_prompt(pair: Pair, prompt: str, settings: Settings) -> list[int]:
    check_prompt(prompt)
    tokens = pair.vocabulary.encode(prompt, chat=not settings.raw and pair.vocabulary.can_chat)
    longest = min(MAX_PROMPT_TOKENS, pair.target.card.context_limit - 1)
    if len(tokens) > longest:
        raise Refusal(
            f"The prompt is too long: {len(tokens):,} tokens, and the limit is {longest:,}."
        )
    if not tokens:
        raise Refusal("The prompt has nothing in it that this model's tokenizer knows.")
    return tokens


class Run:
    """Iterate over it for its rounds. Its caches and its randomness are its own."""

    def __init__(
        self,
        pair: Pair,
        prompt: str | list[int],
        settings: Settings,
        chance: Chance | None = None,
        kind: type[Drafter] | None = None,  # a drafter that is in no catalogue
    ) -> None:
        check_combination(settings)
        card, kind = pair.target.card, kind or DRAFTERS[settings.drafter]
        if reason := kind.missing(pair):
            raise Refusal(reason)
        seed = secrets.randbelow(1_000_000) if settings.seed is None else settings.seed
        raw = settings.raw or not pair.vocabulary.can_chat
        self.pair = pair
        self.settings = replace(
            settings, drafter=kind.name, seed=seed, rule=rule_name(settings), raw=raw
        )
        self.prompt = encode_prompt(pair, prompt, settings) if isinstance(prompt, str) else prompt
        self.prompt_text = prompt if isinstance(prompt, str) else pair.vocabulary.decode(prompt)
        self.rule = RULES[rule_name(settings)](settings.rule_param)
        self.tokens: list[int] = []
        self.totals = Totals()

        self._limit = min(settings.max_tokens, card.context_limit - len(self.prompt))
        self.slots = len(self.prompt) + self._limit + SPARE_SLOTS
        target = pair.target.start(self.slots)
        self.drafter = kind(pair, self.settings, target, self.slots)
        for model in (card, self.drafter.card):
            if settings.branches > 1 and model and not model.scores_trees:
                raise Refusal(f"{model.name} cannot score a tree: use one branch.")
        self._rounds = decode(
            self.prompt,
            self._limit,
            pair.vocabulary.end_tokens,
            target,
            self.drafter,
            self.rule,
            settings.sampling,
            chance or self._chance(seed),
        )

    def _chance(self, seed: int) -> Chance:
        """Where the target picks every token itself, a drafter may look at its luck."""
        target_picks = self.settings.rule == "match" or self.settings.drafter == "none"
        if target_picks and not self.settings.sampling.is_greedy:
            return RacedChance(seed, self.pair.target.card.vocab_size)
        return SeededChance(seed)

    def __iter__(self) -> Iterator[Round]:
        return self

    def __next__(self) -> Round:
        finished = next(self._rounds)
        self.tokens += finished.tokens
        self.totals.add(finished)
        return finished

    def finish(self) -> "Run":
        for _ in self:
            pass
        return self

    @property
    def text(self) -> str:
        """The new text alone. Decoded after the prompt, so that a first space survives."""
        decode_tokens = self.pair.vocabulary.decode
        before = decode_tokens(self.prompt)
        return decode_tokens(self.prompt + self.tokens).removeprefix(before)

    @property
    def stop_reason(self) -> str | None:
        if self.tokens and self.tokens[-1] in self.pair.vocabulary.end_tokens:
            return "end_token"
        if len(self.tokens) < self._limit:
            return None
        return "max_tokens" if len(self.tokens) == self.settings.max_tokens else "context_limit"
