// The ops with which a saved ScaNN searcher answers.
#include <array>
#include <limits>

#include "base/mutex.h"
#include "ops/op.h"
#include "ops/retrieval/searcher.h"
#include "resource/container.h"

namespace plateau::core {
namespace {

using scann::Neighbor;
using scann::Searcher;

// A graph makes its searcher from variables on every call. This keeps each searcher for as long as its tensors are
// the ones that come, so that all signatures share it. A variable never writes to a tensor that is held here.
class Searchers final : public Object {
 public:
  static constexpr std::string_view kKind = "set of ScaNN searchers";

  explicit Searchers(Account account) : account_(std::move(account)), entries_(account_) {}
  std::string_view kind() const override { return kKind; }

  std::shared_ptr<Searcher> Get(KernelContext& c) {
    if (std::shared_ptr<Searcher> found = Find(c)) return found;
    Entry entry;
    Tensors& t = entry.tensors;
    for (int i = 0; i < std::ssize(t); ++i) t[i] = c.Input(i).block() ? c.Input(i) : Copy(account_, c.Input(i));
    entry.searcher = std::make_shared<Searcher>(
        scann::SavedSearcher{t[0], t[1], t[2], t[3], t[4], t[5], t[6], t[7], t[8]}, account_);
    const std::lock_guard lock(mutex_);
    std::erase_if(entries_, [&](const Entry& old) {
      return old.tensors[kConfig].unique() || old.tensors[kConfig].bytes() == t[kConfig].bytes();
    });
    return entries_.emplace_back(std::move(entry)).searcher;
  }

 private:
  // No searcher holds this tensor, so it tells when all others have let go of it.
  static constexpr int kConfig = 1;

  using Tensors = std::array<Tensor, 9>;
  struct Entry {
    Tensors tensors;
    std::shared_ptr<Searcher> searcher;
  };

  static bool AreInputs(const Tensors& tensors, const KernelContext& c) {
    for (int i = 0; i < std::ssize(tensors); ++i) {
      const bool is_absent = tensors[i].rank() == 0 && i != kConfig;
      if (tensors[i].shape() != c.Input(i).shape() || (!is_absent && tensors[i].bytes() != c.Input(i).bytes()))
        return false;
    }
    return true;
  }

  std::shared_ptr<Searcher> Find(const KernelContext& c) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) { return AreInputs(entry.tensors, c); });
    return found == entries_.end() ? nullptr : found->searcher;
  }

  const Account account_;
  Mutex mutex_;
  ChargedVector<Entry> entries_;
};

void MakeSearcher(KernelContext& c) {
  const auto searchers = c.run().resources.FindOrCreate<Searchers>(
      "Scann>searchers", [&]() -> Handle { return std::make_shared<Searchers>(c.run().AccountFor(Use::kWeights)); });
  c.SetHandleOutput(0, DType::kResource, searchers->Get(c));
}

// A query with fewer neighbours than another of its batch is padded with point 0 at a distance of NaN.
void Search(KernelContext& c, bool is_batch) {
  const Searcher& searcher = c.Input(0).As<Searcher>();
  const Tensor& queries = c.Input(1, "queries", is_batch ? 2 : 1);
  const int64_t count = is_batch ? queries.dim(0) : 1, width = searcher.width();
  if (queries.dim(is_batch ? 1 : 0) != width)
    throw InvalidArgument("queries: expected {} dimensions, got {}", width, queries.shape());
  const Searcher::Request request =
      searcher.Settle({c.Index(2, "final_num_neighbors"), c.Index(3, "pre_reordering_num_neighbors"),
                       c.Index(4, "leaves_to_search"), count > 1});

  const std::span<Neighbor> found = c.Scratch<Neighbor>(Shape{count, request.neighbors}.size());
  const std::span<int64_t> lengths = c.Scratch<int64_t>(count);
  c.run().ParallelFor(count, searcher.Cost(request), [&](int64_t begin, int64_t end) {
    Searcher::Scratch scratch(c.account());
    for (const int64_t row : Paced(begin, end)) {
      const auto nearest = searcher.Search(queries.Values<float>().subspan(row * width, width), request, scratch);
      lengths[row] = std::ssize(nearest);
      PacedCopyN(nearest.begin(), lengths[row], found.begin() + row * request.neighbors);
    }
  });

  const int64_t longest = count == 0 ? 0 : std::ranges::max(lengths);
  const Shape shape = is_batch ? Shape{count, longest} : Shape{longest};
  int32_t* ids = c.Output<int32_t>(0, shape).data();
  float* distances = c.Output<float>(1, shape).data();
  for (const int64_t row : Paced(count)) {
    for (const int64_t i : Paced(longest)) {
      const Neighbor neighbor =
          i < lengths[row] ? found[row * request.neighbors + i] : Neighbor{std::numeric_limits<float>::quiet_NaN(), 0};
      *ids++ = neighbor.id;
      *distances++ = neighbor.distance;
    }
  }
}

void SearchOne(KernelContext& c) { Search(c, /*is_batch=*/false); }
// The model's threads are used whatever `parallel` says, and the answers are the same.
void SearchBatch(KernelContext& c) { Search(c, /*is_batch=*/true); }

constexpr OpDef kOps[] = {
    {"Scann>TensorsToScann",
     "x: float32, scann_config: string, serialized_partitioner: string, datapoint_to_token: int32, ah_codebook: "
     "string, hashed_dataset: uint8, int8_dataset: int8, int8_multipliers: float32, dp_norms: float32 -> "
     "searcher_handle: resource; container = '', shared_name = ''",
     Plain<MakeSearcher>, kStateful},
    {"Scann>ScannSearch",
     "scann_handle: resource, queries: float32, final_num_neighbors: int32, pre_reordering_num_neighbors: int32, "
     "leaves_to_search: int32 -> index: int32, distance: float32",
     Plain<SearchOne>},
    {"Scann>ScannSearchBatched",
     "scann_handle: resource, queries: float32, final_num_neighbors: int32, pre_reordering_num_neighbors: int32, "
     "leaves_to_search: int32, parallel: bool -> indices: int32, distances: float32",
     Plain<SearchBatch>},
};
const OpFamily kFamily("Nearest neighbours", kOps);

}  // namespace
}  // namespace plateau::core
