// Requests in JSON, for the command line and for the server.
#pragma once

#include "io/byte_stream.h"
#include "io/row_batcher.h"

namespace plateau::core {

// Reads to the end, and leaves the last batch in `rows`. An error says where in the text it is.
// A request's body is one of the first two forms. A file is a sequence of any, so JSON Lines is one case of it.
//
//   {"instances": [ROW, ...]}   TensorFlow Serving's row form, which is streamed
//   {"inputs": TENSORS}         its column form, which is one run of tensors exactly as they are given
//   [ROW, ...]
//   ROW                         an object of named fields, or the bare value of the only input
void ReadJsonRequests(ByteStream& text, RowBatcher& rows);
// The "signature_name" of the first request, if it is within `most_bytes`. Nothing is consumed. Bad syntax is left for
// the reader to report.
std::string PeekSignatureName(ByteStream& text, size_t most_bytes);

}  // namespace plateau::core
