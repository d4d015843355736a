"""The table that scores released models beside their published scores."""

import re

from superseg.pipeline.errors import InputError
from superseg.pipeline.inference.model_folder import dataset_with
from superseg.pipeline.tables.sheet import Entry, Line, Sheet

from ..inputs.datasets import Selection
from ..inputs.locations import NotConfigured
from ..inputs.models import OutsideModel, find_model
from .model_jobs import ModelJobs
from .table_datasets import source_of


def released_sheet(jobs: ModelJobs) -> tuple[Sheet, dict[str, str]]:
    """The sheet, and the files of each model's folder."""
    models = _listed(jobs)
    datasets = [_scored_on(model, jobs) for model in models.values()]
    sources = list({(own.kind, own.split): source_of(own) for own in datasets}.values())
    lines: list[Line] = []
    files: dict[str, str] = {}
    for (name, model), dataset in zip(models.items(), datasets):
        result = jobs.outside_model(model, dataset, name)
        files |= result.files("released-" + re.sub(r"[^\w.-]", "_", name))
        # A benchmark model's scores are the hidden test set's.
        published = model.release.published if model.release and not model.release.for_benchmark else {}
        entry = Entry(results={0: [result.score]}, published=published)
        entries = [entry if source == source_of(dataset) else Entry() for source in sources]
        lines.append(Line(name=name, setting="default", cells=[name], entries=entries))
    only_spformer = list(models) == ["SPFormer"]
    sheet = Sheet(
        stem="released",
        paper="SPFormer" if only_spformer else "",
        number=2 if only_spformer else None,
        title="The released weights",
        headings=["Method"],
        metrics=["mAP", "AP50", "AP25"],
        sources=sources,
        lines=lines,
        preset=jobs.config.preset,
        seeds=[],
        remarks=list(dict.fromkeys(remark for dataset in datasets for remark in dataset.remarks)),
        benchmark=True,
    )
    return sheet, files


def _listed(jobs: ModelJobs) -> dict[str, OutsideModel]:
    checkpoints, models = jobs.config.checkpoints, {}
    if checkpoints.spformer:
        models["SPFormer"] = find_model(checkpoints.spformer, jobs.graph.store, checkpoints.spformer_heads)
    for given in checkpoints.released:
        model = find_model(given, jobs.graph.store)
        if models.setdefault(model.label, model) != model:
            raise InputError(f"config: checkpoints: two models are called {model.label}; rename one")
    if not models:
        raise NotConfigured("List the models to score, as in `checkpoints: [mask3d-scannet]`; see `superseg models`.")
    return models


def _scored_on(model: OutsideModel, jobs: ModelJobs) -> Selection:
    if not (kind := dataset_with(model.details["class_ids"])):
        raise InputError(f"config: checkpoints: {model.label} has the classes of none of the papers' datasets")
    dataset = jobs.dataset(kind)
    return dataset.fold(model.release.area) if model.release and model.release.area else dataset
