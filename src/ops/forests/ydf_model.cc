#include "ops/forests/ydf_model.h"

#include <algorithm>
#include <cmath>

#include "format/proto_reader.h"
#include "tensor/copy.h"

namespace plateau::core::ydf {
namespace {

// The average depth at which a search in a binary tree of this many items fails.
float PathLength(int64_t items) {
  if (items <= 2) return items == 2 ? 1 : 0;
  constexpr float kEuler = 0.5772156649F;
  const auto count = static_cast<float>(items);
  return 2 * (std::log(count - 1) + kEuler) - 2 * (count - 1) / count;
}

// Category 0 stands for all unknown ones, and is no class.
int64_t CountClasses(const Files& files) {
  const Column& label = files.ColumnAt(files.label_column);
  const int64_t classes = label.category_count - 1;
  if (label.has_category_names && label.name_count > 0 && label.category_count > label.name_count)
    throw InvalidArgument("data_spec.pb gives the label {} categories, and names {}", label.category_count,
                          label.name_count);
  if (classes < 1) throw InvalidArgument("the label of a classifier has no classes");
  return classes;
}

// With two classes, the trees give only the share of the second.
void ReadVotes(const Files& files, std::string_view output, std::span<float> shares) {
  const int64_t classes = CountClasses(files), first = classes + 1 - std::ssize(shares);
  if (files.winner_takes_all) {
    const int64_t winner = FindInt(output, 1);
    if (winner < 0 || winner > classes) throw InvalidArgument("a leaf votes for class {} of {}", winner, classes);
    if (winner >= first) shares[winner - first] = 1 / static_cast<float>(files.tree_count);
    return;
  }
  const std::string_view distribution = FindBytes(output, 2);
  double total = 0;
  for (ProtoReader field(distribution); field.Next(2);) total = field.Fixed<double>();
  total *= static_cast<double>(files.tree_count);
  int64_t category = 0;
  for (ProtoReader field(distribution); field.Next(1);) {
    field.ForEachFixed<double>([&](double count) {
      if (category >= first && category <= classes) shares[category - first] = static_cast<float>(count / total);
      ++category;
    });
  }
  if (category != classes + 1) throw InvalidArgument("a leaf has {} counts for {} classes", category, classes);
}

// What a leaf adds to the sums.
void ReadLeaf(const Files& files, std::string_view output, int32_t depth, std::span<float> values) {
  if (files.learner == Learner::kRandomForest && files.task == Task::kClassification)
    return ReadVotes(files, output, values);
  if (files.learner == Learner::kIsolationForest) {
    values[0] = static_cast<float>(depth) + PathLength(FindInt(output, 1));
  } else {
    const bool is_uplift = files.task == Task::kCategoricalUplift || files.task == Task::kNumericalUplift;
    int count = 0;
    for (ProtoReader field(output); field.Next(is_uplift ? 4 : 1);)
      field.ForEachFixed<float>([&](float value) { values[0] = value, ++count; });
    if (count > 1) throw InvalidArgument("expected one value in a leaf, got {}", count);
  }
  if (files.learner != Learner::kBoostedTrees) values[0] /= static_cast<float>(files.tree_count);
}

Tensor NameOutputs(const Files& files, const Account& account) {
  if (files.task != Task::kClassification) return Tensor::Allocate(account, DType::kString, {1});
  const int64_t classes = CountClasses(files);
  const bool is_logit = classes == 2 && !files.gives_probabilities;
  Tensor names = Tensor::Allocate(account, DType::kString, {is_logit ? 1 : classes});
  const Column& label = files.ColumnAt(files.label_column);
  for (const int64_t i : Paced(names.size())) {
    names.SetString(i,
                    is_logit ? "logit" : fmt::format(fmt::runtime(label.has_category_names ? "NA({})" : "{}"), i + 1));
  }
  for (ProtoReader field(label.categorical); label.has_category_names && !is_logit && field.Next(7);) {
    const MapEntry entry(field.Bytes());
    const int64_t category = FindInt(entry.value, 1);
    if (category >= 1 && category <= classes) names.SetString(category - 1, entry.key);
  }
  return names;
}

}  // namespace

// What must be known before the first node is compiled.
struct Model::Plan {
  Engine engine{};
  int64_t node_count = 0;
  int64_t leaf_width = 1;
  int64_t groups = 1;
  Link link = Link::kNone;
};

Model::Plan Model::MakePlan(const Files& files, bool for_leaves) {
  if (files.task < Task::kClassification || files.task > Task::kSurvival)
    throw Unimplemented("the forest has the unknown task {}", static_cast<int32_t>(files.task));
  Plan plan;
  const int64_t classes = files.task == Task::kClassification ? CountClasses(files) : 0;
  if (files.learner == Learner::kIsolationForest) {
    if (classes > 0) throw InvalidArgument("an isolation forest cannot classify");
    plan.link = Link::kAnomaly;
  } else if (files.learner == Learner::kRandomForest) {
    if (classes > 0) plan.link = Link::kClamp;
    if (classes > 2) plan.leaf_width = classes;
  } else {
    const auto loss = static_cast<int32_t>(files.loss);
    if (loss < 1 || files.loss > Loss::kLast) throw Unimplemented("the trees have the unknown loss {}", loss);
    if (files.loss == Loss::kPoisson) plan.link = Link::kExp;
    if (files.loss == Loss::kBinomial || files.loss == Loss::kFocal) plan.link = Link::kSigmoid;
    if (files.loss == Loss::kMultinomial) plan.link = Link::kSoftmax, plan.groups = classes;
    if ((plan.link == Link::kSigmoid ? classes != 2 : (plan.link == Link::kSoftmax) != (classes > 0)) ||
        std::ssize(files.initial_predictions) != plan.groups) {
      throw InvalidArgument("trees with the loss {} cannot have {} classes and {} initial predictions", loss, classes,
                            files.initial_predictions.size());
    }
    if (files.gives_logits) plan.link = Link::kNone;
  }
  EngineChooser chooser(files);
  files.ForEachNode([&](const Node& node) {
    chooser.Visit(node);
    ++plan.node_count;
  });
  plan.engine = for_leaves ? Engine::kSlow : chooser.engine();
  return plan;
}

Model::Model(const Files& files, bool for_leaves, Account account)
    : Model(files, MakePlan(files, for_leaves), std::move(account)) {}

Model::Model(const Files& files, const Plan& plan, Account account)
    : account_(std::move(account)),
      forest_(account_, plan.leaf_width),
      splits_(files, plan.engine, account_),
      initial_sums_(files.initial_predictions.begin(), files.initial_predictions.end(), account_),
      link_(plan.link),
      typical_path_length_(PathLength(files.examples_per_tree)),
      names_(NameOutputs(files, account_)) {
  initial_sums_.resize(plan.groups * plan.leaf_width);
  if (std::ssize(initial_sums_) > output_width())
    throw InvalidArgument("the trees give {} values for {} outputs", initial_sums_.size(), output_width());
  forest_.Reserve(plan.node_count + plan.node_count / 8);  // A split on many categories takes several.
  files.ForEachNode([&](const Node& node) {
    if (!node.is_leaf) return splits_.Add(files, node.condition, forest_);
    const int32_t depth = forest_.next_depth();
    ReadLeaf(files, node.output, depth, forest_.AddLeaf());
  });
  forest_.Trim();
}

void Model::ApplyLink(std::span<float> sums) const {
  constexpr float kLargestLogarithm = 19;
  float& first = sums[0];
  switch (link_) {
    case Link::kNone:
      break;
    case Link::kClamp:
      for (float& sum : sums) sum = std::clamp(sum, 0.F, 1.F);
      break;
    case Link::kSigmoid:
      first = 1 / (1 + std::exp(-first));
      break;
    case Link::kSoftmax: {
      const float largest = std::ranges::max(sums);
      float total = 0;
      for (float& sum : sums) total += sum = std::exp(sum - largest);
      for (float& sum : sums) sum /= total;
      break;
    }
    case Link::kExp:
      first = std::exp(std::clamp(first, -kLargestLogarithm, kLargestLogarithm));
      break;
    case Link::kAnomaly:
      first = typical_path_length_ == 0 ? 0 : std::exp2(-first / typical_path_length_);
      break;
  }
}

void Model::Predict(KernelContext& c) const {
  const Rows rows(c, splits_);
  const int64_t width = std::ssize(initial_sums_);
  const std::span<float> predictions = c.Output<float>(0, {rows.count(), output_width()});
  const auto sums_of = [&](int64_t row) { return predictions.subspan(row * width, width); };
  for (const int64_t row : Paced(rows.count())) PacedCopyN(initial_sums_.data(), width, sums_of(row).data());
  forest_.AddLeafValues(c, rows, width / forest_.leaf_width(), predictions.data());
  for (const int64_t i : Paced(rows.count())) {
    const int64_t row = rows.count() - 1 - i;  // From the end, since one sum may become two probabilities.
    CountShortLoop(width);
    ApplyLink(sums_of(row));
    if (width == output_width()) continue;
    const float second = predictions[row];
    predictions[2 * row] = 1 - second;
    predictions[2 * row + 1] = second;
  }
  CopyElements(names_, 0, c.Output(1, DType::kString, names_.shape()), 0, names_.size());
}

void Model::FindLeaves(KernelContext& c) const {
  const Rows rows(c, splits_);
  forest_.FindLeaves(c, rows, c.Output<int32_t>(0, {rows.count(), forest_.tree_count()}).data());
}

}  // namespace plateau::core::ydf
