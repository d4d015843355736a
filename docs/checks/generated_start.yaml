# A narrow SPFormer at 8 cm on generated rooms, for fine_tuning.yaml to start from. Target: start.
methods:
  start:
    set: {input.voxel_size: 0.08}
