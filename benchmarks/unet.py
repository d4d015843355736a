"""The published U-Net's forward pass, rules included, against spconv's CPU build."""

import copy
from importlib import import_module

import torch

from superseg.model.settings import UNetSettings
from superseg.model.sparse import BatchNorm, make_grid
from superseg.model.sparse.spconv import SpconvGrid
from superseg.model.unet import UNet
from superseg.pipeline.batches import join_voxels
from superseg.pipeline.samples import Sampler
from superseg.pipeline.scene import Scene
from superseg.pipeline.settings import InputSettings

from .timing import Measurement, race


@torch.no_grad()
def measure(name: str, scene: Scene) -> Measurement:
    spconv = import_module("spconv.pytorch")
    torch.manual_seed(0)
    network, voxels = UNet(UNetSettings()).eval(), join_voxels([Sampler(InputSettings(), [])(scene)])
    stock = copy.deepcopy(network)
    for module in stock.modules():
        if isinstance(module, BatchNorm):  # The peer runs torch's own batch norm, as the released model does.
            module.forward = module.unfused

    def ours() -> torch.Tensor:
        return network(voxels.features, make_grid(voxels.coords))

    def peer() -> torch.Tensor:
        return stock(voxels.features, SpconvGrid.from_coords(voxels.coords, spconv))

    torch.set_num_threads(1)  # spconv's CPU build is wrong on more.
    torch.testing.assert_close(ours(), peer(), rtol=1e-3, atol=1e-4)
    seconds, peer_seconds = race(ours, peer)
    return Measurement("unet_forward", f"{name}, {len(voxels.coords)} voxels", seconds, "spconv CPU", peer_seconds)
