"""Which scenes a run uses, and what identifies their contents."""

import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import orjson

from superseg.pipeline.datasets.scannet_layout import LABEL_MAP, room_of, scan_files
from superseg.pipeline.errors import InputError, reading
from superseg.pipeline.files import file_hash, value_hash, write_json

from .config import HERE, Config, Preset

SPLITS = ("train", "val")


@dataclass(frozen=True)
class Dataset:
    description: str
    splits: dict[str, list[str]]
    remarks: list[str]
    folder: Path | None = None  # None for generated rooms
    hashes: dict[Path, str] = field(default_factory=dict)

    def fingerprint(self, names: list[str]) -> str | None:
        return value_hash([self.hashes[path] for path in _raw_files(self.folder, names)]) if self.folder else None


def find_dataset(config: Config, preset: Preset, store: Path) -> Dataset:
    scannet = config.data.scannet
    if preset.generated_data:
        if scannet.folder or scannet.train or scannet.val:
            raise InputError(
                "The demo preset runs on generated rooms, but data.scannet is set. Choose preset screen or paper."
            )
        splits = {split: [f"{split}_room_{n:04}" for n in range(getattr(config.data.rooms, split))] for split in SPLITS}
        return Dataset("generated rooms", splits, ["Generated rooms are not ScanNet: this is not a reproduction."])
    if not scannet.folder:
        raise InputError(
            f"The {config.preset} preset needs ScanNet v2: "
            f"set data.scannet.folder to the folder with scans/ and {LABEL_MAP}."
        )

    official = {split: read_names(HERE / "splits" / f"scannetv2_{split}.txt") for split in SPLITS}
    splits = {split: _names(getattr(scannet, split), split) or official[split] for split in SPLITS}
    folder = scannet.folder.expanduser()
    files = _raw_files(folder, sorted({*splits["train"], *splits["val"]}))
    if missing := [str(path.relative_to(folder)) for path in files if not path.is_file()]:
        raise InputError(f"{folder} lacks {len(missing)} files: {_some(missing)}")
    hashes = _hashes(files, store / "raw-hashes.json")

    description, remarks = "ScanNet v2", []
    if splits != official:
        description = f"ScanNet v2 subset ({len(splits['train'])} training scans)"
        remarks.append("These are not the official splits, so the figures are not comparable with the paper's.")
    if seen := _seen_in_training(
        splits, {name: hashes[scan_files(folder, name)[0]] for s in splits.values() for name in s}
    ):
        if not config.data.score_training_scenes:
            raise InputError(
                f"These validation scans show rooms that are also trained on: {_some(seen)}. "
                "To measure fit on purpose, set data.score_training_scenes."
            )
        description += " scored on training rooms"
        remarks.append("Scored rooms were trained on: the figures measure fit, not generalisation.")
    return Dataset(description, splits, remarks, folder, hashes)


def read_names(path: Path) -> list[str]:
    """Scene names, sorted so that their order in the file changes nothing."""
    with reading(path):
        lines = (line.partition("#")[0] for line in path.expanduser().read_text("utf-8-sig").splitlines())
        return _checked([name for line in lines for name in re.findall(r"[^\s,;\"']+", line)], path)


def _names(given: Path | list[str] | None, split: str) -> list[str] | None:
    if given is None:
        return None
    return read_names(given) if isinstance(given, Path) else _checked(given, f"data.scannet.{split}")


def _checked(names: list[str], source: object) -> list[str]:
    if not names:
        raise InputError(f"{source}: no scene names")
    if odd := [name for name in names if not re.fullmatch(r"[^./\\\0][^/\\\0]{0,150}", name)]:
        raise InputError(f"{source}: not a scene name: {_some([ascii(name) for name in odd])}")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{source}: listed twice: {_some(repeated)}")
    return sorted(names)


def _raw_files(folder: Path, names: list[str]) -> list[Path]:
    return [folder / LABEL_MAP, *(path for name in names for path in scan_files(folder, name))]


def _seen_in_training(splits: dict[str, list[str]], meshes: dict[str, str]) -> list[str]:
    """Validation scans that are a training scan, a copy of one, or another scan of its room."""
    rooms, copies = {room_of(name) for name in splits["train"]}, {meshes[name] for name in splits["train"]}
    return [name for name in splits["val"] if room_of(name) in rooms or meshes[name] in copies]


def _hashes(files: list[Path], memo: Path) -> dict[Path, str]:
    """Content hashes, so that moving or touching the data retrains nothing. Only changed files are read."""
    known: dict[str, str] = {}
    with suppress(FileNotFoundError):
        known = orjson.loads(memo.read_bytes())
    stats = {path: path.stat() for path in files}
    stamps = {path: f"{path}:{s.st_size}:{s.st_mtime_ns}:{s.st_ctime_ns}" for path, s in stats.items()}
    if unknown := [path for path in files if stamps[path] not in known]:
        with ThreadPoolExecutor() as pool:
            known |= zip(map(stamps.__getitem__, unknown), pool.map(file_hash, unknown))
        write_json(memo, known)
    return {path: known[stamps[path]] for path in files}


def _some(names: list[str]) -> str:
    return ", ".join(names[:20]) + (f" and {len(names) - 20} more" if len(names) > 20 else "")
