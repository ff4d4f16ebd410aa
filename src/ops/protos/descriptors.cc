#include "ops/protos/descriptors.h"

#include <algorithm>

#include "base/error.h"
#include "base/pace.h"

namespace plateau::core::protos {
namespace {

constexpr TypeFacts kTypes[] = {
    {"double", WireType::kFixed64, DType::kFloat64}, {"float", WireType::kFixed32, DType::kFloat32},
    {"int64", WireType::kVarint, DType::kInt64},     {"uint64", WireType::kVarint, DType::kUInt64},
    {"int32", WireType::kVarint, DType::kInt32},     {"fixed64", WireType::kFixed64, DType::kUInt64},
    {"fixed32", WireType::kFixed32, DType::kUInt32}, {"bool", WireType::kVarint, DType::kBool},
    {"string", WireType::kBytes, DType::kString},    {"group", WireType::kGroup, DType::kString},
    {"message", WireType::kBytes, DType::kString},   {"bytes", WireType::kBytes, DType::kString},
    {"uint32", WireType::kVarint, DType::kUInt32},   {"enum", WireType::kVarint, DType::kInt32},
    {"sfixed32", WireType::kFixed32, DType::kInt32}, {"sfixed64", WireType::kFixed64, DType::kInt64},
    {"sint32", WireType::kVarint, DType::kInt32},    {"sint64", WireType::kVarint, DType::kInt64},
};

constexpr size_t kLongestName = 4096;

std::string Qualified(std::string_view scope, std::string_view name) {
  if (scope.size() + name.size() > kLongestName) throw InvalidArgument("a name is longer than {} bytes", kLongestName);
  return scope.empty() ? std::string(name) : fmt::format("{}.{}", scope, name);
}

// A name that does not start with a dot is sought from the innermost scope outwards.
template <class Map>
typename Map::mapped_type* LookUp(Map& types, std::string_view scope, std::string_view name) {
  if (name.starts_with('.')) scope = "", name.remove_prefix(1);
  for (;;) {
    CountWork(std::ssize(scope));
    if (const auto found = types.find(Qualified(scope, name)); found != types.end()) return &found->second;
    if (scope.empty()) return nullptr;
    scope = scope.substr(0, scope.find('.') == std::string_view::npos ? 0 : scope.rfind('.'));
  }
}

}  // namespace

const TypeFacts& FactsOf(Type type) { return kTypes[static_cast<int>(type) - 1]; }

std::optional<int32_t> Enum::Find(std::string_view name) const {
  CountShortLoop(std::ssize(values));
  const auto found = std::ranges::find_if(values, [&](const auto& value) { return value.first == name; });
  return found == values.end() ? std::nullopt : std::optional(found->second);
}

const Field* Message::Find(std::string_view field) const {
  CountShortLoop(std::ssize(fields));
  const auto found = std::ranges::find(fields, field, &Field::name);
  return found == fields.end() ? nullptr : &*found;
}

const Field* Message::Find(uint32_t number) const {
  const auto found = std::ranges::lower_bound(fields, number, {}, &Field::number);
  return found == fields.end() || found->number != number ? nullptr : &*found;
}

Descriptors::Descriptors(std::string_view file_set, const Account& account) : charge_(account, 0) {
  for (ProtoReader file(file_set); file.Next(1);) {
    const Scope scope{Qualified("", FindBytes(file.Bytes(), 2)), FindBytes(file.Bytes(), 12) == "proto3", 0};
    for (ProtoReader part(file.Bytes()); part.Next();) {
      if (part.number() == 4) AddMessage(part.Bytes(), scope);
      if (part.number() == 5) AddEnum(part.Bytes(), scope);
      if (part.number() == 7) extensions_.emplace_back(FindBytes(part.Bytes(), 2), ReadField(part.Bytes(), scope));
    }
  }
  for (auto& [extended, field] : extensions_) {
    Message* message = LookUp(messages_, field.scope, extended);
    if (message == nullptr) throw InvalidArgument("'{}' extends '{}', which is not defined", field.name, extended);
    field.name = Qualified(field.scope, field.name);
    field.is_extension = true;
    message->fields.push_back(std::move(field));
  }
  extensions_ = {};
  for (auto& [name, message] : messages_) {
    for (Field& field : message.fields) Resolve(field);
    std::ranges::sort(message.fields, {}, &Field::number);
    if (const auto twice = std::ranges::adjacent_find(message.fields, {}, &Field::number);
        twice != message.fields.end())
      throw InvalidArgument("'{}' has two fields of the number {}", name, twice->number);
  }
}

const Message* Descriptors::Find(std::string_view full_name) const {
  const auto found = messages_.find(full_name);
  return found == messages_.end() ? nullptr : &found->second;
}

// Twice, for the room that a container keeps spare.
void Descriptors::Count(size_t bytes) {
  CountWork(static_cast<int64_t>(bytes));
  charge_.Resize(charge_.bytes() + 2 * bytes);
}

void Descriptors::AddMessage(std::string_view descriptor, const Scope& outer) {
  const Scope scope{Qualified(outer.name, FindBytes(descriptor, 1)), outer.is_proto3, outer.depth + 1};
  CheckNesting(scope.depth);
  Count(sizeof(Message) + scope.name.size());
  Message message{scope.name, {}, FindInt(FindBytes(descriptor, 7), 7) != 0};
  for (ProtoReader part(descriptor); part.Next();) {
    if (part.number() == 2) message.fields.push_back(ReadField(part.Bytes(), scope));
    if (part.number() == 3) AddMessage(part.Bytes(), scope);
    if (part.number() == 4) AddEnum(part.Bytes(), scope);
    if (part.number() == 6) extensions_.emplace_back(FindBytes(part.Bytes(), 2), ReadField(part.Bytes(), scope));
  }
  messages_.insert_or_assign(scope.name, std::move(message));  // A set may hold one file twice.
}

void Descriptors::AddEnum(std::string_view descriptor, const Scope& scope) {
  const std::string name = Qualified(scope.name, FindBytes(descriptor, 1));
  Count(sizeof(Enum) + name.size() + descriptor.size());
  Enum enumeration;
  for (ProtoReader value(descriptor); value.Next(2);) {
    Count(sizeof(enumeration.values[0]));
    enumeration.values.emplace_back(FindBytes(value.Bytes(), 1), static_cast<int32_t>(FindInt(value.Bytes(), 2)));
  }
  if (enumeration.values.empty()) throw InvalidArgument("the enum '{}' has no values", name);
  enums_.insert_or_assign(name, std::move(enumeration));
}

Field Descriptors::ReadField(std::string_view descriptor, const Scope& scope) {
  constexpr int64_t kRequired = 2, kRepeated = 3, kLargestNumber = (1 << 29) - 1;
  Count(sizeof(Field) + scope.name.size() + descriptor.size());
  const int64_t number = FindInt(descriptor, 3), label = FindInt(descriptor, 4), type = FindInt(descriptor, 5);
  Field field{.name = std::string(FindBytes(descriptor, 1)),
              .number = static_cast<uint32_t>(number),
              .type = static_cast<Type>(type),
              .is_repeated = label == kRepeated,
              .is_required = label == kRequired,
              .is_packed = scope.is_proto3,
              .is_proto3 = scope.is_proto3,
              .type_name = std::string(FindBytes(descriptor, 6)),
              .scope = scope.name};
  if (number < 1 || number > kLargestNumber || type < 0 || type > std::ssize(kTypes))
    throw InvalidArgument("the field '{}' has the number {} and the type {}", field.name, number, type);
  for (ProtoReader part(descriptor); part.Next();) {
    if (part.number() == 7) field.default_text = part.Bytes();
    if (part.number() == 9) field.oneof = part.Int32();
  }
  for (ProtoReader option(FindBytes(descriptor, 8)); option.Next(2);) field.is_packed = option.Bool();
  return field;
}

// A field that names its type need not say of which kind that is.
void Descriptors::Resolve(Field& field) {
  const bool is_open = field.type == Type();
  if (is_open || field.type == Type::kMessage || field.type == Type::kGroup)
    field.message = LookUp(messages_, field.scope, field.type_name);
  if ((is_open && field.message == nullptr) || field.type == Type::kEnum)
    field.enumeration = LookUp(enums_, field.scope, field.type_name);
  if (is_open) field.type = field.message != nullptr ? Type::kMessage : Type::kEnum;
  const bool is_named = field.type == Type::kMessage || field.type == Type::kGroup || field.type == Type::kEnum;
  if (is_named && field.message == nullptr && field.enumeration == nullptr)
    throw InvalidArgument("the field '{}' has the type '{}', which is not defined", field.name, field.type_name);
  field.is_packed &= field.is_repeated && field.is_number();
}

}  // namespace plateau::core::protos
