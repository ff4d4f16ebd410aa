#include "api/tensor_access.h"
#include "api/translate.h"
#include "tensor/copy.h"

namespace plateau {
namespace {

void CheckIndex(const core::Tensor& tensor, int64_t index) {
  if (tensor.dtype() != DType::kString || index < 0 || index >= tensor.size()) {
    throw core::InvalidArgument("{} has no string at index {}", tensor, index);
  }
}

}  // namespace

const core::Tensor& TensorAccess::Unwrap(const Tensor& tensor) {
  static const core::Tensor no_value;
  return tensor.state_ ? tensor.state_->value : no_value;
}

Tensor TensorAccess::WrapOutput(core::Tensor value, std::string_view model, std::string_view fetch) {
  if (core::IsHandle(value.dtype()))
    throw core::Unimplemented("cannot fetch '{}': a {} stays inside the model", fetch, value.dtype());
  Tensor tensor;
  tensor.state_ = std::make_shared<Tensor::State>();
  tensor.state_->value = std::move(value);
  if (core::LeakReportEnabled()) tensor.state_->record.ListOutput(tensor.state_->value, model, fetch);
  return tensor;
}

Tensor::Tensor(DType dtype, const Dims& shape) {
  core::OnlyErrors([&] {
    if (core::IsHandle(dtype)) throw core::InvalidArgument("only a model can make a tensor of {}", dtype);
    state_ = std::make_shared<State>();
    state_->value =
        core::Tensor::Allocate({core::Budget::Process(), core::Use::kCallerTensors}, dtype, core::Shape(shape));
    core::FillZeros(state_->value);
    if (core::LeakReportEnabled()) state_->record.ListInput(state_->value);
  });
}

DType Tensor::dtype() const { return TensorAccess::Unwrap(*this).dtype(); }

std::span<const int64_t> Tensor::shape() const { return TensorAccess::Unwrap(*this).shape().dims(); }

int64_t Tensor::size() const { return state_ ? state_->value.size() : 0; }

std::string_view Tensor::string(int64_t index) const {
  return core::OnlyErrors([&] {
    CheckIndex(TensorAccess::Unwrap(*this), index);
    return state_->value.Values<core::String>()[index].view();
  });
}

void Tensor::set_string(int64_t index, std::string_view text) {
  core::OnlyErrors([&] {
    CheckIndex(TensorAccess::Unwrap(*this), index);
    state_->value.SetString(index, text);
  });
}

std::span<std::byte> Tensor::Elements(DType expected) const {
  return core::OnlyErrors([&] {
    if (!state_ || dtype() != expected)
      throw core::InvalidArgument("expected a tensor of {}, got {}", expected, TensorAccess::Unwrap(*this));
    if (expected == DType::kString)
      throw core::InvalidArgument("the elements of a string tensor are read with string(index)");
    return std::span(state_->value.mutable_bytes(), state_->value.byte_size());
  });
}

void Tensor::RequireSize(size_t count) const {
  core::OnlyErrors([&] {
    if (count != size())
      throw core::InvalidArgument("a tensor of shape {} has {} values, got {}", state_->value.shape(), size(), count);
  });
}

}  // namespace plateau
