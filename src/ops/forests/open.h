#pragma once

#include "ops/forests/names.h"
#include "ops/op.h"
#include "resource/container.h"
#include "resource/loadable.h"

namespace plateau::core {

template <class Contents>
std::shared_ptr<LoadableOf<Contents>> OpenLoadable(KernelContext& c, std::string_view name) {
  return c.run().resources.FindOrCreate<LoadableOf<Contents>>(
      name, []() -> Handle { return std::make_shared<LoadableOf<Contents>>(); });
}

// The `prepare` of an op that gives the handle of a resource, which starts empty.
template <class Contents>
Kernel PrepareOpenLoadable(const Attrs& attrs) {
  return [name = attrs.ResourceName()](KernelContext& c) {
    c.SetHandleOutput(0, DType::kResource, OpenLoadable<Contents>(c, name));
  };
}

template <class Contents>
std::shared_ptr<const Contents> RequireLoaded(const LoadableOf<Contents>& resource) {
  std::shared_ptr<const Contents> contents = resource.contents();
  if (!contents) throw NotFound("the {} has not been loaded: run the model's init op first", Contents::kKind);
  return contents;
}

template <class Contents>
std::shared_ptr<const Contents> LoadedInput(const KernelContext& c, int input) {
  return RequireLoaded(c.Input(input).As<LoadableOf<Contents>>());
}

}  // namespace plateau::core
