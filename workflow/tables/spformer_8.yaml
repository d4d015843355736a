paper: SPFormer
number: 8
title: Mask losses
columns:
  dice: {setting: loss.dice, heading: Dice, tick: true}
  focal: {setting: loss.focal, heading: Focal, tick: true}
  bce: {setting: loss.bce, heading: BCE, tick: true}
rows:  # published: mAP, AP50, AP25
  - set: {dice: 0, focal: 1, bce: 0}
    published: [23.1, 35.0, 47.3]
    reconstructed: true
  - set: {dice: 0, focal: 0, bce: 1}
    published: [35.3, 52.1, 68.1]
    reconstructed: true
  - set: {dice: 1, focal: 0, bce: 0}
    published: [54.8, 72.8, 82.4]
    reconstructed: true
  - set: {dice: 1, focal: 1, bce: 0}
    published: [55.1, 73.2, 82.1]
    reconstructed: true
  - set: {dice: 1, focal: 0, bce: 1}
    published: [56.3, 73.9, 82.9]
