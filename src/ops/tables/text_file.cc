// Filling a static table from a vocabulary file, an entry a line.
#include "format/input_file.h"
#include "format/numbers.h"
#include "ops/file_access.h"
#include "ops/op.h"
#include "resource/container.h"
#include "resource/key_tallies.h"
#include "resource/table.h"

namespace plateau::core {
namespace {

// What an index means when it is not the number of a column.
constexpr int64_t kWholeLine = -2;
constexpr int64_t kLineNumber = -1;

struct Layout {
  int64_t key_index;
  int64_t value_index;
  int64_t line_count;  // Or -1 for all that there are.
  int64_t offset;
  char delimiter;
};

// The key or the value of the present line, as a scalar.
class LineField {
 public:
  LineField(std::string_view name, int64_t index, DType dtype, const Layout& layout)
      : index_(index),
        layout_(layout),
        scalar_(Tensor::Borrow(dtype, {}, dtype == DType::kString ? static_cast<void*>(&text_) : &number_)) {
    if (index == kLineNumber && dtype != DType::kInt64) {
      throw InvalidArgument("{}: line numbers are int64, but the table has {}", name, dtype);
    }
    if (index == kWholeLine && dtype != DType::kString && !IsInteger(dtype)) {
      throw InvalidArgument("{}: a whole line is a string or an integer, but the table has {}", name, dtype);
    }
  }

  const Tensor& Read(std::string_view line, int64_t line_number) {
    if (index_ == kLineNumber) {
      scalar_.MutableValues<int64_t>()[0] = WrappingAdd(line_number, layout_.offset);
      return scalar_;
    }
    const std::string_view text = index_ == kWholeLine ? line : Column(line);
    if (scalar_.dtype() == DType::kString) {
      text_.MakeView(text.data(), text.size());
    } else if (!ParseElement(text, scalar_, 0)) {
      throw InvalidArgument("expected {}, got '{}'", scalar_.dtype(), text);
    } else if (scalar_.dtype() == DType::kInt32) {
      // TensorFlow adds the offset to these too, and to no other column.
      int32_t& value = scalar_.MutableValues<int32_t>()[0];
      value = WrappingAdd(value, static_cast<int32_t>(layout_.offset));
    }
    return scalar_;
  }

 private:
  std::string_view Column(std::string_view line) const {
    for (int64_t column = 0; column < index_; ++column) {
      const size_t end = line.find(layout_.delimiter);
      if (end == std::string_view::npos)
        throw InvalidArgument("expected a column {}, got {} columns", index_, column + 1);
      line.remove_prefix(end + 1);
    }
    return line.substr(0, line.find(layout_.delimiter));
  }

  int64_t index_;
  const Layout& layout_;
  String text_;
  alignas(8) std::byte number_[8] = {};
  Tensor scalar_;  // Views one of the two.
};

void ReadEntries(const Run& run, InputFile& file, const Layout& layout, const TableType& type, TableStore& store) {
  LineField key("key_index", layout.key_index, type.key_dtype, layout);
  LineField value("value_index", layout.value_index, type.value_dtype, layout);
  ChargedString line(run.account());
  int64_t count = 0;
  for (; count != layout.line_count && file.ReadLine(line, InputFile::Drop::kLastReturn); ++count) {
    if (count % 4096 == 0) CheckDeadline();
    try {
      if (line.empty()) throw InvalidArgument("the line is empty");
      StaticTable::AddEntry(store, key.Read(line, count), value.Read(line, count), 0);
    } catch (Error& error) {
      error.Prepend(fmt::format("{}, line {}", file.path(), count + 1));
      throw;
    }
  }
  if (count < layout.line_count) {
    throw InvalidArgument("{}: expected {} lines (vocab_size), got {}", file.path(), layout.line_count, count);
  }
  if (count == 0) throw OutOfRange("{}: there are no entries to read", file.path());
}

Kernel PrepareInitializeFromFile(const Attrs& attrs) {
  const std::string& delimiter = attrs.Text("delimiter");
  if (delimiter.size() != 1) throw InvalidArgument("delimiter: expected one character, got '{}'", delimiter);
  const Layout layout{attrs.IntAtLeast("key_index", kWholeLine), attrs.IntAtLeast("value_index", kWholeLine),
                      attrs.IntAtLeast("vocab_size", -1), attrs.Int("offset"), delimiter[0]};
  return [layout](KernelContext& c) {
    auto& table = c.Input(0).As<StaticTable>();
    const std::string_view path = c.Scalar<String>(1, "filename");
    if (path.empty()) throw InvalidArgument("filename: expected a path, got an empty string");
    table.Initialize([&](TableStore& store) {
      InputFile file(c.run().files.ForReading(path), Compression::kNone, c.account());
      ReadEntries(c.run(), file, layout, table.type(), store);
      c.run().resources.tallies().NoteFile(table.tally(), path);
    });
  };
}

constexpr OpDef kOps[] = {
    {"InitializeTableFromTextFile",
     "table_handle: Ref(string), filename: string ->; key_index, value_index, vocab_size = -1, delimiter = '\t', "
     "offset = 0",
     PrepareInitializeFromFile, kStateful},
    {"InitializeTableFromTextFileV2",
     "table_handle: resource, filename: string ->; key_index, value_index, vocab_size = -1, delimiter = '\t', "
     "offset = 0",
     PrepareInitializeFromFile, kStateful},
};
const OpFamily kFamily("Tables", kOps);

}  // namespace
}  // namespace plateau::core
