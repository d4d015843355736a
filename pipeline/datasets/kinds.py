"""Where each dataset's reader is defined. Only the one that a job uses is imported, and counts in its id."""

# Functions that take a `Source` and return a `Reader`.
READERS = {
    "scannet": "superseg.pipeline.datasets.scannet:reader",
    "scannet200": "superseg.pipeline.datasets.scannet:reader",
    "scannet_test": "superseg.pipeline.datasets.scannet:unlabelled_reader",
    "s3dis": "superseg.pipeline.datasets.s3dis:reader",
    "own": "superseg.pipeline.datasets.own:reader",
}
