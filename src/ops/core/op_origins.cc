#include "ops/core/op_origins.h"

#include "base/error.h"
#include "base/text.h"

namespace plateau::core {
namespace {

struct Origin {
  std::string_view prefixes;  // Of the names of its ops, with spaces between them.
  std::string_view explanation;
};

constexpr Origin kOrigins[] = {
    {"SimpleML", "it is an op with which TensorFlow Decision Forests (tensorflow-decision-forests) trains"},
    {"Scann>", "it is an op with which ScaNN (scann) builds a searcher. Save what serialize_to_module() gives instead"},
    {"Addons>", "it is a custom op of TensorFlow Addons (tensorflow-addons)"},
    {"IO>", "it is a custom op of TensorFlow I/O (tensorflow-io)"},
    {"TFRA>", "it is a custom op of TensorFlow Recommenders Addons (tensorflow-recommenders-addons)"},
    {"Horovod", "it is a custom op of Horovod (horovod)"},
    {"Tfq", "it is a custom op of TensorFlow Quantum (tensorflow-quantum)"},
    {"DecodeProtoSparse DecodeProtoMap EquiJoin RunLengthBefore", "it is a custom op of struct2tensor"},
    {"EntropyEncode EntropyDecode CreateRangeEncoder CreateRangeDecoder PmfToQuantizedCdf",
     "it is a custom op of TensorFlow Compression (tensorflow-compression)"},
    {"TRTEngineOp", "it is a TensorRT engine, for a GPU. Load the model that it was converted from"},
    {"NeuronOp", "it was compiled for AWS Neuron. Load the model that it was compiled from"},
    {"TPU", "it runs on a TPU. Export the model for the CPU"},
};

}  // namespace

std::string ExplainOrigin(std::string_view op) {
  for (const Origin& origin : kOrigins) {
    for (const std::string_view prefix : SplitText(origin.prefixes, ' ')) {
      if (op.starts_with(prefix)) return std::string(origin.explanation);
    }
  }
  // By convention a library puts its name in front of those of its ops.
  const size_t end = op.find('>');
  return end == std::string_view::npos ? "" : fmt::format("it is a custom op of the library '{}'", op.substr(0, end));
}

}  // namespace plateau::core
