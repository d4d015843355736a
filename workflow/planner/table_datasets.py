"""What each of a table's `datasets` stands for in this run."""

from dataclasses import dataclass, replace

from superseg.pipeline.errors import InputError
from superseg.pipeline.tables.sheet import Source

from ..inputs.datasets import PAPERS_DATASETS, Selection
from ..schema.table import SIX_FOLDS, Table
from .model_jobs import ModelJobs

CROSS_VALIDATED = "Each room is scored by a model that was trained on the other folds, and all are then pooled."
GIVEN_TWICE = "Six-fold scores are given twice: averaged over the areas, as in Mask3D, and with all rooms pooled."


@dataclass(frozen=True)
class TableData:
    name: str
    source: Source
    folds: list[Selection]
    remarks: list[str]

    @property
    def scope(self) -> str:
        return self.folds[0].kind if self.folds else "scannet"


def data_of(table: Table, jobs: ModelJobs) -> list[TableData]:
    first = table.datasets[0]
    if table.measures == "layer":
        return [
            TableData(first, Source(dataset="unstated", split="unstated", data="random features", scenes=0), [], [])
        ]
    if jobs.config.data.own and not table.benchmark and set(table.datasets) <= {*PAPERS_DATASETS, *SIX_FOLDS}:
        return [replace(_scored("own", jobs), name=first)]  # It takes the place of the paper's dataset.
    scores = jobs.config.data.scannet.test_scores
    return [_hidden(table, scores) if name == "scannet_test" else _scored(name, jobs) for name in table.datasets]


def _scored(name: str, jobs: ModelJobs) -> TableData:
    dataset = jobs.dataset("s3dis" if name in SIX_FOLDS else name)
    if name in SIX_FOLDS:
        whole = {"split": name.removeprefix("s3dis_"), "scenes": len(dataset.train + dataset.scored)}
        source = source_of(dataset).model_copy(update=whole | {"pooled": name.endswith("pooled")})
        return TableData(name, source, [dataset.fold(area) for area in range(1, 7)], [*dataset.remarks, GIVEN_TWICE])
    if count := max(dataset.folds.values(), default=0):
        whole = {"split": f"{count}fold_pooled", "scenes": len(dataset.folds), "pooled": True}
        folds = [dataset.fold(number) for number in range(1, count + 1)]
        return TableData(name, source_of(dataset).model_copy(update=whole), folds, [*dataset.remarks, CROSS_VALIDATED])
    remarks = list(dataset.remarks)
    if name == "s3dis" and dataset.split != "area5":
        remarks.append(f"Area {dataset.split[-1]} is scored, but the published values are for Area 5.")
    return TableData(name, source_of(dataset), [dataset], remarks)


def _hidden(table: Table, scores: dict[str, float]) -> TableData:
    if unknown := sorted(scores.keys() - set(table.metrics)):
        raise InputError(f"data.scannet.test_scores: {unknown[0]} is not one of {', '.join(table.metrics)}")
    data, remark = "the benchmark's server", "Our test scores are the user's copy of the server's, and are unchecked."
    if not scores:
        data = "not submitted"
        remark = "Ours are validation scores. For test scores, upload the submission and set data.scannet.test_scores."
    return TableData("scannet_test", Source(dataset="ScanNetV2", split="test", data=data, scenes=0), [], [remark])


def source_of(dataset: Selection) -> Source:
    return Source(
        dataset=dataset.label,
        split=dataset.split,
        data=dataset.description,
        scenes=len(dataset.scored),
        published_on=dataset.title if dataset.generated else None,
        rooms=dataset.rooms,
    )
