#include "server/api/reply_message.h"

#include <algorithm>
#include <cstring>

#include "base/pace.h"
#include "format/proto_writer.h"
#include "format/tensor_proto.h"
#include "io/charged_text.h"

namespace plateau::core {
namespace {

std::string FieldHead(uint32_t number, size_t size) {
  return ProtoWriter().Tag(number, WireType::kBytes).Varint(size).Take();
}

}  // namespace

void ReplyMessage::Raw(std::string_view fields) { std::ranges::copy(fields, Extend(fields.size())); }

void ReplyMessage::Bytes(uint32_t number, std::string_view value) {
  Raw(FieldHead(number, value.size()));
  Raw(value);
}

void ReplyMessage::Float(uint32_t number, float value) { Raw(ProtoWriter().Fixed(number, value).bytes()); }

void ReplyMessage::Nest(uint32_t number, Callback<void()> write) {
  const size_t start = reply_.body.size();
  write();
  const size_t size = reply_.body.size() - start;
  const std::string head = FieldHead(number, size);
  char* field = Extend(head.size()) - size;
  std::memmove(field + head.size(), field, size);
  std::ranges::copy(head, field);
}

void ReplyMessage::TensorFields(const Tensor& tensor, bool as_content) {
  const auto extend = [this](size_t size) { return Extend(size); };
  as_content ? EncodeTensor(tensor, extend) : EncodeTensorAsFields(tensor, extend);
}

char* ReplyMessage::Extend(size_t size) {
  CountWork();
  std::string& bytes = reply_.body;
  ReserveCharged(bytes, size, reply_.charge);
  bytes.resize(bytes.size() + size);
  return bytes.data() + bytes.size() - size;
}

}  // namespace plateau::core
