paper: SPFormer
number: 5
title: Components
columns:
  superpoint_pooling: {setting: decoder.superpoint_pooling, heading: Superpoint pooling}
  matching: {setting: decoder.matching, heading: Matching}
  score_branch: {setting: decoder.score_branch, heading: Score}
rows:  # published: mAP, AP50, AP25
  - set: {superpoint_pooling: false, matching: mask, score_branch: false}
    published: [34.3, 54.7, 72.9]
    reconstructed: true
  - set: {superpoint_pooling: true, matching: box, score_branch: false}
    published: [49.9, 68.1, 78.9]
    reconstructed: true
  - set: {superpoint_pooling: true, matching: mask, score_branch: false}
    published: [55.0, 72.4, 82.5]
  - set: {superpoint_pooling: true, matching: mask, score_branch: true}
    published: [56.3, 73.9, 82.9]
