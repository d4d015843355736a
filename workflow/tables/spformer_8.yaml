paper: SPFormer
number: 8
title: Mask losses
columns:
  dice: {setting: loss.dice, heading: Dice, tick: true}
  focal: {setting: loss.focal, heading: Focal, tick: true}
  bce: {setting: loss.bce, heading: BCE, meaning: binary cross-entropy, tick: true}
rows:  # published: mAP, AP50, AP25
  - id: focal
    set: {dice: 0, focal: 1, bce: 0}
    published: [23.1, 35.0, 47.3]
    reconstructed: true
  - id: bce
    set: {dice: 0, focal: 0, bce: 1}
    published: [35.3, 52.1, 68.1]
    reconstructed: true
  - id: dice
    set: {dice: 1, focal: 0, bce: 0}
    published: [54.8, 72.8, 82.4]
    reconstructed: true
  - id: dice_focal
    set: {dice: 1, focal: 1, bce: 0}
    published: [55.1, 73.2, 82.1]
    reconstructed: true
  - id: full
    set: {dice: 1, focal: 0, bce: 1}
    published: [56.3, 73.9, 82.9]
claims:
  - {row: dice, over: focal, size: 31.7, text: Dice beats focal loss alone}
  - {row: dice, over: bce, size: 19.5, text: Dice beats BCE alone}
  - {row: dice_focal, over: dice, size: 0.3, text: Adding focal loss to dice helps}
  - {row: full, over: dice, size: 1.5, text: Adding BCE to dice helps}
  - {row: full, over: dice_focal, size: 1.2, text: BCE is the better addition}
