"""The 3D page: one HTML file that needs nothing else."""
