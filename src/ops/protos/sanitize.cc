#include <algorithm>
#include <span>

#include "base/error.h"
#include "base/pace.h"
#include "ops/protos/rewrite.h"
#include "ops/protos/wire_values.h"
#include "ops/strings/utf.h"

namespace plateau::core::protos {
namespace {

struct Occurrence {
  const Field* field;
  ProtoReader wire;
};

bool IsUtf8(std::string_view text) {
  for (Pace pace; !text.empty(); pace.Step()) {
    const Decoded decoded = DecodeUtf8(text);
    if (!decoded.valid) return false;
    text.remove_prefix(decoded.size);
  }
  return true;
}

std::string_view ContentsOf(const ProtoReader& wire) {
  if (wire.type() != WireType::kGroup) return wire.Bytes();
  std::string_view rest = wire.raw();
  TakeVarint(rest);
  const char* begin = rest.data();
  const auto is_at_end = [](std::string_view tag) {
    return static_cast<WireType>(TakeVarint(tag) & 7) == WireType::kGroupEnd;
  };
  for (ProtoReader inner(rest); !is_at_end(rest) && inner.Next();) rest.remove_prefix(inner.raw().size());
  return {begin, rest.data()};
}

class Sanitizer {
 public:
  explicit Sanitizer(ChargedString& out) : out_(out), account_(out.get_allocator().account()) {}

  // The parts of a message are merged, as if they were one. Fields come out by number, and unknown ones last.
  void Append(const Message& type, std::span<const std::string_view> parts, int depth) {
    CheckNesting(depth);
    ChargedVector<Occurrence> known(account_);
    ChargedString unknown(account_);
    for (const std::string_view part : parts) {
      for (ProtoReader wire(part); wire.Next();) {
        CountWork();
        const Field* field = type.Find(wire.number());
        if (field == nullptr || !Accepts(*field, wire)) {
          unknown.append(wire.raw());
        } else {
          known.push_back({field, wire});
        }
      }
    }
    DropReplacedChoices(known);
    PacedSort(known.begin(), known.end(), [](const Occurrence& a, const Occurrence& b) {
      return std::pair(a.field, a.wire.raw().data()) < std::pair(b.field, b.wire.raw().data());
    });
    auto next = known.begin();
    for (const Field& field : Paced(type.fields)) {
      const auto first = std::exchange(
          next, std::find_if(next, known.end(), [&](const Occurrence& other) { return other.field != &field; }));
      if (first == next && field.is_required) throw InvalidArgument("'{}' lacks its field '{}'", type.name, field.name);
      // No real entry holds another, and filling in such entries could double the output at each level.
      if (first == next && (!type.is_map_entry || (field.message != nullptr && field.message->is_map_entry))) continue;
      const bool keeps_zero =
          !field.is_proto3 || field.is_repeated || field.oneof >= 0 || field.is_extension || type.is_map_entry;
      field.is_number() ? AppendNumbers(field, {first, next}, keeps_zero, unknown)
                        : AppendStrings(field, {first, next}, keeps_zero, depth);
    }
    out_.append(unknown);
  }

 private:
  // An enum of proto2 takes only the values that it lists.
  static bool IsAllowed(const Field& field, uint64_t bits) {
    if (field.enumeration == nullptr || field.is_proto3) return true;
    CountShortLoop(std::ssize(field.enumeration->values));
    return std::ranges::any_of(field.enumeration->values,
                               [&](const auto& value) { return value.second == static_cast<int32_t>(bits); });
  }

  static bool Accepts(const Field& field, const ProtoReader& wire) {
    if (field.is_repeated) return Carries(wire, field);
    return wire.type() == field.wire() && (field.type != Type::kEnum || IsAllowed(field, wire.Int()));
  }

  // A member of a oneof clears whatever other member came before it.
  void DropReplacedChoices(ChargedVector<Occurrence>& known) const {
    std::map<int32_t, const Field*, std::less<>, ChargedAllocator<std::pair<const int32_t, const Field*>>> chosen(
        account_);
    for (auto at = known.rbegin(); at != known.rend(); ++at) {
      if (at->field->oneof < 0) continue;
      const Field*& choice = chosen.try_emplace(at->field->oneof, at->field).first->second;
      if (choice != at->field) choice = at->field = nullptr;
    }
    std::erase_if(known, [](const Occurrence& occurrence) { return occurrence.field == nullptr; });
  }

  void AppendNumbers(const Field& field, std::span<const Occurrence> found, bool keeps_zero, ChargedString& unknown) {
    ChargedVector<uint64_t> numbers(found.empty() ? 1 : 0, 0, account_);
    for (const Occurrence& occurrence : field.is_repeated || found.empty() ? found : found.last(1)) {
      ForEachNumber(occurrence.wire, field.type, [&](uint64_t bits) {
        if (!IsAllowed(field, bits)) {
          AppendTag(field.number, WireType::kVarint, unknown);
          AppendNumber(field.type, bits, unknown);
        } else if (bits != 0 || keeps_zero) {
          numbers.push_back(bits);
        }
      });
    }
    const auto append = [&] {
      for (const uint64_t bits : Paced(numbers)) {
        if (!field.is_packed) AppendTag(field.number, field.wire(), out_);
        AppendNumber(field.type, bits, out_);
      }
    };
    field.is_packed && !numbers.empty() ? AppendEnclosed(field, out_, append) : append();
  }

  void AppendStrings(const Field& field, std::span<const Occurrence> found, bool keeps_zero, int depth) {
    ChargedVector<std::string_view> parts(found.empty() ? 1 : 0, account_);
    for (const Occurrence& occurrence : Paced(found)) {
      parts.push_back(ContentsOf(occurrence.wire));
      if (field.type == Type::kString && field.is_proto3 && !IsUtf8(parts.back()))
        throw InvalidArgument("the field '{}' is not UTF-8", field.name);
    }
    const size_t step = field.is_repeated ? 1 : parts.size();
    for (size_t first = 0; first < parts.size(); first += step) {
      const std::span<const std::string_view> merged = std::span(parts).subspan(first, step);
      if (field.message != nullptr) {
        AppendEnclosed(field, out_, [&] { Append(*field.message, merged, depth + 1); });
      } else if (keeps_zero || !merged.back().empty()) {
        AppendEnclosed(field, out_, [&] { out_.append(merged.back()); });
      }
    }
  }

  ChargedString& out_;
  const Account& account_;
};

}  // namespace

void AppendSanitized(const Message& type, std::string_view binary, ChargedString& out) {
  Sanitizer(out).Append(type, {&binary, 1}, 0);
}

}  // namespace plateau::core::protos
