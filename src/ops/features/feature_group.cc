#include "ops/features/feature_group.h"

#include <algorithm>
#include <bit>

#include "base/pace.h"
#include "format/hashes.h"
#include "ops/strings/each_string.h"

namespace plateau::core {
namespace {

DType CheckedValueType(DType dtype) {
  if (dtype == DType::kFloat32 || dtype == DType::kInt64 || dtype == DType::kString) return dtype;
  throw InvalidArgument("features are float32, int64 or string, got {}", dtype);
}

FeatureSpec DenseSpec(DType dtype, const PartialShape& declared, bool may_pad) {
  const bool padded = may_pad && declared.rank() > 0 && declared.dims()[0] == PartialShape::kUnknownDim;
  const std::optional<Shape> shape = (padded ? PartialShape(declared.dims().subspan(1)) : declared).ToShape();
  if (!shape) throw InvalidArgument("the shape {} of a dense feature is not known well enough", declared);
  return {.dtype = CheckedValueType(dtype), .shape = *shape, .padded = padded};
}

void CheckCount(std::string_view name, size_t count, size_t wanted) {
  if (count != wanted) throw InvalidArgument("{}: expected {} entries, got {}", name, wanted, count);
}

// From a key to its first place in a list, in scratch.
class KeyIndex {
 public:
  static constexpr int32_t kAbsent = -1;

  KeyIndex(KernelContext& c, std::span<const std::string_view> keys)
      : keys_(keys), slots_(c.Scratch<int32_t>(static_cast<int64_t>(std::bit_ceil(2 * keys.size() + 1)))) {
    std::ranges::fill(slots_, kAbsent);
  }

  int32_t& operator[](std::string_view key) const {
    for (size_t slot = Fingerprint64(key);; ++slot) {
      int32_t& place = slots_[slot & (slots_.size() - 1)];
      if (place == kAbsent || keys_[place] == key) return place;
    }
  }

