"""Converts the released Mask3D's checkpoints, for ScanNet, ScanNet200 and S3DIS."""

import re
from pathlib import PurePosixPath
from typing import Any

import torch
from torch import Tensor

from superseg.model.backbones.res16unet import Res16UNetSettings
from superseg.model.decoders.queryformer.decoder import QueryFormerSettings
from superseg.model.segmenter import Segmenter
from superseg.model.settings import ModelInference

from ..datasets.spec import dataset_of
from ..settings import InputSettings
from .catalogue import RELEASES, Release
from .lightning import Checkpoint
from .state import check_fit, count_of, renamed

CLASS_HEAD = "model.class_embed_head.weight"
DATASETS = {19: "scannet", 201: "scannet200", 14: "s3dis"}  # by the rows of that head
TRAINING_QUERIES = 100
MAX_QUERIES, MAX_PASSES = 10_000, 100
COLOUR_MEAN, COLOUR_DEVIATION = (0.47793126, 0.43032575, 0.37495989), (0.28344755, 0.27566158, 0.27018971)
# No shape shows these, and our decoder has no other form.
FIXED = {
    "model.pre_norm": False,
    "model.normalize_pos_enc": True,
    "model.non_parametric_queries": True,
    "model.scatter_type": "mean",
    "model.hlevels": [0, 1, 2, 3],
    "data.add_colors": True,
}
UNUSED = r"criterion\.|model\.backbone\.final\."
RENAMES = {
    r"^model\.backbone\.conv0p1s1": "backbone.stem",
    r"^model\.backbone\.bn0": "backbone.stem_norm",
    **{rf"^model\.backbone\.conv{n + 1}p\d+s2": f"backbone.down.{n}.conv" for n in range(4)},
    **{rf"^model\.backbone\.bn{n + 1}": f"backbone.down.{n}.norm" for n in range(4)},
    **{rf"^model\.backbone\.block{n + 1}": f"backbone.down.{n}.blocks" for n in range(4)},
    **{rf"^model\.backbone\.convtr{n + 4}p\d+s2": f"backbone.up.{n}.conv" for n in range(4)},
    **{rf"^model\.backbone\.bntr{n + 4}": f"backbone.up.{n}.norm" for n in range(4)},
    **{rf"^model\.backbone\.block{n + 5}": f"backbone.up.{n}.blocks" for n in range(4)},
    r"downsample\.0": "shortcut",
    r"downsample\.1": "shortcut_norm",
    r"\.bn\.": ".",
    r"\.kernel$": ".weight",
    r"^model\.": "decoder.",
    r"mask_features_head": "mask_features",
    r"query_projection\.layers": "position",
    r"mask_embed_head": "heads.mask",
    r"class_embed_head": "heads.classes",
    r"decoder_norm": "heads.norm",
    r"pos_enc\.gauss_B": "fourier.frequencies",
    r"(cross|self)_attention\.0\.(\d)\.\w+_attn": r"layers.\2.\1_attention",
    r"(cross|self)_attention\.0\.(\d)\.norm": r"layers.\2.\1_norm",
    r"ffn_attention\.0\.(\d)\.linear1": r"layers.\1.feed_forward.0",
    r"ffn_attention\.0\.(\d)\.linear2": r"layers.\1.feed_forward.2",
    r"ffn_attention\.0\.(\d)\.norm": r"layers.\1.feed_forward_norm",
    r"lin_squeeze\.0\.(\d)": r"layers.\1.project",
    r"out_proj": "out",
}


def identify(checkpoint: Checkpoint) -> Release:
    """By its class head and its configuration. Only a file that has kept a release's name gets that one's scores."""
    rows = checkpoint.shape(CLASS_HEAD)[0]
    if rows not in DATASETS:
        raise ValueError(f"it has {rows - 1} classes, which are neither ScanNet's, ScanNet200's nor S3DIS's")
    dataset, name = DATASETS[rows], checkpoint.path.name
    area = None
    if dataset == "s3dis":
        named = re.search(r"area_?([1-6])", name, re.IGNORECASE)
        area = checkpoint.setting("general.area") or (named and int(named[1]))
        if area not in range(1, 7):
            raise ValueError("it does not say which area of S3DIS it left out; put that in its name, as in area5.ckpt")
    mode = checkpoint.setting("data.train_dataset.mode") or checkpoint.setting("data.train_mode")
    by_name = "benchmark" in name or name == "scannet_pretrained.ckpt"
    for_benchmark = dataset != "s3dis" and (mode == "train_validation" or by_name)
    found = Release(name, dataset, None, area, for_benchmark)
    namesakes = (own for own in RELEASES.values() if PurePosixPath(own.file).name == name)
    return next((own for own in namesakes if own._replace(file=name, scores=None) == found), found)


