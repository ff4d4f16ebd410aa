// JSON with NaN and Infinity, as TensorFlow Serving takes it, read by RapidJSON. A document is kept as the places of
// its values in the text, so numbers keep their digits, errors have a line, and a long list can be dropped as it
// passes.
#pragma once

#include <optional>

#include "base/callback.h"
#include "base/error.h"
#include "io/byte_stream.h"

namespace plateau::core {

enum class JsonKind : uint8_t { kNull, kBool, kNumber, kString, kArray, kObject };

std::string_view JsonKindName(JsonKind kind);  // "a list"

struct Position {
  std::string ToString() const { return fmt::format("line {}, column {}", line, column); }
  Position After(std::string_view text) const;

  int64_t line = 1;
  int64_t column = 1;  // In characters.
};

class JsonReader;

// Valid only while the callback that is given it runs. It is also an iterator over the values that follow it in a list.
// An object is a list of keys and values in turn.
class JsonValue {
 public:
  JsonValue(const JsonReader& reader, uint32_t index) : reader_(&reader), index_(index) {}

  JsonKind kind() const;
  std::string_view source() const;  // As it is spelt.
  std::string_view text() const;    // The same, or the content of a string.
  Position position() const;
  Error Fault(std::string_view message) const { return InvalidArgument("{}: {}", position(), message); }

  bool empty() const { return begin() == end(); }
  JsonValue begin() const { return {*reader_, index_ + 1}; }
  JsonValue end() const;
  JsonValue operator*() const { return *this; }
  JsonValue& operator++() { return *this = end(); }
  bool operator==(const JsonValue&) const = default;
  void ForEachMember(Callback<void(JsonValue key, JsonValue value)> visit) const {
    for (JsonValue key = begin(); key != end(); key = key.end().end()) visit(key, key.end());
  }

 private:
  const JsonReader* reader_;
  uint32_t index_;
};

class JsonReader {
 public:
  static constexpr int kMaxDepth = 64;
  static constexpr size_t kMaxHeldBytes = size_t{2} << 30;

  enum class Then {
    kKeep,  // It stays a part of the value around it.
    kDrop,  // All that has been read is consumed. The values around this one will not be reported.
    kSkip,  // The same, but the text stays in the stream for another reader.
    kStop,
  };

  // The stream must outlive the reader.
  explicit JsonReader(ByteStream& input) : input_(input) {}

  // Moves to the next document, and returns its first character. Nothing at the end.
  std::optional<char> Peek();
  // Reads that document, and reports each value at a depth of 2 or less once it is complete. The document itself is at
  // depth 0. Bad syntax is INVALID_ARGUMENT, and consumes no more than the callback has dropped.
  void Read(Callback<Then(JsonValue value, int depth)> take);
  void Consume(size_t size);

  Position position() const { return position_; }  // Of the first byte that has not been consumed.
  // For the callback: the latest of the document's own keys, their number, and whether the value is in a list.
  const std::string& key() const { return key_; }
  int64_t key_count() const { return key_count_; }
  bool in_list() const { return !open_.empty() && open_.back().is_list; }

 private:
  friend JsonValue;
  class Parser;
  struct Token {
    uint32_t begin, end;
    uint32_t next;     // The first token that is not part of this value.
    uint32_t escaped;  // For a string with escapes, 1 + its index in `unescaped_`.
  };
  struct Open {
    std::optional<uint32_t> token;  // Nothing once it has been dropped.
    bool is_list;
  };

  ByteStream& input_;
  Position position_;
  std::string key_;
  int64_t key_count_ = 0;
  std::vector<Open> open_;
  ChargedVector<Token> tokens_{input_.account()};
  ChargedVector<ChargedString> unescaped_{input_.account()};
  ChargedVector<char> scratch_{input_.account()};
};

inline JsonKind JsonValue::kind() const {
  using enum JsonKind;
  const char first = source()[0];
  if (first <= '9') return first == '"' ? kString : kNumber;
  if (first == '[' || first == '{') return first == '[' ? kArray : kObject;
  return first == 'n' ? kNull : first == 't' || first == 'f' ? kBool : kNumber;
}

inline std::string_view JsonValue::source() const {
  const JsonReader::Token& token = reader_->tokens_[index_];
  return {reader_->input_.buffered().data() + token.begin, token.end - token.begin};
}

inline std::string_view JsonValue::text() const {
  const std::string_view spelt = source();
  if (spelt[0] != '"') return spelt;
  const uint32_t escaped = reader_->tokens_[index_].escaped;
  return escaped == 0 ? spelt.substr(1, spelt.size() - 2) : reader_->unescaped_[escaped - 1];
}

inline JsonValue JsonValue::end() const { return {*reader_, reader_->tokens_[index_].next}; }

inline Position JsonValue::position() const {
  return reader_->position_.After({reader_->input_.buffered().data(), source().data()});
}

}  // namespace plateau::core
