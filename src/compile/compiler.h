// From a graph with feeds and fetches to a Program.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "compile/compiled_function.h"
#include "exec/program.h"
#include "graph/graph.h"

namespace plateau::core {

// What all compilations of one session share. It must outlive their programs.
struct CompilerState {
  std::shared_ptr<Budget> budget;
  bool optimize = true;  // The unoptimised program is the reference for the optimised one.
  DerivedStore derived;
  FunctionCache functions;
};

struct CompileRequest {
  std::span<const Endpoint> feeds;  // The program's first arguments.
  std::span<const Endpoint> fetches;
  std::span<const int32_t> targets;
  // If not null, placeholders with a constant default become further arguments, and are listed here.
  std::vector<int32_t>* optional_inputs = nullptr;
  // A program that runs once gains nothing from optimisation, and would hold its constants longer.
  bool runs_once = false;
};

// If the graph needs what Plateau lacks, throws Unsupported with all that is missing.
Program Compile(CompilerState& state, const Graph& graph, const CompileRequest& request);

// Lends `use` a compiler for the functions of the graph.
void WithFunctionsOf(CompilerState& state, const Graph& graph, Callback<void(FunctionSource&)> use);

}  // namespace plateau::core
