#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/text_source.h"

namespace plateau::core {

enum class JsonKind : uint8_t { kNull, kBool, kNumber, kString, kArray, kObject, kEnd };

std::string_view JsonKindName(JsonKind kind);  // "a list"

// Pulls values from a sequence of JSON documents, holding one token at a time. Like TensorFlow Serving, and unlike the
// JSON libraries, it takes NaN and Infinity as numbers. Bad syntax is INVALID_ARGUMENT, with the line and the column.
class JsonReader {
 public:
  static constexpr int kMaxDepth = 64;
  static constexpr size_t kMaxTokenBytes = size_t{256} << 20;

  explicit JsonReader(TextSource& source) : source_(source) {}

  // Moves up to the next value. kEnd comes only between documents.
  JsonKind Peek();
  // Of that value, or of the key that NextKey has just read.
  Position position() const { return position_; }

  // Reads a value that is not a list or an object: the content of a string, or else the token as it is spelled.
  // The text is valid until the next call.
  std::string_view ReadScalar();
  void Skip();

  // Opens a list or an object. NextElement or NextKey then move to each value, and at the end close it and give false.
  void Enter();
  bool NextElement() { return NextMember(']'); }
  bool NextKey();
  std::string_view key() const { return key_; }

  TextSource& source() const { return source_; }

 private:
  int SkipSpace();
  bool NextMember(char closer);
  void ReadString(ChargedString& text);
  void ReadEscape(ChargedString& text);
  char32_t ReadCodeUnit();
  Error Unexpected(std::string_view wanted);

  TextSource& source_;
  Position position_;
  ChargedString token_{source_.account()};
  ChargedString key_{source_.account()};
  int depth_ = 0;
  bool just_entered_ = false;
};

}  // namespace plateau::core
