"""The names in the arguments of onnxsim 0.8.1 and onnxslim 0.1.99, and what they mean here."""

from collections.abc import Sequence

# Arguments that regraft has nothing for, with the values that ask for nothing.
SIMPLIFY_DEFAULTS: dict[str, Sequence[object]] = {
    "initializers_as_constants": [True],
    "extra_optimizers": [None, []],
    "custom_rewriter": [None],
    "function_rewrite_rules": [None, []],
    "input_fill": ["random"],
    "providers": [None, ["CPUExecutionProvider"]],
    "gemm_fusion_backend": ["ort_cpu"],
    "profile": [None],
    "ort_profile": [None],
    "merge_ort_profile": [False],
    "certify": [None, False],
    "check_hazards": [False],
    "check_gradients": [False],
    "gradient_precision": ["fp32"],
    "range_opt": [False],
}
SLIM_DEFAULTS: dict[str, Sequence[object]] = {
    "size_threshold": [None, 0],
    "inspect": [False],
    "dump_to_disk": [False],
}

# For each rewrite of a peer, a pattern for the ids of ours that do its work. It is empty if none
# does. A name is missing if we do its work, and cannot leave out just that.

_INTO_GEMM = "matmul-add-as-.*gemm|transposed-matmul-as-gemm|matmul-batchnorm"
_RESHAPES = "reshape-(chain.*|round-trip)"

OPTIMIZERS = {
    "nop": "",
    "eliminate_common_subexpression": "cse",
    "eliminate_consecutive_idempotent_ops": f"idempotent|{_RESHAPES}",
    "eliminate_deadend": "prune",
    "eliminate_identity": "identity-noop",
    "eliminate_nop_cast": "cast-noop",
    "eliminate_nop_concat": "variadic-noop",
    "eliminate_nop_dropout": "dropout-.*",
    "eliminate_nop_expand": "expand-noop",
    "eliminate_nop_flatten": "reshape-noop",
    "eliminate_nop_monotone_argmax": "argmax-of-.*",
    "eliminate_nop_pad": "pad-noop",
    "eliminate_nop_reshape": "reshape-noop",
    "eliminate_nop_split": "split-noop",
    "eliminate_nop_transpose": "transpose-noop",
    "eliminate_nop_with_unit": "add-zero|mul-one|pow-one|logic-noop",
    "eliminate_unused_initializer": "prune",
    "fuse_add_bias_into_conv": "conv-shift",
    "fuse_bn_into_conv": ".*batchnorm.*",
    "fuse_concat_into_reshape": "reshape-constant-target",
    "fuse_consecutive_concats": "concat-chain",
    "fuse_consecutive_log_softmax": "log-softmax",
    "fuse_consecutive_reduce_unsqueeze": "reduce-keepdims",
    "fuse_consecutive_slices": "slice-chain|slice-of-slice",
    "fuse_consecutive_squeeze_unsqueeze": _RESHAPES,
    "fuse_consecutive_squeezes": f"squeeze-chain|{_RESHAPES}",
    "fuse_consecutive_transposes": "transpose-chain",
    "fuse_consecutive_unsqueezes": f"unsqueeze-chain|{_RESHAPES}",
    "fuse_matmul_add_bias_into_gemm": _INTO_GEMM,
    "fuse_pad_into_conv": ".*pad-into-conv.*",
    "fuse_pad_into_pool": "pad-into-.*-pool",
    "fuse_qkv": "sibling-matmuls",
    "fuse_transpose_into_gemm": "transpose-into-gemm|gemm-transposed",
    "rewrite_where": "where-not",
}
OPTIMIZATIONS = {
    "constant_folding": "fold-constants",
    "dead_node_elimination": ".*-noop|add-zero|mul-one",
    "subexpression_elimination": "cse",
}
FUSION_PATTERNS = {
    "EliminationConcat": "concat-chain",
    "EliminationReshape": _RESHAPES,
    "EliminationSlice": "slice-chain|slice-of-slice",
    "EliminationTranspose": "transpose-chain",
    "EliminationTransposeAsReshape": "",
    "EliminationTransposeViewTranspose": "(split-axis|merge-axes)-.*-transposes?",
    "EliminationUnsqueeze": f"unsqueeze-chain|{_RESHAPES}",
    "FusionConcatReshape": "reshape-constant-target",
    "FusionConvAdd": "conv-shift",
    "FusionConvBN": ".*batchnorm.*",
    "FusionConvMul": "conv-scale",
    "FusionConvTransposeAdd": "conv-shift",
    "FusionConvTransposeBN": ".*batchnorm.*",
    "FusionConvTransposeMul": "conv-scale",
    "FusionGelu": "gelu.*",
    "FusionGemm": _INTO_GEMM,
    "FusionGemmAdd": "gemm-add|gemm-shift",
    "FusionGemmMul": "gemm-scale",
    "FusionPadConv": ".*pad-into-conv.*",
    "FusionReduce": "reduce-keepdims",
}
