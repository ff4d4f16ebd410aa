#pragma once

#include <string>
#include <vector>

#include "base/error.h"

namespace plateau::core {

// Something that a graph needs and Plateau lacks.
struct Gap {
  std::string ToString() const { return fmt::format("{}: {} (node '{}')", op, reason, node); }

  std::string op;
  std::string reason;
  std::string node;  // The first that needs it.
};

// UNIMPLEMENTED, with a line of its message for each gap.
class Unsupported : public Error {
 public:
  explicit Unsupported(std::vector<Gap> gaps) : Error(Code::kUnimplemented, Lines(gaps)), gaps_(std::move(gaps)) {}

  const std::vector<Gap>& gaps() const { return gaps_; }

 private:
  static std::string Lines(const std::vector<Gap>& gaps) {
    std::string lines;
    for (const Gap& gap : gaps) lines.append(lines.empty() ? "" : "\n").append(gap.ToString());
    return lines;
  }

  std::vector<Gap> gaps_;
};

}  // namespace plateau::core
