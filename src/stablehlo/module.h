// A StableHLO program as its file gives it. It points into the bytes that it was read from.
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "base/callback.h"
#include "base/dtype.h"

namespace plateau::core::stablehlo {

using Integers = std::vector<int64_t>;

inline constexpr int64_t kDynamic = -1;
// How deep regions and calls may lie in each other.
inline constexpr int kMostNesting = 64;

struct Type {
  enum class Kind : uint8_t { kUnsupported, kElement, kTensor, kToken, kTuple };

  Kind kind = Kind::kUnsupported;
  DType dtype = DType::kInvalid;
  Integers dims;
  std::vector<const Type*> parts;             // Of a tuple.
  std::string_view what = "an unknown type";  // For the message, if it is unsupported.
};

// Only the fields of its kind are set, and none for a kind that nothing needs.
struct Attribute {
  const Attribute* Find(std::string_view key) const;  // In a dictionary.

  int64_t integer = 0;  // Also booleans and enums.
  double real = 0;
  std::string_view bytes;               // Text, or the elements of a tensor.
  const Type* type = nullptr;           // Of a tensor.
  std::vector<const Attribute*> items;  // A dictionary's keys and values alternate.
};

// Values are numbered through the whole module.
struct Definition {
  int32_t value = 0;
  const Type* type = nullptr;
};

struct Operation;

// One block, whose last operation gives its results.
struct Region {
  std::vector<Definition> arguments;
  std::vector<Operation> operations;
};

struct Operation {
  const Attribute* Find(std::string_view attribute) const;

  std::string_view dialect;
  std::string_view name;  // Without the suffix for its version.
  bool is_newer = false;  // Of a version whose attributes the reader does not know.
  std::vector<std::pair<std::string_view, const Attribute*>> attributes;
  std::vector<int32_t> operands;
  std::vector<Definition> results;
  std::vector<Region> regions;
};

struct Module {
  std::string_view producer;
  std::vector<Operation> operations;  // Mostly functions.
  std::deque<Type> types;
  std::deque<Attribute> attributes;
};

// Reads MLIR bytecode in the VHLO dialect, and tells `charge` of the memory that it is about to take. What is malformed
// is INVALID_ARGUMENT, and another format is UNIMPLEMENTED.
Module ReadModule(std::string_view bytes, Callback<void(size_t bytes)> charge);

}  // namespace plateau::core::stablehlo
