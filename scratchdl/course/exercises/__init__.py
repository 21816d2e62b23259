"""Checkers for the tutorials' coding exercises.

Give one your function and print its verdict. It names a mistake only when that mistake
explains your result on every case, and says so when a result is only off by a factor.
Otherwise it shows the smallest input that fails. A function must leave its inputs
unchanged.
"""

from scratchdl.course.exercises._marking import Verdict
from scratchdl.course.exercises._progress import print_progress
from scratchdl.course.exercises.assignment_1 import (
    check_deep_backward,
    check_deep_forward,
    check_deep_start,
    check_hinge_loss,
    check_nesterov_step,
    check_training_loop,
)
from scratchdl.course.exercises.assignment_2 import (
    check_channel_gate,
    check_depthwise,
    check_depthwise_layer,
    check_global_mean,
    check_group_norm,
    check_lamb,
)
from scratchdl.course.exercises.assignment_3 import (
    check_gradient_penalty,
    check_node_contract,
    check_node_cross_entropy,
    check_node_grad,
    check_node_sigmoid,
    check_node_sum_to,
)
from scratchdl.course.exercises.assignment_4 import (
    check_cached_attention,
    check_rms_norm,
    check_rotary_attention,
    check_rotation,
    check_swiglu,
    check_windowed_attention,
)
from scratchdl.course.exercises.attention import (
    check_attention_in_parts,
    check_distance_gradient,
    check_padded_attention,
)
from scratchdl.course.exercises.autograd import (
    check_divide,
    check_log_sum_exp,
    check_take_rows,
)
from scratchdl.course.exercises.backward import (
    check_bias_gradient,
    check_finite_difference,
    check_hidden_delta,
    check_output_delta,
    check_relu_backward,
    check_sigmoid_derivative,
    check_weight_gradient,
)
from scratchdl.course.exercises.compute import (
    check_cubic_iteration,
    check_dilated_gradients,
    check_fold_norm,
    check_lstm_flops,
)
from scratchdl.course.exercises.convolution import (
    check_average_pool,
    check_input_gradient,
    check_output_side,
)
from scratchdl.course.exercises.deep import (
    check_gradient_clipping,
    check_layer_norm,
    check_rmsprop_step,
)
from scratchdl.course.exercises.forward import (
    check_accuracy,
    check_cross_entropy,
    check_softmax,
    check_standardise,
)
from scratchdl.course.exercises.generative import (
    check_free_bits,
    check_ideal_guess,
    check_importance_bound,
    check_midpoint,
    check_normal_kl,
    check_velocity_from_noise,
)
from scratchdl.course.exercises.letters import (
    check_fall_back,
    check_fill_gap,
    check_temperature_slope,
)
from scratchdl.course.exercises.modules import (
    check_accumulation,
    check_gated_stack,
    check_saliency,
)
from scratchdl.course.exercises.neuron import (
    check_parabola_gradient,
    check_relu_neuron_gradient,
    check_shared_weight_gradient,
)
from scratchdl.course.exercises.new_data import (
    check_anchor_penalty,
    check_expected_accuracy,
    check_when_sure,
)
from scratchdl.course.exercises.own_layers import (
    check_binary_cross_entropy,
    check_huber,
    check_prelu,
    check_softmax_layer,
)
from scratchdl.course.exercises.recurrence import (
    check_fading_mean,
    check_start_gradient,
    check_truncated,
)
from scratchdl.course.exercises.regularising import (
    check_l1_penalty,
    check_max_norm,
    check_smoothed_loss,
)
from scratchdl.course.exercises.reward import (
    check_dpo_gradient,
    check_kl_gradient,
    check_leave_one_out,
)
from scratchdl.course.exercises.subwords import (
    check_all_spellings,
    check_fewest_tokens,
    check_next_byte,
)
from scratchdl.course.exercises.surprises import (
    check_descent_from_zero,
    check_hessian_product,
    check_wave_logits,
)
from scratchdl.course.exercises.transformer import (
    check_gpt_size,
    check_low_rank,
    check_tied_gradient,
)
from scratchdl.course.exercises.update import check_cosine_schedule, check_momentum_step

__all__ = [
    "Verdict",
    "check_accumulation",
    "check_accuracy",
    "check_all_spellings",
    "check_anchor_penalty",
    "check_attention_in_parts",
    "check_average_pool",
    "check_bias_gradient",
    "check_binary_cross_entropy",
    "check_cached_attention",
    "check_channel_gate",
    "check_cosine_schedule",
    "check_cross_entropy",
    "check_cubic_iteration",
    "check_deep_backward",
    "check_deep_forward",
    "check_deep_start",
    "check_depthwise",
    "check_depthwise_layer",
    "check_descent_from_zero",
    "check_dilated_gradients",
    "check_distance_gradient",
    "check_divide",
    "check_dpo_gradient",
    "check_expected_accuracy",
    "check_fading_mean",
    "check_fall_back",
    "check_fewest_tokens",
    "check_fill_gap",
    "check_finite_difference",
    "check_fold_norm",
    "check_free_bits",
    "check_gated_stack",
    "check_global_mean",
    "check_gpt_size",
    "check_gradient_clipping",
    "check_gradient_penalty",
    "check_group_norm",
    "check_hessian_product",
    "check_hidden_delta",
    "check_hinge_loss",
    "check_huber",
    "check_ideal_guess",
    "check_importance_bound",
    "check_input_gradient",
    "check_kl_gradient",
    "check_l1_penalty",
    "check_lamb",
    "check_layer_norm",
    "check_leave_one_out",
    "check_log_sum_exp",
    "check_low_rank",
    "check_lstm_flops",
    "check_max_norm",
    "check_midpoint",
    "check_momentum_step",
    "check_nesterov_step",
    "check_next_byte",
    "check_node_contract",
    "check_node_cross_entropy",
    "check_node_grad",
    "check_node_sigmoid",
    "check_node_sum_to",
    "check_normal_kl",
    "check_output_delta",
    "check_output_side",
    "check_padded_attention",
    "check_parabola_gradient",
    "check_prelu",
    "check_relu_backward",
    "check_relu_neuron_gradient",
    "check_rms_norm",
    "check_rmsprop_step",
    "check_rotary_attention",
    "check_rotation",
    "check_saliency",
    "check_shared_weight_gradient",
    "check_sigmoid_derivative",
    "check_smoothed_loss",
    "check_softmax",
    "check_softmax_layer",
    "check_standardise",
    "check_start_gradient",
    "check_swiglu",
    "check_take_rows",
    "check_temperature_slope",
    "check_tied_gradient",
    "check_training_loop",
    "check_truncated",
    "check_velocity_from_noise",
    "check_wave_logits",
    "check_weight_gradient",
    "check_when_sure",
    "check_windowed_attention",
    "print_progress",
]
