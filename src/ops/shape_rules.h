// The rules for shapes that several families of ops share. An op's own rule lies beside its kernel.
#pragma once

#include "ops/shape_context.h"

namespace plateau::core::shapes {

// The first output has the shape of this input.
template <int kInput = 0>
void Like(ShapeContext& c) {
  c.Output().shape = c.Input(kInput).shape;
}

// The same for every output.
template <int kInput = 0>
void AllLike(ShapeContext& c) {
  for (int i = 0; i < c.output_count(); ++i) c.Output(i).shape = c.Input(kInput).shape;
}

// This input lists the lengths of the first output's axes.
template <int kInput = 0>
void ListedBy(ShapeContext& c) {
  c.Set(c.Lengths(kInput));
}

// Only the ranks of the first outputs are known.
template <int... kRanks>
void OfRanks(ShapeContext& c) {
  int output = 0;
  (c.Set(output++, Dims(kRanks, kUnknown)), ...);
}

// Only the rank is known, which is that of this input.
template <int kInput = 0>
void OfRankOf(ShapeContext& c) {
  c.Set(Dims(c.DimsOf(kInput).size(), kUnknown));
}

void Scalars(ShapeContext& c);
// As the attribute `shape` says.
void Declared(ShapeContext& c);
// Of all inputs.
void Broadcast(ShapeContext& c);
// Of input 0, along the axes that input 1 lists.
void Reduction(ShapeContext& c);
// A batch of images, whose new height and width are input 1.
void Resized(ShapeContext& c);

}  // namespace plateau::core::shapes
