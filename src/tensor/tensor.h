#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <typeinfo>
#include <utility>

#include "base/dtype.h"
#include "base/shape.h"
#include "memory/workspace.h"
#include "tensor/object.h"
#include "tensor/string.h"

namespace plateau::core {

template <>
struct DTypeOf<String> : DTypeIs<DType::kString> {};
template <>
struct DTypeOf<Handle> : DTypeIs<DType::kVariant> {};

// A dtype, a shape and row-major elements. Copies share the elements, which only a sole owner may write.
//
// A tensor owns a reference to its block, or else it is *borrowed*: it points into memory that someone keeps alive
// for the present run, such as a feed. Views need not be aligned beyond their element type.
class Tensor {
 public:
  Tensor() = default;  // No value: an empty slot, or a dead branch.

  // Plain elements are uninitialised; strings are empty and handles null.
  static Tensor Allocate(const Account& account, DType dtype, const Shape& shape);
  static Tensor Allocate(Workspace& workspace, DType dtype, const Shape& shape) {
    Tensor tensor;
    tensor.Reallocate(workspace, dtype, shape);
    return tensor;
  }
  static Tensor Borrow(DType dtype, const Shape& shape, const void* data) {
    return {dtype, shape, static_cast<std::byte*>(const_cast<void*>(data)), nullptr};
  }

  Tensor(const Tensor& other) : Tensor(other.dtype_, other.shape_, other.data_, other.block_) {
    if (block_ != nullptr) block_->Retain();
  }
  Tensor(Tensor&& other) noexcept
      : Tensor(std::exchange(other.dtype_, DType::kInvalid), other.shape_, other.data_,
               std::exchange(other.block_, nullptr)) {}
  Tensor& operator=(const Tensor& other) { return *this = Tensor(other); }
  Tensor& operator=(Tensor&& other) noexcept {
    dtype_ = std::exchange(other.dtype_, DType::kInvalid);
    shape_ = other.shape_;
    data_ = other.data_;
    if (Block* old = std::exchange(block_, std::exchange(other.block_, nullptr))) old->Release();
    return *this;
  }
  ~Tensor() {
    if (block_ != nullptr) block_->Release();
  }

  bool has_value() const { return dtype_ != DType::kInvalid; }
  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  int rank() const { return shape_.rank(); }
  int64_t dim(int axis) const { return shape_[axis]; }
  int64_t size() const { return shape_.size(); }
  size_t byte_size() const { return static_cast<size_t>(size()) * ElementSize(dtype_); }

  Block* block() const { return block_; }  // Null when borrowed.
  // Whether nothing else can see the elements.
  bool unique() const { return block_ != nullptr && block_->unique(); }

  // The wrong T is INVALID_ARGUMENT, never a misread. T is Handle for resources and variants alike.
  template <class T>
  std::span<const T> Values() const {
    RequireElements<T>();
    return {reinterpret_cast<const T*>(data_), static_cast<size_t>(size())};
  }
  template <class T>
  std::span<T> MutableValues() {
    RequireElements<T>();
    return {reinterpret_cast<T*>(data_), static_cast<size_t>(size())};
  }
  const std::byte* bytes() const { return data_; }
  std::byte* mutable_bytes() { return data_; }

  // Copies `text` into the tensor. Text that it replaces is freed only with the tensor.
  void SetString(int64_t index, std::string_view text);
  // The same for text that the caller writes in place: returns room for exactly `size` bytes.
  char* ResizeString(int64_t index, size_t size);

  // The object of a handle tensor's first element. No object, or one of another kind, is INVALID_ARGUMENT.
  template <class T>
  T& As() const {
    Object* object = FirstObject(T::kKind);
    if constexpr (std::is_final_v<T>) {
      if (&typeid(*object) == &typeid(T)) return static_cast<T&>(*object);  // Much quicker than the cast.
    }
    T* wanted = dynamic_cast<T*>(object);
    if (wanted == nullptr) throw InvalidArgument("expected a {}, got a {}", T::kKind, object->kind());
    return *wanted;
  }
  template <class T>
  std::shared_ptr<T> Share() const {
    T& object = As<T>();
    return {Values<Handle>()[0], &object};
  }

  // These change the view and leave the elements alone. One that does not fit is INVALID_ARGUMENT.
  void Reshape(const Shape& shape) {
    if (shape.size() != size()) ThrowBadView(0, shape);
    shape_ = shape;
  }
  void Narrow(int64_t first_element, const Shape& shape);
  void Bitcast(DType dtype, const Shape& shape);  // Between plain dtypes. The caller sees to the alignment.

  // Hands the reference to the result, and stays behind as a borrowed view of it.
  Tensor Steal() { return {dtype_, shape_, data_, std::exchange(block_, nullptr)}; }
  // Leaves the tensor without a value, and its block to the workspace.
  void Recycle(Workspace& workspace) noexcept {
    dtype_ = DType::kInvalid;
    if (block_ != nullptr) workspace.Recycle(std::exchange(block_, nullptr));
  }
  // Recycle, then Allocate in place.
  void Reallocate(Workspace& workspace, DType dtype, const Shape& shape);

  std::string ToString() const;  // "float32[2, 3]"

 private:
  Tensor(DType dtype, const Shape& shape, std::byte* data, Block* block)
      : block_(block), data_(data), dtype_(dtype), shape_(shape) {}

  template <class T>
  void RequireElements() const {
    if (std::is_same_v<T, Handle> ? !IsHandle(dtype_) : dtype_ != kDTypeOf<T>) ThrowWrongDType(kDTypeOf<T>);
  }
  [[noreturn]] void ThrowWrongDType(DType wanted) const;
  [[noreturn]] void ThrowBadView(int64_t first_element, const Shape& shape) const;
  Object* FirstObject(std::string_view wanted) const;

  Block* block_ = nullptr;
  std::byte* data_ = nullptr;
  DType dtype_ = DType::kInvalid;
  Shape shape_;
};

}  // namespace plateau::core
