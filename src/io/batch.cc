#include "io/batch.h"

namespace plateau::core {

Batch Batch::Row(int64_t row) const {
  Batch single{.inputs = inputs, .rows = 1, .is_stacked = is_stacked, .place_unit = place_unit};
  if (!places.empty()) single.places = {places[row]};
  if (!texts.empty()) single.texts = {texts[row]};
  const int64_t width = std::ssize(kept) / rows.value_or(1);
  single.kept.assign(kept.begin() + row * width, kept.begin() + (row + 1) * width);
  if (rows == 1) return single;
  for (Tensor& input : single.inputs) {
    if (input.has_value()) input.Narrow(row * input.shape().Product(1, input.rank()), input.shape().WithDim(0, 1));
  }
  return single;
}

std::string Batch::Where() const {
  if (places.empty()) return "";
  if (places.front() == places.back()) return fmt::format("{} {}", place_unit, places.front());
  return fmt::format("{}s {} to {}", place_unit, places.front(), places.back());
}

}  // namespace plateau::core
