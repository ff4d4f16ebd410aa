// A checkpoint of either format. The input is three parts: a table, a file of data, and a slice to ask for.
#include "format/checkpoint.h"

#include <algorithm>
#include <map>

#include "format/bundle_fields.h"
#include "format/proto_writer.h"
#include "format/sorted_table.h"
#include "tests/fuzz/seeds.h"
#include "tests/fuzz/target.h"
#include "tests/support/working_folder.h"

namespace plateau::core::fuzz {
namespace {

using namespace std::string_literals;

constexpr std::string_view kSeparator = "\n--\n";
constexpr std::string_view kTableMagic = "\x57\xfb\x80\x8b\x24\x75\x47\xdb";
constexpr size_t kFooterSize = 48, kCrcSize = 4;

std::string_view TakePart(std::string_view& input) {
  const std::string_view part = input.substr(0, input.find(kSeparator));
  input.remove_prefix(std::min(input.size(), part.size() + kSeparator.size()));
  return part;
}

// A table around one block, which ends with the byte that gives its compression. Only so do mutations of a block get
// past its checksum.
std::string TableOf(std::string_view block) {
  std::string file;
  const auto append = [&](std::string_view bytes) {
    std::string handle = ProtoWriter().Varint(file.size()).Varint(bytes.size() - 1).Take();
    const uint32_t crc = MaskCrc(Crc32c(bytes));
    file.append(bytes).append(reinterpret_cast<const char*>(&crc), kCrcSize);
    return handle;
  };
  const std::string handle = append(block), one_restart = "\0\0\0\0\1\0\0\0"s;
  const std::string entry = ProtoWriter().Varint(0).Varint(1).Varint(handle.size()).Raw("\xff").Raw(handle).Take();
  std::string footer = "\0\0"s + append(entry + one_restart + '\0');
  footer.resize(kFooterSize - kTableMagic.size());
  return file.append(footer).append(kTableMagic);
}

// The names and dtypes of the tensors, whichever format the table has.
std::map<std::string, DType> ListTensors(const std::string& path, const Account& account) {
  constexpr uint32_t kOldMeta = 1, kOldTensor = 1, kOldName = 1, kOldDType = 3;
  std::map<std::string, DType> tensors;
  SortedTable(path, account).ForEach([&](std::string_view key, std::string_view value) {
    Attempt([&] {
      if (!key.empty()) return void(tensors.emplace(key, DTypeFromProto(FindInt(value, bundle::kDType))));
      for (ProtoReader field(FindBytes(value, kOldMeta)); field.Next(kOldTensor);) {
        tensors.emplace(FindBytes(field.Bytes(), kOldName), DTypeFromProto(FindInt(field.Bytes(), kOldDType)));
      }
    });
  });
  return tensors;
}

void Read(std::string_view input, const Account& account) {
  const std::string_view table = TakePart(input), data = TakePart(input), slice = input;
  if (table.empty()) return;
  const WorkingFolder folder;
  folder.Write("saved.index", table.ends_with(kTableMagic) ? std::string(table) : TableOf(table));
  folder.Write("saved" + bundle::ShardSuffix(0, 1), data);
  const std::map<std::string, DType> tensors = ListTensors("saved.index", account);
  const auto resolve = [](std::string_view path) { return std::string(path); };
  // The index alone is taken for a file of the old format.
  for (const char* prefix : {"saved", "saved.index"}) {
    Attempt([&] {
      const std::unique_ptr<Checkpoint> checkpoint = Checkpoint::Open(prefix, resolve, account);
      for (const auto& tensor : tensors) {
        for (const std::string_view part : {std::string_view(), slice}) {
          Attempt([&] { checkpoint->Read(tensor.first, part, tensor.second, account); });
        }
      }
    });
  }
}

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  for (const oracle::RecordedCase& recorded : RecordedCases()) {
    std::string data, slice = "4 2 0,2:-";
    for (const oracle::RecordedFile& file : recorded.files) {
      if (file.path.ends_with(bundle::ShardSuffix(0, 1))) data = file.content;
    }
    for (const oracle::RecordedTensor& feed : recorded.runs[0].feeds) {
      if (!feed.strings.empty() && feed.strings[0].find(' ') != std::string::npos) slice = feed.strings[0];
    }
    for (const oracle::RecordedFile& file : recorded.files) {
      if (!file.content.ends_with(kTableMagic)) continue;
      // The footer starts with the offset of what follows the blocks of data.
      std::string_view footer = std::string_view(file.content).substr(file.content.size() - kFooterSize);
      for (const std::string& table : {file.content, file.content.substr(0, TakeVarint(footer) - kCrcSize)}) {
        seeds.push_back(fmt::format("{1}{0}{2}{0}{3}", kSeparator, table, data, slice));
      }
    }
  }
  return seeds;
}

[[maybe_unused]] const bool kRegistered = Register("checkpoint", {Read, Seeds});

}  // namespace
}  // namespace plateau::core::fuzz
