// Decision trees in a flat layout, whatever file they came from.
//
// The trees see rows only as columns of integers, so that a comparison of numbers and a test for a few categories are
// the same two instructions. Small trees are swept by SIMD, and the rest are walked many at a time without branches.
#pragma once

#include <cstdint>
#include <span>

#include "memory/charged_containers.h"
#include "ops/kernel_context.h"
#include "simd/sweep.h"

namespace plateau::core {

// A row passes if `(x & mask) > threshold`, where x is its element of the column.
struct ColumnTest {
  int32_t column;
  int32_t mask;
  int32_t threshold;
};

// The rows of one call. Several threads may read them at once.
class ForestRows {
 public:
  static constexpr int kBlock = simd::kSweepRows;

  virtual int64_t count() const = 0;
  // Writes what row `first + i` has in column `c` to `columns[c * kBlock + i]`, for each i below `rows`.
  virtual void FillColumns(int64_t first, int rows, int32_t* columns) const = 0;
  // Decides a split that a few tests could not express.
  virtual bool Passes(int32_t rule, int64_t row) const = 0;

 protected:
  ~ForestRows() = default;
};

// Safe on any thread once it is built.
class Forest {
 public:
  static constexpr size_t kMostTests = 4;

  // `account` must outlive the forest. Each leaf has `leaf_width` values.
  Forest(const Account& account, int64_t leaf_width);

  // Nodes come depth first, each split followed by the side that fails it and then the side that passes. A node that
  // comes after a whole tree starts the next.
  void Reserve(int64_t nodes);
  // To pass a split is to pass any of its tests. One with none, or with more than kMostTests, needs a `rule` that does
  // the same.
  void AddSplit(std::span<const ColumnTest> tests, int32_t rule = 0);
  void AddSplit(const ColumnTest& test) { AddSplit({&test, 1}); }
  // Returns the leaf's values, which start as zeros.
  std::span<float> AddLeaf();
  // Returns the first of `count` new columns.
  int32_t AddColumns(int32_t count);
  // Frees the room that was kept for more.
  void Trim();

  int64_t leaf_width() const { return leaf_width_; }
  int64_t tree_count() const { return std::ssize(trees_); }  // Of whole trees.
  int32_t next_depth() const { return vacancies_.empty() ? 0 : vacancies_.back().depth; }

  // Adds the values of the leaves that each row reaches to that row's `groups * leaf_width()` sums, in the order of
  // the trees. Tree t adds to group `t % groups`.
  void AddLeafValues(KernelContext& c, const ForestRows& rows, int64_t groups, float* sums) const;
  // Writes `tree_count()` numbers for each row: the places of its leaves among those of their trees.
  void FindLeaves(KernelContext& c, const ForestRows& rows, int32_t* leaves) const;

 private:
  // A row goes to `next` if it fails the test, and to the node after that if it passes. A leaf has a test that no row
  // passes, is its own `next`, and keeps its number in `mask`.
  struct Node {
    int32_t column_start;  // Or else the complement of a rule.
    int32_t mask;
    int32_t threshold;
    uint32_t next;
  };
  struct Tree {
    uint32_t root;
    int32_t first_leaf;
    uint32_t first_test;
    uint32_t test_count;  // Zero for a tree that cannot be swept.
    uint32_t most_steps;
  };
  // A node that has a place and is yet to come.
  struct Vacancy {
    uint32_t node;
    int32_t depth = 0;
    uint32_t steps = 0;   // The most that a walk takes to get there.
    uint32_t copies = 1;  // In every second place from `node` on.
    // For the side that passes a split: that split's tests, and the first leaf of the other side.
    uint32_t first_test = 0;
    uint32_t test_count = 0;
    int32_t first_failing_leaf = 0;
  };
  struct Block;
  // Gets the leaves that the rows of a block reach in a run of trees. Tree i of those starts at `i * block.rows`.
  using LeafVisitor = Callback<void(const Block& block, int64_t first_tree, int trees, const int32_t* leaves)>;

  Vacancy TakeVacancy();
  void Fill(const Vacancy& place, const Node& node);
  void VisitLeaves(KernelContext& c, const ForestRows& rows, LeafVisitor visit) const;
  void VisitBlock(const Block& block, LeafVisitor visit) const;
  void WalkRows(const Block& block, const Tree& tree, int32_t* leaves) const;
  void WalkTrees(const Block& block, int row, std::span<const Tree> trees, int32_t* leaves) const;
  // Moves each of `places` down to a leaf. Place i is that of the block's row `first_row + i * kRowStep`.
  template <bool kHasRules, int kRowStep>
  void Walk(const Block& block, int first_row, uint32_t most_steps, std::span<uint32_t> places) const;

  const int64_t leaf_width_;
  ChargedVector<Node> nodes_;
  ChargedVector<Tree> trees_;
  ChargedVector<simd::SweepTest> tests_;
  ChargedVector<float> leaf_values_;
  int32_t leaf_count_ = 0;
  int32_t column_count_ = 1;  // Leaves read the first column, so there must be one.
  bool has_rules_ = false;

  // The tree that is being added.
  ChargedVector<Vacancy> vacancies_;
  Tree growing_ = {};
  bool can_sweep_ = false;
};

}  // namespace plateau::core
