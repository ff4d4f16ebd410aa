// Each of these reads to the end, and leaves the last batch in `rows`. An error says where in the file it is.
#pragma once

#include "io/byte_stream.h"
#include "io/row_batcher.h"

namespace plateau::core {

void ReadCsvRequests(ByteStream& text, RowBatcher& rows);

// An .npy file is the only input, and an .npz file has an array for each field. Arrays that share their first dimension
// are streamed as rows, and others make one run.
inline constexpr std::string_view kNpyMagic = "\x93NUMPY";
void ReadNpyRequests(ByteStream& bytes, RowBatcher& rows);
void ReadNpzRequests(const std::string& path, RowBatcher& rows);

}  // namespace plateau::core
