#include "resource/key_tally.h"

#include <sched.h>

#include <algorithm>

#include "base/error.h"

namespace plateau::core {
namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;

// Writes as much of the key as fits, without allocating. Returns more than the size of `out` if that was not all.
size_t WriteKey(const Tensor& keys, int64_t row, int64_t width, std::span<char> out) {
  size_t size = 0;
  const auto append = [&](std::string_view text) {
    if (size < out.size()) text.copy(out.data() + size, out.size() - size);
    size += text.size();
  };
  if (width > 1) append("[");
  for (int64_t i = row * width; i < (row + 1) * width && size <= out.size(); ++i) {
    if (i > row * width) append(", ");
    if (keys.dtype() == DType::kString) {
      append(keys.Values<String>()[i]);
    } else {
      char digits[20];
      const int64_t number = keys.dtype() == DType::kInt64 ? keys.Values<int64_t>()[i] : keys.Values<int32_t>()[i];
      append({digits, fmt::format_to(digits, "{}", number)});
    }
  }
  if (width > 1) append("]");
  return size;
}

// Without the last character if it has several bytes, since the cut may have gone through it.
std::string_view WholeCharacters(std::string_view text) {
  const auto top_bits = [&] { return static_cast<uint8_t>(text.back()) >> 6; };
  for (int i = 0; i < 3 && top_bits() == 2; ++i) text.remove_suffix(1);
  if (top_bits() == 3) text.remove_suffix(1);
  return text;
}

}  // namespace

void KeyTally::Add(Counts counts) {
  Stripe& stripe = stripes_[static_cast<unsigned>(sched_getcpu()) % stripes_.size()];
  if (counts.known > 0) stripe.known.fetch_add(counts.known, kRelaxed);
  if (counts.unknown > 0) stripe.unknown.fetch_add(counts.unknown, kRelaxed);
}

KeyTally::Counts KeyTally::counts() const {
  Counts counts;
  for (const Stripe& stripe : stripes_) {
    counts.known += stripe.known.load(kRelaxed);
    counts.unknown += stripe.unknown.load(kRelaxed);
  }
  return counts;
}

bool KeyTally::HasRoomFor(uint32_t hash) const {
  const size_t size = sample_size_.load(std::memory_order_acquire);
  for (size_t i = 0; i < size; ++i) {
    if (hashes_[i].load(kRelaxed) == hash) return false;
  }
  return size < kMostSampled;
}

void KeyTally::Offer(uint32_t hash, const Tensor& keys, int64_t row, int64_t width) {
  if (!HasRoomFor(hash)) return;
  const std::lock_guard lock(mutex_);
  if (!HasRoomFor(hash)) return;
  const size_t place = sample_size_.load(kRelaxed);
  keys_[place].size = WriteKey(keys, row, width, keys_[place].text);
  hashes_[place].store(hash, kRelaxed);
  sample_size_.store(place + 1, std::memory_order_release);
}

std::vector<std::string> KeyTally::sample() const {
  std::vector<std::string> sample;
  const std::lock_guard lock(mutex_);
  for (const SampledKey& key : std::span(keys_).first(sample_size_)) {
    const std::string_view kept(key.text.data(), std::min(key.size, kLongestSampled));
    std::string text = kept.size() == key.size ? std::string(kept) : fmt::format("{}...", WholeCharacters(kept));
    // Long keys may differ only in what was cut off.
    if (std::ranges::count(sample, text) == 0) sample.push_back(std::move(text));
  }
  return sample;
}

void KeyTally::Reset() {
  const std::lock_guard lock(mutex_);
  sample_size_ = 0;
  for (Stripe& stripe : stripes_) stripe.known = stripe.unknown = 0;
}

}  // namespace plateau::core
