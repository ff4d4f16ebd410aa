#include "ops/forests/ydf_files.h"

#include <algorithm>

#include "base/pace.h"
#include "format/input_file.h"
#include "format/proto_reader.h"

namespace plateau::core::ydf {
namespace {

struct LearnerFile {
  std::string_view learner;
  std::string_view name;
};
// In the order of Learner. A CART model is a random forest of one tree.
constexpr LearnerFile kLearnerFiles[] = {{"GRADIENT_BOOSTED_TREES", "gradient_boosted_trees_header.pb"},
                                         {"RANDOM_FOREST", "random_forest_header.pb"},
                                         {"ISOLATION_FOREST", "isolation_forest_header.pb"}};

Column ParseColumn(std::string_view message, ChargedVector<float>& boundaries) {
  Column column{.first_boundary = boundaries.size()};
  for (ProtoReader field(message); field.Next();) {
    switch (field.number()) {
      case 1:
        column.type = static_cast<ColumnType>(field.Int32());
        break;
      case 2:
        column.name = field.Bytes();
        break;
      case 5:
        for (ProtoReader mean(field.Bytes()); mean.Next(1);) column.mean = static_cast<float>(mean.Fixed<double>());
        break;
      case 6:
        column.categorical = field.Bytes();
        column.commonest_category = FindInt(column.categorical, 1);
        column.category_count = FindInt(column.categorical, 2);
        column.has_category_names = FindInt(column.categorical, 5) == 0;
        for (ProtoReader item(column.categorical); item.Next(7); ++column.name_count)
          FindInt(MapEntry(item.Bytes()).value, 1);
        break;
      case 8:
        for (ProtoReader bins(field.Bytes()); bins.Next(1);)
          bins.ForEachFixed<float>([&](float boundary) { boundaries.push_back(boundary); });
        break;
      case 9:
        column.is_mostly_true = FindInt(field.Bytes(), 1) >= FindInt(field.Bytes(), 2);
        break;
      default:
        break;
    }
  }
  if (column.category_count < 0 || column.category_count >= INT32_MAX)
    throw InvalidArgument("the column '{}' has {} categories", column.name, column.category_count);
  column.boundary_count = boundaries.size() - column.first_boundary;
  return column;
}

Condition ParseCondition(std::string_view message) {
  Condition condition;
  for (ProtoReader field(message); field.Next();) {
    if (field.number() == 1) condition.passes_missing = field.Bool();
    if (field.number() == 2) condition.column = field.Int32();
    if (field.number() != 3) continue;
    for (ProtoReader choice(field.Bytes()); choice.Next();) {
      condition.kind = static_cast<Condition::Kind>(choice.number());
      condition.details = choice.Bytes();
    }
  }
  return condition;
}

Node ParseNode(std::string_view message) {
  constexpr uint32_t kCondition = 3, kExampleCount = 4, kLastOutput = 6;
  Node node;
  for (ProtoReader field(message); field.Next();) {
    if (field.number() == kCondition) {
      node.is_leaf = false;
      node.condition = ParseCondition(field.Bytes());
    } else if (field.number() != kExampleCount && field.number() <= kLastOutput) {
      node.output = field.Bytes();
    }
  }
  return node;
}

// A file of nodes starts with "BS", a version of two bytes, the kind of compression and three spare bytes.
constexpr size_t kShardHeaderSize = 8;

Compression CompressionOfShard(const std::string& path) {
  const std::string header = File(path).Head(kShardHeaderSize);
  if (header.size() < kShardHeaderSize || !header.starts_with("BS")) throw InvalidArgument("it is not a file of nodes");
  std::string_view rest = std::string_view(header).substr(2);
  const auto version = TakeFixed<uint16_t>(rest);
  const auto compression = TakeFixed<uint8_t>(rest);
  if (version > 1 || (version == 1 && compression > 1))
    throw InvalidArgument("expected version 0 or 1, plain or gzip, got {} with compression {}", version, compression);
  return version == 1 && compression == 1 ? Compression::kGzip : Compression::kNone;
}

// Each record follows its length. False at the end of the file.
bool ReadRecord(InputFile& file, ChargedString& record) {
  if (file.Peek().empty()) return false;
  if (file.Read(sizeof(uint32_t), record)) {
    std::string_view length = record;
    if (file.Read(TakeFixed<uint32_t>(length), record)) return true;
  }
  throw InvalidArgument("a node is cut short");
}

}  // namespace

Files::Files(const FileAccess& access, std::string_view folder, std::string_view prefix, const Account& account)
    : input_columns(account),
      columns(account),
      boundaries(account),
      initial_predictions(account),
      access_(access),
      account_(account),
      path_prefix_(fmt::format("{}{}{}", folder, folder.empty() || folder.ends_with('/') ? "" : "/", prefix)),
      data_spec_(account) {
  ChargedString bytes(account);
  Parse("header.pb", bytes, &Files::ParseHeader);
  Parse("data_spec.pb", data_spec_, &Files::ParseColumns);
  Parse(kLearnerFiles[static_cast<int>(learner)].name, bytes, &Files::ParseLearnerHeader);
}

void Files::Parse(std::string_view name, ChargedString& bytes, void (Files::*parse)(std::string_view)) {
  const File file(access_.ForReading(path_prefix_ + std::string(name)));
  bytes.resize(file.size());
  file.Read(0, bytes.data(), bytes.size());
  try {
    (this->*parse)(bytes);
  } catch (Error& error) {
    error.Prepend(file.path());
    throw;
  }
}

void Files::ParseHeader(std::string_view message) {
  for (ProtoReader field(message); field.Next();) {
    if (field.number() == 2) task = static_cast<Task>(field.Int32());
    if (field.number() == 3) label_column = field.Int32();
    if (field.number() == 5) field.ForEachInt([&](int64_t i) { input_columns.push_back(static_cast<int32_t>(i)); });
    if (field.number() == 8) gives_probabilities = field.Bool();
  }
  const std::string_view name = FindBytes(message, 1);
  const auto* found = std::ranges::find(kLearnerFiles, name, &LearnerFile::learner);
  if (found == std::end(kLearnerFiles))
    throw InvalidArgument("expected boosted trees, a random forest or an isolation forest, got '{}'", name);
  learner = static_cast<Learner>(found - kLearnerFiles);
}

void Files::ParseColumns(std::string_view message) {
  for (ProtoReader field(message); field.Next(1);) {
    CountWork();
    columns.push_back(ParseColumn(field.Bytes(), boundaries));
  }
}

void Files::ParseLearnerHeader(std::string_view message) {
  shard_count_ = FindInt(message, 1);
  tree_count = FindInt(message, 2);
  if (tree_count < 0) throw InvalidArgument("expected a number of trees, got {}", tree_count);
  const std::string_view format = FindBytes(message, learner == Learner::kIsolationForest ? 3 : 7);
  if (format != "BLOB_SEQUENCE" && format != "BLOB_SEQUENCE_GZIP")
    throw InvalidArgument("expected nodes in the format BLOB_SEQUENCE or BLOB_SEQUENCE_GZIP, got '{}'", format);
  if (learner == Learner::kIsolationForest) {
    examples_per_tree = FindInt(message, 4);
  } else if (learner == Learner::kRandomForest) {
    for (ProtoReader field(message); field.Next(3);) winner_takes_all = field.Bool();
  } else {
    loss = static_cast<Loss>(FindInt(message, 3));
    gives_logits = FindInt(message, 9) != 0;
    for (ProtoReader field(message); field.Next(4);)
      field.ForEachFixed<float>([&](float value) { initial_predictions.push_back(value); });
  }
}

const Column& Files::ColumnAt(int64_t index) const {
  if (index < 0 || index >= std::ssize(columns))
    throw InvalidArgument("expected one of the {} columns of {}data_spec.pb, got {}", columns.size(), path_prefix_,
                          index);
  return columns[index];
}

void Files::ForEachNode(Callback<void(const Node&)> visit) const {
  int64_t trees = 0, vacancies = 1;
  ChargedString record(account_);
  for (int64_t shard = 0; shard < shard_count_ && trees < tree_count; ++shard) {
    const std::string path =
        access_.ForReading(fmt::format("{}nodes-{:05}-of-{:05}", path_prefix_, shard, shard_count_));
    try {
      InputFile file(path, CompressionOfShard(path), account_, kShardHeaderSize);
      while (trees < tree_count && ReadRecord(file, record)) {
        CountWork(std::ssize(record));
        const Node node = ParseNode(record);
        visit(node);
        vacancies += node.is_leaf ? -1 : 1;
        if (vacancies == 0) ++trees, vacancies = 1;
      }
      file.Peek();  // The checksum of compressed data comes after its last byte.
    } catch (Error& error) {
      if (error.message().find(path) == std::string_view::npos) error.Prepend(path);
      throw;
    }
  }
  if (trees < tree_count)
    throw InvalidArgument("{}nodes-*: expected {} trees, but the files end after {}", path_prefix_, tree_count, trees);
}

}  // namespace plateau::core::ydf
