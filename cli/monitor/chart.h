#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace plateau::core {

// Escapes text for use in an HTML element or attribute.
std::string EscapeHtml(std::string_view text);

struct Curve {
  struct Point {
    double seconds;
    double value;
  };

  std::string label;
  std::string_view style;  // The name of a CSS class in the page.
  std::vector<Point> points;
};

// Curves over time, as a <figure> with inline SVG and a legend.
struct Chart {
  std::string ToHtml() const;

  std::string caption;
  std::vector<Curve> curves;
  bool in_bytes = true;
  bool from_zero = true;
  double warm_up_seconds = 0;  // This part of the time axis is shaded.
  int width = 880;
  int height = 280;
};

}  // namespace plateau::core
