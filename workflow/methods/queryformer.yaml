# Mask3D's recipe, which QueryFormer keeps. docs/methods.md explains the choices that the papers leave open.
models:
  queryformer: {}
  mask3d: {decoder: {qim: false, cluster_layer: false, denoising: false}}
published:
  backbone.kind: res16unet
  decoder.kind: queryformer
  input:
    voxel_features: first
    colour_mean: [0.478, 0.430, 0.375]
    colour_deviation: [0.283, 0.276, 0.270]
    features: [colour]
  augmentation:
    jitter: 0
    flip_y: true
    scale: 0.1
    tilt: 0.1308996939  # π / 24
    shift: true
    elastic: [[0.2, 0.4], [0.8, 1.6]]
    elastic_probability: 0.95
    elastic_spacing: 1
    elastic_moves_points: true
    colour_shift: 0
    brightness: 0.2
    contrast: 0.2
    rgb_shift: 20
    max_points: null
  loss:
    classification: 2
    bce: 5
    dice: 2
    score: 2
    score_error: bce
    score_min_iou: null
    sum_over_batch: true
    sum_last_dice: false
  training: {start: scratch, epochs: 600, batch_size: 5, decay: one_cycle, weight_decay: 0.01}
  inference: {top_k: 500, min_points: 1, mask_score_over: points}
  scannet:
    input.background_labels: [1, 2]  # wall and floor
  scannet200:
    input.background_labels: [1, 3]
    inference.top_k: 750
  s3dis:
    augmentation.crop_metres: 6
    training: {epochs: 1001, batch_size: 4}
    inference.top_k: null
    dbscan.eps: 0.6
