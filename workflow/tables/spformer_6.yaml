paper: SPFormer
number: 6
title: Transformer architecture
columns:
  iterative_prediction: {setting: loss.iterative_prediction, heading: Iterative prediction}
  attention_mask: {setting: decoder.attention_mask, heading: Attention mask}
  position_encoding: {setting: decoder.position_encoding, heading: Position encoding}
  cross_attention_first: {setting: decoder.cross_attention_first, heading: Cross-attention first}
notes:
  - The paper's text has attention masks adding 3.8 / 2.4 / 1.3; its table gives 3.5 / 1.9 / 1.0.
rows:  # published: mAP, AP50, AP25
  - id: plain
    set: {iterative_prediction: false, attention_mask: false, position_encoding: false, cross_attention_first: false}
    published: [51.0, 69.6, 79.8]
    reconstructed: true
  - id: iterative
    set: {iterative_prediction: true, attention_mask: false, position_encoding: false, cross_attention_first: false}
    published: [52.5, 71.4, 81.6]
  - id: masked
    set: {iterative_prediction: true, attention_mask: true, position_encoding: false, cross_attention_first: false}
    published: [56.0, 73.3, 82.6]
  - id: placed
    set: {iterative_prediction: true, attention_mask: true, position_encoding: true, cross_attention_first: false}
    published: [55.6, 72.7, 82.0]
    reconstructed: true
  - id: full
    set: {iterative_prediction: true, attention_mask: true, position_encoding: false, cross_attention_first: true}
    published: [56.3, 73.9, 82.9]
claims:
  - {row: iterative, over: plain, size: 1.5, text: Iterative prediction helps}
  - {row: iterative, over: plain, size: 1.8, metric: AP50, text: Iterative prediction helps}
  - {row: iterative, over: plain, size: 1.8, metric: AP25, text: Iterative prediction helps}
  - {row: masked, over: iterative, size: 3.5, text: Attention masks help}
  - {row: masked, over: iterative, size: 1.9, metric: AP50, text: Attention masks help}
  - {row: masked, over: iterative, size: 1.0, metric: AP25, text: Attention masks help}
  - {row: masked, over: placed, size: 0.4, text: Position encoding is better left out}
  - {row: full, over: masked, size: 0.3, text: Cross-attention first helps a little}
