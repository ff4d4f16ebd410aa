// What the protobuf library makes of a message when it parses one and serialises it again.
#pragma once

#include <cstdint>
#include <string_view>

#include "memory/charged_containers.h"
#include "ops/protos/descriptors.h"

namespace plateau::core::protos {

// Each appends the binary form to `out`, or throws INVALID_ARGUMENT for a message that the library would refuse.
void AppendSanitized(const Message& type, std::string_view binary, ChargedString& out);
void AppendFromText(const Message& type, std::string_view text, ChargedString& out);

// A field's default value, as "wire_values.h" holds a number, or as the bytes of a string.
uint64_t DefaultNumber(const Field& field);
void AppendDefaultString(const Field& field, ChargedString& out);

}  // namespace plateau::core::protos
