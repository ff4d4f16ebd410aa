#pragma once

#include <memory>
#include <span>
#include <utility>

#include "tensor/tensor.h"

namespace plateau::core::eager {

struct Record;

// A tensor that never changes, and the record of what made it if a tape was recording. Safe to read on any thread.
class Value {
 public:
  Value() = default;
  explicit Value(Tensor tensor, std::shared_ptr<Record> origin = nullptr)
      : tensor_(std::move(tensor)), origin_(std::move(origin)) {}
  Value(const Value&) = default;
  Value(Value&&) noexcept = default;
  Value& operator=(Value other) noexcept {
    std::swap(tensor_, other.tensor_);
    std::swap(origin_, other.origin_);
    return *this;
  }
  ~Value();

  const Tensor& tensor() const { return tensor_; }
  DType dtype() const { return tensor_.dtype(); }
  const Shape& shape() const { return tensor_.shape(); }
  int rank() const { return tensor_.rank(); }

  const std::shared_ptr<Record>& origin() const { return origin_; }
  std::shared_ptr<Record> TakeOrigin() { return std::move(origin_); }

 private:
  Tensor tensor_;
  std::shared_ptr<Record> origin_;
};

// Where values are charged.
const Account& ValueAccount();

// Fills `to` with the elements of `from` as a Cast would, without a call. It is for the constants that a host passes.
void ConvertConstant(const Tensor& from, Tensor& to);

}  // namespace plateau::core::eager
