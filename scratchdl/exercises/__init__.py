"""Checkers for the tutorials' coding exercises.

Give one your function and print its verdict. It names a mistake only when that mistake
explains your result on every case. Otherwise it shows the smallest input that fails.
A function must leave its inputs unchanged.
"""

from scratchdl.exercises._marking import Verdict
from scratchdl.exercises._progress import print_progress
from scratchdl.exercises.autograd import (
    check_divide,
    check_log_sum_exp,
    check_take_rows,
)
from scratchdl.exercises.backward import (
    check_bias_gradient,
    check_finite_difference,
    check_hidden_delta,
    check_output_delta,
    check_relu_backward,
    check_sigmoid_derivative,
    check_weight_gradient,
)
from scratchdl.exercises.convolution import (
    check_average_pool,
    check_input_gradient,
    check_output_side,
)
from scratchdl.exercises.deep import (
    check_gradient_clipping,
    check_layer_norm,
    check_rmsprop_step,
)
from scratchdl.exercises.forward import (
    check_accuracy,
    check_cross_entropy,
    check_softmax,
    check_standardise,
)
from scratchdl.exercises.modules import (
    check_accumulation,
    check_gated_stack,
    check_saliency,
)
from scratchdl.exercises.neuron import (
    check_parabola_gradient,
    check_relu_neuron_gradient,
    check_shared_weight_gradient,
)
from scratchdl.exercises.new_data import (
    check_anchor_penalty,
    check_expected_accuracy,
    check_when_sure,
)
from scratchdl.exercises.own_layers import (
    check_binary_cross_entropy,
    check_huber,
    check_prelu,
    check_softmax_layer,
)
from scratchdl.exercises.regularising import (
    check_l1_penalty,
    check_max_norm,
    check_smoothed_loss,
)
from scratchdl.exercises.update import check_cosine_schedule, check_momentum_step

__all__ = [
    "Verdict",
    "check_accumulation",
    "check_accuracy",
    "check_anchor_penalty",
    "check_average_pool",
    "check_bias_gradient",
    "check_binary_cross_entropy",
    "check_cosine_schedule",
    "check_cross_entropy",
    "check_divide",
    "check_expected_accuracy",
    "check_finite_difference",
    "check_gated_stack",
    "check_gradient_clipping",
    "check_hidden_delta",
    "check_huber",
    "check_input_gradient",
    "check_l1_penalty",
    "check_layer_norm",
    "check_log_sum_exp",
    "check_max_norm",
    "check_momentum_step",
    "check_output_delta",
    "check_output_side",
    "check_parabola_gradient",
    "check_prelu",
    "check_relu_backward",
    "check_relu_neuron_gradient",
    "check_rmsprop_step",
    "check_saliency",
    "check_shared_weight_gradient",
    "check_sigmoid_derivative",
    "check_smoothed_loss",
    "check_softmax",
    "check_softmax_layer",
    "check_standardise",
    "check_take_rows",
    "check_weight_gradient",
    "check_when_sure",
    "print_progress",
]
