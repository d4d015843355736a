"""A prediction beside its scene's truth, point by point, for pictures and the 3D page."""

import numpy as np

from ..data.scene import Scene
from ..scoring.outcomes import FALSE, MIN_CONFIDENCE, false_masks, outcomes
from ..scoring.overlaps import measure_overlaps
from ..scoring.precision import MIN_POINTS
from .palette import GREY, instance_colours
from .predictions import Prediction

# The hues are near those of Okabe and Ito's palette for the colour-blind.
OUTCOME_COLOURS = {
    "found": (176, 216, 200), "wrong class": (240, 170, 0), "merged": (204, 121, 167), "split": (86, 180, 233),
    "missed": (213, 60, 0), FALSE: (20, 70, 160),
}  # fmt: skip
SAME_COLOUR = 0.25  # A mask takes the colour of an object if it is that object's best, with a higher IoU.


class Review:
    def __init__(
        self, scene: Scene, prediction: Prediction, classes: dict[int, str], min_confidence: float = MIN_CONFIDENCE
    ) -> None:
        self.truth, places = scene.objects(list(classes))  # [N] each point's true object, or -1
        self.owner = prediction.owners(scene.superpoint, min_confidence)  # [N] each point's mask, or -1
        token = scene.superpoint if prediction.point_token is None else prediction.point_token
        overlaps = measure_overlaps(prediction, token, self.truth, np.array(list(classes))[places])
        self.true_classes = [classes[label] for label in overlaps.true_labels.tolist()]
        self.mask_classes = [classes[label] for label in prediction.labels.tolist()]
        self.outcomes: list[str | None] = []  # by true object; None for one that is too small to be scored
        self.remarks: list[str] = []  # the same in words
        for (outcome, row), size in zip(outcomes(overlaps, min_confidence), overlaps.true_sizes):
            self.outcomes.append(outcome if size >= MIN_POINTS else None)
            taken = outcome == "wrong class" and row is not None and f"taken for {self.mask_classes[row]}"
            self.remarks.append(taken or outcome if size >= MIN_POINTS else "too small to score")
        shown = np.bincount(self.owner + 1, minlength=len(prediction.labels) + 1)[1:] > 0
        self.is_false = false_masks(overlaps, min_confidence) & shown  # [I]

        shared = overlaps.shared[:, :-1] * shown[:, None]
        iou = shared / (overlaps.shared.sum(1, keepdims=True) + overlaps.true_sizes - shared)
        self.colour_numbers = len(places) + shown.cumsum() - 1  # [I] in the palette, where the true objects come first
        for truth in np.argsort(iou.max(0, initial=0)):
            if iou[:, truth].max(initial=0) > SAME_COLOUR:
                self.colour_numbers[iou[:, truth].argmax()] = truth

    def mask_colours(self) -> np.ndarray:
        """[N, 3], in which a mask has the colour of the true object that it stands for."""
        return instance_colours(np.append(self.colour_numbers, -1)[self.owner])

    def errors(self) -> tuple[np.ndarray, np.ndarray, list[str]]:
        """Each point's [N, 3] colour by outcome, its [N] error or -1, and the errors in words."""
        false = np.append(self.is_false, False)[self.owner] & (self.truth < 0)
        thing = np.where(false, len(self.outcomes) + self.owner, self.truth)
        kinds = [*self.outcomes, *[FALSE] * len(self.mask_classes), None]
        colours = np.array([OUTCOME_COLOURS.get(kind or "", [GREY] * 3) for kind in kinds], np.uint8)
        words = [f"{name}: {remark}" for name, remark in zip(self.true_classes, self.remarks)]
        words += [f"{FALSE} {name}" for name in self.mask_classes]
        wrong = np.array([kind not in (None, "found") for kind in kinds])
        return colours[thing], np.where(wrong[thing], thing, -1), words
