paper: SPFormer
number: 7
title: Layers and queries
columns:
  layers: {setting: decoder.layers, heading: Layers}
  queries: {setting: decoder.queries, heading: Queries}
rows:  # published: mAP, AP50, AP25
  - id: one
    set: {layers: 1, queries: 400}
    published: [49.1, 66.9, 79.0]
  - id: three
    set: {layers: 3, queries: 400}
    published: [54.7, 72.3, 81.5]
  - id: full
    set: {layers: 6, queries: 400}
    published: [56.3, 73.9, 82.9]
  - id: twelve
    set: {layers: 12, queries: 400}
    published: [55.3, 73.1, 82.6]
  - id: q100
    set: {layers: 6, queries: 100}
    published: [54.2, 72.4, 82.8]
  - id: q200
    set: {layers: 6, queries: 200}
    published: [55.2, 73.3, 82.4]
  - id: q800
    set: {layers: 6, queries: 800}
    published: [55.9, 73.7, 83.8]
claims:
  - {row: full, over: one, size: 7.2, text: One layer is too few}
  - {row: full, over: three, size: 1.6, text: Three layers are too few}
  - {row: full, over: twelve, size: 1.0, text: Twelve layers are too many}
  - {row: full, over: q100, size: 2.1, text: 400 queries beat 100}
  - {row: full, over: q200, size: 1.1, text: 400 queries beat 200}
  - {row: full, over: q800, size: 0.4, text: 800 queries are no gain on 400}
