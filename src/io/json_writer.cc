#include "io/json_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/charged_text.h"
#include "io/text.h"

namespace plateau::core {

JsonWriter& JsonWriter::Key(std::string_view key) {
  Value(key);
  Append(":");
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::Value(std::string_view text) {
  constexpr std::string_view kSpecial = "\"\\\n\r\t", kLetters = "\"\\nrt";
  Raw("\"");
  while (!text.empty()) {
    const size_t size = Utf8CharacterSize(text);
    const auto first = static_cast<uint8_t>(text[0]);
    if (size == 0) {
      Append("\\ufffd");
    } else if (first >= 0x20 && first != 0x7F && first != '"' && first != '\\') {
      Append(text.substr(0, size));
    } else if (const size_t special = kSpecial.find(text[0]); special != std::string_view::npos) {
      Append(std::string{'\\', kLetters[special]});
    } else {
      Append(fmt::format("\\u{:04x}", first));
    }
    text.remove_prefix(std::max<size_t>(size, 1));
  }
  Append("\"");
  return *this;
}

JsonWriter& JsonWriter::Base64(std::string_view bytes) {
  constexpr size_t kPiece = 3 << 10;
  Raw("\"");
  for (size_t at = 0; at < bytes.size(); at += kPiece) Append(ToBase64(bytes.substr(at, kPiece)));
  Append("\"");
  return *this;
}

JsonWriter& JsonWriter::Value(double number) { return std::isfinite(number) ? Raw(fmt::format("{}", number)) : Null(); }

JsonWriter& JsonWriter::Raw(std::string_view json) {
  if (needs_comma_) Append(",");
  Append(json);
  needs_comma_ = true;
  return *this;
}

JsonWriter& JsonWriter::Open(char bracket) {
  Raw({&bracket, 1});
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::Close(char bracket) {
  Append({&bracket, 1});
  needs_comma_ = true;
  return *this;
}

void JsonWriter::Append(std::string_view piece) {
  if (charge_ != nullptr) ReserveCharged(text_, piece.size(), *charge_);
  text_ += piece;
}

}  // namespace plateau::core
