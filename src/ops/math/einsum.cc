// Einstein summation of one or two tensors, as a batch of matrix products.
//
// Each tensor is described by the step of each label, so that transposes and diagonals cost nothing. An operand is
// copied only if its labels cannot be merged into rows and columns, or if some are its alone to be summed over.
#include <array>
#include <bit>
#include <map>
#include <string>

#include "ops/math/matrix_product.h"
#include "ops/math/scalar.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

// Labels are small numbers. The first kMaxRank stand for the axes of the ellipsis, from its last.
constexpr int kMaxLabels = 3 * kMaxRank;
using LabelSet = uint32_t;

struct Labels {
  void Append(int label) { items[count++] = static_cast<uint8_t>(label); }
  const uint8_t* begin() const { return items; }
  const uint8_t* end() const { return items + count; }

  // The members of `set`, once each and in this order.
  Labels Among(LabelSet set) const {
    Labels result;
    for (const int label : *this) {
      if ((set >> label & 1) != 0) result.Append(label);
      set &= ~(1U << label);
    }
    return result;
  }

  Labels operator+(const Labels& more) const {
    Labels result = *this;
    for (const int label : more) result.Append(label);
    return result;
  }

  uint8_t items[kMaxLabels];
  int count = 0;
};

// One tensor's part of an equation.
struct Term {
  // With an ellipsis of `ellipsis_rank` axes written out.
  Labels Expand(int ellipsis_rank) const {
    Labels labels;
    for (int i = 0; i <= named.count; ++i) {
      for (int back = i == ellipsis_at ? ellipsis_rank : 0; back > 0; --back) labels.Append(back - 1);
      if (i < named.count) labels.Append(named.items[i]);
    }
    return labels;
  }

  Labels named;
  int ellipsis_at = -1;
};

struct Equation {
  Term inputs[2];
  Term output;
};

// `names` holds the characters that have labels. Only an input may add to them.
Term ParseTerm(std::string_view text, std::string& names, bool is_input) {
  Term term;
  while (!text.empty()) {
    if (text.starts_with("...") && term.ellipsis_at < 0) {
      term.ellipsis_at = term.named.count;
      text.remove_prefix(3);
      continue;
    }
    if (term.named.count == kMaxRank) throw InvalidArgument("equation: a term has more than {} labels", kMaxRank);
    if (is_input && names.find(text[0]) == std::string::npos) names += text[0];
    const size_t place = names.find(text[0]);
    if (text[0] == '.' || place == std::string::npos) throw InvalidArgument("equation: did not expect '{}'", text[0]);
    term.named.Append(kMaxRank + static_cast<int>(place));
    text.remove_prefix(1);
  }
  return term;
}

Equation ParseEquation(std::string_view text, int64_t input_count) {
  const size_t arrow = text.find("->"), comma = text.find(',');
  if (arrow == std::string_view::npos || input_count < 1 || input_count > 2 ||
      std::count(text.begin(), text.end(), ',') != input_count - 1 || (input_count == 2 && comma > arrow)) {
    throw InvalidArgument("equation: expected 'a->b' or 'a,b->c' for {} inputs, got '{}'", input_count, text);
  }
  Equation equation;
  std::string names;
  equation.inputs[0] = ParseTerm(text.substr(0, std::min(comma, arrow)), names, true);
  if (input_count == 2) equation.inputs[1] = ParseTerm(text.substr(comma + 1, arrow - comma - 1), names, true);
  equation.output = ParseTerm(text.substr(arrow + 2), names, false);
  return equation;
}

using Sizes = std::array<int64_t, kMaxLabels>;

// Where a tensor keeps the element for each value of its labels.
struct Layout {
  Layout() = default;
  // A dense tensor. Axes of one element are left out, which is also how the ellipsis broadcasts.
  Layout(const Labels& axes, const Shape& shape) : order(axes) {
    for (int axis = shape.rank() - 1; axis >= 0; size *= shape[axis--]) {
      if (shape[axis] == 1) continue;
      set |= 1U << axes.items[axis];
      steps[axes.items[axis]] += size;
    }
  }

  // The step of `labels` seen as one axis, or 0 if they do not lie that way.
  int64_t MergedStep(const Labels& labels, const Sizes& sizes) const {
    for (int i = 1; i < labels.count; ++i) {
      if (steps[labels.items[i - 1]] != steps[labels.items[i]] * sizes[labels.items[i]]) return 0;
    }
    return labels.count == 0 ? 1 : steps[labels.items[labels.count - 1]];
  }

