"""The rearranged layers against the plain ones that they stand for."""

import numpy as np
import pytest
import shapely
import torch
from segment_anything.modeling import TwoWayTransformer
from segment_anything.modeling.image_encoder import Block
from torch.nn.functional import grid_sample, interpolate

from comicpage.geometry import iou
from sam_corners.attention import FoldedAttention, fused_attention
from sam_corners.config import SamConfig
from sam_corners.decoder import CornerDecoder, _sampled
from sam_corners.encoder import bicubic_weights
from sam_corners.loss import quad_ious
from sam_corners.transformer import two_way


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("size", [(8, 8), (5, 11), (3, 2)])
def test_attention_in_windows(size):
    block, x = Block(32, 4, use_rel_pos=True, window_size=4), torch.randn(2, *size, 32)
    for table in (block.attn.rel_pos_h, block.attn.rel_pos_w):
        torch.nn.init.normal_(table)
    wanted = block(x)
    block.attn, block.window_size = FoldedAttention(block.attn, 4), 0
    assert torch.allclose(block(x), wanted, atol=1e-5)


def test_the_attention_that_cuda_uses():
    queries, keys, values = torch.randn(2, 3, 9, 21), torch.randn(2, 3, 9, 21), torch.randn(2, 3, 9, 8)
    assert torch.allclose(fused_attention(queries, keys, values), (queries @ keys.mT).softmax(3) @ values, atol=1e-5)


@pytest.mark.parametrize("size", [1, 13, 28, 64, 77])
def test_resizing_by_a_matrix(size):
    table = torch.randn(64, 3)
    wanted = interpolate(table[None, None], (size, 3), mode="bicubic", antialias=True)[0, 0]
    assert torch.allclose(bicubic_weights(64, size, table.device) @ table, wanted, atol=1e-4)


def test_the_two_way_transformer():
    model = TwoWayTransformer(depth=2, embedding_dim=32, num_heads=4, mlp_dim=48)
    image, positions, tokens = torch.randn(3, 32, 4, 5), torch.randn(1, 32, 4, 5), torch.randn(3, 7, 32)
    found = two_way(model, image.flatten(2).mT, positions[0].flatten(1).T, tokens)
    assert all(torch.allclose(a, b, atol=1e-5) for a, b in zip(found, model(image, positions, tokens), strict=True))


def test_positions_and_sampling():
    decoder = CornerDecoder(SamConfig(neck="small"))
    assert torch.allclose(decoder._grid_positions(5, 7), decoder.positions((5, 7)).flatten(1).T, atol=1e-4)
    grid, points = torch.randn(2, 5, 7, 3), torch.rand(2, 40, 2)
    wanted = grid_sample(grid.permute(0, 3, 1, 2), 2 * points[:, None] - 1, padding_mode="border", align_corners=False)
    assert torch.allclose(_sampled(grid, points), wanted[:, :, 0].mT.flatten(0, 1), atol=1e-5)


def test_iou_on_the_device_in_any_order_of_corners():
    rng = np.random.default_rng(0)
    first = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) + rng.uniform(-0.15, 0.15, (200, 4, 2))
    second = first + rng.uniform(-0.05, 0.05, first.shape) + rng.normal(0, 0.3, (200, 1, 2))
    wanted = [iou(shapely.Polygon(a), shapely.Polygon(b)) for a, b in zip(first, second, strict=True)]
    found = quad_ious(torch.tensor(first * (0.02, 0.9)), torch.tensor(second[:, [2, 0, 1, 3]] * (0.02, 0.9)))
    assert np.abs(found.numpy() - wanted).max() < 0.02
    assert quad_ious(torch.zeros(1, 4, 2), torch.zeros(1, 4, 2)).isfinite().all()
