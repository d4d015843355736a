"""Where each kind of network is defined. Only the kinds that a job uses are imported, and count in its id."""

# Classes that take their settings and the number of input features.
BACKBONES = {
    "unet": "superseg.model.backbones.unet:UNet",
    "res16unet": "superseg.model.backbones.res16unet:Res16UNet",
}
# Functions that take their settings, the backbone and the number of classes.
DECODERS = {
    "spformer": "superseg.model.decoders.spformer:build",
    "queryformer": "superseg.model.decoders.queryformer.decoder:build",
}
