paper: QueryFormer
number: 4
title: Effects of DBSCAN
family: queryformer
datasets: [scannet, s3dis]
columns:
  queries: {setting: decoder.queries}
  dbscan: {setting: dbscan.enabled, heading: DBSCAN}
  qim: {setting: decoder.qim, in_setting: false}
  cluster_layer: {setting: decoder.cluster_layer, in_setting: false}
  denoising: {setting: decoder.denoising, in_setting: false}
notes:
  - Both methods learn masks over superpoints, as in the paper. Mask3D's release has no such recipe for clouds.
rows:
  - id: mask3d
    name: Mask3D
    set: {queries: 100, dbscan: false, qim: false, cluster_layer: false, denoising: false}
    published: [53.7, 73.0, 82.5, 53.9, 67.0, 73.9]
    reconstructed: [s3dis]
  - id: mask3d_dbscan
    name: Mask3D
    set: {queries: 100, dbscan: true, qim: false, cluster_layer: false, denoising: false}
    published: [54.7, 74.0, 82.9, 56.5, 69.3, 75.6]
    reconstructed: [s3dis]
  - id: mask3d_gain
    gain: true
    published: [1.0, 1.0, 0.4, 2.6, 2.3, 1.7]
  - id: full
    name: QueryFormer
    set: {queries: 100, dbscan: false}
    published: [56.2, 73.8, 83.2, 57.1, 69.3, 76.6]
    reconstructed: true
  - id: full_dbscan
    name: QueryFormer
    set: {queries: 100, dbscan: true}
    published: [56.5, 74.2, 83.3, 57.7, 69.9, 77.1]
    reconstructed: true
  - id: full_gain
    gain: true
    published: [0.3, 0.4, 0.1, 0.6, 0.6, 0.5]
claims:
  - {row: mask3d_dbscan, over: mask3d, size: 1.0, text: DBSCAN helps Mask3D}
  - {row: mask3d_dbscan, over: mask3d, size: 2.6, dataset: s3dis, text: DBSCAN helps Mask3D}
  - {row: mask3d_gain, over: full_gain, size: 0.7, text: Mask3D needs DBSCAN more}
  - {row: mask3d_gain, over: full_gain, size: 2.0, dataset: s3dis, text: Mask3D needs DBSCAN more}
  - {row: full, over: mask3d_dbscan, size: 1.5, text: QueryFormer without DBSCAN beats Mask3D with it}
  - {row: full, over: mask3d_dbscan, size: 0.6, dataset: s3dis, text: QueryFormer without DBSCAN beats Mask3D with it}
