paper: SPFormer
number: 4
title: Inference time per scan
benchmark: true
setting: gpu=RTX3090
metrics: [superpoint_extraction_cpu_ms, backbone_ms, superpoint_pooling_ms, query_decoder_ms, total_ms]
notes:
  - The paper's times are from an RTX 3090. Ours are means over the scans, in float32, from a mesh in memory to instances; the backbone's includes voxelization, and the decoder's the choice of instances.
  - The papers disagree on HAIS and SoftGroup, which take 578 and 588 ms in QueryFormer's Table 8.
rows:
  - published: [179, 29, 18, 21, 247]
quoted:
  PointGroup: [null, 48, null, null, 372]
  HAIS: [null, 50, null, null, 256]
  SoftGroup: [null, 48, null, null, 266]
  SSTNet: [179, 34, null, null, 419]
