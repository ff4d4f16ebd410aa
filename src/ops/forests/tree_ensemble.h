#pragma once

#include <cstdint>
#include <string_view>

#include "ops/forests/forest.h"

namespace plateau::core {

// The boosted trees of an Estimator, compiled from TensorFlow's message TreeEnsemble. Safe on any thread.
class TreeEnsemble {
 public:
  static constexpr std::string_view kKind = "ensemble of boosted trees";

  // Damage is INVALID_ARGUMENT.
  TreeEnsemble(std::string_view message, int64_t stamp, Account account);
  TreeEnsemble(const TreeEnsemble&) = delete;
  TreeEnsemble& operator=(const TreeEnsemble&) = delete;

  std::string_view message() const { return message_; }
  int64_t stamp() const { return stamp_; }

  // The kernel of BoostedTreesPredict, whose inputs after the first are the buckets of the features.
  void Predict(KernelContext& c, int64_t width) const;

 private:
  class Rows;
  // One dimension of a feature, or whether that differs from a category.
  struct Source {
    int32_t feature = 0;
    int32_t dimension = 0;
    bool is_categorical = false;
    int32_t category = 0;

    auto operator<=>(const Source&) const = default;
  };
  class Compiler;

  const Account account_;
  const ChargedString message_;
  const int64_t stamp_;
  Forest forest_;
  ChargedVector<std::pair<int32_t, Source>> columns_;
};

}  // namespace plateau::core
