# The published-size SPFormer, at 2 cm, fits one real scan. Target: spformer.
preset: screen
data:
  scannet: {train: [scene0000_00], val: [scene0000_00]}
  score_training_scenes: true
overrides:
  augmentation: {jitter: 0, flip: false, rotate: false, colour_shift: 0, elastic: []}
  training: {start: scratch, frozen_views: 0, epochs: 200, learning_rate: 1.0e-3}
