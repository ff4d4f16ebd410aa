// Counts the keys that are looked up in one table, and keeps a few of those that the table did not know.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "tensor/tensor.h"

namespace plateau::core {

// Its size is fixed. Safe on any thread: only a key that enters the sample takes a lock.
class KeyTally {
 public:
  static constexpr size_t kMostSampled = 8;
  static constexpr size_t kLongestSampled = 64;  // In bytes.

  struct Counts {
    int64_t known = 0;
    int64_t unknown = 0;
  };

  void Add(Counts counts);
  Counts counts() const;

  bool is_sample_full() const { return sample_size_.load(std::memory_order_relaxed) == kMostSampled; }
  // Samples a key of `width` elements, unless the sample is full or has a key with the same hash.
  void Offer(uint32_t hash, const Tensor& keys, int64_t row, int64_t width);
  // Oldest first. Integers are in decimal, vectors are in brackets, and a key that was cut short ends with "...".
  std::vector<std::string> sample() const;

  void Reset();

 private:
  // Each CPU adds to a cache line that few others write.
  struct alignas(64) Stripe {
    std::atomic<int64_t> known{0};
    std::atomic<int64_t> unknown{0};
  };
  struct SampledKey {
    std::array<char, kLongestSampled> text;
    size_t size;  // Of the whole key, of which `text` may be only the start.
  };

  bool HasRoomFor(uint32_t hash) const;

  std::array<Stripe, 16> stripes_;
  std::atomic<size_t> sample_size_{0};
  std::array<std::atomic<uint32_t>, kMostSampled> hashes_{};
  mutable Mutex mutex_;  // Guards `keys_`, and writes to the two members above.
  std::array<SampledKey, kMostSampled> keys_{};
};

// The keys that one lookup did not find. It belongs to the calling thread, and adds to the tally once, in Finish.
class Misses {
 public:
  // `mask` may be null. Otherwise it is one key of the table's dtype whose result the graph discards, so a miss on it
  // is not counted.
  Misses(KeyTally& tally, const Tensor* mask) : tally_(tally), mask_(mask), wants_sample_(!tally.is_sample_full()) {}

  void Add(uint32_t hash, const Tensor& keys, int64_t row, int64_t width) {
    if (mask_ != nullptr && IsMask(keys, row)) {
      ++masks_;
      return;
    }
    ++unknown_;
    if (!wants_sample_ || hash == last_hash_) return;
    last_hash_ = hash;
    tally_.Offer(hash, keys, row, width);
    wants_sample_ = !tally_.is_sample_full();
  }
  void Finish(int64_t key_count) { tally_.Add({key_count - masks_ - unknown_, unknown_}); }

 private:
  bool IsMask(const Tensor& keys, int64_t row) const {
    if (keys.dtype() == DType::kString) return At<String>(keys, row).view() == At<String>(*mask_, 0).view();
    if (keys.dtype() == DType::kInt64) return At<int64_t>(keys, row) == At<int64_t>(*mask_, 0);
    return At<int32_t>(keys, row) == At<int32_t>(*mask_, 0);
  }
  template <class T>
  static const T& At(const Tensor& tensor, int64_t index) {
    return reinterpret_cast<const T*>(tensor.bytes())[index];
  }

  KeyTally& tally_;
  const Tensor* mask_;
  bool wants_sample_;
  int64_t last_hash_ = -1;
  int64_t masks_ = 0;
  int64_t unknown_ = 0;
};

}  // namespace plateau::core
