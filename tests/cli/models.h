// Small models in text format.
#pragma once

#include <string_view>

namespace plateau::core {

// A frozen graph: y = -(x * x).
inline constexpr std::string_view kFrozenGraph = R"(
  node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
         attr { key: "shape" value { shape { dim { size: -1 } } } } }
  node { name: "copy" op: "Identity" input: "x" attr { key: "T" value { type: DT_FLOAT } } }
  node { name: "square" op: "Mul" input: "copy" input: "copy" attr { key: "T" value { type: DT_FLOAT } } }
  node { name: "y" op: "Neg" input: "square" attr { key: "T" value { type: DT_FLOAT } } }
  versions { producer: 1000 }
)";

// A frozen graph: y = -(x * x), where a function within a function squares in bfloat16.
inline constexpr std::string_view kMixedPrecisionGraph = R"(
  node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
         attr { key: "shape" value { shape { dim { size: -1 } } } } }
  node { name: "y" op: "PartitionedCall" input: "x" attr { key: "f" value { func { name: "outer" } } }
         attr { key: "Tin" value { list { type: DT_FLOAT } } } attr { key: "Tout" value { list { type: DT_FLOAT } } } }
  library {
    function {
      signature { name: "outer" input_arg { name: "a" type: DT_FLOAT } output_arg { name: "b" type: DT_FLOAT } }
      node_def { name: "negate" op: "Neg" input: "call:d:0" attr { key: "T" value { type: DT_FLOAT } } }
      node_def { name: "call" op: "inner" input: "a" }
      ret { key: "b" value: "negate:y:0" } }
    function {
      signature { name: "inner" input_arg { name: "c" type: DT_FLOAT } output_arg { name: "d" type: DT_FLOAT } }
      node_def { name: "narrow" op: "Cast" input: "c"
                 attr { key: "SrcT" value { type: DT_FLOAT } } attr { key: "DstT" value { type: DT_BFLOAT16 } } }
      node_def { name: "square" op: "Square" input: "narrow:y:0" attr { key: "T" value { type: DT_BFLOAT16 } } }
      node_def { name: "widen" op: "Cast" input: "square:y:0"
                 attr { key: "SrcT" value { type: DT_BFLOAT16 } } attr { key: "DstT" value { type: DT_FLOAT } } }
      ret { key: "d" value: "widen:y:0" } } }
  versions { producer: 1000 }
)";

// A frozen graph with a loop of TensorFlow 1, which squares x while that is below 4, and then negates it.
inline constexpr std::string_view kLoopGraph = R"(
  node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
         attr { key: "shape" value { shape {} } } }
  node { name: "enter" op: "Enter" input: "x" attr { key: "T" value { type: DT_FLOAT } }
         attr { key: "frame_name" value { s: "loop" } } }
  node { name: "merge" op: "Merge" input: "enter" input: "next" attr { key: "T" value { type: DT_FLOAT } }
         attr { key: "N" value { i: 2 } } }
  node { name: "four" op: "Const" input: "^merge" attr { key: "dtype" value { type: DT_FLOAT } }
         attr { key: "value" value { tensor { dtype: DT_FLOAT tensor_shape {} float_val: 4 } } } }
  node { name: "less" op: "Less" input: "merge" input: "four" attr { key: "T" value { type: DT_FLOAT } } }
  node { name: "condition" op: "LoopCond" input: "less" }
  node { name: "switch" op: "Switch" input: "merge" input: "condition" attr { key: "T" value { type: DT_FLOAT } } }
  node { name: "square" op: "Square" input: "switch:1" attr { key: "T" value { type: DT_FLOAT } } }
  node { name: "next" op: "NextIteration" input: "square" attr { key: "T" value { type: DT_FLOAT } } }
  node { name: "exit" op: "Exit" input: "switch" attr { key: "T" value { type: DT_FLOAT } } }
  node { name: "y" op: "Neg" input: "exit" attr { key: "T" value { type: DT_FLOAT } } }
  versions { producer: 1000 }
)";

// A frozen graph that passes on a float8.
inline constexpr std::string_view kFloat8Graph = R"(
  node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT8_E4M3FN } }
         attr { key: "shape" value { shape { dim { size: -1 } } } } }
  node { name: "y" op: "Identity" input: "x" attr { key: "T" value { type: DT_FLOAT8_E4M3FN } } }
)";