 private:
  std::span<const std::string_view> keys_;
  std::span<int32_t> slots_;
};

}  // namespace

ExampleBatch::ExampleBatch(const KernelContext& c, int min_rank, int max_rank)
    : examples(c.Input(0).Values<String>()), shape(c.Input(0).shape()) {
  if (shape.rank() >= min_rank && shape.rank() <= max_rank) return;
  throw InvalidArgument("serialized: expected {}, got the shape {}",
                        max_rank == 0   ? "a scalar"
                        : min_rank == 1 ? "a vector"
                                        : "a scalar or a vector",
                        shape);
}

FeatureValues FeatureColumn::Parse(std::string_view feature, int64_t example) const {
  try {
    const FeatureValues values(feature);
    if (values.dtype() == spec.dtype || values.dtype() == DType::kInvalid) return values;
    throw InvalidArgument("expected {}, got {}", spec.dtype, values.dtype());
  } catch (const Error& error) {
    throw Fail(example, error.message());
  }
}

void FeatureColumn::CheckSize(const FeatureValues& values, int64_t example) const {
  if (values.size() == spec.shape.size()) return;
  throw Fail(example,
             fmt::format("expected {} values for the shape {}, got {}", spec.shape.size(), spec.shape, values.size()));
}

Error FeatureColumn::Fail(int64_t example, std::string_view problem) const {
  return InvalidArgument("feature '{}' of example {}: {}", key, example, problem);
}

FeatureGroup::FeatureGroup(const Attrs& attrs, const std::string& prefix, KeySource keys)
    : is_context_(prefix == "context_"), key_source_(keys) {
  for (const DType dtype : attrs.Types(prefix + "sparse_types")) specs_.push_back({CheckedValueType(dtype)});
  sparse_count_ = size();
  CheckCount(prefix + "sparse_types", sparse_count_,
             attrs.Int(attrs.Has("num_sparse") ? "num_sparse" : "N" + prefix + "sparse"));

  const std::vector<DType> dtypes =
      attrs.Types(prefix == "feature_list_" ? prefix + "dense_types" : "T" + prefix + "dense");
  const std::vector<PartialShape> shapes = attrs.DeclaredShapes(prefix + "dense_shapes");
  CheckCount(prefix + "dense_shapes", shapes.size(), dtypes.size());
  for (const size_t i : Paced(dtypes.size())) specs_.push_back(DenseSpec(dtypes[i], shapes[i], prefix.empty()));
  dense_count_ = size() - sparse_count_;
  if (const std::string count = "N" + prefix + "dense"; attrs.Has(count)) {
    CheckCount(prefix + "dense_shapes", dense_count_, attrs.Int(count));
  }

  if (keys.form == KeySource::kVectors) {
    const std::vector<DType> values = attrs.Types(prefix + "ragged_value_types");
    const std::vector<DType> splits = attrs.Types(prefix + "ragged_split_types");
    CheckCount(prefix + "ragged_split_types", splits.size(), values.size());
    for (const size_t i : Paced(values.size())) specs_.push_back({CheckedValueType(values[i]), splits[i]});
  } else if (keys.form == KeySource::kAttributes) {
    fixed_keys_ = attrs.Texts(prefix + "sparse_keys");
    CheckCount(prefix + "sparse_keys", fixed_keys_.size(), sparse_count_);
    for (std::string& key : attrs.Texts(prefix + "dense_keys")) fixed_keys_.push_back(std::move(key));
    CheckCount(prefix + "dense_keys", fixed_keys_.size() - sparse_count_, dense_count_);
  }
}

std::span<const std::string_view> FeatureGroup::Keys(KernelContext& c) const {
  const std::span<std::string_view> keys = c.Scratch<std::string_view>(size());
  auto next = keys.begin();
  int input = key_source_.first;
  if (key_source_.form == KeySource::kVectors) {
    for (const int count : {sparse_count_, dense_count_, ragged_count()}) {
      const std::span<const String> given = c.Input(input++).Values<String>();
      CheckCount("keys", given.size(), count);
      for (const String& key : given) *next++ = key;
    }
  } else if (key_source_.form == KeySource::kScalars) {
    while (next != keys.end()) *next++ = c.Scalar<String>(input++, "key");
  } else {
    std::ranges::copy(fixed_keys_, next);
  }
  return keys;
}

std::span<const FeatureColumn> FeatureGroup::Locate(KernelContext& c, const ExampleBatch& batch,
                                                    ExamplePart part) const {
  const std::span<const std::string_view> keys = Keys(c);
  // An odd stride keeps the columns from competing for the same lines of the cache.
  const int64_t stride = batch.size() | 1;
  const std::span<std::string_view> cells = c.Scratch<std::string_view>(CheckedMultiply(size(), stride));
  PacedFill(cells, std::string_view());
  const KeyIndex index(c, keys);
  const std::span<FeatureColumn> columns = c.Scratch<FeatureColumn>(size());
  for (int i = 0; i < size(); ++i) {
    int32_t& place = index[keys[i]];
    if (place == KeyIndex::kAbsent) place = i;
    new (&columns[i]) FeatureColumn{keys[i], specs_[i], cells.subspan(place * stride, batch.size())};
  }

  ForEachString(batch.examples, [&](int64_t row, std::string_view example) {
    try {
      ForEachFeature(example, part, [&](std::string_view key, std::string_view value) {
        const int32_t place = index[key];
        if (place != KeyIndex::kAbsent) cells[place * stride + row] = value.empty() ? "" : value;
      });
    } catch (Error& error) {
      error.Prepend(fmt::format("serialized[{}] is not a serialised Example", row));
      throw;
    }
  });
  return columns;
}

void CheckExampleNames(const Tensor& names, const ExampleBatch& batch) {
  if (names.rank() > 1 || (names.size() > 0 && names.size() != batch.size())) {
    throw InvalidArgument("names: expected none, or the shape {}, got {}", batch.shape, names.shape());
  }
}

}  // namespace plateau::core
