#include "simd/gemm.h"

#include <algorithm>

#include "simd/depthwise.h"
#include "simd/gemm_int8.h"
#include "simd/gemm_sparse.h"
#include "simd/window.h"
#include "tests/simd/each_target.h"

namespace plateau::core::simd {
namespace {

constexpr float kUntouched = 12345;

template <class T>
Matrix<T> View(const std::vector<T>& values, int64_t rows, int64_t columns, bool transposed) {
  return transposed ? Matrix<T>::Dense(values.data(), columns, rows).Transposed()
                    : Matrix<T>::Dense(values.data(), rows, columns);
}

float Finish(const Epilogue& epilogue, float sum, int64_t offset, int64_t column) {
  if (epilogue.scale != nullptr) sum *= epilogue.scale[column];
  if (epilogue.bias != nullptr) sum += epilogue.bias[column];
  if (epilogue.residual != nullptr) sum += epilogue.residual[offset];
  Map(epilogue.activation, &sum, &sum, 1, epilogue.alpha);
  return sum;
}

template <class T>
std::vector<T> PlainProduct(const Matrix<T>& a, const Matrix<T>& b, int64_t out_step, const Epilogue& epilogue = {}) {
  std::vector<T> out(a.rows * out_step, kUntouched);
  for (int64_t row = 0; row < a.rows; ++row) {
    for (int64_t column = 0; column < b.columns; ++column) {
      float sum = 0;
      for (int64_t k = 0; k < a.columns; ++k) sum += static_cast<float>(a(row, k) * b(k, column));
      out[row * out_step + column] = Finish(epilogue, sum, row * out_step + column, column);
    }
  }
  return out;
}

// Packed, and in place where it can be. The rows of the output have gaps between them that must stay as they are.
void CheckProduct(int64_t rows, int64_t depth, int64_t width, bool transposed_a, bool transposed_b, Unary activation) {
  SCOPED_TRACE(testing::Message() << rows << " x " << depth << " x " << width << " " << transposed_a << transposed_b);
  const int64_t out_step = width + 1;
  const std::vector<float> x = SmallIntegers(rows * depth, 1), w = SmallIntegers(depth * width, 2);
  const std::vector<float> scale = SmallIntegers(width, 3), bias = SmallIntegers(width, 4),
                           residual = SmallIntegers(rows * out_step, 5);
  const Epilogue epilogue = activation == Unary::kIdentity
                                ? Epilogue()
                                : Epilogue{scale.data(), bias.data(), residual.data(), activation, 0.5f};
  const Matrix<float> a = View(x, rows, depth, transposed_a), b = View(w, depth, width, transposed_b);
  const std::vector<float> want = PlainProduct(a, b, out_step, epilogue);
  OnEachTarget([&] {
    std::vector<float> packed(depth * PackedWidth(width), kNan);
    std::vector<Panels> forms = {depth > 0 ? Pack(b, packed.data()) : Panels::Packed(nullptr, 0, width)};
    if (depth > 0 && Panels::CanReadInPlace(b)) forms.push_back(Panels::InPlace(b));
    for (const Panels& panels : forms) {
      std::vector<float> out(want.size(), kUntouched);
      Multiply(a, panels, out.data(), out_step, epilogue);
      ASSERT_EQ(out, want);
    }
  });
}

TEST(Multiply, CoversEveryShapeOfTile) {
  for (const int64_t rows : {1, 2, 3, 4, 5, 6, 7, 8, 13}) {
    for (const int64_t width : {1, 3, 4, 5, 16, 23, 24, 32, 41, 64, 79, 136})
      CheckProduct(rows, 19, width, false, false, Unary::kLeakyRelu);
  }
}

TEST(Multiply, TakesTransposesAndAnyDepth) {
  for (const int64_t depth : {0, 1, 4, 18, 70}) {
    for (const int64_t width : {1, 2, 16, 22}) {
      for (int flags = 0; flags < 4; ++flags)
        CheckProduct(5, depth, width, flags / 2 == 1, flags % 2 == 1, Unary::kRelu6);
    }
  }
}

TEST(Multiply, AppliesTheEpilogueOnceAcrossBlocks) {
  CheckProduct(7, 1100, 70, false, false, Unary::kRelu);
  CheckProduct(200, 600, 18, false, true, Unary::kLeakyRelu);
  CheckProduct(300, 300, 16, true, false, Unary::kIdentity);
}

// The first `sparse_rows` keep one element in `spacing`.
void CheckSparseProduct(int64_t rows, int64_t sparse_rows, int64_t depth, int64_t width, int64_t spacing) {
  SCOPED_TRACE(testing::Message() << rows << " x " << depth << " x " << width);
  std::vector<float> x = SmallIntegers(rows * depth, 1), packed(depth * PackedWidth(width));
  for (int64_t i = 0; i < sparse_rows * depth; ++i) x[i] *= static_cast<float>(i % spacing == 0);
  const std::vector<float> w = SmallIntegers(depth * width, 2), extra = SmallIntegers(rows * (width + 1), 3);
  const Epilogue epilogue{w.data(), extra.data(), extra.data(), Unary::kLeakyRelu, 0.5f};
  const Matrix<float> a = View(x, rows, depth, false), b = View(w, depth, width, false);
  const std::vector<float> want = PlainProduct(a, b, width + 1, epilogue);
  OnEachTarget([&] {
    Panels panels = Pack(b, packed.data());
    std::vector<float> out(want.size(), kUntouched);
    EXPECT_EQ(MultiplySparseRows(a, panels, out.data(), width + 1, epilogue), 0);
    panels.is_finite = true;
    EXPECT_GT(MultiplySparseRows(a, panels, out.data(), width + 1, epilogue), 0);
    std::ranges::fill(out, kUntouched);
    Multiply(a, panels, out.data(), width + 1, epilogue);
    EXPECT_EQ(out, want);
  });
}

TEST(Multiply, SkipsZerosOnlyIfTheWeightsAreFinite) {
  for (const int64_t width : {64, 77, 96, 130, 200}) {
    for (const int64_t rows : {1, 3, 20}) CheckSparseProduct(rows, rows, 150, width, rows == 20 ? 5 : 11);
  }
  CheckSparseProduct(150, 70, 70, 128, 5);
  CheckSparseProduct(9, 9, 20'001, 48, 97);
}

TEST(Multiply, GivesARowTheSameBitsOnEveryPath) {
  constexpr int64_t kRows = 20, kDepth = 1100, kWidth = 100;
  std::vector<float> x(kRows * kDepth), w(kDepth * kWidth), packed(kDepth * PackedWidth(kWidth));
  for (size_t i = 0; i < x.size(); ++i) x[i] = i % 5 == 0 ? std::sin(static_cast<float>(i % kDepth)) : 0;
  for (size_t i = 0; i < w.size(); ++i) w[i] = std::cos(static_cast<float>(i));
  OnEachTarget([&] {
    Panels panels = Pack(View(w, kDepth, kWidth, false), packed.data());
    std::vector<float> want;
    for (const int64_t rows : {int64_t{1}, int64_t{3}, kRows}) {
      for (const bool skips_zeros : {false, true}) {
        panels.is_finite = skips_zeros;
        std::vector<float> out(rows * kWidth);
        Multiply(View(x, rows, kDepth, false), panels, out.data(), kWidth, {.scale = w.data(), .bias = w.data()});
        if (want.empty()) want = out;
        EXPECT_EQ(std::vector(out.end() - kWidth, out.end()), want);
      }
    }
  });
}

TEST(Multiply, ReadsPatchesWhereTheyLie) {
  const std::vector<float> image = SmallIntegers(4000, 1);
  const std::vector<int64_t> rows = {0, 900, 3, 3, 77, 1500, 20, 1}, stretches = {0, 1000, 5};
  for (const auto& [stretch, width] : {std::pair<int64_t, int64_t>{1, 20}, {9, 3}, {200, 16}, {700, 37}}) {
    std::vector<float> gathered, packed(3 * stretch * PackedWidth(width));
    for (const int64_t row : rows) {
      for (const int64_t at : stretches) gathered.insert(gathered.end(), &image[row + at], &image[row + at + stretch]);
    }
    const std::vector<float> w = SmallIntegers(3 * stretch * width, 2);
    const Matrix<float> b = View(w, 3 * stretch, width, false);
    const Epilogue epilogue{.bias = image.data(), .activation = Unary::kRelu};
    OnEachTarget([&] {
      std::vector<float> out(rows.size() * width);
      Multiply(Patches{image.data(), rows, stretches, b.rows / 3}, Pack(b, packed.data()), out.data(), b.columns,
               epilogue);
      EXPECT_EQ(out, PlainProduct(View(gathered, std::ssize(rows), b.rows, false), b, b.columns, epilogue));
    });
  }
}

TEST(Multiply, TakesBytes) {
  for (const auto& [rows, depth, width] : {std::array<int64_t, 3>{1, 1, 1}, {7, 33, 64}, {70, 259, 83}}) {
    std::vector<int8_t> values(depth * std::max(rows, width));
    std::ranges::generate(values, [random = std::minstd_rand(1)]() mutable { return static_cast<int8_t>(random()); });
    values[0] = -128;
    const Matrix<int8_t> a = View(values, rows, depth, false), b = View(values, depth, width, false);
    std::vector<int32_t> want(rows * (width + 1), 5);
    for (int64_t i = 0; i < rows * width; ++i) {
      int32_t& sum = want[i + i / width] = 0;
      for (int64_t k = 0; k < depth; ++k) sum += a(i / width, k) * b(k, i % width);
    }
    OnEachTarget([&] {
      std::vector<int32_t> out(want.size(), 5);
      Multiply(a, b, out.data(), b.columns + 1);
      EXPECT_EQ(out, want);
    });
  }
}

TEST(Multiply, ReluKeepsNan) {
  OnEachTarget([] {
    for (const int64_t width : {1, 16}) {
      const std::vector<float> w(width, 1);
      std::vector<float> out(width);
      Multiply(Matrix<float>::Dense(&kNan, 1, 1), Panels::InPlace(View(w, 1, width, false)), out.data(), width,
               {.activation = Unary::kRelu});
      EXPECT_TRUE(std::isnan(out.back()));
    }
  });
}

TEST(Multiply, TakesDoubles) {
  for (const int64_t width : kLengths) {
    const std::vector<float> floats = SmallIntegers(7 * std::max<int64_t>(width, 6), 1);
    const std::vector<double> values(floats.begin(), floats.end());
    const Matrix<double> a = View(values, 6, 7, width % 2 == 0), b = View(values, 7, width, false);
    OnEachTarget([&] {
      std::vector<double> out(6 * (width + 1), kUntouched);
      Multiply(a, b, out.data(), width + 1);
      EXPECT_EQ(out, PlainProduct(a, b, width + 1));
    });
  }
}

void CheckDepthwiseLine(int64_t window, int64_t stride, int64_t pad, int64_t input_pixels, int64_t channels) {
  const int64_t pixels = (input_pixels + 2 * pad - window) / stride + 1, size = pixels * channels;
  const std::vector<float> lines[] = {SmallIntegers(input_pixels * channels, 1),
                                      SmallIntegers(input_pixels * channels, 2)};
  const std::vector<float> filter = SmallIntegers(2 * window * channels, 3), extra = SmallIntegers(size, 4);
  const Epilogue epilogue{filter.data(), extra.data(), extra.data(), Unary::kLeakyRelu, 0.5f};
  const float* const inputs[] = {lines[0].data(), lines[1].data()};
  std::vector<float> out(size);
  ConvolveDepthwise({inputs, filter.data(), window, stride, pad, input_pixels, pixels, channels, out.data()}, epilogue);
  for (int64_t i = 0; i < size; ++i) {
    const int64_t channel = i % channels;
    float sum = 0;
    for (int64_t tap = 0; tap < 2 * window; ++tap) {
      const int64_t x = i / channels * stride - pad + tap % window;
      if (x >= 0 && x < input_pixels)
        sum += lines[tap / window][x * channels + channel] * filter[tap * channels + channel];
    }
    ASSERT_EQ(out[i], Finish(epilogue, sum, i, channel)) << window << " wide, stride " << stride << ", pad " << pad;
  }
}

TEST(DepthwiseLine, AgreesWithPlainLoops) {
  OnEachTarget([] {
    for (const auto& [window, stride] : {std::pair{3, 1}, {3, 2}, {5, 1}, {5, 2}, {7, 1}}) {
      for (const int pad : {0, window / 2, window + 1}) {
        for (const int input_pixels : {7, 14, 45}) {
          for (const int channels : {1, 16, 37}) CheckDepthwiseLine(window, stride, pad, input_pixels, channels);
        }
      }
    }
  });
}

TEST(WindowRun, AgreesWithPlainLoops) {
  constexpr int64_t kPixels = 9;
  OnEachTarget([] {
    for (const int64_t channels : kLengths) {
      const int64_t size = kPixels * channels;
      const std::vector<float> x = SmallIntegers(2 * size, 1), filter = SmallIntegers(2 * channels, 2),
                               extra = SmallIntegers(size, 3);
      const Epilogue epilogue{filter.data(), extra.data(), extra.data(), Unary::kLeakyRelu, 0.5f};
      const Tap taps[] = {{0, channels}, {channels, 0}};
      std::vector<float> convolved(size), largest(size), mean(size);
      ConvolveDepthwise({x.data(), taps, 2 * channels, kPixels, channels, convolved.data()}, filter.data(), epilogue);
      PoolMax({x.data(), taps, 2 * channels, kPixels, channels, largest.data()});
      PoolAverage({x.data(), taps, 2 * channels, kPixels, channels, mean.data()});
      for (int64_t i = 0; i < size; ++i) {
        const int64_t channel = i % channels;
        const float first = x[2 * i - channel], second = x[2 * i - channel + channels];
        ASSERT_EQ(convolved[i],
                  Finish(epilogue, first * filter[channels + channel] + second * filter[channel], i, channel));
        ASSERT_EQ(largest[i], std::max(first, second));
        ASSERT_EQ(mean[i], (first + second) / 2);
      }
    }
  });
}

}  // namespace
}  // namespace plateau::core::simd
