#include "server/api/json_bodies.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "io/example_features.h"
#include "io/tensor_json.h"
#include "io/text.h"
#include "server/api/examples.h"

namespace plateau::core {
namespace {

constexpr size_t kMaxNameBytes = 4096;

// A JSON document that is one object.
class Body {
 public:
  Body(std::string_view text, const Account& account) : bytes_(text), text_(bytes_, account) {
    Enter(JsonKind::kObject, "the request");
  }

  JsonReader& json() { return json_; }

  void Enter(JsonKind wanted, std::string_view subject) {
    if (const JsonKind kind = json_.Peek(); kind != wanted) {
      throw Fault(fmt::format("expected {} to be {}, got {}", subject, JsonKindName(wanted), JsonKindName(kind)));
    }
    json_.Enter();
  }
  // Moves to the next of the request's own keys.
  bool NextKey() {
    if (json_.NextKey()) return true;
    if (json_.Peek() != JsonKind::kEnd) throw Fault("more follows the end of the request");
    return false;
  }
  bool AtNamedValues() { return json_.Peek() == JsonKind::kObject && !AtBase64Object(json_); }
  Error Fault(std::string_view message) const { return InvalidArgument("{}: {}", json_.position(), message); }

 private:
  MemorySource bytes_;
  TextSource text_;
  JsonReader json_{text_};
};

class PredictReader {
 public:
  PredictReader(std::string_view text, const ServedSignature& signature, const Account& account)
      : body_(text, account), signature_(signature), fields_(signature.schema.inputs()) {
    columns_.reserve(fields_.size());
    for (const Field& field : fields_) columns_.push_back({ValueList(account, field.dtype)});
  }

  PredictBody Read() {
    std::optional<bool> in_rows;
    while (body_.NextKey()) {
      if (json_.key() != "instances" && json_.key() != "inputs") {
        json_.Skip();
        continue;
      }
      if (in_rows) throw body_.Fault(R"(a request has "instances" or "inputs" once, and not both)");
      in_rows = json_.key() == "instances";
      *in_rows ? ReadRows() : ReadColumns();
    }
    if (!in_rows) throw InvalidArgument(R"(the request needs "instances" or "inputs")");

    PredictBody request{std::vector<Tensor>(fields_.size()), instances_};
    for (size_t i = 0; i < fields_.size(); ++i) {
      const Column& column = columns_[i];
      if (column.count == 0) continue;
      const Shape shape = *in_rows ? column.shape.WithAxisInserted(0, column.count) : column.shape;
      request.inputs[i] = column.values.ToTensor(WithDeclaredTail(shape, fields_[i].shape));
    }
    return request;
  }

 private:
  struct Column {
    ValueList values;
    Shape shape;  // Of each value read.
    int64_t count = 0;
  };

  void ReadRows() {
    body_.Enter(JsonKind::kArray, R"("instances")");
    int64_t row = 0;
    for (; json_.NextElement(); ++row) {
      if (body_.AtNamedValues()) {
        for (json_.Enter(); json_.NextKey();) {
          const std::optional<size_t> input = signature_->FindInput(json_.key());
          if (!input) throw body_.Fault(signature_->NoSuchInput(json_.key()).message());
          ReadValue(*input, row);
        }
      } else {
        ReadValue(SoleInput(), row);
      }
      for (size_t i = 0; i < columns_.size(); ++i) {
        if (columns_[i].count != 0 && columns_[i].count <= row) throw InSomeRows(i);
      }
    }
    if (row == 0) throw body_.Fault(R"("instances" is empty)");
    instances_ = row;
  }

  void ReadColumns() {
    if (!body_.AtNamedValues()) return ReadValue(SoleInput(), 0);
    std::optional<Error> stray_key;
    for (json_.Enter(); json_.NextKey();) {
      if (const std::optional<size_t> input = signature_->FindInput(json_.key())) {
        ReadValue(*input, 0);
      } else {
        if (!stray_key) stray_key = body_.Fault(signature_->NoSuchInput(json_.key()).message());
        json_.Skip();
      }
    }
    // TensorFlow Serving skips columns that the model does not take. But beside a missing one it is a misspelling.
    if (stray_key && std::ranges::count(columns_, 0, &Column::count) > 0) throw Error(*stray_key);
  }

  void ReadValue(size_t input, int64_t row) {
    Column& column = columns_[input];
    const std::string& subject = fields_[input].subject;
    if (column.count > row) throw body_.Fault(subject + " is given twice");
    if (column.count < row) throw InSomeRows(input);
    const Shape shape = ReadJsonTensor(json_, subject, column.values);
    if (row > 0 && shape != column.shape) {
      throw body_.Fault(
          fmt::format("{}: expected the shape {} like the row before, got {}", subject, column.shape, shape));
    }
    column.shape = shape;
    ++column.count;
  }

