#include <zip.h>

#include <algorithm>
#include <deque>

#include "io/files/npy_array.h"
#include "io/files/readers.h"
#include "io/tensor_json.h"
#include "io/text.h"

namespace plateau::core {
namespace {

struct NamedArray {
  NamedArray(std::string array_name, std::optional<size_t> index, ByteStream& bytes)
      : name(std::move(array_name)), field(index), array(bytes) {}

  std::string name;
  std::optional<size_t> field;  // Nothing for an array that is only kept.
  NpyArray array;
};

void Convert(const NamedArray& source, ValueList& values) {
  try {
    source.array.Convert(values);
  } catch (Error& error) {
    error.Prepend(source.name);
    throw;
  }
}

void ReadRow(const std::deque<NamedArray>& arrays, RowBatcher& rows) {
  for (const NamedArray& source : arrays) {
    const Shape shape = source.array.shape().WithAxisRemoved(0);
    ValueList kept(rows.options().account, source.array.dtype());
    Convert(source, source.field ? rows.Values(*source.field) : kept);
    if (source.field) {
      rows.SetShape(*source.field, shape);
    } else if (kept.dtype() == DType::kString && shape.rank() == 0) {
      rows.Keep(kept.StringAt(0), /*is_json=*/false);
    } else {
      std::string text;
      JsonWriter json(text);
      WriteJsonTensor(json, "", TensorPart::Whole(kept.Take(shape)));
      rows.Keep(text, /*is_json=*/true);
    }
  }
}

void ReadArrays(std::deque<NamedArray>& arrays, RowBatcher& rows) {
  const Schema& schema = rows.schema();
  const auto has_rows = [&](const NamedArray& source) {
    const Shape& shape = source.array.shape();
    return (!source.field || schema.fields()[*source.field].batched()) && shape.rank() > 0 &&
           shape[0] == arrays[0].array.shape()[0];
  };
  if (!std::ranges::all_of(arrays, has_rows)) {
    std::vector<Tensor> inputs(schema.inputs().size());
    for (NamedArray& source : arrays) {
      if (!source.field) continue;
      if (*source.field >= inputs.size())
        throw InvalidArgument("{}: the arrays of features need one number of rows", source.name);
      ValueList values(rows.options().account, schema.fields()[*source.field].dtype);
      for (int64_t left = source.array.shape().size(), count = 0; left > 0; left -= count) {
        count = std::min<int64_t>(left, 4096);
        source.array.Load(count);
        Convert(source, values);
      }
      inputs[*source.field] = values.Take(source.array.shape());
    }
    return rows.AddWhole(std::move(inputs), {});
  }
  for (int64_t row = 1; row <= arrays[0].array.shape()[0]; ++row) {
    for (NamedArray& source : arrays) source.array.Load(source.array.shape().Product(1, source.array.shape().rank()));
    rows.AddRow(row, "", [&] {
      try {
        ReadRow(arrays, rows);
      } catch (Error& error) {
        error.Prepend(fmt::format("row {}", row));
        throw;
      }
    });
  }
}

Error Damaged(zip_error_t* error) {
  return DataLoss("the zip archive is damaged or cut short: {}", zip_error_strerror(error));
}

ByteStream::Fill OpenMember(zip_t* archive, zip_uint64_t index) {
  zip_file_t* const opened = zip_fopen_index(archive, index, 0);
  if (opened == nullptr) throw Damaged(zip_get_error(archive));
  return [file = std::shared_ptr<zip_file_t>(opened, zip_fclose)](std::span<char> into, bool) -> size_t {
    const zip_int64_t count = zip_fread(file.get(), into.data(), into.size());
    return count >= 0 ? count : throw Damaged(zip_file_get_error(file.get()));
  };
}

}  // namespace

void ReadNpyRequests(ByteStream& bytes, RowBatcher& rows) {
  const std::optional<size_t> input = rows.schema().SoleInput();
  if (!input || !rows.options().kept.empty())
    throw InvalidArgument("an .npy file is one array, but {}; save several by name with numpy.savez",
                          input ? "--keep names another" : "the model takes " + rows.schema().ListFields());
  std::deque<NamedArray> arrays;
  arrays.emplace_back(rows.schema().fields()[*input].subject, input, bytes);
  ReadArrays(arrays, rows);
}

void ReadNpzRequests(const std::string& path, RowBatcher& rows) {
  const Schema& schema = rows.schema();
  const std::unique_ptr<zip_t, void (*)(zip_t*)> archive(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard);
  if (!archive) throw DataLoss("the zip archive is damaged or cut short");
  std::deque<ByteStream> members;
  std::deque<NamedArray> arrays;
  const auto is_given = [&](size_t field) { return std::ranges::count(arrays, field, &NamedArray::field) > 0; };
  const auto open = [&](zip_int64_t index, std::string name, std::optional<size_t> field) {
    arrays.emplace_back(std::move(name), field,
                        members.emplace_back(OpenMember(archive.get(), index), rows.options().account));
  };
  std::vector<std::string> unread;
  const zip_int64_t count = zip_get_num_entries(archive.get(), 0);
  for (zip_int64_t index = 0; index < count; ++index) {
    const char* const member = zip_get_name(archive.get(), index, 0);
    std::string_view name = member != nullptr ? member : throw Damaged(zip_get_error(archive.get()));
    if (name.starts_with("xl/")) throw InvalidArgument("this is an Excel workbook; save it as CSV in UTF-8");
    if (!name.ends_with(".npy")) continue;
    name.remove_suffix(4);
    const std::optional<size_t> field = count == 1 && !schema.Find(name) ? schema.SoleInput() : schema.Find(name);
    if (field && is_given(*field)) throw InvalidArgument("{} is given twice", schema.fields()[*field].subject);
    field ? open(index, schema.fields()[*field].subject, field) : void(unread.emplace_back(name));
  }
  if (arrays.empty()) throw InvalidArgument("expected an .npz archive with arrays named {}", schema.ListFields());
  for (const std::string& name : unread) {
    if (rows.PassOver(name, is_given)) rows.options().note("the model does not read the array " + Excerpt(name));
  }
  for (const std::string& name : rows.options().kept) {
    const zip_int64_t index = zip_name_locate(archive.get(), (name + ".npy").c_str(), 0);
    index >= 0 ? open(index, Excerpt(name), std::nullopt)
               : throw InvalidArgument("there is no array {} to keep", Excerpt(name));
  }
  ReadArrays(arrays, rows);
  for (ByteStream& member : members) {
    while (member.ReadMore()) member.Consume(member.buffered().size());  // The checksum is compared at the end.
  }
}

}  // namespace plateau::core
