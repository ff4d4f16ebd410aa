#include "ops/shape_rules.h"

#include <algorithm>

namespace plateau::core::shapes {

void Scalars(ShapeContext& c) { c.SetAll({}); }

void Declared(ShapeContext& c) { c.Output().shape = c.attrs().DeclaredShape("shape"); }

void Broadcast(ShapeContext& c) {
  // Without that error, shapes that do not fit give a scalar.
  if (c.attrs().Has("incompatible_shape_error") && !c.attrs().Bool("incompatible_shape_error")) GiveUp();
  Dims dims;
  for (int i = 0; i < c.input_count(); ++i) dims = Broadcasted(dims, c.DimsOf(i));
  c.Set(dims);
}

void Reduction(ShapeContext& c) {
  constexpr int64_t kReduced = -2;
  const bool keeps_dims = c.attrs().Has("keep_dims") && c.attrs().Bool("keep_dims");
  if (keeps_dims && !c.IsConstant(1)) return OfRankOf(c);
  Dims dims = c.DimsOf(0);
  for (const int64_t axis : c.Integers(1)) At(dims, axis) = keeps_dims ? 1 : kReduced;
  std::erase(dims, kReduced);
  c.Set(dims);
}

void Resized(ShapeContext& c) {
  const Dims images = c.DimsOf(0, 4), size = c.Input(1).lengths.value_or(Dims(2, kUnknown));
  c.Set({images[0], size.at(0), size.at(1), images[3]});
}

}  // namespace plateau::core::shapes
