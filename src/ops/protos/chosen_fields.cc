#include "ops/protos/chosen_fields.h"

#include <algorithm>
#include <numeric>

#include "format/file.h"
#include "memory/charged_containers.h"
#include "ops/file_access.h"

namespace plateau::core::protos {
namespace {

// A number of 32 bits may also go with a tensor of 64.
bool GoesWith(Type type, DType dtype) {
  const DType narrowest = FactsOf(type).dtype;
  return dtype == narrowest || (narrowest == DType::kFloat32 && dtype == DType::kFloat64) ||
         (narrowest == DType::kUInt32 && dtype == DType::kUInt64) ||
         (narrowest == DType::kInt32 && dtype == DType::kInt64 && type != Type::kEnum);
}

std::shared_ptr<ChosenFields> ReadDescriptors(std::string_view source, const FileAccess* files,
                                              const Account& account) {
  constexpr std::string_view kInline = "bytes://";
  if (source.starts_with(kInline)) return std::make_shared<ChosenFields>(source.substr(kInline.size()), account);
  if (!NamesDescriptorFile(source)) return std::make_shared<ChosenFields>(LocalDescriptors(), account);
  const File file(files->ForReading(source));
  ChargedString bytes(file.size(), '\0', account);
  file.Read(0, bytes.data(), bytes.size());
  return std::make_shared<ChosenFields>(bytes, account);
}

}  // namespace

FieldChoice::FieldChoice(const Attrs& attrs, std::string_view dtypes)
    : source_(attrs.Text("descriptor_source")),
      message_type_(attrs.Text("message_type")),
      names_(attrs.Texts("field_names")),
      dtypes_(attrs.Types(dtypes)) {
  if (names_.size() != dtypes_.size())
    throw InvalidArgument("{}: expected one for each of {} fields, got {}", dtypes, names_.size(), dtypes_.size());
  if (!NamesDescriptorFile(source_)) Choose(nullptr, {Budget::Process(), Use::kPlans});
}

std::shared_ptr<const ChosenFields> FieldChoice::Get(const Run& run) {
  {
    const std::lock_guard lock(mutex_);
    if (chosen_) return chosen_;
  }
  std::shared_ptr<const ChosenFields> chosen = Choose(&run.files, run.AccountFor(Use::kPlans));
  const std::lock_guard lock(mutex_);
  return chosen_ = std::move(chosen);
}

std::shared_ptr<const ChosenFields> FieldChoice::Choose(const FileAccess* files, const Account& account) const {
  std::shared_ptr<ChosenFields> chosen;
  try {
    chosen = ReadDescriptors(source_, files, account);
  } catch (Error& error) {
    error.Prepend("descriptor_source");
    throw;
  }
  chosen->message = chosen->descriptors.Find(message_type_);
  if (chosen->message == nullptr) {
    throw InvalidArgument(
        "descriptor_source does not define the message '{}'{}", message_type_,
        source_.starts_with("local://") ? ". Export the model with its descriptors, as bytes://" : "");
  }
  chosen->dtypes = dtypes_;
  for (size_t i = 0; i < names_.size(); ++i) {
    const Field* field = chosen->message->Find(names_[i]);
    if (field == nullptr) throw InvalidArgument("the message '{}' has no field '{}'", message_type_, names_[i]);
    if (!GoesWith(field->type, dtypes_[i]))
      throw InvalidArgument("the field '{}' is of type {}, not {}", names_[i], FactsOf(field->type).name, dtypes_[i]);
    chosen->fields.push_back(field);
    chosen->by_number.push_back(static_cast<int>(i));
  }
  std::ranges::sort(chosen->by_number, {}, [&](int i) { return std::pair(chosen->fields[i]->number, i); });
  return chosen;
}

}  // namespace plateau::core::protos
