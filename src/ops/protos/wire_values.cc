#include "ops/protos/wire_values.h"

#include <protozero/varint.hpp>

#include "base/pace.h"
#include "format/proto_writer.h"

namespace plateau::core::protos {
namespace {

uint64_t FromWire(Type type, uint64_t raw) {
  if (type == Type::kSInt32) return int64_t{protozero::decode_zigzag32(static_cast<uint32_t>(raw))};
  if (type == Type::kSInt64) return protozero::decode_zigzag64(raw);
  if (type == Type::kBool) return raw != 0;
  const DType dtype = FactsOf(type).dtype;
  return dtype == DType::kInt32 ? int64_t{static_cast<int32_t>(raw)} : dtype == DType::kUInt32 ? raw & UINT32_MAX : raw;
}

void AppendVarint(uint64_t value, ChargedString& out) {
  char bytes[kMaxVarintSize];
  out.append(bytes, PutVarint(bytes, value) - bytes);
}

}  // namespace

void ForEachNumber(const ProtoReader& wire, Type type, Callback<void(uint64_t)> visit) {
  Pace pace;
  const auto convert = [&](uint64_t raw) {
    pace.Step();
    visit(FromWire(type, raw));
  };
  const WireType kind = FactsOf(type).wire;
  if (kind == WireType::kFixed32) return wire.ForEachFixed<uint32_t>(convert);
  if (kind == WireType::kFixed64) return wire.ForEachFixed<uint64_t>(convert);
  wire.ForEachInt(convert);
}

void AppendTag(uint32_t number, WireType wire, ChargedString& out) {
  AppendVarint(number << 3 | static_cast<uint32_t>(wire), out);
}

void AppendNumber(Type type, uint64_t bits, ChargedString& out) {
  const WireType kind = FactsOf(type).wire;
  if (kind != WireType::kVarint) {
    out.append(reinterpret_cast<const char*>(&bits), kind == WireType::kFixed32 ? 4 : 8);
  } else if (type == Type::kSInt32) {
    AppendVarint(protozero::encode_zigzag32(static_cast<int32_t>(bits)), out);
  } else if (type == Type::kSInt64) {
    AppendVarint(protozero::encode_zigzag64(static_cast<int64_t>(bits)), out);
  } else {
    AppendVarint(FromWire(type, bits), out);
  }
}

void AppendEnclosed(const Field& field, ChargedString& out, Callback<void()> write) {
  const bool is_group = field.type == Type::kGroup;
  AppendTag(field.number, is_group ? WireType::kGroup : WireType::kBytes, out);
  const size_t start = out.size();
  write();
  if (is_group) return AppendTag(field.number, WireType::kGroupEnd, out);
  CountWork(static_cast<int64_t>(out.size() - start) / 16 + 1);
  char length[kMaxVarintSize];
  out.insert(start, length, PutVarint(length, out.size() - start) - length);
}

}  // namespace plateau::core::protos
