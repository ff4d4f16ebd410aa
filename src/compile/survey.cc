#include "compile/survey.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "base/float_mode.h"
#include "compile/build.h"
#include "compile/passes.h"
#include "ops/forests/names.h"
#include "ops/protos/chosen_fields.h"

namespace plateau::core {
namespace {

using UseKind = StateUse::Kind;
using First = StateUse::First;

constexpr std::string_view kFillingOps[] = {"Assign",
                                            "AssignVariableOp",
                                            "BoostedTreesCreateEnsemble",
                                            "BoostedTreesCreateQuantileStreamResource",
                                            "InitializeTable",
                                            "InitializeTableV2",
                                            "InitializeTableFromDataset",
                                            "InitializeTableFromTextFile",
                                            "InitializeTableFromTextFileV2",
                                            "LookupTableImport",
                                            "LookupTableImportV2",
                                            "MakeIterator",
                                            "SimpleMLLoadModelFromPath",
                                            "SimpleMLLoadModelFromPathWithHandle"};
// They test for contents, or hand the resource to ops that the survey cannot follow.
constexpr std::string_view kTestingOps[] = {"IsBoostedTreesEnsembleInitialized",
                                            "IsBoostedTreesQuantileStreamResourceInitialized", "IsVariableInitialized",
                                            "IteratorToStringHandle", "VarIsInitializedOp"};
constexpr std::string_view kIndifferentOps[] = {"DestroyResourceOp", "DisableCopyOnRead",
                                                "ExperimentalIteratorGetDevice", "IteratorGetDevice", "_Missing"};
// The ops that open the files at one of their inputs.
constexpr std::pair<std::string_view, size_t> kFileOps[] = {{"CSVDataset", 0},
                                                            {"CSVDatasetV2", 0},
                                                            {"FixedLengthRecordDataset", 0},
                                                            {"FixedLengthRecordDatasetV2", 0},
                                                            {"InitializeTableFromTextFile", 1},
                                                            {"InitializeTableFromTextFileV2", 1},
                                                            {"ReadFile", 0},
                                                            {"TFRecordDataset", 0},
                                                            {"TFRecordDatasetV2", 0},
                                                            {"TextLineDataset", 0},
                                                            {"WriteFile", 0}};

// An op with effects is taken to have lasting ones, unless it is known only to read, or to keep to its own run.
bool LeavesTraces(const IrNode& node) {
  constexpr std::string_view kHarmlessOps[] = {"Assert",
                                               "BoostedTreesPredict",
                                               "BoostedTreesQuantileStreamResourceGetBucketBoundaries",
                                               "CheckNumerics",
                                               "CheckNumericsV2",
                                               "DeepCopy",
                                               "Empty",
                                               "LookupTableFind",
                                               "LookupTableFindV2",
                                               "LookupTableSize",
                                               "LookupTableSizeV2",
                                               "Scann>TensorsToScann",
                                               "SentencepieceTokenizeOp",
                                               "SentencepieceTokenizeWithOffsetsOp",
                                               "SimpleMLInferenceLeafIndexOpWithHandle",
                                               "SimpleMLInferenceOp",
                                               "SimpleMLInferenceOpWithHandle",
                                               "WordpieceTokenizeWithOffsets"};
  return node.Has(kStateful) && !node.Has(kOpensResource) && !node.Has(kReadsVariable) && !node.IsAmong(kHarmlessOps) &&
         node.op->family != "Control flow" && node.op->family != "Values and calls";
}

// Whether the node's first inputs choose or count, and the rest are the arguments of each of its functions.
bool IsControlFlow(const IrNode& node) {
  const std::string_view op = node.op->name;
  return op == "For" || op.ends_with("If") || op.ends_with("Case") || op.ends_with("While");
}

std::vector<FunctionAttr> FunctionsOf(const IrNode& node) {
  std::vector<FunctionAttr> functions;
  for (const auto& [name, value] : node.attrs->entries()) {
    if (const auto* one = std::get_if<FunctionAttr>(&value)) functions.push_back(*one);
    if (const auto* several = std::get_if<std::vector<FunctionAttr>>(&value))
      functions.insert(functions.end(), several->begin(), several->end());
  }
  return functions;
}

// All of the node's functions, or else the one branch that a constant selects.
std::vector<FunctionAttr> FunctionsThatMayRun(const IrNode& node) {
  std::vector<FunctionAttr> functions = FunctionsOf(node);
  if (functions.empty() || node.inputs.empty()) return functions;
  const Tensor& selector = node.inputs[0].node->constant;
  if (!selector.has_value() || selector.rank() != 0) return functions;
  if (node.op->name.ends_with("If") && selector.dtype() == DType::kBool) {
    const auto* taken = node.attrs->FindAs<FunctionAttr>(selector.Values<bool>()[0] ? "then_branch" : "else_branch");
    if (taken != nullptr) return {*taken};
  } else if (node.op->name.ends_with("Case") && selector.dtype() == DType::kInt32) {
    const auto index = static_cast<size_t>(selector.Values<int32_t>()[0]);
    return {functions[std::min(index, functions.size() - 1)]};
  }
  return functions;
}

void MakeArgumentsConstant(IrGraph& ir, std::span<const Tensor> values) {
  for (size_t i = 0; i < values.size(); ++i) {
    IrNode& argument = *ir.arguments[i];
    if (!values[i].has_value() || values[i].dtype() != argument.output_types[0].dtype) continue;
    argument.kind = IrNode::Kind::kConstant;
    argument.constant = values[i];
  }
}

// What one graph, function or loop body does with the state that it names and with its arguments.
class Uses {
 public:
  struct OfArgument {
    size_t index;
    First first;
  };

