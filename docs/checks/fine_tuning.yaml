# The demo's SPFormer, fine-tuned to two classes of real clouds, against the same steps from scratch; in three folds.
# Target: fine_tuning_table. Build the demo's `spformer` first, and set data.own.folder.
preset: screen
data:
  own:
    name: eight ScanNet rooms as clouds
    classes: {5: chair, 7: table}
    folds: 3
tables: [docs/checks/tables/fine_tuning_table.yaml]
overrides:
  input.voxel_size: 0.12
  augmentation: {jitter: 0.03, elastic: [[0.4, 1.0]]}
  spformer:
    backbone: {widths: [32, 32, 64, 64], blocks: 1}
    decoder: {queries: 40, width: 64, heads: 4, hidden: 128}
  training: {start: scratch, frozen_views: 0, epochs: 40, batch_size: 2, learning_rate: 1.0e-3, validate_every: 0}
