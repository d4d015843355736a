# docs/configuration.md explains every setting.

preset: demo  # demo: generated rooms, minutes. screen: your data, frozen backbone. paper: the published recipes.
seeds: [1999]

data:
  scannet:
    folder:  # holds scans/ and scannetv2-labels.combined.tsv
    train:  # a file of scene names; empty for the official split
    val:
  s3dis:
    folder:  # holds Area_1 to Area_6

checkpoints:
  spformer:  # the released weights, for `snakemake released`
  sstnet:  # the backbone that the released model starts from, for the paper preset

tracking:
  uri:  # an MLflow server; empty for results/mlflow.db
