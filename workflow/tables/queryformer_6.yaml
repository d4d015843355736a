paper: QueryFormer
number: 6
title: Effects of query initialization
family: queryformer
metrics: [coverage_rate, repetition_rate, mAP, AP50, AP25]
columns:
  queries: {setting: decoder.queries, heading: Queries}
  dbscan: {setting: dbscan.enabled}
  qim: {setting: decoder.qim, in_setting: false}
  cluster_layer: {setting: decoder.cluster_layer, in_setting: false}
  denoising: {setting: decoder.denoising, in_setting: false}
notes:
  - CR and RR are the coverage and repetition rates of the queries that enter the decoder.
  - Each number of queries is trained anew.
rows:
  - name: Mask3D
    set: {queries: 50, dbscan: false, qim: false, cluster_layer: false, denoising: false}
    published: [0.54, 0.48, 47.6, 65.5, 75.2]
  - name: Mask3D
    set: {queries: 100, dbscan: false, qim: false, cluster_layer: false, denoising: false}
    published: [0.74, 0.64, 53.7, 73.0, 82.5]
  - name: Mask3D
    set: {queries: 150, dbscan: false, qim: false, cluster_layer: false, denoising: false}
    published: [0.83, 0.72, 54.3, 73.0, 82.8]
  - name: Mask3D
    set: {queries: 500, dbscan: false, qim: false, cluster_layer: false, denoising: false}
    published: [0.97, 0.99, 52.8, 70.6, 79.9]
  - name: QueryFormer
    set: {queries: 50, dbscan: false}
    published: [0.76, 0.43, 54.0, 72.9, 82.5]
    reconstructed: true
  - name: QueryFormer
    set: {queries: 100, dbscan: false}
    published: [0.89, 0.47, 56.2, 73.8, 83.2]
    reconstructed: true
  - name: QueryFormer
    set: {queries: 150, dbscan: false}
    published: [0.92, 0.70, 55.3, 72.5, 83.0]
    reconstructed: true
