plugins: [my_idea.py]
tables: [my_table.yaml]

data:
  arrays: {folder: scans}  # `python write_scans.py scans` fills it.

methods:
  my_idea:  # `snakemake my_idea` writes its model to results/demo/models/my_idea.
    dataset: arrays
    set: {backbone.kind: shallow, decoder.kind: plain, loss.kind: sized}
