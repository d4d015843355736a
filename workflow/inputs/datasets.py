"""Which scenes a run uses."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from superseg.pipeline.datasets.archives import member_names, room_of_member
from superseg.pipeline.datasets.s3dis_files import area_of, room_names
from superseg.pipeline.datasets.scannet_files import LABEL_MAP, room_of, scannet200
from superseg.pipeline.datasets.spec import Kind, classes_of, own_files
from superseg.pipeline.errors import InputError, some
from superseg.pipeline.settings import ON_PURPOSE, OwnLabels, RoomSettings, ScanOptions, Scoring

from ..config import Data, Own, Preset, S3dis, ScanNet
from .locations import Download, NotConfigured, Origin, find_folder, find_origin
from .splits import given_names, official

TITLES = {"scannet200": "ScanNet200", "s3dis": "S3DIS", "own": "own scans"}
STAND_INS = {"scannet200": "generated rooms with 200 classes", "s3dis": "generated offices"}
GENERATED = "Generated rooms share only their file format with the paper's data: this is not a reproduction."
SUBSET = "These are not the official splits, so the figures are not comparable with the paper's."
HOW_TO = """The {title} data is not set. In config.yaml, set one of these:
  data.{key}.folder: a folder that holds {contents}
  data.{key}.archive: a zip or tar archive of one
  data.{key}.url: {address}, with data.{key}.accept_terms: true
Its owners give access once you agree to their terms; see docs/data.md."""


@dataclass(frozen=True)
class Dataset:
    kind: Kind
    description: str
    train: list[str]
    scored: list[str]
    origin: Origin
    remarks: tuple[str, ...] = ()
    split: str = "val"  # the paper's name for the scored scenes
    complete: bool = False  # whether this is the paper's data, whole and split as there
    labels: OwnLabels | None = None
    options: ScanOptions | None = None
    rooms: dict[str, str] = field(default_factory=dict)  # by scan, where the user has said which share one

    @property
    def title(self) -> str:
        return TITLES.get(self.kind, "ScanNetV2")

    @property
    def generated(self) -> bool:
        return isinstance(self.origin, RoomSettings)

    @property
    def label(self) -> str:
        """What readers see. Figures on generated rooms must not pass for the real dataset's."""
        return STAND_INS.get(self.kind, "generated rooms") if self.generated else self.title

    @property
    def classes(self) -> dict[int, str]:
        return self.labels.classes if self.labels else classes_of(self.kind)

    def scoring(self, min_confidence: float) -> Scoring:
        groups = scannet200()[1] if self.kind == "scannet200" else {}
        return Scoring(classes=self.classes, groups=groups, min_confidence=min_confidence)

    def fold(self, area: int) -> Self:
        """S3DIS with one area scored, and the others trained on."""
        names = sorted(self.train + self.scored)
        train, scored = ([name for name in names if (area_of(name) == area) == side] for side in (False, True))
        if not (train and scored):
            raise NotConfigured(f"S3DIS must hold rooms in Area_{area} and in at least one other area.")
        return replace(self, train=train, scored=scored, split=f"area{area}")


def find_dataset(kind: Kind, data: Data, preset: Preset, store: Path) -> Dataset:
    if preset.generated_data:
        return _generated(kind, data)
    if kind == "own":
        assert data.own
        return _own(data.own, data, store)
    given = data.s3dis if kind == "s3dis" else data.scannet
    if given.folder or given.archive or given.url:
        return _s3dis(data.s3dis, store) if kind == "s3dis" else _scannet(kind, data, store)
    if kind == "s3dis":
        words = {"title": "S3DIS", "key": "s3dis", "contents": "Area_1 to Area_6", "address": "the address of its zip"}
    else:
        contents, address = f"scans/ and {LABEL_MAP}", "the base address in its download script"
        words = {"title": "ScanNet", "key": "scannet", "contents": contents, "address": address}
    raise NotConfigured(HOW_TO.format_map(words))


def _generated(kind: Kind, data: Data) -> Dataset:
    if data.scannet != ScanNet() or data.s3dis != S3dis() or data.own:
        raise InputError(
            "The demo preset runs on generated rooms, but real data is set. Choose preset screen or paper."
        )
    if kind == "s3dis":
        train = [f"Area_{(1, 2, 3, 4, 6)[n % 5]}_office_{n // 5 + 1}" for n in range(data.offices.train)]
        scored = [f"Area_5_office_{n + 1}" for n in range(data.offices.val)]
        return Dataset(kind, STAND_INS[kind], train, scored, data.offices, (GENERATED,)).fold(5)
    train, val, test = ([f"{s}_room_{n:04}" for n in range(getattr(data.rooms, s))] for s in ("train", "val", "test"))
    return Dataset(kind, "generated rooms", train, test if kind == "scannet_test" else val, data.rooms, (GENERATED,))


