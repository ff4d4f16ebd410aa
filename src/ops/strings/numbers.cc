// Numbers to text and back.
#include "format/numbers.h"

#include <charconv>
#include <clocale>
#include <cstdio>

#include "base/complex.h"
#include "ops/shape_rules.h"
#include "ops/strings/each_string.h"

namespace plateau::core {
namespace {

constexpr int64_t kMaxFieldWidth = 1 << 16;

// AsString is defined by printf, whose decimal point would otherwise follow the host's locale.
class ScopedCLocale {
 public:
  ScopedCLocale() : locale_(newlocale(LC_ALL_MASK, "C", nullptr)), previous_(uselocale(locale_)) {}
  ScopedCLocale(const ScopedCLocale&) = delete;
  ScopedCLocale& operator=(const ScopedCLocale&) = delete;
  ~ScopedCLocale() {
    uselocale(previous_);
    if (locale_ != nullptr) freelocale(locale_);
  }

 private:
  locale_t locale_;
  locale_t previous_;
};

// The flag, width and precision of a printf conversion, without its letter.
std::string ConversionPrefix(const Attrs& attrs) {
  const std::string& fill = attrs.Text("fill");
  if (fill.size() > 1 || fill.find_first_not_of(" +-0#") != std::string::npos) {
    throw InvalidArgument("fill: expected one of ' ', '+', '-', '0' and '#', got '{}'", fill);
  }
  const int64_t width = attrs.Int("width"), precision = attrs.Int("precision");
  if (width > kMaxFieldWidth || precision > kMaxFieldWidth) {
    throw InvalidArgument("width and precision: expected at most {}, got {} and {}", kMaxFieldWidth, width, precision);
  }
  return "%" + fill + (width > 0 ? std::to_string(width) : "") +
         (precision >= 0 ? "." + std::to_string(precision) : "");
}

template <class... Args>
void Print(Tensor& out, int64_t index, ChargedString& buffer, const std::string& format, Args... args) {
  for (;;) {
    const int size = std::snprintf(buffer.data(), buffer.size() + 1, format.c_str(), args...);
    if (size < 0) throw ResourceExhausted("a value is too long to print");
    if (size <= std::ssize(buffer)) return out.SetString(index, {buffer.data(), static_cast<size_t>(size)});
    buffer.resize(size);
  }
}

template <class T>
void PrintAll(KernelContext& c, const std::string& format) {
  const std::span<const T> values = c.Input(0).Values<T>();
  Tensor& out = c.Output(0, DType::kString, c.Input(0).shape());
  const ScopedCLocale locale;
  ChargedString buffer(c.account());
  for (int64_t i = 0; i < out.size(); ++i) {
    if (i % 1024 == 1023) CheckDeadline();
    if constexpr (kIsComplex<T>) {
      Print(out, i, buffer, format, static_cast<double>(values[i].real()), static_cast<double>(values[i].imag()));
    } else if constexpr (std::is_floating_point_v<T>) {
      Print(out, i, buffer, format, static_cast<double>(values[i]));
    } else if constexpr (std::is_same_v<T, String>) {
      Print(out, i, buffer, format, ChargedString(values[i].view(), c.account()).c_str());
    } else {
      using Widest = std::conditional_t<std::is_signed_v<T>, intmax_t, uintmax_t>;
      Print(out, i, buffer, format, static_cast<Widest>(values[i]));
    }
  }
}

// The common case, since integer features become strings on their way to a hash.
template <class T>
void PrintPlainIntegers(KernelContext& c) {
  const std::span<const T> values = c.Input(0).Values<T>();
  Tensor& out = c.Output(0, DType::kString, c.Input(0).shape());
  for (int64_t i = 0; i < out.size(); ++i) {
    char digits[20];
    out.SetString(i, {digits, std::to_chars(digits, std::end(digits), values[i]).ptr});
  }
}

void PrintBools(KernelContext& c) {
  const std::span<const bool> values = c.Input(0).Values<bool>();
  Tensor& out = c.Output(0, DType::kString, c.Input(0).shape());
  for (int64_t i = 0; i < out.size(); ++i) out.SetString(i, values[i] ? "true" : "false");
}

Kernel PrepareAsString(const Attrs& attrs) {
  const DType dtype = attrs.Type("T");
  const bool scientific = attrs.Bool("scientific"), shortest = attrs.Bool("shortest");
  if (scientific && shortest) throw InvalidArgument("scientific and shortest exclude each other");
  std::string format = ConversionPrefix(attrs);
  if (IsFloat(dtype) || IsComplex(dtype)) {
    format += shortest ? 'g' : scientific ? 'e' : 'f';
    if (IsComplex(dtype)) format = fmt::format("({0},{0})", format);
    return ForTypes<Types<float, double, Complex64, Complex128>>(
        dtype, [format]<class T>(KernelContext& c) { PrintAll<T>(c, format); });
  }
  if (scientific || shortest || (attrs.Int("precision") >= 0 && dtype != DType::kString)) {
    throw InvalidArgument("precision, scientific and shortest are for floats, not for {}", dtype);
  }
  if (dtype == DType::kBool) return Plain<PrintBools>(attrs);
  if (dtype == DType::kString) {
    if (attrs.Int("width") <= 0) return [](KernelContext& c) { c.SetOutput(0, c.TakeInput(0)); };
    return [format = format + "s"](KernelContext& c) { PrintAll<String>(c, format); };
  }
  using Integers = Join<IntegerTypes, Types<int8_t, int16_t, uint8_t, uint16_t>>;
  return ForTypes<Integers>(dtype, [plain = format == "%", as_signed = format + "jd",
                                    as_unsigned = format + "ju"]<class T>(KernelContext& c) {
    plain ? PrintPlainIntegers<T>(c) : PrintAll<T>(c, std::is_signed_v<T> ? as_signed : as_unsigned);
  });
}

Kernel PrepareToNumber(const Attrs& attrs) {
  return ForTypes<RealTypes>(attrs.Type("out_type"), []<class T>(KernelContext& c) {
    MapStringsTo<T>(c, [](std::string_view text) {
      T value = 0;
      if (!ParseNumber(text, value))
        throw InvalidArgument("expected a number that fits {}, got '{:.100}'", kDTypeOf<T>, text);
      return value;
    });
  });
}

constexpr OpDef kOps[] = {
    {"AsString",
     "input: T -> output: string; precision = -1, scientific = false, shortest = false, width = -1, fill = ''",
     PrepareAsString, kWidensHalves, shapes::Like<0>},
    {"StringToNumber", "string_tensor: string -> output: out_type; out_type = float32", PrepareToNumber, kPure,
     shapes::Like<0>},
};
const OpFamily kFamily("Strings", kOps);

}  // namespace
}  // namespace plateau::core
