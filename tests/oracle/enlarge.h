#pragma once

#include <string>
#include <vector>

#include "tensor/tensor.h"
#include "tests/oracle/recording.h"

namespace plateau::core::oracle {

// One way to make the feeds of a run larger. It knows nothing of the op, which may well refuse the result.
struct Enlargement {
  enum class Kind {
    kAxes,           // Each axis of this length grows, by repeating its entries.
    kAxesAndValues,  // Integers grow with it too, as sizes and indices of that axis would.
    kSizes,          // The integers of this feed grow.
    kTexts,          // Each string is repeated.
  };

  static std::vector<Enlargement> AllFor(const RecordedRun& run);

  // The factor that gives the largest feed about this many elements or characters.
  int64_t FactorFor(const RecordedRun& run, int64_t size) const;
  std::vector<Tensor> Apply(const RecordedRun& run, int64_t factor) const;
  std::string ToString() const;

  Kind kind;
  int64_t which;
};

}  // namespace plateau::core::oracle
