paper: SPFormer
number: 2
title: Methods on the validation set
benchmark: true
setting: default
notes:
  - The papers disagree on 3D-MPA's AP50, which is 51.9 in QueryFormer's Table 1.
  - Both papers say that mAP averages IoU thresholds up to 0.95; the benchmark's code, like ours, stops at 0.90.
rows:
  - published: [56.3, 73.9, 82.9]
quoted:
  PE: [33.0, 57.1, 73.8]
  PointGroup: [35.2, 57.1, 71.4]
  3D-MPA: [35.3, 59.1, 72.4]
  Dyco3D: [35.4, 57.6, 72.9]
  HAIS: [44.1, 64.4, 75.7]
  SoftGroup: [46.0, 67.6, 78.9]
  SSTNet: [49.4, 64.3, 74.0]
