// Reading and changing lookup tables.
#include "ops/op.h"
#include "ops/shape_rules.h"
#include "resource/table.h"

namespace plateau::core {
namespace {

Table& TableOf(const KernelContext& c) { return c.Input(0).As<Table>(); }

// The compiler gives a lookup a fourth input where the graph discards the result for keys that equal it: see FindMasks.
const Tensor* MaskOf(const KernelContext& c, const TableType& type) {
  if (c.input_count() < 4) return nullptr;
  const Tensor& mask = c.Input(3);
  const bool maps_scalars = type.key_shape.rank() == 0 && type.value_shape.rank() == 0;
  return maps_scalars && mask.dtype() == type.key_dtype && mask.size() == 1 ? &mask : nullptr;
}

void Find(KernelContext& c) {
  const Table& table = TableOf(c);
  // It would answer every key with the default, and nobody would know.
  if (table.is_unrestored())
    throw FailedPrecondition(
        "the table is empty, because the model was loaded without its checkpoint: restore or fill it first");
  Misses misses(table.tally(), MaskOf(c, table.type()));
  c.SetOutput(0, table.Find(c.Input(1), c.Input(2), misses, c.run().workspace));
}

void Size(KernelContext& c) { c.Output<int64_t>(0, {})[0] = TableOf(c).size(); }

void Insert(KernelContext& c) {
  Table& table = TableOf(c);
  table.Insert(c.Input(1), c.Input(2));
  table.set_unrestored(false);
}

void Remove(KernelContext& c) { TableOf(c).Remove(c.Input(1)); }

void Import(KernelContext& c) {
  Table& table = TableOf(c);
  table.Import(c.Input(1), c.Input(2));
  table.set_unrestored(false);
}

void Initialize(KernelContext& c) {
  c.Input(0).As<StaticTable>().Import(c.Input(1, "keys", 1), c.Input(2, "values", 1));
}

Kernel PrepareExport(const Attrs& attrs) {
  return [key_dtype = attrs.Type("Tkeys"), value_dtype = attrs.Type("Tvalues")](KernelContext& c) {
    const Table& table = TableOf(c);
    if (table.type().key_dtype != key_dtype || table.type().value_dtype != value_dtype) {
      throw InvalidArgument("expected a table from {} to {}, got one from {}", key_dtype, value_dtype, table.type());
    }
    auto [keys, values] = table.Export(c.run().workspace);
    c.SetOutput(0, std::move(keys));
    c.SetOutput(1, std::move(values));
  };
}

// Only a table whose keys and values are scalars says what it holds.
void FindShape(ShapeContext& c) {
  if (c.Input(0).held.rank() == 0) shapes::Like<1>(c);
}

constexpr OpDef kOps[] = {
    {"LookupTableFind", "table_handle: Ref(string), keys: Tin, default_value: Tout -> values: Tout", Plain<Find>,
     kStateful, FindShape},
    {"LookupTableFindV2", "table_handle: resource, keys: Tin, default_value: Tout -> values: Tout", Plain<Find>,
     kStateful, FindShape},
    {"LookupTableSize", "table_handle: Ref(string) -> size: int64", Plain<Size>, kStateful, shapes::Scalars},
    {"LookupTableSizeV2", "table_handle: resource -> size: int64", Plain<Size>, kStateful, shapes::Scalars},
    {"LookupTableInsert", "table_handle: Ref(string), keys: Tin, values: Tout ->", Plain<Insert>, kStateful},
    {"LookupTableInsertV2", "table_handle: resource, keys: Tin, values: Tout ->", Plain<Insert>, kStateful},
    {"LookupTableRemoveV2", "table_handle: resource, keys: Tin ->", Plain<Remove>, kStateful},
    {"LookupTableImport", "table_handle: Ref(string), keys: Tin, values: Tout ->", Plain<Import>, kStateful},
    {"LookupTableImportV2", "table_handle: resource, keys: Tin, values: Tout ->", Plain<Import>, kStateful},
    {"LookupTableExport", "table_handle: Ref(string) -> keys: Tkeys, values: Tvalues", PrepareExport, kStateful},
    {"LookupTableExportV2", "table_handle: resource -> keys: Tkeys, values: Tvalues", PrepareExport, kStateful},
    {"InitializeTable", "table_handle: Ref(string), keys: Tkey, values: Tval ->", Plain<Initialize>, kStateful},
    {"InitializeTableV2", "table_handle: resource, keys: Tkey, values: Tval ->", Plain<Initialize>, kStateful},
};
const OpFamily kFamily("Tables", kOps);

}  // namespace
}  // namespace plateau::core
