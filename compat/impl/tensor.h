#pragma once

#include <atomic>
#include <memory>

#include "compat/impl/entry_points.h"
#include "session/leak_report.h"
#include "tensor/tensor.h"

struct TF_Tensor {
  TF_Tensor() = default;
  TF_Tensor(const TF_Tensor&) = delete;
  TF_Tensor& operator=(const TF_Tensor&) = delete;
  ~TF_Tensor();

  // A result owns its block. An input borrows from `home` or from `foreign`.
  plateau::core::Tensor value;

  // The block that holds this struct and then the elements, so that an input costs one allocation.
  plateau::core::Block* home = nullptr;

  // What the caller asked for beyond the elements.
  size_t spare_bytes = 0;

  struct Foreign;
  std::unique_ptr<Foreign> foreign;

  // Why the tensor cannot be fed. Making one has no status and callers do not expect null, so the run reports it.
  std::unique_ptr<plateau::Error> problem;

  plateau::core::LeakRecord record;

  // Eager handles that borrow its elements. It is freed by the last of them and its owner.
  mutable std::atomic<int> borrowers = 0;
};

namespace plateau::compat {

// Throws the reason why the tensor cannot be used, if there is one.
const Tensor& ValueOf(const TF_Tensor* tensor);

// Keeps the tensor after its owner has deleted it.
std::shared_ptr<TF_Tensor> Borrow(const TF_Tensor* tensor);

// For the caller to delete.
TF_Tensor* WrapResult(Tensor value);

}  // namespace plateau::compat
