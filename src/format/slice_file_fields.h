// The field numbers in a checkpoint of TensorFlow's first format.
#pragma once

#include <cstdint>

namespace plateau::core::slice_file {

enum RecordField : uint32_t { kMeta = 1, kData = 2 };
enum MetaField : uint32_t { kTensor = 1, kVersions = 2 };
enum VersionField : uint32_t { kProducer = 1 };
enum TensorMetaField : uint32_t { kName = 1, kShape = 2, kDType = 3, kSlice = 4 };
enum DataField : uint32_t { kDataName = 1, kDataSlice = 2, kValues = 3 };

}  // namespace plateau::core::slice_file
