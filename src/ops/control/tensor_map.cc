// Maps from tensors to tensors, which flow through a graph as values.
#include <algorithm>
#include <cstring>
#include <map>

#include "ops/control/copy_on_write.h"
#include "ops/control/holder.h"
#include "ops/control/pieces.h"
#include "ops/op.h"

namespace plateau::core {
namespace {

struct KeyOrder {
  bool operator()(const Tensor& a, const Tensor& b) const {
    if (a.dtype() != b.dtype()) return a.dtype() < b.dtype();
    if (a.shape() != b.shape()) return std::ranges::lexicographical_compare(a.shape().dims(), b.shape().dims());
    if (a.dtype() != DType::kString) return a.size() > 0 && std::memcmp(a.bytes(), b.bytes(), a.byte_size()) < 0;
    return std::ranges::lexicographical_compare(a.Values<String>(), b.Values<String>(), {}, &String::view,
                                                &String::view);
  }
};

class TensorMap final : public Holder {
 public:
  static constexpr std::string_view kKind = "tensor map";
  using Entries = std::map<Tensor, Tensor, KeyOrder, ChargedAllocator<std::pair<const Tensor, Tensor>>>;

  explicit TensorMap(const Account& account) : charge_(account, sizeof(TensorMap)), entries_(charge_.account()) {}
  TensorMap(const Account& account, const TensorMap& other) : TensorMap(account) {
    for (const auto& [key, value] : other.entries_) Insert(key, value);
  }

  std::string_view kind() const override { return kKind; }
  const Entries& entries() const { return entries_; }

  // Both own their elements.
  void Insert(Tensor key, Tensor value) {
    Admit(value);
    entries_.insert_or_assign(std::move(key), std::move(value));
  }
  bool Erase(const Tensor& key) { return entries_.erase(key) > 0; }

 private:
  const Charge charge_;
  Entries entries_;
};

const TensorMap& MapInput(const KernelContext& c) { return c.Input(0, "input_handle", 0).As<TensorMap>(); }

Error NoSuchKey(const KernelContext& c) { return InvalidArgument("the map has no such key of {}", c.Input(1)); }

template <void (*kCompute)(KernelContext&)>
Kernel WithKey(const Attrs& attrs) {
  if (IsHandle(attrs.Type("key_dtype"))) ThrowUnsupportedDType(attrs.Type("key_dtype"));
  return Plain<kCompute>(attrs);
}

void Empty(KernelContext& c) { c.SetHandleOutput(0, DType::kVariant, std::make_shared<TensorMap>(c.account())); }

void MapSize(KernelContext& c) { c.Output<int32_t>(0, {})[0] = static_cast<int32_t>(MapInput(c).entries().size()); }

void HasKey(KernelContext& c) { c.Output<bool>(0, {})[0] = MapInput(c).entries().contains(c.Input(1)); }

void Insert(KernelContext& c) {
  Workspace& workspace = c.run().workspace;
  OutputToChange(c, MapInput(c)).Insert(Own(workspace, c.TakeInput(1)), Own(workspace, c.TakeInput(2)));
}

void Erase(KernelContext& c) {
  if (!OutputToChange(c, MapInput(c)).Erase(c.Input(1))) throw NoSuchKey(c);
}

Kernel PrepareLookup(const Attrs& attrs) {
  if (IsHandle(attrs.Type("key_dtype"))) ThrowUnsupportedDType(attrs.Type("key_dtype"));
  return [dtype = attrs.Type("value_dtype")](KernelContext& c) {
    const TensorMap::Entries& entries = MapInput(c).entries();
    const auto found = entries.find(c.Input(1));
    if (found == entries.end()) throw NoSuchKey(c);
    if (found->second.dtype() != dtype) throw InvalidArgument("expected a value of {}, got {}", dtype, found->second);
    c.SetOutput(0, found->second);
  };
}

Kernel PrepareStackKeys(const Attrs& attrs) {
  return [dtype = attrs.Type("key_dtype")](KernelContext& c) {
    const TensorMap::Entries& entries = MapInput(c).entries();
    if (entries.empty()) throw InvalidArgument("cannot stack the keys of an empty map");
    const Shape& shape = entries.begin()->first.shape();
    Joiner joiner(c, 0, dtype, shape.WithAxisInserted(0, std::ssize(entries)));
    for (const auto& [key, value] : entries) {
      if (key.dtype() != dtype || key.shape() != shape)
        throw InvalidArgument("expected keys of {}{}, got {}", dtype, shape, key);
      joiner.Append(key, key.size());
    }
  };
}

constexpr OpDef kOps[] = {
    {"EmptyTensorMap", "-> handle: variant", Plain<Empty>},
    {"TensorMapSize", "input_handle: variant -> size: int32", Plain<MapSize>},
    {"TensorMapHasKey", "input_handle: variant, key: key_dtype -> has_key: bool", WithKey<HasKey>},
    {"TensorMapInsert", "input_handle: variant, key: key_dtype, value: value_dtype -> output_handle: variant",
     WithKey<Insert>},
    {"TensorMapErase", "input_handle: variant, key: key_dtype -> output_handle: variant; value_dtype", WithKey<Erase>},
    {"TensorMapLookup", "input_handle: variant, key: key_dtype -> value: value_dtype", PrepareLookup},
    {"TensorMapStackKeys", "input_handle: variant -> keys: key_dtype", PrepareStackKeys},
};
const OpFamily kFamily("Control flow", kOps);

}  // namespace
}  // namespace plateau::core
