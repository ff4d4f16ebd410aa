// The stage that TensorFlow saves to a folder on its first pass, and reads back in shards on later ones. Here the
// folder's name stands for a store in the session's memory.
#include <algorithm>
#include <cstring>
#include <filesystem>
#include <numeric>

#include "base/mutex.h"
#include "ops/data/closure.h"
#include "ops/data/element_queue.h"
#include "ops/data/stage.h"
#include "ops/file_access.h"
#include "resource/container.h"

namespace plateau::core {
namespace {

// What one whole pass gave.
struct Saved {
  Saved(const Run& run, size_t width) : account(run.AccountFor(Use::kIterators)), elements(account, width) {}

  const Account account;
  ElementQueue elements;
  ChargedVector<uint64_t> shards{account};  // One for each element.
  std::weak_ptr<const Dataset> source;
};

// Safe on any thread.
class SnapshotStore final : public Object {
 public:
  static constexpr std::string_view kKind = "snapshot of a dataset";

  SnapshotStore(const Run& run, size_t name_size)
      : charge_(run.AccountFor(Use::kIterators), sizeof(SnapshotStore) + sizeof(Saved) + name_size) {}

  std::string_view kind() const override { return kKind; }

  // Null until a pass has reached the end.
  std::shared_ptr<const Saved> saved() const {
    const std::lock_guard lock(mutex_);
    return saved_;
  }

  void Complete(const std::shared_ptr<const Saved>& saved) {
    const std::lock_guard lock(mutex_);
    if (!saved_) saved_ = saved;
  }

  void Close() override {
    std::shared_ptr<const Saved> dropped;  // Destroyed after the lock is released.
    const std::lock_guard lock(mutex_);
    dropped.swap(saved_);
  }

 private:
  const Charge charge_;
  mutable Mutex mutex_;
  std::shared_ptr<const Saved> saved_;
};

struct Snapshot {
  SharedDataset input;
  std::shared_ptr<SnapshotStore> store;
  // Version 1 has neither, and one shard.
  std::optional<Closure> choose_shard;
  std::optional<Closure> join_shards;
};

bool AreEqual(const Tensor& a, const Tensor& b) {
  if (a.dtype() != b.dtype() || a.shape() != b.shape() || IsHandle(a.dtype())) return false;
  if (IsPlain(a.dtype())) return a.size() == 0 || std::memcmp(a.bytes(), b.bytes(), a.byte_size()) == 0;
  return std::ranges::equal(a.Values<String>(), b.Values<String>(), {}, &String::view, &String::view);
}

// TensorFlow reads a snapshot back if its fingerprint of the pipeline is the same, and otherwise makes another. Without
// that fingerprint, only a pipeline that gives the same elements again has a certain answer.
void RequireSameElements(Pull& pull, const SharedDataset& input, const Saved& saved) {
  if (saved.source.lock() == input) return;
  Reader reader(pull, input);
  const ScratchElement element(pull.workspace(), input->width());
  int64_t same = 0;
  while (same < saved.elements.size() && reader.Next(pull, *element) &&
         std::ranges::equal(*element, saved.elements[same], AreEqual)) {
    ++same;
  }
  if (same < saved.elements.size() || reader.Next(pull, *element)) {
    throw Unimplemented("snapshot: an earlier pipeline saved other elements under this path: use a path for each");
  }
}

SharedDataset ReadBack(Pull& pull, const Snapshot& snapshot, const Saved& saved) {
  // The shards come in the order of their folders' names.
  const auto name = [&](int64_t i) { return fmt::format("{:08}.", saved.shards[i]); };
  ChargedVector<int64_t> order(saved.shards.size(), pull.account);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(
      order, [&](int64_t a, int64_t b) { return saved.shards[a] == saved.shards[b] ? a < b : name(a) < name(b); });

  ElementQueue shards(pull.account, 1);
  const ScratchElement dataset(pull.workspace(), 1);
  const auto list = [&](std::span<const int64_t> places) {
    const auto tensor_at = [&](int64_t i, size_t component) { return saved.elements[places[i]][component]; };
    SetListDataset(pull.run, snapshot.input->spec(), std::ssize(places), tensor_at, dataset[0]);
  };
  if (!snapshot.join_shards) {
    list(order);
    return AsDataset(dataset[0]);
  }
  for (auto first = order.begin(); first != order.end();) {
    const auto end =
        std::find_if(first, order.end(), [&](int64_t i) { return saved.shards[i] != saved.shards[*first]; });
    list({first, end});
    shards.Store(*dataset);
    first = end;
  }
  SetListDataset(
      pull.run, SingleSpec(DType::kVariant, PartialShape(Shape())), shards.size(),
      [&](int64_t i, size_t) { return shards[i][0]; }, dataset[0]);
  return snapshot.join_shards->CallForDataset(pull.run, *dataset, *snapshot.input->spec());
}

class SnapshotPass {
 public:
  SnapshotPass(Pull& pull, const Snapshot& snapshot) : snapshot_(snapshot) {
    if (const std::shared_ptr<const Saved> saved = snapshot.store->saved()) {
      RequireSameElements(pull, snapshot.input, *saved);
      reader_ = Reader(pull, ReadBack(pull, snapshot, *saved));
    } else {
      saving_ = std::make_shared<Saved>(pull.run, snapshot.input->width());
      saving_->source = snapshot.input;
      reader_ = Reader(pull, snapshot.input);
    }
  }

