#include "io/request_file.h"

#include "io/csv_requests.h"
#include "io/json_requests.h"
#include "io/npy_array.h"
#include "io/npy_requests.h"
#include "io/text.h"
#include "io/tfrecord_requests.h"

namespace plateau::core {
namespace {

constexpr std::string_view kGzipMagic = "\x1F\x8B\x08";

template <class Action>
auto Naming(std::string_view name, const Action& action) {
  try {
    return action();
  } catch (Error& error) {
    error.Prepend(name);
    throw;
  }
}

// A title such as "[Export 2024]" starts no JSON list.
bool ConsumeListStart(TextSource& text) {
  constexpr std::string_view kJsonWords[] = {"", "true", "false", "null", "NaN", "Inf", "Infinity"};
  if (!text.Consume('[')) return false;
  std::string word;
  text.AppendWhile([](int c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }, 16, word);
  return std::ranges::count(kJsonWords, word) > 0;
}

}  // namespace

RequestFile::RequestFile(const std::string& path, InputFormat format)
    : path_(path), name_(path == "-" ? "standard input" : Visible(path)), format_(format) {
  Naming(name_, [&] {
    file_ = std::make_unique<FileSource>(path);
    text_ = std::make_unique<TextSource>(*file_);
    if (file_->Peek(1).empty()) throw InvalidArgument("the file is empty");
    if (format_ == InputFormat::kDetect) format_ = DetectFormat();
    if (format_ == InputFormat::kJson) signature_name_ = PeekSignatureName(*text_);
  });
}

InputFormat RequestFile::DetectFormat() {
  const std::string_view start = file_->Peek(12);
  if (start.starts_with(NpyArray::kMagic)) return InputFormat::kNpy;
  if (start.starts_with("PK\3\4") || start.starts_with("PK\5\6")) return InputFormat::kNpz;
  if (start.starts_with("PAR1")) throw Unimplemented("this is a Parquet file; convert it to CSV or JSON Lines");
  if (start.starts_with("\xD0\xCF\x11\xE0"))
    throw InvalidArgument("this is an Excel workbook; save it as CSV in UTF-8");
  if (StartsLikeTfRecord(start) || start.starts_with(kGzipMagic)) return InputFormat::kTfRecord;

  const std::string lower = AsciiLower(path_);
  if (lower.ends_with(".json") || lower.ends_with(".jsonl") || lower.ends_with(".ndjson")) return InputFormat::kJson;
  const TextSource::Excursion excursion(*text_);
  while (text_->Consume(' ') || text_->Consume('\t') || text_->Consume('\r') || text_->Consume('\n')) continue;
  const bool named_csv = lower.ends_with(".csv") || lower.ends_with(".tsv");
  return text_->Peek() == '{' || (!named_csv && ConsumeListStart(*text_)) ? InputFormat::kJson : InputFormat::kCsv;
}

std::optional<double> RequestFile::progress() const {
  if (file_->size().value_or(0) == 0 || format_ == InputFormat::kNpz || format_ == InputFormat::kTfRecord)
    return std::nullopt;
  return static_cast<double>(file_->bytes_read()) / static_cast<double>(*file_->size());
}

void RequestFile::Start(const Schema& schema, const ReadOptions& options) {
  options_ = options;
  options_.note = [name = name_, note = options.note](const std::string& text) { note(name + ": " + text); };
  reader_ = Naming(name_, [&] {
    switch (format_) {
      case InputFormat::kJson:
        return ReadJsonRequests(*text_, schema, options_);
      case InputFormat::kNpy:
        return ReadNpyRequests(*file_, schema, options_);
      case InputFormat::kNpz:
        return ReadNpzRequests(*file_, schema, options_);
      case InputFormat::kTfRecord:
        if (!file_->size()) throw InvalidArgument("TFRecord and compressed files cannot be read from a pipe");
        return ReadTfRecordRequests(path_ == "-" ? "/dev/stdin" : path_,
                                    file_->Peek(3).starts_with(kGzipMagic) ? Compression::kGzip : Compression::kNone,
                                    schema, options_);
      default:
        return ReadCsvRequests(*text_, schema, options_);
    }
  });
}

std::optional<Batch> RequestFile::Next() {
  return Naming(name_, [&] { return reader_->Next(); });
}

}  // namespace plateau::core
