paper: SPFormer
number: 6
title: Transformer architecture
columns:
  iterative_prediction: {setting: loss.iterative_prediction, heading: Iterative prediction}
  attention_mask: {setting: decoder.attention_mask, heading: Attention mask}
  position_encoding: {setting: decoder.position_encoding, heading: Position encoding}
  cross_attention_first: {setting: decoder.cross_attention_first, heading: Cross-attention first}
rows:  # published: mAP, AP50, AP25
  - set: {iterative_prediction: false, attention_mask: false, position_encoding: false, cross_attention_first: false}
    published: [51.0, 69.6, 79.8]
    reconstructed: true
  - set: {iterative_prediction: true, attention_mask: false, position_encoding: false, cross_attention_first: false}
    published: [52.5, 71.4, 81.6]
  - set: {iterative_prediction: true, attention_mask: true, position_encoding: false, cross_attention_first: false}
    published: [56.0, 73.3, 82.6]
  - set: {iterative_prediction: true, attention_mask: true, position_encoding: true, cross_attention_first: false}
    published: [55.6, 72.7, 82.0]
    reconstructed: true
  - set: {iterative_prediction: true, attention_mask: true, position_encoding: false, cross_attention_first: true}
    published: [56.3, 73.9, 82.9]
