// What TensorFlow's minima and maxima make of NaN, other than those of `Min` and `Max`, which always keep it. Eigen
// passes over a NaN in a whole AVX vector. In the elements that are left over, it starts anew from the NaN.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>

namespace plateau::core {

// How many of `count` elements lie in whole vectors. Halves have as many lanes as float32.
template <class T>
int64_t VectorisedCount(int64_t count) {
  constexpr int64_t kLanes = 32 / sizeof(T);
  return count - count % kLanes;
}

template <class T>
T MaximumAsEigen(std::span<const T> values) {
  T in_vectors = -std::numeric_limits<T>::infinity(), in_rest = in_vectors;
  const size_t vectorised = VectorisedCount<T>(std::ssize(values));
  for (const T value : values.first(vectorised)) in_vectors = std::max(in_vectors, value);
  for (const T value : values.subspan(vectorised)) in_rest = std::max(value, in_rest);
  return std::max(in_rest, in_vectors);
}

}  // namespace plateau::core
