// JPEG, through libjpeg-turbo.
#include <algorithm>
#include <cstdio>  // jpeglib.h needs FILE.
#include <cstring>

#include "ops/image/codec.h"
#include "ops/image/jump_guard.h"

// clang-format off
#include <jpeglib.h>
// clang-format on

namespace plateau::core {
namespace {

constexpr int64_t kMostSamples = int64_t{1} << 29;  // TensorFlow's limit.

// What reading and writing share: errors become exceptions, warnings are dropped, and the deadline is watched.
class Client {
 public:
  explicit Client(const Run& run) : run_(run) {
    jpeg_std_error(&errors_);
    errors_.error_exit = [](j_common_ptr info) {
      char reason[JMSG_LENGTH_MAX];
      info->err->format_message(info, reason);
      Of(info).guard_.Fail(reason);
    };
    errors_.output_message = [](j_common_ptr) {};
    progress_.progress_monitor = [](j_common_ptr info) { Of(info).guard_.Shield(CheckDeadline); };
  }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

 protected:
  template <class Self = Client, class Info>
  static Self& Of(Info* info) {
    return static_cast<Self&>(*static_cast<Client*>(info->client_data));
  }

  template <class Info, class Create>
  void Open(Info& info, const Create& create) {
    info.err = &errors_;
    info.client_data = this;
    guard_.Enter(create);
    info.progress = &progress_;
  }

  // What libjpeg allocates for itself: some rows of blocks, or every coefficient if it makes several passes.
  Charge ChargeWorkingMemory(int64_t height, int64_t width, int64_t components, bool several_passes) const {
    constexpr int64_t kLargestBlock = 32;
    const int64_t rows = (several_passes ? height : 0) + 2 * kLargestBlock;
    return {run_.account(), static_cast<size_t>(rows * (width + kLargestBlock) * components) * sizeof(JCOEF)};
  }

  const Run& run_;
  JumpGuard guard_{"JPEG"};

 private:
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{};
};

// Adobe's files hold the inks inverted.
void InksToRgb(const uint8_t* inks, int64_t pixels, bool inverted, uint8_t* rgb) {
  const int flip = inverted ? 0 : 255;
  for (int64_t i = 0; i < pixels; ++i, inks += 4) {
    for (int channel = 0; channel < 3; ++channel) *rgb++ = (inks[channel] ^ flip) * (inks[3] ^ flip) / 255;
  }
}

class Reader : public Client {
 public:
  Reader(const Run& run, std::string_view file, bool recover_truncated) : Client(run), may_end_(recover_truncated) {
    source_.next_input_byte = reinterpret_cast<const JOCTET*>(file.data());
    source_.bytes_in_buffer = file.size();
    source_.init_source = source_.term_source = [](j_decompress_ptr) {};
    source_.fill_input_buffer = [](j_decompress_ptr info) -> boolean { return Of<Reader>(info).OnEndOfFile(); };
    source_.skip_input_data = [](j_decompress_ptr info, long count) {
      const size_t skipped = std::min<size_t>(std::max(count, 0L), info->src->bytes_in_buffer);
      info->src->next_input_byte += skipped;
      info->src->bytes_in_buffer -= skipped;
    };
    source_.resync_to_restart = jpeg_resync_to_restart;
    Open(info_, [this] { jpeg_create_decompress(&info_); });
    info_.src = &source_;
  }
  ~Reader() { jpeg_destroy_decompress(&info_); }

  ImageSize ReadHeader() {
    guard_.Enter([this] { jpeg_read_header(&info_, TRUE); });
    return {info_.image_height, info_.image_width, info_.num_components};
  }

