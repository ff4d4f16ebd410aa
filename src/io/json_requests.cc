#include "io/json_requests.h"

#include <algorithm>

#include "io/tensor_json.h"
#include "io/text.h"

namespace plateau::core {
namespace {

using Then = JsonReader::Then;

// Returns how many nested lists the value starts with, or -1 for an object of named values, alone or in one list.
int ListDepth(JsonValue value) {
  int depth = 0;
  for (; value.kind() == JsonKind::kArray; value = value.begin(), ++depth) {
    if (value.empty()) return depth + 1;
  }
  return depth <= 1 && IsNamedValues(value) ? -1 : depth;
}

class JsonRequests {
 public:
  JsonRequests(ByteStream& text, RowBatcher& rows) : text_(text), rows_(rows) {}

  void Read() {
    if (options_.as_served && json_.Peek() != '{') throw InvalidArgument("expected the request to be a JSON object");
    if (options_.as_served) return ReadDocument('{');  // TensorFlow Serving passes over whatever follows.
    for (int64_t i = 0; i < options_.skipped_lines; ++i) json_.Consume(LineEnd(text_, 0));
    for (bool is_lines = false; const std::optional<char> first = json_.Peek();) {
      const int64_t line = json_.position().line;
      try {
        ReadDocument(*first);
        is_lines = json_.position().line == line;
      } catch (const Error& error) {
        // Only JSON Lines can skip a row with bad syntax, because only there is it clear where the next row starts.
        if (!options_.skips_bad_rows || form_ == Form::kRequest || form_ == Form::kList) throw;
        const size_t end = LineEnd(text_, 0);
        if (!is_lines && text_.Peek(end + 1).substr(end) != "{") throw;
        rows_.Reject(line, TrimBlanks(text_.Peek(end)), error);
        json_.Consume(end);
      }
    }
  }

 private:
  enum class Form { kUndecided, kRow, kList, kRequest };

  void ReadDocument(char first) {
    form_ = options_.as_served ? Form::kRequest : Form::kUndecided;
    data_member_ = bare_rows_ = 0;
    json_.Read([&](JsonValue value, int depth) {
      if (depth == 0) return TakeDocument(value);
      if (first == '{') return depth == 1 ? TakeMember(value) : TakeInstance(value);
      if (depth == 1 && form_ == Form::kUndecided) {
        form_ = Form::kList;
        if (!StartsListOfRows(value)) form_ = Form::kRow;
      }
      bare_rows_ += depth == 1 && form_ == Form::kList && !IsNamedValues(value);
      return depth == 1 && form_ == Form::kList ? ReadRow(value) : Then::kKeep;
    });
    if (first == '[' && (bare_rows_ > 0 || form_ == Form::kUndecided)) CountListOfBareRows();
    if (form_ == Form::kRequest && data_member_ == 0)
      throw InvalidArgument(R"({}: the request needs "instances" or "inputs")", json_.position());
  }

  Then TakeDocument(JsonValue value) {
    if (form_ == Form::kRequest) return Then::kDrop;
    if (value.kind() == JsonKind::kArray && value.empty() && StartsListOfRows(value, /*is_list_itself=*/true))
      return Then::kDrop;
    // Text after a number is an error, so that a date or a number with grouped digits is not read as several rows.
    if (const size_t size = value.source().size(); value.kind() < JsonKind::kArray && LineEnd(text_, size) > size) {
      const std::string_view line = TrimBlanks(text_.Peek(LineEnd(text_, size)));
      if (line.size() > size)
        throw value.Fault(fmt::format("expected one JSON value on the line, got {}", Excerpt(line)));
    }
    return ReadRow(value);
  }

  // If the input has one element, each line such as "[1]" is one row. A line with a list of another length would then
  // be read as several rows or none, and shift the later results, so it is an error.
  void CountListOfBareRows() {
    const std::optional<size_t> input = schema_.SoleInput();
    if (!input || !schema_.fields()[*input].HasOneElement()) return;
    has_uneven_list_ |= bare_rows_ != 1;
    if (++lists_of_bare_rows_ > 1 && has_uneven_list_)
      throw InvalidArgument(
          "line {}: each list may be one row or several; give each line one value, or put all rows in one list",
          json_.position().line);
  }

  bool StartsListOfRows(JsonValue first, bool is_list_itself = false) {
    const std::optional<size_t> input = schema_.SoleInput();
    if (!input || IsNamedValues(first)) return true;
    const Field& field = schema_.fields()[*input];
    if (!field.shape.has_rank() && std::exchange(has_bare_list_, true))
      throw first.Fault(
          fmt::format(R"(each list may be one row or several; write a row as {{"{}": [...]}})", field.name));
    // A row of one element needs no list, so a list of numbers is a list of such rows.
    return !field.shape.has_rank() || field.HasOneElement() ||
           ListDepth(first) >= field.RowShape().rank() + is_list_itself;
  }

