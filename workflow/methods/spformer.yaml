# The defaults in model/settings.py and pipeline/settings.py are SPFormer's.
models:
  spformer: {}
published:
  training.start: sstnet  # Our own pretraining stands in unless checkpoints.sstnet is set.
