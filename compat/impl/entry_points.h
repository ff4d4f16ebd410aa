// What every file that implements a part of the C API needs.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "base/callback.h"
#include "base/error.h"
#include "compat/types.h"

struct TF_Status {
  plateau::Code code = plateau::Code::kOk;
  std::string message;
  std::map<std::string, std::string> payloads;
};

namespace plateau::compat {

using namespace core;  // These files are a thin layer over it.

#define PLATEAU_TF_FUNCTION(Result, name, ...) Result name(__VA_ARGS__) noexcept;
#include "compat/functions.def"
#undef PLATEAU_TF_FUNCTION

// For a function that is left out, and has no status to set.
void WarnOfMissing(const char* message) noexcept;

// Every entry point that can fail goes through one of these. `status` may be null, and is otherwise always set.
void Guard(TF_Status* status, Callback<void()> action) noexcept;

template <class Result>
Result Guard(TF_Status* status, Result on_failure, Callback<Result()> action) noexcept {
  Guard(status, [&] { on_failure = action(); });
  return on_failure;
}

template <class T>
T* NewOrNull() noexcept {
  return Guard<T*>(nullptr, nullptr, [] { return new T(); });
}

// A null pointer is INVALID_ARGUMENT.
template <class T>
T& Required(T* pointer, std::string_view what) {
  if (pointer == nullptr) throw InvalidArgument("{} is null", what);
  return *pointer;
}

inline std::string_view TextOf(const char* text, std::string_view what) { return &Required(text, what); }

// A list that the caller gave with its length.
template <class T>
std::span<T> ListOf(T* items, int count, std::string_view what) {
  if (count < 0 || (count > 0 && items == nullptr)) throw InvalidArgument("expected {} {}, got none", count, what);
  return {items, static_cast<size_t>(count)};
}

inline std::string_view BytesOf(const void* data, size_t size) {
  if (data == nullptr && size > 0) throw InvalidArgument("expected {} bytes, got none", size);
  return {static_cast<const char*>(data), size};
}

inline std::string_view BytesOf(const TF_Buffer* buffer) {
  if (buffer == nullptr || buffer->data == nullptr) return {};
  return {static_cast<const char*>(buffer->data), buffer->length};
}

// Gives an empty buffer a copy of `bytes`.
void FillBuffer(TF_Buffer* buffer, std::string_view bytes);
// For the caller to delete.
TF_Buffer* NewBuffer(std::string_view bytes);

}  // namespace plateau::compat