  bool AtRows() const { return json_.key() == "instances" || (json_.key() == "examples" && !options_.as_served); }

  // The first key that names either a field or a part of a request decides whether the document is a row or a request.
  bool IsRequest(std::optional<JsonValue> member, JsonValue element) {
    if (form_ != Form::kUndecided) return form_ == Form::kRequest;
    const bool has_data = AtRows() || json_.key() == "inputs";
    const std::optional<size_t> index = schema_.Find(json_.key());
    if (!index && (has_data || json_.key() == "signature_name")) form_ = Form::kRequest;
    if (!index) return form_ == Form::kRequest;
    // Many signatures call their input "inputs". A row's value for it lacks the batch dimension.
    const int depth = member ? ListDepth(*member) : IsNamedValues(element) ? -1 : 1 + std::abs(ListDepth(element));
    const bool is_batch = index == schema_.SoleInput() && depth >= std::max(1, schema_.fields()[*index].shape.rank());
    form_ = has_data && (depth < 0 || is_batch) ? Form::kRequest : Form::kRow;
    return form_ == Form::kRequest;
  }

  Then TakeInstance(JsonValue value) {
    if (!json_.in_list() || !AtRows() || !IsRequest(std::nullopt, value)) return Then::kKeep;
    NoteData(value);
    return ReadRow(value);
  }

  Then TakeMember(JsonValue value) {
    if (!IsRequest(value, value)) return Then::kKeep;
    const std::string& key = json_.key();
    if (AtRows() || key == "inputs") NoteData(value);
    if (key == "inputs") {
      ReadColumns(value);
    } else if (AtRows() && (value.kind() != JsonKind::kArray || options_.as_served)) {
      throw value.Fault(value.kind() == JsonKind::kArray
                            ? R"("instances" is empty)"
                            : fmt::format("expected a list of rows, got {}", JsonKindName(value.kind())));
    } else if (key == "signature_name" && value.kind() != JsonKind::kString) {
      throw value.Fault(R"(expected "signature_name" to be a string)");
    } else if (key == "signature_name" && !value.text().empty() && value.text() != schema_.key() &&
               !options_.as_served) {
      throw value.Fault(fmt::format("the request is for the signature {}, but {} is being run; choose with --signature",
                                    Excerpt(value.text()), Excerpt(schema_.key())));
    } else if (key == "context" && !options_.as_served) {
      throw Unimplemented(R"({}: "context" is not read; put its features in each row)", value.position());
    } else if (!options_.as_served && data_member_ != json_.key_count() && schema_.Find(key)) {
      throw value.Fault(
          fmt::format("this may be a request, or a row with {}; in a row, put that key first", Excerpt(key)));
    }
    return Then::kDrop;
  }

  void NoteData(JsonValue value) {
    if (data_member_ == 0) data_member_ = json_.key_count();
    if (data_member_ != json_.key_count())
      throw value.Fault(R"(a request has "instances" or "inputs" once, and not both)");
  }

  Then ReadRow(JsonValue row) {
    rows_.AddRow(row.position().line, row.source(), [&] {
      IsNamedValues(row) ? ReadNamedCells(row) : ReadCell(SoleInput(row), row);
      for (const std::string& name : options_.kept) KeepCell(row, name);
    });
    return Then::kDrop;
  }

  void ReadNamedCells(JsonValue row) {
    is_given_.assign(schema_.fields().size(), false);
    unread_.clear();
    row.ForEachMember([&](JsonValue key, JsonValue value) {
      const std::optional<size_t> index = FindField(key.text());
      if (!index && options_.as_served) throw NoSuchInput(key);
      if (!index) return unread_.push_back(key);
      if (is_given_[*index]) throw key.Fault(schema_.fields()[*index].subject + " is given twice");
      is_given_[*index] = true;
      ReadCell(*index, value);
    });
    if (!unread_.empty() && std::ranges::count(is_given_, true) == 0)
      throw row.Fault("the model reads no key of this row; it takes " + schema_.ListFields());
    for (const JsonValue key : unread_) PassOver(key);
  }

  // Rows nearly always have their keys in one order, so the field that came next last time is tried first.
  std::optional<size_t> FindField(std::string_view key) {
    std::optional<size_t>& next = next_field_[last_field_];
    if (!next || schema_.fields()[*next].name != key) {
      const std::optional<size_t> found = options_.as_served ? schema_.FindInput(key) : schema_.Find(key);
      if (!found) return std::nullopt;
      next = found;
    }
    last_field_ = next.value_or(0);
    return next;
  }

