#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "ops/attrs.h"
#include "ops/protos/descriptors.h"
#include "ops/run.h"

namespace plateau::core::protos {

// The fields of a message that a node decodes or encodes.
struct ChosenFields {
  ChosenFields(std::string_view file_set, const Account& account) : descriptors(file_set, account) {}

  const Descriptors descriptors;
  const Message* message = nullptr;
  std::vector<const Field*> fields;  // In the order of the node's tensors.
  std::vector<DType> dtypes;
  std::vector<int> by_number;  // Their places.
};

// Gives a kernel its fields. They are found on its first run, which has the model's files and budget. Safe on any
// thread.
class FieldChoice {
 public:
  // `dtypes` names the attribute with the dtype of each field. Unless the descriptors are in a file, all is checked
  // now.
  FieldChoice(const Attrs& attrs, std::string_view dtypes);

  std::shared_ptr<const ChosenFields> Get(const Run& run);

 private:
  std::shared_ptr<const ChosenFields> Choose(const FileAccess* files, const Account& account) const;

  const std::string source_;
  const std::string message_type_;
  const std::vector<std::string> names_;
  const std::vector<DType> dtypes_;
  Mutex mutex_;
  std::shared_ptr<const ChosenFields> chosen_;
};

// Whether the attribute `descriptor_source` is the path of a file.
inline bool NamesDescriptorFile(std::string_view source) {
  return !source.starts_with("local://") && !source.starts_with("bytes://");
}

}  // namespace plateau::core::protos
