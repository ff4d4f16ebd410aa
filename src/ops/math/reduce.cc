// Reductions over any set of axes.
#include "simd/reduce.h"

#include <algorithm>

#include "ops/math/scalar.h"
#include "ops/math/work.h"
#include "ops/op.h"
#include "ops/shape_rules.h"
#include "simd/binary.h"

namespace plateau::core {
namespace {

// An input seen as alternating runs of kept and reduced axes.
struct Reduction {
  struct Run {
    int64_t size;
    bool reduced;
  };

  Reduction(KernelContext& c, bool keep_dims) {
    const Shape& input = c.Input(0).shape();
    const uint32_t axes = c.Input(1).dtype() == DType::kInt32 ? AxisSet(c.Input(1).Values<int32_t>(), input.rank())
                                                              : AxisSet(c.Indices(1), input.rank());
    for (int axis = 0; axis < input.rank(); ++axis) {
      const bool reduced = (axes >> axis & 1) != 0;
      const int64_t size = input[axis];
      if (!reduced || keep_dims) shape.Append(reduced ? 1 : size);
      if (reduced) count *= size;
      if (size == 1) continue;
      if (run_count == 0 || runs[run_count - 1].reduced != reduced) runs[run_count++] = {1, reduced};
      runs[run_count - 1].size *= size;
    }
  }

  template <class Index>
  static uint32_t AxisSet(std::span<const Index> axes, int rank) {
    uint32_t set = 0;
    for (const Index axis : axes) {
      const uint32_t bit = 1U << NormalizeAxis(axis, rank);
      if ((set & bit) != 0) throw InvalidArgument("reduction_indices: axis {} appears twice", axis);
      set |= bit;
    }
    return set;
  }

  Shape shape;        // Of the result.
  int64_t count = 1;  // Of the elements behind each result.
  Run runs[kMaxRank];
  int run_count = 0;
};

// The inner loops for one function and dtype, with the contracts of those in "simd/reduce.h".
struct Reducer {
  size_t element_size;
  void (*rows)(const void* x, void* out, int64_t rows, int64_t columns);
  void (*columns)(const void* x, int64_t row_step, void* out, int64_t rows, int64_t columns);
};

template <class T, auto kCombine>
constexpr Reducer kScalarReducer = {sizeof(T),
                                    [](const void* x, void* out, int64_t rows, int64_t columns) {
                                      for (int64_t row = 0; row < rows; ++row) {
                                        const T* values = static_cast<const T*>(x) + row * columns;
                                        T total = values[0];
                                        for (int64_t i = 1; i < columns; ++i) total = kCombine(total, values[i]);
                                        static_cast<T*>(out)[row] = total;
                                      }
                                    },
                                    [](const void* x, int64_t row_step, void* out, int64_t rows, int64_t columns) {
                                      T* totals = static_cast<T*>(out);
                                      std::copy_n(static_cast<const T*>(x), columns, totals);
                                      for (int64_t row = 1; row < rows; ++row) {
                                        const T* values = static_cast<const T*>(x) + row * row_step;
                                        for (int64_t i = 0; i < columns; ++i)
                                          totals[i] = kCombine(totals[i], values[i]);
                                      }
                                    }};

template <simd::Reduction kKind>
constexpr Reducer kVectorReducer = {
    sizeof(float),
    [](const void* x, void* out, int64_t rows, int64_t columns) {
      simd::ReduceRows(kKind, static_cast<const float*>(x), static_cast<float*>(out), rows, columns);
    },
    [](const void* x, int64_t row_step, void* out, int64_t rows, int64_t columns) {
      simd::ReduceColumns(kKind, static_cast<const float*>(x), row_step, static_cast<float*>(out), rows, columns);
    }};

template <class T, auto kCombine, simd::Reduction kKind>
constexpr const Reducer& BestReducer() {
  if constexpr (std::is_same_v<T, float>) {
    return kVectorReducer<kKind>;
  } else {
    return kScalarReducer<T, kCombine>;
  }
}

// [outer, count, inner] to [outer, inner].
void ReduceMiddle(const Run& run, const Reducer& reducer, const std::byte* x, std::byte* out, int64_t outer,
                  int64_t count, int64_t inner) {
  const size_t size = reducer.element_size;
  if (inner == 1) {
    return ShareIfLarge(run, outer, count, [&](int64_t begin, int64_t end) {
      reducer.rows(x + begin * count * size, out + begin * size, end - begin, count);
    });
  }
  constexpr int64_t kStrip = 256;
  const int64_t strips = DivideRoundingUp(inner, kStrip);
  ShareIfLarge(run, outer * strips, count * std::min(inner, kStrip), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t matrix = i / strips, column = i % strips * kStrip;
      reducer.columns(x + (matrix * count * inner + column) * size, inner, out + (matrix * inner + column) * size,
                      count, std::min(kStrip, inner - column));
    }
  });
}

// Takes away one run of reduced axes after another, from the innermost. The input is not empty.
void ReduceRuns(KernelContext& c, const Reduction& reduction, const Reducer& reducer, const void* input, void* result) {
  const auto* x = static_cast<const std::byte*>(input);
  if (reduction.count == 1) std::memcpy(result, x, reduction.shape.size() * reducer.element_size);
  int64_t inner = 1;
  for (int i = reduction.run_count - 1; i >= 0; --i) {
    const auto [size, reduced] = reduction.runs[i];
    if (!reduced) {
      inner *= size;
      continue;
    }
    int64_t outer = 1;
    for (int j = 0; j < i; ++j) outer *= reduction.runs[j].size;
    std::byte* out =
        i < 2 ? static_cast<std::byte*>(result) : c.Scratch<std::byte>(outer * inner * reducer.element_size).data();
    ReduceMiddle(c.run(), reducer, x, out, outer, size, inner);
    x = out;
  }
}

