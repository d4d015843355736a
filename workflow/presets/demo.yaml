# The same code, narrow, on generated rooms. Tuned on rooms of seed 7, never on the scored ones.
generated_data: true
cpu_threads: 1
query_scale: 0.1
overrides:
  input: {voxel_size: 0.12}
  augmentation: {jitter: 0.03, elastic: [[0.4, 1.0]]}
  backbone: {widths: [32, 32, 64, 64], blocks: 1}
  decoder: {width: 64, heads: 4, hidden: 128}
  pretraining: {target: centre, epochs: 6, learning_rate: 1.0e-2, decay: one_cycle}
  training: {frozen_views: 3, epochs: 6, learning_rate: 3.0e-3, decay: one_cycle, clip_norm: 5}
