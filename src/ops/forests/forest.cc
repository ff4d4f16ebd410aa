#include "ops/forests/forest.h"

#include <algorithm>
#include <limits>

namespace plateau::core {
namespace {

constexpr int kBlock = ForestRows::kBlock;
constexpr int32_t kLargest = std::numeric_limits<int32_t>::max();
// Each of this many rows walks many trees at once. More rows go through one tree together.
constexpr int kFewRows = 7;
constexpr int kTreesAtOnce = 20;
// With more, a walk costs less than a sweep.
constexpr size_t kMostTestsToSweep = 128;

}  // namespace

struct Forest::Block {
  const ForestRows& source;
  int64_t first_row;
  int rows;
  const int32_t* columns;
};

Forest::Forest(const Account& account, int64_t leaf_width)
    : leaf_width_(leaf_width),
      nodes_(account),
      trees_(account),
      tests_(account),
      leaf_values_(account),
      vacancies_(account) {}

void Forest::Reserve(int64_t nodes) { nodes_.reserve(nodes); }

void Forest::Trim() {
  nodes_.shrink_to_fit();
  tests_.shrink_to_fit();
  leaf_values_.shrink_to_fit();
}

int32_t Forest::AddColumns(int32_t count) {
  if (count > kLargest / kBlock - column_count_) throw ResourceExhausted("the trees test too many features");
  return std::exchange(column_count_, column_count_ + count);
}

Forest::Vacancy Forest::TakeVacancy() {
  if (nodes_.size() > kLargest - 3 * kMostTests) throw ResourceExhausted("the trees have more than {} nodes", kLargest);
  if (vacancies_.empty()) {
    growing_ = {static_cast<uint32_t>(nodes_.size()), leaf_count_, static_cast<uint32_t>(tests_.size())};
    can_sweep_ = true;
    nodes_.emplace_back();
    return {growing_.root};
  }
  const Vacancy vacancy = vacancies_.back();
  vacancies_.pop_back();
  can_sweep_ &= leaf_count_ - growing_.first_leaf < simd::kSweepLeaves;
  for (uint32_t i = 0; can_sweep_ && i < vacancy.test_count; ++i) {
    const auto bit = [&](int32_t leaf) { return uint32_t{1} << (leaf - growing_.first_leaf); };
    tests_[vacancy.first_test + i].ruled_out = bit(leaf_count_) - bit(vacancy.first_failing_leaf);
  }
  return vacancy;
}

void Forest::Fill(const Vacancy& place, const Node& node) {
  for (uint32_t copy = 0; copy < place.copies; ++copy) nodes_[place.node + 2 * copy] = node;
}

// A row that fails one test goes on to a node with the next. Each of those has its own copy of the node that passes.
void Forest::AddSplit(std::span<const ColumnTest> tests, int32_t rule) {
  const Vacancy place = TakeVacancy();
  const bool needs_rule = tests.empty() || tests.size() > kMostTests;
  const auto next = static_cast<uint32_t>(nodes_.size()), links = static_cast<uint32_t>(needs_rule ? 1 : tests.size());
  nodes_.resize(next + 2 * links);
  const auto link = [&](uint32_t i) {
    return Node{tests[i].column * kBlock, tests[i].mask, tests[i].threshold, next + 2 * i};
  };
  Fill(place, needs_rule ? Node{~rule, 0, 0, next} : link(0));
  for (uint32_t i = 1; i < links; ++i) nodes_[next + 2 * (i - 1)] = link(i);
  has_rules_ |= needs_rule;

  const auto first_test = static_cast<uint32_t>(tests_.size());
  can_sweep_ &= !tests.empty() && first_test - growing_.first_test + tests.size() <= kMostTestsToSweep;
  for (const ColumnTest& test : tests.first(can_sweep_ ? tests.size() : 0))
    tests_.push_back({static_cast<uint32_t>(test.column * kBlock), test.mask, test.threshold, 0});
  vacancies_.push_back({next + 1, place.depth + 1, place.steps + links, links, first_test,
                        static_cast<uint32_t>(tests.size()), leaf_count_});
  vacancies_.push_back({next + 2 * (links - 1), place.depth + 1, place.steps + links});
}

std::span<float> Forest::AddLeaf() {
  const Vacancy place = TakeVacancy();
  Fill(place, {0, leaf_count_++, kLargest, place.node});
  growing_.most_steps = std::max(growing_.most_steps, place.steps);
  if (vacancies_.empty()) {
    if (!can_sweep_) tests_.resize(growing_.first_test);
    growing_.test_count = tests_.size() - growing_.first_test;
    trees_.push_back(growing_);
  }
  CountWork(leaf_width_);
  leaf_values_.resize(leaf_values_.size() + leaf_width_);
  return std::span(leaf_values_).last(leaf_width_);
}

// Each walk takes a step in turn, so that none waits for another. Those that have arrived stay at their leaves.
template <bool kHasRules, int kRowStep>
void Forest::Walk(const Block& block, int first_row, uint32_t most_steps, std::span<uint32_t> places) const {
  const Node* const nodes = nodes_.data();
  const int32_t* const columns = block.columns + first_row;
  const size_t count = places.size();
  for (uint32_t step = 1; step <= most_steps; ++step) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) {
      const Node& node = nodes[places[i]];
      const bool passes = kHasRules && node.column_start < 0
                              ? block.source.Passes(~node.column_start, block.first_row + first_row + i * kRowStep)
                              : ((columns + i * kRowStep)[node.column_start] & node.mask) > node.threshold;
      places[i] = node.next + passes;
    }
    if (step % 16 == 0) CountWork(16 * std::ssize(places));
    if (std::ranges::all_of(places, [&](uint32_t place) { return nodes[place].next == place; })) break;
  }
}

