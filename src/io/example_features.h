// Writes the serialised tf.Examples that some signatures take.
#pragma once

#include <string>
#include <string_view>

#include "io/value_list.h"

namespace plateau::core {

class ExampleWriter {
 public:
  // `values` are float32, int64 or string.
  void Add(std::string_view name, const ValueList& values);
  // The Example of the features added since the last call.
  std::string Finish();

 private:
  std::string features_;
};

}  // namespace plateau::core
