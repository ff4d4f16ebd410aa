// Datasets of the lines, the records and the names of files.
#include "format/file_pattern.h"
#include "format/tfrecord.h"
#include "ops/data/file_sequence.h"
#include "ops/data/stage.h"
#include "ops/file_access.h"

namespace plateau::core {
namespace {

SharedSpec TextSpec() { return SingleSpec(DType::kString, PartialShape(Shape())); }

// The state of a pass that yields strings.
struct TextPass {
  TextPass(Pull& pull, const FileList& list) : files(list), text(pull.account) {}

  bool Yield(Pull& pull, bool found, Element out) const {
    if (found) SetScalar(pull.workspace(), text, out[0]);
    return found;
  }

  FileSequence files;
  ChargedString text;
};

struct Lines : TextPass {
  using TextPass::TextPass;

  bool operator()(Pull& pull, Element out) {
    return Yield(pull, files.Next(pull, [&](InputFile& file) { return file.ReadLine(text); }), out);
  }
};

Kernel PrepareTextLine(const Attrs&) {
  return [spec = TextSpec()](KernelContext& c) {
    InputAtLeast(c, 2, "buffer_size", 0);
    OutputDataset(c, {spec}, [list = FileList(c, 1)](Pull& pull) { return Lines(pull, list); });
  };
}

struct TfRecords : TextPass {
  TfRecords(Pull& pull, const FileList& list, const Tensor& offsets) : TextPass(pull, list), offsets(offsets) {}

  bool operator()(Pull& pull, Element out) {
    const auto seek = [&](InputFile& file) {
      if (offsets.has_value()) file.Skip(offsets.Values<int64_t>()[files.index()]);
    };
    return Yield(pull, files.Next(pull, seek, [&](InputFile& file) { return ReadTfRecord(file, text); }), out);
  }

  const Tensor& offsets;  // Where to start in each file, if anywhere but at 0.
};

Kernel PrepareTfRecord(const Attrs&) {
  return [spec = TextSpec()](KernelContext& c) {
    InputAtLeast(c, 2, "buffer_size", -1);
    Tensor offsets;
    if (c.input_count() > 3 && c.Input(3).size() > 0) {
      offsets = HoldInput(c, 3);
      if (offsets.rank() > 1 || offsets.size() != c.Input(0).size()) {
        throw InvalidArgument("byte_offsets: expected one for each of {} files, got {}", c.Input(0).size(),
                              offsets.shape());
      }
    }
    OutputDataset(c, {spec}, [list = FileList(c, 1), offsets](Pull& pull) { return TfRecords(pull, list, offsets); });
  };
}

struct RecordLayout {
  int64_t header;
  int64_t record;
  int64_t footer;
};

// The size of a compressed file is not known, so this reads a footer's length ahead of what it yields.
class FixedRecords : TextPass {
 public:
  FixedRecords(Pull& pull, const FileList& list, const RecordLayout& layout)
      : TextPass(pull, list),
        layout_(layout),
        compressed_(list.compression != Compression::kNone),
        ahead_(pull.account) {}

  bool operator()(Pull& pull, Element out) {
    return Yield(pull,
                 files.Next(
                     pull, [&](InputFile& file) { Begin(file); }, [&](InputFile& file) { return Read(file); }),
                 out);
  }

 private:
  void Begin(InputFile& file) {
    if (!compressed_) {
      const auto size = static_cast<int64_t>(File(file.path()).size());
      const int64_t body = size - CheckedAdd(layout_.header, layout_.footer);
      if (body < 0 || body % layout_.record != 0) {
        throw InvalidArgument("{}: its {} bytes are not a header of {}, records of {} and a footer of {}", file.path(),
                              size, layout_.header, layout_.record, layout_.footer);
      }
    }
    file.Skip(layout_.header);
    file.Read(layout_.footer, ahead_);
  }

