// Spectrograms and mel-frequency cepstral coefficients, in float64 as TensorFlow computes them.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "ops/op.h"
#include "ops/shape_rules.h"
#include "ops/signal/fourier.h"

namespace plateau::core {
namespace {

int64_t SizeAttr(const Attrs& attrs, std::string_view name, int64_t lowest) {
  const int64_t size = attrs.IntAtLeast(name, lowest);
  if (size > INT32_MAX) throw InvalidArgument("{}: {} is too large", name, size);
  return size;
}

Kernel PrepareAudioSpectrogram(const Attrs& attrs) {
  const int64_t width = SizeAttr(attrs, "window_size", 2), stride = SizeAttr(attrs, "stride", 1);
  return [width, stride, squared = attrs.Bool("magnitude_squared")](KernelContext& c) {
    const Tensor& audio = c.Input(0, "input", 2);
    const int64_t samples = audio.dim(0), channels = audio.dim(1);
    const int64_t frames = samples < width ? 0 : 1 + (samples - width) / stride;
    const int64_t length = std::bit_ceil<uint64_t>(width), bins = length / 2 + 1;
    const std::span<float> out = c.Output<float>(0, {channels, frames, bins});
    if (out.empty()) return;

    const std::span<double> hann = c.Scratch<double>(width);
    for (const int64_t i : Paced(width)) {
      hann[i] = 0.5 - 0.5 * std::cos(2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(width));
    }
    const auto load = [&](int64_t index, FourierLine<double> line) {
      const float* first = &audio.Values<float>()[index % frames * stride * channels + index / frames];
      for (const int64_t i : Paced(width)) line.Set(i, hann[i] * first[i * channels]);
    };
    const auto store = [&](int64_t index, FourierLine<double> line) {
      for (const int64_t i : Paced(bins)) {
        const auto power = static_cast<float>(std::norm(line.Get(i)));
        out[index * bins + i] = squared ? power : std::sqrt(power);
      }
    };
    TransformLines<double>(c, channels * frames, length, load, store);
  };
}

double Mel(double hertz) { return 1127 * std::log1p(hertz / 700); }

struct MfccOptions {
  double lowest_hertz;
  double highest_hertz;
  int64_t bands;
  int64_t coefficients;
};

// Triangular filters, evenly spaced in mels. A bin of the spectrum is shared between the two that peak either side of
// it.
class MelFilters {
 public:
  MelFilters(KernelContext& c, const MfccOptions& options, int64_t bins, int64_t sample_rate) : bands_(options.bands) {
    const double hertz_per_bin = 0.5 * static_cast<double>(sample_rate) / static_cast<double>(bins - 1);
    const double first = std::floor(1.5 + options.lowest_hertz / hertz_per_bin);
    const double last = std::floor(options.highest_hertz / hertz_per_bin);
    fits_ = last < static_cast<double>(bins);
    if (!fits_ || first > last) return;

    first_bin_ = static_cast<int64_t>(first);
    shares_ = c.Scratch<Share>(static_cast<int64_t>(last) - first_bin_ + 1);
    const double lowest = Mel(options.lowest_hertz), peaks = static_cast<double>(bands_);
    const double spacing = (Mel(options.highest_hertz) - lowest) / (peaks + 1);
    for (const int64_t i : Paced(std::ssize(shares_))) {
      const double position = (Mel(static_cast<double>(first_bin_ + i) * hertz_per_bin) - lowest) / spacing;
      const int64_t upper_band = std::clamp<int64_t>(Truncate<int64_t>(position), 0, bands_);
      shares_[i] = {upper_band, position - static_cast<double>(upper_band)};
    }
  }

  // Whether the spectrum reaches the highest frequency.
  bool fits() const { return fits_; }

  void LogEnergies(const float* powers, double* energies) const {
    constexpr double kFloor = 1e-12;
    std::fill_n(energies, bands_, 0.0);
    powers += first_bin_;
    for (const auto [upper_band, upper_weight] : shares_) {
      const double magnitude = std::sqrt(static_cast<double>(*powers++));
      if (upper_band > 0) energies[upper_band - 1] += magnitude * (1 - upper_weight);
      if (upper_band < bands_) energies[upper_band] += magnitude * upper_weight;
    }
    for (const int64_t i : Paced(bands_)) energies[i] = std::log(std::max(energies[i], kFloor));
  }

