#include "server/api/protobuf.h"

#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/type_resolver_util.h>

#include <memory>

#include "base/error.h"
#include "format/proto_reader.h"

namespace plateau::core {
namespace {

namespace pb = google::protobuf;

constexpr size_t kMaxParsedBytes = 1 << 20;
// An upper bound on the memory that parsing takes for each input byte. Two bytes can create an empty message or an
// unknown field.
constexpr size_t kParsedBytesPerByte = 64;
// The printer builds a tree with a node for each value, and for each field that is not set.
constexpr size_t kPrinterBytesPerNode = 256;
constexpr size_t kPrinterBytesPerByte = 16;

size_t CountJsonNodes(const pb::Descriptor& type, std::string_view bytes, int depth) {
  CheckNesting(depth);
  size_t nodes = type.field_count();
  for (ProtoReader field(bytes); field.Next(); ++nodes) {
    const pb::FieldDescriptor* known = type.FindFieldByNumber(static_cast<int>(field.number()));
    if (known == nullptr || field.type() != WireType::kBytes) continue;
    if (known->message_type() != nullptr) nodes += CountJsonNodes(*known->message_type(), field.Bytes(), depth + 1);
    if (known->is_packable()) nodes += field.Bytes().size();
  }
  return nodes;
}

std::string BinaryToJson(const pb::Message& prototype, const std::string& bytes) {
  static pb::util::TypeResolver* const kTypes =
      pb::util::NewTypeResolverForDescriptorPool("", pb::DescriptorPool::generated_pool());
  pb::util::JsonPrintOptions options;
  options.always_print_primitive_fields = options.preserve_proto_field_names = true;
  std::string json;
  const auto status = pb::util::BinaryToJsonString(kTypes, "/" + prototype.GetTypeName(), bytes, &json, options);
  if (!status.ok()) throw InvalidArgument("{}", status.message().as_string());
  return json;
}

void Parse(const std::string& bytes, pb::Message& message) {
  if (!message.ParseFromString(bytes)) throw InvalidArgument("a field of the protobuf message is malformed");
}

}  // namespace

Charge ParseRequest(std::string_view bytes, pb::Message& request, const Account& account) {
  const pb::Descriptor& type = *request.GetDescriptor();
  std::string parsed;
  for (ProtoReader field(bytes); field.Next();) {
    const pb::FieldDescriptor* known = type.FindFieldByNumber(static_cast<int>(field.number()));
    if (known == nullptr || known->options().lazy()) continue;
    if (parsed.size() + field.raw().size() > kMaxParsedBytes) {
      throw InvalidArgument("{}: a request may have at most 1 MiB besides its inputs", known->name());
    }
    parsed += field.raw();
  }
  Charge charge(account, parsed.size() * kParsedBytesPerByte);
  Parse(parsed, request);
  return charge;
}

std::string PrintJson(const pb::Message& message) { return BinaryToJson(message, message.SerializeAsString()); }

std::string PrintJson(const pb::Message& prototype, const std::string& bytes, const Account& account) {
  const size_t nodes = CountJsonNodes(*prototype.GetDescriptor(), bytes, 0);
  const Charge charge(account, nodes * kPrinterBytesPerNode + bytes.size() * kPrinterBytesPerByte);
  // The printer does not check its input, and never finishes some malformed lists.
  Parse(bytes, *std::unique_ptr<pb::Message>(prototype.New()));
  return BinaryToJson(prototype, bytes);
}

}  // namespace plateau::core
