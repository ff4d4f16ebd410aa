#include "ops/retrieval/scann_messages.h"

#include <cmath>
#include <limits>

#include "base/callback.h"
#include "base/pace.h"
#include "format/proto_reader.h"

namespace plateau::core::scann {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity(), kNaN = std::numeric_limits<float>::quiet_NaN();

bool Has(std::string_view message, uint32_t number) { return ProtoReader(message).Next(number); }

int64_t IntOr(std::string_view message, uint32_t number, int64_t absent) {
  return Has(message, number) ? FindInt(message, number) : absent;
}

template <class T>
T RealOr(std::string_view message, uint32_t number, T value) {
  for (ProtoReader field(message); field.Next(number);) value = field.Fixed<T>();
  return value;
}

void Require(bool is_supported, std::string_view feature) {
  if (!is_supported) throw Unimplemented("a ScaNN searcher with {} is not supported", feature);
}

Distance ReadDistance(std::string_view message) {
  const std::string_view name = Has(message, 1) ? FindBytes(message, 1) : "SquaredL2Distance";
  Require(name == "DotProductDistance" || name == "SquaredL2Distance", name);
  return name == "DotProductDistance" ? Distance::kDotProduct : Distance::kSquaredL2;
}

Precision ReadPrecision(std::string_view fixed_point, std::string_view bfloat16) {
  if (FindInt(fixed_point, 1) != 0) return Precision::kInt8;
  if (FindInt(bfloat16, 1) == 0) return Precision::kFloat32;
  Require(std::isnan(RealOr<double>(bfloat16, 2, kNaN)), "anisotropic quantisation to bfloat16");
  return Precision::kBFloat16;
}

Config::UpperTree ReadUpperTree(std::string_view message) {
  const int64_t precision = FindInt(message, 6);
  Require(precision >= 0 && precision <= 2, "an unknown quantisation of its upper tree");
  Require(precision == 0 || std::isnan(RealOr(message, 7, kNaN)), "anisotropic quantisation of its upper tree");
  Require(FindInt(FindBytes(message, 8), 1) == 0, "more than two levels of partitions");
  const std::string_view soar = FindBytes(message, 5);
  const float surplus = FindInt(soar, 1) != 0 ? RealOr(soar, 3, 2.F) : 1;
  if (!(surplus >= 1 && surplus <= 2)) throw InvalidArgument("overretrieve_factor: expected 1 to 2, got {}", surplus);
  return {FindInt(message, 3), static_cast<Precision>(precision), surplus};
}

Config::Tree ReadTree(std::string_view message) {
  constexpr int64_t kFixedNumberOfCenters = 4, kInt8Centers = 2, kPca = 8, kTruncate = 14;
  Config::Tree tree;
  const std::string_view spilling = FindBytes(message, 21), projection = FindBytes(message, 12);
  if (FindInt(spilling, 1) != 0) {
    Require(FindInt(spilling, 1) == kFixedNumberOfCenters, "partitions that are chosen by a threshold");
    tree.searched = IntOr(spilling, 3, INT32_MAX);
  }
  Require(FindInt(FindBytes(message, 20), 1) == 0, "points that lie in several partitions");
  tree.distance = ReadDistance(FindBytes(message, Has(message, 25) ? 25 : 10));
  Require(FindInt(message, 28) <= kInt8Centers, "hashed centres");
  tree.precision = FindInt(message, 28) == kInt8Centers ? Precision::kInt8 : Precision::kFloat32;
  if (Has(message, 12)) {
    const int64_t kind = FindInt(projection, 1);
    Require(kind == kPca || kind == kTruncate, "a projection other than PCA or truncation");
    tree.projection = kind == kPca ? Config::Tree::kPca : Config::Tree::kTruncate;
    tree.unprojected_width = FindInt(projection, 9);
  }
  if (const std::string_view upper = FindBytes(message, 54); FindInt(upper, 1) != 0) tree.upper = ReadUpperTree(upper);
  return tree;
}

Config::Hashing ReadHashing(std::string_view message) {
  constexpr int64_t kChunk = 1, kVariableChunk = 2, kIdentityChunk = 13, kFloatTable = 0, kInt16Table = 2;
  const std::string_view projection = FindBytes(message, 1), conversion = FindBytes(message, 25);
  const int64_t blocks = FindInt(projection, 1), table = FindInt(message, 20);
  Require(blocks == kChunk || blocks == kVariableChunk || blocks == kIdentityChunk, "hashing of rotated points");
  Require(FindInt(message, 23) == 0, "hashing other than product quantisation");
  Require(FindInt(message, 17) == 0 && FindInt(message, 32) == 0, "hashing that differs between partitions");
  Require(RealOr(conversion, 2, 1.F) == 1, "tables that are scaled by a quantile");
  const int largest_entry = table == kFloatTable ? 0 : table == kInt16Table ? INT16_MAX : INT8_MAX;
  return {static_cast<float>(largest_entry), FindInt(conversion, 1) != 0, FindInt(message, 22) != 0,
          FindInt(projection, 9)};
}

Tensor ReadRows(std::string_view message, uint32_t number, uint32_t floats, uint32_t doubles, const Account& account) {
  const auto for_each_value = [&](std::string_view vector, Callback<void(float)> visit) {
    CountWork(std::ssize(vector));
    const bool has_floats = Has(vector, floats);
    for (ProtoReader field(vector); field.Next(has_floats ? floats : doubles);) {
      has_floats ? field.ForEachFixed<float>(visit)
                 : field.ForEachFixed<double>([&](double value) { visit(static_cast<float>(value)); });
    }
  };
  int64_t rows = 0, width = 0;
  for (ProtoReader field(message); field.Next(number); ++rows) {
    int64_t count = 0;
    for_each_value(field.Bytes(), [&](float) { ++count; });
    if (rows > 0 && count != width) throw InvalidArgument("expected vectors of {} values, got {}", width, count);
    width = count;
  }
  if (width == 0) throw InvalidArgument("expected vectors, got none");
  Tensor matrix = Tensor::Allocate(account, DType::kFloat32, {rows, width});
  float* out = matrix.MutableValues<float>().data();
  for (ProtoReader field(message); field.Next(number);) for_each_value(field.Bytes(), [&](float x) { *out++ = x; });
  return matrix;
}

}  // namespace

