# A narrow QueryFormer fits one real scan. Targets: queryformer; mask3d for the rates of farthest-point sampling.
preset: screen
data:
  scannet: {train: [scene0000_00], val: [scene0000_00]}
  score_training_scenes: true
overrides:
  queryformer:
    input.voxel_size: 0.06
    augmentation:
      {flip: false, flip_y: false, rotate: false, scale: 0, tilt: 0, elastic: [], brightness: 0, contrast: 0, rgb_shift: 0}
    backbone:
      stem_size: 3
      down_widths: [32, 32, 64, 64]
      down_blocks: [1, 1, 1, 1]
      up_widths: [64, 32, 32, 32]
      up_blocks: [1, 1, 1, 1]
    decoder: {width: 64, heads: 4, hidden: 128, sampled_keys: [200, 400, 800, 800]}
    training: {start: scratch, frozen_views: 0, epochs: 500, learning_rate: 2.0e-3}
