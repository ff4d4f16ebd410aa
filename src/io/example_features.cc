#include "io/example_features.h"

#include "format/proto_writer.h"
#include "io/element.h"

namespace plateau::core {
namespace {

// Field numbers in example.proto and feature.proto.
constexpr int kFeatures = 1, kFeatureEntry = 1, kEntryKey = 1, kEntryValue = 2;
constexpr int kBytesList = 1, kFloatList = 2, kInt64List = 3, kListValue = 1;

size_t FieldSize(size_t payload) { return 1 + VarintSize(payload) + payload; }

void PutNumber(ChargedString& out, uint64_t value) {
  char bytes[kMaxVarintSize];
  out.append(bytes, PutVarint(bytes, value) - bytes);
}

ChargedString& StartField(ChargedString& out, int number, size_t payload) {
  PutNumber(out, number << 3 | static_cast<int>(WireType::kBytes));
  PutNumber(out, payload);
  return out;
}

// Of the packed numbers, or of all the strings' fields.
size_t PayloadSize(const ValueList& values) {
  if (values.dtype() == DType::kFloat32) return values.byte_size();
  size_t size = 0;
  for (int64_t i = 0; i < values.size(); ++i) {
    size += values.dtype() == DType::kString ? FieldSize(values.StringAt(i).size())
                                             : VarintSize(LoadElement<int64_t>(values.bytes(), i));
  }
  return size;
}

}  // namespace

// The sizes come first, so that each value is written once, into charged memory.
void ExampleWriter::Add(std::string_view name, const ValueList& values) {
  const DType dtype = values.dtype();
  const size_t payload = PayloadSize(values);
  const bool is_packed = dtype != DType::kString && payload > 0;
  const size_t list = is_packed ? FieldSize(payload) : payload;
  StartField(features_, kFeatureEntry, FieldSize(name.size()) + FieldSize(FieldSize(list)));
  StartField(features_, kEntryKey, name.size()) += name;
  StartField(features_, kEntryValue, FieldSize(list));
  StartField(features_,
             dtype == DType::kString    ? kBytesList
             : dtype == DType::kFloat32 ? kFloatList
                                        : kInt64List,
             list);
  if (is_packed) StartField(features_, kListValue, payload);
  if (dtype == DType::kFloat32) features_.append(reinterpret_cast<const char*>(values.bytes()), payload);
  for (int64_t i = 0; dtype != DType::kFloat32 && i < values.size(); ++i) {
    if (dtype == DType::kString) {
      StartField(features_, kListValue, values.StringAt(i).size()) += values.StringAt(i);
    } else {
      PutNumber(features_, LoadElement<int64_t>(values.bytes(), i));
    }
  }
}

void ExampleWriter::Finish(ValueList& examples) {
  ChargedString head(features_.get_allocator());
  examples.AppendText(features_.insert(0, StartField(head, kFeatures, features_.size())));
  features_.clear();
}

}  // namespace plateau::core