def inference_of(release: Release, checkpoint: Checkpoint | None = None) -> ModelInference:
    """The release's. A stored configuration is the training's, so it counts only for a model of another size."""
    shared = ModelInference(min_points=1, mask_score_over="voxels")
    if checkpoint and checkpoint.setting("model.num_queries") not in (None, TRAINING_QUERIES):
        top_k = checkpoint.setting("general.topk_per_image") or 100
        eps = checkpoint.setting("general.dbscan_eps") if checkpoint.setting("general.use_dbscan") else None
        own = {"top_k": None if top_k == -1 else top_k, "eps": eps}
    elif release.dataset == "s3dis":
        own = {"top_k": None, "eps": 0.6}
    else:
        top_k = 300 if release.for_benchmark else 750 if release.dataset == "scannet200" else 500
        own = {"queries": 150, "top_k": top_k, "eps": 0.95}
    return ModelInference.model_validate(shared.model_dump() | own)


def convert(checkpoint: Checkpoint, heads: int | None) -> dict[str, Tensor]:
    """Our weights."""
    release, state = identify(checkpoint), our_layout(checkpoint.tensors())
    classes = len(dataset_of(release.dataset).classes)
    for name in ("decoder.heads.classes.weight", "decoder.heads.classes.bias"):
        state[name] = torch.cat([state[name][:classes], state[name][-1:]])  # ScanNet200 has two rows that never learn.
    _, backbone, decoder = settings_of(release, checkpoint, heads)
    with torch.device("meta"):
        check_fit(state, Segmenter(backbone, decoder, classes, inputs=3))
    return state


def settings_of(
    release: Release, checkpoint: Checkpoint | None = None, heads: int | None = None
) -> tuple[InputSettings, Res16UNetSettings, QueryFormerSettings]:
    """From the shapes and the stored configuration. Without those, the release's."""

    def stored(key: str, default: Any) -> Any:
        value = checkpoint and checkpoint.setting(key)
        return default if value is None else value

    for key, value in FIXED.items():
        if stored(key, value) != value:
            raise ValueError(f"its {key} is {stored(key, value)}, and only the release's {value} is supported")
    backbone, sizes = Res16UNetSettings(), dict[str, Any]()
    if checkpoint:
        state = our_layout(checkpoint.empty_tensors())
        backbone = _backbone_settings(state)
        sizes["width"] = len(state["decoder.heads.norm.weight"])
        sizes["hidden"] = len(state["decoder.layers.0.feed_forward.0.weight"])
    on_segments = release.dataset != "s3dis" and release.file != "scannet_pretrained.ckpt"
    decoder = QueryFormerSettings(
        queries=stored("model.num_queries", TRAINING_QUERIES),
        heads=heads or stored("model.num_heads", 8),
        passes=stored("model.num_decoders", 3),
        superpoint_pooling=stored("general.train_on_segments", on_segments),
        qim=False,
        cluster_layer=False,
        denoising=False,
        **sizes,
    )
    if decoder.queries > MAX_QUERIES or decoder.passes > MAX_PASSES:
        raise ValueError(f"it has over {MAX_QUERIES:,} queries or over {MAX_PASSES} passes")
    inputs = InputSettings(
        voxel_size=stored("data.voxel_size", 0.02),
        features=("colour",),
        grid="scan",
        pooling="voxels",
        targets="any",
        voxel_features="first",
        colour_mean=COLOUR_MEAN,
        colour_deviation=COLOUR_DEVIATION,
        colours_from_data=release.dataset == "s3dis",  # Its own were never published, so ScanNet's stand in.
    )
    return inputs, backbone, decoder


def our_layout(released: dict[str, Tensor]) -> dict[str, Tensor]:
    state = renamed({name: tensor for name, tensor in released.items() if not re.match(UNUSED, name)}, RENAMES)
    for name, tensor in state.items():
        if name.startswith("backbone.") and tensor.ndim == 3:  # MinkowskiEngine's offsets run with x fastest.
            side = round(len(tensor) ** (1 / 3))
            state[name] = tensor.unflatten(0, (side, side, side)).transpose(0, 2).flatten(0, 2)
        elif name.startswith("backbone.") and tensor.ndim == 2:
            state[name] = tensor[None]
        elif name.startswith("decoder.mask_features."):  # a 1³ convolution
            state[name] = tensor.T if name.endswith("weight") else tensor.flatten()
        elif name.startswith("decoder.position.") and tensor.ndim == 3:
            state[name] = tensor.flatten(1)
    return state


def _backbone_settings(state: dict[str, Tensor]) -> Res16UNetSettings:
    offsets, _, stem_width = state["backbone.stem.weight"].shape
    settings: dict[str, Any] = {"stem_size": round(offsets ** (1 / 3)), "stem_width": stem_width}
    for side in ("down", "up"):
        stages = [f"backbone.{side}.{number}.blocks" for number in range(4)]
        settings[f"{side}_widths"] = [len(state[f"{stage}.0.norm1.weight"]) for stage in stages]
        settings[f"{side}_blocks"] = [count_of(state, stage + ".{}.norm1.weight") for stage in stages]
    return Res16UNetSettings(**settings)
