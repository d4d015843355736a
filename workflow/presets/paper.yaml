# The published recipes, end to end: the defaults in model/settings.py and pipeline/settings.py.
preflight_first: true
guards_trainings: true
