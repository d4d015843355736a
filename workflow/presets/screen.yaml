# Published size on the user's data. One backbone is pretrained and frozen; each row trains only its decoder.
guards_trainings: true
overrides:
  pretraining: {target: centre, epochs: 128, decay: one_cycle, weight_decay: 0.05, elastic: true}
  training: {start: pretrained, frozen_views: 16, epochs: 128, decay: one_cycle, learning_rate: 3.0e-4, clip_norm: 5}
  queryformer:
    # A frozen backbone can tell two chairs apart only if it knows where they are.
    input.features: [colour, position]
    augmentation.shift: false
