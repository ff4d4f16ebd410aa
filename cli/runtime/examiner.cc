#include "cli/runtime/examiner.h"

#include <algorithm>
#include <map>
#include <set>

#include "cli/runtime/difference.h"

namespace plateau::core {
namespace {

constexpr int kMostOpsInOneRun = 64;
constexpr size_t kMostSetsOfFeeds = 16;

// The tolerance for results that are rounded many times, such as a long sum or a whole model. It is about ten units in
// the last place of the half-precision dtype.
double LongRounding(DType half) { return half == DType::kBFloat16 ? 8e-2 : 1e-2; }

bool RoundsManyTimes(std::string_view op) {
  constexpr std::string_view kParts[] = {"MatMul", "Einsum", "Conv",    "Sum",     "Cumsum",    "Mean",
                                         "Prod",   "AddN",   "Softmax", "AvgPool", "Norm",      "While",
                                         "Exit",   "If",     "Case",    "Call",    "TensorList"};
  return std::ranges::any_of(kParts, [op](std::string_view part) { return op.find(part) != std::string_view::npos; });
}

std::optional<DType> Coarser(std::optional<DType> a, std::optional<DType> b) {
  return !a || b == DType::kBFloat16 ? b : a;
}

}  // namespace

struct Examiner::Search {
  // Runs many ops at once, and halves the range when one of them cannot be fetched.
  void Check(int begin, int end) {
    if (node || TryTogether(begin, end)) return;
    if (end - begin == 1) {
      if (unchecked == nullptr) unchecked = &flat.ops[begin];
      return;
    }
    const int middle = begin + (end - begin) / 2;
    Check(begin, middle);
    Check(middle, end);
  }

  bool TryTogether(int begin, int end) {
    Call whole = call;
    whole.fetches.clear();
    std::map<int, size_t> places;  // Of values, among the fetches.
    std::set<int> inputs;
    for (int i = begin; i < end; ++i) {
      for (const std::vector<int>* values : {&flat.ops[i].inputs, &flat.ops[i].outputs}) {
        for (const int value : *values) {
          if (flat.values[value].tap.empty()) continue;
          if (values == &flat.ops[i].inputs) inputs.insert(value);
          if (places.emplace(value, whole.fetches.size()).second) whole.fetches.push_back(flat.values[value].name);
        }
      }
    }
    if (places.empty()) return true;
    const Answer ours = examiner.ours_.Run(0, whole), reference = examiner.reference_.Run(0, whole);
    if (ours.error || reference.error) return false;
    bool are_equal = true;
    for (const auto& [value, place] : places) {
      if (Compare(ours.results[place], reference.results[place], 0).mismatches == 0) continue;
      are_equal = false;
      const FlatCall::Value& differing = flat.values[value];
      if (IsHalf(differing.dtype)) rounding[differing.op] = Coarser(rounding[differing.op], differing.dtype);
    }
    if (are_equal) return true;

    Call forced = whole;
    for (const int value : inputs) {
      forced.feeds.push_back(flat.values[value].tap);
      forced.values.push_back(reference.results[places[value]]);
    }
    const Answer our_steps = examiner.ours_.Run(0, forced), their_steps = examiner.reference_.Run(0, forced);
    if (our_steps.error || their_steps.error) return false;
    for (int i = begin; i < end; ++i) {
      for (const int value : flat.ops[i].outputs) {
        if (const auto place = places.find(value); place != places.end() && !node)
          Judge(flat.values[value], our_steps.results[place->second], their_steps.results[place->second]);
      }
    }
    return true;
  }

  void Judge(const FlatCall::Value& value, const Tensor& ours, const Tensor& reference) {
    const FlatCall::Op& op = flat.ops[value.op];
    std::optional<double> tolerance = examiner.tolerance_;
    if (IsHalf(value.dtype))
      tolerance = std::max(tolerance.value_or(0), LongRounding(value.dtype) / (RoundsManyTimes(op.op) ? 1 : 4));
    if (const Difference difference = Compare(ours, reference, tolerance); difference.mismatches > 0)
      node = {op, fmt::format("output {}: {}", value.output, difference.first_mismatch)};
  }

  Diagnosis Conclude(const Answer& ours, const Answer& reference) {
    if (node) return {.node = node};
    if (unchecked != nullptr)
      return {.remark = fmt::format("No op is seen to differ, but '{}' ({}) cannot be run alone.", unchecked->name,
                                    unchecked->op)};
    for (size_t i = 0; i < flat.ops.size(); ++i) {
      for (const int value : flat.ops[i].inputs) rounding[i] = Coarser(rounding[i], rounding[flat.values[value].op]);
    }
    Diagnosis diagnosis;
    for (size_t i = 0; i < flat.results.size(); ++i) {
      if (Compare(ours.results[i], reference.results[i], examiner.tolerance_).mismatches == 0) continue;
      const std::optional<DType> half = flat.results[i] < 0 ? std::nullopt : rounding[flat.values[flat.results[i]].op];
      if (!half)
        return {.remark =
                    "Each op agrees when both get the same inputs, so the difference builds up over many ops or arises "
                    "only when they run together."};
      if (Compare(ours.results[i], reference.results[i], LongRounding(*half)).mismatches > 0)
        return {.remark = fmt::format("Each op agrees when both get the same inputs, but the answers are further apart "
                                      "than the rounding of {} accounts for.",
                                      *half)};
      diagnosis.rounding = Coarser(diagnosis.rounding, half);
    }
    return diagnosis;
  }

  const Examiner& examiner;
  const FlatCall& flat;
  const Call& call;
  // For each op, the half-precision dtype whose rounding made the runtimes differ at or before it, if any did.
  std::vector<std::optional<DType>> rounding = std::vector<std::optional<DType>>(flat.ops.size());
  std::optional<DivergentNode> node;
  const FlatCall::Op* unchecked = nullptr;
};

const FlatCall& Examiner::FlatFormOf(const Call& call) {
  const auto known = std::ranges::find(flattened_, call.feeds, &Flattened::feeds);
  if (known != flattened_.end()) return known->flat;
  if (flattened_.size() == kMostSetsOfFeeds) throw Unimplemented("the requests give too many different sets of inputs");
  FlatCall flat = FlatCall::Of(graph_, graph_.FindCall(call.feeds, call.fetches, {}).spec(),
                               fmt::format("plateau_verify_{}", flattened_.size()));
  for (Runtime* runtime : {&ours_, &reference_}) runtime->Extend(flat.graph_def, flat.shared_tensors);
  flat.graph_def = {};
  return flattened_.emplace_back(Flattened{call.feeds, std::move(flat)}).flat;
}

Diagnosis Examiner::Examine(const Call& call, const Answer& ours, const Answer& reference) {
  try {
    Search search{*this, FlatFormOf(call), call};
    const int count = static_cast<int>(search.flat.ops.size());
    for (int first = 0; first < count; first += kMostOpsInOneRun)
      search.Check(first, std::min(first + kMostOpsInOneRun, count));
    return search.Conclude(ours, reference);
  } catch (const Error& error) {
    return {.remark = fmt::format("The ops could not be compared one by one: {}", error.what())};
  }
}

}  // namespace plateau::core