Config::Config(std::string_view message)
    : neighbors(IntOr(message, 3, INT32_MAX)), distance(ReadDistance(FindBytes(message, 5))), first_distance(distance) {
  const std::string_view brute_force = FindBytes(message, 7), reorder = FindBytes(message, 17);
  Require(RealOr(message, 4, kInfinity) == kInfinity && RealOr(reorder, 2, kInfinity) == kInfinity && !Has(message, 44),
          "a limit on distances");
  Require(FindInt(FindBytes(message, 29), 1) == 0, "crowding");
  precision = FindInt(brute_force, 1) != 0 ? Precision::kInt8
                                           : ReadPrecision(FindBytes(brute_force, 4), FindBytes(brute_force, 5));
  if (Has(message, 8)) tree = ReadTree(FindBytes(message, 8));
  if (Has(message, 13) && !Has(message, 7)) {
    Require(Has(FindBytes(message, 13), 5), "hashing that is not asymmetric");
    hashing = ReadHashing(FindBytes(FindBytes(message, 13), 5));
    hashing->is_residual &= tree.has_value();
    // The partitions of any other tree are given tables with the default options.
    hashing->rounds &= !tree || hashing->is_residual;
  }
  if (Has(message, 17)) {
    reordering = {IntOr(reorder, 1, INT32_MAX), ReadPrecision(FindBytes(reorder, 5), FindBytes(reorder, 7))};
    if (Has(reorder, 3)) first_distance = ReadDistance(FindBytes(reorder, 3));
  }
}

Tensor ReadCenters(std::string_view message, uint32_t number, const Account& account) {
  return ReadRows(message, number, 2, 1, account);
}

Tensor ReadFeatureVectors(std::string_view message, uint32_t number, const Account& account) {
  return ReadRows(message, number, 4, 5, account);
}

}  // namespace plateau::core::scann
