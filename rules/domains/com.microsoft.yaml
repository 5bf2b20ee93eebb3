# The ops of ONNX Runtime 1.32. This file is read for any file of a user's that names one of them.
#
# Defaults are left to the runtime, so a pattern reads a missing attribute as `none`. Most shapes
# come from graph/ops/families/vendor/, where every command finds them without a target.
version: 1
declare:
  - op: output, present? = com.microsoft.Attention(input, weights, bias?, mask_index?, past?,
        attention_bias?, past_sequence_length?, do_rotary=int?, mask_filter_value=float?,
        num_heads=int, past_present_share_buffer=int?, qkv_hidden_sizes=ints?,
        rotary_embedding_dim=int?, scale=float?, unidirectional=int?)
  - op: y?, y_h?, y_c? = com.microsoft.AttnLSTM(x, w, r, b?, sequence_lens?, initial_h?, initial_c?,
        p?, qw?, mw?, v?, m?, memory_seq_lens?, aw?, activation_alpha=floats?,
        activation_beta=floats?, activations=strings?, clip=float?, direction=string?,
        hidden_size=int?, input_forget=int?)
  - op: sequences, sequences_scores?, scores? = com.microsoft.BeamSearch(input_ids, max_length,
        min_length?, num_beams, num_return_sequences, length_penalty?, repetition_penalty?,
        vocab_mask?, prefix_vocab_mask?, attention_mask?, decoder_input_ids?, logits_processor?,
        decoder=graph, decoder_start_token_id=int?, early_stopping=int?, encoder=graph?,
        eos_token_id=int, init_decoder=graph?, model_type=int?, no_repeat_ngram_size=int?,
        pad_token_id=int, vocab_size=int?)
  - op: com.microsoft.BiasAdd(x, bias, skip)
  - op: output, mask? = com.microsoft.BiasDropout(data, bias, residual?, ratio?, training_mode?,
        seed=int?, **_)
  - op: com.microsoft.BiasGelu(a, b)
  - op: com.microsoft.BiasSoftmax(data, bias, axis=int?, is_inner_broadcast=int)
  - op: com.microsoft.BiasSplitGelu(x, bias)
  - op: tokens, suffix_match_idx = com.microsoft.BifurcationDetector(src_tokens, cur_tokens,
        prev_suffix_match_idx, pred_tokens?, max_ngram_size=int?, min_ngram_size=int?)
  - op: output, mask? = com.microsoft.BitmaskBiasDropout(data, bias, residual?, ratio?,
        training_mode?, seed=int?, **_)
  - op: output, mask? = com.microsoft.BitmaskDropout(data, ratio?, training_mode?, seed=int?, **_)
  - op: com.microsoft.BranchwiseRMSNorm(x, scale?, epsilon=float?, num_branches=int?)
  - op: com.microsoft.CDist(a, b, metric=string?)
  - op: output, present_state, state_update? = com.microsoft.CausalConvWithState(input, weight,
        bias?, past_state?, activation=string?, channels_last=int?, dilation=int?,
        input_channel_offset=int?, input_channels=int?, ndim=int?, state_channels_last=int?,
        state_length=int?, state_update_capacity=int?, state_window=int?)
  - op: com.microsoft.ComplexMul(a, b)
  - op: com.microsoft.ComplexMulConj(a, b)
  - op: com.microsoft.ConvStateReplay(source_backing, capture_backing, destination_backing,
        metadata)
  - op: com.microsoft.ConvTransposeWithDynamicPads(x, w, pads?, b?, auto_pad=string?,
        dilations=ints?, group=int?, kernel_shape=ints?, output_padding=ints?, strides=ints?)
  - op: com.microsoft.CropAndResize(x, rois, batch_indices, crop_size, extrapolation_value=float?,
        mode=string?)
  - op: output, new_key_cache?, new_value_cache? = com.microsoft.DecoderAttention(query, key,
        q_weight, kv_weight, bias, key_padding_mask?, key_cache?, value_cache?, static_kv, use_past,
        has_layer_state, has_key_padding_mask, mask_filter_value=float?, num_heads=int)
  - op: output, present_key?, present_value?, qk? =
        com.microsoft.DecoderMaskedMultiHeadAttention(query, key?, value?, mask_index?,
        attention_bias?, past_key?, past_value?, past_sequence_length?, beam_width?,
        cache_indirection?, bias?, mask_filter_value=float?, num_heads=int, output_qk=int?,
        past_present_share_buffer=int?, scale=float?)
  - op: output, present = com.microsoft.DecoderMaskedSelfAttention(input, weights, bias,
        mask_index?, past, attention_bias?, past_sequence_length, beam_width?, cache_indirection?,
        do_rotary=int?, mask_filter_value=float?, num_heads=int, past_present_share_buffer=int?,
        scale=float?)
  - op: com.microsoft.DequantizeBFP(x, shape, strides, bfp_type=int, block_dim=int?, dtype=int?)
  - op: com.microsoft.DequantizeLinear(x, x_scale, x_zero_point?, axis=int?)
  - op: com.microsoft.DequantizeWithOrder(input, scale_input, order_input=int, order_output=int,
        to=int)
  - op: y?, y_h?, y_c? = com.microsoft.DynamicQuantizeLSTM(x, w, r, b?, sequence_lens?, initial_h?,
        initial_c?, p?, w_scale, w_zero_point, r_scale, r_zero_point, activation_alpha=floats?,
        activation_beta=floats?, activations=strings?, clip=float?, direction=string?,
        hidden_size=int?, input_forget=int?)
  - op: com.microsoft.DynamicQuantizeMatMul(a, b, b_scale, b_zero_point?, bias?)
  - op: output, present_key?, present_value?, validation_status? =
        com.microsoft.DynamicSparseAttention(query, key?, value?, past_key?, past_value?,
        auxiliary_key?, auxiliary_value?, selected_indices, selected_counts, seqlens_k,
        total_sequence_length, cos_cache?, sin_cache?, position_ids?, q_norm_weight?,
        k_norm_weight?, head_sink?, committed_length?, key_scale?, value_scale?,
        attention_mode=string?, auxiliary_kv_shared=int?, do_rotary=int?, is_causal=int?,
        kv_num_heads=int, local_window_size=int?, num_heads=int, output_bf16=int?,
        qk_norm_epsilon=float?, rotary_interleaved=int?, rotary_offset=int?, scale=float?,
        selected_kv_source=string?, smooth_softmax=int?)
  - op: com.microsoft.DynamicTimeWarping(input)
  - op: >-
      *outputs = com.microsoft.EPContext(*inputs, embed_mode=int?, ep_cache_context=string?,
      ep_sdk_version=string?, hardware_architecture=string?, main_context=int?, max_size=int?,
      notes=string?, onnx_model_filename=string?, partition_name=string?, source=string?, **_)
  - op: output, mask_index?, embedding_sum? = com.microsoft.EmbedLayerNormalization(input_ids,
        segment_ids?, word_embedding, position_embedding, segment_embedding?, gamma, beta, mask?,
        position_ids?, epsilon=float?, mask_index_type=int?)
  - op: output, gated_value_normed? = com.microsoft.EngramGate(key, query, value, key_norm_scale,
        query_norm_scale, conv_norm_scale?, epsilon=float?)
  - op: com.microsoft.ExpandDims(x, axis)
  - op: com.microsoft.FastGelu(x, bias?)
  - op: com.microsoft.FusedConv(x, w, b?, z?, activation=string?, activation_params=floats?,
        auto_pad=string?, dilations=ints?, group=int?, kernel_shape=ints?, pads=ints?,
        strides=ints?)
  - op: com.microsoft.FusedGemm(a, b, c?, activation=string?, activation_alpha=float?,
        activation_beta=float?, activation_gamma=float?, alpha=float?, beta=float?, transA=int?,
        transB=int?)
  - op: com.microsoft.FusedMatMul(a, b, alpha=float?, transA=int?, transB=int?, transBatchA=int?,
        transBatchB=int?)
  - op: com.microsoft.FusedMatMulActivation(a, b, activation=string, activation_alpha=float?,
        activation_axis=int?, activation_beta=float?, activation_gamma=float?, alpha=float?,
        transA=int?, transB=int?, transBatchA=int?, transBatchB=int?)
  - op: com.microsoft.GatedAdd(x, y, gate, gate_weight?)
  - op: output, final_state?, state_update? = com.microsoft.GatedDeltaNet(query, key?, value?,
        cu_seqlens?, decay?, beta?, initial_state?, a_log?, dt_bias?, capture_count?,
        state_update_active?, beta_activation=string?, chunk_size=int?, gate_activation=string?,
        gate_lower_bound=float?, qk_l2_norm=int?, scale=float?, state_update_capacity=int?,
        update_rule=string?)
  - op: com.microsoft.GatedDeltaNetStateReplay(source_backing, capsule_backing, destination_backing,
        metadata)
  - op: com.microsoft.GatedRMSNorm(x, scale, gate, activation=string?, epsilon=float?)
  - op: com.microsoft.GatedRelativePositionBias(query_layer, query_bias, rel_pos, weight, bias,
        eco_a, token_offset?, num_heads=int)
  - op: com.microsoft.GatherBlockQuantized(data, indices, scales, zero_points?, bits=int?,
        block_size=int?, gather_axis=int?, quantize_axis=int?)
  - op: com.microsoft.GatherND(data, indices)
  - op: com.microsoft.GatherPacked(data, indices, K=int, output_dtype=int?, packed_type=int)
  - op: com.microsoft.Gelu(x)
  - op: com.microsoft.GemmFastGelu(x, w, bias?)
  - op: com.microsoft.GemmFloat8(a, b, c?, scalea?, scaleb?, scaley?, activation=string?,
        alpha=float?, beta=float?, dtype=int?, transA=int?, transB=int?)
  - op: output1, output2 = com.microsoft.GemmaRotaryEmbedding(emb, q, q_rot, k, k_rot)
  - op: com.microsoft.GreedySearch(input_ids, max_length, min_length?, repetition_penalty?,
        vocab_mask?, prefix_vocab_mask?, attention_mask?, decoder=graph,
        decoder_start_token_id=int?, encoder=graph?, eos_token_id=int, init_decoder=graph?,
        model_type=int?, no_repeat_ngram_size=int?, pad_token_id=int, vocab_size=int?)
  - op: com.microsoft.GridSample(x, grid, align_corners=int?, mode=string?, padding_mode=string?)
  - op: com.microsoft.GroupNorm(x, gamma, beta, activation=int, channels_last=int?, epsilon=float?,
        groups=int)
  - op: output, present_key?, present_value?, output_qk? = com.microsoft.GroupQueryAttention(query,
        key?, value?, past_key?, past_value?, seqlens_k, total_sequence_length, cos_cache?,
        sin_cache?, position_ids?, attention_bias?, head_sink?, k_scale?, v_scale?, q_norm_weight?,
        k_norm_weight?, query_seqlens?, causal=int?, do_rotary=int?, k_norm_epsilon=float?,
        k_quant_type=string?, kv_cache_bit_width=int?, kv_num_heads=int, local_window_size=int?,
        num_heads=int, q_norm_epsilon=float?, qk_norm_epsilon=float?, qk_output=int?,
        rotary_interleaved=int?, scale=float?, sliding_window_cache=int?, smooth_softmax=int?,
        softcap=float?, v_quant_type=string?)
  - op: pre_output, post_gate, streams_out? = com.microsoft.HyperConnectionLowRankMix(streams,
        norm_scale, down_weight, up_weight, inject_weight, prev_block_output?, prev_post_gate?,
        epsilon=float?, gate_div=float?, gate_mul=float?, num_branches=int, reduction_scale=float?,
        silu_alpha=float?)
  - op: com.microsoft.HyperConnectionPostMix(streams, block_output, post_mix, stream_mix?,
        num_branches=int?)
  - op: com.microsoft.HyperConnectionPreMix(streams, pre_mix, num_branches=int?,
        reduction_scale=float?)
  - op: com.microsoft.Inverse(x)
  - op: com.microsoft.Irfft(x, normalized=int?, onesided=int?, signal_ndim=int)
  - op: com.microsoft.IsAllFinite(*input, isinf_only=int?, isnan_only=int?)
  - op: output, present_state = com.microsoft.LinearAttention(query, key, value, past_state?,
        decay?, beta?, chunk_size=int?, kv_num_heads=int, q_num_heads=int, scale=float?,
        state_window=int?, update_rule=string?)
  - op: decay, beta? = com.microsoft.LinearAttentionGate(a, dt_bias, decay_scale, b?)
  - op: com.microsoft.LongformerAttention(input, weight, bias, mask, global_weight, global_bias,
        global, num_heads=int, window=int)
  - op: com.microsoft.MRotaryEmbedding(input, position_ids, cos_cache, sin_cache, interleaved=int?,
        is_packed_batching=int?, mrope_layout=int?, mrope_section=ints, num_heads=int?,
        rotary_embedding_dim=int?, scale=float?)
  - op: y, conv_snapshots, ssm_snapshots, xbc?, readout? = com.microsoft.Mamba2Verify(projection,
        conv_state, ssm_state, conv_weight, conv_bias, dt_bias, a_negative, d, norm_weight,
        state_row, d_state=int?, epsilon=float?, head_dim=int?, heads=int, n_groups=int,
        time_step_min=float?)
  - op: com.microsoft.MatMulBlockQuantizedFp4Weight(a, b, weight_scale, weight_scale_2,
        input_scale?, bias?, block_size=int?)
  - op: com.microsoft.MatMulBlockQuantizedFp8Weight(a, b, b_scale, a_scale?, bias?, block_size=int?)
  - op: com.microsoft.MatMulBnb4(a, b, absmax, K=int, N=int, block_size=int, quant_type=int,
        training_mode=int?, transB=int?)
  - op: com.microsoft.MatMulFpQ4(a, b, b_shape, blk_quant_type=int?)
  - op: com.microsoft.MatMulInteger16(a, b)
  - op: com.microsoft.MatMulIntegerToFloat(a, b, a_scale, b_scale, a_zero_point?, b_zero_point?,
        bias?)
  - op: com.microsoft.MatMulNBits(a, b, scales, zero_points?, g_idx?, bias?, K=int, N=int,
        accuracy_level=int?, bits=int?, block_size=int, weight_prepacked=int?)
  - op: y, input_skip_bias_sum? = com.microsoft.MatMulNBitsMlp(a, skip?, norm_scale?, gate_b,
        gate_scales, gate_bias?, up_b, up_scales, up_bias?, K=int, N=int, accuracy_level=int?,
        activation=string, bits=int?, block_size=int, epsilon=float?)
  - op: com.microsoft.MatMulNBitsQLoRA(x, w, scales, lora_a, lora_a_scales, lora_b, lora_b_scales,
        K=int, N=int, accuracy_level=int?, bits=int?, block_size=int?, lora_bits=int?,
        lora_block_size=int?)
  - op: q, k, v, input_skip_bias_sum? = com.microsoft.MatMulNBitsQkv(a, skip?, norm_scale, q_b,
        q_scales, q_bias?, k_b, k_scales, k_bias?, v_b, v_scales, v_bias?, K=int, Nkv=int, Nq=int,
        accuracy_level=int?, bits=int?, block_size=int, epsilon=float?)
  - op: com.microsoft.MatMulPacked(a, b, global_scale?, K=int, N=int, activation_type=string?,
        packed_type=int)
  - op: com.microsoft.MaxpoolWithMask(x, m, auto_pad=string?, kernel_shape=ints?, pads=ints?,
        storage_order=int?, strides=ints?)
  - op: com.microsoft.MoE(input, router_probs, fc1_experts_weights, fc1_experts_bias?,
        fc2_experts_weights, fc2_experts_bias?, fc3_experts_weights?, fc3_experts_bias?,
        activation_alpha=float?, activation_beta=float?, activation_type=string?, k=int?,
        normalize_routing_weights=int?, swiglu_fusion=int?, swiglu_limit=float?,
        swiglu_limit_after_activation=int?, use_sparse_mixer=int?)
  - op: router_probs?, selection_scores?, router_weights? = com.microsoft.MoEGroupRouter(logits,
        expert_bias, projection_weight?, group_topk=int?, n_group=int?, router_sentinel=float?,
        top_k=int, topk_group=int?)
  - op: com.microsoft.MoEPacked(input, router_probs, gate_experts_weights, up_experts_weights?,
        down_experts_weights, router_weights?, activation_type=string?, down_type=int,
        gate_type=int, k=int?, normalize_routing_weights=int?, routed_scaling_factor=float?,
        routing_epsilon=float?, up_type=int?)
  - op: com.microsoft.MulInteger(a, a_zero_point?, b, b_zero_point?)
  - op: output, present_key?, present_value?, qk? = com.microsoft.MultiHeadAttention(query, key?,
        value?, bias?, key_padding_mask?, attention_bias?, past_key?, past_value?,
        past_sequence_length?, cache_indirection?, mask_filter_value=float?, num_heads=int,
        scale=float?, unidirectional=int?)
  - op: com.microsoft.MurmurHash3(x, positive=int?, seed=int?)
  - op: hash_ids, present_ids? = com.microsoft.NGramHashMapping(input_ids, multipliers, vocab_sizes,
        past_ids?, head_offsets?, eos_token_id?, segment_ids?, max_ngram_size=int,
        n_head_per_ngram=int, pad_id=int, reset_on_eos=int?)
  - op: com.microsoft.NGramRepeatBlock(input_ids, scores, ngram_size=int)
  - op: com.microsoft.NhwcConv(x, w, b?, auto_pad=string?, dilations=ints?, group=int?,
        kernel_shape=ints?, pads=ints?, strides=ints?)
    why: Only the CUDA provider has it. The weights have their channels last too.
    means: |
      first = [0, w.rank - 1, *range(1, w.rank - 1)]
      y = Conv(Transpose(x, perm=first), Transpose(w, perm=first), b, auto_pad=auto_pad, group=group,
               dilations=dilations, kernel_shape=kernel_shape, pads=pads, strides=strides)
      Transpose(y, perm=[0, *range(2, w.rank), 1])
  - op: com.microsoft.NhwcFusedConv(x, w, b?, z?, activation=string?, activation_params=floats?,
        auto_pad=string?, dilations=ints?, group=int?, kernel_shape=ints?, pads=ints?,
        strides=ints?)
  - op: com.microsoft.NhwcMaxPool(x, auto_pad=string?, ceil_mode=int?, dilations=ints?,
        kernel_shape=ints, pads=ints?, strides=ints?)
  - op: com.microsoft.PackedAttention(input, weights, bias, token_offset,
        cumulative_sequence_length, attention_bias?, num_heads=int, qkv_hidden_sizes=ints?,
        scale=float?)
  - op: com.microsoft.PackedMultiHeadAttention(query, key?, value?, bias?, token_offset,
        cumulative_sequence_length, attention_bias?, mask_filter_value=float?, num_heads=int,
        scale=float?)
  - op: selected_indices, selected_counts, present_key_state, present_kv_buffer,
        present_gate_buffer?, present_state_lengths, state_update?, indexshare_status?,
        state_status? = com.microsoft.PackedSparseAttentionIndexer(query, key?, query_norm_weight,
        key_norm_weight, cos_cache, sin_cache, cumulative_sequence_lengths, past_sequence_lengths,
        gate?, position_bias?, head_weights?, position_ids?, past_key_state, past_kv_buffer,
        past_gate_buffer?, past_state_lengths, state_update_capture_count?, state_update_active?,
        indexshare_mode?, merged_indices?, merged_counts?, merged_status?, compress_ratio=int,
        epsilon=float?, head_weight_scale=float?, index_topk=int?, indexshare_state_policy=string?,
        max_output_entries=int?, policy_mode=string, scale=float?, state_capacity=int,
        state_update_capacity=int?, token_budget=int?)
  - op: selected_indices, selected_counts, status =
        com.microsoft.PackedSparseAttentionIndexerMerge(base_indices, base_counts, base_row_indices,
        range_starts?, range_ends?, additional_indices?, additional_counts?, max_output_entries=int,
        policy_mode=string)
  - op: com.microsoft.Pad(data, pads, value?, mode=string?)
  - op: output, key_cache_out?, value_cache_out? = com.microsoft.PagedAttention(query, key?, value?,
        key_cache, value_cache?, cumulative_sequence_length, past_seqlens, block_table, cos_cache?,
        sin_cache?, slot_mapping?, head_sink?, q_norm_weight?, k_norm_weight?, k_scale?, v_scale?,
        attention_metadata?, do_rotary=int?, is_causal=int?, k_cache_dtype=string?,
        k_quant_type=string?, kv_cache_layout=string?, kv_num_heads=int, local_window_size=int?,
        num_heads=int, qk_norm_epsilon=float?, rotary_interleaved=int?, rotary_offset=int?,
        scale=float?, softcap=float?, v_cache_dtype=string?, v_head_size=int?, v_quant_type=string?)
  - op: output, present? = com.microsoft.QAttention(input, weight, bias, input_scale, weight_scale,
        mask_index?, input_zero_point?, weight_zero_point?, past?, do_rotary=int?,
        mask_filter_value=float?, num_heads=int, past_present_share_buffer=int?, scale=float?,
        unidirectional=int?)
  - op: layernorm_out, mask_index_out = com.microsoft.QEmbedLayerNormalization(input_ids,
        segment_ids?, word_embedding_quant, position_embedding_quant, segment_embedding?,
        gamma_quant, beta_quant, mask?, word_embedding_scale, position_embedding_scale,
        segment_embedding_scale?, gamma_scale, beta_scale, word_embedding_zero_point,
        position_embedding_zero_point, segment_embedding_zero_point?, gamma_zero_point,
        beta_zero_point, epsilon=float?)
  - op: com.microsoft.QGemm(a, a_scale, a_zero_point, b, b_scale, b_zero_point, c?, y_scale?,
        y_zero_point?, alpha=float?, transA=int?, transB=int?)
  - op: com.microsoft.QLinearAdd(a, a_scale, a_zero_point?, b, b_scale, b_zero_point?, c_scale,
        c_zero_point?)
  - op: com.microsoft.QLinearAveragePool(x, x_scale, x_zero_point?, y_scale, y_zero_point?,
        auto_pad=string?, ceil_mode=int?, channels_last=int?, count_include_pad=int?,
        kernel_shape=ints, pads=ints?, strides=ints?)
  - op: com.microsoft.QLinearConcat(y_scale, y_zero_point, *inputs, axis=int)
  - op: com.microsoft.QLinearConv(x, x_scale, x_zero_point, w, w_scale, w_zero_point, y_scale,
        y_zero_point, b?, auto_pad=string?, channels_last=int?, dilations=ints?, group=int?,
        kernel_shape=ints?, pads=ints?, strides=ints?)
  - op: com.microsoft.QLinearGlobalAveragePool(x, x_scale, x_zero_point, y_scale, y_zero_point,
        channels_last=int?)
  - op: com.microsoft.QLinearLeakyRelu(x, x_scale, x_zero_point?, y_scale, y_zero_point?,
        alpha=float?)
  - op: com.microsoft.QLinearMul(a, a_scale, a_zero_point?, b, b_scale, b_zero_point?, c_scale,
        c_zero_point?)
  - op: com.microsoft.QLinearReduceMean(data, data_scale, data_zero_point?, reduced_scale,
        reduced_zero_point?, axes=ints, keepdims=int)
  - op: com.microsoft.QLinearSigmoid(x, x_scale, x_zero_point?, y_scale, y_zero_point?)
  - op: com.microsoft.QLinearSoftmax(x, x_scale, x_zero_point?, y_scale, y_zero_point, axis=int?,
        opset=int)
  - op: com.microsoft.QLinearWhere(condition, x, x_scale, x_zero_point, y, y_scale, y_zero_point,
        z_scale, z_zero_point)
  - op: com.microsoft.QMoE(input, router_probs, fc1_experts_weights, fc1_scales?, fc1_experts_bias?,
        fc2_experts_weights, fc2_scales?, fc2_experts_bias?, fc3_experts_weights?, fc3_scales?,
        fc3_experts_bias?, fc1_zero_points?, fc2_zero_points?, fc3_zero_points?, router_weights?,
        fc1_global_scale?, fc2_global_scale?, fc1_act_scale?, fc2_act_scale?, fc1_act_block_scale?,
        fc2_act_block_scale?, accuracy_level=int?, activation_alpha=float?, activation_beta=float?,
        activation_type=string?, block_size=int?, expert_weight_bits=int?,
        fc1_expert_weight_bits=int?, fc2_expert_weight_bits=int?, fc3_expert_weight_bits=int?,
        k=int?, normalize_routing_weights=int?, quant_type=string?, swiglu_fusion=int?,
        swiglu_limit=float?, swiglu_limit_after_activation=int?, use_sparse_mixer=int?,
        weights_prepacked=int?)
  - op: com.microsoft.QOrderedAttention(input, scale_input, scale_q_gemm, scale_k_gemm,
        scale_v_gemm, q_weight, k_weight, v_weight, scale_q_weight, scale_k_weight, scale_v_weight,
        q_bias, k_bias, v_bias, scale_qkt_gemm?, scale_qkt_softmax?, scale_values_gemm, mask_index?,
        past?, attention_bias?, num_heads=int, order_input=int, order_output=int, order_weight=int,
        qkv_hidden_sizes=ints?, unidirectional=int?)
  - op: com.microsoft.QOrderedGelu(x, scale_x, scale_y, order_X=int?, order_Y=int?)
  - op: com.microsoft.QOrderedLayerNormalization(x, scale_x, scale, b?, scale_y, axis=int?,
        epsilon=float?, order_X=int?, order_Y=int?, **_)
  - op: com.microsoft.QOrderedLongformerAttention(input, scale_input, weight, scale_weight, bias,
        scale_bias, scale_qkv_gemm, mask, global_weight, scale_global_weight, global_bias,
        scale_global_gemm, global, scale_output, num_heads=int, order_global_weight=int,
        order_input=int, order_output=int, order_weight=int, window=int)
  - op: com.microsoft.QOrderedMatMul(a, scale_a, b, scale_b, scale_y, bias?, c?, scale_c?,
        order_A=int, order_B=int, order_Y=int)
  - op: y, shape, strides = com.microsoft.QuantizeBFP(x, bfp_type=int, block_dim=int?)
  - op: com.microsoft.QuantizeLinear(x, y_scale, y_zero_point?, axis=int?)
  - op: com.microsoft.QuantizeWithOrder(input, scale_input, order_input=int, order_output=int)
  - op: com.microsoft.QuickGelu(x, alpha=float?)
  - op: y, normalized_fp32? = com.microsoft.RMSNormRotary(x, scale, position_ids, cosine, sine,
        prefill_numerics?, epsilon=float?, flatten_batch=int?, input_start=int?, input_width=int?,
        output_fp16=int?, rotary_embedding_dim=int, use_fp32_arithmetic=int?)
  - op: com.microsoft.Range(start, limit, delta?)
  - op: com.microsoft.ReduceSumInteger(data, axes=ints, keepdims=int)
  - op: com.microsoft.RelativePositionBias(bias_table, query_length, key_length,
        is_bidirectional=int?, max_distance=int)
  - op: output, token_offset, cumulated_seq_len, max_seq_len = com.microsoft.RemovePadding(input,
        sequence_token_count)
  - op: com.microsoft.RestorePadding(input, token_offset)
  - op: com.microsoft.Rfft(x, normalized=int?, onesided=int?, signal_ndim=int?)
  - op: com.microsoft.RotaryEmbedding(input, position_ids, cos_cache, sin_cache, interleaved=int?,
        is_packed_batching=int?, num_heads=int?, rotary_embedding_dim=int?, scale=float?)
  - op: router, activated = com.microsoft.RouterGateUpProj(x, w, activation=string?,
        activation_alpha=float?, activation_beta=float?, limit=float?, router_size=int)
  - op: com.microsoft.SampleOp(x)
  - op: sequences, filtered_logits? = com.microsoft.Sampling(input_ids, max_length, min_length?,
        repetition_penalty?, vocab_mask?, prefix_vocab_mask?, attention_mask?, presence_mask?,
        seed?, custom=int?, decoder=graph, decoder_start_token_id=int?, encoder=graph?,
        eos_token_id=int, filter_value=float?, init_decoder=graph?, min_tokens_to_keep=int?,
        model_type=int?, no_repeat_ngram_size=int?, pad_token_id=int, presence_penalty=float?,
        temperature=float?, top_p=float?, vocab_size=int?)
  - op: com.microsoft.ScaledSiLU(x, scale?, alpha=float?)
  - op: y, s? = com.microsoft.SkipGroupNorm(x, gamma, beta, skip, bias?, activation=int,
        channels_last=int?, epsilon=float?, groups=int)
  - op: output, mean?, inv_std_var?, input_skip_bias_sum? =
        com.microsoft.SkipLayerNormalization(input, skip, gamma, beta?, bias?, epsilon=float?)
  - op: output, mean?, inv_std_var?, input_skip_bias_sum? =
        com.microsoft.SkipSimplifiedLayerNormalization(input, skip, gamma, bias?, epsilon=float?)
  - op: >-
      *outputs = com.microsoft.Snpe(*inputs, DLC=string, notes=string?, snpe_version=string?,
      target_device=string?, **_)
  - op: output, present_key, present_value = com.microsoft.SparseAttention(query, key?, value?,
        past_key, past_value, block_row_indices, block_col_indices, total_sequence_length,
        key_total_sequence_lengths, cos_cache?, sin_cache?, do_rotary=int?, kv_num_heads=int,
        num_heads=int, rotary_interleaved=int?, scale=float?, sparse_block_size=int)
  - op: selected_indices, present_key, present_proj_buffer? =
        com.microsoft.SparseAttentionIndexer(query, key?, query_norm_weight, key_norm_weight,
        cos_cache, sin_cache, mask?, past_key, gate?, position_bias?, head_weights?, position_ids?,
        past_sequence_length?, past_proj_buffer?, compress_ratio=int, epsilon=float?,
        head_weight_scale=float?, index_topk=int?, policy_mode=string, scale=float?,
        token_budget=int?)
  - op: output, key_cache_out?, value_cache_out? = com.microsoft.SparsePagedAttention(query, key?,
        value?, key_cache, value_cache, cumulative_sequence_length, past_seqlens, block_table,
        slot_mapping?, selected_indices, selected_counts, auxiliary_key?, auxiliary_value?,
        auxiliary_lengths?, cos_cache?, sin_cache?, head_sink?, q_norm_weight?, k_norm_weight?,
        k_scale?, v_scale?, attention_metadata?, attention_mode=string?,
        auxiliary_cache_layout=string?, auxiliary_kv_shared=int?, do_rotary=int?, is_causal=int?,
        k_quant_type=string?, kv_num_heads=int, local_window_size=int?, num_heads=int,
        qk_norm_epsilon=float?, rotary_interleaved=int?, rotary_offset=int?, scale=float?,
        selected_kv_source=string?, softcap=float?, v_quant_type=string?)
  - op: com.microsoft.SparseToDenseMatMul(a, b, alpha=float?, transA=int?, transB=int?)
  - op: head_c, updated_ctl, updated_ctx_commit = com.microsoft.SpeculativePrefixCommit(next_tokens,
        input_ids, status, ctl, ctx_commit, prefixes, ptrs, head_rows=int?)
  - op: com.microsoft.SwiGLU(gate, up?, activation_alpha=float?, activation_beta=float?,
        limit=float?, round_activation=int?)
  - op: com.microsoft.Tokenizer(x, mark=int, mincharnum=int, pad_value=string, separators=strings?,
        tokenexp=string?)
  - op: com.microsoft.TorchEmbedding(weight, indices, padding_idx?, scale_grad_by_freq?)
  - op: com.microsoft.TransposeMatMul(a, b, alpha=float?, transA=int?, transB=int?)
  - op: com.microsoft.Trilu(x, k?, upper=int?)
  - op: com.microsoft.UnfoldTensor(input, dim=int?, size=int, step=int?)
  - op: y, idx, counts = com.microsoft.Unique(x)
  - op: output, final_state, state_update? = com.microsoft.VarlenCausalConvWithState(input, weight,
        cumulative_sequence_length, bias?, initial_state, capture_count?, kernel_delta?,
        previous_mask?, activation=string?, delta_offset=int?, dilation=int?, group_size=int?,
        state_update_capacity=int?)
  - op: hash_ids, present_ids?, present_segment_ids?, state_update? =
        com.microsoft.VarlenNGramHashMapping(input_ids, multipliers, vocab_sizes,
        cumulative_sequence_length, past_ids?, head_offsets?, eos_token_id?, segment_ids?,
        past_segment_ids?, capture_count?, max_ngram_size=int, n_head_per_ngram=int, pad_id=int,
        reset_on_eos=int?, state_update_capacity=int?)
  - op: sequences, sequences_scores?, scores?, cross_qk?, non_speech_probs? =
        com.microsoft.WhisperBeamSearch(input_ids, max_length, min_length?, num_beams,
        num_return_sequences, length_penalty?, repetition_penalty?, vocab_mask?, prefix_vocab_mask?,
        attention_mask?, decoder_input_ids?, logits_processor?, cross_qk_layer_head?,
        extra_decoding_ids?, temperature?, beginning_timestamp_token_id=int?, decoder=graph,
        decoder_output_cross_qk=int?, decoder_start_token_id=int?, early_stopping=int?,
        encoder=graph?, eos_token_id=int, init_decoder=graph?, model_type=int?,
        no_repeat_ngram_size=int?, no_speech_token_id=int?, no_timestamps_token_id=int?,
        pad_token_id=int, start_of_lm_token_id=int?, transcribe_token_id=int?,
        translate_token_id=int?, vocab_size=int?)
  - op: com.microsoft.WordConvEmbedding(sequence, w, b, c, char_embedding_size=int?,
        conv_window_size=int?, embedding_size=int?)
