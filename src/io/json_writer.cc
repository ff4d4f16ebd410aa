#include "io/json_writer.h"

#include "io/text.h"

namespace plateau::core {

JsonWriter& JsonWriter::Value(std::string_view text) {
  if (text.size() > UINT32_MAX) throw ResourceExhausted("a string in JSON may have at most 4 GiB");
  if (IsUtf8(text)) return After(writer_.String(text.empty() ? "" : text.data(), text.size()));
  std::string mended;
  for (size_t size = 0; !text.empty(); text.remove_prefix(std::max<size_t>(size, 1))) {
    size = Utf8CharacterSize(text);
    mended += size > 0 ? text.substr(0, size) : "\uFFFD";
  }
  return Value(mended);
}

JsonWriter& JsonWriter::Base64(std::string_view bytes) {
  constexpr size_t kPiece = 3 << 10;
  Raw("\"");
  for (size_t at = 0; at < bytes.size(); at += kPiece) Append(ToBase64(bytes.substr(at, kPiece)));
  stream_.Put('"');
  return *this;
}

JsonWriter& JsonWriter::Raw(std::string_view json) {
  writer_.RawValue("", 0, rapidjson::kStringType);  // It places the comma, but would copy byte by byte.
  Append(json);
  return *this;
}

}  // namespace plateau::core
