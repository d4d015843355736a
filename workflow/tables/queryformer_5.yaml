paper: QueryFormer
number: 5
title: Components
family: queryformer
columns:
  qim: {setting: decoder.qim, heading: QIM, meaning: query initialization}
  cluster_layer: {setting: decoder.cluster_layer, heading: CL, meaning: the cluster-based layer}
  denoising: {setting: decoder.denoising, heading: DM, meaning: denoising}
  dbscan: {setting: dbscan.enabled, heading: DBSCAN}
notes:
  - CL also takes the decoder from 12 layers to 8.
  - The paper's headline results are those of the last row, with DBSCAN.
rows:
  - id: mask3d
    name: Mask3D
    set: {qim: false, cluster_layer: false, denoising: false, dbscan: false}
    published: [53.7, 73.0, 82.5]
  - id: qim
    name: QueryFormer
    set: {qim: true, cluster_layer: false, denoising: false, dbscan: false}
    published: [55.3, 73.5, 83.2]
    reconstructed: true
  - id: clusters
    name: QueryFormer
    set: {qim: false, cluster_layer: true, denoising: false, dbscan: false}
    published: [54.0, 73.0, 82.7]
    reconstructed: true
  - id: both
    name: QueryFormer
    set: {qim: true, cluster_layer: true, denoising: false, dbscan: false}
    published: [55.4, 73.6, 83.2]
    reconstructed: true
  - id: full
    name: QueryFormer
    set: {qim: true, cluster_layer: true, denoising: true, dbscan: false}
    published: [56.2, 73.8, 83.2]
    reconstructed: true
  - id: dbscan
    name: QueryFormer
    set: {qim: true, cluster_layer: true, denoising: true, dbscan: true}
    published: [56.5, 74.2, 83.3]
    reconstructed: true
claims:
  - {row: qim, over: mask3d, size: 1.6, text: Query initialization helps}
  - {row: clusters, over: mask3d, size: 0.3, text: The cluster-based layer helps a little}
  - {row: both, over: qim, size: 0.1, text: It helps a little after query initialization}
  - {row: full, over: both, size: 0.8, text: Denoising helps}
  - {row: dbscan, over: full, size: 0.3, text: DBSCAN helps only a little}
