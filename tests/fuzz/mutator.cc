#include "tests/fuzz/mutator.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <random>

#include "base/arithmetic.h"
#include "format/tensor_proto.h"
#include "ops/registry.h"

namespace plateau::core::fuzz {
namespace {

constexpr int64_t Bit(int place) { return int64_t{1} << place; }
constexpr auto kInt32 = static_cast<int64_t>(DType::kInt32), kInt64 = static_cast<int64_t>(DType::kInt64);
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// clang-format off
constexpr int64_t kSmallIntegers[] = {-3, -2, -1, -1, 0, 0, 1, 1, 2, 2, 3, 4, 5, 7, 8, 9, 10, 11, 16, 17, 33, 64, 65};
constexpr int64_t kLargeIntegers[] = {
    127, -128, 255, 1000, 46341, 65536, -65536, Bit(30), INT32_MAX - 1, Bit(31), Bit(32), Bit(32) + 1, Bit(40), Bit(61),
    -Bit(62), INT64_MAX - 1};
constexpr int64_t kExtremeIntegers[] = {INT32_MAX, INT32_MIN, Bit(62), INT64_MAX, INT64_MAX, INT64_MIN};
constexpr double kReals[] = {
    0, -0.0, 0.5, 1, -1, 2, 1e-45, 1e-30, 1e-9, 256, 1e5, -1e5, 0x1p31, -3e9, 0x1p63, 1e30, -1e30, 3.4e38, 1e308,
    kInfinity, -kInfinity, std::numeric_limits<double>::quiet_NaN()};
constexpr std::string_view kWords[] = {
    "", "SAME", "VALID", "EXPLICIT", "NHWC", "NCHW", "NDHWC", "NCDHW", "NCHW_VECT_C", "REFLECT", "SYMMETRIC", "UTF-8",
    "UTF8_CHAR", "UTF-16-BE", "replace", "ignore", "GZIP", "ZLIB", "nearest", "\xf0\x9f\x98\x80", "\xe2\x82", "-1"};
// clang-format on

// The field of a TensorProto that holds the values of `dtype`.
std::string_view ValueField(DType dtype) {
  constexpr std::pair<DType, std::string_view> kFields[] = {
      {DType::kFloat32, "float_val"},      {DType::kFloat64, "double_val"},      {DType::kString, "string_val"},
      {DType::kComplex64, "scomplex_val"}, {DType::kComplex128, "dcomplex_val"}, {DType::kInt64, "int64_val"},
      {DType::kBool, "bool_val"},          {DType::kUInt32, "uint32_val"},       {DType::kUInt64, "uint64_val"},
      {DType::kFloat16, "half_val"},       {DType::kBFloat16, "half_val"}};
  const auto* found = std::ranges::find(kFields, dtype, &std::pair<DType, std::string_view>::first);
  return found == std::end(kFields) ? "int_val" : found->second;
}

bool IsScalar(const Tree& field) { return field.schema.kind != FieldKind::kMessage; }
bool IsValue(const Tree& field) { return IsScalar(field) && field.schema.name.ends_with("_val"); }
bool IsDType(const Tree& field) { return field.schema.kind == FieldKind::kEnum; }
bool IsNode(const Tree& field) { return field.Holds("NodeDef"); }
bool IsTensor(const Tree& field) { return field.Holds("TensorProto"); }
bool HoldsIndices(const Tree& tensor) {
  return std::ranges::any_of(tensor.fields,
                             [](const Tree& field) { return field.Is("int_val") || field.Is("int64_val"); });
}

using Filter = const std::function<bool(const Tree&)>&;

void Collect(Tree& tree, Filter wanted, std::vector<Tree*>& found) {
  if (wanted(tree)) found.push_back(&tree);
  for (Tree& field : tree.fields) Collect(field, wanted, found);
}

std::vector<Tree*> All(Tree& tree, Filter wanted) {
  std::vector<Tree*> found;
  Collect(tree, wanted, found);
  return found;
}

// Gives each value a field. Any number of those suits any shape, so that the two can change apart.
void Unpack(Tree& tensor) {
  constexpr size_t kMostBytes = 1 << 16;
  if (std::ranges::none_of(tensor.fields, [](const Tree& field) { return field.Is("tensor_content"); })) return;
  Attempt([&] {
    const Tensor decoded = DecodeTensor(tensor.Serialize(), {Budget::ForModel("mutator", kMostBytes)});
    tensor.fields = Tree::Parse("TensorProto", EncodeTensorAsFields(decoded)).fields;
  });
}

// Changes to what no kernel reads would be wasted.
void DropHints(Tree& node) {
  const bool is_fed = node["op"].bytes == "Placeholder";
  std::erase_if(node.fields, [&](Tree& field) {
    return field.Is("attr") && (field["key"].bytes == "_class" || (is_fed && field["key"].bytes == "shape"));
  });
}

// Each change returns false if the message has nothing that it applies to.
class Mutator {
 public:
  Mutator(Tree& root, uint32_t seed, ByteMutator mutate_bytes)
      : root_(root), random_(seed), mutate_bytes_(mutate_bytes) {}

