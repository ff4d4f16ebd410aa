// A TFRecord file, plain or compressed, as a dataset reads it and as `plateau run` does.
#include "format/tfrecord.h"

#include <zlib.h>

#include <cstring>

#include "format/crc32c.h"
#include "format/proto_reader.h"
#include "io/files/request_file.h"
#include "tests/fuzz/seeds.h"
#include "tests/fuzz/target.h"
#include "tests/support/working_folder.h"

namespace plateau::core::fuzz {
namespace {

constexpr size_t kLengthSize = 8, kCrcSize = 4;

// No mutation would get past the checksums otherwise.
std::string WithRightChecksums(std::string file) {
  size_t at = 0;
  const auto seal = [&](uint64_t size) {
    if (size > file.size() - at || kCrcSize > file.size() - at - size) return false;
    const uint32_t crc = MaskCrc(Crc32c(std::string_view(file).substr(at, size)));
    std::memcpy(&file[at + size], &crc, kCrcSize);
    at += size + kCrcSize;
    return true;
  };
  while (seal(kLengthSize)) {
    std::string_view length = std::string_view(file).substr(at - kLengthSize - kCrcSize);
    if (!seal(TakeFixed<uint64_t>(length))) break;
  }
  return file;
}

void Read(std::string_view input, const Account& account) {
  const Compression compression = input.starts_with("\x1f\x8b") ? Compression::kGzip
                                  : input.starts_with("x\x9c")  ? Compression::kZlib
                                                                : Compression::kNone;
  const bool repair = compression == Compression::kNone && input.size() % 8 != 0;
  const WorkingFolder folder;
  folder.Write("records", repair ? WithRightChecksums(std::string(input)) : input);
  Attempt([&] {
    InputFile file("records", compression, account);
    for (ChargedString record(account); ReadTfRecord(file, record);) continue;
  });

  const int64_t rows[] = {PartialShape::kUnknownDim};
  const Schema schema("serving_default", {InputField("examples", DType::kString, PartialShape(rows))}, 0);
  const ReadOptions options{.batch_size = 3, .account = account};
  RequestFile("records", InputFormat::kTfRecord)
      .Read(
          schema, options, [](const Batch&) { return true; }, [] {});
}

std::string Deflated(const std::string& bytes) {
  uLongf size = compressBound(bytes.size());
  std::string deflated(size, '\0');
  compress(reinterpret_cast<Bytef*>(deflated.data()), &size, reinterpret_cast<const Bytef*>(bytes.data()),
           bytes.size());
  return deflated.substr(0, size);
}

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  for (const oracle::RecordedCase& recorded : RecordedCases("data_sources")) {
    for (const oracle::RecordedFile& file : recorded.files) seeds.push_back(file.content);
  }
  for (const std::string& example : RecordedStrings("examples")) {
    const uint64_t size = example.size();
    const std::string length(reinterpret_cast<const char*>(&size), kLengthSize);
    const std::string record = WithRightChecksums(length + "CRC." + example + "CRC.");
    seeds.push_back(record + record);
    seeds.push_back(Deflated(record));
  }
  return seeds;
}

[[maybe_unused]] const bool kRegistered = Register("tfrecord", {Read, Seeds});

}  // namespace
}  // namespace plateau::core::fuzz
