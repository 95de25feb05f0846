import torch

from comicnet.fast.config import FastConfig
from comicnet.fast.network import FrameNet
from komawari.training.loop import seed_step, set_training


def test_each_seed_step_and_rank_has_its_own_dropout():
    def noise(*key):
        seed_step(*key)
        return tuple(torch.rand(4).tolist())

    keys = [(1, 5, 0), (2, 5, 0), (1, 6, 0), (1, 5, 1)]
    assert len({noise(*key) for key in keys}) == 4
    assert noise(*keys[0]) == noise(*keys[0])


def test_fixed_norms_keep_their_statistics_and_leave_the_lstms_training():
    network = FrameNet(FastConfig()).eval()
    set_training(network, fixed_norms=True)
    network(255 * torch.rand(1, 3, 64, 64))
    assert not network.trunk.bn1.running_mean.any()
    assert [module.training for module in network.modules() if isinstance(module, torch.nn.LSTM)] == [True] * 8
    set_training(network, fixed_norms=False)
    network(255 * torch.rand(1, 3, 64, 64))
    assert network.trunk.bn1.running_mean.any()


def test_the_deep_blocks_change_nothing_until_they_are_trained():
    torch.manual_seed(0)
    shallow, deep, pages = (
        FrameNet(FastConfig()).eval(),
        FrameNet(FastConfig(deep=True)).eval(),
        255 * torch.rand(1, 3, 64, 48),
    )
    assert deep.load_state_dict(shallow.state_dict(), strict=False).missing_keys
    assert all(map(torch.equal, shallow(pages), deep(pages)))
