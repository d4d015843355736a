paper: SPFormer
number: 5
title: Components
columns:
  superpoint_pooling: {setting: decoder.superpoint_pooling, heading: Superpoint pooling}
  matching: {setting: decoder.matching, heading: Matching}
  score_branch: {setting: decoder.score_branch, heading: Score}
notes:
  - The paper's text has masks beating boxes by 6.4 mAP, which includes the score branch; like for like, its table gives 5.1.
rows:  # published: mAP, AP50, AP25
  - id: voxels
    set: {superpoint_pooling: false, matching: mask, score_branch: false}
    published: [34.3, 54.7, 72.9]
    reconstructed: true
  - id: boxes
    set: {superpoint_pooling: true, matching: box, score_branch: false}
    published: [49.9, 68.1, 78.9]
    reconstructed: true
  - id: masks
    set: {superpoint_pooling: true, matching: mask, score_branch: false}
    published: [55.0, 72.4, 82.5]
  - id: full
    set: {superpoint_pooling: true, matching: mask, score_branch: true}
    published: [56.3, 73.9, 82.9]
claims:
  - {row: masks, over: voxels, size: 20.7, text: Superpoint pooling helps greatly}
  - {row: masks, over: boxes, size: 5.1, text: Matching by masks beats matching by boxes}
  - {row: full, over: masks, size: 1.3, text: The score branch helps}
  - {row: full, over: masks, size: 1.5, metric: AP50, text: The score branch helps}
  - {row: full, over: masks, size: 0.4, metric: AP25, text: The score branch helps}
