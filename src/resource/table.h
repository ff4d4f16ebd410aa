// Lookup tables. All are safe on any thread, and charge their entries to Use::kTables.
#pragma once

#include <atomic>
#include <memory>
#include <utility>

#include "base/callback.h"
#include "base/mutex.h"
#include "resource/table_store.h"

namespace plateau::core {

// Arguments of the wrong dtype or shape are INVALID_ARGUMENT.
class Table : public Object {
 public:
  static constexpr std::string_view kKind = "lookup table";

  std::string_view kind() const override { return kKind; }
  const TableType& type() const { return type_; }

  // Whether it still waits for what an absent checkpoint would have put in it.
  bool is_unrestored() const { return is_unrestored_; }
  void set_unrestored(bool is_unrestored) { is_unrestored_ = is_unrestored; }

  // The op that opens a table gives it a tally, before any other thread can see it.
  KeyTally& tally() const { return *tally_; }
  void set_tally(std::shared_ptr<KeyTally> tally) { tally_ = std::move(tally); }

  virtual int64_t size() const = 0;
  // `defaults` is one value, or one for each key.
  virtual Tensor Find(const Tensor& keys, const Tensor& defaults, Misses& misses, Workspace& workspace) const = 0;
  // The value of one key in a table of strings to int64, or -1. A miss is not counted as an unknown key.
  virtual int64_t FindId(std::string_view key) const = 0;
  virtual void Insert(const Tensor& keys, const Tensor& values) = 0;
  virtual void Remove(const Tensor& keys) = 0;
  // Keys and values, in the form that a checkpoint holds.
  virtual std::pair<Tensor, Tensor> Export(Workspace& workspace) const = 0;
  virtual void Import(const Tensor& keys, const Tensor& values) = 0;

 protected:
  Table(std::shared_ptr<Budget> budget, const TableType& type);

  const Account& account() const { return account_; }

  // Each of these checks its arguments. The shape of a batch is that of its keys without the shape of one key.
  Shape BatchShape(const Tensor& keys) const;
  int64_t CountEntries(const Tensor& keys, const Tensor& values) const;
  Tensor AllocateValues(const Tensor& keys, const Tensor& defaults, Workspace& workspace) const;

  std::pair<Tensor, Tensor> ExportEntries(const TableStore& store, Workspace& workspace) const;

 private:
  const Account account_;
  const TableType type_;
  std::atomic<bool> is_unrestored_{false};
  std::shared_ptr<KeyTally> tally_;
};

// Filled once, and from then on read without a lock. Until then a lookup is FAILED_PRECONDITION.
class StaticTable final : public Table {
 public:
  static constexpr std::string_view kKind = "static lookup table";

  StaticTable(std::shared_ptr<Budget> budget, const TableType& type)
      : Table(std::move(budget), type), store_(account(), type) {}

  bool initialized() const { return initialized_.load(std::memory_order_acquire); }
  // Lets `fill` add the entries, unless the table has them already. If it throws, the table stays uninitialised.
  void Initialize(Callback<void(TableStore&)> fill);
  // For `fill`. A key that has another value is FAILED_PRECONDITION.
  static void AddEntry(TableStore& store, const Tensor& keys, const Tensor& values, int64_t row);

  int64_t size() const override { return initialized() ? store_.size() : 0; }
  Tensor Find(const Tensor& keys, const Tensor& defaults, Misses& misses, Workspace& workspace) const override;
  int64_t FindId(std::string_view key) const override;
  void Insert(const Tensor& keys, const Tensor& values) override;
  void Remove(const Tensor& keys) override;
  std::pair<Tensor, Tensor> Export(Workspace& workspace) const override;
  void Import(const Tensor& keys, const Tensor& values) override;

 private:
  RunLock initializing_;
  std::atomic<bool> initialized_{false};
  TableStore store_;
};

class MutableTable final : public Table {
 public:
  MutableTable(std::shared_ptr<Budget> budget, const TableType& type)
      : Table(std::move(budget), type), store_(account(), type) {}

  int64_t size() const override;
  Tensor Find(const Tensor& keys, const Tensor& defaults, Misses& misses, Workspace& workspace) const override;
  int64_t FindId(std::string_view key) const override;
  void Insert(const Tensor& keys, const Tensor& values) override;
  void Remove(const Tensor& keys) override;
  std::pair<Tensor, Tensor> Export(Workspace& workspace) const override;
  void Import(const Tensor& keys, const Tensor& values) override;

 private:
  mutable SharedMutex mutex_;
  TableStore store_;
};

}  // namespace plateau::core
