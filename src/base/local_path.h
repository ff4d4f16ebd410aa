#pragma once

#include <algorithm>
#include <string_view>

namespace plateau::core {

// The path of a "file://" URL, whose host is ignored as in TensorFlow. Any other text comes back unchanged.
inline std::string_view WithoutFileScheme(std::string_view path) {
  constexpr std::string_view kScheme = "file://";
  if (!path.starts_with(kScheme)) return path;
  return path.substr(std::min(path.find('/', kScheme.size()), path.size()));
}

}  // namespace plateau::core
