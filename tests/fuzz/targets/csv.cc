// CSV as DecodeCSV splits it, and as `plateau run` reads it. That tells a file's format from its first bytes, so its
// readers of JSON and NumPy files are reached too.
#include "format/csv.h"

#include "io/files/request_file.h"
#include "tests/fuzz/seeds.h"
#include "tests/fuzz/target.h"
#include "tests/support/working_folder.h"

namespace plateau::core::fuzz {
namespace {

Field Input(std::string name, DType dtype, const std::vector<int64_t>& dims, bool required = true) {
  return InputField(std::move(name), dtype, PartialShape(dims), required);
}

const std::vector<Schema>& Schemas() {
  static const std::vector<Schema> schemas = {
      {"columns",
       {Input("id", DType::kInt64, {-1}), Input("name", DType::kString, {-1}), Input("price", DType::kFloat32, {-1}),
        Input("sold", DType::kBool, {-1, 1}, false), Input("size", DType::kUInt8, {-1, 2}, false),
        Input("rate", DType::kFloat16, {}, false), Input("tags", DType::kInt32, {-1, -1}, false)}},
      {"matrix", {Input("x", DType::kFloat64, {-1, 3})}},
      {"examples",
       {Input("examples", DType::kString, {-1}),
        {"id", "feature 'id'", DType::kInt64, {}, false, true},
        {"name", "feature 'name'", DType::kString, {}, false, true},
        {"price", "feature 'price'", DType::kFloat32, {}, false, true}},
       0}};
  return schemas;
}

void Read(std::string_view input, const Account& account) {
  Attempt([&] {
    ChargedString buffer(account);
    for (CsvFields fields(input, {.quotes = input.size() % 4 != 0}, buffer); fields.Next();) continue;
  });
  const WorkingFolder folder;
  folder.Write("requests", input);
  for (const Schema& schema : Schemas()) {
    Attempt([&] {
      const auto is_set = [&](int bit) { return (input.size() >> bit & 1) != 0; };
      const ReadOptions options{.batch_size = 3,
                                .skips_bad_rows = is_set(0),
                                .missing_as_nan = is_set(1),
                                .by_position = is_set(2) && schema.key() == "matrix",
                                .verbatim = is_set(3),
                                .list_delimiter = is_set(4) ? ',' : '\0',
                                .kept = std::vector<std::string>(is_set(5) ? 1 : 0, "id"),
                                .account = account};
      // A few bytes can declare any number of empty rows, and a caller is free to stop.
      int batches = 0;
      RequestFile("requests")
          .Read(
              schema, options, [&](const Batch&) { return ++batches < 1000; }, [] {});
    });
  }
}

std::vector<std::string> Seeds() {
  using namespace std::string_literals;
  const std::string npy_header = "{'descr': '<f8', 'fortran_order': False, 'shape': (1, 3), }\n";
  return {"id,name,price\n1,\"a \"\"b\"\"\n\",2.5\n2,c,-1e3\n",
          "\xEF\xBB\xBFsep=;\r\nPrices\r\n\r\nName;ID;Price;Extra\r\na;\"1\";1.234,5;\r\n;;;\r\n",
          "id\tname\tprice\tsold\tsize[0]\tsize[1]\trate\ttags\n1\ta\tNaN\ttrue\t1\t2\t0.5\t[1, 2]\n",
          "1,2,3\n4,5,6\n",
          "\xFF\xFEx\0\n\0001\0 \0002\0 \0003\0\n\0"s,
          R"({"signature_name": "s", "instances": [{"id": 1, "name": {"b64": "YQ=="}, "price": 2, "size": [1, 2]}]})",
          R"({"inputs": {"id": [1], "name": ["\ud83d\ude00"], "price": [2], "tags": [[]]}})",
          "{\"id\": 1, \"name\": \"a\", \"price\": 2}\n[1, 2, 3]\n",
          "\x93NUMPY\1\0"s + static_cast<char>(npy_header.size()) + '\0' + npy_header + std::string(24, '\0'),
          ReadFile("tests/io/data/rows.npz"),
          ReadFile("tests/io/data/rows_compressed.npz")};
}

[[maybe_unused]] const bool kRegistered = Register("csv", {Read, Seeds});

}  // namespace
}  // namespace plateau::core::fuzz
