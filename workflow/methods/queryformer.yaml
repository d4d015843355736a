# Mask3D's recipe, which QueryFormer keeps. docs/methods.md explains the choices that the papers leave open.
models:
  queryformer: {}
  mask3d:
    decoder: {qim: false, cluster_layer: false, denoising: false}
    s3dis.decoder.superpoint_pooling: false  # The release has voxel masks. QueryFormer's tables re-ran it with superpoints.

departures:  # from the release, on purpose; each is for the datasets that it lists, or else for all
  "elastic distortion and shift follow scaling and rotation, where Mask3D's release has them first": []
  "600 epochs, as in QueryFormer's paper, where Mask3D's release has 601": [scannet, scannet200]
published:
  backbone.kind: res16unet
  decoder.kind: queryformer
  input:
    grid: scan
    pooling: voxels
    voxel_features: first
    colour_mean: [0.47793126, 0.43032575, 0.37495989]
    colour_deviation: [0.28344755, 0.27566158, 0.27018971]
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
  training: {start: scratch, epochs: 600, batch_size: 5, drop_last: false, decay: one_cycle, weight_decay: 0.01}
  inference: {top_k: 500, min_points: 1, mask_score_over: voxels}
  scannet:
    superpoints.mesh.from_dataset: true
    input.targets: any  # The dataset's segments never span two objects. With other superpoints, the majority decides.
    input.background_labels: [1, 2]  # wall and floor
    training.skip_empty: true
  scannet200:
    superpoints.mesh.from_dataset: true
    input: {targets: any, background_labels: [1, 3]}
    training.skip_empty: true
    inference.top_k: 750
  s3dis:
    input.colours_from_data: true
    augmentation.crop_metres: 6
    training: {epochs: 1001, batch_size: 4, skip_empty: true}
    inference.top_k: null
    dbscan.eps: 0.6
