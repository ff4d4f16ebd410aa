#include "ops/signal/fourier.h"

#include <algorithm>
#include <bit>
#include <numbers>
#include <span>
#include <utility>

#include "base/pace.h"
#include "ops/scratch_scope.h"

namespace plateau::core {
namespace {

// A stage costs its radix for each point, so a length with a larger prime factor is cheaper as a convolution.
constexpr int kLargestRadix = 31;

// One complex number of each line.
template <class T>
struct Point {
  using Lanes [[gnu::vector_size(16)]] = T;

  Point operator+(const Point& other) const { return {re + other.re, im + other.im}; }
  Point operator-(const Point& other) const { return {re - other.re, im - other.im}; }
  Point operator*(std::complex<T> w) const { return {re * w.real() - im * w.imag(), re * w.imag() + im * w.real()}; }
  Point Scaled(T factor) const { return {re * factor, im * factor}; }
  Point TimesMinusI() const { return {im, -re}; }
  Point Conjugate() const { return {re, -im}; }

  Lanes re;
  Lanes im;
};

// e^(-2 pi i k / n)
std::complex<double> UnitRoot(int64_t k, int64_t n) {
  return std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(n));
}

// The radix of the next stage, or 0 if there is none.
int NextRadix(int64_t length) {
  if (length % 4 == 0) return 4;
  for (int radix = 2; radix <= kLargestRadix; ++radix) {
    if (length % radix == 0) return radix;
  }
  return 0;
}

bool HasOnlySmallFactors(int64_t length) {
  while (const int radix = NextRadix(length)) length /= radix;
  return length == 1;
}

// Stockham's algorithm: each stage writes to the other buffer in sorted order, so nothing needs reordering at the end.
template <class T>
class MixedRadix {
 public:
  MixedRadix(KernelContext& c, int64_t length) : roots_(c.Scratch<std::complex<T>>(length)), length_(length) {
    // Most roots are the one before times a step. Starting afresh now and then keeps the error near one rounding.
    const std::complex<double> step = UnitRoot(1, length);
    std::complex<double> root;
    for (const int64_t k : Paced(length)) {
      root = k % 16 == 0 ? UnitRoot(k, length) : root * step;
      roots_[k] = std::complex<T>(root);
    }
  }

  int64_t length() const { return length_; }

  // Swaps the two pointers as needed, so that the result is at `data`.
  void Transform(Point<T>*& data, Point<T>*& spare) const {
    for (int64_t stride = 1; stride < length_; std::swap(data, spare)) {
      const int radix = NextRadix(length_ / stride);
      if (radix == 4) {
        StageOfFour(data, stride, spare);
      } else if (radix == 2) {
        StageOfTwo(data, stride, spare);
      } else {
        OddStage(radix, data, stride, spare);
      }
      stride *= radix;
    }
  }

 private:
  void StageOfTwo(const Point<T>* in, int64_t stride, Point<T>* out) const {
    const int64_t gap = length_ / 2;
    for (int64_t group = 0; group < gap; group += stride, out += stride) {
      CountWork(stride);
      for (int64_t i = 0; i < stride; ++i, ++in, ++out) {
        out[0] = in[0] + in[gap];
        out[stride] = (in[0] - in[gap]) * roots_[group];
      }
    }
  }

  void StageOfFour(const Point<T>* in, int64_t stride, Point<T>* out) const {
    const int64_t gap = length_ / 4;
    for (int64_t group = 0; group < gap; group += stride, out += 3 * stride) {
      CountWork(stride);
      const std::complex<T> w1 = roots_[group], w2 = roots_[2 * group], w3 = roots_[3 * group];
      for (int64_t i = 0; i < stride; ++i, ++in, ++out) {
        const Point<T> even_sum = in[0] + in[2 * gap], even_difference = in[0] - in[2 * gap];
        const Point<T> odd_sum = in[gap] + in[3 * gap], odd_difference = (in[gap] - in[3 * gap]).TimesMinusI();
        out[0] = even_sum + odd_sum;
        out[stride] = (even_difference + odd_difference) * w1;
        out[2 * stride] = (even_sum - odd_sum) * w2;
        out[3 * stride] = (even_difference - odd_difference) * w3;
      }
    }
  }

