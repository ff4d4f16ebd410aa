// Whether a signature can run, and if not, everything that stands in its way.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"

namespace plateau::core {

struct Obstacle {
  enum class Kind {
    kFile,   // A file of the model is missing, damaged or out of bounds.
    kOp,     // Plateau lacks an op, or one of its attributes or dtypes.
    kGraph,  // The graph is not valid, or needs a placeholder or a file that nothing gives it.
    kState,  // Nothing has given a variable or a table its contents.
  };

  Kind kind;
  Code code;
  std::string explanation;  // One line: what is wrong, and the way out where one is known.
};

struct Verdict {
  bool runs() const { return obstacles.empty(); }
  // The first obstacle of this kind, as an error.
  std::optional<Error> Find(Obstacle::Kind kind) const;
  // With the code of the first obstacle, and a line for each. Nothing if there are none.
  std::optional<Error> ToError() const;

  std::vector<Obstacle> obstacles;
};

}  // namespace plateau::core
