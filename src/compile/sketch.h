// What a graph tells of a tensor before it runs, and the rules that carry that from an op's inputs to its outputs.
// A rule in doubt says nothing.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "compile/extent.h"
#include "compile/ir.h"

namespace plateau::core {

struct Sketch {
  enum class Content {
    kUnknown,
    kConstant,
    kData,     // The values of a request, or a function of them that knows nothing of their places in the batch.
    kOffsets,  // Where the items of each row start.
  };

  Extents shape;
  Extents numbers;  // The elements of a scalar or a vector of integers.
  Content content = Content::kUnknown;
  std::optional<Extent> hot_count;  // For a mask that was made by OneHot, how many of its elements are set.
};

// A node, with the sketches of its inputs.
struct SketchedNode {
  const Sketch& operator[](size_t input) const { return *inputs[input]; }
  const Extents& shape(size_t input) const { return inputs[input]->shape; }
  Attrs attrs() const { return node.Attributes(); }
  // The only element of an input, or all of them, if they are fixed.
  std::optional<int64_t> Integer(size_t input) const {
    const std::optional<std::vector<int64_t>> integers = Integers(input);
    return integers && integers->size() == 1 ? std::optional(integers->front()) : std::nullopt;
  }
  std::optional<std::vector<int64_t>> Integers(size_t input) const {
    std::vector<int64_t> integers;
    for (const Extent number : inputs[input]->numbers.leading) {
      if (number.is_fixed()) integers.push_back(number.number);
    }
    return inputs[input]->numbers.has_size(std::ssize(integers)) ? std::optional(integers) : std::nullopt;
  }

  const IrNode& node;
  std::vector<const Sketch*> inputs;
};

struct SketchRule {
  std::string_view ops;  // With spaces between them.
  Sketch (*sketch)(const SketchedNode&);
  bool is_for_all_outputs = false;  // Otherwise it is for the first.
};

std::span<const SketchRule> ArraySketchRules();
std::span<const SketchRule> MathSketchRules();
// For an op that computes each element of its output from that of its first input.
Sketch SketchElementwise(const SketchedNode& node);

}  // namespace plateau::core
