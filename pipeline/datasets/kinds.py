"""The kinds of dataset. A plug-in adds to them. Only the one that a job uses is imported, and counts in its id."""

DATASETS = {
    "scannet": "superseg.pipeline.datasets.scannet:ScanNet",
    "scannet200": "superseg.pipeline.datasets.scannet:ScanNet200",
    "scannet_test": "superseg.pipeline.datasets.scannet:ScanNetTest",
    "s3dis": "superseg.pipeline.datasets.s3dis:S3dis",
    "own": "superseg.pipeline.datasets.own:OwnScans",
    "varied": "superseg.pipeline.datasets.varied:VariedRooms",
}
# Functions that write generated rooms in a dataset's raw format.
GENERATORS = {
    "scannet": "superseg.pipeline.datasets.generated.rooms:write_rooms",
    "scannet_test": "superseg.pipeline.datasets.generated.rooms:write_unlabelled_rooms",
    "s3dis": "superseg.pipeline.datasets.generated.offices:write_offices",
    "varied": "superseg.pipeline.datasets.generated.varied.files:write_varied_clouds",
}