  void Mutate() {
    using Change = bool (Mutator::*)();
    constexpr std::pair<Change, int> kWeights[] = {
        {&Mutator::ChangeElement, 10}, {&Mutator::ChangeShape, 7},   {&Mutator::ChangeDimEverywhere, 7},
        {&Mutator::ChangeAttr, 7},     {&Mutator::AddAttr, 2},       {&Mutator::ChangeDType, 3},
        {&Mutator::ChangeOp, 2},       {&Mutator::ChangeEdge, 2},    {&Mutator::FreezeFeed, 1},
        {&Mutator::RepeatOrDrop, 2},   {&Mutator::ChangeAnyField, 2}};
    std::vector<Change> changes;
    for (const auto& [change, weight] : kWeights) changes.insert(changes.end(), weight, change);
    if (root_.Holds("Calls")) {
      for (Tree* node : All(root_, IsNode)) DropHints(*node);
    }
    for (Tree* tensor : All(root_, IsTensor)) Unpack(*tensor);
    for (int tries = 0; tries < 8 && !(this->*OneOf(changes))(); ++tries) continue;
  }

 private:
  bool OneIn(unsigned count) { return random_() % count == 0; }
  template <class Items>
  auto OneOf(const Items& items) -> std::ranges::range_value_t<Items> {
    return items[random_() % std::size(items)];
  }
  Tree* Any(Tree& tree, Filter wanted) {
    const std::vector<Tree*> found = All(tree, wanted);
    return found.empty() ? nullptr : OneOf(found);
  }

  int64_t AnotherInteger(int64_t old) {
    if (OneIn(6)) return WrappingAdd<int64_t>(old, OneIn(2) ? 1 : -1);
    if (OneIn(3)) return OneOf(kSmallIntegers);
    return OneIn(3) ? OneOf(kLargeIntegers) : OneOf(kExtremeIntegers);
  }
  // A huge one is refused, unless the tensor is empty.
  int64_t AnotherDim() {
    constexpr int64_t kHuge[] = {INT32_MAX, Bit(31), Bit(32), Bit(40), Bit(58), Bit(62), INT64_MAX};
    return OneIn(3) ? OneOf(kHuge) : std::max<int64_t>(OneOf(kSmallIntegers), 0);
  }
  int64_t AnyDType() { return OneIn(3) ? kInt64 : 1 + random_() % 23; }

  void ChangeScalar(Tree& field) {
    field.real = OneOf(kReals);
    field.integer = IsDType(field)                          ? AnyDType()
                    : field.schema.kind == FieldKind::kBool ? field.integer == 0
                                                            : AnotherInteger(field.integer);
    if (field.schema.kind != FieldKind::kBytes) return;
    if (OneIn(5)) {
      field.bytes = OneOf(kWords);
    } else {
      mutate_bytes_(field.bytes);
    }
  }

  bool ChangeScalarIn(Tree* tree, Filter wanted) {
    Tree* field = tree != nullptr ? Any(*tree, wanted) : nullptr;
    if (field != nullptr) ChangeScalar(*field);
    return field != nullptr;
  }

  bool ChangeElement() {
    Tree* tensor = Any(root_, [](const Tree& field) { return IsTensor(field) || field.Is("file"); });
    // Indices and sizes do more harm than other values.
    if (Tree* integers = OneIn(2) ? Any(root_, HoldsIndices) : nullptr) tensor = integers;
    if (tensor == nullptr) return false;
    if (tensor->Is("file")) return ChangeScalarIn(tensor, [](const Tree& field) { return field.Is("value"); });
    // The last value stands for those that follow.
    if (const std::vector<Tree*> values = All(*tensor, IsValue); !values.empty() && OneIn(4)) {
      tensor->fields.resize((OneIn(2) ? values[0] : OneOf(values)) - tensor->fields.data() + 1);
      ChangeScalar(tensor->fields.back());
      return true;
    }
    if (DTypeOf(*tensor) == DType::kInt32 && OneIn(4)) ReplaceDType(kInt32, kInt64);
    if (!ChangeScalarIn(tensor, IsValue)) ChangeScalar(tensor->Add(ValueField(DTypeOf(*tensor))));
    return true;
  }

