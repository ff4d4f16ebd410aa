// GIF, through giflib. The file is read twice, so that its size is known and charged before any pixel is decoded.
#include <gif_lib.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "base/error.h"
#include "ops/image/codec.h"

namespace plateau::core {
namespace {

constexpr int64_t kChannels = 3;

// Walks the frames of a file. Each is either skipped or painted.
class Frames {
 public:
  Frames(const Run& run, std::string_view file) : run_(run), unread_(file) {
    int error = 0;
    gif_ = DGifOpen(&unread_, Read, &error);
    if (gif_ == nullptr) Fail(error);
  }
  Frames(const Frames&) = delete;
  Frames& operator=(const Frames&) = delete;
  ~Frames() { DGifCloseFile(gif_, nullptr); }

  bool Next() {
    transparent_index_ = NO_TRANSPARENT_COLOR;
    while (true) {
      CheckDeadline();
      GifRecordType type = UNDEFINED_RECORD_TYPE;
      Check(DGifGetRecordType(gif_, &type));
      if (type == TERMINATE_RECORD_TYPE) return false;
      if (type == IMAGE_DESC_RECORD_TYPE) break;
      ReadExtension();
    }
    Check(DGifGetImageHeader(gif_));
    if (frame().Height <= 0 || frame().Width <= 0) throw InvalidArgument("invalid GIF image: a frame is empty");
    return true;
  }

  const GifImageDesc& frame() const { return gif_->Image; }

  void Skip() {
    GifByteType* block = nullptr;
    do Check(DGifGetCodeNext(gif_, &block));
    while (block != nullptr);
  }

  void Paint(const ImageSize& size, uint8_t* canvas) {
    struct Pass {
      int first_row;
      int step;
    };
    static constexpr Pass kInterlaced[] = {{0, 8}, {4, 8}, {2, 4}, {1, 2}}, kPlain[] = {{0, 1}};
    ChargedVector<GifPixelType> indices(frame().Width, run_.account());
    const int64_t visible = std::min<int64_t>(frame().Width, size.width - frame().Left);
    for (const Pass pass : frame().Interlace ? std::span<const Pass>(kInterlaced) : kPlain) {
      for (int64_t row = pass.first_row; row < frame().Height; row += pass.step) {
        CheckDeadline();
        Check(DGifGetLine(gif_, indices.data(), frame().Width));
        const int64_t y = frame().Top + row;
        if (y >= size.height || visible <= 0) continue;
        PaintRow(std::span(indices).first(visible), canvas + (y * size.width + frame().Left) * kChannels);
      }
    }
  }

 private:
  static int Read(GifFileType* gif, GifByteType* bytes, int count) {
    std::string_view& unread = *static_cast<std::string_view*>(gif->UserData);
    const size_t copied = unread.copy(reinterpret_cast<char*>(bytes), count);
    unread.remove_prefix(copied);
    return static_cast<int>(copied);
  }

  [[noreturn]] static void Fail(int error) {
    const char* reason = GifErrorString(error);
    throw InvalidArgument("invalid GIF image: {}", reason != nullptr ? reason : "it is damaged");
  }
  void Check(int result) const {
    if (result != GIF_OK) Fail(gif_->Error);
  }

  void ReadExtension() {
    int code = 0;
    GifByteType* block = nullptr;  // Its first byte is its length.
    Check(DGifGetExtension(gif_, &code, &block));
    GraphicsControlBlock control;
    if (code == GRAPHICS_EXT_FUNC_CODE && block != nullptr &&
        DGifExtensionToGCB(*block, block + 1, &control) == GIF_OK) {
      transparent_index_ = control.TransparentColor;
    }
    while (block != nullptr) Check(DGifGetExtensionNext(gif_, &block));
  }

  void PaintRow(std::span<const GifPixelType> indices, uint8_t* pixels) const {
    const ColorMapObject* palette = frame().ColorMap != nullptr ? frame().ColorMap : gif_->SColorMap;
    const int colors = palette != nullptr ? palette->ColorCount : 0;
    for (const int index : indices) {
      if (index >= colors) throw InvalidArgument("invalid GIF image: colour {} of a palette of {}", index, colors);
      if (index != transparent_index_) std::memcpy(pixels, &palette->Colors[index], kChannels);
      pixels += kChannels;
    }
  }

  const Run& run_;
  std::string_view unread_;
  GifFileType* gif_ = nullptr;
  int transparent_index_ = NO_TRANSPARENT_COLOR;
};

// As in TensorFlow, the canvas is as large as the largest frame, whatever size the file declares.
ImageSize Measure(const Run& run, std::string_view file, bool all_frames) {
  ImageSize size{.channels = kChannels, .frames = 0};
  for (Frames frames(run, file); frames.Next(); frames.Skip()) {
    size.height = std::max<int64_t>(size.height, frames.frame().Height);
    size.width = std::max<int64_t>(size.width, frames.frame().Width);
    ++size.frames;
  }
  if (size.frames == 0) throw InvalidArgument("invalid GIF image: it has no frame");
  if (!all_frames) size.frames = 1;
  return size;
}

}  // namespace

// Each frame is painted over the one before it: TensorFlow ignores how a frame asks to be disposed of.
void DecodeGif(const Run& run, std::string_view file, bool all_frames, AllocateImage allocate) {
  const ImageSize size = Measure(run, file, all_frames);
  const int64_t frame_bytes = size.height * size.width * kChannels;
  uint8_t* canvas = allocate(size);
  std::memset(canvas, 0, frame_bytes);
  Frames frames(run, file);
  for (int64_t i = 0; i < size.frames; ++i, canvas += frame_bytes) {
    if (!frames.Next()) throw InvalidArgument("invalid GIF image: frame {} is damaged", i);
    if (i > 0) std::memcpy(canvas, canvas - frame_bytes, frame_bytes);
    frames.Paint(size, canvas);
  }
}

}  // namespace plateau::core
