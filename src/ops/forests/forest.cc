#include "ops/forests/forest.h"

#include <algorithm>
#include <limits>

namespace plateau::core {
namespace {

constexpr int kBlock = ForestRows::kBlock;
constexpr int32_t kLargest = std::numeric_limits<int32_t>::max();
// The walks that are under way at once. The more there are, the more of their cache misses overlap.
constexpr int kWalks = 512;
// Beyond these, a walk costs less than a sweep.
constexpr int kFewestRowsToSweep = 12;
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

int32_t Forest::AddColumns(int32_t count) {
  if (count > kLargest / kBlock - column_count_) throw ResourceExhausted("the trees test too many features");
  return std::exchange(column_count_, column_count_ + count);
}

Forest::Vacancy Forest::TakeVacancy() {
  if (nodes_.size() > kLargest - 3) throw ResourceExhausted("the trees have more than {} nodes", kLargest);
  if (vacancies_.empty()) {
    growing_ = {static_cast<uint32_t>(nodes_.size()), leaf_count_, static_cast<uint32_t>(tests_.size())};
    can_sweep_ = true;
    nodes_.emplace_back();
    return {growing_.root, 0};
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

void Forest::AddSplit(std::span<const ColumnTest> same_as, int32_t rule) {
  const Vacancy place = TakeVacancy();
  const auto next = static_cast<uint32_t>(nodes_.size());
  nodes_.resize(next + 2);
  if (same_as.size() == 1) {
    nodes_[place.node] = {same_as[0].column * kBlock, same_as[0].mask, same_as[0].threshold, next};
  } else {
    nodes_[place.node] = {~rule, 0, 0, next};
    has_rules_ = true;
  }
  const auto first_test = static_cast<uint32_t>(tests_.size());
  can_sweep_ &= !same_as.empty() && first_test - growing_.first_test + same_as.size() <= kMostTestsToSweep;
  for (const ColumnTest& test : same_as.first(can_sweep_ ? same_as.size() : 0))
    tests_.push_back({static_cast<uint32_t>(test.column * kBlock), test.mask, test.threshold, 0});
  vacancies_.push_back({next + 1, place.depth + 1, first_test, static_cast<uint32_t>(same_as.size()), leaf_count_});
  vacancies_.push_back({next, place.depth + 1});
}

std::span<float> Forest::AddLeaf() {
  const Vacancy place = TakeVacancy();
  nodes_[place.node] = {0, leaf_count_++, kLargest, place.node};
  if (vacancies_.empty()) {
    if (!can_sweep_) tests_.resize(growing_.first_test);
    growing_.test_count = tests_.size() - growing_.first_test;
    trees_.push_back(growing_);
  }
  CountWork(leaf_width_);
  leaf_values_.resize(leaf_values_.size() + leaf_width_);
  return std::span(leaf_values_).last(leaf_width_);
}

template <bool kHasRules>
void Forest::Walk(const Block& block, int64_t first_tree, int trees, int32_t* leaves) const {
  struct Walker {
    uint32_t node;
    uint16_t row;
    uint16_t place;
  } walkers[kWalks];
  int count = 0;
  for (int tree = 0; tree < trees; ++tree) {
    const uint32_t root = trees_[first_tree + tree].root;
    for (uint16_t row = 0; row < block.rows; ++row, ++count) walkers[count] = {root, row, static_cast<uint16_t>(count)};
  }
  const Node* const nodes = nodes_.data();
  const int32_t* const columns = block.columns;
  const auto step = [&](const Node& node, uint32_t row) -> uint32_t {
    if (kHasRules && node.column_start < 0)
      return node.next + block.source.Passes(~node.column_start, block.first_row + row);
    return node.next + ((columns[node.column_start + row] & node.mask) > node.threshold);
  };
  while (count > 0) {
    CountWork(count);
    int still_walking = 0;
    for (int i = 0; i < count; ++i) {
      Walker walker = walkers[i];
      const uint32_t between = step(nodes[walker.node], walker.row);
      walker.node = step(nodes[between], walker.row);
      leaves[walker.place] = nodes[between].mask;  // Right the last time.
      walkers[still_walking] = walker;
      still_walking += walker.node != between;
    }
    count = still_walking;
  }
}

void Forest::VisitBlock(const Block& block, LeafVisitor visit) const {
  int32_t leaves[kWalks];
  const auto sweeps = [&](int64_t tree) { return block.rows >= kFewestRowsToSweep && trees_[tree].test_count > 0; };
  for (int64_t first = 0; first < tree_count();) {
    int trees = 1;
    if (sweeps(first)) {
      const Tree& tree = trees_[first];
      CountWork(tree.test_count);
      simd::SweepTree({&tests_[tree.first_test], tree.test_count}, block.columns, block.rows, tree.first_leaf, leaves);
    } else {
      const int64_t most = std::min<int64_t>(kWalks / block.rows, tree_count() - first);
      while (trees < most && !sweeps(first + trees)) ++trees;
      has_rules_ ? Walk<true>(block, first, trees, leaves) : Walk<false>(block, first, trees, leaves);
    }
    visit(block, first, trees, leaves);
    first += trees;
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
    int64_t group = groups == 1 ? 0 : first_tree % groups;
    for (int tree = 0; tree < trees; ++tree, leaves += block.rows) {
      float* sum = block_sums + group * width;
      if (++group == groups) group = 0;
      if (width == 1) {
#pragma GCC unroll 4
        for (int row = 0; row < block.rows; ++row) sum[row * stride] += values[leaves[row]];
        continue;
      }
      CountShortLoop(block.rows * width);
      for (int row = 0; row < block.rows; ++row, sum += stride) {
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
