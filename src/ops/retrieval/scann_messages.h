// The protobuf messages in which ScaNN saves a searcher. Damage is INVALID_ARGUMENT.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "tensor/tensor.h"

namespace plateau::core::scann {

// Smaller is nearer, so a dot product is negated.
enum class Distance : uint8_t { kDotProduct, kSquaredL2 };
enum class Precision : uint8_t { kFloat32, kBFloat16, kInt8 };  // With the numbers of the messages.

// What ScaNN's Python builder can ask for. Whatever else would change an answer is UNIMPLEMENTED.
struct Config {
  explicit Config(std::string_view message);

  // A second level, which chooses among the centres of the partitions.
  struct UpperTree {
    int64_t searched = 0;
    Precision precision{};
    float surplus = 1;  // How many more it fetches, since a centre may lie in two of its partitions.
  };
  struct Tree {
    int64_t searched = 1;
    Distance distance{};
    Precision precision{};
    enum Projection : uint8_t { kNone, kPca, kTruncate } projection = kNone;
    int64_t unprojected_width = 0;
    std::optional<UpperTree> upper;
  };
  struct Hashing {
    float largest_entry = 0;  // Of a table of integers, or 0 for one of floats.
    bool rounds = false;      // Otherwise entries are truncated.
    bool is_residual = false;
    int64_t width = 0;  // Or 0, if it is not said.
  };
  struct Reordering {
    int64_t candidates = 0;
    Precision precision{};
  };

  int64_t neighbors = 0;
  Distance distance{};
  Distance first_distance{};  // Before reordering.
  Precision precision{};      // Of brute force, which is used where there is no hashing.
  std::optional<Tree> tree;
  std::optional<Hashing> hashing;
  std::optional<Reordering> reordering;
};

// These read the vectors in each field `number` of a message as the rows of a matrix of floats.
Tensor ReadCenters(std::string_view message, uint32_t number, const Account& account);
Tensor ReadFeatureVectors(std::string_view message, uint32_t number, const Account& account);

}  // namespace plateau::core::scann
