#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

namespace plateau::core {

class Charge;

// Appends compact JSON to a string, and places the commas:
//
//   JsonWriter(text).BeginObject().Field("rows", 3).Key("tags").BeginArray().Value("serve").EndArray().EndObject();
class JsonWriter {
 public:
  // With a `charge`, the text grows only as far as that can grow first.
  explicit JsonWriter(std::string& text, Charge* charge = nullptr) : text_(text), charge_(charge) {}

  JsonWriter& BeginObject() { return Open('{'); }
  JsonWriter& EndObject() { return Close('}'); }
  JsonWriter& BeginArray() { return Open('['); }
  JsonWriter& EndArray() { return Close(']'); }
  JsonWriter& Key(std::string_view key);

  JsonWriter& Value(std::string_view text);  // Bytes that are not UTF-8 become U+FFFD.
  JsonWriter& Value(double number);          // Null unless it is finite.
  template <std::integral T>
  JsonWriter& Value(T number) {
    if constexpr (std::same_as<T, bool>) {
      return Raw(number ? "true" : "false");
    } else {
      return Raw(std::to_string(number));
    }
  }
  JsonWriter& Base64(std::string_view bytes);
  JsonWriter& Null() { return Raw("null"); }
  // A value that is JSON already.
  JsonWriter& Raw(std::string_view json);

  template <class T>
  JsonWriter& Field(std::string_view key, const T& value) {
    return Key(key).Value(value);
  }
  template <class Range>
  JsonWriter& List(std::string_view key, const Range& values) {
    Key(key).BeginArray();
    for (const auto& value : values) Value(value);
    return EndArray();
  }

 private:
  JsonWriter& Open(char bracket);
  JsonWriter& Close(char bracket);
  void Append(std::string_view piece);

  std::string& text_;
  Charge* charge_;
  bool needs_comma_ = false;
};

}  // namespace plateau::core
