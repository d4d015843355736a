"""The report: one HTML page that needs nothing else."""

MODELS = {"spformer": "SPFormer", "mask3d": "Mask3D", "queryformer": "QueryFormer"}
