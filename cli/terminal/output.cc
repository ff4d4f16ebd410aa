#include "cli/terminal/output.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "base/error.h"
#include "cli/terminal/units.h"
#include "io/text.h"

namespace plateau::core {
namespace {

constexpr const char* kEraseLine = "\r\x1b[K";

size_t Width(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
}

}  // namespace

Error WriteError(const std::string& path) {
  const Code code = errno == ENOENT ? Code::kNotFound : errno == ENOSPC ? Code::kResourceExhausted : Code::kUnknown;
  return {errno == EACCES ? Code::kPermissionDenied : code,
          fmt::format("cannot write to {}: {}", path == "-" ? "standard output" : path,
                      std::generic_category().message(errno))};
}

Destination::Destination(const std::string& path)
    : path_(path), file_(path == "-" ? stdout : fopen(path.c_str(), "we")) {
  if (file_ == nullptr) throw WriteError(path_);
}

Destination::~Destination() {
  if (file_ != stdout) std::fclose(file_);
}

void Destination::Write(std::string_view text) {
  if (text.empty()) return;
  if (std::fwrite(text.data(), 1, text.size(), file_) != text.size() || std::fflush(file_) != 0)
    throw WriteError(path_);
}

void Report(std::string_view label, std::string_view message) {
  const std::string text = fmt::format("{}plateau: {}: {}", isatty(STDERR_FILENO) != 0 ? kEraseLine : "", label,
                                       Indented(message, "  ").substr(2));
  std::fputs(text.c_str(), stderr);
}

ProgressLine::ProgressLine(double log_seconds)
    : on_terminal_(isatty(STDERR_FILENO) != 0), period_(on_terminal_ ? 0.5 : log_seconds), next_(Now() + period_) {}

ProgressLine::~ProgressLine() {
  if (shown_ && on_terminal_) std::fputs(kEraseLine, stderr);
}

bool ProgressLine::due() const { return period_ > 0 && Now() >= next_; }

void ProgressLine::Show(std::string_view text) {
  next_ = Now() + period_;
  shown_ = true;
  // A line that wraps cannot be erased.
  winsize size{};
  if (on_terminal_ && ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
    text = text.substr(0, size.ws_col - 1);
  const std::string line = on_terminal_ ? kEraseLine + Visible(text) : Visible(text) + "\n";
  std::fputs(line.c_str(), stderr);
}

std::string FormatTable(const std::vector<std::vector<std::string>>& rows, std::string_view alignment,
                        std::string_view indent) {
  std::vector<size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], Width(Visible(row[i])));
  }
  std::string text;
  for (const auto& row : rows) {
    text += indent;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string cell = Visible(row[i]), padding(widths[i] - Width(cell), ' ');
      text += (alignment[i] == 'r' ? padding + cell : cell + padding) + "  ";
    }
    while (text.ends_with(' ')) text.pop_back();
    text += '\n';
  }
  return text;
}

std::string Indented(std::string_view text, std::string_view indent) {
  std::string lines;
  do {
    const std::string_view line = text.substr(0, text.find('\n'));
    lines += fmt::format("{}{}\n", indent, Visible(line));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
  } while (!text.empty());
  return lines;
}

std::string ShellQuote(std::string_view word) {
  const auto is_safe = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           std::string_view("_-./:,=+@").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_safe)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string_view("'\\''") : std::string_view(&c, 1);
  return quoted + "'";
}

}  // namespace plateau::core
