// MLIR's bytecode, versions 0 to 6. Attributes and types are decoded when an op names them, so locations never are.
#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/shape.h"
#include "stablehlo/module.h"
#include "stablehlo/op_versions.h"

namespace plateau::core::stablehlo {
namespace {

// The first version of the bytecode with each feature.
constexpr uint64_t kDialectVersions = 1, kRegionSections = 2, kUseLists = 3, kOptionalLocations = 4, kProperties = 5;
constexpr uint64_t kNewestBytecode = 6;

enum SectionId : uint8_t { kStrings, kDialects, kEntries, kEntrySizes, kOperations, kPropertyLists = 8, kSectionCount };

enum OperationHas : uint8_t {
  kHasAttributes = 1,
  kHasResults = 2,
  kHasOperands = 4,
  kHasSuccessors = 8,
  kHasRegions = 16,
  kHasUseLists = 32,
  kHasProperties = 64,
};

Error Malformed(std::string_view what) { return InvalidArgument("the StableHLO bytecode is malformed: {}", what); }

class Cursor {
 public:
  explicit Cursor(std::string_view bytes = {}) : rest_(bytes) {}

  bool empty() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  std::string_view Take(uint64_t size) {
    if (size > rest_.size()) throw Malformed("it ends too early");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  uint8_t Byte() { return Take(1)[0]; }

  // The trailing zeros of the first byte count the bytes that follow.
  uint64_t Number() {
    const uint8_t first = Byte();
    const int more = std::countr_zero(first);
    uint64_t high = 0;
    for (int i = 0; i < more; ++i) high |= uint64_t{Byte()} << (8 * i);
    return more == 8 ? high : (high << 8 | first) >> (more + 1);
  }

  int64_t Signed() {
    const uint64_t zigzag = Number();
    return static_cast<int64_t>((zigzag >> 1) ^ -(zigzag & 1));
  }

  uint64_t Flagged(bool& flag) {
    const uint64_t number = Number();
    flag = (number & 1) != 0;
    return number >> 1;
  }

  // Of items that take a byte or more each.
  size_t Count() {
    const uint64_t count = Number();
    if (count > rest_.size()) throw Malformed("a list is longer than the file");
    return count;
  }

  std::string_view Blob() { return Take(Number()); }

 private:
  std::string_view rest_;
};

template <class T>
T& Pick(std::vector<T>& items, uint64_t index) {
  if (index >= items.size()) throw Malformed("an index is out of range");
  return items[index];
}

Type ElementType(uint64_t code) {
  using enum DType;
  constexpr DType kByCode[] = {kBool,       kInvalid, kBFloat16, kFloat16, kFloat32, kFloat64, kFloat8E4M3FN,
                               kFloat8E5M2, kInvalid, kInt64,    kInvalid, kInt8,    kInt16,   kInt32,
                               kInt64,      kInvalid, kUInt8,    kUInt16,  kUInt32,  kUInt64};
  if (code < std::size(kByCode) && kByCode[code] != kInvalid) return {Type::Kind::kElement, kByCode[code]};
  if (code == 10 || code == 15 || code == 31 || code == 32) return {.what = "integers of under 8 bits"};
  if (code == 24 || code == 30) return {.what = "quantised types"};
  if (code == 25) return {.what = "tensors of unknown rank"};
  if ((code >= 27 && code <= 29) || (code >= 34 && code <= 40)) return {.what = "this kind of narrow float"};
  return {};
}

class Reader {
 public:
  Reader(std::string_view bytes, Callback<void(size_t)> charge) : bytes_(bytes), charge_(charge) {}

  Module Read() {
    ReadSections();
    ReadStrings(sections_[kStrings]);
    ReadDialects(sections_[kDialects]);
    ReadEntries(sections_[kEntrySizes], sections_[kEntries]);
    if (Cursor& lists = sections_[kPropertyLists]; !lists.empty()) {
      for (size_t i = Reserve(lists, sizeof(Cursor)); i > 0; --i) properties_.emplace_back(lists.Blob());
    }
    Scope scope;
    Region top = ReadBlock(sections_[kOperations], scope, 0, 0);
    if (top.operations.size() != 1 || top.operations[0].regions.size() != 1) throw Malformed("it holds no module");
    module_.operations = std::move(top.operations[0].regions[0].operations);
    return std::move(module_);
  }

 private:
  struct Entry {
    std::string_view dialect;  // Empty if the entry is text.
    std::string_view bytes;
    const Attribute* attribute = nullptr;
    const Type* type = nullptr;
  };

