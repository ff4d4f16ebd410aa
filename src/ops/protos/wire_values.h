// The values of protobuf fields of any type.
//
// A number of any type is held in 64 bits: a signed integer with its sign extended, and a float by its own bits.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/callback.h"
#include "memory/charged_containers.h"
#include "ops/protos/descriptors.h"

namespace plateau::core::protos {

// Whether a field on the wire holds values of this one. Any other counts as unknown.
inline bool Carries(const ProtoReader& wire, const Field& field) {
  return wire.type() == field.wire() || (field.is_number() && wire.type() == WireType::kBytes);
}

// Visits the number, or the packed numbers, that the reader is at.
void ForEachNumber(const ProtoReader& wire, Type type, Callback<void(uint64_t)> visit);

void AppendTag(uint32_t number, WireType wire, ChargedString& out);
void AppendNumber(Type type, uint64_t bits, ChargedString& out);
// Makes what `write` appends to `out` the contents of one field: a string, a message, a group or packed numbers.
void AppendEnclosed(const Field& field, ChargedString& out, Callback<void()> write);

}  // namespace plateau::core::protos
