"""A model as `mlflow.pyfunc.load_model` runs it. Nothing is pickled."""

from typing import Any

import numpy as np
import pandas as pd

from .api import Model
from .io.colours import COLOURS


class Served:
    def __init__(self, folder: str) -> None:
        self.model = Model(folder)

    def predict(self, points: Any) -> pd.DataFrame:
        """From a file's path, an array, or a frame with x, y, z and perhaps red, green, blue: a row for each point."""
        if isinstance(points, pd.DataFrame):
            points = points[[*"xyz", *(name for name in COLOURS if name in points)]].to_numpy(np.float64)
        found = self.model.segment(points)
        confidence = np.array([0, *(row["confidence"] for row in found.instances)])[found.instance]
        return pd.DataFrame({"instance": found.instance, "label": found.label, "confidence": confidence})


def _load_pyfunc(folder: str) -> Served:
    return Served(folder)
