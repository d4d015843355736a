# The default of every setting is SPFormer's; docs/settings.md lists them.
models:
  spformer: {}
published:
  training.start: sstnet  # Our own pretraining stands in unless checkpoints.sstnet is set.
  s3dis.input.interleave: 4  # Its author follows SoftGroup there.
