paper: QueryFormer
number: 2
title: Methods on one area and on six folds
family: queryformer
benchmark: true
setting: supervision=superpoint
datasets: [s3dis, s3dis_6fold, s3dis_6fold_pooled]
metrics: [mAP, AP50, mPrec, mRec, mCov, mWCov]
notes:
  - Both of our rows use DBSCAN, and learn masks over superpoints.
  - The paper's Mask3D rows are its own re-runs with superpoints. Mask3D's released six-fold mAP, 64.5, is above QueryFormer's 62.0.
rows:
  - name: Mask3D
    set: {decoder: {qim: false, cluster_layer: false, denoising: false}, dbscan.enabled: true}
    published: {s3dis: [56.5, 69.3, 68.7, 70.7], s3dis_6fold: [60.7, 72.0, 70.5, 72.5]}
    reconstructed: true
  - name: QueryFormer
    set: {dbscan.enabled: true}
    published: {s3dis: [57.7, 69.9, 70.5, 72.2], s3dis_6fold: [62.0, 73.3, 72.7, 73.4]}
    reconstructed: true
quoted:
  SGPN: {s3dis: [null, null, 36.0, 28.7], s3dis_6fold: [null, null, 38.2, 31.2]}
  ASIS: {s3dis: [null, null, 55.3, 42.4], s3dis_6fold: [null, null, 63.6, 47.5]}
  3D-BoNet: {s3dis: [null, null, 57.5, 40.2], s3dis_6fold: [null, null, 65.6, 47.6]}
  OccuSeg: {s3dis_6fold: [null, null, 72.8, 60.3]}
  3D-MPA: {s3dis: [null, null, 63.1, 58.0], s3dis_6fold: [null, null, 66.7, 64.1]}
  PointGroup: {s3dis: [null, 57.8, 61.9, 62.1], s3dis_6fold: [null, 64.0, 69.6, 69.2]}
  DyCo3D: {s3dis: [null, null, 64.3, 64.2]}
  MaskGroup: {s3dis: [null, 65.0, 62.9, 64.7], s3dis_6fold: [null, 69.9, 66.6, 69.6]}
  SSTNet: {s3dis: [42.7, 59.3, 65.5, 64.2], s3dis_6fold: [54.1, 67.8, 73.5, 73.4]}
  SoftGroup: {s3dis: [51.6, 66.1, 73.6, 66.6], s3dis_6fold: [54.4, 68.9, 75.3, 69.8]}
  DKNet: {s3dis: [null, null, 70.8, 65.3], s3dis_6fold: [null, null, 75.3, 71.1]}
