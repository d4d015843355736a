# 20 steps of the published recipe on one real scan. Targets: mask3d, queryformer.
# The preset is screen, with its changes undone, because paper would first try every other training.
preset: screen
data:
  scannet: {train: [scene0000_00], val: [scene0000_00]}
  score_training_scenes: true
overrides:
  queryformer:
    input.features: [colour]
    augmentation.shift: true
    training: {start: scratch, frozen_views: 0, epochs: 20, learning_rate: 1.0e-4, clip_norm: null}
