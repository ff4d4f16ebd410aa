#include "ops/array/joined_lookups.h"

#include <algorithm>
#include <cstring>

#include "ops/array/move.h"
#include "ops/op.h"
#include "resource/variable.h"

namespace plateau::core {
namespace {

// The rows of a large table are rarely in the cache, so they are asked for this many ahead.
constexpr int64_t kLookAhead = 16;

// What a part adds to each row of the output: `pieces` runs of `width` floats.
struct Source {
  const float* data;
  const int32_t* indices;  // Of the pieces in `data`, for all rows. Null if they are in order.
  int64_t width;
  int64_t pieces;
};

// Converts as a Cast to int32 or int64 would. Returns whether all are rows of the table.
template <class T>
bool ConvertIndices(std::span<const T> given, int64_t table_rows, int32_t* indices) {
  for (const T index : given) {
    if (!(index > -1 && static_cast<double>(index) < static_cast<double>(table_rows))) return false;
    *indices++ = static_cast<int32_t>(index);
  }
  return true;
}

bool ConvertIndices(const Tensor& given, int64_t table_rows, int32_t* indices) {
  if (given.dtype() == DType::kFloat32) return ConvertIndices(given.Values<float>(), table_rows, indices);
  if (given.dtype() == DType::kInt32) return ConvertIndices(given.Values<int32_t>(), table_rows, indices);
  return ConvertIndices(given.Values<int64_t>(), table_rows, indices);
}

void CopyPiece(const float* from, float* to, int64_t width) {
  constexpr int64_t kUnit = 8;
  if (width % kUnit != 0 || width > 8 * kUnit) {
    std::memcpy(to, from, width * sizeof(float));
  } else {
    for (int64_t i = 0; i < width; i += kUnit) std::memcpy(to + i, from + i, kUnit * sizeof(float));
  }
}

// The first two cache lines, after which the CPU sees by itself what comes.
void PrefetchRow(const float* row, int64_t width) {
  __builtin_prefetch(row);
  if (width > 16) __builtin_prefetch(row + 16);
}

// Writes rows [begin, end) of one part. `out` is where its first row goes.
void CopyPart(const Source source, int64_t begin, int64_t end, int64_t rows, float* out, int64_t out_step) {
  const int64_t width = source.width, count = rows * source.pieces;
  for (int64_t row = begin, piece = begin * source.pieces; row < end; ++row) {
    for (int64_t i = 0; i < source.pieces; ++i, ++piece) {
      if (source.indices != nullptr && piece + kLookAhead < count)
        PrefetchRow(source.data + source.indices[piece + kLookAhead] * width, width);
      const int64_t index = source.indices == nullptr ? piece : source.indices[piece];
      CopyPiece(source.data + index * width, out + row * out_step + i * width, width);
    }
  }
}

Kernel PrepareLookups(const Attrs&) { throw Internal("the kernel of joined lookups comes from the compiler"); }

constexpr OpDef kOps[] = {{"_Lookups", "inputs: T -> output: float32", PrepareLookups}};
const OpFamily kFamily("Arrays", kOps);

}  // namespace

// The parts of one call.
class JoinedLookups::Evaluation {
 public:
  Evaluation(const JoinedLookups& join, KernelContext& c)
      : join_(join),
        c_(c),
        sources_(c.Scratch<Source>(std::ssize(join.parts_))),
        lenders_(c.Scratch<Variable*>(std::ssize(join.parts_))) {}
  Evaluation(const Evaluation&) = delete;
  Evaluation& operator=(const Evaluation&) = delete;
  ~Evaluation() {
    for (Variable* lender : lenders_.first(loans_)) lender->EndLoan();
  }

  bool FindSources() {
    int64_t index_count = 0;
    int input = 0;
    for (const JoinedPart& part : join_.parts_) {
      if (part.kind != JoinedPart::Kind::kTensor) index_count += c_.Input(++input).size();
      ++input;
    }
    next_index_ = c_.Scratch<int32_t>(index_count).data();
    input = 0;
    for (size_t i = 0; i < sources_.size(); ++i) {
      const JoinedPart& part = join_.parts_[i];
      const Tensor& first = c_.Input(input++);
      if (part.kind == JoinedPart::Kind::kTensor) {
        if (!Admit(first.shape())) return false;
        sources_[i] = {first.Values<float>().data(), nullptr, first.size() / rows_, 1};
        continue;
      }
      const Tensor* table = part.kind == JoinedPart::Kind::kTable ? &first : TryBorrow(first.As<Variable>());
      if (table == nullptr || (table != &first && !Variable::IsBrief(*table, c_.Input(input).size()))) return false;
      if (!FindLookup(*table, c_.Input(input++), part.flattened_width, sources_[i])) return false;
    }
    return true;
  }

