#include "tensor/copy.h"

#include <algorithm>

#include "base/pace.h"
#include "tensor/waste.h"

namespace plateau::core {
namespace {

template <class Body>
void InLargePieces(size_t size, const Body& body) {
  constexpr size_t kPiece = size_t{4} << 20;
  for (size_t done = 0; done < size; done += kPiece) {
    if (done > 0) CheckDeadline();
    body(done, std::min(kPiece, size - done));
  }
}

}  // namespace

void CopyManyBytes(void* to, const void* from, size_t size) {
  InLargePieces(size, [&](size_t at, size_t length) {
    std::memcpy(static_cast<char*>(to) + at, static_cast<const char*>(from) + at, length);
  });
}

void ZeroBytes(void* to, size_t size) {
  InLargePieces(size, [&](size_t at, size_t length) { std::memset(static_cast<char*>(to) + at, 0, length); });
}

void CopyStringsOrHandles(const Tensor& from, int64_t from_index, Tensor& to, int64_t to_index, int64_t count) {
  if (to.dtype() != DType::kString) {
    std::copy_n(from.Values<Handle>().data() + from_index, count, to.MutableValues<Handle>().data() + to_index);
    return;
  }
  const String* source = from.Values<String>().data() + from_index;
  String* target = to.MutableValues<String>().data() + to_index;
  for (const int64_t i : Paced(count)) {
    if (source[i].form() == String::Form::kInline) {
      std::memmove(static_cast<void*>(target + i), source + i, sizeof(String));
    } else {
      to.SetString(to_index + i, source[i]);
    }
  }
}

void FillElements(const Tensor& value, Tensor& to, int64_t to_index, int64_t count) {
  if (count <= 0) return;
  if (value.size() == 0 || value.dtype() != to.dtype()) throw InvalidArgument("cannot fill {} from {}", to, value);
  CopyElements(value, 0, to, to_index, 1);
  if (IsHandle(to.dtype())) {
    std::fill_n(to.MutableValues<Handle>().data() + to_index, count, value.Values<Handle>()[0]);
    return;
  }
  // Doubles what is filled. Strings can share the first one's text, since it belongs to the same block.
  const size_t width = ElementSize(to.dtype());
  std::byte* first = to.mutable_bytes() + to_index * width;
  for (int64_t filled = 1; filled < count; filled *= 2) {
    CopyBytes(first + filled * width, first, std::min(filled, count - filled) * width);
  }
}

void FillZeros(Tensor& tensor) {
  if (IsHandle(tensor.dtype())) {
    std::ranges::fill(tensor.MutableValues<Handle>(), nullptr);
  } else if (tensor.size() > 0) {
    ZeroBytes(tensor.mutable_bytes(), tensor.byte_size());
  }
}

Tensor Copy(const Account& account, const Tensor& tensor) {
  Tensor copy = Tensor::Allocate(account, tensor.dtype(), tensor.shape());
  CopyElements(tensor, 0, copy, 0, tensor.size());
  return copy;
}

Tensor Copy(Workspace& workspace, const Tensor& tensor) {
  Tensor copy = Tensor::Allocate(workspace, tensor.dtype(), tensor.shape());
  CopyElements(tensor, 0, copy, 0, tensor.size());
  return copy;
}

Tensor Own(Workspace& workspace, Tensor tensor) {
  if (tensor.has_value() && tensor.block() == nullptr) return Copy(workspace, tensor);
  return tensor;
}

Tensor Keep(const Account& account, Tensor tensor) {
  if (!tensor.has_value()) return tensor;
  if (!CanKeepInPlace(tensor)) return Copy(account, tensor);
  tensor.block()->MoveTo(account);
  return tensor;
}

}  // namespace plateau::core
