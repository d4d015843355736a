# Narrow models from scratch, end to end and with augmentation. Targets: spformer, mask3d, queryformer.
overrides:
  training: {start: scratch, frozen_views: 0, epochs: 30}
  spformer:
    augmentation: {jitter: 0.1, elastic: [[0.12, 0.8], [0.4, 3.2]]}
    decoder.layers: 3
  queryformer:
    augmentation: {tilt: 0.13, elastic: [[0.2, 0.4], [0.8, 1.6]]}
    training: {start: scratch, frozen_views: 0, epochs: 30}