  bool Read(InputFile& file) {
    if (!file.Read(layout_.record, text)) {
      if (text.empty()) return false;
      throw DataLoss("{}: the record at offset {} is cut short", file.path(),
                     file.offset() - text.size() - ahead_.size());
    }
    if (ahead_.empty()) return true;
    ahead_ += text;
    text.assign(ahead_, 0, layout_.record);
    ahead_.erase(0, layout_.record);
    return true;
  }

  const RecordLayout& layout_;
  bool compressed_;
  ChargedString ahead_;
};

Kernel PrepareFixedLength(const Attrs&) {
  return [spec = TextSpec()](KernelContext& c) {
    const RecordLayout layout{InputAtLeast(c, 1, "header_bytes", 0), InputAtLeast(c, 2, "record_bytes", 1),
                              InputAtLeast(c, 3, "footer_bytes", 0)};
    InputAtLeast(c, 4, "buffer_size", 0);
    OutputDataset(c, {spec}, [list = FileList(c, 5), layout](Pull& pull) { return FixedRecords(pull, list, layout); });
  };
}

// The matches of each pattern in turn. No match at all is NOT_FOUND.
class Matches {
 public:
  Matches(Pull& pull, const Tensor& patterns) : patterns_(patterns.Values<String>()), paths_(pull.account) {}

  bool operator()(Pull& pull, Element out) {
    const auto resolve = [&](std::string_view path) {
      CheckDeadline();
      return pull.run.files.ForReading(path);
    };
    while (paths_.empty() && !patterns_.empty()) {
      const std::string_view pattern = patterns_.front();
      patterns_ = patterns_.subspan(1);
      const std::vector<std::string> paths = MatchFiles(pattern, resolve);
      for (size_t i = paths.size(); i-- > 0;) paths_.emplace_back(std::string_view(paths[i]), pull.account);
    }
    const bool is_first = std::exchange(is_first_, false);
    if (paths_.empty() && is_first) throw NotFound("no file matches the patterns");
    if (paths_.empty()) return false;
    SetScalar(pull.workspace(), paths_.back(), out[0]);
    paths_.pop_back();
    return true;
  }

 private:
  std::span<const String> patterns_;
  ChargedVector<ChargedString> paths_;  // The next is last.
  bool is_first_ = true;
};

Kernel PrepareMatchingFiles(const Attrs&) {
  return [spec = TextSpec()](KernelContext& c) {
    OutputDataset(c, {spec}, [patterns = HoldInput(c, 0)](Pull& pull) { return Matches(pull, patterns); });
  };
}

constexpr OpDef kOps[] = {
    {"TextLineDataset",
     "filenames: string, compression_type: string, buffer_size: int64 -> handle: variant; metadata = ''",
     PrepareTextLine, kStateful},
    {"TFRecordDataset",
     "filenames: string, compression_type: string, buffer_size: int64 -> handle: variant; metadata = ''",
     PrepareTfRecord, kStateful},
    {"TFRecordDatasetV2",
     "filenames: string, compression_type: string, buffer_size: int64, byte_offsets: int64 -> handle: variant; "
     "metadata = ''",
     PrepareTfRecord, kStateful},
    {"FixedLengthRecordDataset",
     "filenames: string, header_bytes: int64, record_bytes: int64, footer_bytes: int64, buffer_size: int64 -> handle: "
     "variant; metadata = ''",
     PrepareFixedLength, kStateful},
    {"FixedLengthRecordDatasetV2",
     "filenames: string, header_bytes: int64, record_bytes: int64, footer_bytes: int64, buffer_size: int64, "
     "compression_type: string -> handle: variant; metadata = ''",
     PrepareFixedLength, kStateful},
    {"MatchingFilesDataset", "patterns: string -> handle: variant", PrepareMatchingFiles, kStateful},
    {"ExperimentalMatchingFilesDataset", "patterns: string -> handle: variant", PrepareMatchingFiles, kStateful},
};
const OpFamily kFamily(kDataFamily, kOps);

}  // namespace
}  // namespace plateau::core
