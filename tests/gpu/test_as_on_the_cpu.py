"""The oracle, learning and resuming: the CPU's own tests, with a card as their `device`."""

from ..model.test_anchored import test_the_anchored_decoder_learns, training
from ..model.test_learning import test_it_learns_across_a_stop
from ..model.test_mask3d_oracle import (
    test_mask3d_features_and_all_outputs_match,
    test_mask3d_instances_match_with_and_without_dbscan,
    test_mask3d_losses_gradients_and_statistics_match,
)
from ..model.test_oracle import (
    test_instances_match,
    test_losses_and_gradients_match,
    test_outputs_match_alone_or_in_a_batch,
)
from ..model.test_precision import test_every_weight_gets_a_gradient_in_mixed_precision
from ..pipeline.test_trainer import test_the_loss_falls

__all__ = [
    "test_every_weight_gets_a_gradient_in_mixed_precision",
    "test_instances_match",
    "test_it_learns_across_a_stop",
    "test_losses_and_gradients_match",
    "test_mask3d_features_and_all_outputs_match",
    "test_mask3d_instances_match_with_and_without_dbscan",
    "test_mask3d_losses_gradients_and_statistics_match",
    "test_outputs_match_alone_or_in_a_batch",
    "test_the_anchored_decoder_learns",
    "test_the_loss_falls",
    "training",
]