  struct OpName {
    std::string_view dialect;
    std::string_view name;
  };

  // The module's number for each that the file uses within an isolated region, or -1 until it is defined.
  using Scope = std::vector<int32_t>;

  size_t Reserve(Cursor& in, size_t item_size) {
    const size_t count = in.Count();
    charge_(2 * count * item_size);
    return count;
  }

  Cursor ReadSection(Cursor& in, uint8_t& id) const {
    id = in.Byte();
    const uint64_t size = in.Number();
    if ((id & 0x80) != 0) {
      const uint64_t alignment = in.Number();
      if (!std::has_single_bit(alignment)) throw Malformed("an alignment is not a power of two");
      in.Take(-static_cast<uint64_t>(in.rest().data() - bytes_.data()) & (alignment - 1));
    }
    id &= 0x7f;
    return Cursor(in.Take(size));
  }

  void ReadSections() {
    if (!bytes_.starts_with("ML\xefR")) throw Unimplemented("a module that is not MLIR bytecode");
    Cursor in(bytes_.substr(4));
    version_ = in.Number();
    if (version_ > kNewestBytecode) throw Unimplemented("version {} of MLIR's bytecode", version_);
    module_.producer = in.Take(in.rest().find('\0'));
    in.Byte();
    while (!in.empty()) {
      uint8_t id = 0;
      const Cursor section = ReadSection(in, id);
      if (id >= kSectionCount) throw Malformed("a section is of no known kind");
      sections_[id] = section;
    }
  }

  // The sizes come last string first, and include a final zero.
  void ReadStrings(Cursor in) {
    strings_.resize(Reserve(in, sizeof(std::string_view)));
    std::string_view text = in.rest();
    for (size_t i = strings_.size(); i-- > 0;) {
      const uint64_t size = in.Number();
      if (size == 0 || size > text.size()) throw Malformed("a string lies outside its section");
      strings_[i] = text.substr(text.size() - size, size - 1);
      text.remove_suffix(size);
    }
  }

  void ReadDialects(Cursor in) {
    for (size_t i = Reserve(in, sizeof(std::string_view)); i > 0; --i) {
      bool has_version = false;
      dialects_.push_back(Pick(strings_, version_ >= kDialectVersions ? in.Flagged(has_version) : in.Number()));
      if (uint8_t id = 0; has_version) ReadSection(in, id);
    }
    if (version_ >= kOptionalLocations) in.Number();  // How many ops there are in all.
    while (!in.empty()) {
      const std::string_view dialect = Pick(dialects_, in.Number());
      for (size_t i = Reserve(in, sizeof(OpName)); i > 0; --i)
        op_names_.push_back({dialect, Pick(strings_, in.Number() >> (version_ >= kProperties ? 1 : 0))});
    }
  }

  void ReadEntries(Cursor sizes, Cursor data) {
    const size_t attribute_count = sizes.Count();
    sizes.Count();
    while (!sizes.empty()) {
      const std::string_view dialect = Pick(dialects_, sizes.Number());
      for (size_t i = Reserve(sizes, sizeof(Entry)); i > 0; --i) {
        bool is_binary = false;
        const std::string_view bytes = data.Take(sizes.Flagged(is_binary));
        (attributes_.size() < attribute_count ? attributes_ : types_).push_back({is_binary ? dialect : "", bytes});
      }
    }
  }

  static void RequireShallow(int depth) {
    if (depth > kMostNesting) throw Malformed("it nests too deeply");
  }

  const Type* TypeAt(uint64_t index, int depth = 0) {
    RequireShallow(depth);
    Entry& entry = Pick(types_, index);
    if (entry.type != nullptr) return entry.type;
    charge_(sizeof(Type));
    Type type = entry.dialect == "vhlo" ? ReadType(Cursor(entry.bytes), depth + 1) : Type();
    return entry.type = &module_.types.emplace_back(std::move(type));
  }

