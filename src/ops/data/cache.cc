// The stage that remembers its input's elements, so that later passes need not make them again.

#include "base/mutex.h"
#include "format/file.h"
#include "ops/data/element_queue.h"
#include "ops/data/stage.h"
#include "ops/file_access.h"
#include "resource/container.h"

namespace plateau::core {
namespace {

// What the first pass to reach the end has read. Safe on any thread.
class ElementCache final : public Object {
 public:
  static constexpr std::string_view kKind = "cache of a dataset";

  ElementCache(const Run& run, size_t name_size)
      : charge_(run.AccountFor(Use::kIterators), sizeof(ElementCache) + name_size) {}

  std::string_view kind() const override { return kKind; }

  // Null until then.
  SharedDataset contents() const {
    const std::lock_guard lock(mutex_);
    return contents_;
  }

  void Complete(const SharedDataset& contents) {
    const std::lock_guard lock(mutex_);
    if (!contents_) contents_ = contents;
  }

  void Close() override {
    SharedDataset dropped;  // Destroyed after the lock is released.
    const std::lock_guard lock(mutex_);
    dropped.swap(contents_);
  }

 private:
  const Charge charge_;
  mutable Mutex mutex_;
  SharedDataset contents_;
};

class CachedPass {
 public:
  CachedPass(Pull& pull, const SharedDataset& input, ElementCache& cache) : input_(*input), cache_(cache) {
    SharedDataset contents = cache.contents();
    if (contents) {
      input->spec()->RequireDTypes("the cached elements", contents->spec()->dtypes);
    } else {
      read_.emplace(pull.account, input->width());
    }
    reader_ = Reader(pull, contents ? contents : input);
  }

  bool operator()(Pull& pull, Element out) {
    if (!read_) return reader_.Next(pull, out);
    const bool found = StoreNext(pull);
    if (found) ShareElement(pull.workspace(), (*read_)[read_->size() - 1], out);
    if (!found || read_->size() == input_.cardinality()) {
      const ScratchElement contents(pull.workspace(), 1);
      const auto tensor_at = [&](int64_t i, size_t component) { return (*read_)[i][component]; };
      SetListDataset(pull.run, input_.spec(), read_->size(), tensor_at, contents[0]);
      cache_.Complete(AsDataset(contents[0]));
      read_.reset();
    }
    return found;
  }

 private:
  // An element that was lost to a deadline or a memory limit must not be missing from every later pass.
  bool StoreNext(Pull& pull) {
    bool found = false;
    std::optional<Error> error;
    try {
      error = Attempt([&] { found = read_->StoreNext(pull, reader_); });
    } catch (...) {
      read_.reset();
      throw;
    }
    if (error) throw Error(*error);
    return found;
  }

  const Dataset& input_;
  ElementCache& cache_;
  std::optional<ElementQueue> read_;  // While this pass may fill the cache.
  Reader reader_;
};

// A cache with a file name is not written to disk. Like the file it outlives its dataset, but only as long as the
// session.
std::shared_ptr<ElementCache> OpenCache(const KernelContext& c) {
  const Run& run = c.run();
  const std::string_view filename = c.Scalar<String>(1, "filename");
  if (!filename.empty()) {
    std::string index;
    Attempt([&] { index = run.files.ForReading(fmt::format("{}.index", filename)); });
    if (IsFile(index)) throw Unimplemented("{}: cache files that TensorFlow wrote cannot be read", index);
    return run.resources.FindOrCreate<ElementCache>(fmt::format("tf.data cache {}", filename), [&] {
      return std::make_shared<ElementCache>(run, filename.size());
    });
  }
  if (c.input_count() > 2 && c.Scalar<Handle>(2, "cache")) return c.Input(2).Share<ElementCache>();
  return std::make_shared<ElementCache>(run, 0);
}

void CacheInput(KernelContext& c) {
  const SharedDataset input = InputDataset(c);
  OutputDataset(c, {input->spec(), input->cardinality()},
                [input, cache = OpenCache(c)](Pull& pull) { return CachedPass(pull, input, *cache); });
}

void MakeCache(KernelContext& c) {
  c.SetHandleOutput(0, DType::kResource, std::make_shared<ElementCache>(c.run(), 0));
  c.SetHandleOutput(1, DType::kVariant, nullptr);
}

constexpr OpDef kOps[] = {
    {"CacheDataset",
     "input_dataset: variant, filename: string -> handle: variant; output_types, output_shapes, metadata = ''",
     Plain<CacheInput>, kStateful},
    {"CacheDatasetV2",
     "input_dataset: variant, filename: string, cache: resource -> handle: variant; output_types, output_shapes, "
     "metadata = ''",
     Plain<CacheInput>, kStateful},
    {"AnonymousMemoryCache", "-> handle: resource, deleter: variant", Plain<MakeCache>, kStateful},
};
const OpFamily kFamily(kDataFamily, kOps);

}  // namespace
}  // namespace plateau::core