def _scannet(kind: Kind, data: Data, store: Path) -> Dataset:
    def names(split: str) -> list[str]:
        given = getattr(data.scannet, split)
        return official(f"scannetv2_{split}") if given is None else given_names(given, f"data.scannet.{split}")

    name = "ScanNet200" if kind == "scannet200" else "ScanNet v2"
    if kind == "scannet_test":
        test = [] if data.scannet.test == [] else names("test")
        return Dataset(kind, name, [], test, find_origin(data.scannet, kind, test, store))
    train, val = names("train"), names("val")
    dataset = Dataset(kind, name, train, val, find_origin(data.scannet, kind, train + val, store), complete=True)
    if (train, val) != (official("scannetv2_train"), official("scannetv2_val")):
        description = f"{name} subset ({len(train)} training scans)"
        dataset = replace(dataset, description=description, remarks=(SUBSET,), complete=False)
    return _kept_apart(dataset, data)


def _own(own: Own, data: Data, store: Path) -> Dataset:
    files = own_files(own.folder.expanduser())
    spellings = {spelling: name for name, path in files.items() for spelling in (path.name, name)}
    train, val = (given_names(getattr(own, split), f"data.own.{split}", spellings) for split in ("train", "val"))
    labels = OwnLabels(**own.model_dump(include=set(OwnLabels.model_fields)))
    remarks = ("These are not the paper's scans, so the figures are not comparable with its own.",)
    origin = find_folder(own.folder, "own", train + val, store)
    options = ScanOptions(**own.model_dump(include=set(ScanOptions.model_fields)))
    groups = [given_names(names, "data.own.rooms", spellings) for names in own.rooms]
    listed = given_names([name for names in groups for name in names], "data.own.rooms") if groups else []
    if unknown := [name for name in listed if name not in files]:
        raise InputError(f"data.own.rooms: {own.folder} has no scan named {some(unknown)}")
    rooms = {name: names[0] for names in groups for name in names}
    return _kept_apart(
        Dataset("own", own.name, train, val, origin, remarks, labels=labels, options=options, rooms=rooms), data
    )


def _s3dis(given: S3dis, store: Path) -> Dataset:
    names = everything = official("s3dis_rooms")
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

    origin = find_origin(given, "s3dis", names, store)
    release = origin.release if isinstance(origin, Download) else (given.folder or given.archive or Path()).name
    name = "S3DIS, aligned release" if "aligned" in release.lower() else "S3DIS"
    dataset = Dataset("s3dis", name, names, [], origin).fold(given.test_area)
    if names != everything:
        return replace(dataset, description=f"{name}, a subset of {len(names)} rooms", remarks=(SUBSET,))
    return replace(dataset, complete=True)


def _kept_apart(dataset: Dataset, data: Data) -> Dataset:
    """Refuses a scored scan of a room that is trained on. The `check` stage finds copies under other names."""
    rooms = {room_of(name, dataset.rooms) for name in dataset.train}
    seen = [name for name in dataset.scored if room_of(name, dataset.rooms) in rooms]
    if not data.score_training_scenes:
        if seen:
            raise InputError(f"These validation scans show rooms that are also trained on: {some(seen)}. {ON_PURPOSE}")
        return dataset
    remarks = (*dataset.remarks, "Scored rooms may have been trained on: the figures measure fit, not generalisation.")
    description = dataset.description + " scored on training rooms" * bool(seen)
    return replace(dataset, description=description, remarks=remarks)


def check_unseen_by_released_weights(dataset: Dataset, data: Data, checkpoint: Path) -> None:
    """Those were trained on ScanNet's official training split, whatever the user's lists say."""
    trained = {room_of(name) for name in official("scannetv2_train")}
    seen = [name for name in dataset.scored if room_of(name) in trained]
    if seen and not data.score_training_scenes:
        raise InputError(f"{checkpoint} was trained on the rooms of these validation scans: {some(seen)}. {ON_PURPOSE}")