  Type ReadType(Cursor in, int depth) {
    constexpr uint64_t kComplex = 1, kTensor = 20, kBoundedTensor = 21, kToken = 22, kTuple = 23;
    const uint64_t code = in.Number();
    if (code == kComplex) {
      const bool is_double = TypeAt(in.Number(), depth)->dtype == DType::kFloat64;
      return {Type::Kind::kElement, is_double ? DType::kComplex128 : DType::kComplex64};
    }
    if (code == kToken) return {Type::Kind::kToken, DType::kBool};
    if (code == kTuple) {
      Type tuple{Type::Kind::kTuple};
      for (size_t i = Reserve(in, sizeof(void*)); i > 0; --i) tuple.parts.push_back(TypeAt(in.Number(), depth));
      return tuple;
    }
    if (code != kTensor && code != kBoundedTensor) return ElementType(code);
    if (code == kBoundedTensor) in.Number();
    Type tensor{Type::Kind::kTensor};
    const size_t rank = in.Count();
    if (rank > kMaxRank) return {.what = "tensors of so high a rank"};
    charge_(2 * rank * sizeof(int64_t));
    Shape known;  // It refuses sizes that overflow.
    for (size_t i = 0; i < rank; ++i) {
      tensor.dims.push_back(std::max(in.Signed(), kDynamic));
      known.Append(std::max<int64_t>(tensor.dims.back(), 1));
    }
    const Type& element = *TypeAt(in.Number(), depth);
    if (element.kind != Type::Kind::kElement) return {.what = element.what};
    tensor.dtype = element.dtype;
    return tensor;
  }

  const Attribute* AttributeAt(uint64_t index, int depth = 0) {
    RequireShallow(depth);
    Entry& entry = Pick(attributes_, index);
    if (entry.attribute != nullptr) return entry.attribute;
    charge_(sizeof(Attribute));
    Attribute attribute;
    if (entry.dialect == "vhlo") attribute = ReadVersionedAttribute(Cursor(entry.bytes), depth + 1);
    if (entry.dialect == "builtin") attribute = ReadBuiltinAttribute(Cursor(entry.bytes), depth + 1);
    return entry.attribute = &module_.attributes.emplace_back(std::move(attribute));
  }

  Attribute ReadItems(Cursor& in, size_t width, int depth) {
    Attribute list;
    for (size_t i = width * Reserve(in, width * sizeof(void*)); i > 0; --i)
      list.items.push_back(AttributeAt(in.Number(), depth));
    return list;
  }

  Attribute ReadBuiltinAttribute(Cursor in, int depth) {
    constexpr uint64_t kDictionary = 1, kString = 2;
    const uint64_t code = in.Number();
    if (code == kDictionary) return ReadItems(in, 2, depth);
    return {.bytes = code == kString ? Pick(strings_, in.Number()) : ""};
  }

  Attribute ReadVersionedAttribute(Cursor in, int depth) {
    constexpr uint64_t kArray = 1, kDictionary = 6, kFloat = 8, kInteger = 9, kString = 14, kTensor = 15;
    constexpr uint64_t kBooleanAndEnums[] = {2, 3, 4, 5, 7, 11, 12, 13, 16};
    const uint64_t code = in.Number();
    if (code == kArray || code == kDictionary) return ReadItems(in, code == kArray ? 1 : 2, depth);
    if (code == kString) return {.bytes = Pick(strings_, in.Number())};
    if (std::ranges::count(kBooleanAndEnums, code) > 0) return {.integer = static_cast<int64_t>(in.Number())};
    if (code != kFloat && code != kInteger && code != kTensor) return {};
    const Type* type = TypeAt(in.Number(), depth);
    if (code == kTensor) return {.bytes = in.Blob(), .type = type};
    const int64_t bits = ElementSize(type->dtype) <= 1 ? in.Byte() : in.Signed();
    if (type->dtype == DType::kFloat32) return {.real = std::bit_cast<float>(static_cast<uint32_t>(bits))};
    if (type->dtype == DType::kFloat64) return {.real = std::bit_cast<double>(bits)};
    return {.integer = type->dtype == DType::kInt32 ? static_cast<int32_t>(bits) : bits};
  }

  Definition Define(uint64_t type, Scope& scope, size_t& next) {
    if (value_count_ == INT32_MAX) throw Malformed("it has too many values");
    return {Pick(scope, next++) = value_count_++, TypeAt(type)};
  }

  static void SkipUseLists(Cursor& in, size_t values) {
    for (size_t i = values > 1 ? in.Count() : 1; i > 0; --i) {
      if (values > 1) in.Number();
      for (uint64_t uses = in.Number() >> 1; uses > 0; --uses) in.Number();
    }
  }

  Region ReadRegion(Cursor& in, Scope& scope, int depth) {
    RequireShallow(depth);
    const uint64_t blocks = in.Number();
    if (blocks == 0) return {};
    if (blocks > 1) throw Malformed("a region has several blocks");
    const size_t first = scope.size();
    scope.resize(first + Reserve(in, sizeof(int32_t)), -1);
    Region region = ReadBlock(in, scope, first, depth);
    scope.resize(first);
    return region;
  }

