// The definitions of ops and kernels, and libraries of them.
#include <algorithm>

#include "compat/impl/graph.h"
#include "format/proto_reader.h"
#include "session/function_definition.h"
#include "session/op_catalog.h"

struct TF_Library {
  std::string op_list;
};

namespace plateau::compat {

TF_Library* TF_LoadLibrary(const char* path, TF_Status* status) noexcept {
  return Guard<TF_Library*>(status, nullptr, [&] {
    std::optional<std::string> ops = OpListOfLibrary(TextOf(path, "the path"));
    if (ops) return new TF_Library{std::move(*ops)};
    throw Unimplemented(
        "TF_LoadLibrary: cannot load '{}': custom ops need TensorFlow itself. Those of TensorFlow Text, "
        "of decision forests and of ScaNN are built in, and need no library",
        path);
  });
}

TF_Buffer TF_GetOpList(TF_Library* library) noexcept {
  return library == nullptr ? TF_Buffer() : TF_Buffer{library->op_list.data(), library->op_list.size(), nullptr};
}

void TF_DeleteLibraryHandle(TF_Library* library) noexcept { delete library; }

TF_Buffer* TF_GetAllOpList() noexcept {
  return Guard<TF_Buffer*>(nullptr, nullptr, [] { return NewBuffer(AllOpsAsOpList()); });
}

void TF_GraphGetOpDef(TF_Graph* graph, const char* op, TF_Buffer* op_def, TF_Status* status) noexcept {
  constexpr uint32_t kSignature = 1;  // In a FunctionDef.
  Guard(status, [&] {
    const std::string_view name = TextOf(op, "the op's name");
    const std::optional<FunctionDefinition> function =
        Required(graph, "the graph").operations->graph()->FindFunction(name);
    FillBuffer(op_def, function ? std::string(FindBytes(function->stored().proto, kSignature)) : OpDefOf(name));
  });
}

TF_Buffer* TF_GetAllRegisteredKernels(TF_Status* status) noexcept {
  return Guard<TF_Buffer*>(status, nullptr, [] { return NewBuffer(KernelListOf("")); });
}

TF_Buffer* TF_GetRegisteredKernelsForOp(const char* op, TF_Status* status) noexcept {
  return Guard<TF_Buffer*>(status, nullptr, [&] { return NewBuffer(KernelListOf(TextOf(op, "the op's name"))); });
}

int TF_OpIsStateful(const char* op, TF_Status* status) noexcept {
  return Guard<int>(status, 0, [&] { return IsStatefulOp(TextOf(op, "the op's name")); });
}

const char* TF_GetNumberAttrForOpListInput(const char* op, int input, TF_Status* status) noexcept {
  return Guard<const char*>(status, nullptr, [&] { return CountAttrOfInput(TextOf(op, "the op's name"), input); });
}

TF_AttrType TFE_OpNameGetAttrType(TFE_Context*, const char* op, const char* name, unsigned char* is_list,
                                  TF_Status* status) noexcept {
  // In the order of TF_AttrType.
  constexpr std::string_view kTypes[] = {"string", "int", "float", "bool", "type", "shape", "tensor", "", "func"};
  constexpr std::string_view kList = "list(";
  return Guard<TF_AttrType>(status, TF_ATTR_INT, [&] {
    std::string_view type = AttrTypeInOp(TextOf(op, "the op's name"), TextOf(name, "the attribute's name"));
    Required(is_list, "is_list") = type.starts_with(kList);
    if (*is_list != 0) type = type.substr(kList.size(), type.size() - kList.size() - 1);
    return static_cast<TF_AttrType>(std::ranges::find(kTypes, type) - std::begin(kTypes));
  });
}

}  // namespace plateau::compat
