// Softmax, and the losses built on it.
#include <algorithm>
#include <cmath>

#include "ops/math/broadcast.h"
#include "ops/math/work.h"
#include "ops/op.h"
#include "ops/shape_rules.h"
#include "simd/reduce.h"

namespace plateau::core {
namespace {

constexpr int64_t kCostPerElement = 8;

template <bool kLog>
void Normalize(const float* x, float* y, int64_t rows, int64_t width) {
  (kLog ? simd::LogSoftmax : simd::Softmax)(x, y, rows, width);
}

template <bool kLog>
void Normalize(const double* x, double* y, int64_t rows, int64_t width) {
  for (int64_t row = 0; row < rows; ++row, x += width, y += width) {
    CountWork();
    const double largest = *std::max_element(x, x + width);
    double total = 0;
    for (const int64_t i : Paced(width)) total += std::exp(x[i] - largest);
    const double log_total = std::log(total);
    for (const int64_t i : Paced(width)) y[i] = kLog ? x[i] - largest - log_total : std::exp(x[i] - largest) / total;
  }
}

template <bool kLog>
Kernel PrepareSoftmax(const Attrs& attrs) {
  return ForTypes<FloatTypes>(attrs.Type("T"), []<class T>(KernelContext& c) {
    const Tensor& logits = c.Input(0);
    if (logits.rank() == 0) throw InvalidArgument("logits: expected rank 1 or more, got a scalar");
    const T* x = logits.Values<T>().data();
    T* y = c.OutputOver(0, logits.dtype(), logits.shape(), 0).template MutableValues<T>().data();
    if (logits.size() == 0) return;
    const int64_t width = logits.shape().last();
    ShareIfLarge(c.run(), logits.size() / width, width * kCostPerElement, [&](int64_t begin, int64_t end) {
      Normalize<kLog>(x + begin * width, y + begin * width, end - begin, width);
    });
  });
}

Kernel PrepareCrossEntropy(const Attrs& attrs) {
  return ForTypes<FloatTypes>(attrs.Type("T"), []<class T>(KernelContext& c) {
    const Tensor &features = c.Input(0), &labels = c.Input(1);
    const Shape shape = BroadcastShapes(features.shape(), labels.shape());
    if (shape.rank() != 2)
      throw InvalidArgument("expected features and labels that broadcast to a matrix, got shape {}", shape);
    const std::span<T> loss = c.ZeroOutput(0, kDTypeOf<T>, {shape[0]}).template MutableValues<T>();
    T* backprop = c.Output<T>(1, shape).data();
    if (shape.size() == 0) return;
    const int64_t width = shape[1];
    const BroadcastPlan plan(shape, {&features.shape(), &labels.shape()});
    ShareIfLarge(c.run(), shape[0], 8 * width * kCostPerElement, [&](int64_t begin, int64_t end) {
      plan.ForEachElement(begin * width, end * width,
                          [&](int64_t i, const int64_t* from) { backprop[i] = features.Values<T>()[from[0]]; });
      Normalize<true>(backprop + begin * width, backprop + begin * width, end - begin, width);
      plan.ForEachElement(begin * width, end * width, [&](int64_t i, const int64_t* from) {
        const T label = labels.Values<T>()[from[1]];
        loss[i / width] -= label * backprop[i];
        backprop[i] = std::exp(backprop[i]) - label;
      });
    });
  });
}

Kernel PrepareSparseCrossEntropy(const Attrs& attrs) {
  return ForTypes<FloatTypes>(attrs.Type("T"), []<class T>(KernelContext& c) {
    const Tensor& features = c.Input(0, "features", 2);
    const int64_t rows = features.dim(0), width = features.dim(1);
    if (c.Input(1, "labels", 1).size() != rows || width == 0) {
      throw InvalidArgument("expected a label and some classes for each row, got shapes {} and {}", features.shape(),
                            c.Input(1).shape());
    }
    const std::span<const int64_t> labels = c.Indices(1);
    for (const int64_t label : Paced(labels)) {
      if (label < 0 || label >= width)
        throw InvalidArgument("labels: expected values in [0, {}), got {}", width, label);
    }
    const std::span<T> loss = c.Output<T>(0, {rows});
    T* backprop = c.Output<T>(1, features.shape()).data();
    ShareIfLarge(c.run(), rows, 2 * width * kCostPerElement, [&](int64_t begin, int64_t end) {
      for (const int64_t row : Paced(begin, end)) {
        const T* x = features.Values<T>().data() + row * width;
        T* y = backprop + row * width;
        Normalize<true>(x, y, 1, width);
        loss[row] = -y[labels[row]];
        Normalize<false>(x, y, 1, width);
        y[labels[row]] -= 1;
      }
    });
  });
}

Kernel PrepareL2Loss(const Attrs& attrs) {
  return ForTypes<FloatTypes>(attrs.Type("T"), []<class T>(KernelContext& c) {
    double total = 0;
    for (const double value : Paced(c.Input(0).Values<T>())) total += value * value;
    c.Output<T>(0, Shape())[0] = static_cast<T>(total / 2);
  });
}

void CrossEntropyShape(ShapeContext& c) {
  const bool is_sparse = c.attrs().op_name().starts_with("Sparse");
  c.Set(0, {kUnknown});
  const Dims logits = is_sparse ? c.DimsOf(0, 2) : Broadcasted(c.DimsOf(0), c.DimsOf(1));
  c.Set(0, {logits.at(0)});
  c.Set(1, logits);
}

constexpr OpDef kOps[] = {
    {"Softmax", "logits: T -> softmax: T", PrepareSoftmax<false>, kWidensHalves, shapes::Like<0>},
    {"LogSoftmax", "logits: T -> logsoftmax: T", PrepareSoftmax<true>, kWidensHalves, shapes::Like<0>},
    {"SoftmaxCrossEntropyWithLogits", "features: T, labels: T -> loss: T, backprop: T", PrepareCrossEntropy,
     kWidensHalves, CrossEntropyShape},
    {"SparseSoftmaxCrossEntropyWithLogits", "features: T, labels: Tlabels -> loss: T, backprop: T; Tlabels = int64",
     PrepareSparseCrossEntropy, kWidensHalves, CrossEntropyShape},
    {"L2Loss", "t: T -> output: T", PrepareL2Loss, kWidensHalves, shapes::Scalars},
};
const OpFamily kFamily("Neural networks", kOps);

}  // namespace
}  // namespace plateau::core
