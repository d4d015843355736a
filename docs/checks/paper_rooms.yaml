# The paper preset at published size on real scans, with one epoch. It shows that every row runs, not that it learns.
# Target: all_ablations. Set data.own.folder.
preset: paper
data:
  own:
    name: eight ScanNet rooms as clouds
    classes: {
      3: cabinet, 4: bed, 5: chair, 6: sofa, 7: table, 8: door, 9: window, 10: bookshelf, 11: picture, 12: counter,
      14: desk, 16: curtain, 24: refrigerator, 28: shower curtain, 33: toilet, 34: sink, 36: bathtub, 39: otherfurniture,
    }
    train: [
      scene0000_00, scene0000_01, scene0000_02, scene0001_00, scene0001_01, scene0002_00, scene0002_01,
      scene0003_00, scene0003_01, scene0003_02, scene0004_00, scene0005_00, scene0005_01,
    ]
    val: [scene0006_00, scene0006_01, scene0006_02, scene0007_00]
overrides:
  pretraining.epochs: 1
  training.epochs: 1