  void Add(UseKind kind, std::string_view name, First first) {
    if (seen_names_.emplace(kind, name).second) named_.push_back({kind, std::string(name), first});
  }
  void AddArgument(size_t index, First first) {
    if (seen_arguments_.insert(index).second) arguments_.push_back({index, first});
  }

  const std::vector<StateUse>& named() const { return named_; }
  const std::vector<OfArgument>& arguments() const { return arguments_; }

  std::vector<DType> argument_types;
  std::map<std::string, TableLookup> lookups;      // By the table's resource name.
  std::map<size_t, std::string> argument_lookups;  // The first node that looks in each argument that is a table.

 private:
  std::vector<StateUse> named_;
  std::vector<OfArgument> arguments_;
  std::set<std::pair<UseKind, std::string>> seen_names_;
  std::set<size_t> seen_arguments_;
};

class Surveyor {
 public:
  Surveyor(const std::shared_ptr<Budget>& budget, const Graph& graph)
      : graph_(graph), constants_{budget, Use::kPlans}, expansion_(budget) {}

  Survey Run(const SurveyRequest& request) {
    IrArena arena;
    IrGraph ir = BuildGraph(arena, expansion_, graph_, request.feeds, request.fetches, request.targets, nullptr);
    PruneAndCheck(ir);
    LiftFrames(ir);
    const Uses uses = Scope(*this, ir, 0, request.values).TakeUses();
    Survey survey{.state = uses.named()};
    for (const auto& [resource, lookup] : uses.lookups) survey.lookups.push_back(lookup);
    survey.unfed_placeholders.assign(placeholders_.begin(), placeholders_.end());
    survey.leaves_traces = leaves_traces_;
    survey.lacks_rows = FindResultsWithoutRows(ir, request.declared);
    return survey;
  }

 private:
  // Follows the handles and the paths in one acyclic graph, from where they arise to the ops that use them.
  class Scope {
   public:
    Scope(Surveyor& surveyor, IrGraph& ir, int depth, std::span<const Tensor> values = {})
        : surveyor_(surveyor), depth_(depth) {
      Order(ir);
      LowerRefs(ir);
      MakeArgumentsConstant(ir, values);
      Simplify(ir, surveyor.constants_);
      RemoveUnused(ir);
      for (const IrNode* argument : ir.arguments) {
        argument_numbers_[argument] = uses_.argument_types.size();
        uses_.argument_types.push_back(argument->output_types[0].dtype);
      }
      for (IrNode* node : ir.nodes) {
        if (!node->is_constant()) Visit(*node);
      }
    }

