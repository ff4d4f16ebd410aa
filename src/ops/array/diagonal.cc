// Diagonals and bands of matrices.
#include <algorithm>

#include "ops/array/index_list.h"
#include "ops/array/move.h"
#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

void ComputeDiag(KernelContext& c) {
  const Tensor& diagonal = c.Input(0);
  RequireMinRank(diagonal, "diagonal", 1);
  Shape shape = diagonal.shape();
  shape.Extend(diagonal.shape());
  CopyRows(diagonal, {0, 1}, c.ZeroOutput(0, diagonal.dtype(), shape), {0, diagonal.size() + 1}, diagonal.size(), 1);
}

void ComputeDiagPart(KernelContext& c) {
  const Tensor& input = c.Input(0);
  const Shape shape = input.shape().Slice(0, input.rank() / 2);
  if (input.shape().Slice(shape.rank(), input.rank()) != shape) {
    throw InvalidArgument("input: expected a shape of two equal halves, got {}", input.shape());
  }
  CopyRows(input, {0, shape.size() + 1}, c.Output(0, input.dtype(), shape), {0, 1}, shape.size(), 1);
}

// Which diagonals are pushed to the right when they are packed into rows of the longest one's length.
struct Alignment {
  explicit Alignment(const Attrs& attrs) {
    const int choice =
        attrs.Has("align") ? attrs.Choice("align", {"LEFT_LEFT", "LEFT_RIGHT", "RIGHT_LEFT", "RIGHT_RIGHT"}) : 0;
    upper_right = choice >= 2;
    lower_right = choice % 2 == 1;
  }

  bool upper_right;
  bool lower_right;
};

// The diagonals from `low` to `high`. The main one is 0, and those above it are positive.
struct Band {
  // The first version of each op has no input `k`.
  Band(KernelContext& c, int input) {
    if (input >= c.input_count()) return;
    const IndexList k(c.Input(input));
    if (c.Input(input).rank() > 1 || k.size() < 1 || k.size() > 2 || k[0] > k[k.size() - 1]) {
      throw InvalidArgument("k: expected one diagonal or a rising pair, got {}", ListToString(c.Indices(input)));
    }
    low = k[0];
    high = k[k.size() - 1];
  }

  int64_t count() const { return high - low + 1; }

  // The shape of the packed diagonals of matrices of this shape.
  Shape PackedShape(const Shape& matrices) const {
    const int64_t rows = matrices[matrices.rank() - 2], columns = matrices.last();
    for (const int64_t k : {low, high}) {
      if (k != 0 && (k <= -rows || k >= columns)) throw InvalidArgument("k: shape {} has no diagonal {}", matrices, k);
    }
    Shape shape = matrices.Slice(0, matrices.rank() - 2);
    if (count() > 1) shape.Append(count());
    shape.Append(std::min(rows + std::min<int64_t>(high, 0), columns - std::max<int64_t>(low, 0)));
    return shape;
  }

  // Calls `visit` with the elements of each diagonal in the matrices and in the packed form.
  void ForEach(const Shape& matrices, int64_t longest, Alignment alignment,
               Callback<void(const Layout&, const Layout&)> visit) const {
    if (matrices.size() == 0) return;
    const int64_t rows = matrices[matrices.rank() - 2], columns = matrices.last();
    const int64_t batch = matrices.size() / (rows * columns);
    for (int64_t k = std::max(low, 1 - rows); k <= std::min(high, columns - 1); ++k) {
      const int64_t row = std::max<int64_t>(-k, 0), column = std::max<int64_t>(k, 0);
      const int64_t length = std::min(rows - row, columns - column);
      const int64_t indent = (k >= 0 ? alignment.upper_right : alignment.lower_right) ? longest - length : 0;
      visit(Layout(row * columns + column, {{batch, rows * columns}, {length, columns + 1}}),
            Layout((high - k) * longest + indent, {{batch, count() * longest}, {length, 1}}));
    }
  }

  int64_t low = 0;
  int64_t high = 0;
};

Tensor& PaddedOutput(KernelContext& c, const Shape& shape, int padding_input) {
  if (padding_input >= c.input_count()) return c.ZeroOutput(0, c.Input(0).dtype(), shape);
  const Tensor& padding = c.Input(padding_input, "padding_value", 0);
  Tensor& output = c.Output(0, padding.dtype(), shape);
  FillElements(padding, output, 0, output.size());
  return output;
}

void WriteDiagonals(const Run& run, const Tensor& packed, const Band& band, Alignment alignment, Tensor& matrices) {
  band.ForEach(matrices.shape(), packed.shape().last(), alignment,
               [&](const Layout& in_matrices, const Layout& in_packed) {
                 CopyView(run, packed, in_packed, matrices, in_matrices);
               });
}

Kernel PrepareMatrixDiagPart(const Attrs& attrs) {
  return [alignment = Alignment(attrs)](KernelContext& c) {
    const Tensor& input = c.Input(0);
    RequireMinRank(input, "input", 2);
    const Band band(c, 1);
    Tensor& output = PaddedOutput(c, band.PackedShape(input.shape()), 2);
    band.ForEach(input.shape(), output.shape().last(), alignment,
                 [&](const Layout& in_matrices, const Layout& in_packed) {
                   CopyView(c.run(), input, in_matrices, output, in_packed);
                 });
  };
}

Kernel PrepareMatrixSetDiag(const Attrs& attrs) {
  return [alignment = Alignment(attrs)](KernelContext& c) {
    RequireMinRank(c.Input(0), "input", 2);
    const Band band(c, 2);
    RequireShape(c.Input(1), "diagonal", band.PackedShape(c.Input(0).shape()));
    WriteDiagonals(c.run(), c.Input(1), band, alignment, c.OutputCopyOf(0, 0));
  };
}

