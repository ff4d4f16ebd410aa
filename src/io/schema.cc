#include "io/schema.h"

#include <algorithm>

#include "io/text.h"
#include "session/signature.h"

namespace plateau::core {
namespace {

bool HasFreeFirstDim(const PartialShape& shape) {
  return !shape.has_rank() || (shape.rank() > 0 && shape.dims()[0] < 0);
}

std::vector<int64_t> WithoutOnes(std::span<const int64_t> dims) {
  std::vector<int64_t> rest(dims.begin(), dims.end());
  std::erase(rest, 1);
  return rest;
}

}  // namespace

Field InputField(std::string name, DType dtype, PartialShape shape, bool required) {
  std::string subject = "input " + Excerpt(name);
  return {std::move(name), std::move(subject), dtype, std::move(shape), required};
}

Schema::Schema(const Signature& signature) : key_(signature.key()) {
  const SignatureDef& definition = signature.definition();
  for (const TensorSpec& input : definition.inputs)
    fields_.push_back(InputField(input.key, input.dtype, input.shape, !input.has_default));
  const std::optional<ExampleInput> examples = signature.FindExampleInput();
  if (examples) example_input_ = examples->index;
  for (const ExampleFeature& feature : examples ? std::span(examples->features) : std::span<const ExampleFeature>()) {
    std::vector<int64_t> dims = {PartialShape::kUnknownDim};
    dims.insert(dims.end(), feature.shape.dims().begin(), feature.shape.dims().end());
    fields_.push_back({.name = feature.name,
                       .subject = "feature " + Excerpt(feature.name),
                       .dtype = feature.dtype,
                       .shape = PartialShape(dims),
                       .required = false,
                       .is_feature = true});
  }
  Index();
  const auto has_any_rows = [](const TensorSpec& spec) { return spec.has_rows && HasFreeFirstDim(spec.shape); };
  batchable_ &=
      std::ranges::all_of(definition.inputs, has_any_rows) && std::ranges::all_of(definition.outputs, has_any_rows);
}

Schema::Schema(std::string key, std::vector<Field> fields, std::optional<size_t> example_input)
    : key_(std::move(key)), fields_(std::move(fields)), example_input_(example_input) {
  Index();
}

void Schema::Index() {
  input_count_ = std::ranges::count(fields_, false, &Field::is_feature);
  batchable_ = input_count_ > 0 && std::ranges::all_of(inputs(), HasFreeFirstDim, &Field::shape);
  // A feature hides the input of the same name: estimators call both "inputs".
  for (size_t i = 0; i < fields_.size(); ++i) by_name_[fields_[i].name] = i;
}

std::optional<size_t> Schema::Find(std::string_view name) const {
  if (const auto exact = by_name_.find(name); exact != by_name_.end()) return exact->second;
  const auto is_same = [name](const Field& field) { return IsSameName(field.name, name); };
  if (std::ranges::count_if(fields_, is_same) != 1) return std::nullopt;
  return std::ranges::find_if(fields_, is_same) - fields_.begin();
}

std::optional<size_t> Schema::FindInput(std::string_view name) const {
  const auto exact = by_name_.find(name);
  if (exact != by_name_.end() && exact->second < input_count_) return exact->second;
  const auto hidden = std::ranges::find(inputs(), name, &Field::name);
  return hidden != inputs().end() ? std::optional<size_t>(hidden - inputs().begin()) : std::nullopt;
}

std::optional<size_t> Schema::SoleInput() const {
  if (input_count_ == 1) return 0;
  if (std::ranges::count(inputs(), true, &Field::required) != 1) return std::nullopt;
  return std::ranges::find(inputs(), true, &Field::required) - inputs().begin();
}

std::string Schema::ListFields() const {
  std::vector<std::string> names;
  for (size_t i = 0; i < fields_.size(); ++i) {
    if (i != example_input_) names.push_back(Excerpt(fields_[i].name));
  }
  return names.empty() ? "no inputs" : Summarise(names);
}

std::optional<Shape> FitShape(const Shape& shape, const PartialShape& wanted) {
  if (wanted.Admits(shape)) return shape;
  std::vector<int64_t> dims(wanted.dims().begin(), wanted.dims().end());
  const auto unknown_count = std::ranges::count(dims, PartialShape::kUnknownDim);
  if (unknown_count > 1 || dims.size() > kMaxRank) return std::nullopt;
  if (unknown_count == 1) {
    int64_t& unknown = *std::ranges::find(dims, PartialShape::kUnknownDim);
    unknown = 1;
    unknown = shape.size() / std::max<int64_t>(1, Shape(dims).size());
  }
  const Shape fitted(dims);
  const bool plain = shape.rank() <= 1 || WithoutOnes(shape.dims()) == WithoutOnes(dims);
  return plain && fitted.size() == shape.size() ? std::optional(fitted) : std::nullopt;
}

Shape WithDeclaredTail(Shape shape, const PartialShape& declared) {
  while (shape.size() == 0 && shape.rank() < declared.rank())
    shape.Append(std::max<int64_t>(0, declared.dims()[shape.rank()]));
  return shape;
}

}  // namespace plateau::core
