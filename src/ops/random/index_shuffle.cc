// The place of an index in a random permutation that is never stored: the index is enciphered until it is in range.
#include <algorithm>
#include <cmath>

#include "ops/op.h"

namespace plateau::core {
namespace {

constexpr int64_t kKeyWords = 3;
constexpr int64_t kMostRounds = 1000;

// Simon (Beaulieu and others, 2013), on blocks just wide enough for the range, as TensorFlow varies it.
class Cipher {
 public:
  // `round_keys` is scratch, with an even size.
  Cipher(uint64_t largest, std::span<const uint64_t> key, std::span<uint64_t> round_keys)
      : width_(static_cast<int>(std::ceil(std::log2(std::max<uint64_t>(largest, 1 << 16))) + 1) / 2),
        mask_((uint64_t{1} << width_) - 1),
        keys_(round_keys) {
    for (int i = 0; i < kKeyWords; ++i) keys_[i] = key[i] & mask_;
    uint64_t sequence = 0x192c0ef5 & mask_;
    for (size_t i = kKeyWords; i < keys_.size(); ++i, sequence >>= 1) {
      const uint64_t last = keys_[i - 1];
      keys_[i] =
          (mask_ - 3) ^ (sequence & 1) ^ keys_[i - kKeyWords] ^ Rotate(last, width_ - 3) ^ Rotate(last, width_ - 4);
    }
  }

  uint64_t Encipher(uint64_t block) const {
    uint64_t high = block >> width_ & mask_, low = block & mask_;
    for (size_t i = 0; i < keys_.size(); i += 2) {
      high ^= Mix(low) ^ keys_[i];
      low ^= Mix(high) ^ keys_[i + 1];
    }
    return high << width_ | low;
  }

 private:
  uint64_t Rotate(uint64_t word, int left) const { return (word << left | word >> (width_ - left)) & mask_; }
  uint64_t Mix(uint64_t word) const { return (Rotate(word, 1) & Rotate(word, 8)) ^ Rotate(word, 2); }

  int width_;  // Of half a block.
  uint64_t mask_;
  std::span<uint64_t> keys_;
};

// A scalar, or one for each result.
Shape CommonShape(const Tensor& indices, const Tensor& seeds, const Tensor& limits) {
  if (seeds.rank() == 0 || seeds.shape().last() != kKeyWords)
    throw InvalidArgument("seed: expected {} columns, got shape {}", kKeyWords, seeds.shape());
  Shape common;
  for (const Shape& shape : {indices.shape(), seeds.shape().Slice(0, seeds.rank() - 1), limits.shape()}) {
    if (shape.rank() == 0) continue;
    if (shape.rank() > 1 || (common.rank() > 0 && shape != common)) {
      throw InvalidArgument("expected one or equally many of index, seed and max_index, got shapes {}, {} and {}",
                            indices.shape(), seeds.shape(), limits.shape());
    }
    common = shape;
  }
  return common;
}

Kernel PrepareIndexShuffle(const Attrs& attrs) {
  const int64_t rounds = attrs.Int("rounds");
  if (rounds < 4 || rounds > kMostRounds || rounds % 2 != 0)
    throw InvalidArgument("rounds: expected an even number in [4, {}], got {}", kMostRounds, rounds);
  return ForTypes<IntegerTypes>(attrs.Type("dtype"), [rounds]<class T>(KernelContext& c) {
    const Tensor &indices = c.Input(0), &seeds = c.Input(1), &limits = c.Input(2);
    const std::span<T> places = c.Output<T>(0, CommonShape(indices, seeds, limits));
    const std::span<uint64_t> keys = c.Scratch<uint64_t>(seeds.size()), round_keys = c.Scratch<uint64_t>(rounds);
    VisitType(IntegerTypes(), seeds.dtype(),
              [&]<class Seed>() { std::ranges::copy(seeds.Values<Seed>(), keys.begin()); });
    for (const size_t i : Paced(places.size())) {
      CheckDeadline();
      const T index = indices.Values<T>()[i * indices.rank()], largest = limits.Values<T>()[i * limits.rank()];
      if (std::cmp_less(index, 0) || index > largest)
        throw InvalidArgument("index: expected a value in [0, {}], got {}", largest, index);
      const Cipher cipher(largest, keys.subspan(i * kKeyWords * (seeds.rank() - 1)), round_keys);
      uint64_t place = cipher.Encipher(index);
      while (std::cmp_greater(place, largest)) place = cipher.Encipher(place);
      places[i] = static_cast<T>(place);
    }
  });
}

constexpr OpDef kOps[] = {
    {"RandomIndexShuffle", "index: dtype, seed: Tseed, max_index: dtype -> output: dtype; rounds = 4",
     PrepareIndexShuffle},
};
const OpFamily kFamily("Random numbers", kOps);

}  // namespace
}  // namespace plateau::core
