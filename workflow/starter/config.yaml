# docs/configuration.md explains every setting, and docs/data.md the datasets.

preset: demo  # demo: generated rooms, minutes. screen: your data, frozen backbone. paper: the published recipes.
seeds: [1999]  # Verdicts need at least two.

data:  # For each dataset, give a folder, an archive, or an address and accept_terms.
  scannet:
    folder:  # holds scans/ and scannetv2-labels.combined.tsv
    archive:
    url:  # the base address in ScanNet's download script; keep it private
    accept_terms: false
  s3dis:
    folder:  # holds Area_1 to Area_6
    archive:
    url:
    accept_terms: false

checkpoints:
  released: []  # names or files for `snakemake released` to score, such as mask3d-scannet
  sstnet:  # the backbone that the released model starts from, for the paper preset

tracking:
  uri:  # an MLflow server; empty for results/mlflow.db
