#pragma once

#include <google/protobuf/message.h>

#include <string>

#include "base/callback.h"

namespace plateau::core {

// Reads a file of protobuf text into `message`, and calls `use` while the message is charged. Errors, also those of
// `use`, lead with the path. Bad text is INVALID_ARGUMENT, with the line and column.
void ReadTextProto(const std::string& path, google::protobuf::Message& message, Callback<void()> use);

}  // namespace plateau::core
