// Writes the serialised tf.Examples that some signatures take.
#pragma once

#include <string_view>

#include "io/value_list.h"

namespace plateau::core {

class ExampleWriter {
 public:
  // The account must outlive the writer.
  explicit ExampleWriter(const Account& account) : features_(account) {}

  // `values` are float32, int64 or string.
  void Add(std::string_view name, const ValueList& values);
  // Appends the Example of the features added since the last call.
  void Finish(ValueList& examples);

 private:
  ChargedString features_;
};

}  // namespace plateau::core
