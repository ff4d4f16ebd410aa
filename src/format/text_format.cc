#include "format/text_format.h"

#include <algorithm>

#include "format/proto_writer.h"
#include "format/text_scanner.h"

namespace plateau::core {
namespace {

enum AnyField : uint32_t { kTypeUrl = 1, kAnyValue = 2 };

class TextConverter {
 public:
  TextConverter(std::string_view text, ChargedString& out, std::span<const MessageSchema> own_messages = {})
      : scanner_(text), out_(out), own_messages_(own_messages) {}

  void Convert(const MessageSchema& message) {
    while (!scanner_.AtEnd()) Field(message);
  }

 private:
  void Field(const MessageSchema& message) {
    if (scanner_.Accept('[')) {
      Extension(message);
    } else {
      const std::string_view name = scanner_.TakeWord();
      const FieldSchema* field = message.Find(name);
      if (field == nullptr && message.unlisted == MessageSchema::kRefused) {
        throw scanner_.Fail(fmt::format("{} has no field '{}'", message.name, name));
      }
      Values(field);
    }
    if (!scanner_.Accept(',')) scanner_.Accept(';');
  }

  // `[type.googleapis.com/tensorflow.AssetFileDef] { ... }` stands for both fields of an Any.
  void Extension(const MessageSchema& message) {
    const std::string_view url = scanner_.TakeWord(), type = url.substr(url.rfind('.') + 1);
    scanner_.Expect(']');
    if (message.name != "Any" || FindMessageSchema(type) == nullptr) return Values(nullptr);
    out_.append(ProtoWriter().Bytes(kTypeUrl, url).bytes());
    const FieldSchema value{"value", kAnyValue, FieldKind::kMessage, type};
    Values(&value);
  }

  // One value or a list of them, which are skipped when `field` is null.
  void Values(const FieldSchema* field) {
    scanner_.Accept(':');
    const bool is_list = scanner_.Accept('[');
    if (is_list && scanner_.Accept(']')) return;
    do {
      field != nullptr ? Value(*field) : SkipValue();
    } while (is_list && scanner_.Accept(','));
    if (is_list) scanner_.Expect(']');
  }

  void Value(const FieldSchema& field) {
    ProtoWriter scalar;
    switch (field.kind) {
      case FieldKind::kInteger:
        scalar.Int(field.number, static_cast<int64_t>(scanner_.TakeInteger()));
        break;
      case FieldKind::kBool:
        scalar.Int(field.number, scanner_.TakeBool());
        break;
      case FieldKind::kFloat:
        scalar.Fixed(field.number, static_cast<float>(scanner_.TakeReal()));
        break;
      case FieldKind::kDouble:
        scalar.Fixed(field.number, scanner_.TakeReal());
        break;
      case FieldKind::kEnum:
        scalar.Int(field.number, EnumValue());
        break;
      case FieldKind::kBytes:
      case FieldKind::kMessage:
        return SizedValue(field);
    }
    out_.append(scalar.bytes());
  }

  void SizedValue(const FieldSchema& field) {
    const size_t start = out_.size();
    if (field.kind == FieldKind::kBytes) {
      scanner_.TakeString(out_);
    } else if (!Message(SchemaOf(field))) {
      throw scanner_.Fail(fmt::format("expected '{{' after '{}'", field.name));
    }
    out_.insert(start, ProtoWriter().Tag(field.number, WireType::kBytes).Varint(out_.size() - start).bytes());
  }

  const MessageSchema& SchemaOf(const FieldSchema& field) const {
    const auto own = std::ranges::find(own_messages_, field.message, &MessageSchema::name);
    return own != own_messages_.end() ? *own : *FindMessageSchema(field.message);
  }

  int64_t EnumValue() {
    const std::string_view word = scanner_.TakeWord();
    if (word[0] >= '0' && word[0] <= '9') return static_cast<int64_t>(TextScanner(word).TakeInteger());
    if (const std::optional<int> value = FindEnumValue(word)) return *value;
    throw scanner_.Fail(fmt::format("'{}' is not a known value", word));
  }

  // False when no message starts here.
  bool Message(const MessageSchema& message) {
    const char closer = scanner_.Accept('{') ? '}' : scanner_.Accept('<') ? '>' : '\0';
    if (closer == '\0') return false;
    if (++depth_ > kMaxProtoNesting)
      throw scanner_.Fail(fmt::format("messages are nested more than {} deep", kMaxProtoNesting));
    while (!scanner_.Accept(closer)) Field(message);
    --depth_;
    return true;
  }

  void SkipValue() {
    if (scanner_.AtString()) {
      const size_t size = out_.size();
      scanner_.TakeString(out_);
      out_.resize(size);
    } else if (!Message(MessageSchema())) {
      scanner_.TakeWord();
    }
  }

  TextScanner scanner_;
  ChargedString& out_;
  std::span<const MessageSchema> own_messages_;
  int depth_ = 0;
};

}  // namespace

bool LooksLikeText(std::string_view head) {
  return std::ranges::none_of(head, [](uint8_t c) { return c < ' ' && (c < '\t' || c > '\r'); });
}

ChargedString TextToBinary(std::string_view message, std::string_view text, const Account& account) {
  const MessageSchema* schema = FindMessageSchema(message);
  if (schema == nullptr) throw Unimplemented("the text format of {}", message);
  ChargedString binary(account);
  TextConverter(text, binary).Convert(*schema);
  return binary;
}

ChargedString TextToBinary(std::span<const MessageSchema> messages, std::string_view text, const Account& account) {
  ChargedString binary(account);
  TextConverter(text, binary, messages).Convert(messages.front());
  return binary;
}

ChargedString ModelTextToBinary(std::string_view text, const Account& account) {
  TextScanner scanner(text);
  const bool is_graph = !scanner.AtEnd() && FindMessageSchema("GraphDef")->Find(scanner.TakeWord()) != nullptr;
  return TextToBinary(is_graph ? "GraphDef" : "SavedModel", text, account);
}

}  // namespace plateau::core
