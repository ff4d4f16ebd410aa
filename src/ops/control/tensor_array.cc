#include "ops/control/tensor_array.h"

#include "base/mutex.h"
#include "base/pace.h"
#include "ops/control/variant_math.h"
#include "tensor/copy.h"

namespace plateau::core {
namespace {

// Each array owns its gradients, so this bounds the recursion that frees them.
constexpr int kMaxOrder = 16;

ElementShape Prefixed(const Shape& prefix, const ElementShape& shape) {
  if (!shape.has_rank()) return shape;
  std::vector<int64_t> dims(prefix.dims().begin(), prefix.dims().end());
  for (const int64_t dim : shape.dims()) dims.push_back(dim);
  return ElementShape(dims);
}

}  // namespace

TensorArray::TensorArray(const Account& account, const Options& options, int64_t size)
    : charge_(account, sizeof(TensorArray)), options_(options), elements_(charge_.account()) {
  if (size < 0) throw InvalidArgument("size: expected 0 or more, got {}", size);
  elements_.resize(size);
}

void TensorArray::Close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  elements_.clear();
  gradients_.clear();
}

void TensorArray::RequireDType(DType dtype) const {
  if (dtype != options_.dtype) throw InvalidArgument("expected an array of {}, got one of {}", dtype, options_.dtype);
}

int64_t TensorArray::size() const {
  const auto lock = LockOpen();
  return std::ssize(elements_);
}

bool TensorArray::grows() const {
  const auto lock = LockOpen();
  return options_.grows;
}

void TensorArray::MergeElementShape(const ElementShape& shape) {
  const auto lock = LockOpen();
  options_.element_shape.Merge(shape);
}

Tensor TensorArray::Read(Workspace& workspace, int64_t index) {
  const auto lock = LockOpen();
  Element& element = ElementLocked(index);
  if (element.read && options_.clears_after_read)
    throw InvalidArgument("element {} was cleared when it was first read, since clear_after_read is set", index);
  if (!element.value.has_value()) {
    if (!element.has_shape) element.shape = options_.element_shape.ToShape();
    element.value = Tensor::Allocate(workspace, options_.dtype, element.shape);
    FillZeros(element.value);
  }
  element.read = element.has_shape = true;
  if (options_.clears_after_read) return std::move(element.value);
  return element.value;
}

void TensorArray::Write(Workspace& workspace, int64_t index, Tensor value) {
  RequireDType(value.dtype());
  const auto lock = LockOpen();
  Admit(value);
  if (options_.grows && index >= std::ssize(elements_) && index < INT32_MAX) elements_.resize(index + 1);
  Element& element = ElementLocked(index);
  options_.element_shape.Require(value.shape());
  if (options_.has_identical_shapes) options_.element_shape.Merge(value.shape());
  if (element.read) throw InvalidArgument("element {} cannot be written after it has been read", index);
  if (element.written && options_.order == 0) throw InvalidArgument("element {} has already been written", index);
  if (element.has_shape && element.shape != value.shape())
    throw InvalidArgument("element {}: expected a gradient of shape {}, got {}", index, element.shape, value.shape());
  element.shape = value.shape();
  element.value = element.written ? AddValues(workspace, element.value, value) : std::move(value);
  element.written = element.has_shape = true;
}

std::shared_ptr<TensorArray> TensorArray::Gradient(const std::string& source, const Shape& prefix) {
  const auto lock = LockOpen();
  if (const auto found = gradients_.find(source); found != gradients_.end()) return found->second;
  if (options_.order == kMaxOrder) throw Unimplemented("gradients of an order above {} are not supported", kMaxOrder);
  options_.grows = false;
  const Options options = {.dtype = options_.dtype,
                           .element_shape = Prefixed(prefix, options_.element_shape),
                           .clears_after_read = true,
                           .has_identical_shapes = options_.has_identical_shapes,
                           .order = options_.order + 1};
  auto gradient = std::make_shared<TensorArray>(charge_.account(), options, std::ssize(elements_));
  for (const size_t i : Paced(elements_.size())) {
    if (!elements_[i].written) continue;
    gradient->elements_[i].shape = prefix;
    gradient->elements_[i].shape.Extend(elements_[i].shape);
    gradient->elements_[i].has_shape = true;
  }
  return gradients_[source] = std::move(gradient);
}

std::unique_lock<Mutex> TensorArray::LockOpen() const {
  std::unique_lock lock(mutex_);
  if (closed_) throw InvalidArgument("the tensor array has been closed");
  return lock;
}

TensorArray::Element& TensorArray::ElementLocked(int64_t index) {
  if (index < 0 || index >= std::ssize(elements_))
    throw InvalidArgument("index: expected a value in [0, {}), got {}", elements_.size(), index);
  return elements_[index];
}

}  // namespace plateau::core
