# The published recipes, end to end, as the files in ../methods give them.
preflight_first: true
guards_trainings: true
