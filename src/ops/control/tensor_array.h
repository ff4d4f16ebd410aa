#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/mutex.h"
#include "memory/charged_containers.h"
#include "ops/control/element_shape.h"
#include "ops/control/holder.h"

namespace plateau::core {

// TensorFlow 1's array, each of whose elements is written once. It belongs to its handles, so nothing is left of it
// when they are gone. Safe on any thread.
class TensorArray final : public Holder {
 public:
  static constexpr std::string_view kKind = "tensor array";

  struct Options {
    DType dtype = DType::kInvalid;
    ElementShape element_shape;
    bool grows = false;
    bool clears_after_read = false;
    bool has_identical_shapes = false;
    int order = 0;  // Above 0 it holds gradients, and writes to one element add up.
  };

  TensorArray(const Account& account, const Options& options, int64_t size);

  std::string_view kind() const override { return kKind; }
  bool is_shared_state() const override { return true; }
  void Close() override;  // Any later use is INVALID_ARGUMENT.

  void RequireDType(DType dtype) const;
  int64_t size() const;
  bool grows() const;
  void MergeElementShape(const ElementShape& shape);

  // An element that has not been written reads as zeros.
  Tensor Read(Workspace& workspace, int64_t index);
  // `value` owns its elements.
  void Write(Workspace& workspace, int64_t index, Tensor value);

  // The array for the gradients that `source` computes, made on first use. Its elements have `prefix` before the
  // shapes of this one's, which no longer grows.
  std::shared_ptr<TensorArray> Gradient(const std::string& source, const Shape& prefix);

 private:
  struct Element {
    Tensor value;
    Shape shape;
    bool has_shape = false;
    bool written = false;
    bool read = false;
  };

  std::unique_lock<Mutex> LockOpen() const;
  Element& ElementLocked(int64_t index);

  const Charge charge_;
  mutable Mutex mutex_;
  Options options_;
  bool closed_ = false;
  ChargedVector<Element> elements_;
  std::map<std::string, std::shared_ptr<TensorArray>> gradients_;
};

}  // namespace plateau::core
