#include "io/json_reader.h"

#include "io/text.h"

namespace plateau::core {
namespace {

bool IsDigit(int c) { return c >= '0' && c <= '9'; }

constexpr auto kIsTokenCharacter = [](int c) {
  return IsDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '.' || c == '-' || c == '+';
};
constexpr auto kIsPlainInString = [](int c) { return c >= ' ' && c < 0x80 && c != '"' && c != '\\'; };

bool IsJsonNumber(std::string_view text) {
  const auto take = [&](char wanted) {
    const bool found = text.starts_with(wanted);
    text.remove_prefix(found);
    return found;
  };
  const auto digits = [&] {
    const size_t size_before = text.size();
    while (!text.empty() && IsDigit(text[0])) text.remove_prefix(1);
    return text.size() < size_before;
  };
  take('-');
  if (text == "NaN" || text == "Infinity" || text == "Inf") return true;
  if (!take('0') && !digits()) return false;
  if (take('.') && !digits()) return false;
  if (take('e') || take('E')) {
    if (!take('+')) take('-');
    if (!digits()) return false;
  }
  return text.empty();
}

}  // namespace

std::string_view JsonKindName(JsonKind kind) {
  constexpr std::string_view kNames[] = {"null", "a boolean", "a number", "a string", "a list", "an object", "nothing"};
  return kNames[static_cast<int>(kind)];
}

JsonKind JsonReader::Peek() {
  int c = SkipSpace();
  if (c == 0xEF && depth_ == 0) {
    source_.SkipByteOrderMark();
    c = SkipSpace();
  }
  if (c == '[') return JsonKind::kArray;
  if (c == '{') return JsonKind::kObject;
  if (c == '"') return JsonKind::kString;
  if (c == 't' || c == 'f') return JsonKind::kBool;
  if (c == 'n') return JsonKind::kNull;
  if (IsDigit(c) || c == '-' || c == 'N' || c == 'I') return JsonKind::kNumber;
  if (c == TextSource::kEnd && depth_ == 0) return JsonKind::kEnd;
  throw Unexpected("a JSON value");
}

std::string_view JsonReader::ReadScalar() {
  const JsonKind kind = Peek();
  if (kind == JsonKind::kString) {
    ReadString(token_);
    return token_;
  }
  token_.clear();
  source_.AppendWhile(kIsTokenCharacter, kMaxTokenBytes, token_);
  if (token_.empty()) throw Unexpected("a number or a string");
  if (kind == JsonKind::kNumber ? !IsJsonNumber(token_) : token_ != "true" && token_ != "false" && token_ != "null") {
    throw InvalidArgument("{}: expected a JSON value, got {}", position_, Excerpt(token_));
  }
  return token_;
}

void JsonReader::Skip() {
  const JsonKind kind = Peek();
  if (kind != JsonKind::kArray && kind != JsonKind::kObject) {
    ReadScalar();
    return;
  }
  Enter();
  while (kind == JsonKind::kArray ? NextElement() : NextKey()) Skip();
}

void JsonReader::Enter() {
  SkipSpace();
  if (++depth_ > kMaxDepth) throw InvalidArgument("{}: JSON is nested more than {} deep", position_, kMaxDepth);
  source_.Get();
  just_entered_ = true;
}

bool JsonReader::NextKey() {
  if (!NextMember('}')) return false;
  if (SkipSpace() != '"') throw Unexpected("a key in double quotes");
  const Position key_position = position_;
  ReadString(key_);
  SkipSpace();
  if (!source_.Consume(':')) throw Unexpected("':'");
  position_ = key_position;
  return true;
}

int JsonReader::SkipSpace() {
  int c = source_.Peek();
  for (; c == ' ' || c == '\n' || c == '\r' || c == '\t'; c = source_.Peek()) source_.Get();
  position_ = source_.position();
  return c;
}

bool JsonReader::NextMember(char closer) {
  const bool first = just_entered_;
  just_entered_ = false;
  SkipSpace();
  if (source_.Consume(closer)) {
    --depth_;
    return false;
  }
  if (!first && !source_.Consume(',')) throw Unexpected(fmt::format("',' or '{}'", closer));
  return true;
}

void JsonReader::ReadString(ChargedString& text) {
  text.clear();
  source_.Get();
  for (int c = source_.Get(); c != '"'; c = source_.Get()) {
    if (c == TextSource::kEnd || c == '\n' || c == '\r') {
      throw InvalidArgument("{}: the string that starts here has no closing quote on its line", position_);
    }
    if (text.size() >= kMaxTokenBytes) {
      throw ResourceExhausted("{}: a string may have at most {} bytes", position_, kMaxTokenBytes);
    }
    if (c == '\\') {
      ReadEscape(text);
    } else {
      text += static_cast<char>(c);
    }
    source_.AppendWhile(kIsPlainInString, kMaxTokenBytes, text);
  }
  if (!IsUtf8(text)) {
    throw InvalidArgument(R"({}: {} is not UTF-8; save the file as UTF-8, and give bytes as {{"b64": "..."}})",
                          position_, Excerpt(text));
  }
}

void JsonReader::ReadEscape(ChargedString& text) {
  constexpr std::string_view kLetters = "\"\\/bfnrt", kMeanings = "\"\\/\b\f\n\r\t";
  if (!source_.Consume('u')) {
    const size_t index = kLetters.find(static_cast<char>(source_.Peek()));
    if (index == std::string_view::npos) throw Unexpected("an escape such as \\n, \\\\ or \\u00e9");
    source_.Get();
    text += kMeanings[index];
    return;
  }
  char32_t code_point = ReadCodeUnit();
  if (IsHighSurrogate(code_point)) {
    const char32_t low = source_.Consume('\\') && source_.Consume('u') ? ReadCodeUnit() : 0;
    if (!IsLowSurrogate(low)) throw InvalidArgument("{}: a surrogate pair lacks its second half", source_.position());
    code_point = JoinSurrogates(code_point, low);
  }
  text += ToUtf8(code_point);
}

char32_t JsonReader::ReadCodeUnit() {
  char32_t unit = 0;
  for (int i = 0; i < 4; ++i) {
    const int c = source_.Peek(), lower = c | 0x20;
    if (!IsDigit(c) && (lower < 'a' || lower > 'f')) throw Unexpected("four hexadecimal digits");
    unit = unit << 4 | (IsDigit(c) ? c - '0' : lower - 'a' + 10);
    source_.Get();
  }
  return unit;
}

Error JsonReader::Unexpected(std::string_view wanted) {
  const Position position = source_.position();
  if (source_.Peek() == TextSource::kEnd)
    return InvalidArgument("{}: expected {}, but the text ends", position, wanted);
  std::string character(1, static_cast<char>(source_.Get()));
  while (character.size() < 4 && (source_.Peek() & 0xC0) == 0x80) character += static_cast<char>(source_.Get());
  return InvalidArgument("{}: expected {}, got {}", position, wanted, Excerpt(character));
}

}  // namespace plateau::core