  bool ChangeShape() {
    Tree* shape = Any(root_, [](const Tree& field) { return field.Is("tensor_shape") || field.Is("shape"); });
    if (shape == nullptr) return false;
    shape->Remove("unknown_rank");
    std::vector<Tree>& dims = shape->fields;
    if (dims.empty() || OneIn(4)) {
      shape->Add("dim")["size"].integer = OneIn(2) ? 1 : AnotherDim();
      std::swap(dims.back(), dims[random_() % dims.size()]);
    } else if (OneIn(4)) {
      dims.erase(dims.begin() + random_() % dims.size());
    } else {
      int64_t& size = dims[random_() % dims.size()]["size"].integer;
      size = shape->Is("shape") ? AnotherInteger(size) : AnotherDim();
      if (size > Bit(16) && dims.size() > 1) {
        // Beside its zero, the huge one leaves no room for others.
        const int64_t huge = size;
        for (Tree& dim : dims) {
          if (huge > Bit(58) && dim["size"].integer != huge) dim["size"].integer = 1;
        }
        dims[random_() % dims.size()]["size"].integer = 0;
      }
    }
    return true;
  }

  // Inputs that agreed on a size still do, so the op's checks pass.
  bool ChangeDimEverywhere() {
    const std::vector<Tree*> dims = All(root_, [](const Tree& field) { return field.Holds("Dim"); });
    if (dims.empty()) return false;
    const auto replace = [&](int64_t from, int64_t to) {
      for (Tree* dim : dims) {
        if (int64_t& size = (*dim)["size"].integer; size == from) size = to;
      }
      if (OneIn(2)) return;
      for (Tree* value : All(root_, [&](const Tree& field) { return IsValue(field) && field.integer == from; })) {
        value->integer = to;
      }
    };
    const int64_t from = (*OneOf(dims))["size"].integer, other = (*OneOf(dims))["size"].integer, to = AnotherDim();
    replace(from, to);
    if (to > Bit(16)) replace(other, 0);
    return true;
  }

  // Counts and dtypes have changes of their own, since one alone rarely gets past the compiler.
  bool ChangeAttr() {
    const auto is_setting = [](const Tree& field) {
      return field.Is("s") || field.Is("i") || field.Is("f") || field.Is("b");
    };
    Tree* attr = Any(root_, [&](const Tree& field) {
      return (field.Holds("AttrValue") || field.Holds("ListValue")) && std::ranges::any_of(field.fields, is_setting);
    });
    return ChangeScalarIn(attr, is_setting);
  }

  bool AddAttr() {
    Tree* node = Any(root_, IsNode);
    const Op* op = node != nullptr ? FindOp((*node)["op"].bytes) : nullptr;
    if (op == nullptr || op->parsed.defaults().entries().empty()) return false;
    const auto [name, value] = OneOf(op->parsed.defaults().entries());
    Tree& entry = node->Add("attr");
    entry["key"].bytes = name;
    Tree& attr = entry["value"];
    if (std::holds_alternative<bool>(value)) {
      attr["b"].integer = !std::get<bool>(value);
    } else if (std::holds_alternative<EmptyListAttr>(value) || std::holds_alternative<std::vector<int64_t>>(value)) {
      for (unsigned count = random_() % 9; count > 0; --count) ChangeScalar(attr["list"].Add("i"));
    } else {
      ChangeScalar(attr[std::holds_alternative<float>(value)         ? "f"
                        : std::holds_alternative<std::string>(value) ? "s"
                        : std::holds_alternative<DType>(value)       ? "type"
                                                                     : "i"]);
    }
    return true;
  }

  static DType DTypeOf(Tree& tensor) { return static_cast<DType>(static_cast<int32_t>(tensor["dtype"].integer)); }

  bool ChangeDType() {
    const Tree* type = Any(root_, IsDType);
    if (type != nullptr) ReplaceDType(type->integer, AnyDType());
    return type != nullptr;
  }

  // Everywhere at once, so that the graph stays well-typed.
  void ReplaceDType(int64_t from, int64_t to) {
    for (Tree* type : All(root_, IsDType)) {
      if (type->integer == from) type->integer = to;
    }
    for (Tree* tensor : All(root_, IsTensor)) {
      const FieldSchema& schema = *SchemaOf("TensorProto").Find(ValueField(DTypeOf(*tensor)));
      for (Tree& value : tensor->fields) {
        if (!IsValue(value) || value.Is(schema.name)) continue;
        if (value.integer == 0) value.integer = Truncate<int64_t>(value.real);
        if (value.real == 0) value.real = static_cast<double>(value.integer);
        value.schema = schema;
      }
    }
  }

