#include "io/files/request_file.h"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "format/tfrecord.h"
#include "io/files/readers.h"
#include "io/json_requests.h"
#include "io/text.h"

namespace plateau::core {
namespace {

using std::string_view_literals::operator""sv;

Error SystemError(std::string_view action) {
  const Code code = errno == ENOENT ? Code::kNotFound : errno == EACCES ? Code::kPermissionDenied : Code::kUnknown;
  return {code, fmt::format("cannot {} the file: {}", action, std::generic_category().message(errno))};
}

InputFormat BinaryFormat(std::string_view start) {
  if (start.starts_with(kNpyMagic)) return InputFormat::kNpy;
  if (start.starts_with("PK\3\4") || start.starts_with("PK\5\6")) return InputFormat::kNpz;
  if (start.starts_with("PAR1"))
    throw Unimplemented("this is a Parquet file; score it with `python -m plateau_runtime score MODEL IN OUT`");
  if (start.starts_with("\xD0\xCF\x11\xE0"))
    throw InvalidArgument("this is an Excel workbook; save it as CSV in UTF-8");
  // A record starts with its length in eight bytes, and no text has four zeros in a row.
  return start.size() >= 8 && start.substr(4, 4) == "\0\0\0\0"sv ? InputFormat::kTfRecord : InputFormat::kDetect;
}

InputFormat TextFormat(std::string name, std::string_view start) {
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  if (name.ends_with(".json") || name.ends_with(".jsonl") || name.ends_with(".ndjson") || start.starts_with('{'))
    return InputFormat::kJson;
  if (name.ends_with(".csv") || name.ends_with(".tsv") || !start.starts_with('[')) return InputFormat::kCsv;
  // A title such as "[Export 2024]" starts no JSON list.
  const std::string word(start.begin() + 1, std::find_if_not(start.begin() + 1, start.end(),
                                                             [](unsigned char c) { return std::isalpha(c); }));
  return word.empty() || word == "null" || IsValue(word) ? InputFormat::kJson : InputFormat::kCsv;
}

}  // namespace

RequestFile::RequestFile(const std::string& path, InputFormat format, std::string encoding)
    : path_(path == "-" ? "/dev/stdin" : path), name_(path == "-" ? "standard input" : Visible(path)), format_(format) {
  try {
    file_.reset(path == "-" ? fdopen(dup(STDIN_FILENO), "r") : std::fopen(path.c_str(), "re"));
    struct stat status {};
    if (!file_ || fstat(fileno(file_.get()), &status) != 0) throw SystemError("open");
    if (S_ISDIR(status.st_mode)) throw InvalidArgument("expected a file, got a folder");
    if (S_ISREG(status.st_mode)) size_ = status.st_size;
    streams_.emplace_back([this](std::span<char> into, bool wait) { return ReadDescriptor(into, wait); }, account_);
    is_gzipped_ = streams_.back().Peek(2) == "\x1F\x8B";
    if (is_gzipped_) streams_.emplace_back(Gunzip(streams_.back()), account_);
    if (streams_.back().Peek(1).empty()) throw InvalidArgument("the file is empty");
    const std::string_view start = streams_.back().Peek(16, /*wait=*/false);
    if (format_ == InputFormat::kDetect) format_ = BinaryFormat(start);
    if (format_ > InputFormat::kCsv) return;
    for (const auto& [mark, name] : {std::pair("\xEF\xBB\xBF"sv, ""),
                                     {"\xFF\xFE", "UTF-16"},
                                     {"\xFE\xFF", "UTF-16"},
                                     {"\xFF\xFE\0\0"sv, "UTF-32"},
                                     {"\0\0\xFE\xFF"sv, "UTF-32"}}) {
      if (start.starts_with(mark)) encoding = name;
    }
    if (!encoding.empty()) streams_.emplace_back(DecodeToUtf8(streams_.back(), encoding), account_);
    streams_.back().SkipByteOrderMark();
    while (TrimBlanks(streams_.back().buffered()).empty() && streams_.back().buffered().size() < 4096 &&
           streams_.back().ReadMore())
      continue;
    if (format_ == InputFormat::kDetect) format_ = TextFormat(AsciiLower(path), TrimBlanks(streams_.back().buffered()));
    if (format_ == InputFormat::kJson) signature_name_ = PeekSignatureName(streams_.back(), 4 << 20);
  } catch (Error& error) {
    error.Prepend(name_);
    throw;
  }
}

size_t RequestFile::ReadDescriptor(std::span<char> into, bool wait) {
  constexpr int kPatienceMs = 50;
  pollfd wanted{.fd = fileno(file_.get()), .events = POLLIN};
  if (!has_ended_ && !size_ && poll(&wanted, 1, kPatienceMs) == 0) {
    if (!wait) return 0;
    on_pause_();
  }
  const ssize_t count = has_ended_ ? 0 : TEMP_FAILURE_RETRY(read(wanted.fd, into.data(), into.size()));
  if (count < 0) throw SystemError("read");
  has_ended_ = count == 0;
  bytes_read_ += count;
  return count;
}

std::optional<double> RequestFile::progress() const {
  if (size_.value_or(0) == 0 || format_ == InputFormat::kNpz || format_ == InputFormat::kTfRecord) return std::nullopt;
  return static_cast<double>(bytes_read_ - streams_.front().buffered().size()) / static_cast<double>(*size_);
}

void RequestFile::Read(const Schema& schema, ReadOptions options, Callback<bool(Batch)> take,
                       Callback<void()> on_pause) {
  // Carries an error of the caller's past the readers, which would otherwise report it as a fault in the file.
  struct Stop {
    std::exception_ptr error;
  };
  const auto call = [](Callback<bool()> action) {
    try {
      if (action()) return;
    } catch (...) {
      throw Stop{std::current_exception()};
    }
    throw Stop{};
  };
  options.note = [this, note = options.note](const std::string& text) { note(name_ + ": " + text); };
  const std::string_view unit = format_ == InputFormat::kTfRecord ? "record"
                                : format_ > InputFormat::kCsv     ? "row"
                                                                  : "line";
  RowBatcher rows(schema, options, unit, [&](Batch batch) { call([&] { return take(std::move(batch)); }); });
  on_pause_ = [&] {
    rows.Flush();
    call([&] {
      on_pause();
      return true;
    });
  };
  try {
    if (format_ >= InputFormat::kNpz && !size_)
      throw InvalidArgument(".npz and TFRecord files cannot come through a pipe; give the path");
    if (format_ == InputFormat::kJson) ReadJsonRequests(streams_.back(), rows);
    if (format_ == InputFormat::kCsv) ReadCsvRequests(streams_.back(), rows);
    if (format_ == InputFormat::kNpy) ReadNpyRequests(streams_.back(), rows);
    if (format_ == InputFormat::kNpz) ReadNpzRequests(path_, rows);
    if (format_ == InputFormat::kTfRecord) ReadTfRecords(rows);
    // A gzipped file's checksum is at its end.
    while (format_ == InputFormat::kNpy && is_gzipped_ && streams_.back().ReadMore()) continue;
    rows.Flush();
  } catch (const Stop& stop) {
    if (stop.error) std::rethrow_exception(stop.error);
  } catch (Error& error) {
    error.Prepend(name_);
    throw;
  }
}

// Each record, usually a tf.Example, is one row of a string input.
void RequestFile::ReadTfRecords(RowBatcher& rows) const {
  const Schema& schema = rows.schema();
  const std::optional<size_t> input = schema.example_input() ? schema.example_input() : schema.SoleInput();
  if (!input || schema.fields()[*input].dtype != DType::kString)
    throw InvalidArgument("a TFRecord file needs a signature that takes serialised examples; this one takes {}",
                          schema.ListFields());
  if (!rows.options().kept.empty()) throw InvalidArgument("a TFRecord file has no columns to keep");
  InputFile file(path_, is_gzipped_ ? Compression::kGzip : Compression::kNone, account_);
  ChargedString record(account_);
  for (int64_t number = 1; ReadTfRecord(file, record); ++number)
    rows.AddRow(number, "", [&] {
      rows.Values(*input).AppendText(record);
      rows.SetShape(*input, Shape());
    });
}

}  // namespace plateau::core
