"""`draftlab train-head`: the target writes text, then a head learns from it. Both stages resume."""

import copy
import math
import zlib
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.functional import dropout
from tqdm import tqdm

from core.errors import Refusal
from core.head.corpus import CONVERSATION_TOKENS, read_conversations, write_conversations
from core.head.file import its_target, read_metadata, read_weights, save_atomically, save_head
from core.head.muon import muon_step
from core.head.network import HeadNetwork
from core.head.objective import Conversations, acceptance_by_depth, loss
from core.head.pointer import new_pointer
from core.head.start import carried_over, random_weights
from core.models.lean import LeanModel
from core.models.linear import Linear, plain_linear
from core.models.llama import Llama
from core.models.load import load_pair
from core.models.runner import new_cache
from core.models.tokenizer import TokenizerVocabulary
from core.presets import ModelChoice

SHARD = 120  # conversations written at once, if their caches fit in this many bytes:
CACHE_BYTES = 3e9
BATCH = 10  # conversations a training step
DROPOUT = 0.1  # without it, a head learns its little text by heart
HELD_OUT = 0.03
SAVE_EVERY = 25


@dataclass(frozen=True)
class Recipe:
    conversations: int
    epochs: float
    rate: float = 2e-3
    start_from: Path | None = None  # a trained head, perhaps another target's


def train_head(target: LeanModel, tokenizer: Any, recipe: Recipe, work: Path, out: Path) -> Any:
    """Save a head at `out`, and return its report. Unfinished work is kept under `work`."""
    if recipe.start_from:
        read_metadata(recipe.start_from)  # a bad file is refused before the long wait
    corpus = _corpus(target.llama, tokenizer, recipe.conversations, work)
    split = max(1, round(HELD_OUT * recipe.conversations))
    held_out = {name: column[:split].to(target.llama.device) for name, column in corpus.items()}
    training = {name: column[split:] for name, column in corpus.items()}

    # The head trains in float32 whatever the target runs in.
    llama = copy.copy(target.llama)
    llama.dtype = torch.float32
    origin = recipe.start_from.read_bytes() if recipe.start_from else b""
    name = f"{recipe.conversations}-{recipe.epochs:g}-{recipe.rate:g}-{zlib.crc32(origin):x}"
    checkpoint = work / f"training-{name}.safetensors"
    if checkpoint.exists():
        state = load_file(checkpoint)
    else:
        state = _first_weights(llama, tokenizer, training, recipe.start_from)
    weights, head = _fit(llama, training, recipe, state, checkpoint)
    report = asdict(recipe) | {
        "start_from": recipe.start_from and recipe.start_from.name,
        "tokens": corpus["tokens"].numel(),
        "held_out_tokens": int(held_out["is_answer"].sum()),
        "acceptance_by_depth": acceptance_by_depth(head, held_out),
    }
    save_head(out, weights, target, report)
    return report


def _corpus(llama: Llama, tokenizer: Any, conversations: int, work: Path) -> Conversations:
    shards = []
    size = min(SHARD, math.ceil(CACHE_BYTES / new_cache(llama, CONVERSATION_TOKENS).nbytes))
    total = conversations * CONVERSATION_TOKENS
    with tqdm(total=total, desc="Writing text", unit=" tokens") as bar:
        for seed, start in enumerate(range(0, conversations, size)):
            count = min(size, conversations - start)
            path = work / f"text-{seed:04}-{count}.safetensors"
            if path.exists():
                bar.update(count * CONVERSATION_TOKENS)
            else:
                save_atomically(
                    write_conversations(llama, tokenizer, count, seed, bar.update), path
                )
            shards.append(load_file(path))
    return {name: torch.cat([shard[name] for shard in shards]) for name in shards[0]}


def _first_weights(
    llama: Llama, tokenizer: Any, training: Conversations, start_from: Path | None
) -> dict[str, Tensor]:
    if start_from is None:
        return random_weights(llama, training)
    weights = read_weights(start_from)
    weights = new_pointer(len(weights["fuse"])) | weights
    metadata = read_metadata(start_from)
    if metadata["fingerprint"] == llama.fingerprint:
        return weights
    old = load_pair(ModelChoice(target=metadata["target"]), "none")
    old_llama = its_target(start_from, old.target).llama
    sizes = {(len(each.embeddings), each.shape.head_size) for each in (llama, old_llama)}
    assert isinstance(old.vocabulary, TokenizerVocabulary)
    if len(sizes) > 1 or old.vocabulary.tokenizer.get_vocab() != tokenizer.get_vocab():
        raise Refusal(
            f"{start_from.name} is for {metadata['target']}, whose tokenizer or size of attention "
            "head is not this target's."
        )
    read = partial(read_conversations, tokenizer=tokenizer)
    return carried_over(weights, old_llama, llama, training, read)


def _fit(
    llama: Llama,
    training: Conversations,
    recipe: Recipe,
    state: dict[str, Tensor],
    checkpoint: Path,
) -> tuple[dict[str, Tensor], HeadNetwork]:
    """`state` is the weights, and after a checkpoint their momentum and the step too."""
    kept = [name for name in state if name != "step" and not name.endswith(".momentum")]
    trained = [name for name in kept if state[name].ndim == 2 or name.endswith("_norm")]
    momenta = {f"{name}.momentum": torch.zeros_like(state[name]) for name in trained}
    state = momenta | {"step": torch.tensor(0)} | state
    state = {name: tensor.to(llama.device, copy=True) for name, tensor in state.items()}
    for name in trained:
        state[name].requires_grad_()
    linear = partial(plain_linear, device=llama.device, dtype=llama.dtype)

    def with_dropout(weight: Tensor, bias: Tensor | None) -> Linear:
        multiply = linear(weight, bias)
        return (lambda x: multiply(dropout(x, DROPOUT))) if weight.requires_grad else multiply

    head = HeadNetwork(llama, state, with_dropout)

    epochs, size = recipe.epochs, len(training["tokens"])
    generator = torch.Generator().manual_seed(0)
    order = torch.cat([torch.randperm(size, generator=generator) for _ in range(math.ceil(epochs))])
    batches = order[: math.ceil(epochs * size)].split(BATCH)
    done = int(state["step"])
    bar = tqdm(batches[done:], desc="Training", unit=" steps", initial=done, total=len(batches))
    for step, rows in enumerate(bar, start=done + 1):
        batch = {name: column[rows].to(llama.device) for name, column in training.items()}
        torch.manual_seed(step)  # so that resuming changes nothing
        error = loss(head, batch, state["spread"])
        error.backward()
        rate = recipe.rate * min(step / 10, 1, 1.5 * (1 - (step - 1) / len(batches)))
        for name in trained:
            muon_step(state[name], state[f"{name}.momentum"], rate)
        bar.set_postfix(loss=f"{error.item():.3f}", refresh=False)
        if step % SAVE_EVERY == 0:
            state["step"].fill_(step)
            save_atomically({name: tensor.detach() for name, tensor in state.items()}, checkpoint)
    return {name: state[name] for name in kept}, HeadNetwork(llama, state, linear)
