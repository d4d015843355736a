# Our own recipe, for generated rooms and real scans. Nothing in it depends on where in a scan an object stands.
models: {}
published:
  backbone: {widths: [32, 64, 64, 96, 96], blocks: 1}
  decoder.kind: anchored
  input: {voxel_size: 0.06, features: [colour, plane, height, offset]}
  augmentation:
    jitter: 0.01
    scale: 0.1
    tilt: 0.02
    elastic: [[0.2, 0.15], [0.8, 1.0]]
    elastic_spacing: 1
    elastic_moves_points: true
    colour_shift: 0.05
    brightness: 0.1
    contrast: 0.2
  loss:
    kind: anchored
    classification: 1
    bce: 4
    score: 1
    offset: 0.5
    no_object: 1
    score_error: bce
    score_min_iou: null
    sum_last_dice: false
  training: {start: scratch, epochs: 8, batch_size: 2, learning_rate: 3.0e-3, decay: one_cycle, warmup: 0.05, clip_norm: 5}
  inference: {merge_iou: 0.4, top_k: 300, min_points: 20, turns: 4}
fine_tuning:
  training: {learning_rate: 2.0e-4, warmup: 0.2}