template <class T>
void Reduce(KernelContext& c, const Reduction& reduction, const Reducer& reducer, T neutral, std::span<const T> input,
            std::span<T> result) {
  if (input.empty()) return std::fill(result.begin(), result.end(), neutral);
  ReduceRuns(c, reduction, reducer, input.data(), result.data());
}

template <class T>
void Sum(KernelContext& c, const Reduction& reduction, std::span<const T> input, std::span<T> result) {
  Reduce(c, reduction, BestReducer<T, kAdd, simd::Reduction::kSum>(), T{0}, input, result);
}

// Each of these makes the result from the input, for any T.

constexpr auto kSum = []<class T>(KernelContext& c, const Reduction& reduction, std::span<const T> input,
                                  std::span<T> result) { Sum(c, reduction, input, result); };

constexpr auto kProduct = []<class T>(KernelContext& c, const Reduction& reduction, std::span<const T> input,
                                      std::span<T> result) {
  Reduce(c, reduction, kScalarReducer<T, kMultiply>, T{1}, input, result);
};

constexpr auto kLargest = []<class T>(KernelContext& c, const Reduction& reduction, std::span<const T> input,
                                      std::span<T> result) {
  using Limits = std::numeric_limits<T>;
  T neutral = Limits::lowest();
  if constexpr (Limits::has_infinity) neutral = -Limits::infinity();
  Reduce(c, reduction, BestReducer<T, kMaximum, simd::Reduction::kMax>(), neutral, input, result);
};

constexpr auto kSmallest = []<class T>(KernelContext& c, const Reduction& reduction, std::span<const T> input,
                                       std::span<T> result) {
  using Limits = std::numeric_limits<T>;
  const T neutral = Limits::has_infinity ? Limits::infinity() : Limits::max();
  Reduce(c, reduction, BestReducer<T, kMinimum, simd::Reduction::kMin>(), neutral, input, result);
};

constexpr auto kMean = []<class T>(KernelContext& c, const Reduction& reduction, std::span<const T> input,
                                   std::span<T> result) {
  if constexpr (std::is_integral_v<T>) {
    // Integers are summed in 64 bits, and the mean of none is 0.
    using Wide = std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>;
    const std::span<Wide> wide = c.Scratch<Wide>(input.size()), sums = c.Scratch<Wide>(result.size());
    std::copy(input.begin(), input.end(), wide.begin());
    Sum<Wide>(c, reduction, wide, sums);
    const Wide count = std::max<int64_t>(reduction.count, 1);
    std::transform(sums.begin(), sums.end(), result.begin(), [&](Wide sum) { return static_cast<T>(sum / count); });
  } else {
    Sum(c, reduction, input, result);
    const auto count = static_cast<decltype(std::abs(T()))>(reduction.count);
    if constexpr (std::is_same_v<T, float>) {
      simd::Zip(simd::Binary::kDivide, {result.data(), 0, 1}, {&count, 0, 0}, result.data(), 1, result.size());
    } else {
      for (T& value : result) value /= count;
    }
  }
};

constexpr auto kNorm = []<class T>(KernelContext& c, const Reduction& reduction, std::span<const T> input,
                                   std::span<T> result) {
  const std::span<T> squares = c.Scratch<T>(input.size());
  std::transform(input.begin(), input.end(), squares.begin(), [](T x) { return kMultiply(x, Conjugate(x)); });
  Sum<T>(c, reduction, squares, result);
  for (T& value : result) {
    if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(Truncate<int64_t>(std::sqrt(value)));
    } else {
      value = std::sqrt(value);
    }
  }
};

template <class List, auto kCompute>
Kernel PrepareReduction(const Attrs& attrs) {
  const DType dtype = attrs.Has("T") ? attrs.Type("T") : DType::kBool;
  return ForTypes<List>(dtype, [keep_dims = attrs.Bool("keep_dims")]<class T>(KernelContext& c) {
    const Reduction reduction(c, keep_dims);
    kCompute(c, reduction, c.Input(0).Values<T>(), c.Output<T>(0, reduction.shape));
  });
}

// Small integers are not widened, since the largest of no elements depends on the type, and so does where a norm
// overflows.
using OrderedTypes = Join<RealTypes, Types<int8_t, uint8_t, int16_t, uint16_t>>;

constexpr std::string_view kSignature =
    "input: T, reduction_indices: Tidx -> output: T; keep_dims = false, Tidx = int32";
constexpr std::string_view kLogicSignature =
    "input: bool, reduction_indices: Tidx -> output: bool; keep_dims = false, Tidx = int32";

constexpr OpDef kOps[] = {
    {"Sum", kSignature, PrepareReduction<NumberTypes, kSum>, kWidens, shapes::Reduction},
    {"Mean", kSignature, PrepareReduction<NumberTypes, kMean>, kWidens, shapes::Reduction},
    {"Prod", kSignature, PrepareReduction<NumberTypes, kProduct>, kWidens, shapes::Reduction},
    {"EuclideanNorm", kSignature, PrepareReduction<Join<OrderedTypes, ComplexTypes>, kNorm>, kWidensHalves,
     shapes::Reduction},
    {"Max", kSignature, PrepareReduction<OrderedTypes, kLargest>, kWidensHalves, shapes::Reduction},
    {"Min", kSignature, PrepareReduction<OrderedTypes, kSmallest>, kWidensHalves, shapes::Reduction},
    {"Any", kLogicSignature, PrepareReduction<Types<bool>, kLargest>, kPure, shapes::Reduction},
    {"All", kLogicSignature, PrepareReduction<Types<bool>, kSmallest>, kPure, shapes::Reduction},
};
const OpFamily kFamily("Math", kOps);

}  // namespace
}  // namespace plateau::core
