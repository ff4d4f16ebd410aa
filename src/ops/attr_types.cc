#include "ops/attr_types.h"

#include <algorithm>
#include <map>

#include "base/text.h"

namespace plateau::core {
namespace {

// The attributes whose type the signature does not show, by its default or by an argument that counts on it. A name
// stands for that attribute of every op, but for those that are listed as "Op.name".
struct Listing {
  std::string_view type;
  std::string_view attrs;
};

constexpr Listing kListings[] = {
    {"bool",
     "batched_input binary_output hashed_output preserve_short_sequences scale_after_normalization unique "
     "use_log_space use_start_and_end_states use_unknown_token use_viterbi"},
    {"float", "variance_epsilon"},
    {"func",
     "body cond dataset_factory else_branch f finalize_func init_func key_func next_func predicate reader_func "
     "reduce_func shard_func then_branch window_size_func"},
    {"int",
     "axis batch_timeout_micros beam_width bits_per_char block_size component_index concat_dim dense_output_dim "
     "external_state_policy "
     "hash_key input_ragged_rank k key_index limit logits_dimension max_batch_size max_bytes_per_word num_args "
     "num_batch_threads num_buckets num_elements_per_branch num_experiments num_sampled num_threads num_true pad_width "
     "quantization_max_val quantization_min_val range_max replacement_char send_device_incarnation seq_dim stride "
     "input_quantization_max_val input_quantization_min_val lhs_quantization_max_val lhs_quantization_min_val "
     "output_quantization_max_val output_quantization_min_val rhs_quantization_max_val rhs_quantization_min_val "
     "value_index version width window_size word_length"},
    {"list(float)", "boundaries pooling_ratio"},
    {"list(func)", "branches function_list"},
    {"list(int)",
     "allowed_batch_sizes dilations explicit_paddings key ksize ksizes low_priority_allowed_batch_sizes ngram_widths "
     "explicit_padding lhs_dilation rhs_dilation window_strides "
     "other_arguments_lengths rates select_cols squeeze_dims strides unspecified_dims"},
    {"list(shape)", "Sout context_dense_shapes dense_shapes feature_list_dense_shapes output_shapes shapes"},
    {"list(string)",
     "allowed_devices context_dense_keys context_sparse_keys debug_urls dense_keys device_names dim_args_spec "
     "disabled_checks field_names "
     "feature_list_dense_keys feature_list_dense_missing_assumed_empty feature_list_sparse_keys fused_ops op_names "
     "optimization_configs platforms ragged_keys row_partition_types sparse_keys "
     "SimpleMLLoadModelFromPathWithHandle.output_types"},
    {"list(type)",
     "OUT_TYPE TArgs Targuments Tcaptured Tcomponents Tcontext_dense Tdense Tfinalize_func_args "
     "Tfinalize_func_other_arguments Tin "
     "Tinit_func_args Tinit_func_other_arguments Tinput_types Tkey_func_other_arguments Tnext_func_args Tout "
     "Toutput_types Treader_func_args Treduce_func_other_arguments Tshard_func_args Tstate "
     "Twindow_size_func_other_arguments component_types context_ragged_split_types context_ragged_value_types "
     "context_sparse_types "
     "dense_types dtypes feature_list_dense_types feature_list_ragged_split_types feature_list_ragged_value_types "
     "feature_list_sparse_types output_types ragged_split_types ragged_splits_types ragged_value_types "
     "ragged_values_types sparse_types sparse_values_types Assert.T For.T IdentityN.T Print.U Save.T SaveSlices.T "
     "StatelessWhile.T StringFormat.T While.T"},
    {"shape", "shape"},
    {"string",
     "container display_name equation frame_name input_encoding input_order interpolation left_pad message "
     "message_type mode "
     "model_identifier module normalization_form output_encoding padding pattern recv_device rewrite right_pad "
     "send_device separator serialized_options set_operation shared_name source string_separator suffix_indicator "
     "tensor_name token unknown_token var_name"},
    {"tensor", "value"},
    {"type",
     "dtype elem_type element_dtype internal_type key_dtype value_dtype BatchMatMulV3.Tout ConstrainedSequence.Tin "
     "LookupTableFind.Tin LookupTableFind.Tout LookupTableFindV2.Tin LookupTableFindV2.Tout LookupTableImport.Tin "
     "LookupTableImport.Tout LookupTableImportV2.Tin LookupTableImportV2.Tout LookupTableInsert.Tin "
     "LookupTableInsert.Tout LookupTableInsertV2.Tin LookupTableInsertV2.Tout LookupTableRemoveV2.Tin "
     "UniformQuantizedConvolution.Tin UniformQuantizedConvolution.Tout UniformQuantizedDot.Tin "
     "UniformQuantizedDot.Tout UniformRequantize.Tin UniformRequantize.Tout UniformQuantizedConvolutionHybrid.Tout "
     "UniformQuantizedDotHybrid.Tout "
     "RandomUniformInt.Tout UniformDequantize.Tin UniformDequantize.Tout UniformQuantize.Tin UniformQuantize.Tout"},
};

std::string_view ListedType(std::string_view op, std::string_view attr) {
  static const auto& types = *[] {
    auto* listed = new std::map<std::string_view, std::string_view, std::less<>>;
    for (const Listing& listing : kListings) {
      for (const std::string_view name : SplitText(listing.attrs, ' ')) listed->emplace(name, listing.type);
    }
    return listed;
  }();
  auto found = types.find(fmt::format("{}.{}", op, attr));
  if (found == types.end()) found = types.find(attr);
  return found == types.end() ? "" : found->second;
}

}  // namespace

std::string_view AttrTypeOf(const AttrValue& value) {
  // In the order of the variant.
  constexpr std::string_view kTypes[] = {"",           "int",         "float",        "bool",       "string",
                                         "type",       "shape",       "tensor",       "func",       "",
                                         "",           "list(int)",   "list(float)",  "list(bool)", "list(string)",
                                         "list(type)", "list(shape)", "list(tensor)", "list(func)"};
  static_assert(std::size(kTypes) == std::variant_size_v<AttrValue>);
  return kTypes[value.index()];
}

std::string_view AttrTypeOf(const Op& op, std::string_view attr) {
  if (!op.parsed.Declares(attr)) return "";
  if (const AttrValue* given = op.parsed.defaults().Find(attr); given != nullptr && !AttrTypeOf(*given).empty())
    return AttrTypeOf(*given);
  const auto is_mentioned = [&](auto part) {
    return std::ranges::count(op.parsed.inputs(), attr, part) + std::ranges::count(op.parsed.outputs(), attr, part) > 0;
  };
  if (is_mentioned(&OpSignature::Argument::count_attr)) return "int";
  const std::string_view listed = ListedType(op.name, attr);
  return is_mentioned(&OpSignature::Argument::type_attr) && listed != "list(type)" ? "type" : listed;
}

bool IsStatefulInTensorFlow(const Op& op) {
  return op.Has(kStateful) && !op.name.starts_with("Stateless") && !op.name.starts_with("Placeholder") &&
         op.name != "PartitionedCall";
}

bool CallsFunctions(const Op& op) {
  return std::ranges::any_of(op.parsed.attr_names(), [&](std::string_view name) {
    return AttrTypeOf(op, name).find("func") != std::string_view::npos;
  });
}

bool IsList(const Op& op, const OpSignature::Argument& argument) {
  return !argument.count_attr.empty() || AttrTypeOf(op, argument.type_attr) == "list(type)";
}

}  // namespace plateau::core
