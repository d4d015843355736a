# A model of generated rooms, fine-tuned to two classes of real clouds, against the same steps from scratch.
# Target: fine_tuning_table. Set data.own.folder to a copy of the clouds in which labels 5 and 7 are 101 and 102.
preset: screen
seeds: [1999, 1, 2]
data:
  own:
    name: eight ScanNet rooms as clouds
    classes: {101: chair, 102: table}
    train: [
      scene0000_00, scene0000_01, scene0000_02, scene0001_00, scene0001_01, scene0002_00, scene0002_01,
      scene0003_00, scene0003_01, scene0003_02,
    ]
    val: [scene0004_00, scene0005_00, scene0005_01, scene0006_00, scene0006_01, scene0006_02, scene0007_00]
tables: [docs/checks/tables/fine_tuning_table.yaml]
overrides:
  training: {epochs: 8, learning_rate: 1.0e-3, validate_every: 0}
