// The files of a decision forest, which then predicts for one row and for a batch.
#include "ops/forests/ydf_model.h"

#include <algorithm>
#include <cmath>

#include "tests/fuzz/parts.h"
#include "tests/fuzz/seeds.h"
#include "tests/fuzz/target.h"
#include "tests/support/working_folder.h"

namespace plateau::core::fuzz {
namespace {

using ydf::ColumnType;

constexpr std::string_view kNodes = "nodes-00000-of-00001";

template <class T, class Make>
Tensor Filled(const Account& account, const Shape& shape, Make make) {
  Tensor tensor = Tensor::Allocate(account, kDTypeOf<T>, shape);
  for (int64_t i = 0; i < shape.size(); ++i) tensor.MutableValues<T>()[i] = static_cast<T>(make(i));
  return tensor;
}

std::vector<Tensor> FeaturesFor(const ydf::Files& files, int64_t rows, const Account& account) {
  const auto count = [&](ColumnType type) {
    return std::ranges::count(files.input_columns, type, [&](int32_t index) { return files.ColumnAt(index).type; });
  };
  const auto number = [](int64_t i) { return i % 7 == 3 ? NAN : static_cast<float>(i % 5 - 2); };
  const auto category = [](int64_t i) { return i * 13 % 50 - 2; };
  const int64_t sets = count(ColumnType::kSet);
  return {Filled<float>(account, {rows, count(ColumnType::kNumerical) + count(ColumnType::kDiscretized)}, number),
          Filled<float>(account, {rows, count(ColumnType::kBoolean)}, number),
          Filled<int32_t>(account, {rows, count(ColumnType::kCategorical)}, category),
          Filled<int32_t>(account, {2 * rows * sets}, category),
          Filled<int64_t>(account, {rows * sets + 1}, [](int64_t i) { return 2 * i; }),
          Filled<int64_t>(account, {rows + 1}, [&](int64_t i) { return sets * i; })};
}

void Predict(std::string_view input, const Account& account) {
  const std::vector<std::string_view> parts = SplitParts(input, 4);
  const WorkingFolder folder;
  folder.Write("header.pb", parts[0]);
  folder.Write("data_spec.pb", parts[1]);
  for (const std::string learner : {"gradient_boosted_trees", "random_forest", "isolation_forest"})
    folder.Write(learner + "_header.pb", parts[2]);
  folder.Write(std::string(kNodes), parts[3]);
  FileAccess access;
  access.AllowReading(folder.path());
  const ydf::Files files(access, folder.path(), "", account);
  const ydf::Model model(files, /*for_leaves=*/input.size() % 2 == 0, account);
  for (const int64_t rows : {1, 9}) {
    CallKernel([&](KernelContext& c) { model.Predict(c); }, FeaturesFor(files, rows, account), 2, account);
    CallKernel([&](KernelContext& c) { model.FindLeaves(c); }, FeaturesFor(files, rows, account), 1, account);
  }
}

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  for (const oracle::RecordedCase& recorded : RecordedCases("forests")) {
    std::vector<std::string> parts(4);
    for (const auto& [path, content] : recorded.files) {
      if (path == "model/header.pb") parts[0] = content;
      if (path == "model/data_spec.pb") parts[1] = content;
      if (path.ends_with("_header.pb")) parts[2] = content;
      if (path.ends_with(kNodes)) parts[3] = content;
    }
    seeds.push_back(JoinParts(parts));
  }
  return seeds;
}

[[maybe_unused]] const bool kRegistered = Register("ydf_model", {Predict, Seeds});

}  // namespace
}  // namespace plateau::core::fuzz
