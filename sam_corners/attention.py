"""The encoder's attention, rearranged: the same result in less time, at any size, and fit for ONNX."""

import torch
from segment_anything.modeling.image_encoder import Attention
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel


def _relative_positions(size: int, table: Tensor) -> Tensor:
    """(size, size, channels): the table, stretched to this size, for each pair of places."""
    stretched = functional.interpolate(table.T[None], [2 * size - 1], mode="linear")[0].T
    places = torch.arange(size, device=table.device)
    return stretched[places[:, None] - places + (size - 1)]


def fused_attention(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """The kernel wants a multiple of eight channels. cuDNN's is left out, since it compiles for each new shape."""
    queries, keys = (functional.pad(part, (0, -part.shape[3] % 8)) for part in (queries, keys))
    with sdpa_kernel([SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]):
        return functional.scaled_dot_product_attention(queries, keys, values.contiguous(), scale=1.0)


class FoldedAttention(nn.Module):
    """Attention within square windows, or with a `window` of 0 over the whole grid."""

    def __init__(self, original: Attention, window: int = 0) -> None:
        super().__init__()
        self.original, self.window = original, window

    def forward(self, x: Tensor) -> Tensor:
        own, side = self.original, self.window
        if not side:
            return own.proj(self._mixed(own.qkv(x), x.shape[1], x.shape[2]))
        # The zeros that fill the last windows are added after the first projection, and dropped before the second.
        batch, height, width, channels = x.shape
        rows, columns = (height + side - 1) // side, (width + side - 1) // side
        padding = (0, 0, 0, columns * side - width, 0, rows * side - height)
        qkv = functional.pad(functional.linear(x, own.qkv.weight), padding) + own.qkv.bias
        windows = qkv.reshape(-1, side, columns, side, 3 * channels).transpose(1, 2)
        mixed = self._mixed(windows, side, side).reshape(-1, columns, side, side, channels).transpose(1, 2)
        mixed = mixed.reshape(batch, rows * side, columns * side, channels)[:, :height, :width]
        return own.proj(mixed.contiguous())  # or torch copies the weights for each row

    def _mixed(self, qkv: Tensor, height: int, width: int) -> Tensor:
        """Adding relative positions to each pair of tokens is slow. As more dimensions of the product they are free."""
        own, channels = self.original, self.original.proj.in_features
        qkv = qkv.reshape(-1, height, width, 3, own.num_heads, channels // own.num_heads)
        queries, keys, values = qkv.permute(3, 0, 4, 1, 2, 5).unbind(0)
        to_rows = torch.einsum("bnyxc,ykc->bnyxk", queries, _relative_positions(height, own.rel_pos_h))
        to_columns = torch.einsum("bnyxc,xkc->bnyxk", queries, _relative_positions(width, own.rel_pos_w))
        places = torch.arange(height + width, device=qkv.device)
        row_and_column = ((places[:height, None, None] == places) | (places[height:, None] == places)).to(keys.dtype)
        queries = torch.cat([queries * own.scale, to_rows, to_columns], 4).flatten(2, 3)
        keys = torch.cat([keys, row_and_column.expand(keys.shape[0], own.num_heads, -1, -1, -1)], 4)
        keys, values = keys.flatten(2, 3), values.flatten(2, 3)
        if qkv.is_cuda:
            mixed = fused_attention(queries, keys, values)
        else:
            mixed = (queries @ keys.transpose(2, 3)).softmax(3) @ values
        return mixed.transpose(1, 2).reshape(-1, height, width, channels)
