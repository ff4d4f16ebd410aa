#include "server/models/text_proto.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>

#include <optional>

#include "base/error.h"
#include "format/file.h"
#include "format/proto_reader.h"
#include "io/text.h"

namespace plateau::core {
namespace {

namespace pb = google::protobuf;
using pb::io::Tokenizer;

constexpr size_t kMaxFileBytes = 16 << 20;
constexpr size_t kMaxTokens = 1 << 20;
constexpr size_t kBytesPerToken = 128;

class FirstError final : public pb::io::ErrorCollector {
 public:
  void AddError(int line, int column, const std::string& message) override {
    if (!error_) error_ = InvalidArgument("line {}, column {}: {}", line + 1, column + 1, Visible(message));
  }
  void ThrowIfAny() const {
    if (error_) throw Error(*error_);
  }

 private:
  std::optional<Error> error_;
};

// Copies the tokens to the same lines and columns, and returns their number. It mends two things that TextFormat
// refuses: the lack of a colon in `name "m"`, and a comma or semicolon after a field that is skipped.
size_t MendPunctuation(std::string_view text, ChargedString& out) {
  FirstError errors;
  pb::io::ArrayInputStream stream(text.data(), static_cast<int>(text.size()));
  Tokenizer tokens(&stream, &errors);
  tokens.set_comment_style(Tokenizer::SH_COMMENT_STYLE);
  tokens.set_allow_f_after_float(true);
  size_t count = 0;
  std::string open;  // The brackets around the token.
  for (bool after_name = false; tokens.Next(); ++count) {
    if (count == kMaxTokens) throw InvalidArgument("the file has over {} names and values", kMaxTokens);
    errors.ThrowIfAny();
    const Tokenizer::Token &last = tokens.previous(), &token = tokens.current();
    const bool after_field = (last.text == "," || last.text == ";") && !open.ends_with('[');
    if (after_field && token.type != Tokenizer::TYPE_STRING) out.back() = ' ';  // Two strings would be joined.
    if (token.text == "{" || token.text == "<" || token.text == "[") open += token.text;
    if ((token.text == "}" || token.text == ">" || token.text == "]") && !open.empty()) open.pop_back();
    const bool lacks_colon =
        after_name && (token.type != Tokenizer::TYPE_SYMBOL || token.text == "[" || token.text == "-");
    const int spaces = token.column - (token.line == last.line ? last.end_column + lacks_colon : 0);
    out.append(lacks_colon, ':')
        .append(token.line - last.line, '\n')
        .append(std::max(spaces, 0), ' ')
        .append(token.text);
    after_name = token.type == Tokenizer::TYPE_IDENTIFIER && !lacks_colon && last.text != ":" && last.text != "-";
  }
  errors.ThrowIfAny();
  return count;
}

}  // namespace

void ReadTextProto(const std::string& path, pb::Message& message, Callback<void()> use, UnknownFields unknown) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  const File file(path);
  bool is_parsed = false;
  try {
    if (file.size() > kMaxFileBytes)
      throw InvalidArgument("this is too large to be a {}", message.GetDescriptor()->name());
    const Account account{Budget::Process(), Use::kGraph};
    Charge charge(account, 4 * file.size());  // For the file, and the copies of a long string.
    const std::string saved = file.Head(file.size());
    ChargedString text(account);
    const size_t tokens = MendPunctuation(
        std::string_view(saved).substr(saved.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0), text);
    charge.Resize(charge.bytes() + tokens * kBytesPerToken);

    FirstError errors;
    pb::TextFormat::Parser parser;
    parser.RecordErrorsTo(&errors);
    parser.SetRecursionLimit(kMaxProtoNesting);
    parser.AllowUnknownExtension(true);
    parser.AllowUnknownField(unknown == UnknownFields::kSkip);
    pb::io::ArrayInputStream stream(text.data(), static_cast<int>(text.size()));
    const bool is_whole = parser.Merge(&stream, &message);  // Unlike Parse, it takes a field twice.
    errors.ThrowIfAny();
    if (!is_whole) throw InvalidArgument("this is not a {}", message.GetDescriptor()->name());
    is_parsed = true;
    use();
  } catch (Error& error) {
    error.Prepend(path);
    // This is TensorFlow Serving's wording, which users search their logs for.
    if (!is_parsed) error.Prepend("Error parsing text-format " + message.GetTypeName());
    throw;
  }
}

}  // namespace plateau::core
