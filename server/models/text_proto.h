#pragma once

#include <google/protobuf/message.h>

#include <string>

#include "base/callback.h"

namespace plateau::core {

enum class UnknownFields { kRefuse, kSkip };

// Reads a file of protobuf text into `message`, and calls `use` while the message is charged. Errors, also those of
// `use`, name the path. Bad text is INVALID_ARGUMENT, with the line and column.
void ReadTextProto(const std::string& path, google::protobuf::Message& message, Callback<void()> use,
                   UnknownFields unknown = UnknownFields::kRefuse);

}  // namespace plateau::core
