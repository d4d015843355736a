# The demo, with each row also training its backbone. Targets: spformer_6, spformer_7, spformer_8, queryformer_5.
overrides:
  training.frozen_views: 0
  queryformer.training.frozen_views: 0
