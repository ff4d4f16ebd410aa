// The ops between protobuf messages and a tensor for each of their fields.
#include <algorithm>
#include <bit>
#include <cstring>

#include "ops/op.h"
#include "ops/protos/chosen_fields.h"
#include "ops/protos/rewrite.h"
#include "ops/protos/wire_values.h"

namespace plateau::core::protos {
namespace {

void StoreNumber(Type type, uint64_t bits, Tensor& tensor, int64_t index) {
  if (type == Type::kFloat && tensor.dtype() == DType::kFloat64)
    bits = std::bit_cast<uint64_t>(double{std::bit_cast<float>(static_cast<uint32_t>(bits))});
  const size_t width = ElementSize(tensor.dtype());
  std::memcpy(tensor.mutable_bytes() + index * width, &bits, width);
}

uint64_t LoadNumber(Type type, const Tensor& tensor, int64_t index) {
  if (type == Type::kFloat && tensor.dtype() == DType::kFloat64)
    return std::bit_cast<uint32_t>(static_cast<float>(tensor.Values<double>()[index]));
  uint64_t bits = 0;
  const size_t width = ElementSize(tensor.dtype());
  std::memcpy(&bits, tensor.bytes() + index * width, width);
  return bits;
}

Shape WithInnerDim(Shape shape, int64_t dim) {
  shape.Append(dim);
  return shape;
}

// Visits each value of the chosen fields, with the place of its field. Only one of the number and the string is set.
void ForEachValue(const ChosenFields& chosen, std::string_view message,
                  Callback<void(int place, uint64_t number, std::string_view string)> visit) {
  const auto number_at = [&](int place) { return chosen.fields[place]->number; };
  Pace pace;
  for (ProtoReader wire(message); wire.Next();) {
    pace.Step();
    for (const int place : std::ranges::equal_range(chosen.by_number, wire.number(), {}, number_at)) {
      const Field& field = *chosen.fields[place];
      if (!Carries(wire, field)) continue;
      if (field.is_number()) {
        const bool is_packed = wire.type() == WireType::kBytes;
        ForEachNumber(wire, field.type, [&](uint64_t bits) {
          // TensorFlow forgets the sign of a packed int32 when it widens it, and the value of a single one that is
          // packed.
          if (is_packed && field.type == Type::kInt32) bits &= UINT32_MAX;
          visit(place, is_packed && !field.is_repeated ? DefaultNumber(field) : bits, {});
        });
      } else {
        visit(place, 0, field.type == Type::kGroup ? wire.raw() : wire.Bytes());
      }
    }
  }
}

using Rewrite = void (*)(const Message& type, std::string_view message, ChargedString& out);

// Returns the messages in binary form, and counts the values of their fields. One that is not repeated has at most one.
Tensor CountValues(KernelContext& c, const ChosenFields& chosen, Rewrite rewrite, std::span<int32_t> counts) {
  Tensor messages = rewrite != nullptr ? c.Temporary(DType::kString, c.Input(0).shape()) : c.Input(0);
  ChargedString rewritten(c.account());
  for (const int64_t i : Paced(messages.size())) {
    try {
      if (rewrite != nullptr) {
        rewritten.clear();
        rewrite(*chosen.message, c.Input(0).Values<String>()[i], rewritten);
        messages.SetString(i, rewritten);
      }
      const std::string_view message = messages.Values<String>()[i];
      if (message.size() > INT32_MAX) throw InvalidArgument("it is larger than 2 GiB");
      ForEachValue(chosen, message, [&](int place, uint64_t, std::string_view) {
        int32_t& count = counts[i * chosen.fields.size() + place];
        count = chosen.fields[place]->is_repeated ? count + 1 : 1;
      });
    } catch (const Error& error) {
      if (error.code() != Code::kInvalidArgument) throw;
      throw DataLoss("message {} is not a valid {}: {}", i, chosen.message->name, error.message());
    }
  }
  return messages;
}

void FillDefaults(const Field& field, Tensor& values, int64_t begin, int64_t end, uint64_t number,
                  std::string_view string) {
  if (!field.is_number() && string.empty()) return;
  for (const int64_t i : Paced(begin, end))
    field.is_number() ? StoreNumber(field.type, number, values, i) : values.SetString(i, string);
}

// Each field has room for the most values that a message gives it, and for at least one. Defaults fill the rest.
void Decode(KernelContext& c, const ChosenFields& chosen, Rewrite rewrite) {
  const Shape shape = c.Input(0).shape();
  const int64_t rows = shape.size(), fields = std::ssize(chosen.fields);
  if (rows == 0) throw InvalidArgument("bytes: expected at least one message, got the shape {}", shape);
  const std::span<int32_t> counts =
      c.ZeroOutput(0, DType::kInt32, WithInnerDim(shape, fields)).MutableValues<int32_t>();
  const Tensor messages = CountValues(c, chosen, rewrite, counts);

  struct Column {
    Tensor* values;
    int64_t width;
    int64_t next;
  };
  const std::span<Column> columns = c.Scratch<Column>(fields);
  for (int place = 0; place < fields; ++place) {
    const Field& field = *chosen.fields[place];
    int64_t width = 1;
    for (const int64_t row : Paced(rows)) width = std::max<int64_t>(width, counts[row * fields + place]);
    Tensor& values = c.Output(place + 1, chosen.dtypes[place], WithInnerDim(shape, width));
    columns[place] = {&values, width, 0};
    ChargedString string(c.account());
    AppendDefaultString(field, string);
    const uint64_t number = field.is_number() ? DefaultNumber(field) : 0;
    for (const int64_t row : Paced(rows))
      FillDefaults(field, values, row * width + counts[row * fields + place], (row + 1) * width, number, string);
  }
  for (const int64_t row : Paced(rows)) {
    for (Column& column : Paced(columns)) column.next = row * column.width;
    ForEachValue(chosen, messages.Values<String>()[row], [&](int place, uint64_t number, std::string_view string) {
      const Field& field = *chosen.fields[place];
      Column& column = columns[place];
      field.is_number() ? StoreNumber(field.type, number, *column.values, column.next)
                        : column.values->SetString(column.next, string);
      column.next += field.is_repeated;
    });
  }
}

Kernel PrepareDecode(const Attrs& attrs) {
  const bool is_text = attrs.Choice("message_format", {"binary", "text"}) == 1;
  const Rewrite rewrite = is_text ? AppendFromText : attrs.Bool("sanitize") ? AppendSanitized : nullptr;
  return [choice = std::make_shared<FieldChoice>(attrs, "output_types"), rewrite](KernelContext& c) {
    Decode(c, *choice->Get(c.run()), rewrite);
  };
}

void AppendValues(const Field& field, const Tensor& values, int64_t begin, int64_t end, ChargedString& out) {
  const auto append = [&] {
    for (const int64_t i : Paced(begin, end)) {
      if (field.is_number()) {
        if (!field.is_packed) AppendTag(field.number, field.wire(), out);
        AppendNumber(field.type, LoadNumber(field.type, values, i), out);
      } else {
        AppendEnclosed(field, out, [&] { out.append(values.Values<String>()[i].view()); });
      }
    }
  };
  field.is_packed&& begin < end ? AppendEnclosed(field, out, append) : append();
}

void Encode(KernelContext& c, const ChosenFields& chosen) {
  const Tensor& sizes = c.Input(0);
  const int64_t fields = std::ssize(chosen.fields);
  if (sizes.rank() < 2 || sizes.shape().last() != fields || fields == 0)
    throw InvalidArgument("sizes: expected a matrix with {} for each message, got the shape {}", fields, sizes.shape());
  const Shape shape = sizes.shape().Slice(0, sizes.rank() - 1);
  for (int place = 0; place < fields; ++place) {
    const Tensor& values = c.Input(place + 1);
    if (values.rank() != sizes.rank() || values.shape().Slice(0, shape.rank()) != shape) {
      throw InvalidArgument("the field '{}': expected a vector for each message of {}, got the shape {}",
                            chosen.fields[place]->name, shape, values.shape());
    }
  }
  Tensor& messages = c.Output(0, DType::kString, shape);
  ChargedString message(c.account());
  for (const int64_t row : Paced(shape.size())) {
    message.clear();
    for (const int place : Paced(chosen.by_number)) {
      const Tensor& values = c.Input(place + 1);
      const int64_t width = values.dim(shape.rank()), count = sizes.Values<int32_t>()[row * fields + place];
      if (count < 0 || count > width)
        throw InvalidArgument("sizes: expected up to {} values of '{}', got {}", width, chosen.fields[place]->name,
                              count);
      AppendValues(*chosen.fields[place], values, row * width, row * width + count, message);
    }
    messages.SetString(row, message);
  }
}

Kernel PrepareEncode(const Attrs& attrs) {
  return [choice = std::make_shared<FieldChoice>(attrs, "Tinput_types")](KernelContext& c) {
    Encode(c, *choice->Get(c.run()));
  };
}

constexpr OpDef kOps[] = {
    {"DecodeProtoV2",
     "bytes: string -> sizes: int32, values: output_types; message_type, field_names, descriptor_source = 'local://', "
     "message_format = 'binary', sanitize = false",
     PrepareDecode},
    {"EncodeProto",
     "sizes: int32, values: Tinput_types -> bytes: string; field_names, message_type, descriptor_source = 'local://'",
     PrepareEncode},
};
const OpFamily kFamily("Protobuf messages", kOps);

}  // namespace
}  // namespace plateau::core::protos
