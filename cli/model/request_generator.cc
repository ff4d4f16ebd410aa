#include "cli/model/request_generator.h"

#include <algorithm>
#include <charconv>
#include <random>

#include "base/float8.h"
#include "cli/model/chosen_model.h"
#include "cli/terminal/units.h"
#include "io/json_requests.h"
#include "io/json_writer.h"

namespace plateau::core {
namespace {

using Guess = RequestGenerator::Guess;
using Text = RequestGenerator::Text;

constexpr int64_t kMaxElements = int64_t{1} << 26;
constexpr double kGuessingSeconds = 5;
// A grey PNG of 32 by 32 pixels.
constexpr std::string_view kImageBase64 =
    "iVBORw0KGgoAAAANSUhEUgAAACAAAAAgCAIAAAD8GO2jAAAAJklEQVR42u3NMQ0AAAwDoEqv9KrYsQQMkB6LQCAQCAQCgUAg+"
    "BIMLd4AWwUPN68AAAAASUVORK5CYII=";

// The parts of sparse and ragged tensors, which must agree with each other. Each row gets one value.
enum class Part { kDense, kIndices, kValues, kDenseShape, kRowSplits };

Part PartOf(const Field& field, const Schema& schema, const Guess& guess) {
  if (guess.flattened_ragged && field.name.ends_with("_1") && IsInteger(field.dtype) &&
      schema.Find(field.name.substr(0, field.name.size() - 2))) {
    return Part::kRowSplits;
  }
  const size_t slash = field.name.rfind('/');
  if (field.is_feature || slash == std::string::npos) return Part::kDense;
  const std::string stem = field.name.substr(0, slash + 1), leaf = field.name.substr(slash + 1);
  if (schema.Find(stem + "indices") && schema.Find(stem + "dense_shape")) {
    return leaf == "indices" ? Part::kIndices : leaf == "dense_shape" ? Part::kDenseShape : Part::kValues;
  }
  if (!schema.Find(stem + "0") || !schema.Find(stem + "1")) return Part::kDense;
  return leaf == "0" ? Part::kValues : Part::kRowSplits;
}

class RequestWriter {
 public:
  RequestWriter(const Schema& schema, const Guess& guess, int64_t rows, uint64_t seed, std::string& text)
      : schema_(schema), guess_(guess), rows_(rows), random_(seed), json_(text) {}

  void Write() {
    const auto in_rows = [&](const Field& field) {
      return field.batched() && PartOf(field, schema_, guess_) == Part::kDense &&
             (field.shape.has_rank() || guess_.unknown_rank > 0);
    };
    json_.BeginObject();
    if (schema_.example_input() || (!schema_.inputs().empty() && std::ranges::all_of(schema_.inputs(), in_rows))) {
      json_.Key("instances").BeginArray();
      for (int64_t row = 0; row < (schema_.batchable() ? rows_ : 1); ++row) WriteFields(/*as_row=*/true);
      json_.EndArray();
    } else {
      if (std::ranges::any_of(schema_.inputs(),
                              [](const Field& f) { return f.shape.rank() > 0 && f.shape.dims()[0] == 1; })) {
        rows_ = 1;
      }
      json_.Key("inputs");
      WriteFields(/*as_row=*/false);
    }
    json_.EndObject();
  }

 private:
  void WriteFields(bool as_row) {
    const bool any_required = std::ranges::any_of(schema_.inputs(), &Field::required);
    json_.BeginObject();
    for (size_t i = 0; i < schema_.fields().size(); ++i) {
      const Field& field = schema_.fields()[i];
      if (i == schema_.example_input() || (!field.required && !field.is_feature && any_required)) continue;
      json_.Key(field.name);
      const Part part = PartOf(field, schema_, guess_);
      if (part == Part::kDense || part == Part::kValues || as_row) {
        const Shape shape = ShapeOf(field);
        WriteValues(field, shape.dims().subspan(as_row && field.batched() && shape.rank() > 0 ? 1 : 0));
      } else {
        WriteStructure(field, part);
      }
    }
    json_.EndObject();
  }

  Shape ShapeOf(const Field& field) const {
    std::vector<int64_t> dims(field.shape.dims().begin(), field.shape.dims().end());
    if (!field.shape.has_rank())
      dims.assign(PartOf(field, schema_, guess_) == Part::kDense ? guess_.unknown_rank : 1, -1);
    if (!dims.empty() && dims[0] < 0) dims[0] = rows_;
    std::ranges::replace(dims, -1, guess_.free_dim);
    const Shape shape(dims);
    if (shape.size() > kMaxElements)
      throw ResourceExhausted("{}: the shape {} is too large to make up", field.subject, shape);
    return shape;
  }

  void WriteStructure(const Field& field, Part part) {
    const int64_t declared = field.shape.rank() > 0 ? field.shape.dims().back() : -1;
    const int64_t rank = declared > 0 && declared <= kMaxRank ? declared : 2;
    json_.BeginArray();
    if (part == Part::kRowSplits) {
      for (int64_t split = 0; split <= rows_; ++split) json_.Value(split);
    } else if (part == Part::kDenseShape) {
      for (int64_t axis = 0; axis < rank; ++axis) json_.Value(axis == 0 ? rows_ : guess_.sparse_width);
    } else {
      for (int64_t row = 0; row < rows_; ++row) {
        json_.BeginArray();
        for (int64_t axis = 0; axis < rank; ++axis) json_.Value(axis == 0 ? row : 0);
        json_.EndArray();
      }
    }
    json_.EndArray();
  }

