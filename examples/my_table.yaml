title: The baseline against each idea
datasets: [arrays]
rows:
  - {name: SPFormer, reference: true}
  - {name: Shallow backbone, set: {backbone.kind: shallow}}
  - {name: Plain decoder, set: {decoder.kind: plain}}
  - {name: Size loss, set: {loss.kind: sized}}
  - {name: All three, method: my_idea}
