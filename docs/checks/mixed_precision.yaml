# The demo's SPFormer, trained end to end in float32 and in mixed precision. Target: mixed_precision_table.
seeds: [1999, 1, 2]
tables: [docs/checks/tables/mixed_precision_table.yaml]
