#include "ops/array/move.h"

#include <algorithm>
#include <cstring>

#include "base/arithmetic.h"
#include "tensor/copy.h"

namespace plateau::core {
namespace {

template <size_t kSize>
struct CopyExactly {
  void operator()(std::byte* to, const std::byte* from) const { std::memcpy(to, from, kSize); }
};

// Copies from kHalf to 2 * kHalf bytes, as two moves that may overlap.
template <size_t kHalf>
struct CopyEnds {
  void operator()(std::byte* to, const std::byte* from) const {
    std::memcpy(to, from, kHalf);
    std::memcpy(to + size - kHalf, from + size - kHalf, kHalf);
  }
  size_t size;
};

// Calls `loop` with a function that copies `size` bytes. For short rows, calling memcpy costs more than copying.
template <class Loop>
void WithCopier(size_t size, const Loop& loop) {
  if (size == 4) return loop(CopyExactly<4>());
  if (size == 8) return loop(CopyExactly<8>());
  if (size == 1) return loop(CopyExactly<1>());
  if (size < 4) return loop(CopyEnds<2>{size});
  if (size < 8) return loop(CopyEnds<4>{size});
  if (size <= 16) return loop(CopyEnds<8>{size});
  if (size <= 32) return loop(CopyEnds<16>{size});
  if (size <= 64) return loop(CopyEnds<32>{size});
  if (size <= 128) return loop(CopyEnds<64>{size});
  loop([size](std::byte* to, const std::byte* from) { CopyBytes(to, from, size); });
}

// Four elements of four bytes. Every CPU has such a vector, so this needs no dispatch.
using Quad = uint32_t __attribute__((vector_size(16)));

// Turns `columns` rows of `rows` four-byte elements into `rows` rows of `columns`. Both are multiples of four, and the
// steps between rows count bytes.
void TransposeQuads(const std::byte* from, int64_t from_step, std::byte* to, int64_t to_step, int64_t rows,
                    int64_t columns) {
  for (int64_t row = 0; row < rows; row += 4) {
    for (int64_t column = 0; column < columns; column += 4) {
      const auto load = [&](int64_t i) {
        Quad quad;
        std::memcpy(&quad, from + (column + i) * from_step + row * 4, sizeof(quad));
        return quad;
      };
      const auto store = [&](int64_t i, Quad quad) {
        std::memcpy(to + (row + i) * to_step + column * 4, &quad, sizeof(quad));
      };
      const Quad a = load(0), b = load(1), c = load(2), d = load(3);
      const Quad ab_low = __builtin_shufflevector(a, b, 0, 4, 1, 5),
                 ab_high = __builtin_shufflevector(a, b, 2, 6, 3, 7);
      const Quad cd_low = __builtin_shufflevector(c, d, 0, 4, 1, 5),
                 cd_high = __builtin_shufflevector(c, d, 2, 6, 3, 7);
      store(0, __builtin_shufflevector(ab_low, cd_low, 0, 1, 4, 5));
      store(1, __builtin_shufflevector(ab_low, cd_low, 2, 3, 6, 7));
      store(2, __builtin_shufflevector(ab_high, cd_high, 0, 1, 4, 5));
      store(3, __builtin_shufflevector(ab_high, cd_high, 2, 3, 6, 7));
    }
  }
}

// Repeats one four-byte element `count` times, which is at least four.
void RepeatQuads(const std::byte* from, std::byte* to, int64_t count) {
  uint32_t value = 0;
  std::memcpy(&value, from, sizeof(value));
  const Quad quad = {value, value, value, value};
  for (int64_t i = 0; i + 4 < count; i += 4) std::memcpy(to + i * 4, &quad, sizeof(quad));
  std::memcpy(to + (count - 4) * 4, &quad, sizeof(quad));
}

// Two views as nested loops, outermost first, around a copy of `width` consecutive elements.
struct CopyLoops {
  struct Loop {
    int64_t count;
    int64_t from_stride;
    int64_t to_stride;
  };

