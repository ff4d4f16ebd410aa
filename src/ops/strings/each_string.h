// The loops of kernels that treat each string of a tensor alone.
#pragma once

#include <span>
#include <string_view>

#include "ops/op.h"

namespace plateau::core {

// Calls `visit(index, text)` for each string, and heeds the deadline between them.
template <class Visit>
void ForEachString(std::span<const String> strings, const Visit& visit) {
  Pace pace;
  for (size_t i = 0; i < strings.size(); ++i) {
    const std::string_view text = strings[i];
    visit(static_cast<int64_t>(i), text);
    pace.Step(std::ssize(text) + 1);
  }
}

// Output 0 is `map(text)` for each string of input 0.
template <class T, class Map>
void MapStringsTo(KernelContext& c, const Map& map) {
  const std::span<T> out = c.Output<T>(0, c.Input(0).shape());
  ForEachString(c.Input(0).Values<String>(), [&](int64_t i, std::string_view text) { out[i] = map(text); });
}

// The same for a `map` that returns text, which need last only until its next call.
template <class Map>
void MapStrings(KernelContext& c, const Map& map) {
  Tensor& out = c.Output(0, DType::kString, c.Input(0).shape());
  ForEachString(c.Input(0).Values<String>(), [&](int64_t i, std::string_view text) { out.SetString(i, map(text)); });
}

// Sets an element to the `count` texts that `part(i)` gives, with `separator` between them.
template <class Part>
void SetJoined(Tensor& out, int64_t index, int64_t count, std::string_view separator, const Part& part) {
  if (count == 0) return;
  int64_t size = CheckedMultiply(count - 1, std::ssize(separator));
  for (const int64_t i : Paced(count)) size = CheckedAdd(size, std::ssize(std::string_view(part(i))));
  char* next = out.ResizeString(index, size);
  for (const int64_t i : Paced(count)) {
    const std::string_view text = part(i);
    if (i > 0) next += separator.copy(next, separator.size());
    next += text.copy(next, text.size());
  }
}

}  // namespace plateau::core
