// The files of a model of Yggdrasil Decision Forests (YDF), which TensorFlow Decision Forests writes too.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/callback.h"
#include "memory/charged_containers.h"
#include "ops/file_access.h"

namespace plateau::core::ydf {

enum class Learner : uint8_t { kBoostedTrees, kRandomForest, kIsolationForest };

// These have the numbers of the files.
enum class Task : int32_t {
  kClassification = 1,
  kRegression = 2,
  kRanking = 3,
  kCategoricalUplift = 4,
  kNumericalUplift = 5,
  kAnomalyDetection = 6,
  kSurvival = 7,
};
enum class Loss : int32_t { kBinomial = 1, kMultinomial = 3, kFocal = 6, kPoisson = 7, kLast = 10 };
enum class ColumnType : int32_t { kNumerical = 1, kCategorical = 4, kSet = 5, kBoolean = 7, kDiscretized = 9 };

// A column of the training data. Its views are of the `Files` that has it.
struct Column {
  ColumnType type{};
  std::string_view name;
  float mean = 0;
  bool is_mostly_true = true;
  int64_t name_count = 0;  // In the dictionary of its categories.
  int64_t category_count = 0;
  int64_t commonest_category = 0;
  bool has_category_names = true;
  std::string_view categorical;  // The message that holds those names.
  size_t first_boundary = 0;     // Of its bins, in Files::boundaries.
  size_t boundary_count = 0;
};

struct Condition {
  enum class Kind : uint32_t {
    kMissing = 1,
    kAtLeast = 2,
    kTrue = 3,
    kInList = 4,
    kInBitmap = 5,
    kBinAtLeast = 6,
    kOblique = 7,
  };

  Kind kind{};
  int32_t column = 0;
  bool passes_missing = false;
  std::string_view details;  // The message of its kind.
};

// The views last until the next node is read.
struct Node {
  bool is_leaf = true;
  Condition condition;
  std::string_view output;  // The message of a leaf, which depends on the task.
};

// Damage is INVALID_ARGUMENT or DATA_LOSS, and names the file.
class Files {
 public:
  // Reads all but the nodes. `access` and `account` must outlive it.
  Files(const FileAccess& access, std::string_view folder, std::string_view prefix, const Account& account);
  Files(const Files&) = delete;
  Files& operator=(const Files&) = delete;

  // Visits the nodes of all trees in the order that Forest takes them.
  void ForEachNode(Callback<void(const Node&)> visit) const;
  const Column& ColumnAt(int64_t index) const;

  Learner learner{};
  Task task{};
  int64_t label_column = 0;
  ChargedVector<int32_t> input_columns;
  ChargedVector<Column> columns;
  ChargedVector<float> boundaries;
  int64_t tree_count = 0;
  bool gives_probabilities = true;

  bool winner_takes_all = true;  // Of a random forest.
  Loss loss{};                   // These three are of boosted trees.
  bool gives_logits = false;
  ChargedVector<float> initial_predictions;
  int64_t examples_per_tree = 0;  // Of an isolation forest.

 private:
  void Parse(std::string_view name, ChargedString& bytes, void (Files::*parse)(std::string_view));
  void ParseHeader(std::string_view message);
  void ParseColumns(std::string_view message);
  void ParseLearnerHeader(std::string_view message);

  const FileAccess& access_;
  const Account& account_;
  std::string path_prefix_;
  ChargedString data_spec_;
  int64_t shard_count_ = 0;
};

}  // namespace plateau::core::ydf