 private:
  struct Share {
    int64_t upper_band;
    double upper_weight;
  };

  int64_t bands_;
  int64_t first_bin_ = 0;
  std::span<Share> shares_;
  bool fits_;
};

// The matrix of a DCT-II, with a row for each coefficient.
const double* CosineBasis(KernelContext& c, const MfccOptions& options) {
  const std::span<double> basis = c.Scratch<double>(options.coefficients * options.bands);
  const auto bands = static_cast<double>(options.bands);
  c.run().ParallelFor(std::ssize(basis), 32, [&](int64_t begin, int64_t end) {
    for (const int64_t i : Paced(begin, end)) {
      const int64_t row = i / options.bands, column = i % options.bands;
      const double angle = std::numbers::pi / bands * static_cast<double>(row) * (static_cast<double>(column) + 0.5);
      basis[i] = std::sqrt(2 / bands) * std::cos(angle);
    }
  });
  return basis.data();
}

void ComputeMfcc(KernelContext& c, const MfccOptions& options) {
  const Tensor& spectrogram = c.Input(0, "spectrogram", 3);
  const int64_t bins = spectrogram.dim(2), sample_rate = c.Index(1, "sample_rate");
  if (bins < 2) throw InvalidArgument("spectrogram: expected 2 or more bins, got {}", bins);
  if (sample_rate <= 0) throw InvalidArgument("sample_rate: expected 1 or more, got {}", sample_rate);
  const Shape shape = spectrogram.shape().WithLastDim(options.coefficients);
  const std::span<float> out = c.ZeroOutput(0, DType::kFloat32, shape).MutableValues<float>();
  if (out.empty()) return;
  const MelFilters filters(c, options, bins, sample_rate);
  if (!filters.fits()) return;  // TensorFlow too answers with zeros.

  const double* basis = CosineBasis(c, options);
  double* buffers = c.Scratch<double>(options.bands * c.run().threads).data();
  const int64_t cost = 8 * bins + options.bands * (options.coefficients + 32);
  c.run().ParallelForWorkers(spectrogram.size() / bins, cost, [&](int worker, int64_t begin, int64_t end) {
    double* energies = buffers + worker * options.bands;
    for (const int64_t frame : Paced(begin, end)) {
      filters.LogEnergies(&spectrogram.Values<float>()[frame * bins], energies);
      for (const int64_t i : Paced(options.coefficients)) {
        const double sum = std::inner_product(energies, energies + options.bands, basis + i * options.bands, 0.0);
        out[frame * options.coefficients + i] = static_cast<float>(sum);
      }
    }
  });
}

Kernel PrepareMfcc(const Attrs& attrs) {
  const int64_t coefficients = SizeAttr(attrs, "dct_coefficient_count", 1);
  const MfccOptions options{attrs.Float("lower_frequency_limit"), attrs.Float("upper_frequency_limit"),
                            SizeAttr(attrs, "filterbank_channel_count", coefficients), coefficients};
  if (!(options.lowest_hertz >= 0 && options.highest_hertz > options.lowest_hertz)) {
    throw InvalidArgument("expected frequency limits with 0 <= lower < upper, got {} and {}", options.lowest_hertz,
                          options.highest_hertz);
  }
  return [options](KernelContext& c) { ComputeMfcc(c, options); };
}

constexpr OpDef kOps[] = {
    {"AudioSpectrogram", "input: float32 -> spectrogram: float32; window_size, stride, magnitude_squared = false",
     PrepareAudioSpectrogram, kPure, shapes::OfRanks<3>},
    {"Mfcc",
     "spectrogram: float32, sample_rate: int32 -> output: float32; upper_frequency_limit = 4000.0, "
     "lower_frequency_limit = 20.0, filterbank_channel_count = 40, dct_coefficient_count = 13",
     PrepareMfcc, kPure, shapes::OfRanks<3>},
};
const OpFamily kFamily("Signals", kOps);

}  // namespace
}  // namespace plateau::core
