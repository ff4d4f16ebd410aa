// Translating axes and per-axis values between two orders of an image's axes.
#include <algorithm>

#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

struct Formats {
  explicit Formats(const Attrs& attrs) : source(attrs.Text("src_format")), target(attrs.Text("dst_format")) {
    bool valid = (source.size() == 4 || source.size() == 5) && std::ranges::is_permutation(source, target);
    for (size_t i = 0; valid && i < source.size(); ++i) valid = source.find(source[i]) == i;
    if (!valid)
      throw InvalidArgument("expected two orders of the same 4 or 5 letters, got '{}' and '{}'", source, target);
  }

  std::string source;
  std::string target;
};

Kernel PrepareDimMap(const Attrs& attrs) {
  return ForTypes<IndexTypes>(attrs.Type("T"), [formats = Formats(attrs)]<class T>(KernelContext& c) {
    const auto rank = static_cast<T>(formats.source.size());
    PacedTransform(c.Input(0).Values<T>(), c.Output<T>(0, c.Input(0).shape()).begin(), [&](T axis) {
      return static_cast<T>(formats.target.find(formats.source[(axis % rank + rank) % rank]));
    });
  });
}

Kernel PrepareVecPermute(const Attrs& attrs) {
  const Formats all(attrs);
  Formats spatial = all;
  for (std::string* format : {&spatial.source, &spatial.target}) {
    std::erase_if(*format, [](char letter) { return letter != 'D' && letter != 'H' && letter != 'W'; });
  }
  return [all, spatial](KernelContext& c) {
    const Tensor& x = c.Input(0);
    const int64_t rows = x.rank() == 1 || (x.rank() == 2 && x.dim(1) == 2) ? x.dim(0) : -1;
    const Formats& formats = rows == std::ssize(all.source) - 2 ? spatial : all;
    if (rows != std::ssize(formats.source)) {
      throw InvalidArgument("x: expected a value or a pair for each axis of '{}', or each spatial one, got shape {}",
                            all.source, x.shape());
    }
    Tensor& y = c.Output(0, x.dtype(), x.shape());
    const int64_t width = x.size() / rows;
    for (const int64_t row : Paced(rows)) {
      CopyElements(x, row * width, y, static_cast<int64_t>(formats.target.find(formats.source[row])) * width, width);
    }
  };
}

constexpr OpDef kOps[] = {
    {"DataFormatDimMap", "x: T -> y: T; T = int32, src_format = 'NHWC', dst_format = 'NCHW'", PrepareDimMap, kPure,
     shapes::Like<0>},
    {"DataFormatVecPermute", "x: T -> y: T; T = int32, src_format = 'NHWC', dst_format = 'NCHW'", PrepareVecPermute,
     kPure, shapes::Like<0>},
};
const OpFamily kFamily("Neural networks", kOps);

}  // namespace
}  // namespace plateau::core
