# The same code, narrow, on generated rooms. Tuned on rooms of seed 7, never on the scored ones.
generated_data: true
cpu_threads: 1
cache_levels: true
query_scale: {spformer: 0.1, queryformer: 0.24}
overrides:
  superpoints.mesh.from_dataset: false  # The generator's segments would give the objects away.
  input: {voxel_size: 0.12, targets: majority, interleave: 1}
  backbone:  # Each kind takes the settings that it has.
    widths: [32, 32, 64, 64]
    blocks: 1
    stem_size: 3
    down_widths: [32, 32, 64, 64]
    down_blocks: [1, 1, 1, 1]
    up_widths: [64, 32, 32, 32]
    up_blocks: [1, 1, 1, 1]
  decoder: {width: 64, heads: 4, hidden: 128, sampled_keys: [32, 64, 96, 128]}
  pretraining: {target: centre, epochs: 6, learning_rate: 1.0e-2, decay: one_cycle, weight_decay: 0.05, elastic: true}
  training: {start: pretrained, frozen_views: 3, learning_rate: 3.0e-3, decay: one_cycle, clip_norm: 5}
  training.validate_scenes: 8
  s3dis:
    superpoints.cloud.threshold: 0.15
  spformer:
    s3dis: {input.voxel_size: 0.14, pretraining.epochs: 12, training.epochs: 12}
    augmentation: {jitter: 0.03, elastic: [[0.4, 1.0]]}
    training: {epochs: 5, warmup: 0.1}
  queryformer:
    # A frozen backbone can tell two chairs apart only if it knows where they are.
    input.features: [colour, position]
    input.pooling: points  # Many superpoints are smaller than these voxels.
    # Queries learn late to leave an object to one of them. Under the published weight, they are still repeating it.
    loss.classification: 24
    augmentation: {shift: false, tilt: 0.03, elastic: [[0.8, 1.0]]}
    training: {batch_size: 4, frozen_views: 2, epochs: 7, learning_rate: 1.5e-3, warmup: 0.1}
    s3dis:
      input.voxel_size: 0.14
      pretraining.epochs: 12
      training.epochs: 12
