#include "base/error.h"

#include <iterator>
#include <new>
#include <stdexcept>

namespace plateau {

std::string_view CodeName(Code code) {
  constexpr std::string_view kNames[] = {
      "OK",        "CANCELLED",      "UNKNOWN",           "INVALID_ARGUMENT",   "DEADLINE_EXCEEDED",
      "NOT_FOUND", "ALREADY_EXISTS", "PERMISSION_DENIED", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION",
      "ABORTED",   "OUT_OF_RANGE",   "UNIMPLEMENTED",     "INTERNAL",           "UNAVAILABLE",
      "DATA_LOSS", "UNAUTHENTICATED"};
  const auto index = static_cast<size_t>(code);
  return index < std::size(kNames) ? kNames[index] : "UNKNOWN";
}

Error::Error(Code code, std::string_view message)
    : code_(code), text_(fmt::format("{}: {}", CodeName(code), message)) {}

std::string_view Error::message() const noexcept {
  // An error that has been moved from has no text.
  return text_.empty() ? "" : std::string_view(text_).substr(CodeName(code_).size() + 2);
}

const char* Error::what() const noexcept { return text_.c_str(); }

void Error::Prepend(std::string_view context) {
  text_ = fmt::format("{}: {}: {}", CodeName(code_), context, message());
}

namespace core {

Error FormatError(Code code, fmt::string_view format, fmt::format_args args) {
  return {code, fmt::vformat(format, args)};
}

Error CurrentError() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return ResourceExhausted("the system is out of memory");
  } catch (const std::length_error& error) {
    return ResourceExhausted("a container cannot grow as far as asked ({})", error.what());
  } catch (const std::exception& error) {
    return Internal("{}", error.what());
  } catch (...) {
    return Internal("an exception of unknown type");
  }
}

}  // namespace core
}  // namespace plateau
