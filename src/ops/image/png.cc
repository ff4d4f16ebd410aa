// PNG, through libpng.
#include <png.h>
#include <zlib.h>

#include <bit>
#include <cstring>
#include <new>

#include "ops/image/codec.h"
#include "ops/image/jump_guard.h"

namespace plateau::core {
namespace {

constexpr int64_t kMostPixels = int64_t{1} << 29;  // TensorFlow's limit.
constexpr bool kSwapsBytes = std::endian::native == std::endian::little;

void OnError(png_structp png, const char* reason) { static_cast<JumpGuard*>(png_get_error_ptr(png))->Fail(reason); }
void OnWarning(png_structp, const char*) {}

// What libpng allocates for itself: a few rows of the widest pixels.
Charge ChargeWorkingMemory(const Run& run, int64_t width) { return {run.account(), static_cast<size_t>(width) * 32}; }

// Turns the first `count` bytes into as many 16-bit samples, so that 255 becomes 65535.
void WidenSamples(uint8_t* samples, int64_t count) {
  for (int64_t i = count - 1; i >= 0; --i) samples[2 * i] = samples[2 * i + 1] = samples[i];
}

class PngReader {
 public:
  PngReader(const Run& run, std::string_view file)
      : run_(run),
        unread_(file),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, OnWarning)),
        info_(png_create_info_struct(png_)) {}
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  void Read(int channels, int bits, AllocateImage allocate) {
    if (info_ == nullptr) throw std::bad_alloc();
    guard_.Enter([this] { ReadHeader(); });
    const ImageSize size{png_get_image_height(png_, info_), png_get_image_width(png_, info_),
                         channels != 0 ? channels : OwnChannels()};
    if (size.height * size.width >= kMostPixels) {
      throw InvalidArgument("a PNG image of {} by {} pixels is too large", size.height, size.width);
    }
    const int decoded_bits = png_get_bit_depth(png_, info_) == 16 ? bits : 8;
    const Charge working = ChargeWorkingMemory(run_, size.width);
    uint8_t* pixels = allocate(size);
    guard_.Enter([&] {
      RequestFormat(size.channels, decoded_bits);
      ReadRows(size.height, size.width * size.channels * decoded_bits / 8, pixels);
    });
    if (decoded_bits < bits) WidenSamples(pixels, size.height * size.width * size.channels);
  }

 private:
  void ReadHeader() {
    png_set_error_fn(png_, &guard_, OnError, OnWarning);
    png_set_read_fn(png_, this, [](png_structp png, png_bytep bytes, size_t count) {
      std::string_view& unread = static_cast<PngReader*>(png_get_io_ptr(png))->unread_;
      if (count > unread.size()) png_error(png, "the file ends too soon");
      unread.remove_prefix(unread.copy(reinterpret_cast<char*>(bytes), count));
    });
    // These do not change the pixels, and libpng would inflate and keep them out of the budget's sight.
    static constexpr png_byte kSkipped[] = "tEXt\0zTXt\0iTXt\0sPLT\0eXIf";
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, kSkipped, sizeof(kSkipped) / 5);
    png_read_info(png_, info_);
  }

  bool HasPalette() const { return png_get_color_type(png_, info_) == PNG_COLOR_TYPE_PALETTE; }
  bool HasTransparentColors() const { return png_get_valid(png_, info_, PNG_INFO_tRNS) != 0; }
  int OwnChannels() const { return HasPalette() ? 3 + HasTransparentColors() : png_get_channels(png_, info_); }

  void RequestFormat(int64_t channels, int bits) {
    const int own_bits = png_get_bit_depth(png_, info_), type = png_get_color_type(png_, info_);
    const bool has_alpha = (type & PNG_COLOR_MASK_ALPHA) != 0, has_color = (type & PNG_COLOR_MASK_COLOR) != 0;
    if (channels % 2 != 0) {
      if (has_alpha || HasTransparentColors()) png_set_strip_alpha(png_);
    } else if (HasTransparentColors()) {
      png_set_tRNS_to_alpha(png_);
    } else if (!has_alpha) {
      // As in TensorFlow, even though this is less than opaque for a file of under 8 bits.
      png_set_add_alpha(png_, (1U << own_bits) - 1, PNG_FILLER_AFTER);
    }

    if (own_bits > bits) png_set_strip_16(png_);
    if (bits == 16 && kSwapsBytes) png_set_swap(png_);
    png_set_packing(png_);
    if (HasPalette()) png_set_palette_to_rgb(png_);
    if (!has_color && own_bits < 8) png_set_expand_gray_1_2_4_to_8(png_);
    if (has_color && channels < 3) png_set_rgb_to_gray(png_, PNG_ERROR_ACTION_NONE, 0.299, 0.587);
    if (!has_color && channels >= 3) png_set_gray_to_rgb(png_);
  }

  void ReadRows(int64_t height, int64_t row_bytes, uint8_t* pixels) {
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    if (png_get_rowbytes(png_, info_) != row_bytes) png_error(png_, "it cannot be converted to these channels");
    for (int pass = 0; pass < passes; ++pass) {
      for (int64_t y = 0; y < height; ++y) {
        guard_.Shield(CheckDeadline);
        png_read_row(png_, pixels + y * row_bytes, nullptr);
      }
    }
    png_read_end(png_, nullptr);
  }

  const Run& run_;
  std::string_view unread_;
  JumpGuard guard_{"PNG"};
  png_structp png_;
  png_infop info_;
};

