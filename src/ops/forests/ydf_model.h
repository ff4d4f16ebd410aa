#pragma once

#include <cstdint>
#include <string_view>

#include "ops/forests/forest.h"
#include "ops/forests/ydf_files.h"
#include "ops/forests/ydf_splits.h"

namespace plateau::core::ydf {

// A model of YDF, compiled. It needs its files no more, and is safe on any thread.
class Model {
 public:
  static constexpr std::string_view kKind = "decision forest";

  // A model `for_leaves` answers as YDF's slow engine does, since that is the one that TensorFlow then takes.
  Model(const Files& files, bool for_leaves, Account account);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  int64_t output_width() const { return names_.size(); }

  // These are the kernels of the inference ops.
  void Predict(KernelContext& c) const;
  void FindLeaves(KernelContext& c) const;

 private:
  // What is done to the sums of the leaves.
  enum class Link : uint8_t { kNone, kClamp, kSigmoid, kSoftmax, kExp, kAnomaly };
  struct Plan;

  static Plan MakePlan(const Files& files, bool for_leaves);
  Model(const Files& files, const Plan& plan, Account account);
  void ApplyLink(std::span<float> sums) const;

  const Account account_;
  Forest forest_;
  Splits splits_;
  ChargedVector<float> initial_sums_;
  Link link_;
  float typical_path_length_;
  Tensor names_;  // Of the outputs.
};

}  // namespace plateau::core::ydf