  void ReadPixels(const JpegDecoding& options, AllocateImage allocate) {
    const int channels = options.channels != 0 ? options.channels : std::min(info_.num_components, 3);
    if (channels != 1 && channels != 3) throw InvalidArgument("channels: expected 1 or 3 for JPEG, got {}", channels);
    const bool has_inks = info_.jpeg_color_space == JCS_CMYK || info_.jpeg_color_space == JCS_YCCK;
    info_.out_color_space = channels == 1 ? JCS_GRAYSCALE : has_inks ? JCS_CMYK : JCS_RGB;
    info_.do_fancy_upsampling = options.fancy_upscaling;
    info_.dct_method = options.accurate_dct ? JDCT_ISLOW : JDCT_IFAST;
    info_.scale_num = 1;
    info_.scale_denom = options.shrink_ratio;
    bool several_scans = false;
    guard_.Enter([&] {
      jpeg_calc_output_dimensions(&info_);
      several_scans = jpeg_has_multiple_scans(&info_);
    });

    const CropWindow window = Window(options.crop);
    const Charge working =
        ChargeWorkingMemory(info_.image_height, info_.image_width, info_.num_components, several_scans);
    uint8_t* pixels = allocate({window.height, window.width, channels});
    ChargedVector<uint8_t> row(size_t{info_.output_width} * info_.output_components, run_.account());
    int64_t rows = 0;
    guard_.Enter([&] { rows = ReadRows(window, channels, row.data(), pixels); });
    if (static_cast<float>(rows) / static_cast<float>(window.height) < std::min(1.0f, options.acceptable_fraction)) {
      throw InvalidArgument("invalid JPEG image: the file ends after {} of {} rows", rows, window.height);
    }
    std::fill(pixels + rows * window.width * channels, pixels + window.height * window.width * channels, 0);
  }

 private:
  // Returns whether there is more to read.
  bool OnEndOfFile() {
    static constexpr JOCTET kEndOfImage[] = {0xff, JPEG_EOI};
    if (!may_end_ && may_stop_) return false;
    if (!std::exchange(may_end_, false)) guard_.Fail("the file ends too soon");
    source_.next_input_byte = kEndOfImage;
    source_.bytes_in_buffer = sizeof(kEndOfImage);
    return true;
  }

  CropWindow Window(const std::optional<CropWindow>& crop) const {
    const int64_t height = info_.output_height, width = info_.output_width;
    if (height * width * info_.num_components >= kMostSamples) {
      throw InvalidArgument("a JPEG image of {} by {} pixels is too large", height, width);
    }
    const CropWindow window = crop.value_or(CropWindow{0, 0, height, width});
    if (window.top < 0 || window.left < 0 || window.height <= 0 || window.width <= 0 ||
        window.top + window.height > height || window.left + window.width > width) {
      throw InvalidArgument("crop_window: expected a part of {} by {} pixels, got [{}, {}, {}, {}]", height, width,
                            window.top, window.left, window.height, window.width);
    }
    return window;
  }

  // libjpeg decodes only the blocks under a window. That changes the colours along its edges, in TensorFlow too.
  // Returns how many rows the file had.
  int64_t ReadRows(const CropWindow& window, int channels, uint8_t* spare_row, uint8_t* pixels) {
    jpeg_start_decompress(&info_);
    JDIMENSION left = window.left, width = window.width;
    jpeg_crop_scanline(&info_, &left, &width);  // Moves `left` back to the start of a block.
    if (window.top > 0) jpeg_skip_scanlines(&info_, window.top);

    const bool has_inks = info_.out_color_space == JCS_CMYK, in_place = !has_inks && width == window.width;
    const uint8_t* wanted = spare_row + (window.left - left) * info_.output_components;
    const int64_t row_size = window.width * channels;
    may_stop_ = true;
    for (int64_t y = 0; y < window.height; ++y, pixels += row_size) {
      JSAMPROW row = in_place ? pixels : spare_row;
      if (jpeg_read_scanlines(&info_, &row, 1) != 1) return y;
      if (has_inks) {
        InksToRgb(wanted, window.width, info_.saw_Adobe_marker, pixels);
      } else if (!in_place) {
        std::memcpy(pixels, wanted, row_size);
      }
    }
    if (info_.output_scanline == info_.output_height) jpeg_finish_decompress(&info_);
    return window.height;
  }

