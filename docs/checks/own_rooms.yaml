# Narrow models from scratch, on the 13 scans of six ScanNet rooms as clouds; two other rooms are scored.
# Targets: spformer, queryformer. Set data.own.folder.
preset: screen
data:
  own:
    name: eight ScanNet rooms as clouds
    classes: {
      3: cabinet, 4: bed, 5: chair, 6: sofa, 7: table, 8: door, 9: window, 10: bookshelf, 11: picture, 12: counter,
      14: desk, 16: curtain, 24: refrigerator, 28: shower curtain, 33: toilet, 34: sink, 36: bathtub, 39: otherfurniture,
    }
    train: [
      scene0000_00, scene0000_01, scene0000_02, scene0001_00, scene0001_01, scene0002_00, scene0002_01,
      scene0003_00, scene0003_01, scene0003_02, scene0004_00, scene0005_00, scene0005_01,
    ]
    val: [scene0006_00, scene0006_01, scene0006_02, scene0007_00]
overrides:
  input.voxel_size: 0.08
  backbone:
    widths: [32, 32, 64, 64]
    blocks: 1
    stem_size: 3
    down_widths: [32, 32, 64, 64]
    down_blocks: [1, 1, 1, 1]
    up_widths: [64, 32, 32, 32]
    up_blocks: [1, 1, 1, 1]
  decoder: {width: 64, heads: 4, hidden: 128, layers: 3, queries: 48, sampled_keys: [64, 128, 256, 512]}
  training: {start: scratch, frozen_views: 0, epochs: 80, batch_size: 2, learning_rate: 3.0e-3}
