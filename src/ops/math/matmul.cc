// Products of matrices, of batches of them, and of vectors in three dimensions.
#include "ops/convert.h"
#include "ops/math/elementwise.h"
#include "ops/math/matrix_product.h"
#include "ops/math/scalar.h"
#include "ops/math/work.h"
#include "ops/shape_rules.h"
#include "simd/gemm_int8.h"

namespace plateau::core {
namespace {

enum class Orientation { kAsIs, kTransposed, kAdjoint };

// The first matrix of an input, whose elements are copied if they have to be converted or conjugated.
template <class T>
Matrix<T> FirstMatrix(KernelContext& c, int i, Orientation orientation) {
  const Tensor& input = c.Input(i);
  const T* values = nullptr;
  if (input.dtype() == kDTypeOf<T> && !(kIsComplex<T> && orientation == Orientation::kAdjoint)) {
    values = input.Values<T>().data();
  } else {
    const std::span<T> copy = c.Scratch<T>(input.size());
    Tensor view = Tensor::Borrow(kDTypeOf<T>, input.shape(), copy.data());
    ConvertElements(input, view);
    if (orientation == Orientation::kAdjoint) std::transform(copy.begin(), copy.end(), copy.begin(), Conjugate<T>);
    values = copy.data();
  }
  const auto matrix = Matrix<T>::Dense(values, input.dim(input.rank() - 2), input.shape().last());
  return orientation == Orientation::kAsIs ? matrix : matrix.Transposed();
}

// Allocates the result. Returns null if there is nothing to multiply.
template <class T, class Operand>
T* ProductOutput(KernelContext& c, Shape batch, const Matrix<Operand>& a, const Matrix<Operand>& b) {
  if (a.columns != b.rows) {
    throw InvalidArgument("expected matrices whose inner dimensions agree, got {} and {} in shapes {} and {}",
                          a.columns, b.rows, c.Input(0).shape(), c.Input(1).shape());
  }
  batch.Append(a.rows);
  batch.Append(b.columns);
  const std::span<T> out = c.Output<T>(0, batch);
  c.CountFlops(2 * batch.size() * a.columns);
  if constexpr (!std::is_floating_point_v<T> && !std::is_same_v<Operand, int8_t>)
    c.NoteSlowPath("products of this dtype have no vector kernel");
  if (a.columns == 0) std::fill(out.begin(), out.end(), T{0});
  return out.empty() || a.columns == 0 ? nullptr : out.data();
}

Kernel PrepareMatMul(const Attrs& attrs) {
  const auto orient = [&](std::string_view name) {
    return attrs.Bool(name) ? Orientation::kTransposed : Orientation::kAsIs;
  };
  const Orientation left = orient("transpose_a"), right = orient("transpose_b");
  return ForTypes<NumberTypes>(attrs.Has("T") ? attrs.Type("T") : DType::kFloat32, [=]<class T>(KernelContext& c) {
    c.Input(0, "a", 2);
    c.Input(1, "b", 2);
    const Matrix<T> a = FirstMatrix<T>(c, 0, left), b = FirstMatrix<T>(c, 1, right);
    if (T* out = ProductOutput<T>(c, Shape(), a, b)) RightOperand<T>(c, b, a.rows).Multiply(c.run(), a, out, b.columns);
    c.NoteSlowPath("the right operand is not packed ahead of time");
  });
}

// The elements between neighbours along an axis of `batch`, in an operand that has two more axes of its own.
int64_t BatchStep(const Shape& operand, const Shape& batch, int axis) {
  const int own = axis - (batch.rank() + 2 - operand.rank());
  return own < 0 || operand[own] == 1 ? 0 : operand.Product(own + 1, operand.rank());
}

template <bool kBroadcasts>
Kernel PrepareBatchMatMul(const Attrs& attrs) {
  const auto orient = [&](std::string_view name) {
    return attrs.Bool(name) ? Orientation::kAdjoint : Orientation::kAsIs;
  };
  const Orientation left = orient("adj_x"), right = orient("adj_y");
  return ForTypes<NumberTypes>(attrs.Type(attrs.Has("T") ? "T" : "Tout"), [=]<class T>(KernelContext& c) {
    const Shape &x = c.Input(0).shape(), &y = c.Input(1).shape();
    if (x.rank() < 2 || y.rank() < 2) throw InvalidArgument("expected ranks of 2 or more, got shapes {} and {}", x, y);
    const Shape x_batch = x.Slice(0, x.rank() - 2), y_batch = y.Slice(0, y.rank() - 2);
    if (!kBroadcasts && x_batch != y_batch) throw InvalidArgument("expected equal batches, got shapes {} and {}", x, y);
    const Shape shape = BroadcastShapes(x_batch, y_batch);
    const Matrix<T> a = FirstMatrix<T>(c, 0, left), b = FirstMatrix<T>(c, 1, right);
    T* out = ProductOutput<T>(c, shape, a, b);
    if (out == nullptr) return;
    ProductBatch batch;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      batch.Append({shape[axis], BatchStep(x, shape, axis), BatchStep(y, shape, axis),
                    shape.Product(axis + 1, shape.rank()) * a.rows * b.columns});
    }
    MultiplyBatch(c, batch, a, b, out, b.columns);
  });
}

// BatchMatMulV3 as Keras quantises a dense layer.
void ByteMatMul(KernelContext& c) {
  const Shape &x = c.Input(0).shape(), &y = c.Input(1).shape();
  if (x.rank() < 2 || y.rank() < 2) throw InvalidArgument("expected ranks of 2 or more, got shapes {} and {}", x, y);
  const Shape batch = BroadcastShapes(x.Slice(0, x.rank() - 2), y.Slice(0, y.rank() - 2));
  Matrix<int8_t> a = FirstMatrix<int8_t>(c, 0, Orientation::kAsIs);
  const Matrix<int8_t> b = FirstMatrix<int8_t>(c, 1, Orientation::kAsIs);
  int32_t* out = ProductOutput<int32_t>(c, batch, a, b);
  if (out == nullptr) return;
  const int64_t products = y.size() == b.rows * b.columns ? 1 : batch.size();
  a.rows *= batch.size() / products;
  constexpr int64_t kBand = 64, kStrip = 256;
  const int64_t bands = DivideRoundingUp(a.rows, kBand), strips = DivideRoundingUp(b.columns, kStrip);
  const int64_t cost = std::min(kBand, a.rows) * a.columns * std::min(kStrip, b.columns) / 16 + 1;
  ShareIfLarge(c.run(), products * bands * strips, cost, [&](int64_t begin, int64_t end) {
    for (int64_t part = begin; part < end; ++part) {
      const int64_t product = part / strips / bands, row = part / strips % bands * kBand,
                    column = part % strips * kStrip;
      Matrix<int8_t> left = a.Rows(row, std::min(a.rows, row + kBand));
      Matrix<int8_t> right{&b(0, column), b.rows, std::min(kStrip, b.columns - column), b.row_step, 1};
      int64_t rest = product;
      for (int axis = batch.rank() - 1; axis >= 0; rest /= batch[axis--]) {
        left.data += rest % batch[axis] * BatchStep(x, batch, axis);
        right.data += rest % batch[axis] * BatchStep(y, batch, axis);
      }
      simd::Multiply(left, right, out + (product * a.rows + row) * b.columns + column, b.columns);
    }
  });
}

Kernel PrepareCross(const Attrs& attrs) {
  return ForTypes<RealTypes>(attrs.Type("T"), []<class T>(KernelContext& c) {
    RequireSameShape(c.Input(0), c.Input(1));
    const Shape& shape = c.Input(0).shape();
    if (shape.rank() == 0) throw InvalidArgument("expected vectors, got scalars");
    if (shape.last() != 3) throw FailedPrecondition("expected vectors of 3 elements, got shape {}", shape);
    const std::span<const T> a = c.Input(0).Values<T>(), b = c.Input(1).Values<T>();
    const std::span<T> out = c.Output<T>(0, shape);
    Pace pace;
    for (int64_t first = 0; first < shape.size(); first += 3) {
      pace.Step();
      for (int i = 0; i < 3; ++i) {
        const int64_t j = first + (i + 1) % 3, k = first + (i + 2) % 3;
        out[first + i] = WrappingSubtract(kMultiply(a[j], b[k]), kMultiply(a[k], b[j]));
      }
    }
  });
}

void MatMulShape(ShapeContext& c) {
  c.Set({c.DimsOf(0, 2)[c.attrs().Bool("transpose_a") ? 1 : 0], c.DimsOf(1, 2)[c.attrs().Bool("transpose_b") ? 0 : 1]});
}

void BatchMatMulShape(ShapeContext& c) {
  const Dims x = c.DimsOf(0), y = c.DimsOf(1);
  c.Set(Joined(Broadcasted(Before(x, -2), Before(y, -2)),
               {At(x, c.attrs().Bool("adj_x") ? -1 : -2), At(y, c.attrs().Bool("adj_y") ? -2 : -1)}));
}

constexpr std::string_view kBatchSignature =
    "x: T, y: T -> output: T; adj_x = false, adj_y = false, grad_x = false, grad_y = false";

constexpr OpDef kOps[] = {
    {"MatMul", "a: T, b: T -> product: T; transpose_a = false, transpose_b = false, grad_a = false, grad_b = false",
     PrepareMatMul, kWidens, MatMulShape},
    {"SparseMatMul",
     "a: Ta, b: Tb -> product: float32; transpose_a = false, transpose_b = false, a_is_sparse = false, b_is_sparse = "
     "false, Ta = float32, Tb = float32",
     PrepareMatMul, kPure, MatMulShape},
    {"BatchMatMul", kBatchSignature, PrepareBatchMatMul<false>, kWidens, BatchMatMulShape},
    {"BatchMatMulV2", kBatchSignature, PrepareBatchMatMul<true>, kWidens, BatchMatMulShape},
    {"BatchMatMulV3", "x: Ta, y: Tb -> output: Tout; adj_x = false, adj_y = false, grad_x = false, grad_y = false",
     PrepareBatchMatMul<true>, kWidens, BatchMatMulShape},
    {"_ByteMatMul", "x: int8, y: int8 -> output: int32", Plain<ByteMatMul>},
    {"Cross", "a: T, b: T -> product: T", PrepareCross, kWidens, shapes::Like<0>},
};
const OpFamily kFamily("Math", kOps);

}  // namespace
}  // namespace plateau::core
