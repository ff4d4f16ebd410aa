#include "compile/compiler.h"

#include <algorithm>
#include <map>
#include <utility>
#include <variant>

#include "base/float_mode.h"
#include "compile/build.h"
#include "compile/inplace_writes.h"
#include "compile/loop_weights.h"
#include "compile/passes.h"
#include "compile/unsupported.h"
#include "ops/host_files.h"

namespace plateau::core {
namespace {

// Gathers what a program needs and Plateau lacks, each thing once.
class Shortfall {
 public:
  void Add(const IrNode& node, const Error& error) {
    // An op that calls functions passes their gaps on as they are.
    if (const auto* in_function = dynamic_cast<const Unsupported*>(&error)) {
      for (const Gap& gap : in_function->gaps()) Add(gap);
    } else {
      const std::string_view op = node.Is("_Missing") ? std::string_view(node.Attributes().Text("op")) : node.op->name;
      Add({std::string(op), std::string(error.message()), node.name});
    }
  }

  void ThrowIfAny() const {
    std::vector<Gap> gaps;
    for (const auto& [what, gap] : gaps_) gaps.push_back(gap);
    if (!gaps.empty()) throw Unsupported(std::move(gaps));
  }

 private:
  void Add(const Gap& gap) { gaps_.try_emplace({gap.op, gap.reason}, gap); }

  std::map<std::pair<std::string, std::string>, Gap> gaps_;
};

// Hands an op a function that has been compiled already.
class GivenFunction final : public FunctionSource {
 public:
  explicit GivenFunction(std::shared_ptr<const Function> function) : function_(std::move(function)) {}
  std::shared_ptr<const Function> Instantiate(const FunctionAttr&) override { return function_; }

 private:
  std::shared_ptr<const Function> function_;
};

// How deep programs lie in each other. Compiling, running and freeing them all recurse that far.
class Nesting {
 public:
  // Notes a program of this height at the present depth.
  void Reach(int height) {
    if (depth_ + height > kMostNestedCalls) {
      throw InvalidArgument("functions call themselves, or nest over {} deep", kMostNestedCalls);
    }
    deepest_ = std::max(deepest_, depth_ + height);
  }

  // While it lives, the compiler is one program deeper.
  class Level {
   public:
    explicit Level(Nesting& nesting) : nesting_(nesting) {
      nesting.Reach(1);
      deepest_before_ = std::exchange(nesting.deepest_, ++nesting.depth_);
    }
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() {
      --nesting_.depth_;
      nesting_.deepest_ = std::max(nesting_.deepest_, deepest_before_);
    }

    int height() const { return nesting_.deepest_ - nesting_.depth_ + 1; }

   private:
    Nesting& nesting_;
    int deepest_before_ = 0;
  };

 private:
  int depth_ = 0;
  int deepest_ = 0;
};

class Compiler final : public FunctionSource {
 public:
  Compiler(CompilerState& state, const Graph& graph, Expansion& expansion)
      : state_(state), graph_(graph), expansion_(expansion) {}

  Program CompileGraph(IrGraph& ir, bool optimize) {
    SplitFusions(ir);
    UpgradeArrays(ir);
    PruneAndCheck(ir);
    LiftFrames(ir);
    return CompileAcyclic(ir, optimize);
  }

  std::shared_ptr<const Function> Instantiate(const FunctionAttr& attr) override {
    return Instantiate(attr, false, {});
  }

 private:
  // Tells the body of a While from its condition.
  class WhileFunctions final : public FunctionSource {
   public:
    WhileFunctions(Compiler& compiler, const IrNode& node)
        : compiler_(compiler), body_(node.attrs->FindAs<FunctionAttr>("body")), packed_(node.packed_inputs) {}
    std::shared_ptr<const Function> Instantiate(const FunctionAttr& attr) override {
      return compiler_.Instantiate(attr, &attr == body_, packed_);
    }

   private:
    Compiler& compiler_;
    const FunctionAttr* body_;
    std::span<const int64_t> packed_;
  };

  std::shared_ptr<const Function> Instantiate(const FunctionAttr& attr, bool is_while_body,
                                              std::span<const int64_t> packed) {
    std::string key = attr.name + '\0' + (is_while_body ? 'w' : 'f');
    for (const int64_t place : packed) key += fmt::format("{},", place);
    key += ';';
    if (attr.attrs) AppendKey(*attr.attrs, key);
    if (const FunctionCache::Found known = state_.functions.Find(key); known.function) {
      nesting_.Reach(known.height);
      return known.function;
    }
    if (const auto failed = failures_.find(key); failed != failures_.end()) {
      std::visit([](auto error) { throw error; }, failed->second);
    }
    const Nesting::Level level(nesting_);
    expansion_.AddNode(key.size());
    try {
      IrArena arena;
      IrGraph ir = BuildFunction(arena, expansion_, graph_, attr);
      ir.is_while_body = is_while_body;
      TakePacked(ir, packed);
      const size_t declared_results = ir.results.size();
      Program program = CompileGraph(ir, state_.optimize);
      program.added_state_count = ir.results.size() - declared_results;
      auto function = MakeFunction(attr.name, std::move(program), state_.budget, /*takes_dead=*/false);
      state_.functions.Insert(key, function, level.height());
      return function;
    } catch (const Unsupported& error) {
      failures_.emplace(key, error);
      throw;
    } catch (const Error& error) {
      failures_.emplace(key, error);
      throw;
    }
  }