// Of its two signatures, one needs ops that do not exist.
inline constexpr std::string_view kPartlyRunnableModel = R"(meta_graphs {
  meta_info_def { tags: "custom" }
  graph_def {
    node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
    node { name: "y" op: "Neg" input: "x" attr { key: "T" value { type: DT_FLOAT } } }
    node { name: "a" op: "Frobnicate" input: "x" }
    node { name: "b" op: "Transmogrify" input: "a" }
    node { name: "init" op: "WarmUpTheFlux" }
  }
  signature_def { key: "it's fine" value {
    inputs { key: "a b/c:0" value { name: "x:0" dtype: DT_INT32 } }
    outputs { key: "y" value { name: "y:0" dtype: DT_FLOAT } } } }
  signature_def { key: "exotic" value {
    inputs { key: "x" value { name: "x:0" dtype: DT_FLOAT } }
    outputs { key: "b" value { name: "b:0" dtype: DT_FLOAT } } } }
  # more
})";

// Takes tf.Examples with an int64 "age", which defaults to -1, and any number of string "tags".
inline constexpr std::string_view kExampleModel = R"(meta_graphs {
  meta_info_def { tags: "serve" }
  graph_def {
    node { name: "in" op: "Placeholder" attr { key: "dtype" value { type: DT_STRING } } }
    node { name: "examples" op: "Identity" input: "in" attr { key: "T" value { type: DT_STRING } } }
    node { name: "names" op: "Const" attr { key: "dtype" value { type: DT_STRING } }
           attr { key: "value" value { tensor { dtype: DT_STRING tensor_shape { dim { size: 0 } } } } } }
    node { name: "tags" op: "Const" attr { key: "dtype" value { type: DT_STRING } }
           attr { key: "value" value { tensor { dtype: DT_STRING tensor_shape {} string_val: "tags" } } } }
    node { name: "age" op: "Const" attr { key: "dtype" value { type: DT_STRING } }
           attr { key: "value" value { tensor { dtype: DT_STRING tensor_shape {} string_val: "age" } } } }
    node { name: "default" op: "Const" attr { key: "dtype" value { type: DT_INT64 } }
           attr { key: "value" value { tensor { dtype: DT_INT64 tensor_shape {} int64_val: -1 } } } }
    node { name: "parse" op: "ParseExample" input: "examples" input: "names" input: "tags" input: "age" input: "default"
           attr { key: "Nsparse" value { i: 1 } } attr { key: "sparse_types" value { list { type: DT_STRING } } }
           attr { key: "Ndense" value { i: 1 } } attr { key: "Tdense" value { list { type: DT_INT64 } } }
           attr { key: "dense_shapes" value { list { shape {} } } } }
  }
  signature_def { key: "serving_default" value {
    inputs { key: "inputs" value { name: "in:0" dtype: DT_STRING tensor_shape { dim { size: -1 } } } }
    outputs { key: "age" value { name: "parse:3" dtype: DT_INT64 tensor_shape { dim { size: -1 } } } }
    outputs { key: "tags" value { name: "parse:1" dtype: DT_STRING tensor_shape { dim { size: 2 } } } } } }
})";

// Multiplies a sparse input by a matrix of 200 rows.
inline constexpr std::string_view kSparseModel = R"(meta_graphs {
  meta_info_def { tags: "serve" }
  graph_def {
    node { name: "indices" op: "Placeholder" attr { key: "dtype" value { type: DT_INT64 } } }
    node { name: "values" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
    node { name: "shape" op: "Placeholder" attr { key: "dtype" value { type: DT_INT64 } } }
    node { name: "w" op: "Const" attr { key: "dtype" value { type: DT_FLOAT } } attr { key: "value" value {
           tensor { dtype: DT_FLOAT tensor_shape { dim { size: 200 } dim { size: 6 } } float_val: 1 } } } }
    node { name: "y" op: "SparseTensorDenseMatMul" input: "indices" input: "values" input: "shape" input: "w"
           attr { key: "T" value { type: DT_FLOAT } } }
  }
  signature_def { key: "serving_default" value {
    inputs { key: "x" value { dtype: DT_FLOAT coo_sparse {
             indices_tensor_name: "indices:0" values_tensor_name: "values:0" dense_shape_tensor_name: "shape:0" } } }
    outputs { key: "y" value { name: "y:0" dtype: DT_FLOAT } } } }
})";

}  // namespace plateau::core
