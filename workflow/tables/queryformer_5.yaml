paper: QueryFormer
number: 5
title: Components
family: queryformer
columns:
  qim: {setting: decoder.qim, heading: QIM}
  cluster_layer: {setting: decoder.cluster_layer, heading: CL}
  denoising: {setting: decoder.denoising, heading: DM}
  dbscan: {setting: dbscan.enabled, heading: DBSCAN}
notes:
  - QIM is query initialization, CL the cluster-based layer and DM denoising.
  - CL also takes the decoder from 12 layers to 8.
rows:
  - name: Mask3D
    set: {qim: false, cluster_layer: false, denoising: false, dbscan: false}
    published: [53.7, 73.0, 82.5]
  - name: QueryFormer
    set: {qim: true, cluster_layer: false, denoising: false, dbscan: false}
    published: [55.3, 73.5, 83.2]
    reconstructed: true
  - name: QueryFormer
    set: {qim: false, cluster_layer: true, denoising: false, dbscan: false}
    published: [54.0, 73.0, 82.7]
    reconstructed: true
  - name: QueryFormer
    set: {qim: true, cluster_layer: true, denoising: false, dbscan: false}
    published: [55.4, 73.6, 83.2]
    reconstructed: true
  - name: QueryFormer
    set: {qim: true, cluster_layer: true, denoising: true, dbscan: false}
    published: [56.2, 73.8, 83.2]
    reconstructed: true
  - name: QueryFormer
    set: {qim: true, cluster_layer: true, denoising: true, dbscan: true}
    published: [56.5, 74.2, 83.3]
    reconstructed: true
