#pragma once

#include <memory>
#include <vector>

#include "base/mutex.h"
#include "base/per_cpu.h"
#include "exec/derived_store.h"
#include "exec/step_label.h"
#include "ops/kernel.h"
#include "resource/variable.h"

namespace plateau::core {

// The part of a program that depends only on weights: handles, large constants, packed matrices, batch-norm scales.
//
// It is computed once, and again only after a write to a variable that it read, so a plan never goes stale. Its
// values are shared with other plans that compute the same. Safe on any thread.
class Prelude final : public VariableWatcher, public std::enable_shared_from_this<Prelude> {
 public:
  // An output of an earlier node.
  struct Source {
    uint32_t node;
    uint32_t output;
  };

  struct Node {
    StepLabel label;
    Recipe recipe;  // Of the op and its attributes, or of the constant.
    Kernel kernel;  // Empty for a constant.
    Tensor constant;
    std::vector<Source> inputs;
    uint32_t output_count = 1;
    bool reads_variable = false;  // The one at input 0.
  };

  struct Values {
    std::vector<Tensor> tensors;  // One for each export.
    std::vector<std::shared_ptr<const Tensor>> shares;
  };

  Prelude(std::vector<Node> nodes, std::vector<Source> exports, DerivedStore& store)
      : nodes_(std::move(nodes)), exports_(std::move(exports)), store_(store) {}

  // The present values. A later write to a variable does not change them.
  std::shared_ptr<Values> Pin(Run& run);

  void Invalidate() noexcept override;

 private:
  class Evaluation;

  // A copy of `values_` with a count of its own, so that callers on different CPUs write no line in common.
  struct LocalPin {
    Mutex mutex;  // Taken after `mutex_`.
    std::shared_ptr<Values> values;
  };

  std::shared_ptr<Values> Evaluate(Run& run, uint64_t invalidations);

  const std::vector<Node> nodes_;
  const std::vector<Source> exports_;
  DerivedStore& store_;

  Mutex mutex_;
  std::shared_ptr<Values> values_;
  std::shared_ptr<Values> unfinished_;
  uint64_t invalidations_ = 0;
  PerCpu<LocalPin> local_pins_;
};

}  // namespace plateau::core
