// The ops that make lookup tables, or find them by name.
#include "ops/op.h"
#include "ops/shape_rules.h"
#include "resource/container.h"
#include "resource/key_tallies.h"
#include "resource/table_dense.h"

namespace plateau::core {
namespace {

TableType ReadType(const Attrs& attrs) {
  TableType type{attrs.Type("key_dtype"), attrs.Type("value_dtype")};
  const DType key = type.key_dtype;
  if ((key != DType::kInt32 && key != DType::kInt64 && key != DType::kString) || IsHandle(type.value_dtype) ||
      ElementSize(type.value_dtype) == 0) {
    throw Unimplemented("a table from {} to {}", key, type.value_dtype);
  }
  if (!attrs.Has("value_shape")) return type;
  const PartialShape& declared = attrs.DeclaredShape("value_shape");
  const std::optional<Shape> shape = declared.ToShape();
  if (!shape || shape->rank() > 1)
    throw InvalidArgument("value_shape: expected a scalar or a vector, got {}", declared);
  type.value_shape = *shape;
  return type;
}

// `make(c, type)` returns a new table. An anonymous one lives as long as its handle.
template <class Make>
Kernel Opener(const Attrs& attrs, Make make) {
  const TableType type = ReadType(attrs);
  const auto create = [type, make](KernelContext& c, const TableId& id) {
    std::shared_ptr<Table> made = make(c, type);
    made->set_tally(c.run().resources.tallies().Of(id, c.account().budget));
    return made;
  };
  TableId id{attrs.ResourceName(), std::string(attrs.node_name())};
  if (!attrs.Has("shared_name")) {
    return [create, id = std::move(id)](KernelContext& c) { c.SetHandleOutput(0, DType::kResource, create(c, id)); };
  }
  return [type, create, id = std::move(id)](KernelContext& c) {
    const std::string& name = id.resource;
    std::shared_ptr<Table> table = c.run().resources.FindOrCreate<Table>(name, [&]() -> Handle {
      std::shared_ptr<Table> made = create(c, id);
      made->set_unrestored(c.run().resources.IsUnrestored(name));
      return made;
    });
    if (table->type().key_dtype != type.key_dtype || table->type().value_dtype != type.value_dtype) {
      throw InvalidArgument("table '{}': expected it to map {}, but it maps {}", name, type, table->type());
    }
    c.SetHandleOutput(0, DType::kResource, std::move(table));
  };
}

template <class Kind>
Kernel PrepareOpen(const Attrs& attrs) {
  return Opener(
      attrs, [](KernelContext& c, const TableType& type) { return std::make_shared<Kind>(c.account().budget, type); });
}

Kernel PrepareOpenOfTensors(const Attrs& attrs) {
  const PartialShape& shape = attrs.DeclaredShape("value_shape");
  if (shape.rank() != 1) throw InvalidArgument("value_shape: expected a vector, got {}", shape);
  return PrepareOpen<MutableTable>(attrs);
}

Kernel PrepareOpenDense(const Attrs& attrs) {
  const DenseTable::Buckets buckets{attrs.Int("initial_num_buckets"), attrs.Float("max_load_factor")};
  return Opener(attrs, [buckets](KernelContext& c, TableType type) {
    type.key_shape = c.Input(0).shape();
    return std::make_shared<DenseTable>(c.account().budget, type, buckets, c.Input(0), c.Input(1));
  });
}

void ScalarTableShape(ShapeContext& c) { c.Output().held = PartialShape(Shape()); }

constexpr OpDef kOps[] = {
    {"HashTable",
     "-> table_handle: Ref(string); container = '', shared_name = '', use_node_name_sharing = false, key_dtype, "
     "value_dtype",
     PrepareOpen<StaticTable>, kOpensResource, ScalarTableShape},
    {"HashTableV2",
     "-> table_handle: resource; container = '', shared_name = '', use_node_name_sharing = false, key_dtype, "
     "value_dtype",
     PrepareOpen<StaticTable>, kOpensResource, ScalarTableShape},
    {"AnonymousHashTable", "-> table_handle: resource; key_dtype, value_dtype", PrepareOpen<StaticTable>, kStateful,
     ScalarTableShape},
    {"MutableHashTable",
     "-> table_handle: Ref(string); container = '', shared_name = '', use_node_name_sharing = false, key_dtype, "
     "value_dtype",
     PrepareOpen<MutableTable>, kOpensResource, ScalarTableShape},
    {"MutableHashTableV2",
     "-> table_handle: resource; container = '', shared_name = '', use_node_name_sharing = false, key_dtype, "
     "value_dtype",
     PrepareOpen<MutableTable>, kOpensResource, ScalarTableShape},
    {"AnonymousMutableHashTable", "-> table_handle: resource; key_dtype, value_dtype", PrepareOpen<MutableTable>,
     kStateful, ScalarTableShape},
    {"MutableHashTableOfTensors",
     "-> table_handle: Ref(string); container = '', shared_name = '', use_node_name_sharing = false, key_dtype, "
     "value_dtype, value_shape = shape()",
     PrepareOpenOfTensors, kOpensResource},
    {"MutableHashTableOfTensorsV2",
     "-> table_handle: resource; container = '', shared_name = '', use_node_name_sharing = false, key_dtype, "
     "value_dtype, value_shape = shape()",
     PrepareOpenOfTensors, kOpensResource},
    {"AnonymousMutableHashTableOfTensors", "-> table_handle: resource; key_dtype, value_dtype, value_shape = shape()",
     PrepareOpenOfTensors, kStateful},
    // The first version of this op has failed in TensorFlow ever since the second gained its deleted key.
    {"MutableDenseHashTableV2",
     "empty_key: key_dtype, deleted_key: key_dtype -> table_handle: resource; container = '', shared_name = '', "
     "use_node_name_sharing = false, value_dtype, value_shape = shape(), initial_num_buckets = 131072, "
     "max_load_factor = 0.8",
     PrepareOpenDense, kOpensResource},
    {"AnonymousMutableDenseHashTable",
     "empty_key: key_dtype, deleted_key: key_dtype -> table_handle: resource; value_dtype, value_shape = shape(), "
     "initial_num_buckets = 131072, max_load_factor = 0.8",
     PrepareOpenDense, kStateful},
};
const OpFamily kFamily("Tables", kOps);

}  // namespace
}  // namespace plateau::core
