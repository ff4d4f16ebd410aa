// CSV records to one tensor for each column.
#include <algorithm>

#include "format/csv.h"
#include "format/numbers.h"
#include "ops/shape_rules.h"
#include "ops/strings/each_string.h"

namespace plateau::core {
namespace {

class CsvDecoder {
 public:
  explicit CsvDecoder(const Attrs& attrs) : missing_(attrs.Text("na_value")), selected_(attrs.Ints("select_cols")) {
    const std::string& delimiter = attrs.Text("field_delim");
    if (delimiter.size() != 1) throw InvalidArgument("field_delim: expected one character, got '{}'", delimiter);
    dialect_ = {delimiter[0], attrs.Bool("use_quote_delim")};
    const size_t outputs = attrs.Types("OUT_TYPE").size();
    if (!selected_.empty() && (selected_.size() != outputs || selected_[0] < 0 ||
                               std::ranges::adjacent_find(selected_, std::greater_equal()) != selected_.end())) {
      throw InvalidArgument("select_cols: expected {} rising column numbers, got {}", outputs, ListToString(selected_));
    }
  }

  void operator()(KernelContext& c) const {
    const std::span<Tensor*> outputs = c.Scratch<Tensor*>(c.output_count());
    for (int i = 0; i < c.output_count(); ++i) {
      const Tensor& fallback = c.Input(1 + i);
      if (fallback.rank() > 1 || fallback.size() > 1) {
        throw InvalidArgument("record_defaults[{}]: expected one value or none, got {}", i, fallback.shape());
      }
      outputs[i] = &c.Output(i, fallback.dtype(), c.Input(0).shape());
    }
    ChargedString buffer(c.account());
    ForEachString(c.Input(0).Values<String>(), [&](int64_t row, std::string_view record) {
      try {
        Decode(c, CsvFields(record, dialect_, buffer), outputs, row);
      } catch (Error& error) {
        error.Prepend(fmt::format("record {}", row));
        throw;
      }
    });
  }

 private:
  void Decode(const KernelContext& c, CsvFields fields, std::span<Tensor* const> outputs, int64_t row) const {
    size_t found = 0;
    // Whatever follows the last selected column is not looked at.
    for (int64_t column = 0; selected_.empty() || found < selected_.size(); ++column) {
      const std::optional<std::string_view> field = fields.Next();
      if (!field) break;
      if (!selected_.empty() && selected_[found] != column) continue;
      if (found < outputs.size()) Store(*field, column, c.Input(1 + static_cast<int>(found)), *outputs[found], row);
      ++found;
    }
    if (found != outputs.size()) throw InvalidArgument("expected {} fields, got {}", outputs.size(), found);
  }

  void Store(std::string_view field, int64_t column, const Tensor& fallback, Tensor& out, int64_t row) const {
    if (field.empty() || field == missing_) {
      if (fallback.size() == 0) throw InvalidArgument("field {} is required, but missing", column);
      CopyElements(fallback, 0, out, row, 1);
    } else if (!ParseElement(field, out, row)) {
      throw InvalidArgument("field {}: expected {}, got '{:.100}'", column, out.dtype(), field);
    }
  }

  CsvDialect dialect_;
  std::string missing_;
  std::vector<int64_t> selected_;  // Empty for all.
};

Kernel PrepareDecodeCsv(const Attrs& attrs) { return CsvDecoder(attrs); }

constexpr OpDef kOps[] = {
    {"DecodeCSV",
     "records: string, record_defaults: OUT_TYPE -> output: OUT_TYPE; field_delim = ',', use_quote_delim = true, "
     "na_value = '', select_cols = []",
     PrepareDecodeCsv, kPure, shapes::AllLike<0>},
};
const OpFamily kFamily("Features", kOps);

}  // namespace
}  // namespace plateau::core
