// Python's values as tensors. They convert as those of a file or a request do: see io/value_list.h.
#pragma once

#include "base/callback.h"
#include "io/value_list.h"
#include "python/native/bridge.h"

namespace plateau::python {

const Account& InputAccount();

// The tensors of one run, and the arrays that they borrow from.
class Inputs {
 public:
  explicit Inputs(size_t count) : tensors_(count), lenders_(count) {}

  // An empty list takes the dimensions that it cannot show from `declared`.
  void Set(size_t index, std::string_view key, PyObject* value, DType dtype, const PartialShape& declared);

  std::span<const Tensor> tensors() const { return tensors_; }

 private:
  std::vector<Tensor> tensors_;
  std::vector<Ref> lenders_;
};

// Appends the elements of a scalar, an array or nested lists, and gives their shape.
Shape AppendElements(PyObject* value, ValueList& elements);

// Puts `subject` in front of whatever `convert` finds wrong with a value.
void Blame(Callback<std::string()> subject, Callback<void()> convert);

}  // namespace plateau::python
