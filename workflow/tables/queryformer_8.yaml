paper: QueryFormer
number: 8
title: Parameters and inference time per scan
family: queryformer
benchmark: true
setting: gpu=RTX3090
metrics: [params_M, total_ms]
notes:
  - The paper's times are from an RTX 3090. Ours are means over the scans, in float32, from a mesh in memory to instances, with superpoints and without DBSCAN.
  - The paper's headline scores include DBSCAN, which it says takes a minute, so its 487 ms cannot include it.
rows:
  - name: Mask3D
    set: {decoder: {qim: false, cluster_layer: false, denoising: false}}
    published: [39.6, 578]
  - name: QueryFormer
    published: [42.3, 487]
    reconstructed: true
quoted:
  HAIS: [30.9, 578]
  SoftGroup: [30.9, 588]
  SSTNet: [null, 729]
