"""SAM's two-way transformer, rearranged: the same result from the same weights, in under half the operations.

A prompt has seven tokens and a page has hundreds of cells, so each projection is moved from the cells to the tokens.
"""

from segment_anything.modeling.transformer import Attention, TwoWayTransformer
from torch import Tensor


def two_way(model: TwoWayTransformer, cells: Tensor, positions: Tensor, prompt: Tensor) -> tuple[Tensor, Tensor]:
    """Cells (n, cells, 256), their positions (cells, 256) and tokens (n, 7, 256) -> the new tokens and cells."""
    tokens = prompt
    for layer in model.layers:
        if layer.skip_first_layer_pe:
            tokens = layer.norm1(layer.self_attn(tokens, tokens, tokens))
        else:
            tokens = layer.norm1(tokens + layer.self_attn(tokens + prompt, tokens + prompt, tokens))
        keys = cells + positions
        tokens = layer.norm2(tokens + _from_cells(layer.cross_attn_token_to_image, tokens + prompt, keys, cells))
        tokens = layer.norm3(tokens + layer.mlp(tokens))
        cells = layer.norm4(cells + _from_tokens(layer.cross_attn_image_to_token, keys, tokens + prompt, tokens))
    last = _from_cells(model.final_attn_token_to_image, tokens + prompt, cells + positions, cells)
    return model.norm_final_attn(tokens + last), cells


def _by_head(own: Attention, tokens: Tensor) -> Tensor:
    """(n, tokens, heads * c) -> (n, heads, tokens, c)."""
    return tokens.reshape(tokens.shape[0], -1, own.num_heads, own.internal_dim // own.num_heads).transpose(1, 2)


def _rows_by_head(own: Attention, weight: Tensor) -> Tensor:
    """(heads * c, d) -> (heads, c, d)."""
    return weight.reshape(own.num_heads, own.internal_dim // own.num_heads, -1)


def _scale(own: Attention) -> float:
    return (own.num_heads / own.internal_dim) ** 0.5


def _from_cells(own: Attention, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """The keys' bias is the same for every cell, so the softmax drops it."""
    probes = _by_head(own, _scale(own) * own.q_proj(queries)) @ _rows_by_head(own, own.k_proj.weight)
    mixed = ((probes.flatten(1, 2) @ keys.transpose(1, 2)).softmax(2) @ values).reshape(probes.shape)
    heads = mixed @ _rows_by_head(own, own.v_proj.weight).transpose(1, 2)
    return own.out_proj(heads.transpose(1, 2).flatten(2) + own.v_proj.bias)


def _from_tokens(own: Attention, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    heads = _by_head(own, _scale(own) * own.k_proj(keys))
    probes, bias = (heads @ _rows_by_head(own, weight) for weight in (own.q_proj.weight, own.q_proj.bias))
    logits = (probes.flatten(1, 2) @ queries.transpose(1, 2)).reshape(*heads.shape[:3], -1) + bias
    # Each head's shares add up to 1, so the last bias can be shared out among the heads.
    outputs = _by_head(own, own.v_proj(values)) @ _rows_by_head(own, own.out_proj.weight.T)
    outputs = outputs + own.out_proj.bias / own.num_heads
    return logits.softmax(2).flatten(1, 2).transpose(1, 2) @ outputs.flatten(1, 2)
