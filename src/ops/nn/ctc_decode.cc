// The likeliest labels of sequences under connectionist temporal classification.
#include "base/pace.h"
#include "ops/nn/ctc.h"

namespace plateau::core {
namespace {

// The labels of a batch, as the parts of a sparse tensor.
class SparseLabels {
 public:
  explicit SparseLabels(const Account& account) : indices_(account), values_(account) {}

  void AddSequence(std::span<const int32_t> labels) {
    for (const int64_t i : Paced(std::ssize(labels))) indices_.insert(indices_.end(), {shape_[0], i});
    values_.insert(values_.end(), labels.begin(), labels.end());
    ++shape_[0];
    shape_[1] = std::max(shape_[1], std::ssize(labels));
  }

  // Sets the outputs `first`, `first + step` and `first + 2 * step`.
  void Emit(KernelContext& c, int first, int step) const {
    c.SetIndexOutput(first, DType::kInt64, {std::ssize(values_), 2}, indices_);
    c.SetVectorOutput<int64_t>(first + step, values_);
    c.SetVectorOutput<int64_t>(first + 2 * step, shape_);
  }

 private:
  ChargedVector<int64_t> indices_;
  ChargedVector<int64_t> values_;
  int64_t shape_[2] = {};
};

Kernel PrepareGreedyDecoder(const Attrs& attrs) {
  const int64_t blank_index = attrs.Int("blank_index");
  return ForTypes<FloatTypes>(
      attrs.Type("T"), [blank_index, merges = attrs.Bool("merge_repeated")]<class T>(KernelContext& c) {
        const Sequences<T> sequences(c, 1);
        const int64_t blank = blank_index < 0 ? blank_index + sequences.classes : blank_index;
        if (blank < 0 || blank >= sequences.classes)
          throw InvalidArgument("blank_index: expected one of {} classes, got {}", sequences.classes, blank_index);
        const std::span<T> costs = c.Output<T>(3, {sequences.batch, 1});
        SparseLabels decoded(c.account());
        ChargedVector<int32_t> labels(c.account());
        for (const int64_t i : Paced(sequences.batch)) {
          labels.clear();
          costs[i] = 0;
          for (int64_t step = 0, previous = -1; step < sequences.lengths[i]; ++step) {
            CountWork(sequences.classes);
            const T* row = sequences.logits + sequences.Offset(step, i);
            const int64_t label = std::max_element(row, row + sequences.classes) - row;
            costs[i] -= row[label];
            if (label != blank && !(merges && label == previous)) labels.push_back(static_cast<int32_t>(label));
            previous = label;
          }
          decoded.AddSequence(labels);
        }
        decoded.Emit(c, 0, 1);
      });
}

// A beam search over a tree of prefixes. The last class is the blank.
class BeamSearch {
 public:
  BeamSearch(const Account& account, int64_t width, int64_t classes)
      : width_(width), prefixes_(account), beam_(account), branches_(account), children_(classes - 1, kNone, account) {
    prefixes_.push_back({.now = {.total = 0, .blank = 0}});
    beam_.push_back({0, 0});
  }

  void Step(const double* log_probabilities) {
    branches_ = Ranked();
    beam_.clear();
    for (const Entry& branch : branches_) prefixes_[branch.prefix].before = prefixes_[branch.prefix].now;
    for (const Entry& branch : branches_) Continue(branch.prefix, log_probabilities);
    for (const Entry& branch : branches_) {
      if (Qualifies(prefixes_[branch.prefix].before.total)) Extend(branch.prefix, log_probabilities);
    }
  }

  struct Entry {
    double log_probability;  // Never NaN.
    int64_t prefix;
  };

  // Best first. Only Step may follow.
  const ChargedVector<Entry>& Ranked() {
    std::sort(beam_.begin(), beam_.end(), Better);
    return beam_;
  }

  void Labels(int64_t prefix, bool merge_repeated, ChargedVector<int32_t>& labels) const {
    labels.clear();
    for (; prefix != 0; prefix = prefixes_[prefix].parent) {
      const int32_t label = prefixes_[prefix].label;
      if (!merge_repeated || labels.empty() || labels.back() != label) labels.push_back(label);
    }
    std::reverse(labels.begin(), labels.end());
  }

 private:
  static constexpr int kNone = -1;

  // Log probabilities of a prefix: in all, and by what its paths end in.
  struct Scores {
    double total = kLogZero;
    double blank = kLogZero;
    double label = kLogZero;
  };

  struct Prefix {
    int32_t label = kNone;
    int64_t parent = kNone;
    int64_t first_child = kNone;
    int64_t next_sibling = kNone;
    Scores before;
    Scores now;
  };

  static bool Better(const Entry& a, const Entry& b) {
    return a.log_probability != b.log_probability ? a.log_probability > b.log_probability : a.prefix < b.prefix;
  }

  // A label repeats only across a blank.
  static double ScoreToAppend(const Prefix& prefix, int32_t label) {
    return label == prefix.label ? prefix.before.blank : prefix.before.total;
  }

