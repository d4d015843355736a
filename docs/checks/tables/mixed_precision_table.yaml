title: Mixed precision against float32
rows:
  - set: {training.frozen_views: 0}
grid:
  training.mixed_precision: [false, true]
