"""Caches a frozen backbone's outputs, so that a row trains only its decoder."""

from superseg.model.backbones import AnyBackbone

from ..data.dataset import draw
from ..data.feature_cache import VIEW_SEED, encode_view, write_views
from ..data.features import input_channels
from ..data.split import Split, with_colours_of
from ..data.transform import Sampler
from ..jobs.store import DETAIL, Work
from ..settings import AugmentationSettings, InputSettings
from ..training.device import pick_device
from ..training.starting import backbone_weights


def run(
    work: Work,
    class_ids: list[int],
    input: InputSettings,
    augmentation: AugmentationSettings,
    backbone: AnyBackbone,
    levels: int,
    views: int,
) -> dict[str, float]:
    device, split = pick_device(), Split(work.inputs("scenes"))
    network = backbone.build(input_channels(input))
    network.load_state_dict(backbone_weights(work.inputs("backbone")[0]))
    network.to(device).eval()
    sampler = Sampler(with_colours_of(split, input), class_ids, True, augmentation)
    for number in range(views):
        samples = (draw(split, sampler, scene, VIEW_SEED, number) for scene in range(len(split)))
        write_views(
            work.folder / f"view_{number}.safetensors", [encode_view(network, s, levels, device) for s in samples]
        )
        DETAIL.info(f"view {number + 1}/{views}")
    return {"scenes": len(split)}
