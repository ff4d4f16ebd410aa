#include "io/example_features.h"

#include <protozero/pbf_writer.hpp>

#include "io/element.h"

namespace plateau::core {
namespace {

// Field numbers in example.proto and feature.proto.
constexpr int kFeatures = 1, kFeatureEntry = 1, kEntryKey = 1, kEntryValue = 2;
constexpr int kBytesList = 1, kFloatList = 2, kInt64List = 3, kListValue = 1;

}  // namespace

void ExampleWriter::Add(std::string_view name, const ValueList& values) {
  const DType dtype = values.dtype();
  std::string list;
  protozero::pbf_writer list_writer(list);
  if (dtype == DType::kString) {
    for (int64_t i = 0; i < values.size(); ++i) {
      list_writer.add_bytes(kListValue, values.StringAt(i).data(), values.StringAt(i).size());
    }
  } else if (dtype == DType::kFloat32) {
    protozero::packed_field_float packed(list_writer, kListValue);
    for (int64_t i = 0; i < values.size(); ++i) packed.add_element(LoadElement<float>(values.bytes(), i));
  } else {
    protozero::packed_field_int64 packed(list_writer, kListValue);
    for (int64_t i = 0; i < values.size(); ++i) packed.add_element(LoadElement<int64_t>(values.bytes(), i));
  }
  protozero::pbf_writer features(features_);
  protozero::pbf_writer entry(features, kFeatureEntry);
  entry.add_string(kEntryKey, name.data(), name.size());
  protozero::pbf_writer(entry, kEntryValue)
      .add_message(dtype == DType::kString    ? kBytesList
                   : dtype == DType::kFloat32 ? kFloatList
                                              : kInt64List,
                   list);
}

std::string ExampleWriter::Finish() {
  std::string example;
  protozero::pbf_writer(example).add_message(kFeatures, features_);
  features_.clear();
  return example;
}

}  // namespace plateau::core
