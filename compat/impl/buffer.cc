#include <cstdlib>
#include <memory>

#include "compat/impl/entry_points.h"

namespace plateau::compat {

void FillBuffer(TF_Buffer* buffer, std::string_view bytes) {
  if (Required(buffer, "the buffer").data != nullptr) throw InvalidArgument("the buffer to fill is not empty");
  auto* copy = static_cast<char*>(std::malloc(bytes.size() + 1));
  if (copy == nullptr) throw std::bad_alloc();
  *buffer = {copy, bytes.copy(copy, bytes.size()), [](void* data, size_t) { std::free(data); }};
}

TF_Buffer* TF_NewBuffer() noexcept { return NewOrNull<TF_Buffer>(); }

TF_Buffer* TF_NewBufferFromString(const void* bytes, size_t length) noexcept {
  return Guard<TF_Buffer*>(nullptr, nullptr, [&] {
    auto buffer = std::make_unique<TF_Buffer>();
    FillBuffer(buffer.get(), {static_cast<const char*>(bytes), length});
    return buffer.release();
  });
}

void TF_DeleteBuffer(TF_Buffer* buffer) noexcept {
  if (buffer != nullptr && buffer->data_deallocator != nullptr)
    buffer->data_deallocator(const_cast<void*>(buffer->data), buffer->length);
  delete buffer;
}

TF_Buffer TF_GetBuffer(TF_Buffer* buffer) noexcept { return *buffer; }

TF_Buffer* NewBuffer(std::string_view bytes) {
  TF_Buffer* buffer = TF_NewBufferFromString(bytes.data(), bytes.size());
  if (buffer == nullptr) throw std::bad_alloc();
  return buffer;
}

}  // namespace plateau::compat
