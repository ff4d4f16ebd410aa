#include "io/json_reader.h"

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include "io/text.h"

namespace plateau::core {

std::string_view JsonKindName(JsonKind kind) {
  constexpr std::string_view kNames[] = {"null", "a boolean", "a number", "a string", "a list", "an object"};
  return kNames[static_cast<int>(kind)];
}

Position Position::After(std::string_view text) const {
  Position after = *this;
  // A line ends in LF or CRLF, or in CR where the text has no LF.
  const char line_end = text.find('\n') != text.npos ? '\n' : '\r';
  for (size_t end = 0; (end = text.find(line_end)) != text.npos; text.remove_prefix(end + 1))
    after = {after.line + 1, 1};
  for (const char c : text) after.column += static_cast<int>((c & 0xC0) != 0x80);
  return after;
}

// RapidJSON's input stream, its handler, and the allocator of the one buffer that it keeps.
class JsonReader::Parser : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Parser> {
 public:
  Parser() = default;
  Parser(JsonReader& reader, Callback<Then(JsonValue, int)>& take) : reader_(&reader), take_(&take) {}

  [[gnu::always_inline]] char Peek() { return at_ < text_.size() || ReadMore() ? text_[at_] : '\0'; }
  char Take() { return text_[at_++]; }
  size_t Tell() const { return at_; }
  bool is_skipping() const { return is_skipping_; }
  // It never calls these, since it does not parse in place.
  static char* PutBegin() { return nullptr; }
  static void Put(char) {}
  static size_t PutEnd(char*) { return 0; }

  void* Realloc(void*, size_t, size_t size) const {
    reader_->scratch_.resize(size);
    return reader_->scratch_.data();
  }
  static void Free(void*) {}

  bool Null() { return Report(Add(at_ - 4)); }
  bool Bool(bool value) { return Report(Add(at_ - (value ? 4 : 5))); }
  bool RawNumber(const char*, unsigned size, bool) { return Report(Add(at_ - size)); }
  bool String(const char* text, unsigned size, bool) { return Report(AddString({text, size})); }
  bool Key(const char* text, unsigned size, bool) {
    constexpr unsigned kLongestKey = 4096;
    if (reader_->open_.size() == 1) {
      reader_->key_.assign(text, std::min(size, kLongestKey));
      ++reader_->key_count_;
    }
    AddString({text, size});
    return true;
  }
  bool StartObject() { return Start(false); }
  bool StartArray() { return Start(true); }
  bool EndObject(unsigned) { return End(); }
  bool EndArray(unsigned) { return End(); }

 private:
  [[gnu::noinline]] bool ReadMore() {
    if (at_ > kMaxHeldBytes)
      throw ResourceExhausted("{}: a row or a tensor may have at most 2 GiB of JSON", reader_->position_);
    text_ = reader_->input_.Peek(at_ + 1).size() > at_ ? reader_->input_.buffered().substr(0, kMaxHeldBytes + 1) : "";
    return at_ < text_.size();
  }
  uint32_t Add(size_t begin) {
    last_end_ = at_;
    const uint32_t index = reader_->tokens_.size();
    reader_->tokens_.push_back({static_cast<uint32_t>(begin), static_cast<uint32_t>(at_), index + 1});
    return index;
  }
  uint32_t AddString(std::string_view content) {
    const size_t begin = text_.find('"', last_end_);
    const uint32_t index = Add(begin);
    if (at_ - begin == content.size() + 2) return index;
    reader_->unescaped_.emplace_back(content, reader_->input_.account());
    reader_->tokens_[index].escaped = reader_->unescaped_.size();
    return index;
  }
  bool Start(bool is_list) {
    if (reader_->open_.size() == kMaxDepth)
      throw InvalidArgument("{}: JSON is nested more than {} deep", reader_->position_.After(text_.substr(0, at_ - 1)),
                            kMaxDepth);
    reader_->open_.push_back({Add(at_ - 1), is_list});
    return true;
  }
  bool End() {
    const std::optional<uint32_t> index = reader_->open_.back().token;
    reader_->open_.pop_back();
    if (!index) return true;
    reader_->tokens_[*index].end = at_;
    reader_->tokens_[*index].next = reader_->tokens_.size();
    return Report(*index);
  }
  bool Report(uint32_t index) {
    const int depth = static_cast<int>(reader_->open_.size());
    const Then then = depth > 2 ? Then::kKeep : (*take_)({*reader_, index}, depth);
    if (then == Then::kKeep || then == Then::kStop) return then == Then::kKeep;
    reader_->tokens_.clear();
    reader_->unescaped_.clear();
    for (Open& open : reader_->open_) open.token.reset();
    if (then == Then::kDrop) reader_->Consume(std::exchange(at_, 0));
    is_skipping_ = then == Then::kSkip;
    last_end_ = at_;
    text_ = {};
    return true;
  }

  JsonReader* reader_ = nullptr;
  Callback<Then(JsonValue, int)>* take_ = nullptr;
  std::string_view text_;
  size_t at_ = 0, last_end_ = 0;
  bool is_skipping_ = false;
};

std::optional<char> JsonReader::Peek() {
  for (;; Consume(input_.Peek(1) == "\r" && input_.Peek(2, /*wait=*/false) == "\r\n" ? 2 : 1)) {
    input_.SkipByteOrderMark();
    const std::string_view next = input_.Peek(1);
    if (next.empty()) return std::nullopt;
    if (!TrimBlanks(next).empty()) return next[0];
  }
}

void JsonReader::Read(Callback<Then(JsonValue, int)> take) {
  using namespace rapidjson;  // NOLINT(google-build-using-namespace)
  key_.clear();
  open_.clear();
  tokens_.clear();
  unescaped_.clear();
  Parser parser(*this, take);
  const ParseResult result =
      GenericReader<UTF8<>, UTF8<>, Parser>(&parser)
          .Parse<kParseNanAndInfFlag | kParseNumbersAsStringsFlag | kParseStopWhenDoneFlag>(parser, parser);
  if (result.Code() == kParseErrorNone && !parser.is_skipping()) Consume(parser.Tell());
  if (result.Code() == kParseErrorNone || result.Code() == kParseErrorTermination) return;
  const std::string_view text = input_.buffered(), rest = text.substr(result.Offset());
  throw InvalidArgument("{}: this is not JSON, at {}: {}", position_.After(text.substr(0, result.Offset())),
                        rest.empty() ? "the end of the text" : Excerpt(rest.substr(0, rest.find_first_of("\r\n", 1))),
                        GetParseError_En(result.Code()));
}

void JsonReader::Consume(size_t size) {
  position_ = position_.After(input_.buffered().substr(0, size));
  input_.Consume(size);
}

}  // namespace plateau::core
