// The product of a list's items with some weights, in a loop that takes the items one by one.
//
// A recurrent layer multiplies each time step's few rows by its input weights, which spends the time on reading the
// weights. This op multiplies a window of neighbouring items at once, and hands the products on to later iterations.
#include <algorithm>
#include <cstring>

#include "ops/control/tensor_list.h"
#include "ops/math/matrix_product.h"
#include "resource/packed_matrix.h"

namespace plateau::core {
namespace {

// Enough to pay for a pass over the weights.
constexpr int64_t kWindowRows = 96;
constexpr int64_t kCachedWeights = 64 << 10;

// The last three inputs and outputs are the window: its products, the index of its first item, and the weights. Holding
// those keeps them from being written in place, so the same address means the same values.
constexpr int kItem = 0, kList = 1, kIndex = 2, kWeights = 3, kWindow = 4;
constexpr int kProducts = 0, kFirst = 1, kWeightsUsed = 2, kWindowSize = 3;

Shape MatrixShape(const Tensor& weights) {
  return weights.dtype() == DType::kFloat32 ? weights.shape() : weights.As<PackedMatrix>().source_shape();
}

Tensor Multiply(KernelContext& c, const float* rows, const Shape& product_shape) {
  const Tensor& weights = c.Input(kWeights);
  const int64_t depth = c.Input(kItem).dim(1), width = product_shape.last();
  Tensor product = c.Temporary(DType::kFloat32, product_shape);
  const std::span<float> out = product.MutableValues<float>();
  if (out.empty() || depth == 0) {
    std::ranges::fill(out, 0);
    return product;
  }
  const auto left = Matrix<float>::Dense(rows, product.size() / width, depth);
  // Weights that stay in the cache are read as fast where they lie, which is what an operand for one row does.
  const int64_t rows_to_pack_for = depth * width <= kCachedWeights ? 1 : left.rows;
  const simd::Panels right =
      weights.dtype() == DType::kFloat32
          ? RightOperand<float>(c, Matrix<float>::Dense(weights.Values<float>().data(), depth, width), rows_to_pack_for)
                .form()
          : weights.As<PackedMatrix>().panels();
  c.CountFlops(2 * product.size() * depth);
  MultiplyPanels(c.run(), left, right, out.data(), width);
  return product;
}

bool WindowCovers(const KernelContext& c, int64_t index) {
  const Tensor& products = c.Input(kWindow + kProducts);
  if (products.size() == 0 || c.Input(kWindow + kWeightsUsed).bytes() != c.Input(kWeights).bytes()) return false;
  const int64_t first = c.Input(kWindow + kFirst).Values<int64_t>()[0];
  return index >= first && index < first + products.dim(0);
}

void OutputFromWindow(KernelContext& c, const Tensor& products, int64_t place) {
  const Shape shape = products.shape().WithAxisRemoved(0);
  c.SetOutput(0, products).Narrow(place * shape.size(), shape);
}

// Windows lie end to end, which suits loops in either direction. Returns false if one would not help.
bool TryNewWindow(KernelContext& c, int64_t index, int64_t width) {
  const Tensor& item = c.Input(kItem);
  if (item.size() == 0 || width == 0 || item.dim(0) > kWindowRows / 2) return false;
  const std::span<const Tensor> all = c.Input(kList).As<TensorList>().items();
  const int64_t length = kWindowRows / item.dim(0), first = index - index % length;
  const std::span<const Tensor> items = all.subspan(first, std::min(length, std::ssize(all) - first));
  if (!std::ranges::all_of(items,
                           [&](const Tensor& other) { return other.has_value() && other.shape() == item.shape(); }))
    return false;
  float* const rows = c.Scratch<float>(std::ssize(items) * item.size()).data();
  for (size_t i = 0; i < items.size(); ++i) std::memcpy(rows + i * item.size(), items[i].bytes(), item.byte_size());
  c.Output<int64_t>(1 + kFirst, {})[0] = first;
  c.SetOutput(1 + kWeightsUsed, c.Input(kWeights));
  const Tensor& products = c.SetOutput(1 + kProducts, Multiply(c, rows, {std::ssize(items), item.dim(0), width}));
  OutputFromWindow(c, products, index - first);
  return true;
}

// The item has been read from the list already, so the list and the index are valid.
void ComputeListProduct(KernelContext& c) {
  const Tensor& item = c.Input(kItem, "a", 2);
  const Shape weights = MatrixShape(c.Input(kWeights));
  if (weights.rank() != 2 || weights[0] != item.dim(1)) {
    throw InvalidArgument("expected matrices whose inner dimensions agree, got shapes {} and {}", item.shape(),
                          weights);
  }
  const int64_t index = c.Input(kIndex).Values<int32_t>()[0];
  if (WindowCovers(c, index)) {
    OutputFromWindow(c, c.Input(kWindow + kProducts), index - c.Input(kWindow + kFirst).Values<int64_t>()[0]);
  } else if (TryNewWindow(c, index, weights[1])) {
    return;
  } else {
    c.SetOutput(0, Multiply(c, item.Values<float>().data(), {item.dim(0), weights[1]}));
  }
  for (int i = 0; i < kWindowSize; ++i) c.SetOutput(1 + i, c.TakeInput(kWindow + i));
}

constexpr OpDef kOps[] = {
    {"_ListProduct",
     "item: float32, list: variant, index: int32, weights: T, products: float32, first: int64, weights_used: T -> "
     "product: float32, next_products: float32, next_first: int64, next_weights_used: T",
     Plain<ComputeListProduct>},
};
const OpFamily kFamily("Control flow", kOps);

}  // namespace
}  // namespace plateau::core
