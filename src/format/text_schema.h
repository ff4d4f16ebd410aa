// The names and numbers of the fields in TensorFlow's messages, as far as running a model needs them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace plateau::core {

enum class FieldKind : uint8_t { kInteger, kBool, kFloat, kDouble, kBytes, kEnum, kMessage };

struct FieldSchema {
  std::string_view name;
  uint32_t number;
  FieldKind kind;
  std::string_view message = {};  // Its type, for kMessage.
};

struct MessageSchema {
  // Whether a field that is not listed could change an answer. Otherwise it is only information, and is skipped.
  enum Unlisted : bool { kSkipped, kRefused };

  std::string_view name;
  std::span<const FieldSchema> fields;
  Unlisted unlisted = kSkipped;

  const FieldSchema* Find(std::string_view field) const;
};

// By the name without its package. Null when there is none.
const MessageSchema* FindMessageSchema(std::string_view name);

// The number of a value of any enum that a listed field has.
std::optional<int> FindEnumValue(std::string_view name);
// "DT_FLOAT" for 1, and "DT_FLOAT_REF" for 101. Nothing for a number that names no dtype.
std::optional<std::string> DataTypeEnumName(int64_t number);

}  // namespace plateau::core
