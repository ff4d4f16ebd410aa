#include <algorithm>
#include <bit>
#include <span>

#include "base/pace.h"
#include "format/text_scanner.h"
#include "ops/protos/rewrite.h"
#include "ops/protos/wire_values.h"

namespace plateau::core::protos {
namespace {

uint64_t TakeEnum(const Field& field, TextScanner& scanner) {
  const std::string_view word = scanner.TakeWord();
  const Enum& enumeration = *field.enumeration;
  if (const std::optional<int32_t> value = enumeration.Find(word)) return int64_t{*value};
  const auto number = static_cast<int64_t>(TextScanner(word).TakeInteger());
  const bool is_listed =
      std::ranges::any_of(enumeration.values, [&](const auto& value) { return value.second == number; });
  if (!is_listed && !field.is_proto3) throw scanner.Fail(fmt::format("'{}' cannot be {}", field.name, word));
  return number;
}

uint64_t TakeNumber(const Field& field, TextScanner& scanner) {
  if (field.type == Type::kDouble) return std::bit_cast<uint64_t>(scanner.TakeReal());
  if (field.type == Type::kFloat) return std::bit_cast<uint32_t>(static_cast<float>(scanner.TakeReal()));
  if (field.type == Type::kBool) return scanner.TakeBool();
  const bool has_minus = TextScanner(scanner).Accept('-');
  const uint64_t bits = field.type == Type::kEnum ? TakeEnum(field, scanner) : scanner.TakeInteger();
  const auto number = static_cast<int64_t>(bits);
  const DType dtype = FactsOf(field.type).dtype;
  const bool fits = dtype == DType::kUInt32   ? !has_minus && bits <= UINT32_MAX
                    : dtype == DType::kUInt64 ? !has_minus
                    : dtype == DType::kInt64  ? has_minus || number >= 0
                                              : number == static_cast<int32_t>(number);
  if (!fits) throw scanner.Fail(fmt::format("the number does not fit the field '{}'", field.name));
  return bits;
}

// Writes the fields in the order in which they come.
class TextReader {
 public:
  TextReader(std::string_view text, ChargedString& out) : scanner_(text), out_(out) {}

  // Up to `closer`, or else to the end.
  void Fields(const Message& type, char closer, int depth) {
    CheckNesting(depth);
    ChargedVector<const Field*> seen(out_.get_allocator().account());
    while (closer == '\0' ? !scanner_.AtEnd() : !scanner_.Accept(closer)) {
      const Field& field = TakeName(type);
      if (!field.is_repeated) {
        CountWork(std::ssize(seen));
        const auto clashes = [&](const Field* old) {
          return old == &field || (old->oneof >= 0 && old->oneof == field.oneof);
        };
        if (std::ranges::any_of(seen, clashes))
          throw scanner_.Fail(fmt::format("'{}' has a value already", field.name));
        seen.push_back(&field);
      }
      if (!scanner_.Accept(':') && field.message == nullptr) scanner_.Expect(':');
      if (!field.is_repeated || !scanner_.Accept('[')) {
        Value(field, depth);
      } else if (!scanner_.Accept(']')) {
        do Value(field, depth);
        while (scanner_.Accept(','));
        scanner_.Expect(']');
      }
      if (!scanner_.Accept(',')) scanner_.Accept(';');
    }
  }

 private:
  // A group goes by the name of its type, which is that of its field but for the capitals.
  const Field& TakeName(const Message& type) {
    const bool is_extension = scanner_.Accept('[');
    const std::string_view name = scanner_.TakeWord();
    const Field* field = type.Find(name);
    for (const Field& other : field == nullptr ? std::span(type.fields) : std::span<const Field>()) {
      if (other.type == Type::kGroup && other.message->name.ends_with(fmt::format(".{}", name))) field = &other;
    }
    if (field == nullptr || field->is_extension != is_extension)
      throw scanner_.Fail(fmt::format("{} has no field '{}'", type.name, name));
    if (is_extension) scanner_.Expect(']');
    return *field;
  }

  void Value(const Field& field, int depth) {
    CountWork();
    if (field.is_number()) {
      AppendTag(field.number, field.wire(), out_);
      return AppendNumber(field.type, TakeNumber(field, scanner_), out_);
    }
    AppendEnclosed(field, out_, [&] {
      if (field.message == nullptr) return scanner_.TakeString(out_);
      const bool is_angled = scanner_.Accept('<');
      if (!is_angled) scanner_.Expect('{');
      Fields(*field.message, is_angled ? '>' : '}', depth + 1);
    });
  }

  TextScanner scanner_;
  ChargedString& out_;
};

}  // namespace

void AppendFromText(const Message& type, std::string_view text, ChargedString& out) {
  ChargedString binary(out.get_allocator());
  TextReader(text, binary).Fields(type, '\0', 0);
  AppendSanitized(type, binary, out);
}

uint64_t DefaultNumber(const Field& field) {
  if (!field.default_text) return field.enumeration != nullptr ? int64_t{field.enumeration->values[0].second} : 0;
  TextScanner scanner(*field.default_text);
  return TakeNumber(field, scanner);
}

// Only bytes are escaped.
void AppendDefaultString(const Field& field, ChargedString& out) {
  if (!field.default_text) return;
  if (field.type == Type::kString) out.append(*field.default_text);
  if (field.type == Type::kBytes) TextScanner('"' + *field.default_text + '"').TakeString(out);
}

}  // namespace plateau::core::protos
