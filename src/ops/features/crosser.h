// Feature crosses: in each row, every combination of one value from each column.
#pragma once

#include <span>
#include <string_view>

#include "ops/op.h"

namespace plateau::core {

// Takes its columns in the order in which they are crossed, then writes the crosses with the last column changing
// fastest. Values are int64 or string. All its memory is scratch.
class Crosser {
 public:
  // What a value adds to the hash of a cross.
  using ValueHash = Callback<uint64_t(const Tensor& values, int64_t index, bool dense)>;

  Crosser(KernelContext& c, int column_count);

  // Each takes the numbers of the inputs, and checks them. All columns have the same number of rows.
  void AddSparse(int indices, int values, int shape);
  void AddRagged(int values, int splits);
  void AddDense(int values);

  // Where each row's crosses start, and then their number.
  std::span<const int64_t> Count();

  // These follow Count, and set a vector.
  void OutputJoined(int output, std::string_view separator);
  // Without a seed, the first column's hash takes its place. No buckets means as many as an int64 can count.
  void OutputHashed(int output, std::optional<uint64_t> seed, int64_t buckets, ValueHash hash);

 private:
  struct Column {
    const Tensor* values;
    const int64_t* splits;  // Null when dense.
    int64_t width;          // When dense.

    int64_t Start(int64_t row) const { return splits != nullptr ? splits[row] : row * width; }
  };

  bool HasOneCrossPerRow() const;
  void Add(const Column& column, int64_t rows);
  template <class Visit>
  void ForEachCross(const Visit& visit);

  KernelContext& c_;
  std::span<Column> columns_;
  size_t added_ = 0;
  int64_t rows_ = 0;
  std::span<int64_t> splits_;
};

}  // namespace plateau::core
