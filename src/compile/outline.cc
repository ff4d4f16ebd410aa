#include "compile/outline.h"

#include <map>

#include "compile/passes.h"
#include "exec/frame.h"

namespace plateau::core {

Program Outline(std::span<IrNode* const> nodes, std::span<const Value> arguments) {
  IrArena arena;
  IrGraph graph(arena);
  std::map<Value, Value> copies;
  for (const Value argument : arguments)
    copies[argument] = graph.arguments.emplace_back(arena.NewArgument("", argument.type()))->output();
  for (IrNode* node : nodes) {
    IrNode* copy = arena.NewNode(node->name);
    copy->op = node->op;
    copy->attrs = node->attrs;
    copy->output_types = node->output_types;
    for (const Value input : node->inputs) {
      Value& known = copies[input];
      if (known.node == nullptr) known = arena.NewConstant("", input.type().dtype, input.node->constant)->output();
      copy->inputs.push_back(known);
    }
    for (int i = 0; i < std::ssize(node->output_types); ++i) copies[node->output(i)] = copy->output(i);
    graph.nodes.push_back(copy);
  }
  graph.results = {graph.nodes.back()->output()};
  DerivedStore unused;  // No copy is invariant, so the program has no prelude.
  return Schedule(graph, unused, [](IrNode& node) { return MakeKernel(*node.op, *node.attrs, node.name); });
}

AttrMap TypesOf(std::span<const Value> inputs) {
  std::vector<DType> types;
  types.reserve(inputs.size());
  for (const Value input : inputs) types.push_back(input.type().dtype);
  AttrMap attrs;
  attrs.Set("T", std::move(types));
  return attrs;
}

void RunOutlined(const Program& program, KernelContext& c) {
  c.NoteSlowPath("the shapes do not suit the fused kernel, so the ops that it replaced run instead");
  Frame frame(program, c.run());
  for (int i = 0; i < c.input_count(); ++i) frame.argument(i) = c.TakeInput(i);
  frame.Execute();
  c.SetOutput(0, frame.TakeResult(0));
}

}  // namespace plateau::core
