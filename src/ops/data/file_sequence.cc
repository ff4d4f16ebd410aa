#include "ops/data/file_sequence.h"

#include "ops/data/stage.h"
#include "ops/file_access.h"

namespace plateau::core {

FileList::FileList(KernelContext& c, int compression_input) : names(HoldInput(c, 0)) {
  if (names.rank() > 1) throw InvalidArgument("filenames: expected a scalar or a vector, got {}", names.shape());
  if (compression_input < c.input_count())
    compression = ParseCompression(c.Scalar<String>(compression_input, "compression_type"));
}

bool FileSequence::Next(Pull& pull, Callback<void(InputFile&)> begin, Callback<bool(InputFile&)> read) {
  for (; index_ < list_.names.size(); Advance()) {
    CheckDeadline();
    if (!file_) {
      try {
        begin(file_.emplace(pull.run.files.ForReading(list_.names.Values<String>()[index_]), list_.compression,
                            pull.account));
      } catch (...) {
        file_.reset();
        index_ += pull.skips_errors;
        throw;
      }
    }
    try {
      if (read(*file_)) return true;
    } catch (const Error& error) {
      // After any other error the place in the file is not that of a record.
      if (error.code() != Code::kInvalidArgument) Advance();
      throw;
    }
  }
  return false;
}

}  // namespace plateau::core
