# A narrow SPFormer from scratch, end to end, with the published augmentation, scored on unseen generated rooms.
overrides:
  augmentation: {jitter: 0.1, elastic: [[0.12, 0.8], [0.4, 3.2]]}
  decoder.layers: 3
  training: {start: scratch, frozen_views: 0, epochs: 30}
