// A concatenation or a stack whose embedding lookups write their rows straight into it.
#pragma once

#include <cstdint>
#include <vector>

#include "ops/kernel_context.h"

namespace plateau::core {

// One of the float32 tensors to join.
struct JoinedPart {
  enum class Kind : uint8_t {
    kTensor,    // One input.
    kTable,     // Two inputs: a table, and the numbers of its rows as float32, int32 or int64.
    kVariable,  // The same, with the handle of a variable for the table.
  };

  Kind kind = Kind::kTensor;
  int64_t flattened_width = 0;  // Unless 0, the rows are reshaped to [-1, flattened_width].
};

class JoinedLookups {
 public:
  // `axis` is as in the op: that of a Pack if `stacks`, and otherwise that of a ConcatV2.
  JoinedLookups(std::vector<JoinedPart> parts, int64_t axis, bool stacks)
      : parts_(std::move(parts)), axis_(axis), stacks_(stacks) {}

  // Sets output 0. Returns false, having done nothing, if a part is empty, or a shape or an index does not fit.
  bool TryCompute(KernelContext& c) const;

  size_t Footprint() const { return sizeof(JoinedLookups) + parts_.size() * sizeof(JoinedPart); }

 private:
  class Evaluation;

  std::vector<JoinedPart> parts_;
  int64_t axis_;
  bool stacks_;
};

}  // namespace plateau::core