  Program CompileAcyclic(IrGraph& ir, bool optimize) {
    if (FollowInplaceWrites(ir)) optimize = false;
    Order(ir);
    LowerRefs(ir);
    InvertDivisors(ir);
    FindMasks(ir);
    if (optimize) {
      Simplify(ir, {state_.budget, Use::kPlans});
      RemoveUnused(ir);
      if (WidenHalves(ir)) {
        Simplify(ir, {state_.budget, Use::kPlans});
        RemoveUnused(ir);
      }
      MarkInvariants(ir);
      LookUpInVariables(ir);
      PackLoopWeights(ir, [&](IrArena& arena, const FunctionAttr& function) {
        return BuildFunction(arena, expansion_, graph_, function);
      });
      if (ir.is_while_body) BatchListProducts(ir);
      FindGelu(ir);
      FuseDense(ir);
      FuseConvolutions(ir);
      ChainConvolutions(ir);
      FuseLookups(ir);
      FuseFormulas(ir);
    }
    Shortfall shortfall;
    Program program = Schedule(ir, state_.derived, [&](IrNode& node) {
      try {
        return Prepare(node, optimize);
      } catch (Error& error) {
        if (error.code() != Code::kUnimplemented) {
          StepLabel{node.name, node.op->name}.PrependTo(error);
          throw;
        }
        shortfall.Add(node, error);
        AddFunctionsOf(node, shortfall);
        return Kernel();
      }
    });
    shortfall.ThrowIfAny();
    return program;
  }

  Kernel Prepare(IrNode& node, bool optimize) {
    if (node.kernel) return std::move(node.kernel);
    if (node.Is("While") || node.Is("StatelessWhile")) {
      WhileFunctions functions(*this, node);
      return MakeKernel(*node.op, *node.attrs, node.name, &functions);
    }
    if (node.is_built && UsesOnlyGivenPaths(*node.op, *node.attrs))
      return WithHostFiles(MakeKernel(*node.op, *node.attrs, node.name, this));
    if (!node.body) return MakeKernel(*node.op, *node.attrs, node.name, this);
    const Nesting::Level level(nesting_);
    GivenFunction body(
        MakeFunction(node.name, CompileAcyclic(*node.body, optimize), state_.budget, /*takes_dead=*/true));
    return MakeKernel(*node.op, *node.attrs, node.name, &body);
  }

  // An op gives up at the first of its functions that lacks something, but the report should cover them all.
  void AddFunctionsOf(const IrNode& node, Shortfall& shortfall) {
    if (node.body) return;
    for (const auto& [name, value] : node.attrs->entries()) {
      std::span<const FunctionAttr> functions;
      if (const auto* one = std::get_if<FunctionAttr>(&value)) functions = {one, 1};
      if (const auto* several = std::get_if<std::vector<FunctionAttr>>(&value)) functions = *several;
      for (const FunctionAttr& function : functions) {
        try {
          Instantiate(function);
        } catch (const Error& error) {
          if (error.code() == Code::kUnimplemented) shortfall.Add(node, error);
        }
      }
    }
  }

  CompilerState& state_;
  const Graph& graph_;
  Expansion& expansion_;
  // So that a function that many nodes call fails only once.
  std::map<std::string, std::variant<Error, Unsupported>> failures_;
  Nesting nesting_;
};

}  // namespace

Program Compile(CompilerState& state, const Graph& graph, const CompileRequest& request) {
  const ScopedFloatMode float_mode;  // Folding must give what a run would.
  Expansion expansion(state.budget);
  IrArena arena;
  IrGraph ir =
      BuildGraph(arena, expansion, graph, request.feeds, request.fetches, request.targets, request.optional_inputs);
  return Compiler(state, graph, expansion).CompileGraph(ir, state.optimize && !request.runs_once);
}

void WithFunctionsOf(CompilerState& state, const Graph& graph, Callback<void(FunctionSource&)> use) {
  const ScopedFloatMode float_mode;
  Expansion expansion(state.budget);
  Compiler compiler(state, graph, expansion);
  use(compiler);
}

}  // namespace plateau::core
