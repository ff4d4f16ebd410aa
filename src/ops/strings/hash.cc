// Hashing strings into buckets, and fingerprints of any tensor.
#include "base/pace.h"
#include "format/hashes.h"
#include "ops/shape_rules.h"
#include "ops/strings/each_string.h"

namespace plateau::core {
namespace {

template <class Hash>
Kernel IntoBuckets(const Attrs& attrs, Hash hash) {
  return [hash, buckets = static_cast<uint64_t>(attrs.IntAtLeast("num_buckets", 1))](KernelContext& c) {
    MapStringsTo<int64_t>(c, [&](std::string_view text) { return static_cast<int64_t>(hash(text) % buckets); });
  };
}

Kernel PrepareMurmur(const Attrs& attrs) { return IntoBuckets(attrs, MurmurHash64); }

Kernel PrepareFast(const Attrs& attrs) { return IntoBuckets(attrs, Fingerprint64); }

Kernel PrepareStrong(const Attrs& attrs) {
  const std::vector<int64_t> key = attrs.Ints("key");
  if (key.size() != 2) throw InvalidArgument("key: expected 2 numbers, got {}", key.size());
  return IntoBuckets(attrs,
                     [low = key[0], high = key[1]](std::string_view text) { return KeyedHash64(low, high, text); });
}

void Fingerprint(KernelContext& c) {
  const Tensor& data = c.Input(0);
  const std::string_view method = c.Scalar<String>(1, "method");
  if (method != "farmhash64") throw InvalidArgument("method: expected 'farmhash64', got '{}'", method);
  if (data.rank() == 0 || IsHandle(data.dtype())) throw InvalidArgument("data: expected rows of values, got {}", data);
  const int64_t rows = data.dim(0);
  uint8_t* const out = c.Output<uint8_t>(0, {rows, sizeof(uint64_t)}).data();
  if (rows == 0) return;

  // A row of strings is hashed by way of their fingerprints, which for a single string is the answer.
  std::span<const std::byte> bytes(data.bytes(), data.byte_size());
  if (data.dtype() == DType::kString) {
    const std::span<uint64_t> parts = c.Scratch<uint64_t>(data.size());
    ForEachString(data.Values<String>(), [&](int64_t i, std::string_view text) { parts[i] = Fingerprint64(text); });
    bytes = std::as_bytes(parts);
    if (data.size() == rows) {
      std::memcpy(out, bytes.data(), bytes.size());
      return;
    }
  }
  const size_t width = bytes.size() / rows;
  for (const int64_t row : Paced(rows)) {
    const uint64_t hash = Fingerprint64({reinterpret_cast<const char*>(bytes.data()) + row * width, width});
    std::memcpy(out + row * sizeof(hash), &hash, sizeof(hash));
  }
}

constexpr OpDef kOps[] = {
    {"StringToHashBucket", "string_tensor: string -> output: int64; num_buckets", PrepareMurmur, kPure,
     shapes::Like<0>},
    {"StringToHashBucketFast", "input: string -> output: int64; num_buckets", PrepareFast, kPure, shapes::Like<0>},
    {"StringToHashBucketStrong", "input: string -> output: int64; num_buckets, key", PrepareStrong, kPure,
     shapes::Like<0>},
    {"Fingerprint", "data: T, method: string -> fingerprint: uint8", Plain<Fingerprint>, kPure, shapes::OfRanks<2>},
};
const OpFamily kFamily("Strings", kOps);

}  // namespace
}  // namespace plateau::core
