// WAV files of 16-bit PCM, the only kind that TensorFlow reads or writes.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>

#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

constexpr float kFullScale = 32768;
constexpr uint16_t kPcm = 1;

// The body of the "fmt " chunk.
struct WavFormat {
  uint16_t encoding;
  uint16_t channels;
  uint32_t sample_rate;
  uint32_t bytes_per_second;
  uint16_t bytes_per_frame;
  uint16_t bits_per_sample;

  static WavFormat Pcm16(uint16_t channels, uint32_t sample_rate) {
    return {kPcm, channels, sample_rate, sample_rate * channels * 2, static_cast<uint16_t>(channels * 2), 16};
  }
  bool operator==(const WavFormat&) const = default;
};
static_assert(sizeof(WavFormat) == 16);

class WavReader {
 public:
  explicit WavReader(std::string_view file) : unread_(file) {}

  bool done() const { return unread_.empty(); }

  std::string_view Take(size_t count) {
    if (count > unread_.size())
      throw InvalidArgument("invalid WAV file: expected {} more bytes, got {}", count, unread_.size());
    const std::string_view taken = unread_.substr(0, count);
    unread_.remove_prefix(count);
    return taken;
  }

  template <class T>
  T Read() {
    T value;
    std::memcpy(&value, Take(sizeof(T)).data(), sizeof(T));
    return value;
  }

  void Expect(std::string_view tag) {
    if (Take(tag.size()) != tag) throw InvalidArgument("invalid WAV file: expected the tag '{}'", tag);
  }

 private:
  std::string_view unread_;
};

struct Wav {
  WavFormat format;
  std::string_view samples;
};

Wav ParseWav(std::string_view file) {
  WavReader reader(file);
  reader.Expect("RIFF");
  reader.Read<uint32_t>();  // The file's size, which streaming writers leave wrong.
  reader.Expect("WAVE");
  std::optional<WavFormat> format;
  std::optional<std::string_view> samples;
  while (!reader.done()) {
    const std::string_view tag = reader.Take(4), body = reader.Take(reader.Read<uint32_t>());
    if (tag == "fmt " && !format) format = WavReader(body).Read<WavFormat>();
    if (tag != "data") continue;
    if (samples) throw InvalidArgument("invalid WAV file: it has two data chunks");
    samples = body;
  }
  if (!format || !samples) throw InvalidArgument("invalid WAV file: it has no {} chunk", format ? "data" : "format");
  if (format->channels == 0 || format->channels > INT16_MAX ||
      format != WavFormat::Pcm16(format->channels, format->sample_rate)) {
    throw InvalidArgument(
        "invalid WAV file: expected 16-bit PCM, got encoding {} with {} channels of {} bits in {} bytes",
        format->encoding, format->channels, format->bits_per_sample, format->bytes_per_frame);
  }
  return {*format, *samples};
}

// Missing samples are silent, and missing channels repeat the last one.
Kernel PrepareDecodeWav(const Attrs& attrs) {
  return [wanted_frames = attrs.IntAtLeast("desired_samples", -1),
          wanted_channels = attrs.IntAtLeast("desired_channels", -1)](KernelContext& c) {
    const Wav wav = ParseWav(c.Scalar<String>(0, "contents"));
    const int64_t own_channels = wav.format.channels, own_frames = std::ssize(wav.samples) / wav.format.bytes_per_frame;
    const int64_t frames = wanted_frames < 0 ? own_frames : wanted_frames;
    const int64_t channels = wanted_channels < 0 ? own_channels : wanted_channels;
    float* audio = c.ZeroOutput(0, DType::kFloat32, {frames, channels}).MutableValues<float>().data();
    for (const int64_t frame : Paced(std::min(frames, own_frames))) {
      for (const int64_t channel : Paced(channels)) {
        int16_t sample = 0;
        std::memcpy(&sample, &wav.samples[2 * (frame * own_channels + std::min(channel, own_channels - 1))], 2);
        *audio++ = static_cast<float>(sample) / kFullScale;
      }
    }
    c.Output<int32_t>(1, {})[0] = static_cast<int32_t>(wav.format.sample_rate);
  };
}

void ComputeEncodeWav(KernelContext& c) {
  constexpr uint32_t kHeaderBytes = 44;
  const Tensor& audio = c.Input(0, "audio", 2);
  const int32_t sample_rate = c.Scalar<int32_t>(1, "sample_rate");
  if (sample_rate <= 0) throw InvalidArgument("sample_rate: expected 1 or more, got {}", sample_rate);
  if (audio.dim(1) == 0 || audio.dim(1) > INT16_MAX || audio.size() > (UINT32_MAX - kHeaderBytes) / 2) {
    throw InvalidArgument("audio: a WAV file cannot hold the shape {}", audio.shape());
  }

  const auto data_bytes = static_cast<uint32_t>(2 * audio.size());
  char* next = c.Output(0, DType::kString, {}).ResizeString(0, kHeaderBytes + data_bytes);
  const auto put_text = [&](std::string_view text) { next += text.copy(next, text.size()); };
  const auto put = [&](auto value) { put_text({reinterpret_cast<const char*>(&value), sizeof(value)}); };
  put_text("RIFF");
  put(kHeaderBytes - 8 + data_bytes);
  put_text("WAVEfmt ");
  put(uint32_t{sizeof(WavFormat)});
  put(WavFormat::Pcm16(audio.dim(1), sample_rate));
  put_text("data");
  put(data_bytes);
  for (const float sample : Paced(audio.Values<float>())) {
    put(static_cast<int16_t>(
        Truncate<int32_t>(std::clamp(std::round(sample * kFullScale), -kFullScale, kFullScale - 1))));
  }
}

constexpr OpDef kOps[] = {
    {"DecodeWav", "contents: string -> audio: float32, sample_rate: int32; desired_channels = -1, desired_samples = -1",
     PrepareDecodeWav, kPure, shapes::OfRanks<2, 0>},
    {"EncodeWav", "audio: float32, sample_rate: int32 -> contents: string", Plain<ComputeEncodeWav>, kPure,
     shapes::Scalars},
};
const OpFamily kFamily("Signals", kOps);

}  // namespace
}  // namespace plateau::core
