// Turns YDF's conditions into the splits of a Forest, and the inputs of its ops into the columns that those test.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "ops/forests/forest.h"
#include "ops/forests/ydf_files.h"

namespace plateau::core::ydf {

// YDF has fast engines and a slow one, and which of them runs a model shows in some answers.
enum class Engine : uint8_t {
  kSlow,         // Each condition says where a missing value goes.
  kFast,         // A missing category or boolean is taken for the commonest one.
  kFastImputing  // A missing number is taken for the mean, too.
};

// Chooses the engine as YDF does, by whether the conditions of the trees agree with those substitutes.
class EngineChooser {
 public:
  explicit EngineChooser(const Files& files) : files_(files) {}

  void Visit(const Node& node);
  Engine engine() const { return engine_; }

 private:
  const Files& files_;
  Engine engine_ = Engine::kFastImputing;
  int64_t unseen_below_oblique_ = 0;  // YDF does not look at these nodes.
};

// Safe on any thread once all conditions are added.
class Splits {
 public:
  // `account` must outlive it.
  Splits(const Files& files, Engine engine, const Account& account);

  void Add(const Files& files, const Condition& condition, Forest& forest);

 private:
  friend class Rows;

  // The input of the op that has a feature, in the op's order.
  enum Bank : uint8_t { kNumbers, kBooleans, kCategories, kSets, kNoBank };
  // The columns that can be made of a feature. The first three differ in what stands for a missing number.
  enum Form : uint8_t { kMissingIsTypical, kMissingIsLowest, kMissingIsHighest, kIsMissing, kCategoryBits, kFormCount };

  struct Feature {
    Bank bank = kNoBank;
    int32_t place = 0;  // In its bank.
    float typical = 0;
    int32_t category_count = 0;
    std::array<int32_t, kFormCount> columns = {};  // Zero until a test needs it.
  };
  struct MadeColumn {
    int32_t feature;
    Form form;
  };
  struct Term {
    int32_t place;
    float weight;
    float if_missing;
  };
  // A condition that takes more than a few tests. It has a range of `terms_`, `listed_` or `bitmaps_`.
  struct Rule {
    Condition::Kind kind;
    bool passes_missing;
    bool stops_at_missing;  // For an oblique one: whether `passes_missing` applies.
    int32_t feature;
    float threshold;
    size_t first;
    size_t count;
  };

  Feature& FeatureAt(const Files& files, int32_t column, std::initializer_list<Bank> banks);
  int32_t ColumnOf(int32_t feature, Form form, Forest& forest);
  void AddComparison(const Files& files, const Condition& condition, Forest& forest);
  void AddMembership(const Files& files, const Condition& condition, Forest& forest);
  void AddOblique(const Files& files, const Condition& condition, Forest& forest);
  int32_t AddRule(const Rule& rule);

  const Engine engine_;
  std::array<int32_t, kNoBank> widths_ = {};
  ChargedVector<Feature> features_;  // One for each column of the training data.
  ChargedVector<MadeColumn> made_;
  ChargedVector<Rule> rules_;
  ChargedVector<Term> terms_;
  ChargedVector<int32_t> listed_;
  ChargedString bitmaps_;
};

// The first six inputs of an inference op, checked against a model.
class Rows final : public ForestRows {
 public:
  Rows(const KernelContext& c, const Splits& splits);

  int64_t count() const override { return count_; }
  void FillColumns(int64_t first, int rows, int32_t* columns) const override;
  bool Passes(int32_t rule, int64_t row) const override;

 private:
  using Feature = Splits::Feature;

  void CheckSets(std::span<const int64_t> row_starts) const;
  float Number(const Feature& feature, int64_t row) const;
  std::span<const int32_t> Categories(const Feature& feature, int64_t row) const;
  bool PassesOblique(const Splits::Rule& rule, int64_t row) const;
  bool MeetsSortedList(const Splits::Rule& rule, std::span<const int32_t> categories) const;

  const Splits& splits_;
  int64_t count_ = 0;
  std::span<const float> numbers_;
  std::span<const float> booleans_;
  std::span<const int32_t> categories_;
  std::span<const int32_t> set_items_;
  std::span<const int64_t> set_starts_;
};

}  // namespace plateau::core::ydf
