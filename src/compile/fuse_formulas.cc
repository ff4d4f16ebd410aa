#include <algorithm>

#include "compile/formula_steps.h"
#include "compile/outline.h"
#include "compile/passes.h"
#include "compile/rewriter.h"

namespace plateau::core {
namespace {

// Few enough that their inputs, and views of those, also fit in a formula.
constexpr size_t kMostMembers = (Formula::kMostValues - 2) / 3;

bool IsOperand(Value input) { return input.type().dtype == DType::kFloat32; }

// For each node, the last node of its formula. A node joins one only if nothing else reads it, so a formula has one
// result, and can run where its last node would have.
NodeTable<IrNode*> FindRoots(const IrGraph& graph, Rewriter& rewriter) {
  NodeTable<IrNode*> roots;
  NodeTable<size_t> sizes;
  for (auto at = graph.nodes.rbegin(); at != graph.nodes.rend(); ++at) {
    IrNode* node = *at;
    const std::optional<FormulaStep> step = AsFormulaStep(node->output());
    if (!step) continue;
    const std::vector<IrNode*>& readers = rewriter.Readers(*node);
    IrNode* root = readers.empty() || readers[0] == nullptr || node->required ? nullptr : roots[readers[0]];
    const auto is_member = [&](const IrNode* reader) { return reader != nullptr && roots[reader] == root; };
    const size_t size = node->output_types.size();
    if (root != nullptr && sizes[root] + size <= kMostMembers && std::ranges::all_of(readers, is_member)) {
      roots[node] = root;
      sizes[root] += size;
    } else if (!step->is_view()) {
      roots[node] = node;
      sizes[node] = 1;
    }
  }
  return roots;
}

class FormulaBuilder {
 public:
  FormulaBuilder(IrNode& root, NodeTable<IrNode*>& roots) : root_(root), roots_(roots) { Visit(root.output(), true); }

  void Fuse(Rewriter& rewriter) {
    if (results_.size() < 2) return;
    Formula formula(static_cast<int>(inputs_.size()), Steps());
    Program fallback;
    try {
      fallback = Outline(nodes_, inputs_);
    } catch (const Error& error) {
      if (error.code() != Code::kUnimplemented) throw;
      return;  // Left as they are, the nodes are reported with all else that is missing.
    }
    FuseWithFallback(root_, std::move(formula), std::move(fallback));
    AttrMap attrs;
    attrs.Set("N", std::ssize(inputs_));
    rewriter.Replace(root_, root_.name, "_Formula", std::move(inputs_), std::move(attrs));
  }

 private:
  // A view costs nothing, so each formula that reads one takes it again for itself.
  void Visit(Value value, bool is_read_by_member) {
    if (std::ranges::count(inputs_, value) > 0 || std::ranges::count(results_, value) > 0) return;
    const bool is_member = roots_[value.node] == &root_;
    const std::optional<FormulaStep> step = AsFormulaStep(value);
    if (!is_member && !(is_read_by_member && step && step->is_view())) return inputs_.push_back(value);
    for (const Value input : value.node->inputs) {
      if (IsOperand(input)) Visit(input, is_member);
    }
    results_.push_back(value);
    if (std::ranges::count(nodes_, value.node) == 0) nodes_.push_back(value.node);
  }

  uint8_t NumberOf(Value value) const {
    if (const auto input = std::ranges::find(inputs_, value); input != inputs_.end()) return input - inputs_.begin();
    return inputs_.size() + (std::ranges::find(results_, value) - results_.begin());
  }

  std::vector<FormulaStep> Steps() const {
    std::vector<FormulaStep> steps;
    steps.reserve(results_.size());
    for (const Value result : results_) {
      uint8_t* operand = steps.emplace_back(*AsFormulaStep(result)).operands;
      for (const Value input : result.node->inputs) {
        if (IsOperand(input)) *operand++ = NumberOf(input);
      }
    }
    return steps;
  }

  IrNode& root_;
  NodeTable<IrNode*>& roots_;
  std::vector<Value> inputs_;
  std::vector<Value> results_;  // Of the steps.
  std::vector<IrNode*> nodes_;
};

}  // namespace

void FuseFormulas(IrGraph& graph) {
  Rewriter rewriter(graph);
  NodeTable<IrNode*> roots = FindRoots(graph, rewriter);
  for (IrNode* node : graph.nodes) {
    if (roots[node] == node) FormulaBuilder(*node, roots).Fuse(rewriter);
  }
  rewriter.Finish();
}

}  // namespace plateau::core
