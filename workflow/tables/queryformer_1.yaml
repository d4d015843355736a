paper: QueryFormer
number: 1
title: Methods on the validation set
family: queryformer
benchmark: true
setting: default
metrics: [mAP, AP50, AP25, box_AP50, box_AP25]
notes:
  - Both of our rows use DBSCAN, and Mask3D is tested with 150 queries, as its release is.
  - The paper's Mask3D is 55.2 / 73.7 / 82.9 here and 54.7 / 74.0 / 82.9 in its Table 4; Mask3D's release has an AP25 of 83.5.
rows:
  - name: Mask3D
    set: {decoder: {qim: false, cluster_layer: false, denoising: false}, inference.queries: 150, dbscan.enabled: true}
    published: [55.2, 73.7, 82.9, 56.6, 71.0]
  - name: QueryFormer
    set: {dbscan.enabled: true}
    published: [56.5, 74.2, 83.3, 61.7, 73.4]
    reconstructed: true
quoted:
  F-PointNet: [null, null, null, 10.8, 19.8]
  GSPN: [null, 37.8, 53.4, 17.7, 30.6]
  3D-SIS: [null, 18.7, 35.7, 22.5, 40.2]
  VoteNet: [null, null, null, 33.5, 58.6]
  3D-MPA: [35.3, 51.9, 72.4, 49.2, 64.2]
  DyCo3D: [40.6, 61.0, null, 45.3, 58.9]
  PointGroup: [34.8, 56.9, 71.3, 48.9, 61.5]
  MaskGroup: [42.0, 63.3, 74.0, null, null]
  OccuSeg: [44.2, 60.7, null, null, null]
  HAIS: [43.5, 64.4, 75.6, 53.1, 64.3]
  SSTNet: [49.4, 64.3, 74.0, 52.7, 62.5]
  SoftGroup: [45.8, 67.6, 78.9, 59.4, 71.6]
  DKNet: [50.8, 66.9, 76.9, 59.0, 67.4]
