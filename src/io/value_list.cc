#include "io/value_list.h"

#include <fast_float/fast_float.h>

#include <charconv>
#include <cmath>
#include <limits>
#include <type_traits>
#include <utility>

#include "io/element.h"
#include "io/text.h"

namespace plateau::core {
namespace {

std::string_view WithoutPlus(std::string_view text) {
  return text.size() > 1 && text[0] == '+' && text[1] != '-' ? text.substr(1) : text;
}

template <class Integer>
bool ParseInteger(std::string_view text, Integer& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size();
}

// R, Java and NumPy lose no digit when they write an exponent. But printf's %g rounds 1234567 to 1.23457e+06, and
// spreadsheets round numbers of twelve digits or more in the same way, with a capital E.
bool LooksRounded(std::string_view text, size_t letter) {
  const size_t point = std::min(text.find('.'), letter - 1);
  size_t exponent = 0;
  if (!text.substr(letter + 1).starts_with('+') || !ParseInteger(text.substr(letter + 2), exponent)) return false;
  const bool leaves_out_digits = exponent > letter - 1 - point;
  return leaves_out_digits &&
         (text.find_last_not_of('0', letter - 1) >= point + 4 || (text[letter] == 'E' && exponent >= 11));
}

}  // namespace

void ValueList::AppendText(std::string_view text) {
  bool fits = true;
  if (dtype_ == DType::kString) {
    bytes_ += text;
    string_ends_.push_back(bytes_.size());
  } else if (IsAnyFloat(dtype_)) {
    fits = StoreRealText(text);
  } else if (IsComplex(dtype_)) {
    fits = StoreComplexText(text);
  } else if (dtype_ == DType::kBool) {
    const std::string word = AsciiLower(text);
    fits = word == "true" || word == "false" ? Store<uint8_t>(word == "true") : StoreIntegerText(text);
  } else {
    fits = StoreIntegerText(text);
  }
  if (!fits) throw Mismatch(text);
  ++size_;
}

void ValueList::AppendNumbers(DType dtype, const std::byte* elements, int64_t count) {
  if (dtype_ == DType::kString || (IsComplex(dtype) && !IsComplex(dtype_))) {
    throw InvalidArgument("expected {}, got {}", dtype_, dtype);
  }
  if (dtype == dtype_ && dtype != DType::kBool) {
    bytes_.append(reinterpret_cast<const char*>(elements), count * ElementSize(dtype));
  } else {
    VisitStorage(dtype, [&]<class T>(T) {
      for (int64_t i = 0; i < (IsComplex(dtype) ? 2 * count : count); ++i) {
        if constexpr (std::is_integral_v<T>) {
          const auto value = LoadElement<T>(elements, i);
          using Wide = std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>;
          if (!StoreInteger<Wide>(value)) throw Mismatch(std::to_string(value));
        } else {
          const double value = NumberAt(dtype, elements, i);
          if (!StoreReal(value)) throw Mismatch(fmt::format("{}", value));
        }
        if (IsComplex(dtype_) && !IsComplex(dtype)) StoreReal(0);
      }
    });
  }
  size_ += count;
}

void ValueList::Truncate(int64_t count) {
  size_ = count;
  if (dtype_ != DType::kString) return bytes_.resize(count == 0 ? 0 : count * ElementSize(dtype_));
  string_ends_.resize(count);
  bytes_.resize(count == 0 ? 0 : string_ends_.back());
}

std::string_view ValueList::StringAt(int64_t index) const {
  const size_t begin = index == 0 ? 0 : string_ends_[index - 1];
  return std::string_view{bytes_}.substr(begin, string_ends_[index] - begin);
}

Tensor ValueList::Take(const Shape& shape) {
  const int64_t count = shape.size();
  if (count > size_) throw Internal("{} values do not make a tensor of shape {}", size_, shape);
  Tensor tensor = Tensor::Allocate(bytes_.get_allocator().account(), dtype_, shape);
  if (count == 0) return tensor;
  const size_t taken = dtype_ == DType::kString ? string_ends_[count - 1] : tensor.byte_size();
  if (dtype_ == DType::kString) {
    for (int64_t i = 0; i < count; ++i) tensor.SetString(i, StringAt(i));
    string_ends_.erase(string_ends_.begin(), string_ends_.begin() + count);
    for (size_t& end : string_ends_) end -= taken;
  } else {
    std::memcpy(tensor.mutable_bytes(), bytes_.data(), taken);
  }
  bytes_.erase(0, taken);
  size_ -= count;
  return tensor;
}

template <class T>
bool ValueList::Store(T value) {
  bytes_.append(reinterpret_cast<const char*>(&value), sizeof(T));
  return true;
}

template <class Integer>
bool ValueList::StoreInteger(Integer value) {
  if (dtype_ == DType::kBool && value != 0 && value != 1) return false;
  return VisitStorage(dtype_, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      return std::in_range<T>(value) && Store(static_cast<T>(value));
    } else {
      return StoreReal(static_cast<double>(value));
    }
  });
}

