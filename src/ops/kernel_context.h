#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

#include "base/arithmetic.h"
#include "base/pace.h"
#include "ops/run.h"
#include "tensor/tensor.h"

namespace plateau::core {

// Where a step finds an input: a place in one of the program's banks of tensors.
struct Operand {
  uint32_t index = 0;
  uint8_t bank = 0;
  bool last_use = false;  // No later step reads it, nor another input of this one.
};

// One call of a kernel. Inputs and outputs are numbered as in the op's signature, with lists laid end to end.
//
// The compiler has checked the number of inputs and their dtypes. Shapes and values are the kernel's to check.
class KernelContext {
 public:
  // Outputs are places in bank 0.
  KernelContext(Run& run, Tensor* const* banks, std::span<const Operand> inputs, std::span<const uint32_t> outputs)
      : run_(run), banks_(banks), inputs_(inputs), outputs_(outputs) {}

  Run& run() const { return run_; }
  const Account& account() const { return run_.account(); }
  int input_count() const { return static_cast<int>(inputs_.size()); }
  int output_count() const { return static_cast<int>(outputs_.size()); }

  const Tensor& Input(int i) const { return Slot(i); }
  // An input that must have this rank. `name` is for the message.
  const Tensor& Input(int i, std::string_view name, int rank) const {
    if (Slot(i).rank() != rank) ThrowWrongRank(i, name, rank);
    return Slot(i);
  }
  // The one element of an input of rank 0.
  template <class T>
  const T& Scalar(int i, std::string_view name) const {
    return Input(i, name, 0).Values<T>()[0];
  }
  // The same for an input of any integer dtype.
  int64_t Index(int i, std::string_view name) const;
  // All elements of an input of any integer dtype and rank, in scratch if they had to be widened.
  std::span<const int64_t> Indices(int i);
  // An input that is a vector of dimensions.
  Shape ShapeInput(int i, std::string_view name);

  // The input as a tensor to pass on or store. At its last use this is the slot's own reference, so Input(i) is then
  // valid only as long as the result is.
  Tensor TakeInput(int i) { return inputs_[i].last_use ? Slot(i).Steal() : Slot(i); }

  // Allocates an output. Plain elements are uninitialised, strings empty and handles null.
  Tensor& Output(int i, DType dtype, const Shape& shape) {
    Tensor& output = OutputSlot(i);
    output.Reallocate(run_.workspace, dtype, shape);
    return output;
  }
  template <class T>
  std::span<T> Output(int i, const Shape& shape) {
    return Output(i, kDTypeOf<T>, shape).template MutableValues<T>();
  }
  Tensor& ZeroOutput(int i, DType dtype, const Shape& shape);
  // For a kernel that reads each element before it writes the one at the same place: the output takes over the
  // memory of `input` when that has the same plain dtype and size, and nothing else needs it.
  Tensor& OutputOver(int i, DType dtype, const Shape& shape, int input) {
    if (!CanOverwrite(input, dtype, shape.size())) return Output(i, dtype, shape);
    Tensor& output = SetOutput(i, Slot(input).Steal());
    output.Reshape(shape);
    return output;
  }
  bool CanOverwrite(int input, DType dtype, int64_t size) const {
    const Tensor& tensor = Slot(input);
    return inputs_[input].last_use && tensor.dtype() == dtype && tensor.size() == size && IsPlain(dtype) &&
           tensor.unique();
  }
  // An output that starts with the elements of `input`, copied only if something else needs them.
  Tensor& OutputCopyOf(int i, int input);
  Tensor& SetOutput(int i, Tensor tensor) { return OutputSlot(i) = std::move(tensor); }
  // A scalar of dtype resource or variant.
  void SetHandleOutput(int i, DType dtype, Handle object);
  // For a vector whose length is known only once it has been built.
  template <class T>
  void SetVectorOutput(int i, std::span<const T> values) {
    T* out = Output<T>(i, {static_cast<int64_t>(values.size())}).data();
    for (const T& value : Paced(values)) *out++ = value;
  }
  // Writes `values` as int32 or int64.
  void SetIndexOutput(int i, DType dtype, const Shape& shape, std::span<const int64_t> values);

  // Uninitialised, charged memory that lasts until the kernel returns.
  template <class T>
    requires std::is_trivially_destructible_v<T>
  std::span<T> Scratch(int64_t count) {
    return {reinterpret_cast<T*>(ScratchBytes(count, sizeof(T))), static_cast<size_t>(count)};
  }
  // Tensors without values, which last until the kernel returns: for arguments and results of functions.
  std::span<Tensor> ScratchTensors(int64_t count);
  // A tensor for an intermediate result. Unlike scratch it is freed, not reused, unless it becomes an output or the
  // kernel calls its Recycle.
  Tensor Temporary(DType dtype, const Shape& shape) { return Tensor::Allocate(run_.workspace, dtype, shape); }

  // For `plateau bench`, and not from a worker's thread. They cost next to nothing when nobody profiles.
  // Adds to the step's arithmetic. A multiply-add is two, and a convolution counts as if it were computed directly.
  void CountFlops(int64_t flops) const { run_.CountFlops(flops); }
  // Says why the step missed its fast path, in a string literal. The first reason that a step gives is kept.
  void NoteSlowPath(const char* reason) const { run_.NoteSlowPath(reason); }

 private:
  Tensor& Slot(int i) const { return banks_[inputs_[i].bank][inputs_[i].index]; }
  Tensor& OutputSlot(int i) const { return banks_[0][outputs_[i]]; }
  std::byte* ScratchBytes(int64_t count, size_t element_size);
  [[noreturn]] void ThrowWrongRank(int i, std::string_view name, int rank) const;

  Run& run_;
  Tensor* const* banks_;
  std::span<const Operand> inputs_;
  std::span<const uint32_t> outputs_;
};

}  // namespace plateau::core
