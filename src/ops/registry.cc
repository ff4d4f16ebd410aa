#include "ops/registry.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <vector>

#include "ops/dispatch.h"
#include "ops/widen.h"

namespace plateau::core {
namespace {

constinit const OpFamily* newest_family = nullptr;

// A model uses few of the ops, so a signature is parsed only when its op is first asked for.
class Registry {
 public:
  static Registry& Get() {
    static Registry& registry = *new Registry;
    return registry;
  }

  const Op* Find(std::string_view name) {
    const auto found = std::ranges::lower_bound(entries_, name, {}, &Entry::name);
    if (found == entries_.end() || found->name != name) return nullptr;
    std::atomic<const Op*>& place = ops_[found - entries_.begin()];
    if (const Op* op = place.load(std::memory_order_acquire)) return op;
    auto made = std::make_unique<const Op>(Parse(*found));
    const Op* first = nullptr;
    return place.compare_exchange_strong(first, made.get()) ? made.release() : first;
  }

  std::vector<Op> ParseAll() const {
    std::vector<Op> ops;
    ops.reserve(entries_.size());
    for (const Entry& entry : entries_) ops.push_back(Parse(entry));
    return ops;
  }

 private:
  struct Entry {
    std::string_view name;
    const OpDef* definition;
    const OpFamily* family;
  };

  Registry() {
    for (const OpFamily* family = OpFamily::first(); family != nullptr; family = family->next()) {
      for (const OpDef& op : family->ops()) entries_.push_back({op.name, &op, family});
    }
    std::ranges::sort(entries_, {}, &Entry::name);
    if (const auto twice = std::ranges::adjacent_find(entries_, {}, &Entry::name); twice != entries_.end())
      throw Internal("the op {} is defined twice", twice->name);
    ops_ = std::vector<std::atomic<const Op*>>(entries_.size());
  }

  static Op Parse(const Entry& entry) {
    return {*entry.definition, entry.family->name(), OpSignature(entry.definition->signature)};
  }

  std::vector<Entry> entries_;  // By name.
  std::vector<std::atomic<const Op*>> ops_;
};

void RefuseUnknownAttrs(const Op& op, const AttrMap& attrs) {
  for (const auto& [name, value] : attrs.entries()) {
    if (!name.starts_with('_') && !op.parsed.Declares(name)) {
      throw Unimplemented("the attribute {} = {} is not supported", name, AttrToString(value));
    }
  }
}

void RefuseUnknownDTypes(const AttrMap& attrs) {
  for (const auto& [name, value] : attrs.entries()) {
    if (name.starts_with('_')) continue;
    std::span<const DType> dtypes;
    if (const auto* one = std::get_if<DType>(&value)) dtypes = {one, 1};
    if (const auto* several = std::get_if<std::vector<DType>>(&value)) dtypes = *several;
    for (const DType dtype : dtypes) {
      if (dtype != DType::kInvalid && ElementSize(dtype) == 0) ThrowUnsupportedDType(dtype);
    }
  }
}

}  // namespace

OpFamily::OpFamily(std::string_view name, std::span<const OpDef> ops) noexcept
    : name_(name), ops_(ops), next_(std::exchange(newest_family, this)) {}

const OpFamily* OpFamily::first() { return newest_family; }

std::span<const Op> AllOps() {
  static const auto& ops = *new std::vector<Op>(Registry::Get().ParseAll());
  return ops;
}

const Op* FindOp(std::string_view name) { return Registry::Get().Find(name); }

Kernel MakeKernel(const Op& op, const AttrMap& attrs, std::string_view node_name, FunctionSource* functions) {
  RefuseUnknownAttrs(op, attrs);
  RefuseUnknownDTypes(attrs);
  const Attrs view(op, attrs, node_name, functions);
  if ((op.traits & kWidens) == 0) return op.prepare(view);

  const auto is_narrow = [&](const PortType& port) { return WidenedType(op, port.dtype) != port.dtype; };
  const std::vector<PortType> outputs = op.parsed.OutputTypes(attrs);
  if (std::ranges::none_of(outputs, is_narrow) && std::ranges::none_of(op.parsed.InputTypes(attrs), is_narrow)) {
    return op.prepare(view);
  }
  std::vector<DType> output_types;
  output_types.reserve(outputs.size());
  for (const PortType& port : outputs) output_types.push_back(port.is_ref ? DType::kResource : port.dtype);
  return WrapWideKernel(op, op.prepare(view.Widened()), std::move(output_types));
}

}  // namespace plateau::core