  // For one with as many inputs, of the same family unless it has the same signature.
  bool ChangeOp() {
    Tree* node = Any(root_, [](const Tree& field) {
      return IsNode(field) && std::ranges::any_of(field.fields, [](const Tree& part) { return part.Is("input"); });
    });
    const Op* old = node != nullptr ? FindOp((*node)["op"].bytes) : nullptr;
    if (old == nullptr) return false;
    const auto arity = [](const Op& op) {
      return std::ranges::count(op.signature.substr(0, op.signature.find("->")), ':');
    };
    std::vector<const Op*> kin;
    for (const Op& op : AllOps()) {
      if (op.signature == old->signature || (op.family == old->family && arity(op) == arity(*old))) kin.push_back(&op);
    }
    const Op& op = *OneOf(kin);
    (*node)["op"].bytes = op.name;
    std::erase_if(node->fields,
                  [&](Tree& field) { return field.Is("attr") && !op.parsed.Declares(field["key"].bytes); });
    return true;
  }

  bool ChangeEdge() {
    const auto is_edge = [](const Tree& field) { return field.Is("input") || field.Is("fetch") || field.Is("target"); };
    Tree* edge = Any(root_, is_edge);
    Tree* node = Any(root_, IsNode);
    if (edge == nullptr || node == nullptr) return false;
    if (OneIn(2)) {
      edge->bytes = Any(root_, is_edge)->bytes;
    } else if (OneIn(4)) {
      const std::string control = "^" + edge->bytes.substr(0, edge->bytes.find(':'));
      node->Add("input").bytes = control;
    } else {
      const Tree* name = Any(*node, [](const Tree& field) { return field.Is("name"); });
      edge->bytes = fmt::format("{}:{}", name != nullptr ? name->bytes : "", OneIn(4) ? random_() % 4 : 0);
    }
    return true;
  }

  // Makes a constant of a feed, for the optimiser to fold, pack or fuse.
  bool FreezeFeed() {
    Tree* found = Any(root_, [](const Tree& field) { return field.Is("feed"); });
    if (found == nullptr) return false;
    Tree feed = *found;
    const std::string tensor = feed["key"].bytes, name = tensor.substr(0, tensor.find(':'));
    for (Tree& run : root_.fields) {
      std::erase_if(run.fields, [&](Tree& field) { return field.Is("feed") && field["key"].bytes == tensor; });
    }
    root_["optimize"].integer = 1;
    for (Tree& node : root_["graph"].fields) {
      if (!IsNode(node) || node["name"].bytes != name) continue;
      node["op"].bytes = "Const";
      node.Remove("attr");
      const auto add_attr = [&](std::string_view key) -> Tree& {
        Tree& entry = node.Add("attr");
        entry["key"].bytes = key;
        return entry["value"];
      };
      add_attr("dtype")["type"].integer = feed["value"]["dtype"].integer;
      add_attr("value")["tensor"].fields = feed["value"].fields;
    }
    return true;
  }

  bool RepeatOrDrop() {
    Tree* parent = OneIn(8) ? &root_ : Any(root_, [](const Tree& field) { return !field.fields.empty(); });
    if (parent == nullptr || parent->fields.empty()) return false;
    std::vector<Tree>& fields = parent->fields;
    const auto chosen = fields.begin() + random_() % fields.size();
    if (OneIn(2)) {
      fields.erase(chosen);
    } else {
      fields.insert(fields.begin() + random_() % (fields.size() + 1), Tree(*chosen));
    }
    return true;
  }

  bool ChangeAnyField() {
    if (OneIn(2)) return ChangeScalarIn(&root_, IsScalar);
    Tree& parent = OneIn(4) ? root_ : *Any(root_, [](const Tree& field) { return !IsScalar(field); });
    const std::span<const FieldSchema> known = SchemaOf(parent.schema.message).fields;
    if (!known.empty()) ChangeScalar(OneIn(2) ? parent.Add(OneOf(known).name) : parent[OneOf(known).name]);
    return !known.empty();
  }

  Tree& root_;
  std::mt19937 random_;
  ByteMutator mutate_bytes_;
};

}  // namespace

void Mutate(Tree& root, uint32_t seed, ByteMutator mutate_bytes) { Mutator(root, seed, mutate_bytes).Mutate(); }

}  // namespace plateau::core::fuzz
