// The types of protobuf messages, as far as reading and writing them needs.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/dtype.h"
#include "format/proto_reader.h"
#include "memory/budget.h"

namespace plateau::core::protos {

// With the numbers of descriptor.proto.
enum class Type : uint8_t {
  kDouble = 1,
  kFloat,
  kInt64,
  kUInt64,
  kInt32,
  kFixed64,
  kFixed32,
  kBool,
  kString,
  kGroup,
  kMessage,
  kBytes,
  kUInt32,
  kEnum,
  kSFixed32,
  kSFixed64,
  kSInt32,
  kSInt64,
};

struct TypeFacts {
  std::string_view name;
  WireType wire;
  DType dtype;  // Of the narrowest tensor that holds it.
};
const TypeFacts& FactsOf(Type type);

struct Message;

struct Enum {
  std::vector<std::pair<std::string, int32_t>> values;  // The first is the default.

  std::optional<int32_t> Find(std::string_view name) const;
};

struct Field {
  std::string name;  // With its package, for an extension.
  uint32_t number = 0;
  Type type{};
  bool is_repeated = false;
  bool is_required = false;
  bool is_packed = false;
  bool is_proto3 = false;
  bool is_extension = false;
  int32_t oneof = -1;
  std::optional<std::string> default_text;
  std::string type_name;
  std::string scope;  // In which the type is named.
  const Message* message = nullptr;
  const Enum* enumeration = nullptr;

  WireType wire() const { return FactsOf(type).wire; }
  bool is_number() const { return FactsOf(type).dtype != DType::kString; }
};

struct Message {
  std::string name;
  std::vector<Field> fields;  // By number.
  bool is_map_entry = false;

  // Null when there is none.
  const Field* Find(std::string_view field) const;
  const Field* Find(uint32_t number) const;
};

class Descriptors {
 public:
  // From a FileDescriptorSet. One that is damaged or not complete is INVALID_ARGUMENT.
  Descriptors(std::string_view file_set, const Account& account);
  Descriptors(const Descriptors&) = delete;
  Descriptors& operator=(const Descriptors&) = delete;

  const Message* Find(std::string_view full_name) const;  // Null when there is none.

 private:
  struct Scope {
    std::string name;
    bool is_proto3;
    int depth;
  };

  void AddMessage(std::string_view descriptor, const Scope& scope);
  void AddEnum(std::string_view descriptor, const Scope& scope);
  Field ReadField(std::string_view descriptor, const Scope& scope);
  void Resolve(Field& field);
  void Count(size_t bytes);

  Charge charge_;
  std::map<std::string, Message, std::less<>> messages_;
  std::map<std::string, Enum, std::less<>> enums_;
  std::vector<std::pair<std::string, Field>> extensions_;  // With the names of the messages that they extend.
};

// A FileDescriptorSet of what "local://" finds: the messages of TensorFlow and TensorFlow Serving that requests come
// in, and the commonest of protobuf's own.
std::string LocalDescriptors();

}  // namespace plateau::core::protos