  bool InBeam(int64_t prefix) const { return prefixes_[prefix].now.total != kLogZero; }
  bool Qualifies(double total) const {
    return total > kLogZero && (std::ssize(beam_) < width_ || total > beam_.front().log_probability);
  }

  // The beam is a heap with its worst entry in front.
  void Admit(int64_t prefix) {
    if (std::ssize(beam_) == width_) {
      prefixes_[beam_.front().prefix].now = {};
      std::pop_heap(beam_.begin(), beam_.end(), Better);
      beam_.pop_back();
    }
    const double total = prefixes_[prefix].now.total;
    beam_.push_back({std::isnan(total) ? kLogZero : total, prefix});
    std::push_heap(beam_.begin(), beam_.end(), Better);
  }

  void Continue(int64_t index, const double* log_probabilities) {
    Prefix& prefix = prefixes_[index];
    if (prefix.parent != kNone) {
      if (InBeam(prefix.parent))
        prefix.now.label = LogAdd(prefix.now.label, ScoreToAppend(prefixes_[prefix.parent], prefix.label));
      prefix.now.label += log_probabilities[prefix.label];
    }
    prefix.now.blank = prefix.before.total + log_probabilities[children_.size()];
    prefix.now.total = LogAdd(prefix.now.blank, prefix.now.label);
    Admit(index);
  }

  void Extend(int64_t parent, const double* log_probabilities) {
    std::ranges::fill(children_, kNone);
    for (int64_t child = prefixes_[parent].first_child; child != kNone; child = prefixes_[child].next_sibling) {
      children_[prefixes_[child].label] = child;
    }
    for (int32_t label = 0; label < std::ssize(children_); ++label) {
      int64_t child = children_[label];
      if (child != kNone && InBeam(child)) continue;
      const double total = ScoreToAppend(prefixes_[parent], label) + log_probabilities[label];
      if (!Qualifies(total)) {
        if (child != kNone) prefixes_[child].before = {};
        continue;
      }
      if (child == kNone) {
        child = std::ssize(prefixes_);
        prefixes_.push_back({.label = label, .parent = parent, .next_sibling = prefixes_[parent].first_child});
        prefixes_[parent].first_child = child;
      }
      prefixes_[child].now = {.total = total, .label = total};
      Admit(child);
    }
  }

  int64_t width_;
  ChargedVector<Prefix> prefixes_;
  ChargedVector<Entry> beam_;
  ChargedVector<Entry> branches_;    // The beam before this step.
  ChargedVector<int64_t> children_;  // Of the prefix being extended, by label.
};

Kernel PrepareBeamSearchDecoder(const Attrs& attrs) {
  const int64_t paths = attrs.IntAtLeast("top_paths", 1), width = attrs.IntAtLeast("beam_width", paths);
  return ForTypes<FloatTypes>(attrs.Type("T"), [=, merges = attrs.Bool("merge_repeated")]<class T>(KernelContext& c) {
    const Sequences<T> sequences(c, 1);
    const std::span<T> scores = c.Output<T>(c.output_count() - 1, {sequences.batch, paths});
    double* log_probabilities = c.Scratch<double>(sequences.classes).data();
    ChargedVector<SparseLabels> decoded(paths, SparseLabels(c.account()), c.account());
    ChargedVector<int32_t> labels(c.account());
    for (const int64_t i : Paced(sequences.batch)) {
      BeamSearch search(c.account(), width, sequences.classes);
      for (const int64_t step : Paced(sequences.lengths[i])) {
        CheckDeadline();
        sequences.LogProbabilities(step, i, log_probabilities);
        search.Step(log_probabilities);
      }
      const auto& best = search.Ranked();
      if (std::ssize(best) < paths)
        throw InvalidArgument("top_paths: sequence {} has only {} paths, not {}", i, best.size(), paths);
      for (const int64_t path : Paced(paths)) {
        search.Labels(best[path].prefix, merges, labels);
        decoded[path].AddSequence(labels);
        scores[i * paths + path] = static_cast<T>(best[path].log_probability);
      }
    }
    for (int path = 0; path < paths; ++path) decoded[path].Emit(c, path, static_cast<int>(paths));
  });
}

constexpr OpDef kOps[] = {
    {"CTCGreedyDecoder",
     "inputs: T, sequence_length: int32 -> decoded_indices: int64, decoded_values: int64, decoded_shape: int64, "
     "log_probability: T; merge_repeated = false, blank_index = -1, T = float32",
     PrepareGreedyDecoder},
    {"CTCBeamSearchDecoder",
     "inputs: T, sequence_length: int32 -> decoded_indices: top_paths * int64, decoded_values: top_paths * int64, "
     "decoded_shape: top_paths * int64, log_probability: T; beam_width, merge_repeated = true, T = float32",
     PrepareBeamSearchDecoder},
};
const OpFamily kFamily("Neural networks", kOps);

}  // namespace
}  // namespace plateau::core
