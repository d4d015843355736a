paper: QueryFormer
number: 7
title: Cost of one decoder layer
family: queryformer
layer_keys: 50000
setting: single_decoder_layer
columns:
  qim: {setting: decoder.qim, in_setting: false}
  cluster_layer: {setting: decoder.cluster_layer, in_setting: false}
  denoising: {setting: decoder.denoising, in_setting: false}
notes:
  - One layer of published size under every preset, whose 100 queries read 50,000 voxels, in float32 inference. The product behind the mask or the argmax is included.
  - Memory is the most that the layer's intermediate tensors hold at once. The paper does not define its column, nor give its input, so the two are not comparable.
  - Random features leave no cluster empty. A query with an empty cluster costs as much as one of Mask3D's.
rows:
  - name: Mask3D
    set: {qim: false, cluster_layer: false, denoising: false}
    published: [48.8, 2.3, 1.1]
  - name: QueryFormer
    published: [0.49, 1.3, 0.72]
    reconstructed: true
