#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/mutex.h"
#include "ops/data/dataset.h"

namespace plateau::core {

// The resource through which runs share a pass over a dataset. Safe on any thread.
//
// Threads that read take turns. Initialising never waits for them: one that is in the old pass finishes its element
// there, and the last to leave frees it.
class Iterator final : public Reaper::Mortal {
 public:
  static constexpr std::string_view kKind = "iterator";

  // An iterator that belongs to its handles alone.
  static std::shared_ptr<Iterator> Create(const Run& run, SharedSpec spec);
  // The inverse of StringHandle. Other text is INVALID_ARGUMENT, and an iterator that is gone NOT_FOUND.
  static std::shared_ptr<Iterator> FromStringHandle(const Run& run, std::string_view text);

  ~Iterator() override;

  std::string_view kind() const override { return kKind; }
  const ElementSpec& spec() const { return *spec_; }

  // Always the same text, which does not keep the iterator alive and means nothing to another session.
  std::string StringHandle() const;

  // Its name in the ResourceContainer, given that of its node.
  static std::string ResourceName(std::string_view name) { return std::string("iterator ").append(name); }

  bool initialized();
  // Starts a new pass. If that fails, the old one goes on.
  void Initialize(Run& run, SharedDataset dataset);
  // False at the end. An iterator that has not been initialised, or whose pipeline reaches it, is FAILED_PRECONDITION.
  bool Next(Run& run, Element out);
  // Back to not initialised.
  void Close() override { Replace(nullptr); }
  // Stands for restoring a saved position, which Plateau cannot do: reads are UNIMPLEMENTED until the next pass.
  void LosePosition() { Replace(nullptr, /*position_is_lost=*/true); }

 private:
  class Directory;
  class Turn;
  struct Pass;

  Iterator(const Run& run, SharedSpec spec);
  void Replace(std::shared_ptr<Pass> pass, bool position_is_lost = false);

  const Charge charge_;
  const SharedSpec spec_;
  const std::shared_ptr<Directory> directory_;
  uint64_t id_ = 0;

  Mutex mutex_;  // Guards what follows, but not the pass itself.
  std::shared_ptr<Pass> pass_;
  bool position_is_lost_ = false;
};

}  // namespace plateau::core
