#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/callback.h"
#include "server/api/call.h"
#include "tensor/tensor.h"

namespace plateau::core {

// Writes a protobuf message whose size a request decides. It is held once, and charged before it grows.
class ReplyMessage {
 public:
  explicit ReplyMessage(const Account& account) : reply_{.charge = Charge(account, 0)} {}

  // Fields that are serialised already.
  void Raw(std::string_view fields);
  void Bytes(uint32_t number, std::string_view value);
  void Float(uint32_t number, float value);
  // A message, with the fields that `write` adds.
  void Nest(uint32_t number, Callback<void()> write);
  // The fields of a TensorProto, with the values in tensor_content or else in the one for their dtype.
  void TensorFields(const Tensor& tensor, bool as_content);

  Reply Take() { return std::move(reply_); }

 private:
  char* Extend(size_t size);

  Reply reply_;
};

}  // namespace plateau::core