    Uses TakeUses() { return std::move(uses_); }

   private:
    void Visit(IrNode& node) {
      surveyor_.leaves_traces_ |= LeavesTraces(node);
      if (node.Is("Placeholder") || node.Is("PlaceholderV2")) {
        surveyor_.placeholders_.insert(node.name);
      } else if (node.body) {
        Apply(Scope(surveyor_, *node.body, depth_ + 1).TakeUses(), node.inputs);
      } else if (!PassOn(node) && !node.IsAmong(kIndifferentOps) && !VisitFunctions(node)) {
        VisitInputs(node);
      }
    }

    // Returns whether the node only hands its inputs on.
    bool PassOn(const IrNode& node) {
      const std::string_view op = node.op->name;
      const bool routes = op.ends_with("Switch") || op.ends_with("Merge") || op.ends_with("NextIteration");
      if (!routes && !node.Has(kForwardsInputs)) return false;
      for (size_t i = 0; i < node.output_types.size() && !node.inputs.empty(); ++i)
        origins_[&node].push_back(OriginOf(node.inputs[routes ? 0 : i]));
      return true;
    }

    void VisitInputs(const IrNode& node) {
      if (node.op->name.starts_with("LookupTableFind")) RecordLookup(node.inputs[0], node.name);
      if (const auto* source = node.attrs->FindAs<std::string>("descriptor_source");
          source && protos::NamesDescriptorFile(*source))
        uses_.Add(UseKind::kFile, *source, First::kReads);
      const bool fills = node.IsAmong(kFillingOps) || node.Is("WriteFile");
      const size_t target = node.Is("MakeIterator") ? 1 : 0;
      const First on_target = fills && !node.may_be_dead           ? First::kFills
                              : fills || node.IsAmong(kTestingOps) ? First::kMayFill
                                                                   : First::kReads;
      if (node.op->family == kForestFamily && node.attrs->FindAs<std::string>("model_identifier") != nullptr)
        uses_.Add(UseKind::kForest, ResourceOfNamedForest(node.Attributes()), on_target);
      for (size_t i = 0; i < node.inputs.size(); ++i) {
        const DType dtype = node.inputs[i].type().dtype;
        const bool is_path = dtype == DType::kString && std::ranges::count(kFileOps, std::pair(node.op->name, i)) > 0;
        if (is_path || dtype == DType::kResource) Record(node.inputs[i], i == target ? on_target : First::kReads);
      }
    }

    // Returns whether that has accounted for the node's inputs.
    bool VisitFunctions(const IrNode& node) {
      bool accounted = false;
      for (const FunctionAttr& function : FunctionsThatMayRun(node)) {
        const Uses& callee = surveyor_.UsesOf(function, depth_ + 1);
        const std::optional<std::vector<Value>> arguments = ArgumentsOf(node, callee.argument_types);
        Apply(callee, arguments.value_or(std::vector<Value>()));
        accounted |= arguments.has_value();
      }
      return accounted;
    }

    // A dataset's function takes elements first and then what it has captured, so only its handles can be matched.
    static std::optional<std::vector<Value>> ArgumentsOf(const IrNode& node, const std::vector<DType>& types) {
      if (IsControlFlow(node)) {
        if (types.size() > node.inputs.size()) return std::nullopt;
        return std::vector(node.inputs.end() - std::ssize(types), node.inputs.end());
      }
      std::vector<Value> handles, arguments(types.size());
      std::ranges::copy_if(node.inputs, std::back_inserter(handles),
                           [](Value input) { return input.type().dtype == DType::kResource; });
      if (std::ssize(handles) != std::ranges::count(types, DType::kResource)) return std::nullopt;
      for (size_t i = 0, next = 0; i < types.size(); ++i) {
        if (types[i] == DType::kResource) arguments[i] = handles[next++];
      }
      return arguments;
    }

