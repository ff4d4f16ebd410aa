#include "ops/nn/window_shapes.h"

namespace plateau::core {

bool HasChannelsFirst(const Attrs& attrs) {
  return attrs.Has("data_format") && attrs.Text("data_format").starts_with("NC");
}

Dims AfterSliding(const Attrs& attrs, Dims images, const Dims& window, const Dims& strides) {
  const std::string& padding = attrs.Text("padding");
  const Dims dilations = attrs.Has("dilations") ? attrs.Ints("dilations") : Dims(images.size(), 1);
  for (size_t axis = 0; axis < images.size(); ++axis) {
    int64_t& length = images[axis];
    if (strides.at(axis) < 1 || window.at(axis) == 0) GiveUp();
    if (padding == "EXPLICIT") {
      const Dims sides = attrs.Ints("explicit_paddings");
      length = Plus(length, Plus(sides.at(2 * axis), sides.at(2 * axis + 1)));
    }
    if (padding != "SAME") {
      const int64_t reach = window[axis] < 0 ? kUnknown : Times(window[axis] - 1, dilations.at(axis));
      length = reach == kUnknown || length < reach ? kUnknown : length - reach;
    }
    length = Over(Plus(length, strides[axis] - 1), strides[axis]);
  }
  return images;
}

}  // namespace plateau::core
