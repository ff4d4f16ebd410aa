// With PLATEAU_LEAK_REPORT=1, the ledger and the tensors that the caller never deleted are printed at exit.
#pragma once

#include <string>
#include <string_view>

#include "tensor/tensor.h"

namespace plateau::core {

bool LeakReportEnabled();
std::string DescribeLeaks();

// Lists one tensor of the caller's for as long as it lives. Tensors with the same description share a line.
class LeakRecord {
 public:
  LeakRecord() = default;
  LeakRecord(const LeakRecord&) = delete;
  LeakRecord& operator=(const LeakRecord&) = delete;
  ~LeakRecord() {
    if (description_ != nullptr) Forget();
  }

  // At most one of these, once, and only if the report is enabled.
  void ListInput(const Tensor& tensor);
  void ListOutput(const Tensor& tensor, std::string_view model, std::string_view fetch);

 private:
  void List(std::string description, size_t bytes);
  void Forget() noexcept;

  const std::string* description_ = nullptr;
  size_t bytes_ = 0;
};

}  // namespace plateau::core