  CopyLoops(const Layout& source, const Layout& target) {
    for (int axis = 0; axis < source.rank(); ++axis) {
      const Loop loop{source[axis].count, source[axis].stride, target[axis].stride};
      if (loop.count == 1) continue;
      if (depth > 0 && loops[depth - 1].from_stride == loop.count * loop.from_stride &&
          loops[depth - 1].to_stride == loop.count * loop.to_stride) {
        loops[depth - 1] = {loops[depth - 1].count * loop.count, loop.from_stride, loop.to_stride};
      } else {
        loops[depth++] = loop;
      }
    }
    if (depth > 0 && loops[depth - 1].from_stride == 1 && loops[depth - 1].to_stride == 1) width = loops[--depth].count;
  }

  Loop TakeInnermost() { return depth > 0 ? loops[--depth] : Loop{1, 0, 0}; }
  // The loop that reads the nearest elements, so that a tile of a transposition uses whole cache lines.
  Loop TakeDensest() {
    for (int i = 0; i < depth; ++i) {
      if (loops[i].from_stride == width) std::swap(loops[i], loops[depth - 1]);
    }
    return TakeInnermost();
  }

  Loop loops[Layout::kMaxAxes];
  int depth = 0;
  int64_t width = 1;
};

// Runs two loops, from the positions `read` and `write`.
void CopyTile(const Tensor& from, int64_t read, Tensor& to, int64_t write, CopyLoops::Loop rows,
              CopyLoops::Loop columns, int64_t width) {
  if (ElementSize(to.dtype()) == 4 && rows.from_stride == 1 && columns.to_stride == 1 && width == 1 &&
      rows.count >= 4 && columns.count >= 4) {
    // What is left over after whole blocks is covered by one more, which overlaps them.
    const auto part = [&](int64_t row, int64_t row_count, int64_t column, int64_t column_count) {
      TransposeQuads(from.bytes() + (read + row + column * columns.from_stride) * 4, columns.from_stride * 4,
                     to.mutable_bytes() + (write + row * rows.to_stride + column) * 4, rows.to_stride * 4, row_count,
                     column_count);
    };
    const auto band = [&](int64_t row, int64_t row_count) {
      part(row, row_count, 0, columns.count / 4 * 4);
      if (columns.count % 4 != 0) part(row, row_count, columns.count - 4, 4);
    };
    band(0, rows.count / 4 * 4);
    if (rows.count % 4 != 0) band(rows.count - 4, 4);
    return;
  }
  for (int64_t row = 0; row < rows.count; ++row) {
    CopyRows(from, {read + row * rows.from_stride, columns.from_stride}, to,
             {write + row * rows.to_stride, columns.to_stride}, columns.count, width);
  }
}

}  // namespace

Layout Layout::Broadcast(const Shape& from, const Shape& to) {
  const Layout dense(from);
  const int added = to.rank() - from.rank();
  Layout layout;
  for (int axis = 0; axis < to.rank() && added >= 0; ++axis) {
    const bool repeats = axis < added || from[axis - added] == 1;
    if (!repeats && from[axis - added] != to[axis]) break;
    layout.Append({to[axis], repeats ? 0 : dense[axis - added].stride});
  }
  if (added < 0 || layout.rank() != to.rank()) throw InvalidArgument("cannot broadcast shape {} to {}", from, to);
  return layout;
}

Layout Layout::Packed() const {
  Layout packed;
  packed.rank_ = rank_;
  int64_t stride = 1;
  for (int axis = rank_ - 1; axis >= 0; --axis) {
    packed.axes_[axis] = {axes_[axis].count, stride};
    stride *= axes_[axis].count;
  }
  return packed;
}

bool Layout::IsContiguous() const {
  int64_t stride = 1;
  for (int axis = rank_ - 1; axis >= 0; --axis) {
    if (axes_[axis].count != 1 && axes_[axis].stride != stride) return false;
    stride *= axes_[axis].count;
  }
  return true;
}

void CopyView(const Run& run, const Tensor& from, const Layout& source, Tensor& to, const Layout& target) {
  for (int axis = 0; axis < source.rank(); ++axis) {
    if (source[axis].count == 0) return;
  }
  CopyLoops outer(source, target);
  const int64_t width = outer.width;
  CopyLoops::Loop inner = outer.TakeInnermost();
  if (outer.depth == 0 && inner.count * width <= (1 << 14)) {
    return CopyRows(from, {source.offset(), inner.from_stride}, to, {target.offset(), inner.to_stride}, inner.count,
                    width);
  }
  CopyLoops::Loop middle = outer.TakeDensest();

  // The work is cut into tiles of the two inner loops. A very short loop, such as over colours, goes outside.
  if (inner.count < 4 && middle.count > inner.count) std::swap(inner, middle);
  const int64_t middle_step = std::min<int64_t>(middle.count, 32);
  const int64_t inner_step = std::min(inner.count, std::max<int64_t>(4096 / middle_step / width, 8));
  const int64_t inner_tiles = DivideRoundingUp(inner.count, inner_step);
  const int64_t middle_tiles = DivideRoundingUp(middle.count, middle_step);
  int64_t tiles = inner_tiles * middle_tiles;
  for (int i = 0; i < outer.depth; ++i) tiles *= outer.loops[i].count;

  ParallelWrite(run, to, tiles, inner_step * middle_step * width, [&](int64_t begin, int64_t end) {
    for (int64_t tile = begin; tile < end; ++tile) {
      int64_t rest = tile;
      const auto next_digit = [&rest](int64_t base) { return std::exchange(rest, rest / base) % base; };
      const int64_t column = next_digit(inner_tiles) * inner_step, first_row = next_digit(middle_tiles) * middle_step;
      int64_t read = source.offset() + column * inner.from_stride, write = target.offset() + column * inner.to_stride;
      for (int i = outer.depth - 1; i >= 0; --i) {
        const int64_t place = next_digit(outer.loops[i].count);
        read += place * outer.loops[i].from_stride;
        write += place * outer.loops[i].to_stride;
      }
      CopyTile(from, read + first_row * middle.from_stride, to, write + first_row * middle.to_stride,
               {std::min(middle_step, middle.count - first_row), middle.from_stride, middle.to_stride},
               {std::min(inner_step, inner.count - column), inner.from_stride, inner.to_stride}, width);
    }
  });
}

void FillView(const Run& run, const Tensor& value, Tensor& to, const Layout& target) {
  Layout repeated;
  for (int axis = 0; axis < target.rank(); ++axis) repeated.Append({target[axis].count, 0});
  CopyView(run, value, repeated, to, target);
}

void OutputView(KernelContext& c, int output, int input, const Layout& view, const Shape& shape) {
  const Tensor& from = c.Input(input);
  if (shape.size() == 0) {
    c.Output(output, from.dtype(), shape);
  } else if (view.IsContiguous()) {
    c.SetOutput(output, c.TakeInput(input)).Narrow(view.offset(), shape);
  } else {
    CopyView(c.run(), from, view, c.Output(output, from.dtype(), shape), view.Packed());
  }
}

void CopyRows(const Tensor& from, Rows source, Tensor& to, Rows target, int64_t count, int64_t width) {
  if (width == 0 || count == 0) return;
  if (!IsPlain(to.dtype())) {
    for (int64_t i = 0; i < count; ++i) {
      CopyStringsOrHandles(from, source.first + i * source.stride, to, target.first + i * target.stride, width);
    }
    return;
  }
  const auto size = static_cast<int64_t>(ElementSize(to.dtype()));
  const std::byte* read = from.bytes() + source.first * size;
  std::byte* write = to.mutable_bytes() + target.first * size;
  if (width * size == 4 && source.stride == 0 && target.stride == width && count >= 4)
    return RepeatQuads(read, write, count);
  WithCopier(width * size, [=, read_step = source.stride * size, write_step = target.stride * size](auto copy) {
    for (int64_t i = 0; i < count; ++i) copy(write + i * write_step, read + i * read_step);
  });
}

void GatherRows(const Tensor& from, int64_t from_first, std::span<const int64_t> rows, int64_t width, Tensor& to,
                int64_t to_first) {
  const int64_t count = std::ssize(rows);
  if (width == 0 || count == 0) return;
  if (!IsPlain(to.dtype())) {
    for (int64_t i = 0; i < count; ++i) {
      if (rows[i] >= 0) CopyStringsOrHandles(from, from_first + rows[i] * width, to, to_first + i * width, width);
    }
    return;
  }
  const auto size = static_cast<int64_t>(ElementSize(to.dtype()));
  const std::byte* read = from.bytes() + from_first * size;
  std::byte* write = to.mutable_bytes() + to_first * size;
  // The rows of a large embedding table are rarely in the cache.
  constexpr int64_t kLookAhead = 16;
  const int64_t prefetched = width > 1 && from.byte_size() > (1 << 18) ? count - kLookAhead : 0;
  WithCopier(width * size, [=, row_bytes = width * size](auto copy) {
    int64_t i = 0;
    for (; i < prefetched; ++i) {
      __builtin_prefetch(read + std::max<int64_t>(rows[i + kLookAhead], 0) * row_bytes);
      if (rows[i] >= 0) copy(write + i * row_bytes, read + rows[i] * row_bytes);
    }
    for (; i < count; ++i) {
      if (rows[i] >= 0) copy(write + i * row_bytes, read + rows[i] * row_bytes);
    }
  });
}

void GatherRows(const Run& run, const Tensor& from, std::span<const int64_t> rows, int64_t width, Tensor& to) {
  ParallelWrite(run, to, std::ssize(rows), width, [&](int64_t begin, int64_t end) {
    GatherRows(from, 0, rows.subspan(begin, end - begin), width, to, begin * width);
  });
}

void ScatterRows(const Tensor& from, std::span<const int64_t> rows, int64_t width, Tensor& to) {
  const int64_t count = std::ssize(rows);
  if (width == 0 || count == 0) return;
  if (!IsPlain(to.dtype())) {
    for (const int64_t i : Paced(count)) {
      if (rows[i] >= 0) CopyStringsOrHandles(from, i * width, to, rows[i] * width, width);
    }
    return;
  }
  const size_t row_bytes = width * ElementSize(to.dtype());
  WithCopier(row_bytes, [=, read = from.bytes(), write = to.mutable_bytes()](auto copy) {
    Pace pace;
    for (int64_t i = 0; i < count; ++i, pace.Step(width)) {
      if (rows[i] >= 0) copy(write + rows[i] * row_bytes, read + i * row_bytes);
    }
  });
}

void ParallelWrite(const Run& run, const Tensor& to, int64_t count, int64_t width,
                   Callback<void(int64_t begin, int64_t end)> body) {
  constexpr int64_t kSmall = 1 << 14;
  if (count == 0 || width == 0) return;
  if (count * width <= kSmall) return body(0, count);
  if (IsPlain(to.dtype())) return run.ParallelFor(count, width, body);
  const int64_t step = DivideRoundingUp(kSmall, width);
  for (int64_t begin = 0; begin < count; begin += step) {
    CheckDeadline();
    body(begin, std::min(begin + step, count));
  }
}

Tensor ZeroScalar(DType dtype) {
  alignas(16) static constexpr std::byte kZeros[sizeof(String)] = {};
  static const Handle kNoObject;
  return Tensor::Borrow(dtype, {}, IsHandle(dtype) ? static_cast<const void*>(&kNoObject) : kZeros);
}

}  // namespace plateau::core
