"""The weights that training starts from: random ones, or those of a trained head."""

from collections.abc import Callable

import torch
from torch import Tensor

from core.head.objective import Conversations
from core.head.pointer import new_pointer
from core.models.llama import Llama

WIDEST = 1024  # at a 1.7B model's own width, one layer would take 150 MB
COMMON_TOKENS = 8192
SAMPLE = slice(400)  # conversations that are enough for averages and linear maps
RIDGE = 0.05


def random_weights(llama: Llama, training: Conversations) -> dict[str, Tensor]:
    shape, generator = llama.shape, torch.Generator().manual_seed(0)
    width = min(shape.width, WIDEST)
    key_heads = max(1, shape.key_heads * width // shape.width)
    attended, feed = key_heads * shape.group * shape.head_size, width * 4 // 5 * 2
    sizes = {
        "fuse": (width, 3 * shape.width),
        "query_key_value": (attended + 2 * key_heads * shape.head_size, width),
        "attention_out": (width, attended),
        "gate_up": (2 * feed, width),
        "down": (width, feed),
    }
    if width < shape.width:
        sizes["widen"] = (shape.width, width)
    weights = {
        name: 0.3 * torch.randn(size, generator=generator) / size[1] ** 0.5
        for name, size in sizes.items()
    }
    weights |= {name: torch.ones(width) for name in ("attention_norm", "feed_norm")}
    weights["final_norm"] = torch.full((width,), 0.7)  # a prediction varies less than the truth

    mass = training["top_logits"].softmax(2).flatten()
    counts = torch.bincount(training["top_tokens"].flatten(), mass, len(llama.embeddings))
    weights["vocabulary"] = counts.topk(min(COMMON_TOKENS, len(counts))).indices.sort().values.int()
    return weights | new_pointer(width) | _scales(llama, training)


def carried_over(
    weights: dict[str, Tensor],
    old: Llama,
    new: Llama,
    training: Conversations,
    read: Callable[[Llama, Tensor], Tensor],
) -> dict[str, Tensor]:
    """A head for the `old` target, refitted for the `new` one.

    Two models' hidden states on the same text are nearly linear maps of each other. So a head
    that had plenty of a small target's text can serve a large one, whose text is dear.
    """
    scales, tokens = _scales(new, training), training["tokens"][SAMPLE]
    old_parts = _standardised(old, weights, tokens, read(old, tokens))
    new_parts = _standardised(new, scales, tokens, training["features"][SAMPLE])
    maps = [_linear_map(*parts) for parts in zip(new_parts, old_parts, strict=True)]
    widen = _linear_map(old_parts[0], new_parts[0])
    if "widen" in weights:
        widen = widen @ weights["widen"]
    return weights | scales | {"fuse": weights["fuse"] @ torch.block_diag(*maps), "widen": widen}


def _scales(llama: Llama, training: Conversations) -> dict[str, Tensor]:
    """A few channels of a hidden state dwarf the rest, so the head sees them standardised."""
    embedded = llama.embeddings.cpu()[training["tokens"][SAMPLE]]
    inputs = torch.cat([training["features"][SAMPLE].float(), embedded.float()], 2).flatten(0, 1)
    return {"mean": inputs.mean(0), "spread": inputs.std(0) + 1e-5}


def _standardised(
    llama: Llama, scales: dict[str, Tensor], tokens: Tensor, features: Tensor
) -> list[Tensor]:
    """Samples of a head's three inputs: final states, inner states and embeddings."""
    embeddings = llama.embeddings.cpu()
    # Every token's embedding is a sample too, since a little text holds few of them.
    embedded = torch.cat([embeddings[tokens.flatten()], embeddings])
    parts = *features.flatten(0, 1).chunk(2, 1), embedded
    each = zip(parts, scales["mean"].chunk(3), scales["spread"].chunk(3), strict=True)
    return [(part - mean) / spread for part, mean, spread in each]


def _linear_map(inputs: Tensor, outputs: Tensor) -> Tensor:
    """Ridge regression: [output width, input width]."""
    gram = inputs.T @ inputs + RIDGE * len(inputs) * torch.eye(inputs.shape[1])
    solution: Tensor = torch.linalg.solve(gram, inputs.T @ outputs)
    return solution.T.contiguous()
