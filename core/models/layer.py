"""One Llama decoder layer, shared by the lean model, the trained head and the head's training."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor
from torch.nn.functional import rms_norm, scaled_dot_product_attention, silu

from core.models.linear import Linear

# (queries, key heads then value heads) -> attended values, all [batch, tokens, heads, head_size].
# The caller decides where earlier keys and values live: a cache, or the training batch.
Attend = Callable[[Tensor, Tensor], Tensor]

_ZERO = torch.zeros(())


@dataclass(frozen=True)
class Shape:
    width: int
    heads: int
    key_heads: int
    head_size: int
    norm_epsilon: float

    @property
    def group(self) -> int:
        """How many query heads share one key head."""
        return self.heads // self.key_heads

    @cached_property
    def shortest(self) -> Tensor:
        """The length that `norm_epsilon` gives a vector of zeros."""
        return torch.tensor((self.width * self.norm_epsilon) ** 0.5)


@dataclass(frozen=True)
class Layer:
    shape: Shape
    attention_norm: Tensor
    query_key_value: Linear
    attention_out: Linear
    feed_norm: Tensor
    gate_up: Linear
    down: Linear

    def __call__(self, x: Tensor, rotation: Tensor, attend: Attend) -> Tensor:
        # The products flush the CPU's caches, which makes every other call dear. So few are made.
        shape = self.shape  # x: [batch, tokens, width]
        projected = self.query_key_value(normalise(x, self.attention_norm, shape))
        heads = rotated(projected.view(*x.shape[:2], -1, shape.head_size), rotation)
        attended = attend(*heads.split_with_sizes((shape.heads, 2 * shape.key_heads), 2))
        x = self.attention_out(attended.flatten(2)).add_(x)
        gate, up = self.gate_up(normalise(x, self.feed_norm, shape)).chunk(2, 2)
        return self.down(silu(gate).mul_(up)).add_(x)


def normalise(x: Tensor, scale: Tensor | None, shape: Shape) -> Tensor:
    if scale is None or not x.is_cpu or x.dtype != torch.float32:
        return rms_norm(x, (shape.width,), scale, shape.norm_epsilon)
    # The same, in half the calls that torch makes for it on a CPU.
    length = torch.linalg.vector_norm(x, dim=2, keepdim=True).hypot(shape.shortest)
    return torch.addcdiv(_ZERO, x * scale, length, value=shape.width**0.5)


def rotation_at(positions: Tensor, frequencies: Tensor, shape: Shape) -> Tensor:
    """Rotary position embeddings as unit complex numbers: [tokens, all heads, head_size / 2]."""
    turned = shape.heads + shape.key_heads
    is_turned = torch.arange(turned + shape.key_heads, device=positions.device) < turned
    angles = positions[:, None, None] * frequencies * is_turned[:, None]  # values turn by 0
    return torch.complex(angles.cos(), angles.sin())


def rotated(x: Tensor, rotation: Tensor) -> Tensor:
    """Turn each pair of neighbouring channels, in one complex multiplication. Overwrites `x`."""
    wide = x.float()
    torch.view_as_complex(wide.view(*x.shape[:3], -1, 2)).mul_(rotation)
    return wide.to(x.dtype)


def additive_mask(visible: Tensor, shape: Shape, dtype: torch.dtype) -> Tensor:
    """[tokens, slots] booleans -> what `attention` adds to its scores."""
    mask = torch.zeros_like(visible, dtype=dtype).masked_fill_(~visible, -torch.inf)
    return mask[:, None].expand(-1, shape.group, -1).flatten(0, 1)


def attention(queries: Tensor, cached: Tensor, mask: Tensor | None) -> Tensor:
    """Queries are [batch, tokens, heads, size]; `cached` is [batch, 2 * key_heads, slots, size]."""
    batch, tokens, heads, size = queries.shape
    keys, values = cached.chunk(2, 1)
    key_heads = keys.shape[1]
    # Heads that share a key head are folded into the token axis, so that no key is copied.
    folded = queries.view(batch, tokens, key_heads, -1).transpose(1, 2)
    folded = folded.reshape(batch, key_heads, -1, size)
    attended = scaled_dot_product_attention(folded, keys, values, mask)
    attended = attended.reshape(batch, key_heads, tokens, -1).transpose(1, 2)
    return attended.reshape(batch, tokens, heads, size)
