paper: QueryFormer
number: 3
title: Methods with 200 classes
family: queryformer
benchmark: true
setting: default
datasets: [scannet200]
metrics: [mAP, AP50, AP25, mAP_head, mAP_common, mAP_tail]
notes:
  - Both of our rows use DBSCAN, and Mask3D is tested with 150 queries, as its release is.
rows:
  - name: Mask3D
    set: {decoder: {qim: false, cluster_layer: false, denoising: false}, inference.queries: 150, dbscan.enabled: true}
    published: {scannet200: [27.4, 37.0, 42.3]}
  - name: QueryFormer
    set: {dbscan.enabled: true}
    published: {scannet200: [28.1, 37.1, 43.4]}
    reconstructed: true
