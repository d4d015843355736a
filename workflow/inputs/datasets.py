"""Which scenes a run uses."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from superseg.model.kinds import settings_class
from superseg.pipeline.datasets.archives import member_names
from superseg.pipeline.datasets.kinds import DATASETS
from superseg.pipeline.datasets.names import given_names
from superseg.pipeline.datasets.own import OwnScans, own_files
from superseg.pipeline.datasets.rooms import room_of
from superseg.pipeline.datasets.s3dis import area_of, room_names, room_of_member
from superseg.pipeline.datasets.scannet import LABEL_MAP
from superseg.pipeline.datasets.spec import Dataset, dataset_of, official_names
from superseg.pipeline.errors import InputError, reading, some
from superseg.pipeline.settings import ON_PURPOSE, RoomSettings, Scoring

from ..config import Data, Preset, S3dis, ScanNet, Scans
from .locations import Download, Location, NotConfigured, find_folder, find_location

PAPERS_DATASETS = ("scannet", "scannet200", "scannet_test", "s3dis")
STAND_INS = {
    "scannet200": "generated rooms with 200 classes",
    "s3dis": "generated offices",
    "varied": "varied generated rooms",
}
GENERATED = "Generated rooms share only their file format with the paper's data: this is not a reproduction."
SUBSET = "These are not the official splits, so the figures are not comparable with the paper's."
HOW_TO = """The {title} data is not set. In config.yaml, set one of these:
  data.{key}.folder: a folder that holds {contents}
  data.{key}.archive: a zip or tar archive of one
  data.{key}.url: {address}, with data.{key}.accept_terms: true
Its owners give access once you agree to their terms; see docs/data.md."""


@dataclass(frozen=True)
class Selection:
    """The scans of a dataset that are trained on and scored, and where they are."""

    spec: Dataset
    description: str
    train: list[str]
    scored: list[str]
    location: Location
    remarks: tuple[str, ...] = ()
    split: str = "val"  # the paper's name for the scored scenes
    complete: bool = False  # whether this is the paper's data, whole and split as there
    rooms: dict[str, str] = field(default_factory=dict)  # by scan, where the user has said which share one
    folds: dict[str, int] = field(default_factory=dict)  # by scan, from 1, in a cross-validation

    @property
    def kind(self) -> str:
        return self.spec.kind

    @property
    def title(self) -> str:
        return self.spec.title or self.kind

    @property
    def generated(self) -> bool:
        return isinstance(self.location, RoomSettings)

    @property
    def label(self) -> str:
        """What readers see. Figures on generated rooms must not pass for the real dataset's."""
        return STAND_INS.get(self.kind, "generated rooms") if self.generated else self.title

    @property
    def classes(self) -> dict[int, str]:
        return self.spec.classes

    def scoring(self, min_confidence: float) -> Scoring:
        return Scoring(classes=self.classes, groups=self.spec.groups(), min_confidence=min_confidence)

    def fold_of(self, name: str) -> int:
        """S3DIS's folds are its areas."""
        return area_of(name) if self.kind == "s3dis" else self.folds.get(name, 0)

    def fold(self, number: int) -> Self:
        """With one fold scored, and the others trained on."""
        names = sorted(self.train + self.scored, key=lambda name: (self.fold_of(name), name))
        train = [name for name in names if self.fold_of(name) != number]
        scored = [name for name in names if self.fold_of(name) == number]
        if not (train and scored):
            raise NotConfigured(f"S3DIS must hold rooms in Area_{number} and in at least one other area.")
        return replace(self, train=train, scored=scored, split=f"fold{number}" if self.folds else f"area{number}")


