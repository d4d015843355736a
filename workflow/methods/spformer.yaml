# The defaults in model/settings.py and pipeline/settings.py are SPFormer's.
models:
  spformer: {}
borrowed_backbone: SSTNet
