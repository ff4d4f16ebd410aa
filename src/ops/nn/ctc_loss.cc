// The loss of connectionist temporal classification, by the forward-backward algorithm (Graves et al., 2006).
#include <numeric>

#include "ops/nn/ctc.h"
#include "ops/scratch_scope.h"

namespace plateau::core {
namespace {

struct LossOptions {
  bool collapses_labels;
  bool merges_repeats;
  bool skips_short_inputs;
};

// Where each sequence's labels start among the values of the sparse tensor, and where the last end.
std::span<const int64_t> LabelSplits(KernelContext& c, int64_t batch) {
  const Tensor& indices = c.Input(1, "labels_indices", 2);
  if (indices.dim(1) != 2 || indices.dim(0) != c.Input(2, "labels_values", 1).size()) {
    throw InvalidArgument("expected a pair of indices for each label, got shapes {} and {}", indices.shape(),
                          c.Input(2).shape());
  }
  const std::span<int64_t> splits = c.Scratch<int64_t>(batch + 1);
  std::ranges::fill(splits, 0);
  std::pair<int64_t, int64_t> previous(0, -1);
  for (int64_t i = 0; i < indices.dim(0); ++i) {
    const std::pair index(indices.Values<int64_t>()[2 * i], indices.Values<int64_t>()[2 * i + 1]);
    if (index <= previous || index.first >= batch || index.second < 0) {
      throw InvalidArgument("labels_indices: [{}, {}] is out of order or out of a batch of {}", index.first,
                            index.second, batch);
    }
    ++splits[index.first + 1];
    previous = index;
  }
  std::partial_sum(splits.begin(), splits.end(), splits.begin());
  return splits;
}

// The labels with a blank before, between and after them. A label that is the blank or beyond ends the sequence.
std::span<const int32_t> Interleave(KernelContext& c, std::span<const int32_t> labels, int32_t blank, bool collapse) {
  const std::span<int32_t> states = c.Scratch<int32_t>(2 * std::ssize(labels) + 1);
  std::ranges::fill(states, blank);
  size_t count = 1;
  for (size_t i = 0; i < labels.size(); ++i) {
    if (labels[i] >= blank || (collapse && i > 0 && labels[i] == labels[i - 1])) continue;
    if (labels[i] < 0 || (i > 0 && labels[i - 1] >= blank))
      throw InvalidArgument("labels_values: did not expect {} at {}", labels[i], i);
    states[count] = labels[i];
    count += 2;
  }
  return states.first(count);
}

// Returns the loss of one sequence, and writes its gradient.
template <class T>
double Align(KernelContext& c, const Sequences<T>& sequences, int64_t sequence, std::span<const int32_t> states,
             bool merges_repeats, T* gradient) {
  const int64_t steps = sequences.lengths[sequence], count = std::ssize(states), classes = sequences.classes;
  const auto may_stay = [&](int64_t s) { return merges_repeats || s % 2 == 0; };
  const auto may_skip_to = [&](int64_t s) {
    return s % 2 == 1 && s > 1 && s < count && !(merges_repeats && states[s] == states[s - 2]);
  };
  double* log_y = c.Scratch<double>(steps * classes).data();
  double* forward = c.Scratch<double>(CheckedMultiply(steps, count)).data();
  for (int64_t t = 0; t < steps; ++t) {
    CheckDeadline();
    sequences.LogProbabilities(t, sequence, log_y + t * classes);
    for (int64_t s = 0; s < count; ++s) {
      double sum = t == 0 && s < 2 ? 0 : kLogZero;
      if (t > 0) {
        const double* before = forward + (t - 1) * count;
        if (may_stay(s)) sum = before[s];
        if (s > 0) sum = LogAdd(sum, before[s - 1]);
        if (may_skip_to(s)) sum = LogAdd(sum, before[s - 2]);
      }
      forward[t * count + s] = sum + log_y[t * classes + states[s]];
    }
  }
  const double* end = forward + steps * count;
  const double log_total = count > 1 ? LogAdd(end[-1], end[-2]) : end[-1];

  // The log probability of the steps after t, from each state.
  const std::span<double> backward = c.Scratch<double>(count);
  for (int64_t s = 0; s < count; ++s) backward[s] = s >= count - 2 ? 0 : kLogZero;
  for (int64_t t = steps - 1; t >= 0; --t) {
    CheckDeadline();
    T* row = gradient + sequences.Offset(t, sequence);
    for (int64_t i = 0; i < classes; ++i) row[i] = static_cast<T>(std::exp(log_y[t * classes + i]));
    for (int64_t s = 0; s < count; ++s) {
      if (log_total != kLogZero)
        row[states[s]] -= static_cast<T>(std::exp(forward[t * count + s] + backward[s] - log_total));
      backward[s] += log_y[t * classes + states[s]];
    }
    for (int64_t s = 0; s < count; ++s) {
      if (!may_stay(s)) backward[s] = kLogZero;
      if (s + 1 < count) backward[s] = LogAdd(backward[s], backward[s + 1]);
      if (may_skip_to(s + 2)) backward[s] = LogAdd(backward[s], backward[s + 2]);
    }
  }
  return -log_total;
}

Kernel PrepareLoss(const Attrs& attrs) {
  const LossOptions options{attrs.Bool("preprocess_collapse_repeated"), attrs.Bool("ctc_merge_repeated"),
                            attrs.Bool("ignore_longer_outputs_than_inputs")};
  return ForTypes<FloatTypes>(attrs.Type("T"), [options]<class T>(KernelContext& c) {
    const Sequences<T> sequences(c, 3, Code::kInvalidArgument);
    const std::span<const int64_t> splits = LabelSplits(c, sequences.batch);
    const std::span<T> loss = c.ZeroOutput(0, kDTypeOf<T>, {sequences.batch}).template MutableValues<T>();
    T* gradient = c.ZeroOutput(1, kDTypeOf<T>, c.Input(0).shape()).template MutableValues<T>().data();
    for (int64_t i = 0; i < sequences.batch; ++i) {
      const ScratchScope scope(c.run().workspace);
      const int64_t steps = sequences.lengths[i], label_count = splits[i + 1] - splits[i];
      const std::span<const int32_t> states =
          Interleave(c, c.Input(2).Values<int32_t>().subspan(splits[i], label_count),
                     static_cast<int32_t>(sequences.classes - 1), options.collapses_labels);
      if (steps < 0 || label_count == 0 || (steps < std::ssize(states) / 2 && !options.skips_short_inputs)) {
        throw InvalidArgument("sequence {} has {} steps for {} labels", i, steps, states.size() / 2);
      }
      if (steps == 0 || (options.skips_short_inputs && steps < label_count)) continue;
      loss[i] = static_cast<T>(Align(c, sequences, i, states, options.merges_repeats, gradient));
    }
  });
}

constexpr OpDef kOps[] = {
    {"CTCLoss",
     "inputs: T, labels_indices: int64, labels_values: int32, sequence_length: int32 -> loss: T, gradient: T; "
     "preprocess_collapse_repeated = false, ctc_merge_repeated = true, ignore_longer_outputs_than_inputs = false, T = "
     "float32",
     PrepareLoss},
};
const OpFamily kFamily("Neural networks", kOps);

}  // namespace
}  // namespace plateau::core
