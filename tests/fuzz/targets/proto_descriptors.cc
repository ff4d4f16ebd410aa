// The descriptors of DecodeProtoV2, the name of a message, and such a message in binary or text form.
#include "ops/protos/rewrite.h"
#include "tests/fuzz/parts.h"
#include "tests/fuzz/seeds.h"
#include "tests/fuzz/target.h"

namespace plateau::core::fuzz {
namespace {

void Rewrite(std::string_view input, const Account& account) {
  const std::vector<std::string_view> parts = SplitParts(input, 3);
  const protos::Descriptors descriptors(parts[0], account);
  const protos::Message* type = descriptors.Find(parts[1]);
  if (type == nullptr) throw InvalidArgument("there is no such message");
  ChargedString out(account);
  for (const protos::Field& field : type->fields) {
    Attempt([&] { field.is_number() ? static_cast<void>(DefaultNumber(field)) : AppendDefaultString(field, out); });
  }
  Attempt([&] { AppendSanitized(*type, parts[2], out); });
  Attempt([&] { AppendFromText(*type, parts[2], out); });
}

std::string_view TextAttr(std::string_view node, std::string_view name) {
  constexpr uint32_t kAttr = 5, kText = 2;
  for (ProtoReader field(node); field.Next(kAttr);) {
    if (const MapEntry attr(field.Bytes()); attr.key == name) return FindBytes(attr.value, kText);
  }
  return "";
}

std::vector<std::string> Seeds() {
  constexpr std::string_view kInline = "bytes://";
  std::vector<std::string> seeds;
  for (const oracle::RecordedCase& recorded : RecordedCases("protos")) {
    const std::string_view node = FindBytes(recorded.graph_def, 1), source = TextAttr(node, "descriptor_source");
    const std::string descriptors =
        source.starts_with(kInline) ? std::string(source.substr(kInline.size())) : protos::LocalDescriptors();
    for (const std::string& message : recorded.runs[0].feeds[0].strings)
      seeds.push_back(JoinParts({descriptors, std::string(TextAttr(node, "message_type")), message}));
  }
  return seeds;
}

[[maybe_unused]] const bool kRegistered = Register("proto_descriptors", {Rewrite, Seeds});

}  // namespace
}  // namespace plateau::core::fuzz
