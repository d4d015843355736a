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
  - CR and RR are of the queries that enter the decoder.
  - Each number of queries is trained anew.
  - RR is the paper's Eq. 2. Its introduction defines RR otherwise, and its 0.99 for 500 queries would need 100 queries on each covered instance.
rows:
  - id: m50
    name: Mask3D
    set: {queries: 50, dbscan: false, qim: false, cluster_layer: false, denoising: false}
    published: [0.54, 0.48, 47.6, 65.5, 75.2]
  - id: m100
    name: Mask3D
    set: {queries: 100, dbscan: false, qim: false, cluster_layer: false, denoising: false}
    published: [0.74, 0.64, 53.7, 73.0, 82.5]
  - id: m150
    name: Mask3D
    set: {queries: 150, dbscan: false, qim: false, cluster_layer: false, denoising: false}
    published: [0.83, 0.72, 54.3, 73.0, 82.8]
  - id: m500
    name: Mask3D
    set: {queries: 500, dbscan: false, qim: false, cluster_layer: false, denoising: false}
    published: [0.97, 0.99, 52.8, 70.6, 79.9]
  - id: q50
    name: QueryFormer
    set: {queries: 50, dbscan: false}
    published: [0.76, 0.43, 54.0, 72.9, 82.5]
    reconstructed: true
  - id: full
    name: QueryFormer
    set: {queries: 100, dbscan: false}
    published: [0.89, 0.47, 56.2, 73.8, 83.2]
    reconstructed: true
  - id: q150
    name: QueryFormer
    set: {queries: 150, dbscan: false}
    published: [0.92, 0.70, 55.3, 72.5, 83.0]
    reconstructed: true
claims:
  - {row: full, over: m100, size: 0.15, metric: coverage_rate, text: Query initialization covers more instances}
  - {row: full, over: m100, size: -0.17, metric: repetition_rate, text: Query initialization repeats fewer}
  - {row: m150, over: m100, size: 0.6, text: Mask3D does better with 150 queries than 100}
  - {row: m150, over: m500, size: 1.5, text: Mask3D does better with 150 queries than 500}
  - {row: full, over: q50, size: 2.2, text: QueryFormer does better with 100 queries than 50}
  - {row: full, over: q150, size: 0.9, text: QueryFormer does better with 100 queries than 150}
