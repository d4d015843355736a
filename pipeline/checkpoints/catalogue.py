"""The models that can be named. This stays light, so that listing them is quick."""

from pathlib import Path
from typing import NamedTuple

SHIPPED = "rooms"  # the model that comes with superseg
SHIPPED_FOLDER = Path(__file__).with_name(SHIPPED)
SHIPPED_SCORES = 19.3, 36.1, 43.6  # from `python -m benchmarks.real_rooms --held-out`
MASK3D_URL = "https://omnomnom.vision.rwth-aachen.de/data/mask3d/checkpoints"
MASK3D_SOURCE = "Mask3D (Schult et al., 2023), from its authors at RWTH Aachen; the weights state no licence"
TERMS = {
    "scannet": "ScanNet's terms of use, which allow only non-commercial research and education",
    "scannet200": "ScanNet's terms of use, which allow only non-commercial research and education",
    "s3dis": "S3DIS's terms of use, which allow only non-commercial research",
}


class Release(NamedTuple):
    file: str  # under its authors' address
    dataset: str
    scores: tuple[float, float, float] | None  # mAP, AP50 and AP25, as its authors give them
    area: int | None = None  # of S3DIS: the one that it was not trained on
    for_benchmark: bool = False  # It was trained on the validation scans too, and its scores are the hidden test set's.

    @property
    def published(self) -> dict[str, float]:
        return dict(zip(("mAP", "AP50", "AP25"), self.scores or ()))

    @property
    def scored_on(self) -> str:
        return f"Area {self.area}" if self.area else "test" if self.for_benchmark else "validation"


S3DIS_SCORES = {  # by area: from scratch, and pretrained on ScanNet
    1: ((74.1, 85.1, 89.6), (69.3, 81.9, 87.7)),
    2: ((44.9, 57.1, 67.9), (44.0, 59.5, 66.5)),
    3: ((74.4, 84.4, 88.1), (73.4, 83.2, 88.2)),
    4: ((63.8, 74.7, 81.1), (58.0, 69.5, 74.9)),
    5: ((56.6, 68.4, 75.2), (57.8, 71.9, 77.2)),
    6: ((73.3, 83.4, 87.8), (68.4, 79.9, 85.2)),
}
RELEASES = {
    "mask3d-scannet": Release("scannet/scannet_val.ckpt", "scannet", (55.2, 73.7, 83.5)),
    "mask3d-scannet-benchmark": Release("scannet/scannet_benchmark.ckpt", "scannet", (56.6, 78.0, 87.0), None, True),
    "mask3d-scannet200": Release("scannet200/scannet200_val.ckpt", "scannet200", (27.4, 37.0, 42.3)),
    "mask3d-scannet200-benchmark": Release(
        "scannet200/scannet200_benchmark.ckpt", "scannet200", (27.8, 38.8, 44.5), None, True
    ),
    **{
        f"mask3d-s3dis-area{area}": Release(f"s3dis/from_scratch/area{area}_from_scratch.ckpt", "s3dis", scores, area)
        for area, (scores, _) in S3DIS_SCORES.items()
    },
    **{
        f"mask3d-s3dis-area{area}-pretrained": Release(
            f"s3dis/scannet_pretrained/area{area}_scannet_pretrained.ckpt", "s3dis", scores, area
        )
        for area, (_, scores) in S3DIS_SCORES.items()
    },
}
NAMES = (SHIPPED, *RELEASES)
