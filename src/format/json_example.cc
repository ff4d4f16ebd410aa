#include "format/json_example.h"

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "format/base64.h"
#include "format/numbers.h"
#include "format/proto_writer.h"

namespace plateau::core {
namespace {

enum ListKind : uint32_t { kBytesList = 1, kFloatList = 2, kInt64List = 3 };

// The levels of nesting in an Example. Each level contains only the next one, which bounds the reader's recursion.
enum Level { kText, kExample, kFeatures, kFeatureMap, kFeature, kList, kValues };

// Takes RapidJSON's events, and stops it by returning false.
class ExampleWriter : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, ExampleWriter> {
 public:
  explicit ExampleWriter(ChargedString& out) : out_(out), digits_(out.get_allocator()) {}

  const std::string& problem() const { return problem_; }

  bool StartObject() { return level_ < kList ? Enter() : Default(); }
  bool StartArray() { return level_ == kList ? Enter() : Default(); }
  bool EndArray(size_t) { return EndObject(0); }
  bool EndObject(size_t) {
    const int left = level_--;
    if (left == kFeatures) MakeField(1, starts_[left]);
    if (left == kList) MakeField(kind_, starts_[left]);
    if (left == kFeature) {
      MakeField(2, starts_[left]);
      MakeField(1, entry_start_);
    }
    return true;
  }

  bool Key(const char* text, size_t size, bool) {
    const std::string_view key(text, size);
    if (level_ == kFeature) return ChooseKind(key);
    if (level_ == kFeatureMap) {
      entry_start_ = out_.size();
      out_.append(key);
      MakeField(1, entry_start_);
      return true;
    }
    const std::string_view only = level_ == kExample ? "features" : level_ == kFeatures ? "feature" : "value";
    return key == only || Fail(fmt::format("expected the member '{}'", only));
  }

  // Numbers may be quoted, and 64-bit ones usually are.
  bool String(const char* text, size_t size, bool) {
    return level_ == kValues && kind_ == kBytesList ? Bytes({text, size}) : RawNumber(text, size, false);
  }
  bool RawNumber(const char* text, size_t size, bool) {
    if (level_ != kValues || kind_ == kBytesList) return Default();
    const std::string_view number(text, size);
    float real = 0;
    int64_t integer = 0;
    if (kind_ == kFloatList ? !ParseNumber(number, real) : !ParseNumber(number, integer)) {
      return Fail(fmt::format("expected {}, got '{:.100}'", Expected(), number));
    }
    out_.append(kind_ == kFloatList ? ProtoWriter().Fixed(1, real).Take() : ProtoWriter().Int(1, integer).Take());
    return true;
  }
  bool Default() { return Fail(fmt::format("expected {}", Expected())); }

 private:
  std::string_view Expected() const {
    if (level_ != kValues) return level_ == kList ? "'['" : "'{'";
    return kind_ == kBytesList ? "a quoted string" : kind_ == kFloatList ? "a number" : "an integer";
  }
  bool Fail(std::string problem) {
    problem_ = std::move(problem);
    return false;
  }

  bool Enter() {
    starts_[++level_] = out_.size();
    return true;
  }

  bool ChooseKind(std::string_view key) {
    if (key == "bytesList" || key == "bytes_list") {
      kind_ = kBytesList;
    } else if (key == "floatList" || key == "float_list") {
      kind_ = kFloatList;
    } else if (key == "int64List" || key == "int64_list") {
      kind_ = kInt64List;
    } else {
      return Fail("expected bytesList, floatList or int64List");
    }
    return true;
  }

  bool Bytes(std::string_view base64) {
    digits_ = base64;
    std::ranges::replace(digits_, '+', '-');
    std::ranges::replace(digits_, '/', '_');
    const size_t start = out_.size();
    DecodeBase64(digits_, [&](size_t size) {
      out_.resize(start + size);
      return out_.data() + start;
    });
    MakeField(1, start);
    return true;
  }

  // Of what has been appended since `start`.
  void MakeField(uint32_t number, size_t start) {
    out_.insert(start, ProtoWriter().Tag(number, WireType::kBytes).Varint(out_.size() - start).bytes());
  }

  ChargedString& out_;
  ChargedString digits_;
  int level_ = kText;
  std::array<size_t, kValues + 1> starts_ = {};  // Where each open level begins in `out_`.
  size_t entry_start_ = 0;
  ListKind kind_ = kBytesList;
  std::string problem_;
};

}  // namespace

void AppendExampleFromJson(std::string_view json, ChargedString& out) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (json.starts_with(kByteOrderMark)) json.remove_prefix(kByteOrderMark.size());
  // RapidJSON asserts that lengths fit in 32 bits.
  if (json.size() > INT32_MAX) throw InvalidArgument("an Example's JSON must be under 2 GiB");
  // RapidJSON does not check its allocations, but it makes none when it parses a copy in place.
  ChargedString copy(json, out.get_allocator());
  rapidjson::InsituStringStream stream(copy.data());
  ExampleWriter writer(out);
  constexpr unsigned kFlags =
      rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseNanAndInfFlag;
  rapidjson::ParseResult result = rapidjson::Reader().Parse<kFlags>(stream, writer);
  // RapidJSON stops at a zero byte as if it were the end of the text.
  if (!result.IsError() && stream.Tell() < json.size())
    result.Set(rapidjson::kParseErrorDocumentRootNotSingular, stream.Tell());
  if (!result.IsError()) return;
  const std::string_view before = json.substr(0, result.Offset());
  throw InvalidArgument("line {}, column {}: {}", std::ranges::count(before, '\n') + 1,
                        before.size() - (before.rfind('\n') + 1) + 1,
                        writer.problem().empty() ? rapidjson::GetParseError_En(result.Code()) : writer.problem());
}

}  // namespace plateau::core
