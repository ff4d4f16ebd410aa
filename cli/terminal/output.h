// What the program prints. Results go to standard output; notes, errors and progress to standard error.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace plateau::core {

// The error for a write that has just failed and set errno.
Error WriteError(const std::string& path);

// A full disk or a closed pipe is an error.
class Destination {
 public:
  explicit Destination(const std::string& path);  // "-" is standard output.
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;
  ~Destination();

  void Write(std::string_view text);

 private:
  std::string path_;
  std::FILE* file_;
};

template <class... Args>
void Print(fmt::format_string<Args...> format, Args&&... args) {
  Destination("-").Write(fmt::format(format, std::forward<Args>(args)...));
}

// Writes "plateau: <label>: <message>" to standard error, with control characters other than line ends made visible.
void Report(std::string_view label, std::string_view message);
inline void Note(const std::string& message) { Report("note", message); }

// A line that rewrites itself on a terminal, and is gone at the end.
class ProgressLine {
 public:
  // Where standard error is not a terminal, a line is logged every `log_seconds`, or never if that is 0.
  explicit ProgressLine(double log_seconds = 0);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  bool due() const;
  void Show(std::string_view text);

 private:
  const bool on_terminal_;
  const double period_;
  double next_;
  bool shown_ = false;
};

// Lines of aligned columns. `alignment` has an 'l' or an 'r' for each column.
std::string FormatTable(const std::vector<std::vector<std::string>>& rows, std::string_view alignment,
                        std::string_view indent = "");

// Each line of `text` after `indent`, safe to show.
std::string Indented(std::string_view text, std::string_view indent);

// The word as a POSIX shell needs it.
std::string ShellQuote(std::string_view word);

}  // namespace plateau::core
