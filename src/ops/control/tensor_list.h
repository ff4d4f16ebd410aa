#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "base/pace.h"
#include "memory/charged_containers.h"
#include "ops/control/element_shape.h"
#include "ops/control/holder.h"

namespace plateau::core {

// Tensors of one dtype, as an element of a variant tensor. Only a sole owner changes it: see "copy_on_write.h".
// An item without a value has not been set, and reads as zeros.
class TensorList final : public Holder {
 public:
  static constexpr std::string_view kKind = "tensor list";
  static constexpr int64_t kNoLimit = -1;

  TensorList(const Account& account, DType dtype, const ElementShape& element_shape, int64_t limit = kNoLimit)
      : charge_(account, sizeof(TensorList)),
        dtype_(dtype),
        element_shape_(element_shape),
        limit_(limit),
        items_(charge_.account()) {}
  TensorList(const Account& account, const TensorList& other)
      : TensorList(account, other.dtype_, other.element_shape_, other.limit_) {
    Extend(other);
  }

  std::string_view kind() const override { return kKind; }

  DType dtype() const { return dtype_; }
  const ElementShape& element_shape() const { return element_shape_; }
  int64_t size() const { return std::ssize(items_); }
  std::span<const Tensor> items() const { return items_; }
  const Tensor& at(int64_t index) const { return items_[Checked(index)]; }

  // Items own their elements and have the list's dtype.
  void Set(int64_t index, Tensor item) {
    Admit(item);
    items_[Checked(index)] = std::move(item);
  }
  void Push(Tensor item) {
    if (limit_ != kNoLimit && size() >= limit_) throw InvalidArgument("the list is full, with {} elements", size());
    Resize(size() + 1);
    Set(size() - 1, std::move(item));
  }
  void Extend(const TensorList& other) {
    for (const Tensor& item : Paced(other.items_)) Admit(item);
    items_.insert(items_.end(), other.items_.begin(), other.items_.end());
  }
  void Resize(int64_t size) {
    if (size < 0 || size > INT32_MAX) throw InvalidArgument("a list cannot have {} elements", size);
    if (size > 2 * items_.capacity()) items_.reserve(size);
    for (; this->size() + kWorkBetweenChecks < size; CheckDeadline()) items_.resize(items_.size() + kWorkBetweenChecks);
    items_.resize(size);
  }
  // Unsets every item, and leaves its memory to the workspace.
  void Recycle(Workspace& workspace) {
    for (Tensor& item : items_) item.Recycle(workspace);
  }

 private:
  int64_t Checked(int64_t index) const {
    if (index < 0 || index >= size())
      throw InvalidArgument("index: expected a value in [0, {}), got {}", size(), index);
    return index;
  }

  const Charge charge_;
  const DType dtype_;
  const ElementShape element_shape_;
  const int64_t limit_;
  ChargedVector<Tensor> items_;
};

// Tensor::Recycle, which for the last holder of a list also leaves the items to the workspace. A recurrent layer's next
// run will want the same blocks.
void RecycleWithItems(Tensor& variant, Workspace& workspace) noexcept;

}  // namespace plateau::core
