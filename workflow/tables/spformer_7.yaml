paper: SPFormer
number: 7
title: Layers and queries
columns:
  layers: {setting: decoder.layers, heading: Layers}
  queries: {setting: decoder.queries, heading: Queries}
rows:  # published: mAP, AP50, AP25
  - set: {layers: 1, queries: 400}
    published: [49.1, 66.9, 79.0]
  - set: {layers: 3, queries: 400}
    published: [54.7, 72.3, 81.5]
  - set: {layers: 6, queries: 400}
    published: [56.3, 73.9, 82.9]
  - set: {layers: 12, queries: 400}
    published: [55.3, 73.1, 82.6]
  - set: {layers: 6, queries: 100}
    published: [54.2, 72.4, 82.8]
  - set: {layers: 6, queries: 200}
    published: [55.2, 73.3, 82.4]
  - set: {layers: 6, queries: 800}
    published: [55.9, 73.7, 83.8]
