// The dependency tree with the highest score, by the method of Chu, Liu and Edmonds in quadratic time.
#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/op.h"

namespace plateau::core {
namespace {

constexpr double kNoArc = -std::numeric_limits<double>::infinity();

// Node 0 is the source of the arcs to roots, and the words are 1 to `words`. Each node takes its best incoming arc, and
// a cycle of those becomes a new node.
class TreeSolver {
 public:
  // A word's arc from itself makes it a root.
  TreeSolver(const Account& account, int words, Callback<double(int target, int source)> score, bool allows_forest)
      : words_(words),
        arcs_(static_cast<size_t>(2 * words) * (words + 1), account),
        chosen_(2 * words, account),
        cycle_of_(2 * words, account),
        outermost_(words + 1, account) {
    PacedIota(outermost_.begin(), outermost_.end(), 0);
    double lowest = -kNoArc, highest = kNoArc;
    for (int target = 1; target <= words; ++target) {
      CountWork(words);
      for (int source = 1; source <= words; ++source) {
        const double value = score(target - 1, source - 1);
        if (!std::isfinite(value)) continue;
        const int from = source == target ? 0 : source;
        Incoming(target)[from] = {value, from, target};
        lowest = std::min(lowest, value);
        highest = std::max(highest, value);
      }
    }
    // A second root then costs more than it can gain.
    const double penalty = allows_forest || lowest > highest ? 0 : 1 + (words + 1) * (highest - lowest);
    for (int target = 1; target <= words; ++target) Incoming(target)[0].score -= penalty;
  }

  // Sets the source of each word, or returns false if some word cannot have one.
  bool Solve(std::span<int32_t> sources) {
    int nodes = words_ + 1;
    for (int node = 1; node < nodes; ++node) {
      CountWork(words_);
      for (const Arc& arc : Incoming(node)) {
        if (arc.score > kNoArc && arc.score >= chosen_[node].score) chosen_[node] = arc;
      }
      if (chosen_[node].target == 0) return false;
      int ancestor = Parent(node);
      while (ancestor != 0 && ancestor < node) ancestor = Parent(ancestor);
      if (ancestor == node) Contract(node, nodes++);
    }
    // The arc into a cycle replaces that of each node that it enters on its way to a word.
    for (int cycle = nodes - 1; cycle > words_; --cycle) {
      int member = chosen_[cycle].target;
      while (cycle_of_[member] != cycle) member = cycle_of_[member];
      chosen_[member] = chosen_[cycle];
      CountWork(words_);
    }
    for (int word = 1; word <= words_; ++word)
      sources[word - 1] = (chosen_[word].source == 0 ? word : chosen_[word].source) - 1;
    return true;
  }

 private:
  struct Arc {
    double score = kNoArc;
    int source = 0;  // Both are words, however deep in cycles.
    int target = 0;
  };

  std::span<Arc> Incoming(int node) { return std::span(arcs_).subspan(size_t{1} * node * (words_ + 1), words_ + 1); }
  int Parent(int node) const { return outermost_[chosen_[node].source]; }

  void Contract(int first, int cycle) {
    const std::span<Arc> merged = Incoming(cycle);
    for (int member = first; cycle_of_[member] == 0; member = Parent(member)) {
      CountWork(words_);
      cycle_of_[member] = cycle;
      for (const Arc& arc : Incoming(member)) {
        const double gain = arc.score - chosen_[member].score;
        if (gain > merged[arc.source].score) merged[arc.source] = {gain, arc.source, arc.target};
      }
    }
    for (int word = 1; word <= words_; ++word) {
      if (cycle_of_[outermost_[word]] != cycle) continue;
      outermost_[word] = cycle;
      merged[word] = {};
    }
  }

  const int words_;
  ChargedVector<Arc> arcs_;       // Into each node, the best from each word.
  ChargedVector<Arc> chosen_;     // For each node.
  ChargedVector<int> cycle_of_;   // For each node, or 0.
  ChargedVector<int> outermost_;  // For each word, the node that now stands for it.
};

Kernel PrepareTree(const Attrs& attrs) {
  return ForTypes<Types<float, double, int32_t>>(
      attrs.Type("T"), [allows_forest = attrs.Bool("forest")]<class T>(KernelContext& c) {
        constexpr int32_t kMostWords = 32767;
        const std::span<const int32_t> counts = c.Input(0, "num_nodes", 1).Values<int32_t>();
        const Tensor& scores = c.Input(1, "scores", 3);
        const int64_t rows = std::ssize(counts), width = scores.dim(1), most = std::min<int64_t>(width, kMostWords);
        if (scores.dim(0) != rows || scores.dim(2) != width)
          throw InvalidArgument("scores: expected {} square matrices, got {}", rows, scores);
        const std::span<T> totals = c.Output<T>(0, {rows});
        const std::span<int32_t> all_sources = c.Output<int32_t>(1, {rows, width});
        PacedFill(all_sources, -1);
        for (const int64_t row : Paced(rows)) {
          const int32_t words = counts[row];
          if (words < 1 || words > most)
            throw InvalidArgument("num_nodes: expected values in [1, {}], got {}", most, words);
          const T* matrix = scores.Values<T>().data() + row * width * width;
          const auto score = [&](int target, int source) { return matrix[target * width + source]; };
          const std::span<int32_t> sources = all_sources.subspan(row * width, words);
          const bool is_solved = TreeSolver(c.account(), words, score, allows_forest).Solve(sources);
          int roots = 0;
          totals[row] = 0;
          for (int word = 0; is_solved && word < words; ++word) {
            roots += sources[word] == word;
            totals[row] = WrappingAdd(totals[row], score(word, sources[word]));
          }
          if (!is_solved || (roots > 1 && !allows_forest))
            throw FailedPrecondition("scores: the finite ones of row {} allow no spanning tree", row);
        }
      });
}

constexpr OpDef kOps[] = {
    {"MaxSpanningTree", "num_nodes: int32, scores: T -> max_scores: T, argmax_sources: int32; forest = false",
     PrepareTree},
};
const OpFamily kFamily("TensorFlow Text", kOps);

}  // namespace
}  // namespace plateau::core
