// Strings that hold raw numbers, compressed data, JSON or serialised tensors.
#include <algorithm>

#include "base/pace.h"
#include "format/inflater.h"
#include "format/json_example.h"
#include "format/tensor_proto.h"
#include "ops/shape_rules.h"
#include "ops/strings/each_string.h"

namespace plateau::core {
namespace {

// Gives each string a row of `size` bytes, cutting it or padding it with zeros.
void DecodeRows(KernelContext& c, DType dtype, bool little_endian, int64_t size) {
  const auto width = static_cast<int64_t>(ElementSize(dtype));
  if (size % width != 0) throw InvalidArgument("{} bytes are not a whole number of {} values", size, dtype);
  const Tensor& input = c.Input(0);
  Tensor& out = c.Output(0, dtype, input.shape().WithAxisInserted(input.rank(), size / width));
  char* const bytes = reinterpret_cast<char*>(out.mutable_bytes());
  ForEachString(input.Values<String>(), [&](int64_t i, std::string_view text) {
    char* const row = bytes + i * size;
    std::fill(row + text.copy(row, size), row + size, '\0');
  });
  const int64_t number_width = IsComplex(dtype) ? width / 2 : width;
  Pace pace;
  for (size_t i = 0; i < out.byte_size() && !little_endian; i += number_width) {
    pace.Step();
    std::reverse(bytes + i, bytes + i + number_width);
  }
  NormalizeBools(out);
}

DType RawType(const Attrs& attrs) {
  const DType dtype = attrs.Type("out_type");
  if (!IsPlain(dtype) || ElementSize(dtype) == 0) throw InvalidArgument("out_type: expected numbers, got {}", dtype);
  return dtype;
}

Kernel PrepareDecodeRaw(const Attrs& attrs) {
  return [dtype = RawType(attrs), little_endian = attrs.Bool("little_endian")](KernelContext& c) {
    const std::span<const String> strings = c.Input(0).Values<String>();
    const size_t size = strings.empty() ? 0 : strings[0].view().size();
    for (const std::string_view text : strings) {
      if (text.size() != size)
        throw InvalidArgument("bytes: expected strings of one size, got {} and {}", size, text.size());
    }
    DecodeRows(c, dtype, little_endian, static_cast<int64_t>(size));
  };
}

Kernel PrepareDecodePaddedRaw(const Attrs& attrs) {
  return [dtype = RawType(attrs), little_endian = attrs.Bool("little_endian")](KernelContext& c) {
    const int64_t size = c.Index(1, "fixed_length");
    if (size <= 0) throw InvalidArgument("fixed_length: expected a positive size, got {}", size);
    DecodeRows(c, dtype, little_endian, size);
  };
}

Kernel PrepareDecodeCompressed(const Attrs& attrs) {
  return [compression = ParseCompression(attrs.Text("compression_type"))](KernelContext& c) {
    if (compression == Compression::kNone) {
      c.SetOutput(0, c.TakeInput(0));
      return;
    }
    const std::span<char> piece = c.Scratch<char>(32 << 10);
    ChargedString plain(c.account());
    MapStrings(c, [&](std::string_view compressed) -> std::string_view {
      Inflater inflater(compression, c.account());
      plain.clear();
      for (size_t size = 1; size > 0 || !compressed.empty();) {
        CheckDeadline();
        size = inflater.Inflate(compressed, piece);
        plain.append(piece.data(), size);
      }
      if (!inflater.complete()) throw DataLoss("bytes: the compressed data is cut short");
      return plain;
    });
  };
}

void DecodeJsonExamples(KernelContext& c) {
  ChargedString binary(c.account());
  MapStrings(c, [&](std::string_view json) -> std::string_view {
    binary.clear();
    AppendExampleFromJson(json, binary);
    return binary;
  });
}

Kernel PrepareParseTensor(const Attrs& attrs) {
  return [dtype = attrs.Type("out_type")](KernelContext& c) {
    const std::string_view proto = c.Scalar<String>(0, "serialized");
    const TensorHeader header = DecodeTensorHeader(proto);
    if (header.dtype != dtype)
      throw InvalidArgument("serialized: expected a tensor of {}, got {}", dtype, header.dtype);
    DecodeTensorValues(proto, c.Output(0, dtype, DecodeShape(header.shape_proto)));
  };
}

void SerializeTensor(KernelContext& c) {
  EncodeTensor(c.Input(0), [&](size_t size) { return c.Output(0, DType::kString, {}).ResizeString(0, size); });
}

void DecodeRawShape(ShapeContext& c) { c.Set(Inserting(c.DimsOf(0), -1, kUnknown)); }

constexpr OpDef kOps[] = {
    {"DecodeRaw", "bytes: string -> output: out_type; little_endian = true", PrepareDecodeRaw, kPure, DecodeRawShape},
    {"DecodePaddedRaw", "input_bytes: string, fixed_length: int32 -> output: out_type; little_endian = true",
     PrepareDecodePaddedRaw, kPure, DecodeRawShape},
    {"DecodeCompressed", "bytes: string -> output: string; compression_type = ''", PrepareDecodeCompressed, kPure,
     shapes::Like<0>},
    {"DecodeJSONExample", "json_examples: string -> binary_examples: string", Plain<DecodeJsonExamples>, kPure,
     shapes::Like<0>},
    {"ParseTensor", "serialized: string -> output: out_type", PrepareParseTensor},
    {"SerializeTensor", "tensor: T -> serialized: string", Plain<SerializeTensor>, kPure, shapes::Scalars},
};
const OpFamily kFamily("Features", kOps);

}  // namespace
}  // namespace plateau::core
