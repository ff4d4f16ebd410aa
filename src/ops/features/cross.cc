// The ops that cross features. Their hashes are TensorFlow's to the bit, quirks included.
#include <algorithm>

#include "format/hashes.h"
#include "ops/features/crosser.h"

namespace plateau::core {
namespace {

constexpr std::string_view kSeparator = "_X_";

uint64_t PlainHash(const Tensor& values, int64_t index, bool /*dense*/) {
  return values.dtype() == DType::kString ? Fingerprint64(values.Values<String>()[index])
                                          : values.Values<int64_t>()[index];
}

// What SparseCross and RaggedCross give: hashes when the output is int64, and otherwise text.
class CrossOutput {
 public:
  CrossOutput(const Attrs& attrs, DType dtype)
      : hashed_(dtype == DType::kInt64), seed_(attrs.Int("hash_key")), buckets_(attrs.IntAtLeast("num_buckets", 0)) {
    if (!hashed_ && dtype != DType::kString) throw InvalidArgument("crosses are int64 or string, got {}", dtype);
  }

  void Write(Crosser& crosser, int output) const {
    if (!hashed_) return crosser.OutputJoined(output, kSeparator);
    crosser.OutputHashed(output, seed_, buckets_, &PlainHash);
  }

 private:
  bool hashed_;
  uint64_t seed_;
  int64_t buckets_;
};

// The inputs and outputs that all sparse crosses share.
class SparseColumns {
 public:
  explicit SparseColumns(const Attrs& attrs)
      : sparse_(static_cast<int>(attrs.Types("sparse_types").size())),
        dense_(static_cast<int>(attrs.Types("dense_types").size())) {
    if (attrs.Int("N") != sparse_) throw InvalidArgument("sparse_types: expected {}, got {}", attrs.Int("N"), sparse_);
  }

  int input_count() const { return 3 * sparse_ + dense_; }

  // Sets the indices and the shape, and leaves the values to the caller.
  Crosser Cross(KernelContext& c) const {
    Crosser crosser(c, sparse_ + dense_);
    for (int i = 0; i < sparse_; ++i) crosser.AddSparse(i, sparse_ + i, 2 * sparse_ + i);
    for (int i = 3 * sparse_; i < input_count(); ++i) crosser.AddDense(i);
    const std::span<const int64_t> splits = crosser.Count();

    int64_t* next = c.Output<int64_t>(0, {splits.back(), 2}).data();
    int64_t shape[] = {std::ssize(splits) - 1, 0};
    for (const int64_t row : Paced(shape[0])) {
      const int64_t count = splits[row + 1] - splits[row];
      for (const int64_t i : Paced(count)) {
        *next++ = row;
        *next++ = i;
      }
      shape[1] = std::max(shape[1], count);
    }
    c.SetVectorOutput<int64_t>(2, shape);
    return crosser;
  }

