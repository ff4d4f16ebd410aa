// Fourier transforms over the last one, two or three axes, taken one axis at a time.
#include "base/complex.h"
#include "ops/op.h"
#include "ops/shape_rules.h"
#include "ops/signal/fourier.h"

namespace plateau::core {
namespace {

enum class Direction { kForward, kInverse };

// The spectrum of a real signal is symmetric, so only this much of it is kept.
int64_t HalfSpectrum(int64_t length) { return length == 0 ? 0 : length / 2 + 1; }

// Transforms the first `length` elements along `axis`, and keeps as many as `to` has room for. The two tensors differ
// only in that dimension, and may be one. A real result is made from half a spectrum.
template <class T, class From, class To>
void TransformAxis(KernelContext& c, Direction direction, int axis, int64_t length, const Tensor& from, Tensor& to) {
  const From* in = from.Values<From>().data();
  To* out = to.MutableValues<To>().data();
  const int64_t step = from.shape().Product(axis + 1, from.rank()), from_dim = from.dim(axis), to_dim = to.dim(axis);
  // The inverse is the conjugate of the transform of the conjugate.
  const T sign = direction == Direction::kForward ? 1 : -1;
  const T scale = direction == Direction::kForward ? 1 : 1 / static_cast<T>(length);

  const auto load = [&](int64_t index, FourierLine<T> line) {
    const From* values = in + index / step * from_dim * step + index % step;
    const int64_t given = kIsComplex<To> ? length : HalfSpectrum(length);
    for (const int64_t i : Paced(given)) line.Set(i, {std::real(values[i * step]), sign * std::imag(values[i * step])});
    for (const int64_t i : Paced(given, length)) line.Set(i, std::conj(line.Get(length - i)));
  };
  const auto store = [&](int64_t index, FourierLine<T> line) {
    To* values = out + index / step * to_dim * step + index % step;
    for (const int64_t i : Paced(to_dim)) {
      if constexpr (kIsComplex<To>) {
        values[i * step] = {line.Get(i).real() * scale, line.Get(i).imag() * sign * scale};
      } else {
        values[i * step] = line.Get(i).real() * scale;
      }
    }
  };
  TransformLines<T>(c, to.size() / to_dim, length, load, store);
}

// The first of the axes that are transformed.
int FirstAxis(const Tensor& input, int axes) {
  if (input.rank() < axes) throw InvalidArgument("input: expected rank {} or more, got {}", axes, input.shape());
  return input.rank() - axes;
}

template <class T>
void ComplexTransform(KernelContext& c, int axes, Direction direction) {
  using Complex = std::complex<T>;
  const Tensor& input = c.Input(0);
  const int first = FirstAxis(input, axes);
  Tensor& output = c.Output(0, input.dtype(), input.shape());
  if (output.size() == 0) return;
  for (int axis = first; axis < input.rank(); ++axis) {
    TransformAxis<T, Complex, Complex>(c, direction, axis, input.dim(axis), axis == first ? input : output, output);
  }
}

// The shape of the real signal: the input's, with `fft_length` for its last axes. The input is cropped, never padded.
Shape SignalShape(const KernelContext& c, int axes, Direction direction) {
  const Tensor& input = c.Input(0);
  const int first = FirstAxis(input, axes);
  const std::span<const int32_t> lengths = c.Input(1, "fft_length", 1).Values<int32_t>();
  if (std::ssize(lengths) != axes)
    throw InvalidArgument("fft_length: expected {} elements, got {}", axes, lengths.size());
  Shape shape = input.shape().Slice(0, first);
  for (int i = 0; i < axes; ++i) {
    shape.Append(lengths[i]);
    const int64_t needed = direction == Direction::kInverse && i == axes - 1 ? lengths[i] / 2 + 1 : lengths[i];
    if (input.dim(first + i) != 0 && input.dim(first + i) < needed) {
      throw InvalidArgument("input: expected at least {} elements on axis {}, got {}", needed, first + i,
                            input.shape());
    }
  }
  return shape;
}

template <class T>
void RealTransform(KernelContext& c, int axes, Direction direction) {
  using Complex = std::complex<T>;
  const Shape signal = SignalShape(c, axes, direction);
  const bool forward = direction == Direction::kForward;
  const Shape shape = forward ? signal.WithLastDim(HalfSpectrum(signal.last())) : signal;
  const DType dtype = forward ? kDTypeOf<Complex> : kDTypeOf<T>;
  if (c.Input(0).size() == 0 || shape.size() == 0) {
    c.ZeroOutput(0, dtype, shape);
    return;
  }

  // The real axis, which is the last, is the first to be transformed and the last to be restored.
  const int last = signal.rank() - 1;
  Tensor current = c.Input(0);
  for (int i = 0; i < axes; ++i) {
    const int axis = forward ? last - i : last - (axes - 1 - i);
    Tensor next = c.Temporary(axis == last ? dtype : kDTypeOf<Complex>, current.shape().WithDim(axis, shape[axis]));
    const auto transform = axis != last ? TransformAxis<T, Complex, Complex>
                           : forward    ? TransformAxis<T, T, Complex>
                                        : TransformAxis<T, Complex, T>;
    transform(c, direction, axis, signal[axis], current, next);
    current.Recycle(c.run().workspace);
    current = std::move(next);
  }
  c.SetOutput(0, std::move(current));
}

Kernel PrepareTransform(const Attrs& attrs, int axes, Direction direction) {
  const DType complex = attrs.Type("Tcomplex");
  if (!IsComplex(complex)) ThrowUnsupportedDType(complex);
  const bool narrow = complex == DType::kComplex64;
  auto transform = narrow ? ComplexTransform<float> : ComplexTransform<double>;
  if (attrs.Has("Treal")) {
    if (attrs.Type("Treal") != (narrow ? DType::kFloat32 : DType::kFloat64)) {
      throw InvalidArgument("Treal: expected the parts of {}, got {}", complex, attrs.Type("Treal"));
    }
    transform = narrow ? RealTransform<float> : RealTransform<double>;
  }
  return [=](KernelContext& c) { transform(c, axes, direction); };
}

template <int kAxes>
Kernel PrepareForward(const Attrs& attrs) {
  return PrepareTransform(attrs, kAxes, Direction::kForward);
}

template <int kAxes>
Kernel PrepareInverse(const Attrs& attrs) {
  return PrepareTransform(attrs, kAxes, Direction::kInverse);
}

constexpr OpDef kOps[] = {
    {"FFT", "input: Tcomplex -> output: Tcomplex; Tcomplex = complex64", PrepareForward<1>, kPure, shapes::Like<0>},
    {"FFT2D", "input: Tcomplex -> output: Tcomplex; Tcomplex = complex64", PrepareForward<2>, kPure, shapes::Like<0>},
    {"FFT3D", "input: Tcomplex -> output: Tcomplex; Tcomplex = complex64", PrepareForward<3>, kPure, shapes::Like<0>},
    {"IFFT", "input: Tcomplex -> output: Tcomplex; Tcomplex = complex64", PrepareInverse<1>, kPure, shapes::Like<0>},
    {"IFFT2D", "input: Tcomplex -> output: Tcomplex; Tcomplex = complex64", PrepareInverse<2>, kPure, shapes::Like<0>},
    {"IFFT3D", "input: Tcomplex -> output: Tcomplex; Tcomplex = complex64", PrepareInverse<3>, kPure, shapes::Like<0>},
    {"RFFT", "input: Treal, fft_length: int32 -> output: Tcomplex; Treal = float32, Tcomplex = complex64",
     PrepareForward<1>, kPure, shapes::OfRankOf<0>},
    {"RFFT2D", "input: Treal, fft_length: int32 -> output: Tcomplex; Treal = float32, Tcomplex = complex64",
     PrepareForward<2>, kPure, shapes::OfRankOf<0>},
    {"RFFT3D", "input: Treal, fft_length: int32 -> output: Tcomplex; Treal = float32, Tcomplex = complex64",
     PrepareForward<3>, kPure, shapes::OfRankOf<0>},
    {"IRFFT", "input: Tcomplex, fft_length: int32 -> output: Treal; Treal = float32, Tcomplex = complex64",
     PrepareInverse<1>, kPure, shapes::OfRankOf<0>},
    {"IRFFT2D", "input: Tcomplex, fft_length: int32 -> output: Treal; Treal = float32, Tcomplex = complex64",
     PrepareInverse<2>, kPure, shapes::OfRankOf<0>},
    {"IRFFT3D", "input: Tcomplex, fft_length: int32 -> output: Treal; Treal = float32, Tcomplex = complex64",
     PrepareInverse<3>, kPure, shapes::OfRankOf<0>},
};
const OpFamily kFamily("Signals", kOps);

}  // namespace
}  // namespace plateau::core