  void PassOver(JsonValue key) {
    constexpr int kMostNotes = 8;
    try {
      if (!rows_.PassOver(key.text(), [&](size_t field) -> bool { return is_given_[field]; }) || notes_ > kMostNotes)
        return;
    } catch (const Error& error) {
      throw key.Fault(error.message());
    }
    options_.note(fmt::format("{}: the model does not read {}{}", key.position(), Excerpt(key.text()),
                              ++notes_ > kMostNotes ? "; further such keys are not listed" : ""));
  }

  void ReadCell(size_t index, JsonValue value) {
    const Field& field = schema_.fields()[index];
    if (value.kind() == JsonKind::kNull && rows_.LeavesOutMissing(field)) return;
    const Shape shape = ReadJsonTensor(value, field.subject, options_, rows_.Values(index));
    try {
      rows_.SetShape(index, shape);
    } catch (const Error& error) {
      throw value.Fault(error.message());
    }
  }

  void KeepCell(JsonValue row, std::string_view name) {
    std::optional<JsonValue> cell;
    const auto find = [&](JsonValue key, JsonValue value) {
      if (key.text() == name || (!cell && IsSameName(key.text(), name))) cell = value;
    };
    if (IsNamedValues(row)) row.ForEachMember(find);
    if (!cell) throw row.Fault(fmt::format("the row has no {} to keep", Excerpt(name)));
    rows_.Keep(cell->text(), cell->kind() != JsonKind::kString);
  }

  void ReadColumns(JsonValue columns) {
    std::vector<Tensor> inputs(schema_.inputs().size());
    const auto read = [&](size_t index, JsonValue value) {
      const Field& field = schema_.fields()[index];
      if (field.is_feature) throw value.Fault(field.subject + R"( goes in "instances")");
      if (inputs[index].has_value()) throw value.Fault(field.subject + " is given twice");
      ValueList values(options_.account, field.dtype);
      inputs[index] =
          values.Take(WithDeclaredTail(ReadJsonTensor(value, field.subject, options_, values), field.shape));
    };
    std::optional<JsonValue> stray;
    const auto read_named = [&](JsonValue key, JsonValue value) {
      std::optional<size_t> index = schema_.FindInput(key.text());
      if (!index && !options_.as_served) index = schema_.Find(key.text());
      index ? read(*index, value) : void(stray = stray.value_or(key));
    };
    IsNamedValues(columns) ? columns.ForEachMember(read_named) : read(SoleInput(columns), columns);
    // Like TensorFlow Serving, this ignores unknown inputs. But if an input is also missing, it is probably a
    // misspelling.
    if (stray && !std::ranges::all_of(inputs, &Tensor::has_value)) throw NoSuchInput(*stray);
    rows_.AddWhole(std::move(inputs), {columns.position().line});
  }

  size_t SoleInput(JsonValue value) const {
    if (const std::optional<size_t> input = schema_.SoleInput()) return *input;
    throw value.Fault(
        fmt::format("expected an object with {}, got {}", schema_.ListFields(), JsonKindName(value.kind())));
  }

  Error NoSuchInput(JsonValue key) const {
    return key.Fault(
        fmt::format("there is no input {}; the model takes {}", Excerpt(key.text()), schema_.ListFields()));
  }

  ByteStream& text_;
  RowBatcher& rows_;
  const Schema& schema_ = rows_.schema();
  const ReadOptions& options_ = rows_.options();
  JsonReader json_{text_};
  Form form_ = Form::kUndecided;
  int64_t data_member_ = 0;  // Which of the request's members holds its rows or tensors, counted from 1.
  int64_t bare_rows_ = 0;    // In this document.
  int64_t lists_of_bare_rows_ = 0;
  bool has_bare_list_ = false, has_uneven_list_ = false;
  std::vector<std::optional<size_t>> next_field_ = decltype(next_field_)(schema_.fields().size() + 1);
  size_t last_field_ = 0;
  std::vector<bool> is_given_;
  ChargedVector<JsonValue> unread_{options_.account};
  int notes_ = 0;
};

}  // namespace

std::string PeekSignatureName(ByteStream& text, size_t most_bytes) {
  constexpr size_t kLongest = 4096;
  std::string name;
  JsonReader json(text);
  try {
    json.Read([&](JsonValue value, int depth) {
      if (depth == 1 && json.key() == "signature_name" && value.kind() == JsonKind::kString)
        name = value.text().substr(0, kLongest);
      const size_t end = value.source().data() + value.source().size() - text.buffered().data();
      return !name.empty() || end > most_bytes || depth == 0 ? Then::kStop : Then::kSkip;
    });
  } catch (const Error& error) {
    if (error.code() != Code::kInvalidArgument) throw;
  }
  return name;
}

void ReadJsonRequests(ByteStream& text, RowBatcher& rows) { JsonRequests(text, rows).Read(); }

}  // namespace plateau::core