  bool may_end_;           // Whether to make up the marker that a truncated file lacks.
  bool may_stop_ = false;  // Whether the present call into libjpeg can report that it ran out of bytes.
  jpeg_source_mgr source_{};
  jpeg_decompress_struct info_{};
};

class Writer : public Client {
 public:
  explicit Writer(const Run& run) : Client(run), file_(run.account()) {
    destination_.init_destination = [](j_compress_ptr info) { Of<Writer>(info).Grow(); };
    destination_.empty_output_buffer = [](j_compress_ptr info) -> boolean {
      Of<Writer>(info).Grow();
      return TRUE;
    };
    destination_.term_destination = [](j_compress_ptr) {};
    Open(info_, [this] { jpeg_create_compress(&info_); });
    info_.dest = &destination_;
  }
  ~Writer() { jpeg_destroy_compress(&info_); }

  ChargedString Write(const uint8_t* pixels, const ImageSize& size, const JpegEncoding& options) {
    if (size.height > JPEG_MAX_DIMENSION || size.width > JPEG_MAX_DIMENSION) {
      throw InvalidArgument("an image of {} by {} pixels is too large for JPEG", size.height, size.width);
    }
    const Charge working =
        ChargeWorkingMemory(size.height, size.width, size.channels, options.progressive || options.optimize_size);
    guard_.Enter([&] {
      Configure(size, options);
      jpeg_start_compress(&info_, TRUE);
      if (!options.xmp_metadata.empty()) WriteXmp(options.xmp_metadata);
      for (int64_t y = 0; y < size.height; ++y) {
        JSAMPROW row = const_cast<uint8_t*>(pixels + y * size.width * size.channels);
        jpeg_write_scanlines(&info_, &row, 1);
      }
      jpeg_finish_compress(&info_);
    });
    file_.resize(file_.size() - destination_.free_in_buffer);
    return std::move(file_);
  }

 private:
  void Grow() {
    const size_t used = file_.size();
    guard_.Shield([&] { file_.resize(std::max<size_t>(2 * used, 4096)); });
    destination_.next_output_byte = reinterpret_cast<JOCTET*>(file_.data() + used);
    destination_.free_in_buffer = file_.size() - used;
  }

  void Configure(const ImageSize& size, const JpegEncoding& options) {
    info_.image_height = size.height;
    info_.image_width = size.width;
    info_.input_components = static_cast<int>(size.channels);
    info_.in_color_space = size.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&info_);
    info_.optimize_coding = options.optimize_size;
    info_.density_unit = options.density_per_centimetre ? 2 : 1;
    info_.X_density = options.x_density;
    info_.Y_density = options.y_density;
    jpeg_set_quality(&info_, options.quality, TRUE);
    if (options.progressive) jpeg_simple_progression(&info_);
    if (!options.chroma_downsampling) info_.comp_info[0].h_samp_factor = info_.comp_info[0].v_samp_factor = 1;
  }

  void WriteXmp(std::string_view metadata) {
    static constexpr char kNamespace[] = "http://ns.adobe.com/xap/1.0/";  // Written with its terminator.
    jpeg_write_m_header(&info_, JPEG_APP0 + 1, sizeof(kNamespace) + metadata.size());
    for (const char byte : kNamespace) jpeg_write_m_byte(&info_, byte);
    for (const char byte : metadata) jpeg_write_m_byte(&info_, byte);
  }

  ChargedString file_;
  jpeg_destination_mgr destination_{};
  jpeg_compress_struct info_{};
};

}  // namespace

ImageSize MeasureJpeg(const Run& run, std::string_view file) { return Reader(run, file, false).ReadHeader(); }

void DecodeJpeg(const Run& run, std::string_view file, const JpegDecoding& options, AllocateImage allocate) {
  Reader reader(run, file, options.recover_truncated);
  reader.ReadHeader();
  reader.ReadPixels(options, allocate);
}

ChargedString EncodeJpeg(const Run& run, const uint8_t* pixels, const ImageSize& size, const JpegEncoding& options) {
  return Writer(run).Write(pixels, size, options);
}

}  // namespace plateau::core