bool ValueList::StoreReal(double value) {
  return VisitStorage(dtype_, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      // From 2^53 on, a double may be the rounding of some other integer.
      return std::abs(value) < 0x1p53 && value == std::trunc(value) && StoreInteger(static_cast<int64_t>(value));
    } else if constexpr (std::is_same_v<T, double>) {
      return Store(value);
    } else {
      constexpr double kRoundsToInfinity = 0x1.ffffffp127;
      if (std::isfinite(value) && std::abs(value) >= kRoundsToInfinity) return false;
      const T narrow(static_cast<float>(value));
      // What overflows a dtype without infinities becomes NaN.
      const auto stored = static_cast<float>(narrow);
      return std::isinf(stored) == std::isinf(value) && std::isnan(stored) == std::isnan(value) && Store(narrow);
    }
  });
}

bool ValueList::StoreIntegerText(std::string_view text) {
  text = WithoutPlus(text);
  if (int64_t value = 0; ParseInteger(text, value)) return StoreInteger(value);
  if (const size_t letter = text.find_first_of("eE", 1); letter != std::string_view::npos)
    return !LooksRounded(text, letter) && StoreRealText(text);
  // Data frames write the integers of a column with gaps as "7.0".
  if (const size_t last = text.find_last_not_of('0'); last != std::string_view::npos && text[last] == '.') {
    text = text.substr(0, last);
  }
  if (int64_t value = 0; ParseInteger(text, value)) return StoreInteger(value);
  uint64_t large = 0;
  return ParseInteger(text, large) && StoreInteger(large);
}

bool ValueList::StoreRealText(std::string_view text) {
  text = WithoutPlus(text);
  if (text.empty()) return false;
  double value = 0;
  const auto [end, error] = fast_float::from_chars(text.data(), text.data() + text.size(), value);
  const bool overflowed = std::isinf(value) && text.find_first_of("iI") == std::string_view::npos;
  return error == std::errc() && end == text.data() + text.size() && !overflowed && StoreReal(value);
}

bool ValueList::StoreComplexText(std::string_view text) {
  if (text.starts_with('(') && text.ends_with(')')) text = text.substr(1, text.size() - 2);
  if (!text.ends_with('j')) return StoreRealText(text) && StoreReal(0);
  text.remove_suffix(1);
  for (size_t sign = text.size(); sign-- > 1;) {
    if ((text[sign] == '+' || text[sign] == '-') && text[sign - 1] != 'e' && text[sign - 1] != 'E') {
      return StoreRealText(text.substr(0, sign)) && StoreRealText(text.substr(sign));
    }
  }
  return StoreReal(0) && StoreRealText(text);
}

Error ValueList::Mismatch(std::string_view text) const {
  if (dtype_ == DType::kBool) return InvalidArgument("expected true, false, 1 or 0, got {}", Excerpt(text));
  const bool real = IsAnyFloat(dtype_) || IsComplex(dtype_);
  const bool has_exponent = !real && AsciiLower(text.substr(0, 40)).find("e+") != std::string::npos;
  return InvalidArgument("expected a {}number that fits {}, got {}{}", real ? "" : "whole ", dtype_, Excerpt(text),
                         has_exponent ? "; digits may have been lost, so export the column as text" : "");
}

}  // namespace plateau::core