  size_t SoleInput() const {
    if (const std::optional<size_t> input = signature_.schema.SoleInput()) return *input;
    throw body_.Fault("expected an object with " + signature_.schema.ListFields());
  }

  Error InSomeRows(size_t input) const { return body_.Fault(fields_[input].subject + " is in some rows but not all"); }

  Body body_;
  JsonReader& json_ = body_.json();
  const ServedSignature& signature_;
  std::span<const Field> fields_;
  std::vector<Column> columns_;
  std::optional<int64_t> instances_;
};

class ExamplesReader {
 public:
  ExamplesReader(std::string_view text, const Schema& schema, const Account& account)
      : body_(text, account), schema_(schema), account_(account) {}

  Tensor Read() {
    ValueList context(account_, DType::kString), examples(account_, DType::kString);
    while (body_.NextKey()) {
      if (json_.key() == "context") {
        context.Clear();
        ReadExample(R"("context")", context);
      } else if (json_.key() == "examples") {
        body_.Enter(JsonKind::kArray, R"("examples")");
        while (json_.NextElement()) ReadExample("an example", examples);
      } else {
        json_.Skip();
      }
    }
    return JoinExamples(context.size() > 0 ? context.StringAt(0) : "", examples, account_);
  }

 private:
  void ReadExample(std::string_view subject, ValueList& examples) {
    body_.Enter(JsonKind::kObject, subject);
    while (json_.NextKey()) {
      const ChargedString name(json_.key(), account_);
      std::optional<ValueList> values;
      if (json_.Peek() == JsonKind::kArray) {
        for (json_.Enter(); json_.NextElement();) ReadValue(name, values);
      } else {
        ReadValue(name, values);
      }
      if (values) writer_.Add(name, *values);
    }
    writer_.Finish(examples);
  }

  // The first value sets the dtype of the list.
  void ReadValue(std::string_view name, std::optional<ValueList>& values) {
    const JsonKind kind = json_.Peek();
    const bool is_text = kind == JsonKind::kString || kind == JsonKind::kObject;
    const auto fault = [&](std::string_view message) {
      return body_.Fault(fmt::format("feature {}: {}", Excerpt(name), message));
    };
    if (kind == JsonKind::kNull || kind == JsonKind::kArray) {
      throw fault(fmt::format("expected a number or a string, got {}", JsonKindName(kind)));
    }
    if (values && is_text != (values->dtype() == DType::kString)) throw fault("it mixes numbers and strings");
    if (is_text) {
      if (!values) values.emplace(account_, DType::kString);
      ReadJsonTensor(json_, "feature " + Excerpt(name), *values);
      return;
    }
    std::string_view number = json_.ReadScalar();
    if (kind == JsonKind::kBool) number = number == "true" ? "1" : "0";
    if (!values) values.emplace(account_, NumberType(name, number));
    try {
      values->AppendText(number);
    } catch (const Error& error) {
      if (error.code() != Code::kInvalidArgument) throw;
      throw fault(error.message());
    }
  }

  // What the graph parses the feature as, since many JSON writers spell 1.0 as 1. Otherwise what the number looks like.
  DType NumberType(std::string_view name, std::string_view number) const {
    if (const std::optional<size_t> index = schema_.Find(name)) {
      const Field& field = schema_.fields()[*index];
      if (field.is_feature && field.name == name && field.dtype != DType::kString) return field.dtype;
    }
    return number.find_first_not_of("-0123456789") == std::string_view::npos ? DType::kInt64 : DType::kFloat32;
  }

  Body body_;
  JsonReader& json_ = body_.json();
  const Schema& schema_;
  const Account& account_;
  ExampleWriter writer_{account_};
};

}  // namespace

std::string ReadSignatureName(std::string_view text, const Account& account) {
  // Spares most requests a second pass. Only an escape could spell the key otherwise.
  if (text.find("signature_name") == std::string_view::npos && text.find("\\u") == std::string_view::npos) return "";
  Body body(text, account);
  for (JsonReader& json = body.json(); body.NextKey(); json.Skip()) {
    if (json.key() != "signature_name") continue;
    if (json.Peek() != JsonKind::kString) throw body.Fault(R"(expected "signature_name" to be a string)");
    const std::string_view name = json.ReadScalar();
    if (name.size() > kMaxNameBytes)
      throw body.Fault(fmt::format(R"("signature_name" has over {} bytes)", kMaxNameBytes));
    return std::string(name);
  }
  return "";
}

PredictBody ReadPredictBody(std::string_view body, const ServedSignature& signature, const Account& account) {
  return PredictReader(body, signature, account).Read();
}

Tensor ReadExamplesBody(std::string_view body, const ServedSignature& signature, const Account& account) {
  return ExamplesReader(body, signature.schema, account).Read();
}

}  // namespace plateau::core
