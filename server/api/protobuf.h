// libprotobuf allocates where no budget sees it, so these charge for what it will take before they call it.
#pragma once

#include <google/protobuf/message.h>

#include <string>
#include <string_view>

#include "memory/budget.h"

namespace plateau::core {

// Parses the fields that `request` declares and that are not lazy. Keep the charge as long as the request.
// Bad bytes, and over 1 MiB of such fields, are INVALID_ARGUMENT.
[[nodiscard]] Charge ParseRequest(std::string_view bytes, google::protobuf::Message& request, const Account& account);

// As TensorFlow Serving prints a message: with the fields' own names, and with those that are not set.
// The message must be small, since nothing is charged.
std::string PrintJson(const google::protobuf::Message& message);
// The same for a serialised message of any size, with its maps in their order.
std::string PrintJson(const google::protobuf::Message& prototype, const std::string& bytes, const Account& account);

}  // namespace plateau::core
