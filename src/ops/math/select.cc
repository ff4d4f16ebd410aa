// Choosing each element from one of several tensors.
#include "ops/math/elementwise.h"
#include "ops/math/scalar.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

// Moves elements as kWords words each. A mask takes the place of a branch, which conditions would mispredict.
template <class Word, int kWords = 1>
void SelectWords(const ElementData& data, const BroadcastBlock& block) {
  using Alias [[gnu::may_alias]] = Word;
  const auto choose = [](uint8_t condition, Word yes, Word no) {
    const Word mask = -static_cast<Word>(condition != 0);
    return static_cast<Word>((yes & mask) | (no & ~mask));
  };
  const auto [c, t, e] = block.sources;
  const int64_t columns = block.columns;
  for (int64_t row = 0; row < block.rows; ++row) {
    const uint8_t* condition = static_cast<const uint8_t*>(data.inputs[0]) + c.At(row, 0);
    const Alias* yes = static_cast<const Alias*>(data.inputs[1]) + t.At(row, 0) * kWords;
    const Alias* no = static_cast<const Alias*>(data.inputs[2]) + e.At(row, 0) * kWords;
    Alias* out = static_cast<Alias*>(data.output) + (block.first + row * columns) * kWords;
    if (kWords == 1 && t.column_step == 1 && e.column_step == 1) {
      if (c.column_step == 0) {
        std::memmove(out, *condition != 0 ? yes : no, columns * sizeof(Word));
      } else {
        simd::FillInBatches<Word>(out, columns, [&](int64_t i) { return choose(condition[i], yes[i], no[i]); });
      }
      continue;
    }
    if (kWords == 1 && c.column_step == 1 && t.column_step != e.column_step) {
      const bool yes_varies = t.column_step == 1;
      const Alias* varying = yes_varies ? yes : no;
      const Word fixed = yes_varies ? *no : *yes;
      simd::FillInBatches<Word>(
          out, columns, [&](int64_t i) { return choose((condition[i] != 0) == yes_varies, varying[i], fixed); });
      continue;
    }
    for (int64_t i = 0; i < columns; ++i) {
      for (int word = 0; word < kWords; ++word) {
        out[i * kWords + word] = choose(condition[i * c.column_step], yes[i * t.column_step * kWords + word],
                                        no[i * e.column_step * kWords + word]);
      }
    }
  }
}

// Complex numbers are aligned only as their parts are.
ElementLoop SelectLoop(DType dtype) {
  if (dtype == DType::kComplex64) return {SelectWords<uint32_t, 2>, dtype};
  switch (ElementSize(dtype)) {
    case 1:
      return {SelectWords<uint8_t>, dtype};
    case 2:
      return {SelectWords<uint16_t>, dtype};
    case 4:
      return {SelectWords<uint32_t>, dtype};
    case 8:
      return {SelectWords<uint64_t>, dtype};
    default:
      return {SelectWords<uint64_t, 2>, dtype};
  }
}

void Select(KernelContext& c, const Shape& condition_shape, const Shape& shape) {
  const std::span<const bool> condition = c.Input(0).Values<bool>();
  const Tensor &yes = c.Input(1), &no = c.Input(2);
  if (condition.size() == 1 && (condition[0] ? yes : no).shape() == shape) {
    c.SetOutput(0, c.TakeInput(condition[0] ? 1 : 2));
    return;
  }
  const std::initializer_list<const Shape*> operands = {&condition_shape, &yes.shape(), &no.shape()};
  if (IsPlain(yes.dtype())) return ComputeBroadcast(c, SelectLoop(yes.dtype()), shape, operands);
  Tensor& output = c.Output(0, yes.dtype(), shape);
  if (shape.size() == 0) return;
  BroadcastPlan(shape, operands).ForEachElement(0, shape.size(), [&](int64_t i, const int64_t* from) {
    CheckDeadline();
    condition[from[0]] ? CopyElements(yes, from[1], output, i, 1) : CopyElements(no, from[2], output, i, 1);
  });
}

// The condition is a scalar, has the shape of the choices, or has an element for each of their rows.
void ComputeSelect(KernelContext& c) {
  RequireSameShape(c.Input(1), c.Input(2));
  const Shape& shape = c.Input(1).shape();
  Shape condition = c.Input(0).shape();
  if (condition.rank() == 1 && shape.rank() > 1 && condition[0] == shape[0]) {
    while (condition.rank() < shape.rank()) condition.Append(1);
  } else if (condition.rank() > 0 && condition != shape) {
    throw InvalidArgument("condition: expected a scalar, the shape {} or its first dimension, got {}", shape,
                          condition);
  }
  Select(c, condition, shape);
}

void ComputeSelectV2(KernelContext& c) {
  const Shape &condition = c.Input(0).shape(), &yes = c.Input(1).shape(), &no = c.Input(2).shape();
  if (condition == yes && yes == no) return Select(c, condition, yes);
  Select(c, condition, BroadcastShapes(condition, BroadcastShapes(yes, no)));
}

constexpr auto kClip = []<class T>(T x, T lowest, T highest) { return kMaximum(kMinimum(x, highest), lowest); };

void ClipFloats(const ElementData& data, const BroadcastBlock& block) {
  float* out = static_cast<float*>(data.output) + block.first;
  // Two passes would overwrite the lower limit before reading it, if the output has taken its memory.
  if (data.output == data.inputs[1]) return TernaryLoop<float, decltype(kClip)>().run(data, block);
  simd::Zip(simd::Binary::kMinimum, FloatOperand(data, block, 0), FloatOperand(data, block, 2), out, block.rows,
            block.columns);
  simd::Zip(simd::Binary::kMaximum, {out, block.columns, 1}, FloatOperand(data, block, 1), out, block.rows,
            block.columns);
}

Kernel PrepareClipByValue(const Attrs& attrs) {
  const ElementLoop loop =
      attrs.Type("T") == DType::kFloat32
          ? ElementLoop{ClipFloats, DType::kFloat32}
          : VisitType(OtherRealTypes(), attrs.Type("T"), []<class T>() { return TernaryLoop<T, decltype(kClip)>(); });
  return [loop](KernelContext& c) {
    const Shape &shape = c.Input(0).shape(), &lowest = c.Input(1).shape(), &highest = c.Input(2).shape();
    if ((lowest.rank() > 0 && lowest != shape) || (highest.rank() > 0 && highest != shape)) {
      throw InvalidArgument("expected limits that are scalars or of shape {}, got {} and {}", shape, lowest, highest);
    }
    ComputeBroadcast(c, loop, shape, {&shape, &lowest, &highest});
  };
}

constexpr OpDef kOps[] = {
    {"Select", "condition: bool, t: T, e: T -> output: T", Plain<ComputeSelect>, kPure, shapes::Like<1>},
    {"SelectV2", "condition: bool, t: T, e: T -> output: T", Plain<ComputeSelectV2>, kPure, shapes::Broadcast},
    {"ClipByValue", "t: T, clip_value_min: T, clip_value_max: T -> output: T", PrepareClipByValue, kWidens,
     shapes::Like<0>},
};
const OpFamily kFamily("Math", kOps);

}  // namespace
}  // namespace plateau::core