  Labels order;
  LabelSet set = 0;
  Sizes steps = {};
  int64_t size = 1;
};

Shape ShapeOf(const Labels& labels, const Sizes& sizes) {
  Shape shape;
  for (const int label : labels) shape.Append(sizes[label]);
  return shape;
}

// An equation applied to the shapes of its inputs.
struct Problem {
  Problem(const Equation& equation, const KernelContext& c) {
    sizes.fill(-1);
    int ellipsis_rank = 0;
    for (int i = 0; i < c.input_count(); ++i) {
      const Term& term = equation.inputs[i];
      const Shape& shape = c.Input(i).shape();
      const int unnamed = shape.rank() - term.named.count;
      if (unnamed < 0 || (unnamed > 0 && term.ellipsis_at < 0)) {
        throw InvalidArgument("input {}: expected {} named axes, got shape {}", i, term.named.count, shape);
      }
      ellipsis_rank = std::max(ellipsis_rank, unnamed);
      const Labels labels = term.Expand(unnamed);
      for (int axis = 0; axis < shape.rank(); ++axis) Bind(labels.items[axis], shape[axis], i, axis);
      inputs[i] = Layout(labels, shape);
    }
    if (ellipsis_rank > 0 && equation.output.ellipsis_at < 0) {
      throw InvalidArgument("equation: the output lacks an ellipsis for the inputs' {} unnamed axes", ellipsis_rank);
    }
    const Labels labels = equation.output.Expand(ellipsis_rank);
    shape = ShapeOf(labels, sizes);
    output = Layout(labels, shape);
  }

  void Bind(int label, int64_t size, int input, int axis) {
    const bool broadcasts = label < kMaxRank;
    if (sizes[label] < 0 || (broadcasts && sizes[label] == 1)) sizes[label] = size;
    if (size != sizes[label] && !(broadcasts && size == 1)) {
      throw InvalidArgument("input {}: expected {} elements along axis {}, got {}", input, sizes[label], axis, size);
    }
  }

  Sizes sizes;
  Layout inputs[2];
  Layout output;
  Shape shape;
};

template <class T>
void AddAlong(const Run& run, std::span<const uint8_t> labels, const Sizes& sizes, const T* from, const Layout& source,
              T* to, const Layout& target) {
  if (labels.empty()) {
    *to = kAdd(*to, *from);
    return;
  }
  const int64_t size = sizes[labels[0]], from_step = source.steps[labels[0]], to_step = target.steps[labels[0]];
  if (labels.size() == 1) {
    for (int64_t i = 0; i < size; ++i) to[i * to_step] = kAdd(to[i * to_step], from[i * from_step]);
    return;
  }
  CheckDeadline();
  for (int64_t i = 0; i < size; ++i)
    AddAlong(run, labels.subspan(1), sizes, from + i * from_step, source, to + i * to_step, target);
}

// Copies to another layout, summing over the labels that it lacks.
template <class T>
void Rearrange(const Run& run, const Sizes& sizes, const T* from, const Layout& source, T* to, const Layout& target) {
  std::fill_n(to, target.size, T{0});
  const Labels labels = source.order.Among(source.set);
  AddAlong(run, std::span(labels.begin(), labels.end()), sizes, from, source, to, target);
}

// An input as matrices of `rows` by `columns`. Changes `layout` if that takes a copy.
template <class T>
Matrix<T> AsMatrices(KernelContext& c, int input, Layout& layout, const Sizes& sizes, const Labels& batch,
                     const Labels& rows, const Labels& columns) {
  const T* values = c.Input(input).Values<T>().data();
  const Labels kept = batch + rows + columns;
  if (kept.count != std::popcount(layout.set) || layout.MergedStep(rows, sizes) == 0 ||
      layout.MergedStep(columns, sizes) == 0) {
    const Layout dense(kept, ShapeOf(kept, sizes));
    T* copy = c.Scratch<T>(dense.size).data();
    Rearrange(c.run(), sizes, values, layout, copy, dense);
    values = copy;
    layout = dense;
  }
  return {values, ShapeOf(rows, sizes).size(), ShapeOf(columns, sizes).size(), layout.MergedStep(rows, sizes),
          layout.MergedStep(columns, sizes)};
}