    // A branch or a loop's body may not run, so what it fills may stay empty.
    void Apply(const Uses& inner, std::span<const Value> arguments) {
      const auto weakened = [](First first) { return first == First::kFills ? First::kMayFill : first; };
      for (const StateUse& use : inner.named()) uses_.Add(use.kind, use.name, weakened(use.first));
      for (const auto& [index, first] : inner.arguments()) {
        if (index < arguments.size() && arguments[index].node != nullptr) Record(arguments[index], weakened(first));
      }
      uses_.lookups.insert(inner.lookups.begin(), inner.lookups.end());
      for (const auto& [index, node_name] : inner.argument_lookups) {
        if (index < arguments.size() && arguments[index].node != nullptr) RecordLookup(arguments[index], node_name);
      }
    }

    void RecordLookup(Value table, const std::string& node_name) {
      const IrNode& origin = *OriginOf(table);
      if (origin.kind == IrNode::Kind::kArgument) {
        uses_.argument_lookups.try_emplace(argument_numbers_[&origin], node_name);
      } else if (origin.op != nullptr && origin.op->name.find("HashTable") != std::string_view::npos) {
        const std::string resource = origin.Attributes().ResourceName();
        uses_.lookups.try_emplace(resource, TableLookup{resource, origin.name, node_name});
      }
    }

    void Record(Value value, First first) {
      const IrNode& origin = *OriginOf(value);
      if (origin.kind == IrNode::Kind::kArgument) {
        uses_.AddArgument(argument_numbers_[&origin], first);
      } else if (origin.is_constant()) {
        if (origin.constant.dtype() != DType::kString) return;
        for (const String& path : origin.constant.Values<String>()) uses_.Add(UseKind::kFile, path.view(), first);
      } else if (origin.Has(kOpensResource) && origin.op->family == "Tables") {
        const UseKind kind = origin.op->name.starts_with("Mutable") ? UseKind::kMutableTable : UseKind::kTable;
        uses_.Add(kind, origin.Attributes().ResourceName(), first);
      } else if (origin.Has(kOpensResource) && origin.op->name.starts_with("Var")) {
        uses_.Add(UseKind::kVariable, origin.Attributes().ResourceName(), first);
      } else if (origin.Has(kOpensResource) && origin.op->family == kForestFamily) {
        uses_.Add(UseKind::kForest, origin.Attributes().ResourceName(), first);
      } else if (origin.Is("Iterator") || origin.Is("IteratorV2")) {
        uses_.Add(UseKind::kIterator, origin.Attributes().ResourceName(), first);
      } else if (origin.Is("AnonymousHashTable")) {
        uses_.Add(UseKind::kAnonymousTable, origin.name, first);
      }
    }

    const IrNode* OriginOf(Value value) {
      const std::vector<const IrNode*>& passed_on = origins_[value.node];
      return passed_on.empty() ? value.node : passed_on[value.index];
    }

    Surveyor& surveyor_;
    const int depth_;
    Uses uses_;
    NodeTable<size_t> argument_numbers_;
    NodeTable<std::vector<const IrNode*>> origins_;
  };

  // A function that is recursive, too deep or not valid uses nothing here. Compiling it reports that.
  const Uses& UsesOf(const FunctionAttr& function, int depth) {
    std::string key = function.name + '\0';
    if (function.attrs) AppendKey(*function.attrs, key);
    expansion_.AddNode(key.size());
    const auto [entry, is_new] = functions_.try_emplace(std::move(key));
    if (!is_new || depth > kMostNestedCalls) return entry->second;
    try {
      IrArena arena;
      IrGraph ir = BuildFunction(arena, expansion_, graph_, function);
      PruneAndCheck(ir);
      LiftFrames(ir);
      entry->second = Scope(*this, ir, depth).TakeUses();
    } catch (const Error& error) {
      if (error.code() == Code::kResourceExhausted) throw;
    }
    return entry->second;
  }

  const Graph& graph_;
  const Account constants_;
  Expansion expansion_;
  std::map<std::string, Uses> functions_;
  std::set<std::string> placeholders_;
  bool leaves_traces_ = false;
};

}  // namespace

Survey SurveyCall(const std::shared_ptr<Budget>& budget, const Graph& graph, const SurveyRequest& request) {
  const ScopedFloatMode float_mode;  // Folding must give what a run would.
  return Surveyor(budget, graph).Run(request);
}

}  // namespace plateau::core
