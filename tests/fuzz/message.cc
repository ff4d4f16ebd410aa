#include "tests/fuzz/message.h"

#include <algorithm>

#include "base/text.h"
#include "format/proto_writer.h"
#include "format/text_format.h"
#include "tests/fuzz/target.h"

namespace plateau::core::fuzz {
namespace {

using enum FieldKind;

constexpr FieldSchema kCalls[] = {{"graph", kCallsGraph, kMessage, "GraphDef"},
                                  {"run", kCallsRun, kMessage, "Run"},
                                  {"file", kCallsFile, kMessage, "TextEntry"},
                                  {"optimize", kCallsOptimize, kBool}};
constexpr FieldSchema kRun[] = {
    {"feed", kRunFeed, kMessage, "Feed"}, {"fetch", kRunFetch, kBytes}, {"target", kRunTarget, kBytes}};
constexpr FieldSchema kFeed[] = {{"key", 1, kBytes}, {"value", 2, kMessage, "TensorProto"}};
constexpr MessageSchema kOwnMessages[] = {{"Calls", kCalls, MessageSchema::kRefused},
                                          {"Run", kRun, MessageSchema::kRefused},
                                          {"Feed", kFeed, MessageSchema::kRefused}};

void ParseFields(std::string_view bytes, int depth, Tree& tree) {
  CheckNesting(depth);
  const std::span<const FieldSchema> known = SchemaOf(tree.schema.message).fields;
  for (ProtoReader field(bytes); field.Next();) {
    const auto schema = std::ranges::find(known, field.number(), &FieldSchema::number);
    if (schema == known.end()) continue;
    const auto add = [&]() -> Tree& { return tree.fields.emplace_back(Tree{*schema}); };
    if (schema->kind == kMessage) {
      ParseFields(field.Bytes(), depth + 1, add());
    } else if (schema->kind == kBytes) {
      add().bytes = field.Bytes();
    } else if (schema->kind == kFloat) {
      field.ForEachFixed<float>([&](float value) { add().real = value; });
    } else if (schema->kind == kDouble) {
      field.ForEachFixed<double>([&](double value) { add().real = value; });
    } else {
      field.ForEachInt([&](int64_t value) { add().integer = value; });
    }
  }
}

std::string Quoted(std::string_view bytes) {
  std::string text = "\"";
  for (const uint8_t byte : bytes) {
    const bool is_plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
    text += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\{:03o}", byte);
  }
  return text + '"';
}

std::string ScalarText(const Tree& field) {
  const FieldKind kind = field.schema.kind;
  if (kind == kBytes) return Quoted(field.bytes);
  if (kind == kFloat) return fmt::format("{}", static_cast<float>(field.real));
  if (kind == kDouble) return fmt::format("{}", field.real);
  if (kind == kBool) return field.integer != 0 ? "true" : "false";
  const bool is_dtype = kind == kEnum && !field.Is("version");
  return (is_dtype ? DataTypeEnumName(field.integer) : std::nullopt).value_or(std::to_string(field.integer));
}

}  // namespace

const MessageSchema& SchemaOf(std::string_view message) {
  const auto* own = std::ranges::find(kOwnMessages, message, &MessageSchema::name);
  return own != std::end(kOwnMessages) ? *own : *FindMessageSchema(message);
}

std::string FromText(std::string_view message, std::string_view text) {
  const Account account{Budget::Process()};
  return std::string(message == "Calls" ? TextToBinary(kOwnMessages, text, account)
                                        : TextToBinary(message, text, account));
}

Tree Tree::Parse(std::string_view message, std::string_view bytes) {
  Tree tree{{"", 0, kMessage, message}};
  Attempt([&] { ParseFields(bytes, 0, tree); });
  return tree;
}

Tree& Tree::operator[](std::string_view name) {
  const auto found = std::ranges::find_if(fields, [&](const Tree& field) { return field.Is(name); });
  return found != fields.end() ? *found : Add(name);
}

Tree& Tree::Add(std::string_view name) { return fields.emplace_back(Tree{*SchemaOf(schema.message).Find(name)}); }

void Tree::Remove(std::string_view name) {
  std::erase_if(fields, [&](const Tree& field) { return field.Is(name); });
}

std::string Tree::Serialize() const {
  ProtoWriter proto;
  for (const Tree& field : fields) {
    const auto [name, number, kind, message] = field.schema;
    if (kind == kMessage) {
      proto.Bytes(number, field.Serialize());
    } else if (kind == kBytes) {
      proto.Bytes(number, field.bytes);
    } else if (kind == kFloat) {
      proto.Fixed(number, static_cast<float>(field.real));
    } else if (kind == kDouble) {
      proto.Fixed(number, field.real);
    } else {
      proto.Int(number, field.integer);
    }
  }
  return proto.Take();
}

// A message that is short enough stays on one line.
std::string Tree::ToText(int indent) const {
  constexpr size_t kWidth = 160;
  std::string text;
  for (auto field = fields.begin(); field != fields.end(); ++field) {
    text.append(indent, ' ').append(field->schema.name);
    if (field->schema.kind == kMessage) {
      const std::string block = field->ToText(indent + 2);
      std::string line;
      for (const std::string_view piece : SplitText(block, '\n')) line.append(" ").append(TrimSpaces(piece));
      text +=
          line.size() < kWidth ? fmt::format(" {{{}}}\n", line) : fmt::format(" {{\n{}{:{}}}}\n", block, "", indent);
      continue;
    }
    std::vector<std::string> values = {ScalarText(*field)};
    while (field + 1 != fields.end() && field[1].Is(field->schema.name)) values.push_back(ScalarText(*++field));
    text += values.size() == 1 ? fmt::format(": {}\n", values[0]) : fmt::format(": [{}]\n", JoinTexts(values, ", "));
  }
  return text;
}

}  // namespace plateau::core::fuzz