template <class T>
void Contract(KernelContext& c, Problem& problem, T* out) {
  const Sizes& sizes = problem.sizes;
  const Layout& output = problem.output;
  // The operand that has the output's last label goes on the right, where results are contiguous.
  const Labels order = output.order.Among(output.set);
  const int right = order.count > 0 && (problem.inputs[1].set >> order.items[order.count - 1] & 1) == 0 ? 0 : 1;
  Layout &x = problem.inputs[1 - right], &y = problem.inputs[right];
  const Labels batch = order.Among(x.set & y.set), rows = order.Among(x.set & ~y.set),
               columns = order.Among(y.set & ~x.set);
  const Labels depth = x.order.Among(x.set & y.set & ~output.set);
  const Matrix<T> a = AsMatrices<T>(c, 1 - right, x, sizes, batch, rows, depth);
  const Matrix<T> b = AsMatrices<T>(c, right, y, sizes, batch, depth, columns);

  const Labels all = batch + rows + columns;
  const Layout dense(all, ShapeOf(all, sizes));
  const bool direct =
      dense.size == output.size && output.MergedStep(columns, sizes) == 1 && output.MergedStep(rows, sizes) != 0;
  const Layout& target = direct ? output : dense;
  T* product = direct ? out : c.Scratch<T>(dense.size).data();
  ProductBatch axes;
  for (const int label : batch) axes.Append({sizes[label], x.steps[label], y.steps[label], target.steps[label]});
  int64_t flops = 2 * a.rows * a.columns * b.columns;
  for (int i = 0; i < axes.rank; ++i) flops *= axes.axes[i].size;
  c.CountFlops(flops);
  MultiplyBatch(c, axes, a, b, product, rows.count == 0 ? b.columns : target.MergedStep(rows, sizes));
  if (!direct) Rearrange(c.run(), sizes, product, dense, out, output);
}

Kernel PrepareEinsum(const Attrs& attrs) {
  const Equation equation = ParseEquation(attrs.Text("equation"), attrs.Int("N"));
  return ForTypes<Join<SignedTypes, ComplexTypes>>(attrs.Type("T"), [equation]<class T>(KernelContext& c) {
    Problem problem(equation, c);
    const std::span<T> out = c.Output<T>(0, problem.shape);
    if (c.Input(0).size() == 0 || c.Input(c.input_count() - 1).size() == 0)
      return std::fill(out.begin(), out.end(), T{0});
    if (c.input_count() == 2) return Contract(c, problem, out.data());
    Rearrange(c.run(), problem.sizes, c.Input(0).Values<T>().data(), problem.inputs[0], out.data(), problem.output);
  });
}

void EinsumShape(ShapeContext& c) {
  constexpr std::string_view kEllipsis = "...";
  std::string_view equation = c.attrs().Text("equation");
  std::map<char, int64_t> lengths;
  Dims batch;
  for (int i = 0; i < c.input_count(); ++i) {
    const std::string_view labels = equation.substr(0, equation.find_first_of(",-"));
    equation = equation.substr(labels.size() + (i + 1 < c.input_count() ? 1 : 2));
    const size_t gap = labels.find(kEllipsis);
    const Dims dims = gap == std::string_view::npos ? c.DimsOf(i, static_cast<int>(labels.size())) : c.DimsOf(i);
    const std::string_view before = labels.substr(0, gap),
                           after = gap == std::string_view::npos ? "" : labels.substr(gap + kEllipsis.size());
    const auto note = [&](char label, int64_t length) {
      lengths[label] = Merged(lengths.emplace(label, length).first->second, length);
    };
    for (size_t k = 0; k < before.size(); ++k) note(before[k], dims.at(k));
    for (size_t k = 0; k < after.size(); ++k) note(after[k], dims.at(dims.size() - after.size() + k));
    batch = Broadcasted(batch, From(Before(dims, std::ssize(dims) - std::ssize(after)), std::ssize(before)));
  }
  Dims dims;
  for (size_t k = 0; k < equation.size(); k += equation[k] == '.' ? kEllipsis.size() : 1)
    dims = Joined(dims, equation[k] == '.' ? batch : Dims{lengths.at(equation[k])});
  c.Set(dims);
}

constexpr OpDef kOps[] = {
    {"Einsum", "inputs: N * T -> output: T; equation", PrepareEinsum, kWidensHalves, EinsumShape}};
const OpFamily kFamily("Math", kOps);

}  // namespace
}  // namespace plateau::core