  bool operator()(Pull& pull, Element out) {
    if (!saving_) return reader_.Next(pull, out);
    // A pass that has lost an element to a deadline or a memory limit saves nothing.
    std::shared_ptr<Saved> saving = std::move(saving_);
    bool found = false;
    const std::optional<Error> error = Attempt([&] { found = SaveNext(pull, *saving, out); });
    if (!error && !found) snapshot_.store->Complete(saving);
    saving_ = std::move(saving);
    if (error) throw Error(*error);
    return found;
  }

 private:
  bool SaveNext(Pull& pull, Saved& saved, Element out) {
    if (!reader_.Next(pull, out)) return false;
    saved.shards.push_back(snapshot_.choose_shard ? snapshot_.choose_shard->CallForScalar<int64_t>(pull.run, out) : 0);
    saved.elements.Store(out);
    ShareElement(pull.workspace(), saved.elements[saved.elements.size() - 1], out);
    return true;
  }

  const Snapshot& snapshot_;
  std::shared_ptr<Saved> saving_;  // While this pass may fill the store.
  Reader reader_;
};

// TensorFlow keeps each snapshot in a folder of its own, below the path.
void RequireNothingSaved(const Run& run, std::string_view path) {
  std::string folder;
  Attempt([&] { folder = run.files.ForReading(path); });
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    if (std::error_code ignored; std::filesystem::exists(entry->path() / "snapshot.metadata", ignored)) {
      throw Unimplemented("{}: snapshots that TensorFlow wrote cannot be read", folder);
    }
  }
}

void OutputSnapshot(KernelContext& c, std::optional<Closure> choose_shard, std::optional<Closure> join_shards) {
  const std::string_view path = c.Scalar<String>(1, "path");
  RequireNothingSaved(c.run(), path);
  auto store = c.run().resources.FindOrCreate<SnapshotStore>(
      fmt::format("tf.data snapshot {}", path), [&] { return std::make_shared<SnapshotStore>(c.run(), path.size()); });
  const SharedDataset input = InputDataset(c);
  OutputDataset(c, {input->spec(), input->cardinality()},
                [snapshot = Snapshot{input, std::move(store), std::move(choose_shard), std::move(join_shards)}](
                    Pull& pull) { return SnapshotPass(pull, snapshot); });
}

Kernel PrepareSnapshot(const Attrs& attrs) {
  if (attrs.Text("mode") == "passthrough") return [](KernelContext& c) { c.SetOutput(0, c.TakeInput(0)); };
  if (attrs.Text("mode") != "auto" || !attrs.Text("snapshot_name").empty() || attrs.Bool("shuffle_on_read")) {
    throw Unimplemented("snapshot_name, shuffle_on_read and the modes 'read' and 'write' are not supported");
  }
  return [](KernelContext& c) { OutputSnapshot(c, std::nullopt, std::nullopt); };
}

Kernel PrepareSnapshotV2(const Attrs& attrs) {
  ClosureSite join = ClosureSite(attrs, "reader_func", 2, "Treader_func_args").Returning({DType::kVariant});
  ClosureSite choose = ClosureSite(attrs, "shard_func", join.end(), "Tshard_func_args").Returning({DType::kInt64});
  return [join = std::move(join), choose = std::move(choose)](KernelContext& c) {
    OutputSnapshot(c, choose.Bind(c), join.Bind(c));
  };
}

constexpr OpDef kOps[] = {
    {"SnapshotDataset",
     "input_dataset: variant, path: string -> handle: variant; output_types, output_shapes, compression = '', "
     "reader_path_prefix = '', writer_path_prefix = '', shard_size_bytes = 10737418240, "
     "pending_snapshot_expiry_seconds = 86400, num_reader_threads = 1, reader_buffer_size = 1, num_writer_threads = 1, "
     "writer_buffer_size = 1, shuffle_on_read = false, seed = 0, seed2 = 0, mode = 'auto', snapshot_name = ''",
     PrepareSnapshot, kStateful},
    {"SnapshotDatasetV2",
     "input_dataset: variant, path: string, reader_func_other_args: Treader_func_args, shard_func_other_args: "
     "Tshard_func_args -> handle: variant; output_types, output_shapes, compression = '', reader_prefix = '', "
     "writer_prefix = '', hash_valid = false, hash = 0, reader_func, shard_func, metadata = ''",
     PrepareSnapshotV2, kStateful},
};
const OpFamily kFamily(kDataFamily, kOps);

}  // namespace
}  // namespace plateau::core
