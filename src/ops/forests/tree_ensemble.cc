#include "ops/forests/tree_ensemble.h"

#include <algorithm>
#include <map>

#include "format/proto_reader.h"

namespace plateau::core {
namespace {

// The fields of a Node.
constexpr uint32_t kLeaf = 1, kBucketizedSplit = 2, kCategoricalSplit = 3, kDenseSplit = 4;

struct Node {
  explicit Node(std::string_view message) {
    for (ProtoReader field(message); field.Next();) {
      if (field.number() <= kDenseSplit) kind = field.number(), details = field.Bytes();
    }
  }

  uint32_t kind = 0;
  std::string_view details;
  bool is_reached = false;
};

void ForEachValueOfLeaf(std::string_view leaf, Callback<void(float)> visit) {
  for (ProtoReader field(leaf); field.Next();) {
    if (field.number() == 3) visit(field.Fixed<float>());
    if (field.number() != 1) continue;
    for (ProtoReader values(field.Bytes()); values.Next(1);) values.ForEachFixed<float>(visit);
  }
}

int64_t FindLeafWidth(std::string_view ensemble) {
  int64_t widest = 1;
  for (ProtoReader tree(ensemble); tree.Next(1);) {
    for (ProtoReader nodes(tree.Bytes()); nodes.Next(1);) {
      const Node node(nodes.Bytes());
      int64_t width = 0;
      if (node.kind == kLeaf) ForEachValueOfLeaf(node.details, [&](float) { ++width; });
      CountWork(width + 1);
      widest = std::max(widest, width);
    }
  }
  return widest;
}

}  // namespace

class TreeEnsemble::Compiler {
 public:
  explicit Compiler(TreeEnsemble& ensemble)
      : ensemble_(ensemble), columns_(ensemble.account_), nodes_(ensemble.account_), pending_(ensemble.account_) {}

  void AddTree(std::string_view tree, float weight) {
    nodes_.clear();
    for (ProtoReader field(tree); field.Next(1);) nodes_.emplace_back(field.Bytes());
    if (nodes_.empty()) nodes_.emplace_back("").kind = kLeaf;
    for (pending_.push_back(0); !pending_.empty();) {
      CountWork();
      const int64_t id = pending_.back();
      pending_.pop_back();
      if (id < 0 || id >= std::ssize(nodes_) || std::exchange(nodes_[id].is_reached, true))
        throw InvalidArgument("the {} nodes of a tree do not form one: see node {}", nodes_.size(), id);
      nodes_[id].kind == kLeaf ? AddLeaf(nodes_[id], weight) : AddSplit(nodes_[id]);
    }
  }

 private:
  void AddLeaf(const Node& node, float weight) {
    float* out = ensemble_.forest_.AddLeaf().data();
    ForEachValueOfLeaf(node.details, [&](float value) { *out++ = weight * value; });
  }

  // The left side takes the buckets up to a threshold, or else one category.
  void AddSplit(const Node& node) {
    if (node.kind != kBucketizedSplit && node.kind != kCategoricalSplit)
      throw InvalidArgument("expected a leaf or a split of buckets or categories, got a node of kind {}", node.kind);
    const auto field = [&](uint32_t number) { return static_cast<int32_t>(FindInt(node.details, number)); };
    const bool is_categorical = node.kind == kCategoricalSplit;
    const Source source{field(1), field(5), is_categorical, is_categorical ? field(2) : 0};
    const auto [entry, is_new] = columns_.try_emplace(source);
    if (is_new) {
      entry->second = ensemble_.forest_.AddColumns(1);
      ensemble_.columns_.emplace_back(entry->second, source);
    }
    ensemble_.forest_.AddSplit({entry->second, ~0, is_categorical ? 0 : field(2)});
    pending_.push_back(field(4));
    pending_.push_back(field(3));
  }

  TreeEnsemble& ensemble_;
  std::map<Source, int32_t, std::less<>, ChargedAllocator<std::pair<const Source, int32_t>>> columns_;
  ChargedVector<Node> nodes_;
  ChargedVector<int32_t> pending_;
};

class TreeEnsemble::Rows final : public ForestRows {
 public:
  Rows(const KernelContext& c, const TreeEnsemble& ensemble) : c_(c), ensemble_(ensemble) {
    const int features = c.input_count() - 1;
    for (int feature = 0; feature < features; ++feature) {
      const Tensor& buckets = Buckets(feature);
      if (buckets.rank() < 1 || buckets.rank() > 2 || buckets.dim(0) != count())
        throw InvalidArgument("feature {}: expected a vector or a matrix with the first's rows, got {}", feature,
                              buckets);
    }
    for (const auto& [column, source] : Paced(ensemble.columns_)) {
      if (source.feature < 0 || source.feature >= features || source.dimension < 0 ||
          source.dimension >= WidthOf(Buckets(source.feature))) {
        throw InvalidArgument("the trees test dimension {} of feature {}, which the {} inputs lack", source.dimension,
                              source.feature, features);
      }
    }
  }

  int64_t count() const override { return Buckets(0).dim(0); }
  bool Passes(int32_t, int64_t) const override { throw Internal("boosted trees have no rules"); }

  void FillColumns(int64_t first, int rows, int32_t* columns) const override {
    for (const auto& [column, source] : ensemble_.columns_) {
      const int64_t width = WidthOf(Buckets(source.feature));
      const int32_t* buckets = &Buckets(source.feature).Values<int32_t>()[first * width + source.dimension];
      for (int row = 0; row < rows; ++row) {
        const int32_t bucket = buckets[row * width];
        columns[column * kBlock + row] = source.is_categorical ? bucket != source.category : bucket;
      }
    }
  }

 private:
  static int64_t WidthOf(const Tensor& buckets) { return buckets.rank() == 2 ? buckets.dim(1) : 1; }
  const Tensor& Buckets(int feature) const { return c_.Input(feature + 1); }

  const KernelContext& c_;
  const TreeEnsemble& ensemble_;
};

TreeEnsemble::TreeEnsemble(std::string_view message, int64_t stamp, Account account)
    : account_(std::move(account)),
      message_(message, account_),
      stamp_(stamp),
      forest_(account_, FindLeafWidth(message)),
      columns_(account_) {
  ChargedVector<float> weights(account_);
  for (ProtoReader field(message); field.Next(2);)
    field.ForEachFixed<float>([&](float weight) { weights.push_back(weight); });
  Compiler compiler(*this);
  for (ProtoReader field(message); field.Next(1);) {
    if (forest_.tree_count() == std::ssize(weights))
      throw InvalidArgument("the ensemble has more trees than its {} weights", weights.size());
    compiler.AddTree(field.Bytes(), weights[forest_.tree_count()]);
  }
  forest_.Trim();
}

void TreeEnsemble::Predict(KernelContext& c, int64_t width) const {
  const Rows rows(c, *this);
  if (forest_.tree_count() > 0 && width != forest_.leaf_width())
    throw InvalidArgument("logits_dimension: expected the {} of the leaves, got {}", forest_.leaf_width(), width);
  float* logits = c.ZeroOutput(0, DType::kFloat32, {rows.count(), width}).MutableValues<float>().data();
  forest_.AddLeafValues(c, rows, 1, logits);
}

}  // namespace plateau::core
