"""A finished score, with the scenes and the predictions behind it."""

from functools import cached_property
from pathlib import Path

from ..data.scene import Scene
from ..data.split import Split
from ..inference.palette import instance_colours
from ..inference.predictions import Prediction, read_predictions
from ..inference.review import Review
from ..jobs.store import read_record
from ..scoring.overlaps import Overlaps, read_overlaps
from ..settings import Scoring
from .drawing import Camera, Picture


class Scored:
    def __init__(self, folder: Path) -> None:
        record = read_record(folder)
        self.folder, self.classes = folder, Scoring(**record["settings"]).classes
        self.inputs = {role: [folder.parents[1] / job for job in jobs] for role, jobs in record["inputs"].items()}

    @cached_property
    def overlaps(self) -> dict[str, Overlaps]:
        return read_overlaps(self.folder / "overlaps.parquet")

    def scene(self, name: str) -> Scene:
        split = Split(self.inputs["scenes"])
        return split[split.names.index(name)]

    def prediction(self, name: str) -> Prediction:
        stored = read_predictions(self.inputs["predictions"][0] / "predictions.parquet")
        return next(prediction for own, prediction in stored if own == name)

    def given(self, name: str, camera: Camera) -> tuple[Picture, Picture]:
        """A scene's own colours, and its true objects."""
        scene, names = self.scene(name), list(self.classes.values())
        truth, classes = scene.objects(list(self.classes))
        labels = camera.labels(truth, [names[own] for own in classes])
        return Picture("Scan", camera.image(scene.rgb)), Picture("Truth", camera.image(instance_colours(truth)), labels)

    def found(self, name: str, camera: Camera, title: str) -> tuple[Picture, Picture]:
        """A scene's masks, in the colours of its true objects, and its errors."""
        review = Review(self.scene(name), self.prediction(name), self.classes)
        colours, error, words = review.errors()
        masks = Picture(title, camera.image(review.mask_colours()), camera.labels(review.owner, review.mask_classes))
        return masks, Picture(f"{title}: errors", camera.image(colours), camera.labels(error, words))
