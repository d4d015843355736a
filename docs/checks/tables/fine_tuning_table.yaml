title: Fine-tuning against training from scratch
rows:
  - {name: From scratch, method: rooms}
  - {name: Fine-tuned, method: rooms, set: {training.start: rooms}}
