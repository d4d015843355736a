"""What each of a table's `datasets` stands for in this run."""

from dataclasses import dataclass
from typing import cast

from superseg.pipeline.errors import InputError
from superseg.pipeline.tables.sheet import Source

from ..config import DatasetName
from ..inputs.datasets import Dataset
from ..schema.table import ScoredOn, Table
from .model_jobs import Jobs

SIX_FOLDS = "Six-fold scores are given twice: averaged over the areas, as in Mask3D, and with all rooms pooled."


@dataclass(frozen=True)
class Ground:
    name: ScoredOn
    source: Source
    folds: list[Dataset]
    remarks: list[str]

    @property
    def scope(self) -> DatasetName:
        return cast(DatasetName, self.folds[0].kind) if self.folds else "scannet"


def grounds_of(table: Table, jobs: Jobs) -> list[Ground]:
    first = table.datasets[0]
    if table.measures == "layer":
        return [Ground(first, Source(dataset="unstated", split="unstated", data="random features", scenes=0), [], [])]
    if jobs.config.data.own and not table.benchmark:
        own = jobs.dataset("own")  # It takes the place of the paper's dataset.
        return [Ground(first, source_of(own), [own], [*own.remarks])]
    scores = jobs.config.data.scannet.test_scores
    return [_hidden(table, scores) if name == "scannet_test" else _scored(name, jobs) for name in table.datasets]


def _scored(name: ScoredOn, jobs: Jobs) -> Ground:
    dataset = jobs.dataset(cast(DatasetName, name.partition("_")[0]))
    if "6fold" in name:
        whole = {"split": name.removeprefix("s3dis_"), "scenes": len(dataset.train + dataset.scored)}
        source = source_of(dataset).model_copy(update=whole | {"pooled": name.endswith("pooled")})
        return Ground(name, source, [dataset.fold(area) for area in range(1, 7)], [*dataset.remarks, SIX_FOLDS])
    other_area = name == "s3dis" and dataset.split != "area5"
    remarks = [f"Area {dataset.split[-1]} is scored, but the published values are for Area 5."] * other_area
    return Ground(name, source_of(dataset), [dataset], [*dataset.remarks, *remarks])


def _hidden(table: Table, scores: dict[str, float]) -> Ground:
    if unknown := sorted(scores.keys() - set(table.metrics)):
        raise InputError(f"data.scannet.test_scores: {unknown[0]} is not one of {', '.join(table.metrics)}")
    data, remark = "the benchmark's server", "Our test scores are the user's copy of the server's, and are unchecked."
    if not scores:
        data = "not submitted"
        remark = "Ours are validation scores. For test scores, upload the submission and set data.scannet.test_scores."
    return Ground("scannet_test", Source(dataset="ScanNetV2", split="test", data=data, scenes=0), [], [remark])


def source_of(dataset: Dataset) -> Source:
    return Source(
        dataset=dataset.label,
        split=dataset.split,
        data=dataset.description,
        scenes=len(dataset.scored),
        published_on=dataset.title if dataset.generated else None,
        rooms=dataset.rooms,
    )
