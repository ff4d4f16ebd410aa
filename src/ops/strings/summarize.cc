#include "ops/strings/summarize.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include "base/complex.h"
#include "ops/dispatch.h"

namespace plateau::core {
namespace {

using ShownTypes =
    Join<RealTypes, Types<int8_t, int16_t, uint8_t, uint16_t, bool, Float16, BFloat16, Complex64, Complex128, String>>;

// With few digits if they give the value back, and otherwise with all that it needs.
template <std::floating_point T>
void AppendValue(T value, ChargedString& out) {
  char text[32];
  char* end =
      std::to_chars(text, std::end(text), value, std::chars_format::general, std::numeric_limits<T>::digits10).ptr;
  T parsed = 0;
  std::from_chars(text, end, parsed);
  if (parsed != value) {
    end = std::to_chars(text, std::end(text), value, std::chars_format::general, std::numeric_limits<T>::max_digits10)
              .ptr;
  }
  out.append(text, end);
}

template <std::integral T>
void AppendValue(T value, ChargedString& out) {
  char text[20];
  out.append(text, std::to_chars(text, std::end(text), +value).ptr);
}

void AppendValue(Float16 value, ChargedString& out) { AppendValue(static_cast<float>(value), out); }

void AppendValue(BFloat16 value, ChargedString& out) { AppendValue(static_cast<float>(value), out); }

template <class T>
void AppendValue(std::complex<T>, ChargedString& out) {
  out.push_back('?');
}

void AppendValue(const String& value, ChargedString& out) {
  constexpr std::string_view kEscaped = "\n\r\t\"'\\", kLetters = "nrt\"'\\";
  out.push_back('"');
  for (const char c : value.view()) {
    if (const size_t place = kEscaped.find(c); place != std::string_view::npos) {
      out.append({'\\', kLetters[place]});
    } else if (static_cast<uint8_t>(c) < ' ' || c == '\x7f') {
      out.append(fmt::format("\\{:03o}", static_cast<int>(c)));
    } else {
      out.push_back(c);
    }
  }
  out.push_back('"');
}

class Summarizer {
 public:
  Summarizer(const Tensor& tensor, int64_t edge_items, ChargedString& out)
      : tensor_(tensor), edge_items_(edge_items < 0 ? tensor.size() : std::min(edge_items, tensor.size())), out_(out) {}

  void Append(int axis, int64_t first) const {
    if (axis == tensor_.rank()) return AppendElement(first);
    const int64_t count = tensor_.dim(axis), stride = tensor_.shape().Product(axis + 1, tensor_.rank());
    out_.push_back('[');
    for (int64_t i = 0; i < count; ++i) {
      CountWork();
      const bool elides = i == edge_items_ && count - edge_items_ > edge_items_;
      if (i > 0 || elides)
        out_.append(tensor_.rank() - 1 - axis, '\n').append(axis + 1 < tensor_.rank() ? axis + 1 : 1, ' ');
      if (elides) {
        out_.append("...");
        i = count - edge_items_ - 1;
      } else {
        Append(axis + 1, first + i * stride);
      }
    }
    out_.push_back(']');
  }

 private:
  void AppendElement(int64_t index) const {
    if (edge_items_ == 0) {
      out_.append("...");
    } else if (IsHandle(tensor_.dtype())) {
      const Handle& object = tensor_.Values<Handle>()[index];
      out_.append(fmt::format("<{}>", object ? object->kind() : "empty"));
    } else {
      VisitType(ShownTypes(), tensor_.dtype(), [&]<class T>() { AppendValue(tensor_.Values<T>()[index], out_); });
    }
  }

  const Tensor& tensor_;
  int64_t edge_items_;
  ChargedString& out_;
};

}  // namespace

void AppendSummary(const Tensor& tensor, int64_t edge_items, ChargedString& out) {
  Summarizer(tensor, edge_items, out).Append(0, 0);
}

}  // namespace plateau::core