class PngWriter {
 public:
  explicit PngWriter(const Run& run)
      : run_(run),
        file_(run.account()),
        png_(png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, OnWarning)),
        info_(png_create_info_struct(png_)) {}
  PngWriter(const PngWriter&) = delete;
  PngWriter& operator=(const PngWriter&) = delete;
  ~PngWriter() { png_destroy_write_struct(&png_, &info_); }

  ChargedString Write(const uint8_t* pixels, const ImageSize& size, int bits, int compression) {
    if (info_ == nullptr) throw std::bad_alloc();
    if (size.height > PNG_USER_HEIGHT_MAX || size.width > PNG_USER_WIDTH_MAX) {
      throw InvalidArgument("an image of {} by {} pixels is too large for PNG", size.height, size.width);
    }
    const Charge working = ChargeWorkingMemory(run_, size.width);
    guard_.Enter([&] {
      WriteHeader(size, bits, compression);
      for (int64_t y = 0; y < size.height; ++y) {
        guard_.Shield(CheckDeadline);
        png_write_row(png_, pixels + y * size.width * size.channels * (bits / 8));
      }
      png_write_end(png_, nullptr);
    });
    return std::move(file_);
  }

 private:
  static void Append(png_structp png, png_bytep bytes, size_t count) {
    PngWriter& writer = *static_cast<PngWriter*>(png_get_io_ptr(png));
    writer.guard_.Shield([&] { writer.file_.append(reinterpret_cast<const char*>(bytes), count); });
  }

  void WriteHeader(const ImageSize& size, int bits, int compression) {
    static constexpr int kTypes[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGBA};
    png_set_error_fn(png_, &guard_, OnError, OnWarning);
    png_set_write_fn(png_, this, Append, [](png_structp) {});
    png_set_compression_level(png_, compression);
    png_set_compression_mem_level(png_, MAX_MEM_LEVEL);
    png_set_IHDR(png_, info_, size.width, size.height, bits, kTypes[size.channels - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png_, info_);
    if (bits == 16 && kSwapsBytes) png_set_swap(png_);
  }

  const Run& run_;
  ChargedString file_;
  JumpGuard guard_{"PNG"};
  png_structp png_;
  png_infop info_;
};

}  // namespace

void DecodePng(const Run& run, std::string_view file, int channels, int bits, AllocateImage allocate) {
  PngReader(run, file).Read(channels, bits, allocate);
}

ChargedString EncodePng(const Run& run, const uint8_t* pixels, const ImageSize& size, int bits, int compression) {
  return PngWriter(run).Write(pixels, size, bits, compression);
}

}  // namespace plateau::core
