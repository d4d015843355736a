"""Which scenes a run uses, and what identifies their contents."""

from dataclasses import dataclass, field
from pathlib import Path

from superseg.pipeline.datasets import s3dis_layout, scannet_layout
from superseg.pipeline.datasets.raw import raw_files
from superseg.pipeline.datasets.scannet_layout import LABEL_MAP, room_of, scan_files
from superseg.pipeline.errors import InputError
from superseg.pipeline.files import value_hash
from superseg.pipeline.settings import RoomSettings

from .config import Config, Data, DatasetName, Preset, S3dis, ScanNet
from .hashes import content_hashes
from .scene_lists import given_names, official, some

SPLITS = ("train", "val")
SUBSET = "These are not the official splits, so the figures are not comparable with the paper's."
ON_PURPOSE = "To measure fit on purpose, set data.score_training_scenes."


class NotConfigured(InputError):
    """Stops only the targets that need what is missing."""


@dataclass(frozen=True)
class Dataset:
    name: DatasetName
    split: str  # the paper's name for the scored split
    description: str
    splits: dict[str, list[str]]
    remarks: list[str]
    generated: RoomSettings | None = None
    folder: Path | None = None
    hashes: dict[Path, str] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return "ScanNetV2" if self.name == "scannet" else "S3DIS"

    @property
    def classes(self) -> dict[int, str]:
        return scannet_layout.CLASSES if self.name == "scannet" else s3dis_layout.CLASSES

    def fingerprint(self, names: list[str]) -> str | None:
        if not self.folder:
            return None
        files = raw_files(self.name, self.folder, names)
        return value_hash({path.relative_to(self.folder).as_posix(): self.hashes[path] for path in files})


def find_dataset(name: DatasetName, config: Config, preset: Preset, store: Path) -> Dataset:
    if preset.generated_data:
        return _generated(name, config.data)
    if not (folder := getattr(config.data, name).folder):
        contents = f"scans/ and {LABEL_MAP}" if name == "scannet" else "Area_1 to Area_6"
        raise NotConfigured(
            f"The {config.preset} preset needs data: set data.{name}.folder to the folder with {contents}."
        )
    return (_scannet if name == "scannet" else _s3dis)(config.data, folder.expanduser(), store / f"{name}-hashes.json")


def _generated(name: DatasetName, data: Data) -> Dataset:
    if data.scannet != ScanNet() or data.s3dis != S3dis():
        raise InputError(
            "The demo preset runs on generated rooms, but real data is set. Choose preset screen or paper."
        )
    if name == "scannet":
        rooms, split = data.rooms, "val"
        splits = {split: [f"{split}_room_{n:04}" for n in range(getattr(rooms, split))] for split in SPLITS}
    else:
        rooms, split = data.offices, "area5"
        train = [f"Area_{(1, 2, 3, 4, 6)[n % 5]}_office_{n // 5 + 1}" for n in range(rooms.train)]
        splits = {"train": train, "val": [f"Area_5_office_{n + 1}" for n in range(rooms.val)]}
    remark = "Generated rooms share only their file format with the paper's data: this is not a reproduction."
    return Dataset(name, split, "generated rooms", splits, [remark], rooms)


def _scannet(data: Data, folder: Path, memo: Path) -> Dataset:
    standard = {split: official(f"scannetv2_{split}") for split in SPLITS}
    given = {split: getattr(data.scannet, split) for split in SPLITS}
    splits = standard | {k: given_names(names, f"data.scannet.{k}") for k, names in given.items() if names is not None}
    names = sorted({*splits["train"], *splits["val"]})
    files = raw_files("scannet", folder, names)
    if missing := [str(path.relative_to(folder)) for path in files if not path.is_file()]:
        raise InputError(f"{folder} lacks {len(missing)} files: {some(missing)}")
    hashes = content_hashes(files, memo)

    description, remarks = "ScanNet v2", []
    if splits != standard:
        description, remarks = f"ScanNet v2 subset ({len(splits['train'])} training scans)", [SUBSET]
    if seen := _seen_in_training(splits, {name: hashes[scan_files(folder, name)[0]] for name in names}):
        if not data.score_training_scenes:
            raise InputError(f"These validation scans show rooms that are also trained on: {some(seen)}. {ON_PURPOSE}")
        description += " scored on training rooms"
    if data.score_training_scenes:
        remarks.append("Scored rooms may have been trained on: the figures measure fit, not generalisation.")
    return Dataset("scannet", "val", description, splits, remarks, None, folder, hashes)


def _s3dis(data: Data, folder: Path, memo: Path) -> Dataset:
    names, area = s3dis_layout.room_names(folder), data.s3dis.test_area
    scored = [name for name in names if s3dis_layout.area_of(name) == area]
    splits = {"train": [name for name in names if name not in scored], "val": scored}
    if not all(splits.values()):
        raise InputError(f"{folder} must hold rooms in Area_{area} and in at least one other area.")
    description, remarks = "S3DIS", []
    if (missing := sorted(set(official("s3dis_rooms")) - set(names))) and not data.s3dis.subset:
        raise InputError(f"{folder} lacks {len(missing)} rooms: {some(missing)}. To go on, set data.s3dis.subset.")
    if names != official("s3dis_rooms"):
        description, remarks = f"S3DIS subset ({len(splits['train'])} training rooms)", [SUBSET]
    if area != 5:
        remarks.append(f"Area {area} is scored, but the published values are for Area 5.")
    hashes = content_hashes(raw_files("s3dis", folder, names), memo)
    return Dataset("s3dis", f"area{area}", description, splits, remarks, None, folder, hashes)


def check_unseen_by_released_weights(dataset: Dataset, data: Data, checkpoint: Path) -> None:
    """Those were trained on ScanNet's official training split, whatever the user's lists say."""
    trained = {room_of(name) for name in official("scannetv2_train")}
    seen = [name for name in dataset.splits["val"] if room_of(name) in trained]
    if seen and not data.score_training_scenes:
        raise InputError(f"{checkpoint} was trained on the rooms of these validation scans: {some(seen)}. {ON_PURPOSE}")


def _seen_in_training(splits: dict[str, list[str]], meshes: dict[str, str]) -> list[str]:
    """Validation scans that are a training scan, a copy of one, or another scan of its room."""
    rooms, copies = {room_of(name) for name in splits["train"]}, {meshes[name] for name in splits["train"]}
    return [name for name in splits["val"] if room_of(name) in rooms or meshes[name] in copies]
