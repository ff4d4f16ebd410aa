// Making, initialising and reading iterators.
#include "ops/control/optional.h"
#include "ops/data/closure.h"
#include "ops/data/iterator.h"
#include "ops/data/stage.h"
#include "resource/container.h"

namespace plateau::core {
namespace {

// Serves the one-shot form too, which is initialised from its factory when it is first opened.
Kernel PrepareNamed(const Attrs& attrs) {
  std::optional<Closure> factory;
  if (attrs.Has("dataset_factory")) factory.emplace(attrs.Func("dataset_factory"), std::vector<Tensor>());
  return [factory, name = Iterator::ResourceName(attrs.ResourceName()), spec = DeclaredSpec(attrs)](KernelContext& c) {
    auto iterator = c.run().resources.FindOrCreate<Iterator>(name, [&] {
      std::shared_ptr<Iterator> created = Iterator::Create(c.run(), spec);
      if (factory) created->Initialize(c.run(), factory->CallForDataset(c.run(), {}, *spec));
      return created;
    });
    spec->RequireCompatible(name, iterator->spec());
    c.SetHandleOutput(0, DType::kResource, std::move(iterator));
  };
}

// The handles own the iterator, so a deleter has nothing to hold.
Kernel PrepareAnonymous(const Attrs& attrs) {
  return [spec = DeclaredSpec(attrs)](KernelContext& c) {
    c.SetHandleOutput(0, DType::kResource, Iterator::Create(c.run(), spec));
    if (c.output_count() > 1) c.SetHandleOutput(1, DType::kVariant, nullptr);
  };
}

void MakeIterator(KernelContext& c) { c.Input(1).As<Iterator>().Initialize(c.run(), InputDataset(c)); }

void DeleteIterator(KernelContext& c) { c.Input(0).As<Iterator>().Close(); }

// Succeeds, so that a model whose checkpoint holds the iterator that it was trained with still loads.
void DeserializeIterator(KernelContext& c) { c.Input(0).As<Iterator>().LosePosition(); }

bool ReadNext(KernelContext& c, const ElementSpec& spec, Element out) {
  auto& iterator = c.Input(0).As<Iterator>();
  spec.RequireDTypes("the iterator's elements", iterator.spec().dtypes);
  if (!iterator.Next(c.run(), out)) return false;
  spec.RequireShapes("the iterator's element", out);
  return true;
}

Kernel PrepareGetNext(const Attrs& attrs) {
  return [spec = DeclaredSpec(attrs)](KernelContext& c) {
    const Element element = c.ScratchTensors(c.output_count());
    if (!ReadNext(c, *spec, element)) throw OutOfRange("End of sequence");  // Callers look for TensorFlow's words.
    for (int i = 0; i < c.output_count(); ++i) c.SetOutput(i, std::move(element[i]));
  };
}

Kernel PrepareGetNextAsOptional(const Attrs& attrs) {
  return [spec = DeclaredSpec(attrs)](KernelContext& c) {
    const ScratchElement element(c.run().workspace, spec->width());
    if (!ReadNext(c, *spec, *element)) return c.SetHandleOutput(0, DType::kVariant, std::make_shared<Optional>());
    std::vector<Tensor> values((*element).begin(), (*element).end());
    c.SetHandleOutput(0, DType::kVariant, std::make_shared<Optional>(c.account(), std::move(values)));
  };
}

void ToStringHandle(KernelContext& c) {
  c.Output(0, DType::kString, {}).SetString(0, c.Input(0, "resource_handle", 0).As<Iterator>().StringHandle());
}

// The node may leave out the shapes, or the dtypes too.
Kernel PrepareFromStringHandle(const Attrs& attrs) {
  ElementSpec spec{attrs.Types("output_types"), attrs.DeclaredShapes("output_shapes")};
  if (!spec.dtypes.empty() && !spec.shapes.empty()) spec = *DeclaredSpec(attrs);
  spec.shapes.resize(spec.width());
  return [spec = std::move(spec)](KernelContext& c) {
    auto iterator = Iterator::FromStringHandle(c.run(), c.Scalar<String>(0, "string_handle"));
    if (spec.width() > 0) spec.RequireCompatible("the iterator of the string handle", iterator->spec());
    c.SetHandleOutput(0, DType::kResource, std::move(iterator));
  };
}

void GetDevice(KernelContext& c) {
  c.Input(0).As<Iterator>();
  c.Output(0, DType::kString, {}).SetString(0, "/job:localhost/replica:0/task:0/device:CPU:0");
}

constexpr OpDef kOps[] = {
    {"Iterator", "-> handle: resource; shared_name, container, output_types, output_shapes", PrepareNamed,
     kOpensResource},
    {"IteratorV2", "-> handle: resource; shared_name, container, output_types, output_shapes", PrepareNamed,
     kOpensResource},
    {"OneShotIterator",
     "-> handle: resource; dataset_factory, output_types, output_shapes, container = '', shared_name = ''",
     PrepareNamed, kOpensResource},
    {"AnonymousIterator", "-> handle: resource; output_types, output_shapes", PrepareAnonymous, kStateful},
    {"AnonymousIteratorV2", "-> handle: resource, deleter: variant; output_types, output_shapes", PrepareAnonymous,
     kStateful},
    {"AnonymousIteratorV3", "-> handle: resource; output_types, output_shapes", PrepareAnonymous, kStateful},
    {"MakeIterator", "dataset: variant, iterator: resource ->", Plain<MakeIterator>, kStateful},
    {"DeleteIterator", "handle: resource, deleter: variant ->", Plain<DeleteIterator>, kStateful},
    {"DeserializeIterator", "resource_handle: resource, serialized: variant ->", Plain<DeserializeIterator>, kStateful},
    {"IteratorGetNext", "iterator: resource -> components: output_types; output_shapes", PrepareGetNext, kStateful},
    {"IteratorGetNextSync", "iterator: resource -> components: output_types; output_shapes", PrepareGetNext, kStateful},
    {"IteratorGetNextAsOptional", "iterator: resource -> optional: variant; output_types, output_shapes",
     PrepareGetNextAsOptional, kStateful},
    {"IteratorToStringHandle", "resource_handle: resource -> string_handle: string", Plain<ToStringHandle>, kStateful},
    {"IteratorFromStringHandle",
     "string_handle: string -> resource_handle: resource; output_types = [], output_shapes = []",
     PrepareFromStringHandle, kStateful},
    {"IteratorFromStringHandleV2",
     "string_handle: string -> resource_handle: resource; output_types = [], output_shapes = []",
     PrepareFromStringHandle, kStateful},
    {"IteratorGetDevice", "resource: resource -> device: string", Plain<GetDevice>, kStateful},
    {"ExperimentalIteratorGetDevice", "resource: resource -> device: string", Plain<GetDevice>, kStateful},
};
const OpFamily kFamily(kDataFamily, kOps);

}  // namespace
}  // namespace plateau::core