  Region ReadBlock(Cursor& in, Scope& scope, size_t next, int depth) {
    Region region;
    bool has_arguments = false;
    const uint64_t operations = in.Flagged(has_arguments);
    if (has_arguments) {
      for (size_t i = Reserve(in, sizeof(Definition)); i > 0; --i) {
        bool has_location = true;
        region.arguments.push_back(
            Define(version_ >= kOptionalLocations ? in.Flagged(has_location) : in.Number(), scope, next));
        if (has_location) in.Number();
      }
      if (version_ >= kUseLists && in.Byte() != 0) SkipUseLists(in, region.arguments.size());
    }
    for (uint64_t i = 0; i < operations; ++i) region.operations.push_back(ReadOperation(in, scope, next, depth));
    return region;
  }

  void AddAttribute(Operation& op, std::string_view name, const Attribute* value) {
    charge_(2 * sizeof(op.attributes[0]));
    op.attributes.emplace_back(name, value);
  }

  Operation ReadOperation(Cursor& in, Scope& scope, size_t& next, int depth) {
    charge_(2 * sizeof(Operation));
    const OpName& full = Pick(op_names_, in.Number());
    Operation op{full.dialect, full.name};
    std::string_view names;
    if (full.dialect == "vhlo") {
      const std::optional<std::string_view> known = AttributesOfVersion(full.name);
      op.is_newer = !known;
      names = known.value_or("");
      if (known) op.name = full.name.substr(0, full.name.rfind("_v"));
    }
    const uint8_t has = in.Byte();
    in.Number();  // The location.
    if ((has & kHasAttributes) != 0) {
      const std::vector<const Attribute*>& items = AttributeAt(in.Number())->items;
      for (size_t i = 0; i + 1 < items.size(); i += 2) AddAttribute(op, items[i]->bytes, items[i + 1]);
    }
    if ((has & kHasProperties) != 0) {
      for (Cursor values = Pick(properties_, in.Number()); !names.empty();) {
        const std::string_view name = names.substr(0, names.find(' '));
        names.remove_prefix(std::min(name.size() + 1, names.size()));
        AddAttribute(op, name, AttributeAt(values.Number()));
      }
    }
    for (size_t i = (has & kHasResults) != 0 ? Reserve(in, sizeof(Definition)) : 0; i > 0; --i)
      op.results.push_back(Define(in.Number(), scope, next));
    for (size_t i = (has & kHasOperands) != 0 ? Reserve(in, sizeof(int32_t)) : 0; i > 0; --i)
      op.operands.push_back(Pick(scope, in.Number()));
    if ((has & kHasSuccessors) != 0) throw Malformed("an op jumps to another block");
    if ((has & kHasUseLists) != 0) SkipUseLists(in, op.results.size());
    if ((has & kHasRegions) != 0) ReadRegions(in, scope, depth + 1, op);
    return op;
  }

  void ReadRegions(Cursor& in, Scope& outer, int depth, Operation& op) {
    bool is_isolated = false;
    const uint64_t count = in.Flagged(is_isolated);
    const bool has_section = is_isolated && version_ >= kRegionSections;
    uint8_t id = 0;
    Cursor section = has_section ? ReadSection(in, id) : Cursor();
    Scope own;
    for (uint64_t i = 0; i < count; ++i) {
      charge_(2 * sizeof(Region));
      op.regions.push_back(ReadRegion(has_section ? section : in, is_isolated ? own : outer, depth));
    }
  }

  std::string_view bytes_;
  Callback<void(size_t)> charge_;
  uint64_t version_ = 0;
  Cursor sections_[kSectionCount];
  std::vector<std::string_view> strings_;
  std::vector<std::string_view> dialects_;
  std::vector<OpName> op_names_;
  std::vector<Entry> attributes_;
  std::vector<Entry> types_;
  std::vector<Cursor> properties_;
  int32_t value_count_ = 0;
  Module module_;
};

}  // namespace

const Attribute* Attribute::Find(std::string_view key) const {
  for (size_t i = 0; i + 1 < items.size(); i += 2) {
    if (items[i]->bytes == key) return items[i + 1];
  }
  return nullptr;
}

const Attribute* Operation::Find(std::string_view attribute) const {
  for (const auto& [key, value] : attributes) {
    if (key == attribute) return value;
  }
  return nullptr;
}

Module ReadModule(std::string_view bytes, Callback<void(size_t)> charge) { return Reader(bytes, charge).Read(); }

}  // namespace plateau::core::stablehlo