  void Compute() {
    const Shape shape =
        join_.stacks_ ? first_.WithAxisInserted(axis_, std::ssize(sources_)) : first_.WithDim(axis_, joined_size_);
    Tensor& output = c_.Output(0, DType::kFloat32, shape);
    const int64_t width = shape.size() / rows_;
    // A band of the output stays in the cache while each part fills its columns.
    const int64_t band = std::max<int64_t>(8192 / width, 16);
    ParallelWrite(c_.run(), output, rows_, width, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; row += band) {
        float* out = output.MutableValues<float>().data();
        for (const Source& source : sources_) {
          CopyPart(source, row, std::min(end, row + band), rows_, out, width);
          out += source.pieces * source.width;
        }
      }
    });
  }

 private:
  // Null during a write. Waiting for that with other loans in hand could close a circle.
  const Tensor* TryBorrow(Variable& variable) {
    const Tensor* value = variable.TryLend();
    if (value != nullptr) lenders_[loans_++] = &variable;
    return value;
  }

  bool FindLookup(const Tensor& table, const Tensor& indices, int64_t flattened_width, Source& source) {
    if (table.dtype() != DType::kFloat32 || table.rank() != 2 || table.dim(0) > INT32_MAX) return false;
    const int64_t count = indices.size(), width = table.dim(1);
    if (flattened_width == 0) {
      if (!Admit(indices.shape().WithAxisInserted(indices.rank(), width))) return false;
    } else {
      const int64_t size = CheckedMultiply(count, width);
      if (size % flattened_width != 0 || !Admit({size / flattened_width, flattened_width})) return false;
    }
    if (count % rows_ != 0 || !ConvertIndices(indices, table.dim(0), next_index_)) return false;
    source = {table.Values<float>().data(), std::exchange(next_index_, next_index_ + count), width, count / rows_};
    for (int64_t i = 0; i < std::min(count, kLookAhead); ++i)
      PrefetchRow(source.data + source.indices[i] * width, width);
    return true;
  }

  // Whether a part of this shape can join those before it.
  bool Admit(const Shape& shape) {
    if (shape.size() == 0) return false;
    if (rows_ == 0) {
      const int rank = shape.rank() + (join_.stacks_ ? 1 : 0);
      if (join_.axis_ < -rank || join_.axis_ >= rank) return false;
      axis_ = static_cast<int>(join_.axis_ < 0 ? join_.axis_ + rank : join_.axis_);
      first_ = shape;
      rows_ = shape.Product(0, axis_);
    }
    if (shape.rank() != first_.rank()) return false;
    for (int i = 0; i < shape.rank(); ++i) {
      if (shape.dims()[i] != first_.dims()[i] && (join_.stacks_ || i != axis_)) return false;
    }
    if (!join_.stacks_) joined_size_ = CheckedAdd(joined_size_, shape.dims()[axis_]);
    return true;
  }

  const JoinedLookups& join_;
  KernelContext& c_;
  const std::span<Source> sources_;
  const std::span<Variable*> lenders_;
  size_t loans_ = 0;
  int32_t* next_index_ = nullptr;
  Shape first_;
  int axis_ = 0;
  int64_t rows_ = 0;  // The product of the axes before the joined one.
  int64_t joined_size_ = 0;
};

bool JoinedLookups::TryCompute(KernelContext& c) const {
  Evaluation evaluation(*this, c);
  try {
    if (!evaluation.FindSources()) return false;
  } catch (const Error& error) {
    if (error.code() == Code::kResourceExhausted) throw;
    return false;  // Run alone, the op at fault reports it under its own name.
  }
  evaluation.Compute();
  return true;
}

}  // namespace plateau::core
