"""The released programs that we are timed against. Neither is on PyPI, so each is given by its path."""

import contextlib
import io
import logging
import os
import runpy
import shutil
import sys
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
import yaml

from superseg.model.sparse.spconv import gpu_library, uses_triton
from superseg.pipeline.datasets.generated.rooms import IDS
from superseg.pipeline.datasets.scannet import CLASSES, LABEL_MAP

from .inputs import NAME, Scan

RELEASED = "released SPFormer"
SPCONV_PARTS = ("", ".pytorch", ".pytorch.modules")
quiet = partial(contextlib.redirect_stdout, io.StringIO())


class Skipped(Exception):
    pass


def peer_path(variable: str) -> Path:
    if not os.environ.get(variable):
        raise Skipped(f"{variable} is not set")
    return Path(os.environ[variable]).resolve()


@cache
def released(module: str) -> Any:
    """A module of the released code, which was written for a GPU, NumPy 1 and torch 1."""
    sys.path.append(str(peer_path("SUPERSEG_SPFORMER")))
    vars(np).update(float=float, in1d=np.isin)
    if not torch.cuda.is_available():
        torch.Tensor.cuda = lambda tensor, *_, **__: tensor
        import_module("spconv.pytorch.ops").get_current_stream = lambda: 0
    elif uses_triton():  # Both sides get the same convolution library, with the same tile sizes.
        gpu_library()
        sys.modules.update({f"spconv{part}": import_module(f"spconv_triton{part}") for part in SPCONV_PARTS})
    return import_module(f"spformer.{module}")


def released_config() -> dict[str, Any]:
    return yaml.safe_load((peer_path("SUPERSEG_SPFORMER") / "configs/spf_scannet.yaml").read_text())


def released_preparation(scan: Scan) -> Callable[[], Path]:
    """Its script prepares a folder when it is loaded, so it is loaded on an empty one."""
    if missing := [name for name in ("open3d", "segmentator") if not find_spec(name)]:
        raise Skipped(f"the released preparation needs {' and '.join(missing)}")
    script = peer_path("SUPERSEG_SPFORMER") / "data/scannetv2/prepare_data_inst.py"
    folder = scan.root / "peer"
    folder.mkdir(exist_ok=True)
    shutil.copyfile(scan.root / LABEL_MAP, folder / LABEL_MAP)
    if scan.title != NAME:  # It reads the eighth column.
        (folder / LABEL_MAP).write_text("".join("\t".join([name] * 8) + "\n" for name in ("heading", *IDS)))
    sys.modules.pop("scannet_util", None)
    with contextlib.chdir(folder), quiet(), patch("sys.argv", [""]), patch("sys.path", [str(script.parent), *sys.path]):
        prepare_one = runpy.run_path(str(script))["f"]

    def run() -> Path:
        with quiet():
            prepare_one(str(scan.mesh))
        return _prepared(scan)

    return run


def write_for_release(scan: Scan) -> None:
    """Our prepared scene in its format, since its own preparation needs two more libraries."""
    scene = scan.scene
    instance, classes = scene.objects(list(CLASSES))
    label = np.append(classes + 2, -100)[instance]  # Wall and floor come first.
    arrays = scene.xyz - scene.xyz.mean(0), np.float32(scene.rgb / 127.5 - 1), scene.superpoint.astype(np.int64)
    torch.save((*arrays, label, np.where(instance < 0, -100, instance)), _prepared(scan))


def _prepared(scan: Scan) -> Path:
    return scan.mesh.with_name(f"{NAME}_inst_nostuff.pth")


@cache
def released_dataset(scan: Scan, split: str) -> Any:
    settings, module = released_config()["data"][split], released("dataset")
    if not (path := _prepared(scan)).exists():
        write_for_release(scan)
    settings |= {"data_root": path.parent, "prefix": "", "voxel_cfg": SimpleNamespace(**settings["voxel_cfg"])}
    dataset = module.build_dataset(settings, logging.getLogger())
    dataset.load = partial(torch.load, weights_only=False)  # Its own script has just written the file.
    return dataset


def released_model(training: bool) -> Any:
    settings, module = released_config()["model"], released("model.spformer")
    module.rle_encode = lambda mask: mask  # Compressing the masks is not a part of inference.
    torch.manual_seed(0)
    model = module.SPFormer(**settings | {"test_cfg": SimpleNamespace(**settings["test_cfg"])})
    model.decoder.out_score[-1].bias.data += 1  # Untrained scores below zero would leave no instance.
    model.train(training)
    return model
