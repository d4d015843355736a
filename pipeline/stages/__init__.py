"""One module per kind of job, each with a `run` function that fills the job's folder."""
