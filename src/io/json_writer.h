#pragma once

#include <rapidjson/writer.h>

#include <cmath>
#include <concepts>
#include <string>
#include <string_view>

#include "base/error.h"
#include "io/charged_text.h"

namespace plateau::core {

// Appends one compact JSON value to a string, through RapidJSON:
//
//   JsonWriter(text).BeginObject().Field("rows", 3).Key("tags").BeginArray().Value("serve").EndArray().EndObject();
class JsonWriter {
 public:
  // With a `charge`, the text grows only as far as that can grow first.
  explicit JsonWriter(std::string& text, Charge* charge = nullptr) : stream_{text, charge} {}

  JsonWriter& BeginObject() { return After(writer_.StartObject()); }
  JsonWriter& EndObject() { return After(writer_.EndObject()); }
  JsonWriter& BeginArray() { return After(writer_.StartArray()); }
  JsonWriter& EndArray() { return After(writer_.EndArray()); }
  JsonWriter& Key(std::string_view key) { return Value(key); }
  JsonWriter& Null() { return After(writer_.Null()); }

  JsonWriter& Value(std::string_view text);  // Bytes that are not UTF-8 become U+FFFD.
  JsonWriter& Value(double number) { return std::isfinite(number) ? Raw(fmt::format("{}", number)) : Null(); }
  JsonWriter& Value(std::integral auto number) { return Raw(fmt::format("{}", number)); }
  JsonWriter& Base64(std::string_view bytes);
  // A value that is JSON already.
  JsonWriter& Raw(std::string_view json);

  JsonWriter& Field(std::string_view key, const auto& value) { return Key(key).Value(value); }
  JsonWriter& List(std::string_view key, const auto& values) {
    Key(key).BeginArray();
    for (const auto& value : values) Value(value);
    return EndArray();
  }

 private:
  struct Stream {
    using Ch = char;
    void Put(char c) { WithRoom(1) += c; }
    std::string& WithRoom(size_t size) {
      if (charge != nullptr) ReserveCharged(text, size, *charge);
      return text;
    }
    static void Flush() {}

    std::string& text;
    Charge* charge;
  };

  JsonWriter& After(bool /*is_written*/) { return *this; }
  void Append(std::string_view piece) { stream_.WithRoom(piece.size()) += piece; }

  Stream stream_;
  rapidjson::Writer<Stream> writer_{stream_};
};

}  // namespace plateau::core