def find_dataset(kind: str, data: Data, preset: Preset, store: Path) -> Selection:
    if kind == "varied":
        train, val = ([f"{split}_{n:05}" for n in range(getattr(data.varied, split))] for split in ("train", "val"))
        return Selection(dataset_of(kind), STAND_INS[kind], train, val, data.varied, (GENERATED,))
    if preset.generated_data and (kind in PAPERS_DATASETS or kind == "own"):
        return _generated(kind, data)
    if kind not in PAPERS_DATASETS:
        return _in_folder(kind, data, store)
    given = data.s3dis if kind == "s3dis" else data.scannet
    if given.folder or given.archive or given.url:
        return _s3dis(data.s3dis, store) if kind == "s3dis" else _scannet(kind, data, store)
    if kind == "s3dis":
        words = {"title": "S3DIS", "key": "s3dis", "contents": "Area_1 to Area_6", "address": "the address of its zip"}
    else:
        contents, address = f"scans/ and {LABEL_MAP}", "the base address in its download script"
        words = {"title": "ScanNet", "key": "scannet", "contents": contents, "address": address}
    raise NotConfigured(HOW_TO.format_map(words))


def _generated(kind: str, data: Data) -> Selection:
    if data.scannet != ScanNet() or data.s3dis != S3dis() or data.own:
        raise InputError(
            "The demo preset runs on generated rooms, but real data is set. Choose preset screen or paper."
        )
    if kind == "own":
        raise NotConfigured("The dataset own is not set. Set data.own, and choose preset screen or paper.")
    spec = dataset_of(kind)
    if kind == "s3dis":
        train = [f"Area_{(1, 2, 3, 4, 6)[n % 5]}_office_{n // 5 + 1}" for n in range(data.offices.train)]
        scored = [f"Area_5_office_{n + 1}" for n in range(data.offices.val)]
        return Selection(spec, STAND_INS[kind], train, scored, data.offices, (GENERATED,)).fold(5)
    train, val, test = ([f"{s}_room_{n:04}" for n in range(getattr(data.rooms, s))] for s in ("train", "val", "test"))
    return Selection(spec, "generated rooms", train, test if kind == "scannet_test" else val, data.rooms, (GENERATED,))


def _scannet(kind: str, data: Data, store: Path) -> Selection:
    spec = dataset_of(kind)
    official = spec.splits(Path())

    def names(split: str) -> list[str]:
        given = getattr(data.scannet, split)
        return official[split] if given is None else given_names(given, f"data.scannet.{split}")

    name = "ScanNet200" if kind == "scannet200" else "ScanNet v2"
    if kind == "scannet_test":
        test = [] if data.scannet.test == [] else names("test")
        return Selection(spec, name, [], test, find_location(data.scannet, spec, test, store))
    train, val = names("train"), names("val")
    dataset = Selection(spec, name, train, val, find_location(data.scannet, spec, train + val, store), complete=True)
    if (train, val) != (official["train"], official["val"]):
        description = f"{name} subset ({len(train)} training scans)"
        dataset = replace(dataset, description=description, remarks=(SUBSET,), complete=False)
    return _kept_apart(dataset, data)


def _in_folder(kind: str, data: Data, store: Path) -> Selection:
    """The user's own scans, or a plug-in's dataset."""
    given: Scans | None = getattr(data, kind)
    if not given:
        raise NotConfigured(f"The dataset {kind} is not set. In config.yaml, set data.{kind}.folder.")
    settings = settings_class(DATASETS, kind)
    spec = settings.model_validate(given.model_dump(include=set(settings.model_fields)))
    assert isinstance(spec, Dataset)
    folder = given.folder.expanduser()
    files = own_files(folder) if isinstance(spec, OwnScans) else {}
    spellings = {spelling: name for name, path in files.items() for spelling in (path.name, name)}

    def names(split: str) -> list[str]:
        with reading(folder):
            listed = getattr(given, split) or spec.splits(folder).get(split, [])
        if not listed and not given.folds:
            raise InputError(f"data.{kind}.{split}: list the scans, or set data.{kind}.folds")
        return given_names(listed, f"data.{kind}.{split}", spellings) if listed else []

    train, val = names("train"), names("val")
    if given.folds:  # Of the listed scans, or else of all.
        train, val = sorted({*train, *val}) or given_names(list(files), given.folder.name), []
    groups = [given_names(group, f"data.{kind}.rooms", spellings) for group in given.rooms]
    listed = given_names([name for group in groups for name in group], f"data.{kind}.rooms") if groups else []
    if unknown := sorted(set(listed) - {*files, *train, *val}):
        raise InputError(f"data.{kind}.rooms: {given.folder} has no scan named {some(unknown)}")
    selection = Selection(
        spec,
        given.name or spec.title or kind,
        train,
        val,
        find_folder(given.folder, spec, train + val, store),
        remarks=("These are not the paper's scans, so the figures are not comparable with its own.",),
        rooms={name: group[0] for group in groups for name in group},
    )
    if given.folds:
        return replace(selection, folds=_deal(selection, given.folds)).fold(1)
    return _kept_apart(selection, data)


