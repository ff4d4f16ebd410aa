// Compares optimised programs with unoptimised ones, on cases that a seed chooses.
#pragma once

#include <cstdint>
#include <random>
#include <string>

#include "tests/support/graph_session.h"

namespace plateau::test {

// Expects the same shape and elements, or the same code of error. Returns whether there was a result.
bool ExpectSame(const GraphText& graph, const GraphSession::Feeds& feeds, const std::string& fetch, float tolerance);

// Small ones, whose sums and products are exact in any order.
core::Tensor Integers(const core::Shape& shape, uint32_t seed);

class Dice {
 public:
  explicit Dice(uint32_t seed) : random_(seed) {}

  uint32_t Seed() { return random_(); }
  size_t Below(size_t limit) { return random_() % limit; }
  template <class T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Below(choices.size())];
  }

 private:
  std::mt19937 random_;
};

}  // namespace plateau::test
