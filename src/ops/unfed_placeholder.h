#pragma once

#include <string>
#include <utility>

#include "base/error.h"

namespace plateau::core {

// A run reached a placeholder that was not fed.
class UnfedPlaceholder : public Error {
 public:
  UnfedPlaceholder(const Error& error, std::string node) : Error(error), node_(std::move(node)) {}

  const std::string& node() const { return node_; }

 private:
  std::string node_;
};

}  // namespace plateau::core