def _deal(selection: Selection, count: int) -> dict[str, int]:
    """Each scan's fold. The rooms with the most scans go first, each to the fold that has the fewest."""
    rooms: dict[str, list[str]] = {}
    for name in selection.train:
        rooms.setdefault(room_of(name, selection.rooms), []).append(name)
    if len(rooms) < count:
        raise InputError(f"data.{selection.kind}.folds: there are only {len(rooms)} rooms for {count} folds")
    folds: list[list[str]] = [[] for _ in range(count)]
    for names in sorted(rooms.values(), key=len, reverse=True):
        min(folds, key=len).extend(names)
    return {name: number for number, names in enumerate(folds, 1) for name in names}


def _s3dis(given: S3dis, store: Path) -> Selection:
    names = everything = official_names("s3dis_rooms")
    if given.rooms is not None:
        names = given_names(given.rooms, "data.s3dis.rooms")
        if unknown := sorted(set(names) - set(everything)):
            raise InputError(f"data.s3dis.rooms: not named as Area_5_office_3 is: {some(unknown)}")
    elif given.folder:
        names = room_names(given.folder.expanduser())
        if (missing := sorted(set(everything) - set(names))) and not given.subset:
            raise InputError(
                f"{given.folder} lacks {len(missing)} rooms: {some(missing)}. To go on, set data.s3dis.subset."
            )
    elif given.archive and given.subset:
        names = sorted(set(filter(None, map(room_of_member, member_names(given.archive.expanduser())))))
    elif given.subset:
        raise InputError(
            "data.s3dis.subset: a download's rooms are not known in advance; list them in data.s3dis.rooms."
        )

    spec = dataset_of("s3dis")
    location = find_location(given, spec, names, store)
    release = location.release if isinstance(location, Download) else (given.folder or given.archive or Path()).name
    name = "S3DIS, aligned release" if "aligned" in release.lower() else "S3DIS"
    dataset = Selection(spec, name, names, [], location).fold(given.test_area)
    if names != everything:
        return replace(dataset, description=f"{name}, a subset of {len(names)} rooms", remarks=(SUBSET,))
    return replace(dataset, complete=True)


def _kept_apart(dataset: Selection, data: Data) -> Selection:
    """Refuses a scored scan of a room that is trained on. The `check` stage finds copies under other names."""
    rooms = {room_of(name, dataset.rooms) for name in dataset.train}
    seen = [name for name in dataset.scored if room_of(name, dataset.rooms) in rooms]
    if not data.score_training_scenes:
        if seen:
            raise InputError(f"These validation scans show rooms that are also trained on: {some(seen)}. {ON_PURPOSE}")
        return dataset
    remarks = (*dataset.remarks, "Scored rooms may have been trained on: the figures measure fit, not generalisation.")
    description = f"{dataset.description} scored on training rooms" if seen else dataset.description
    return replace(dataset, description=description, remarks=remarks)


class SeenInTraining(NotConfigured):
    """It stops only the targets that would score that model on those rooms."""


def check_unseen(dataset: Selection, data: Data, model: object, trained_rooms: Collection[str]) -> None:
    """Refuses to score a model on rooms that it was trained on, whatever the user's lists say."""
    seen = [name for name in dataset.scored if room_of(name) in trained_rooms]
    if seen and not (dataset.generated or data.score_training_scenes):
        raise SeenInTraining(f"{model} was trained on the rooms of these validation scans: {some(seen)}. {ON_PURPOSE}")
