#include "ops/data/dataset.h"

#include "resource/container.h"

namespace plateau::core {

class Branch final : public Object {
 public:
  static constexpr std::string_view kKind = "branch of a pipeline";

  explicit Branch(const Pull& pull) : charge_(pull.account, sizeof(Branch)), scope_(&pull.run.resources) {}
  std::string_view kind() const override { return kKind; }

  // Calls `work` with a copy of the pull that is in this branch's scope. Out of line, to spare other stages the stack.
  template <class Work>
  [[gnu::noinline]] auto Enter(const Pull& pull, const Work& work) {
    const Run& outer = pull.run;
    Run run{outer.workspace, scope_, outer.files, outer.threads, outer.observer, outer.call_depth, outer.is_in_prelude};
    Pull inner{run, pull.account, pull.depth, pull.skips_errors};
    return work(inner);
  }

 private:
  const Charge charge_;
  ResourceContainer scope_;
};

namespace {

// Counts a stage that is at work. Functions can read and return datasets, so stages and calls nest in each other beyond
// the depth of any one dataset. Both draw on the run's one allowance, and a stage takes less stack than a call.
class Nesting {
 public:
  explicit Nesting(Pull& pull) : pull_(pull), calls_(pull.depth % kStagesPerCall == 0) {
    // With a code that ends the run, because ignoring this error would only repeat it.
    if (pull.run.call_depth >= kDeepestCall) throw ResourceExhausted("datasets and their functions nest too deeply");
    CheckDeadline();
    pull.run.call_depth += calls_;
    ++pull.depth;
  }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() {
    pull_.run.call_depth -= calls_;
    --pull_.depth;
  }

 private:
  static constexpr int kStagesPerCall = 4;
  static constexpr int kDeepestCall = 2 * kDeepestDataset / kStagesPerCall;

  Pull& pull_;
  const int calls_;
};

// Tells a buffer that has grown to the limit from one element that was too large.
bool BuffersDominate(const Budget& budget) {
  constexpr size_t kNegligible = size_t{1} << 20;
  const size_t buffered = budget.usage(Use::kIterators).bytes;
  return buffered > kNegligible && buffered > budget.used() / 2;
}

}  // namespace

Reader::Reader(Pull& pull, SharedDataset dataset) : Reader(pull, std::move(dataset), nullptr) {}

// The stage's branch keeps those of its inputs, so that they go on when it is opened again, as by a repeat.
Reader::Reader(Pull& pull, SharedDataset dataset, size_t input)
    : Reader(pull, std::move(dataset), pull.run.resources.FindOrCreateInScope<Branch>(std::to_string(input), [&] {
        return std::make_shared<Branch>(pull);
      })) {}

Reader::Reader(Pull& pull, SharedDataset dataset, std::shared_ptr<Branch> branch)
    : branch_(std::move(branch)), dataset_(std::move(dataset)) {
  const Nesting nesting(pull);
  const auto open = [&](Pull& within) { return dataset_->Open(within); };
  cursor_ = branch_ ? branch_->Enter(pull, open) : open(pull);
}

bool Reader::Next(Pull& pull, Element out) {
  if (ended()) return false;
  const Nesting nesting(pull);
  const auto next = [&](Pull& within) { return cursor_->Next(within, out); };
  if (branch_ ? branch_->Enter(pull, next) : next(pull)) return true;
  *this = Reader();
  return false;
}

int64_t Reader::Skip(Pull& pull, int64_t count) {
  if (count <= 0 || ended()) return 0;
  const ScratchElement dropped(pull.workspace(), width());
  int64_t skipped = 0;
  while (skipped < count && Next(pull, *dropped)) ++skipped;
  return skipped;
}

Pipeline::Pipeline(Run& run, SharedDataset dataset) : account_(run.AccountFor(Use::kIterators)) {
  Pull pull{run, account_};
  reader_ = Reader(pull, std::move(dataset), std::make_shared<Branch>(pull));
}

bool Pipeline::Next(Run& run, Element out) {
  if (abandoned_) throw ResourceExhausted("the iterator's buffers ran out of memory: initialise it again");
  Pull pull{run, account_};
  try {
    return reader_.Next(pull, out);
  } catch (const Error& error) {
    if (error.code() == Code::kResourceExhausted && BuffersDominate(*account_.budget)) {
      reader_ = Reader();
      abandoned_ = true;
    }
    if (error.code() != Code::kOutOfRange) throw;
    throw Internal("OUT_OF_RANGE before the end of the data: {}", error.message());
  }
}

}  // namespace plateau::core