  void WriteValues(const Field& field, std::span<const int64_t> dims) {
    if (!dims.empty()) {
      json_.BeginArray();
      for (int64_t i = 0; i < dims[0]; ++i) WriteValues(field, dims.subspan(1));
      json_.EndArray();
    } else if (field.dtype == DType::kString) {
      WriteText();
    } else if (field.dtype == DType::kBool) {
      json_.Value(false);  // A boolean input is usually a "training" flag.
    } else if (IsAnyFloat(field.dtype) && !guess_.whole_floats) {
      json_.Value(static_cast<double>(1 + Below(99)) / 100);
    } else {
      // A lone integer is more often a size or a count than an id.
      json_.Value(field.shape.rank() == 0 ? guess_.integer_end - 1 : Below(guess_.integer_end));
    }
  }

  void WriteText() {
    constexpr std::string_view kWords[] = {"apple", "river", "stone", "cloud", "maple", "tiger", "lemon", "piano"};
    if (guess_.text == Text::kImage) {
      json_.BeginObject().Field("b64", kImageBase64).EndObject();
      return;
    }
    std::string text(guess_.text == Text::kWord ? kWords[Below(std::ssize(kWords))] : "");
    if (guess_.text == Text::kNumber || guess_.text == Text::kCsvLine) {
      for (int i = 0; i < guess_.csv_fields; ++i) text += fmt::format("{}{}", i == 0 ? "" : ",", Below(2));
    }
    json_.Value(text);
  }

  int64_t Below(int64_t end) { return static_cast<int64_t>(random_() % end); }

  const Schema& schema_;
  const Guess& guess_;
  int64_t rows_;
  std::mt19937_64 random_;
  JsonWriter json_;
};

// Returns the guesses to try, with the likeliest first.
std::vector<Guess> Guesses(const Schema& schema) {
  constexpr int kMostCsvFields = 64;
  std::vector<Guess> guesses;
  for (const int64_t free_dim : {4, 1, 32, 224}) {
    for (const int unknown_rank : {1, 2, 0}) {
      guesses.push_back({.free_dim = free_dim, .unknown_rank = unknown_rank});
      guesses.push_back({.free_dim = free_dim, .unknown_rank = unknown_rank, .integer_end = 1, .whole_floats = true});
    }
    if (free_dim != 4 || std::ranges::count(schema.fields(), DType::kString, &Field::dtype) == 0) continue;
    for (const Text text : {Text::kNumber, Text::kEmpty, Text::kImage}) guesses.push_back({.text = text});
    for (int fields = 2; fields <= kMostCsvFields; ++fields)
      guesses.push_back({.text = Text::kCsvLine, .csv_fields = fields});
  }
  guesses.push_back({.flattened_ragged = true});
  return guesses;
}

// A signature does not give the width of a sparse input, but the error for a wrong one is likely to.
void AddSparseWidths(const Schema& schema, std::string_view error, std::vector<Guess>& guesses) {
  const auto is_sparse = [&](const Field& field) { return PartOf(field, schema, Guess()) == Part::kDenseShape; };
  if (std::ranges::none_of(schema.fields(), is_sparse)) return;
  for (const char* at = error.begin(); at < error.end(); ++at) {
    int64_t width = 0;
    at = std::from_chars(at, error.end(), width).ptr;
    if (width > 1 && width <= kMaxElements) guesses.push_back({.sparse_width = width});
    if (at == error.end()) return;
  }
}

}  // namespace

RequestGenerator::RequestGenerator(const Signature& signature, const Schema& schema) : schema_(schema) {
  if (schema.inputs().empty()) return;
  std::optional<Error> first_error;
  const double deadline = Now() + kGuessingSeconds;
  std::vector<Guess> guesses = Guesses(schema);
  for (size_t i = 0; i < guesses.size(); ++i) {
    try {
      guess_ = guesses[i];
      RunBatch(signature, Generate(1, 0));
      return;
    } catch (const Error& error) {
      if (!first_error) {
        first_error = error;
        AddSparseWidths(schema, error.message(), guesses);
      }
    }
    if (Now() > deadline) break;
  }
  first_error->Prepend("no made-up request runs, so real ones are needed");
  throw Error(*first_error);
}

std::string RequestGenerator::Outline(const Schema& schema) {
  std::string text;
  RequestWriter(schema, Guess(), 1, 0, text).Write();
  return text;
}

std::string RequestGenerator::Json(int64_t rows, uint64_t seed) const {
  std::string text;
  RequestWriter(schema_, guess_, rows, seed, text).Write();
  return text;
}

// Goes through the JSON text, so that the sample that users see is exactly the request that was tried.
Batch RequestGenerator::Generate(int64_t rows, uint64_t seed) const {
  const std::string json = Json(rows, seed);
  const ReadOptions options{.batch_size = rows, .batch_bytes = SIZE_MAX};
  ByteStream text(json, options.account);
  Batch batch;
  RowBatcher batcher(schema_, options, "line", [&](Batch read) {
    if (batch.places.empty()) batch = std::move(read);
  });
  ReadJsonRequests(text, batcher);
  batcher.Flush();
  batch.places.clear();
  return batch;
}

}  // namespace plateau::core
