title: Fine-tuning against training from scratch
rows:
  - {name: From scratch}
  - {name: Fine-tuned, set: {training.start: results/demo/models/start}}