  // Inputs j and radix - j meet conjugate roots, and so do outputs k and radix - k, which saves most of the products.
  void OddStage(int radix, const Point<T>* in, int64_t stride, Point<T>* out) const {
    const int64_t gap = length_ / radix;
    Point<T> sums[kLargestRadix / 2 + 1], differences[kLargestRadix / 2 + 1];
    for (int64_t group = 0; group < gap; group += stride, out += (radix - 1) * stride) {
      CountWork(stride);
      for (int64_t i = 0; i < stride; ++i, ++in, ++out) {
        out[0] = in[0];
        for (int j = 1; 2 * j < radix; ++j) {
          sums[j] = in[j * gap] + in[(radix - j) * gap];
          differences[j] = (in[j * gap] - in[(radix - j) * gap]).TimesMinusI();
          out[0] = out[0] + sums[j];
        }
        for (int k = 1; 2 * k < radix; ++k) {
          Point<T> cosines = in[0], sines{};
          for (int j = 1, turn = k; 2 * j < radix; ++j, turn += turn + k < radix ? k : k - radix) {
            cosines = cosines + sums[j].Scaled(roots_[turn * gap].real());
            sines = sines + differences[j].Scaled(roots_[turn * gap].imag());
          }
          out[k * stride] = (cosines - sines) * roots_[k * group];
          out[(radix - k) * stride] = (cosines + sines) * roots_[(radix - k) * group];
        }
      }
    }
  }

  std::span<std::complex<T>> roots_;
  int64_t length_;
};

// A transform of any length. One with a large prime factor becomes a convolution with a chirp (Bluestein's algorithm).
template <class T>
class Plan {
 public:
  Plan(KernelContext& c, int64_t length)
      : stages_(c, HasOnlySmallFactors(length) ? length : std::bit_ceil<uint64_t>(2 * length - 1)) {
    if (buffer_size() != length) MakeChirp(c, length);
  }

  int64_t buffer_size() const { return stages_.length(); }

  // `data` is zero beyond the line's length. Returns whichever buffer holds the result.
  Point<T>* Transform(Point<T>* data, Point<T>* spare) const {
    for (const size_t i : Paced(chirp_.size())) data[i] = data[i] * chirp_[i];
    stages_.Transform(data, spare);
    if (chirp_.empty()) return data;
    for (const int64_t i : Paced(buffer_size())) data[i] = (data[i] * response_[i]).Conjugate();
    stages_.Transform(data, spare);
    for (const size_t i : Paced(chirp_.size())) data[i] = data[i].Conjugate() * chirp_[i];
    return data;
  }

 private:
  void MakeChirp(KernelContext& c, int64_t length) {
    const int64_t size = buffer_size();
    chirp_ = c.Scratch<std::complex<T>>(length);
    response_ = c.Scratch<std::complex<T>>(size);
    const ScratchScope scope(c.run().workspace);
    Point<T>*data = c.Scratch<Point<T>>(2 * size).data(), *spare = data + size;
    PacedFillN(data, size, Point<T>{});
    for (int64_t i = 0, square = 0; i < length; square = (square + 2 * i + 1) % (2 * length), ++i) {
      CountWork();
      chirp_[i] = std::complex<T>(UnitRoot(square, 2 * length));
      data[i].re[0] = chirp_[i].real();
      data[i].im[0] = -chirp_[i].imag();
      data[(size - i) % size] = data[i];
    }
    stages_.Transform(data, spare);
    for (const int64_t i : Paced(size))
      response_[i] = std::complex<T>(data[i].re[0], data[i].im[0]) / static_cast<T>(size);
  }

  MixedRadix<T> stages_;
  std::span<std::complex<T>> chirp_;
  std::span<std::complex<T>> response_;  // The transform of the chirp's conjugate, over its length.
};

}  // namespace

template <class T>
void TransformLines(KernelContext& c, int64_t count, int64_t length, VisitLine<T> load, VisitLine<T> store) {
  constexpr int kLanes = kFourierLanes<T>;
  const ScratchScope scope(c.run().workspace);
  const Plan<T> plan(c, length);
  const int64_t size = plan.buffer_size(), groups = DivideRoundingUp(count, kLanes);
  Point<T>* buffers = c.Scratch<Point<T>>(2 * size * (groups == 1 ? 1 : c.run().threads)).data();

  const int64_t cost = 16 * size * std::bit_width<uint64_t>(size);
  c.run().ParallelForWorkers(groups, cost, [&](int worker, int64_t begin, int64_t end) {
    Point<T>* data = buffers + (groups == 1 ? 0 : 2 * size * worker);
    for (int64_t first = begin * kLanes; first < end * kLanes; first += kLanes) {
      const auto each_line = [&](VisitLine<T> visit, Point<T>* points) {
        for (int lane = 0; lane < kLanes && first + lane < count; ++lane) {
          visit(first + lane, FourierLine<T>(reinterpret_cast<T*>(points) + lane));
        }
      };
      PacedFillN(data, size, Point<T>{});
      each_line(load, data);
      each_line(store, plan.Transform(data, data + size));
    }
  });
}

template void TransformLines<float>(KernelContext&, int64_t, int64_t, VisitLine<float>, VisitLine<float>);
template void TransformLines<double>(KernelContext&, int64_t, int64_t, VisitLine<double>, VisitLine<double>);

}  // namespace plateau::core