Kernel PrepareMatrixDiag(const Attrs& attrs) {
  return [alignment = Alignment(attrs)](KernelContext& c) {
    const Tensor& packed = c.Input(0);
    const Band band(c, 1);
    const int packed_axes = band.count() > 1 ? 2 : 1;
    RequireMinRank(packed, "diagonal", packed_axes);
    if (band.count() > 1 && packed.dim(packed.rank() - 2) != band.count()) {
      throw InvalidArgument("diagonal: expected {} diagonals, got shape {}", band.count(), packed.shape());
    }
    const int64_t min_rows = CheckedAdd(packed.shape().last(), std::max<int64_t>(-band.high, 0));
    const int64_t min_columns = CheckedAdd(packed.shape().last(), std::max<int64_t>(band.low, 0));
    int64_t rows = c.input_count() > 1 ? c.Index(2, "num_rows") : -1;
    int64_t columns = c.input_count() > 1 ? c.Index(3, "num_cols") : -1;
    if (rows == -1 && columns == -1) rows = columns = std::max(min_rows, min_columns);
    if (rows == -1) rows = min_rows;
    if (columns == -1) columns = min_columns;
    if (rows < min_rows || columns < min_columns || (rows != min_rows && columns != min_columns)) {
      throw InvalidArgument("diagonals of shape {} do not fit a matrix of {} by {}", packed.shape(), rows, columns);
    }
    Shape shape = packed.shape().Slice(0, packed.rank() - packed_axes);
    shape.Extend({rows, columns});
    WriteDiagonals(c.run(), packed, band, alignment, PaddedOutput(c, shape, 4));
  };
}

void ComputeMatrixBandPart(KernelContext& c) {
  const Tensor& input = c.Input(0);
  RequireMinRank(input, "input", 2);
  const int64_t rows = input.dim(input.rank() - 2), columns = input.shape().last();
  const int64_t lower = c.Index(1, "num_lower"), upper = c.Index(2, "num_upper");
  if (lower > rows || upper > columns) {
    throw InvalidArgument("a band of {} below and {} above is too wide for shape {}", lower, upper, input.shape());
  }
  Tensor& output = c.ZeroOutput(0, input.dtype(), input.shape());
  if (output.size() == 0) return;
  ParallelWrite(c.run(), output, output.size() / columns, columns, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t row = i % rows, first = lower < 0 ? 0 : std::max<int64_t>(row - lower, 0);
      const int64_t stop = upper < 0 ? columns : std::min(row + upper + 1, columns);
      if (first < stop) CopyElements(input, i * columns + first, output, i * columns + first, stop - first);
    }
  });
}

void DiagShape(ShapeContext& c) { c.Set(Joined(c.DimsOf(0), c.DimsOf(0))); }
void DiagPartShape(ShapeContext& c) { c.Set(Before(c.DimsOf(0), std::ssize(c.DimsOf(0)) / 2)); }
void MatrixDiagShape(ShapeContext& c) { c.Set(Inserting(c.DimsOf(0), -1, At(c.DimsOf(0), -1))); }

constexpr OpDef kOps[] = {
    {"Diag", "diagonal: T -> output: T", Plain<ComputeDiag>, kPure, DiagShape},
    {"DiagPart", "input: T -> diagonal: T", Plain<ComputeDiagPart>, kPure, DiagPartShape},
    {"MatrixDiag", "diagonal: T -> output: T", PrepareMatrixDiag, kPure, MatrixDiagShape},
    {"MatrixDiagV2", "diagonal: T, k: int32, num_rows: int32, num_cols: int32, padding_value: T -> output: T",
     PrepareMatrixDiag},
    {"MatrixDiagV3",
     "diagonal: T, k: int32, num_rows: int32, num_cols: int32, padding_value: T -> output: T; align = 'RIGHT_LEFT'",
     PrepareMatrixDiag},
    {"MatrixDiagPart", "input: T -> diagonal: T", PrepareMatrixDiagPart},
    {"MatrixDiagPartV2", "input: T, k: int32, padding_value: T -> diagonal: T", PrepareMatrixDiagPart},
    {"MatrixDiagPartV3", "input: T, k: int32, padding_value: T -> diagonal: T; align = 'RIGHT_LEFT'",
     PrepareMatrixDiagPart},
    {"MatrixSetDiag", "input: T, diagonal: T -> output: T", PrepareMatrixSetDiag, kPure, shapes::Like<0>},
    {"MatrixSetDiagV2", "input: T, diagonal: T, k: int32 -> output: T", PrepareMatrixSetDiag, kPure, shapes::Like<0>},
    {"MatrixSetDiagV3", "input: T, diagonal: T, k: int32 -> output: T; align = 'RIGHT_LEFT'", PrepareMatrixSetDiag,
     kPure, shapes::Like<0>},
    {"MatrixBandPart", "input: T, num_lower: Tindex, num_upper: Tindex -> band: T; Tindex = int64",
     Plain<ComputeMatrixBandPart>, kPure, shapes::Like<0>},
    // Their names until TensorFlow 0.11.
    {"BatchMatrixDiag", "diagonal: T -> output: T", PrepareMatrixDiag, kPure, MatrixDiagShape},
    {"BatchMatrixDiagPart", "input: T -> diagonal: T", PrepareMatrixDiagPart},
    {"BatchMatrixSetDiag", "input: T, diagonal: T -> output: T", PrepareMatrixSetDiag, kPure, shapes::Like<0>},
    {"BatchMatrixBandPart", "input: T, num_lower: int64, num_upper: int64 -> band: T", Plain<ComputeMatrixBandPart>,
     kPure, shapes::Like<0>},
};
const OpFamily kFamily("Arrays", kOps);

}  // namespace
}  // namespace plateau::core
