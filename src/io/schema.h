// What the requests of a signature hold, seen as rows of named fields.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/signature_def.h"

namespace plateau::core {

class Signature;

inline constexpr Shape kScalar;

// An input of the signature, or a feature of the tf.Examples that an input takes.
struct Field {
  // Whether a row can be one entry of its first dimension. A scalar, or a [3, 3] matrix, can only be given whole.
  bool batched() const {
    return shape.rank() != 0 && (shape.rank() < 0 || shape.dims()[0] < 0 || shape.dims()[0] == 1);
  }
  // What a row holds of it.
  PartialShape RowShape() const {
    return batched() && shape.has_rank() ? PartialShape(shape.dims().subspan(1)) : shape;
  }
  bool HasOneElement() const {
    const std::optional<Shape> row = RowShape().ToShape();
    return row && row->size() == 1;
  }

  std::string name;
  std::string subject;  // For messages: "input 'price'".
  DType dtype = DType::kInvalid;
  PartialShape shape;  // With the batch dimension.
  bool required = true;
  bool is_feature = false;
};

class Schema {
 public:
  explicit Schema(const Signature& signature);
  // The inputs in the signature's order, then the features that the input at `example_input` takes.
  Schema(std::string key, std::vector<Field> fields, std::optional<size_t> example_input = std::nullopt);

  const std::string& key() const { return key_; }
  std::span<const Field> fields() const { return fields_; }
  std::span<const Field> inputs() const { return fields().first(input_count_); }
  std::span<const Field> features() const { return fields().subspan(input_count_); }
  std::optional<size_t> example_input() const { return example_input_; }

  // Whether several rows can share a run: every input and output has rows, and any number of them.
  bool batchable() const { return batchable_; }

  // The field of that name. Failing that, the only one that differs from it just in letter case, blanks or dashes.
  std::optional<size_t> Find(std::string_view name) const;
  // The input of exactly that name.
  std::optional<size_t> FindInput(std::string_view name) const;
  // The input that a value without a name is for: the only one, or the only one that is required.
  std::optional<size_t> SoleInput() const;
  // For messages: "'a', 'b' and 'c'".
  std::string ListFields() const;

 private:
  void Index();

  std::string key_;
  std::vector<Field> fields_;
  size_t input_count_ = 0;
  std::optional<size_t> example_input_;
  bool batchable_ = true;
  std::map<std::string, size_t, std::less<>> by_name_;
};

Field InputField(std::string name, DType dtype, PartialShape shape, bool required = true);

// `shape` if `wanted` admits it. Otherwise the shape that its elements plainly stand for: those of a flat list fill
// the wanted dimensions in order, and dimensions of one come and go. Nothing if there is none.
std::optional<Shape> FitShape(const Shape& shape, const PartialShape& wanted);
// Text cannot show the dimensions after an empty one, so an empty tensor takes them from `declared`.
Shape WithDeclaredTail(Shape shape, const PartialShape& declared);

}  // namespace plateau::core