 private:
  int sparse_;
  int dense_;
};

Kernel PrepareSparseCross(const Attrs& attrs) {
  for (const char* list : {"sparse_types", "dense_types"}) {
    if (attrs.Type("internal_type") == DType::kString && std::ranges::count(attrs.Types(list), DType::kInt64) > 0) {
      throw InvalidArgument("internal_type: expected int64, since {} has it, got string", list);
    }
  }
  return [columns = SparseColumns(attrs), output = CrossOutput(attrs, attrs.Type("out_type"))](KernelContext& c) {
    Crosser crosser = columns.Cross(c);
    output.Write(crosser, 1);
  };
}

Kernel PrepareSparseCrossV2(const Attrs& attrs) {
  return [columns = SparseColumns(attrs)](KernelContext& c) {
    columns.Cross(c).OutputJoined(1, c.Scalar<String>(columns.input_count(), "sep"));
  };
}

Kernel PrepareSparseCrossHashed(const Attrs& attrs) {
  return [columns = SparseColumns(attrs)](KernelContext& c) {
    const int64_t buckets = c.Scalar<int64_t>(columns.input_count(), "num_buckets");
    const bool strong = c.Scalar<bool>(columns.input_count() + 1, "strong_hash");
    const std::span<const int64_t> salt = c.Input(columns.input_count() + 2).Values<int64_t>();
    if (salt.size() != 2) throw InvalidArgument("salt: expected 2 numbers, got {}", salt.size());
    columns.Cross(c).OutputHashed(1, std::nullopt, buckets, [&](const Tensor& values, int64_t index, bool dense) {
      if (dense && !strong) return PlainHash(values, index, dense);
      // TensorFlow hashes only the low four bytes of an integer.
      const std::string_view bytes =
          values.dtype() == DType::kString
              ? values.Values<String>()[index].view()
              : std::string_view(reinterpret_cast<const char*>(&values.Values<int64_t>()[index]), 4);
      return strong ? KeyedHash64(salt[0], salt[1], bytes) : Fingerprint64(bytes);
    });
  };
}

// `input_order` has a letter for each column: R for ragged, S for sparse and D for dense.
Kernel PrepareRaggedCross(const Attrs& attrs) {
  const std::string& order = attrs.Text("input_order");
  const auto count = [&](char letter) { return static_cast<int>(std::ranges::count(order, letter)); };
  const int ragged = count('R'), sparse = count('S'), dense = count('D');
  if (ragged + sparse + dense != order.size() || attrs.Types("ragged_values_types").size() != ragged ||
      attrs.Types("ragged_splits_types").size() != ragged || attrs.Int("Nsparse") != sparse ||
      attrs.Types("sparse_values_types").size() != sparse || attrs.Types("dense_types").size() != dense) {
    throw InvalidArgument("input_order: '{}' does not describe the inputs", order);
  }
  return [=, output = CrossOutput(attrs, attrs.Type("out_values_type")),
          splits_type = attrs.Type("out_row_splits_type")](KernelContext& c) {
    Crosser crosser(c, static_cast<int>(order.size()));
    int r = 0, s = 2 * ragged, d = s + 3 * sparse;  // The next input of each kind.
    for (const char letter : order) {
      if (letter == 'R') {
        crosser.AddRagged(r, r + ragged);
        ++r;
      } else if (letter == 'S') {
        crosser.AddSparse(s, s + sparse, s + 2 * sparse);
        ++s;
      } else {
        crosser.AddDense(d++);
      }
    }
    const std::span<const int64_t> splits = crosser.Count();
    c.SetIndexOutput(1, splits_type, {std::ssize(splits)}, splits);
    output.Write(crosser, 0);
  };
}

constexpr OpDef kOps[] = {
    {"SparseCross",
     "indices: N * int64, values: sparse_types, shapes: N * int64, dense_inputs: dense_types -> "
     "output_indices: int64, output_values: out_type, output_shape: int64; hashed_output, num_buckets, hash_key, "
     "internal_type",
     PrepareSparseCross},
    {"SparseCrossV2",
     "indices: N * int64, values: sparse_types, shapes: N * int64, dense_inputs: dense_types, sep: string -> "
     "output_indices: int64, output_values: string, output_shape: int64",
     PrepareSparseCrossV2},
    {"SparseCrossHashed",
     "indices: N * int64, values: sparse_types, shapes: N * int64, dense_inputs: dense_types, num_buckets: int64, "
     "strong_hash: bool, salt: int64 -> output_indices: int64, output_values: int64, output_shape: int64",
     PrepareSparseCrossHashed},
    {"RaggedCross",
     "ragged_values: ragged_values_types, ragged_row_splits: ragged_splits_types, sparse_indices: Nsparse * int64, "
     "sparse_values: sparse_values_types, sparse_shape: Nsparse * int64, dense_inputs: dense_types -> "
     "output_values: out_values_type, output_row_splits: out_row_splits_type; input_order, hashed_output, "
     "num_buckets, hash_key",
     PrepareRaggedCross},
};
const OpFamily kFamily("Features", kOps);

}  // namespace
}  // namespace plateau::core