void Forest::WalkRows(const Block& block, const Tree& tree, int32_t* leaves) const {
  uint32_t places[kBlock];
  const std::span<uint32_t> walks(places, block.rows);
  std::ranges::fill(walks, tree.root);
  has_rules_ ? Walk<true, 1>(block, 0, tree.most_steps, walks) : Walk<false, 1>(block, 0, tree.most_steps, walks);
  for (const uint32_t place : walks) *leaves++ = nodes_[place].mask;
}

void Forest::WalkTrees(const Block& block, int row, std::span<const Tree> trees, int32_t* leaves) const {
  uint32_t places[kTreesAtOnce], steps = 0;
  const std::span<uint32_t> walks(places, trees.size());
  for (size_t i = 0; i < trees.size(); ++i) {
    places[i] = trees[i].root;
    steps = std::max(steps, trees[i].most_steps);
  }
  has_rules_ ? Walk<true, 0>(block, row, steps, walks) : Walk<false, 0>(block, row, steps, walks);
  for (size_t i = 0; i < trees.size(); ++i) leaves[i * block.rows + row] = nodes_[places[i]].mask;
}

void Forest::VisitBlock(const Block& block, LeafVisitor visit) const {
  int32_t leaves[kTreesAtOnce * kFewRows];
  static_assert(std::size(leaves) >= kBlock);
  if (block.rows <= kFewRows) {
    for (int64_t first = 0; first < tree_count(); first += kTreesAtOnce) {
      const int trees = static_cast<int>(std::min<int64_t>(kTreesAtOnce, tree_count() - first));
      CountWork(int64_t{trees} * block.rows);
      for (int row = 0; row < block.rows; ++row) WalkTrees(block, row, std::span(trees_).subspan(first, trees), leaves);
      visit(block, first, trees, leaves);
    }
    return;
  }
  Pace pace;
  for (int64_t index = 0; index < tree_count(); ++index) {
    const Tree& tree = trees_[index];
    pace.Step(block.rows);
    if (tree.test_count > 0) {
      simd::SweepTree({&tests_[tree.first_test], tree.test_count}, block.columns, block.rows, tree.first_leaf, leaves);
    } else {
      WalkRows(block, tree, leaves);
    }
    visit(block, index, 1, leaves);
  }
}

void Forest::VisitLeaves(KernelContext& c, const ForestRows& rows, LeafVisitor visit) const {
  const int64_t blocks = (rows.count() + kBlock - 1) / kBlock, size = int64_t{column_count_} * kBlock;
  const std::span<int32_t> scratch = c.Scratch<int32_t>(size * (blocks > 1 ? c.run().threads : 1));
  const auto visit_blocks = [&](int worker, int64_t begin, int64_t end) {
    int32_t* columns = &scratch[worker * size];
    std::fill_n(columns, kBlock, 0);
    for (int64_t first = begin * kBlock; first < end * kBlock; first += kBlock) {
      const Block block{rows, first, static_cast<int>(std::min<int64_t>(kBlock, rows.count() - first)), columns};
      CountWork(int64_t{column_count_} * block.rows);
      rows.FillColumns(first, block.rows, columns);
      VisitBlock(block, visit);
    }
  };
  constexpr int64_t kCostOfTree = 64;
  if (blocks == 1) return visit_blocks(0, 0, 1);
  c.run().ParallelForWorkers(blocks, size + tree_count() * kBlock * kCostOfTree, visit_blocks);
}

void Forest::AddLeafValues(KernelContext& c, const ForestRows& rows, int64_t groups, float* sums) const {
  const int64_t width = leaf_width_, stride = groups * width;
  const float* const values = leaf_values_.data();
  VisitLeaves(c, rows, [&](const Block& block, int64_t first_tree, int trees, const int32_t* leaves) {
    float* const block_sums = sums + block.first_row * stride;
    if (stride == 1 && block.rows == 1) {
      float sum = *block_sums;
      for (int tree = 0; tree < trees; ++tree) sum += values[leaves[tree]];
      *block_sums = sum;
      return;
    }
    const int count = block.rows;
    int64_t group = groups == 1 ? 0 : first_tree % groups;
    for (int tree = 0; tree < trees; ++tree, leaves += count) {
      float* sum = block_sums + group * width;
      if (++group == groups) group = 0;
      if (width == 1) {
#pragma GCC unroll 4
        for (int row = 0; row < count; ++row) sum[row * stride] += values[leaves[row]];
        continue;
      }
      CountShortLoop(count * width);
      for (int row = 0; row < count; ++row, sum += stride) {
        const float* leaf = values + leaves[row] * width;
        for (int64_t i = 0; i < width; ++i) sum[i] += leaf[i];
      }
    }
  });
}

void Forest::FindLeaves(KernelContext& c, const ForestRows& rows, int32_t* leaves) const {
  VisitLeaves(c, rows, [&](const Block& block, int64_t first_tree, int trees, const int32_t* found) {
    for (int64_t tree = first_tree; tree < first_tree + trees; ++tree) {
      for (int64_t row = block.first_row; row < block.first_row + block.rows; ++row)
        leaves[row * tree_count() + tree] = *found++ - trees_[tree].first_leaf;
    }
  });
}

}  // namespace plateau::core
