#include "ops/forests/ydf_splits.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "format/proto_reader.h"

namespace plateau::core::ydf {
namespace {

using Kind = Condition::Kind;

constexpr int kBlock = ForestRows::kBlock;
constexpr int32_t kMissingCategory = -1, kUnknownCategory = 0;
constexpr int32_t kLowestKey = std::numeric_limits<int32_t>::min(), kHighestKey = std::numeric_limits<int32_t>::max();
constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();

// A row's categories are bits in a run of columns, the first for a missing value. The sign bits stay clear.
constexpr int32_t kBitsInColumn = 31;
// Enough for YDF's default of 2,000 categories. Features with more are left to rules.
constexpr int32_t kMostBitColumns = 66;

int32_t CountBitColumns(int32_t categories) { return categories / kBitsInColumn + 1; }

// An integer that is ordered as the numbers are. Denormals are zero, as they are to TensorFlow's kernels.
int32_t KeyOf(float number) {
  const auto bits = std::bit_cast<int32_t>(number);
  const int32_t magnitude = (bits & 0x7F800000) == 0 ? 0 : bits & kHighestKey;
  return bits < 0 ? -magnitude : magnitude;
}

int32_t KnownCategory(int32_t category, int32_t count) {
  return category < kMissingCategory || category >= count ? kUnknownCategory : category;
}

bool HasBit(std::string_view bitmap, int64_t bit) {
  return bit >= 0 && bit / 8 < std::ssize(bitmap) && (bitmap[bit / 8] >> (bit % 8) & 1) != 0;
}

float FindFloat(std::string_view message, uint32_t number) {
  float value = 0;
  for (ProtoReader field(message); field.Next(number);) value = field.Fixed<float>();
  return value;
}

// The lowest number that passes a comparison.
float ThresholdOf(const Files& files, const Condition& condition) {
  if (condition.kind == Kind::kTrue) return 0.5F;
  if (condition.kind == Kind::kAtLeast) return FindFloat(condition.details, 1);
  const Column& column = files.ColumnAt(condition.column);
  const int64_t bin = FindInt(condition.details, 1);
  if (bin < 1 || bin > static_cast<int64_t>(column.boundary_count))
    throw InvalidArgument("'{}': expected a bin in [1, {}], got {}", column.name, column.boundary_count, bin);
  return files.boundaries[column.first_boundary + bin - 1];
}

float TypicalNumber(const Column& column) {
  return column.type == ColumnType::kBoolean ? static_cast<float>(column.is_mostly_true) : column.mean;
}

// Whether the mean, or else the commonest value, passes a condition on one feature that is no set.
bool PassesTypical(const Files& files, const Condition& condition) {
  const Column& column = files.ColumnAt(condition.column);
  if (condition.kind == Kind::kInBitmap) return HasBit(FindBytes(condition.details, 1), column.commonest_category);
  if (condition.kind != Kind::kInList) return TypicalNumber(column) >= ThresholdOf(files, condition);
  bool found = false;
  for (ProtoReader field(condition.details); field.Next(1);)
    field.ForEachInt([&](int64_t category) { found |= category == column.commonest_category; });
  return found;
}

bool IsOnNumber(const Condition& condition) {
  return condition.kind == Kind::kAtLeast || condition.kind == Kind::kBinAtLeast;
}

bool PassesMissing(const Files& files, const Condition& condition, Engine engine) {
  const bool is_substituted =
      IsOnNumber(condition) ? engine == Engine::kFastImputing
                            : engine != Engine::kSlow && files.ColumnAt(condition.column).type != ColumnType::kSet;
  return is_substituted ? PassesTypical(files, condition) : condition.passes_missing;
}

}  // namespace

void EngineChooser::Visit(const Node& node) {
  const Condition& condition = node.condition;
  if (unseen_below_oblique_ > 0) {
    unseen_below_oblique_ += node.is_leaf ? -1 : 1;
  } else if (condition.kind == Kind::kOblique) {
    unseen_below_oblique_ = 2;
  } else if (condition.kind >= Kind::kAtLeast && condition.kind <= Kind::kBinAtLeast &&
             PassesMissing(files_, condition, engine_) != condition.passes_missing) {
    engine_ = IsOnNumber(condition) ? Engine::kFast : Engine::kSlow;
  }
}

Splits::Splits(const Files& files, Engine engine, const Account& account)
    : engine_(engine),
      features_(files.columns.size(), account),
      made_(account),
      rules_(account),
      terms_(account),
      listed_(account),
      bitmaps_(account) {
  for (const int32_t index : Paced(files.input_columns)) {
    const Column& column = files.ColumnAt(index);
    const Bank bank = column.type == ColumnType::kNumerical || column.type == ColumnType::kDiscretized ? kNumbers
                      : column.type == ColumnType::kBoolean                                            ? kBooleans
                      : column.type == ColumnType::kCategorical                                        ? kCategories
                      : column.type == ColumnType::kSet                                                ? kSets
                                                                                                       : kNoBank;
    if (bank == kNoBank) {
      throw Unimplemented("the feature '{}' is of type {}, for which the inference ops have no input", column.name,
                          static_cast<int32_t>(column.type));
    }
    features_[index] = {bank, widths_[bank]++, TypicalNumber(column), static_cast<int32_t>(column.category_count)};
  }
}

Splits::Feature& Splits::FeatureAt(const Files& files, int32_t column, std::initializer_list<Bank> banks) {
  const std::string_view name = files.ColumnAt(column).name;
  if (std::ranges::count(banks, features_[column].bank) == 0)
    throw InvalidArgument("a node tests '{}', which is not an input of the type that its condition needs", name);
  return features_[column];
}

int32_t Splits::ColumnOf(int32_t feature, Form form, Forest& forest) {
  int32_t& column = features_[feature].columns[form];
  if (column == 0) {
    column = forest.AddColumns(form == kCategoryBits ? CountBitColumns(features_[feature].category_count) : 1);
    made_.push_back({feature, form});
  }
  return column;
}

int32_t Splits::AddRule(const Rule& rule) {
  rules_.push_back(rule);
  return static_cast<int32_t>(rules_.size() - 1);  // A forest has fewer nodes than this can count.
}

void Splits::Add(const Files& files, const Condition& condition, Forest& forest) {
  switch (condition.kind) {
    case Kind::kMissing:
      FeatureAt(files, condition.column, {kNumbers, kBooleans, kCategories, kSets});
      return forest.AddSplit({ColumnOf(condition.column, kIsMissing, forest), 1, 0});
    case Kind::kAtLeast:
    case Kind::kTrue:
    case Kind::kBinAtLeast:
      return AddComparison(files, condition, forest);
    case Kind::kInList:
    case Kind::kInBitmap:
      return AddMembership(files, condition, forest);
    case Kind::kOblique:
      return AddOblique(files, condition, forest);
  }
  throw InvalidArgument("a node has a condition of the unknown kind {}", static_cast<uint32_t>(condition.kind));
}

void Splits::AddComparison(const Files& files, const Condition& condition, Forest& forest) {
  const Feature& feature = FeatureAt(files, condition.column, {IsOnNumber(condition) ? kNumbers : kBooleans});
  const float threshold = ThresholdOf(files, condition);
  const int32_t highest_to_fail = std::isnan(threshold) ? kHighestKey - 1 : KeyOf(threshold) - 1;
  const bool passes_missing = PassesMissing(files, condition, engine_);
  // Most models need only the first form of each feature.
  const Form form = (KeyOf(feature.typical) > highest_to_fail) == passes_missing ? kMissingIsTypical
                    : passes_missing                                             ? kMissingIsHighest
                                                                                 : kMissingIsLowest;
  forest.AddSplit(ColumnTest{ColumnOf(condition.column, form, forest), ~0, highest_to_fail});
}

void Splits::AddMembership(const Files& files, const Condition& condition, Forest& forest) {
  const Feature& feature = FeatureAt(files, condition.column, {kCategories, kSets});
  Rule rule{condition.kind, PassesMissing(files, condition, engine_), true, condition.column};
  const size_t listed_before = listed_.size();
  const std::string_view bitmap = condition.kind == Kind::kInBitmap ? FindBytes(condition.details, 1) : "";
  for (ProtoReader field(condition.details); condition.kind == Kind::kInList && field.Next(1);) {
    field.ForEachInt([&](int64_t category) {
      if (category < 0 || category >= feature.category_count)
        throw InvalidArgument("a node expects one of {} categories, got {}", feature.category_count, category);
      listed_.push_back(static_cast<int32_t>(category));
    });
  }
  const std::span<int32_t> listed = std::span(listed_).subspan(listed_before);
  PacedSort(listed.begin(), listed.end());

  std::array<ColumnTest, kMostBitColumns> tests;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  size_t test_count = 0;
  const int32_t bit_columns = CountBitColumns(feature.category_count);
  const bool heeds_order = engine_ == Engine::kSlow && feature.bank == kSets && condition.kind == Kind::kInList;
  if (bit_columns <= kMostBitColumns && !heeds_order) {
    const int32_t first_column = ColumnOf(condition.column, kCategoryBits, forest);
    const auto admit = [&](int32_t category) {
      const int32_t column = first_column + (category + 1) / kBitsInColumn;
      if (test_count == 0 || tests[test_count - 1].column != column) tests[test_count++] = {column, 0, 0};
      tests[test_count - 1].mask |= 1 << (category + 1) % kBitsInColumn;
    };
    if (rule.passes_missing) admit(kMissingCategory);
    std::ranges::for_each(listed, admit);
    for (int32_t category = 0; !bitmap.empty() && category < feature.category_count; ++category) {
      if (HasBit(bitmap, category)) admit(category);
    }
  }
  if (test_count > 0 && test_count <= Forest::kMostTests) {
    listed_.resize(listed_before);
    return forest.AddSplit({tests.data(), test_count});
  }
  rule.first = condition.kind == Kind::kInList ? listed_before : bitmaps_.size();
  rule.count = listed.size() + bitmap.size();
  bitmaps_.append(bitmap);
  forest.AddSplit({tests.data(), test_count}, AddRule(rule));
}

void Splits::AddOblique(const Files& files, const Condition& condition, Forest& forest) {
  const size_t first = terms_.size();
  for (ProtoReader field(condition.details); field.Next(1);) {
    field.ForEachInt([&](int64_t column) {
      const Feature& feature = FeatureAt(files, static_cast<int32_t>(column), {kNumbers});
      terms_.push_back({feature.place, 0, engine_ == Engine::kFastImputing ? feature.typical : kNaN});
    });
  }
  const std::span<Term> terms = std::span(terms_).subspan(first);
  const auto read = [&](uint32_t number, float Term::*member) {
    size_t count = 0;
    for (ProtoReader field(condition.details); field.Next(number);) {
      field.ForEachFixed<float>([&](float value) {
        if (count++ < terms.size()) terms[count - 1].*member = value;
      });
    }
    return count;
  };
  const size_t weights = read(2, &Term::weight);
  const size_t substitutes = engine_ == Engine::kSlow ? read(4, &Term::if_missing) : terms.size();
  if (weights != terms.size() || (substitutes != 0 && substitutes != terms.size()))
    throw InvalidArgument("an oblique node has {} features and {} weights", terms.size(), weights);
  forest.AddSplit({}, AddRule({Kind::kOblique, condition.passes_missing, substitutes == 0, 0,
                               FindFloat(condition.details, 3), first, terms.size()}));
}

Rows::Rows(const KernelContext& c, const Splits& splits) : splits_(splits) {
  constexpr std::string_view kNames[] = {"numerical_features", "boolean_features", "categorical_int_features"};
  const std::span<const int64_t> row_starts = c.Input(5, "row_splits_dim_2", 1).Values<int64_t>();
  count_ = std::max<int64_t>(std::ssize(row_starts) - 1, 0);
  // An input that the model has no use for may be empty, whatever the batch.
  for (int bank = 0; bank < Splits::kSets; ++bank) count_ = std::max(count_, c.Input(bank, kNames[bank], 2).dim(0));
  for (int bank = 0; bank < Splits::kSets; ++bank) {
    const Tensor& input = c.Input(bank);
    const int32_t width = splits.widths_[bank];
    if (input.dim(1) != width || (input.dim(0) != count_ && (input.dim(0) > 0 || width > 0)))
      throw InvalidArgument("{}: expected the shape [{}, {}], got {}", kNames[bank], count_, width, input.shape());
  }
  numbers_ = c.Input(0).Values<float>();
  booleans_ = c.Input(1).Values<float>();
  categories_ = c.Input(2).Values<int32_t>();
  set_items_ = c.Input(3, "categorical_set_int_features_values", 1).Values<int32_t>();
  set_starts_ = c.Input(4, "row_splits_dim_1", 1).Values<int64_t>();
  if (row_starts.size() > 1 || (splits.widths_[Splits::kSets] > 0 && count_ > 0)) CheckSets(row_starts);
}

void Rows::CheckSets(std::span<const int64_t> row_starts) const {
  if (std::ssize(row_starts) - 1 != count_)
    throw InvalidArgument("row_splits_dim_2: expected splits for {} rows, got {}", count_, row_starts.size());
  const int64_t width = splits_.widths_[Splits::kSets];
  if (width == 0) return;
  for (const int64_t row : Paced(count_)) {
    if (row_starts[row] != row * width || (row + 1) * width >= std::ssize(set_starts_))
      throw InvalidArgument("expected {} sets of categories in each row, but row {} differs", width, row);
  }
  for (const int64_t set : Paced(count_ * width)) {
    const int64_t begin = set_starts_[set], end = set_starts_[set + 1];
    if (begin < 0 || end < begin || end > std::ssize(set_items_))
      throw InvalidArgument("row_splits_dim_1: [{}, {}) is no range of the {} values", begin, end, set_items_.size());
  }
}

float Rows::Number(const Feature& feature, int64_t row) const {
  const int64_t at = row * splits_.widths_[feature.bank] + feature.place;
  if (feature.bank == Splits::kNumbers) return numbers_[at];
  const float value = booleans_[at];
  return std::isnan(value) || splits_.engine_ == Engine::kSlow ? value : static_cast<float>(value != 0);
}

// A set that starts with a missing category is missing as a whole.
std::span<const int32_t> Rows::Categories(const Feature& feature, int64_t row) const {
  const int64_t at = row * splits_.widths_[feature.bank] + feature.place;
  if (feature.bank == Splits::kCategories) return categories_.subspan(at, 1);
  const std::span<const int32_t> set = set_items_.subspan(set_starts_[at], set_starts_[at + 1] - set_starts_[at]);
  if (set.size() >= kBlock) CountWork(std::ssize(set));
  return !set.empty() && set[0] == kMissingCategory ? set.first(1) : set;
}

void Rows::FillColumns(int64_t first, int rows, int32_t* columns) const {
  for (const auto& [index, form] : splits_.made_) {
    const Feature& feature = splits_.features_[index];
    int32_t* const column = columns + int64_t{feature.columns[form]} * kBlock;
    if (form == Splits::kCategoryBits) {
      const int32_t bit_columns = CountBitColumns(feature.category_count);
      for (int row = 0; row < rows; ++row) {
        for (int64_t i = 0; i < bit_columns; ++i) column[i * kBlock + row] = 0;
        for (const int32_t category : Categories(feature, first + row)) {
          const int32_t bit = KnownCategory(category, feature.category_count) + 1;
          column[bit / kBitsInColumn * kBlock + row] |= 1 << bit % kBitsInColumn;
        }
      }
    } else if (feature.bank >= Splits::kCategories) {
      for (int row = 0; row < rows; ++row) {
        const std::span<const int32_t> categories = Categories(feature, first + row);
        column[row] = !categories.empty() && categories[0] == kMissingCategory;
      }
    } else if (form == Splits::kIsMissing) {
      for (int row = 0; row < rows; ++row) column[row] = std::isnan(Number(feature, first + row));
    } else {
      const int32_t if_missing = form == Splits::kMissingIsTypical  ? KeyOf(feature.typical)
                                 : form == Splits::kMissingIsLowest ? kLowestKey
                                                                    : kHighestKey;
      for (int row = 0; row < rows; ++row) {
        const float number = Number(feature, first + row);
        column[row] = std::isnan(number) ? if_missing : KeyOf(number);
      }
    }
  }
}

bool Rows::PassesOblique(const Splits::Rule& rule, int64_t row) const {
  const float* numbers = numbers_.data() + row * splits_.widths_[Splits::kNumbers];
  if (rule.count >= kBlock) CountWork(static_cast<int64_t>(rule.count));
  float sum = 0;
  for (const Splits::Term& term : std::span(splits_.terms_).subspan(rule.first, rule.count)) {
    const float number = numbers[term.place];
    if (std::isnan(number) && rule.stops_at_missing) return rule.passes_missing;
    sum += term.weight * (std::isnan(number) ? term.if_missing : number);
  }
  return sum >= rule.threshold;
}

// The slow engine takes a set to be sorted, so it overlooks a category that comes after a larger one.
bool Rows::MeetsSortedList(const Splits::Rule& rule, std::span<const int32_t> categories) const {
  const std::span<const int32_t> listed = std::span(splits_.listed_).subspan(rule.first, rule.count);
  auto next = listed.begin();
  for (const int32_t given : categories) {
    const int32_t category = KnownCategory(given, splits_.features_[rule.feature].category_count);
    if (splits_.engine_ != Engine::kSlow) next = listed.begin();
    next = std::lower_bound(next, listed.end(), category);
    if (next != listed.end() && *next == category) return true;
  }
  return false;
}

bool Rows::Passes(int32_t index, int64_t row) const {
  const Splits::Rule& rule = splits_.rules_[index];
  if (rule.kind == Kind::kOblique) return PassesOblique(rule, row);
  const Feature& feature = splits_.features_[rule.feature];
  const std::span<const int32_t> categories = Categories(feature, row);
  if (rule.passes_missing && std::ranges::find(categories, kMissingCategory) != categories.end()) return true;
  if (rule.kind == Kind::kInList) return MeetsSortedList(rule, categories);
  const std::string_view bitmap(splits_.bitmaps_.data() + rule.first, rule.count);
  return std::ranges::any_of(
      categories, [&](int32_t category) { return HasBit(bitmap, KnownCategory(category, feature.category_count)); });
}

}  // namespace plateau::core::ydf
