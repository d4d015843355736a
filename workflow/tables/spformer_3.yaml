paper: SPFormer
number: 3
title: Methods on one area and on six folds
benchmark: true
setting: default
datasets: [s3dis, s3dis_6fold, s3dis_6fold_pooled]
metrics: [AP50, mPrec, mRec, mCov, mWCov]
notes:
  - No recipe for clouds was released. Ours is the one for meshes, with a quarter of the points at a time, as in SoftGroup.
  - PointGroup's Area 5 mPrec and mRec are the values that QueryFormer's Table 2 gives for ASIS.
rows:
  - published: {s3dis: [66.8, 72.8, 67.1], s3dis_6fold: [69.2, 74.0, 71.1]}
    reconstructed: true
quoted:
  3D-BoNet: {s3dis_6fold: [null, 65.6, 47.7]}
  GICN: {s3dis_6fold: [null, 68.5, 50.8]}
  PointGroup: {s3dis: [57.8, 55.3, 42.4], s3dis_6fold: [64.0, 69.6, 69.2]}
  Dyco3D: {s3dis: [null, 64.3, 64.2]}
  SSTNet: {s3dis: [59.3, 65.5, 64.2], s3dis_6fold: [67.8, 73.5, 73.4]}
  HAIS: {s3dis: [null, 71.1, 65.0], s3dis_6fold: [null, 73.2, 69.4]}
  SoftGroup: {s3dis: [66.1, 73.6, 66.6], s3dis_6fold: [68.9, 75.3, 69.8]}
