// Contexts of eager execution. Every op runs at once on its caller's thread, whatever the options ask.
#include "compat/impl/eager.h"
#include "compat/impl/function.h"

struct TFE_ContextOptions {
  plateau::core::SessionOptions options;
  TFE_ContextDevicePlacementPolicy policy = TFE_DEVICE_PLACEMENT_SILENT;
};

struct TFE_Executor {};

namespace plateau::compat {
namespace {

EagerContext& ContextOf(TFE_Context* context) { return *Required(context, "the context").context; }

void Succeed(TF_Status* status) noexcept {
  Guard(status, [] {});
}

}  // namespace

TFE_ContextOptions* TFE_NewContextOptions() noexcept { return NewOrNull<TFE_ContextOptions>(); }

void TFE_DeleteContextOptions(TFE_ContextOptions* options) noexcept { delete options; }

void TFE_ContextOptionsSetConfig(TFE_ContextOptions* options, const void* proto, size_t length,
                                 TF_Status* status) noexcept {
  Guard(status, [&] {
    core::SessionOptions parsed;
    parsed.MergeConfigProto(BytesOf(proto, length));
    Required(options, "the options").options = parsed;
  });
}

void TFE_ContextOptionsSetDevicePlacementPolicy(TFE_ContextOptions* options,
                                                TFE_ContextDevicePlacementPolicy policy) noexcept {
  options->policy = policy;
}

TFE_Context* TFE_NewContext(const TFE_ContextOptions* options, TF_Status* status) noexcept {
  return Guard<TFE_Context*>(status, nullptr, [&] {
    const TFE_ContextOptions chosen = options != nullptr ? *options : TFE_ContextOptions();
    return new TFE_Context{std::make_shared<EagerContext>(chosen.options), chosen.policy};
  });
}

void TFE_DeleteContext(TFE_Context* context) noexcept { delete context; }

TFE_ContextDevicePlacementPolicy TFE_ContextGetDevicePlacementPolicy(TFE_Context* context) noexcept {
  return context->policy;
}

TF_DeviceList* TFE_ContextListDevices(TFE_Context*, TF_Status* status) noexcept {
  return TF_SessionListDevices(nullptr, status);
}

void TFE_ContextClearCaches(TFE_Context* context) noexcept {
  Guard(nullptr, [&] { ContextOf(context).ClearCaches(); });
}

void TFE_ContextAddFunction(TFE_Context* context, TF_Function* function, TF_Status* status) noexcept {
  Guard(status, [&] { ContextOf(context).AddFunction(Required(function, "the function").definition); });
}

void TFE_ContextAddFunctionDef(TFE_Context* context, const char* proto, size_t length, TF_Status* status) noexcept {
  Guard(status, [&] { ContextOf(context).AddFunction(FunctionDefinition::Parse(BytesOf(proto, length))); });
}

void TFE_ContextRemoveFunction(TFE_Context* context, const char* name, TF_Status* status) noexcept {
  Guard(status, [&] { ContextOf(context).RemoveFunction(TextOf(name, "the function's name")); });
}

unsigned char TFE_ContextHasFunction(TFE_Context* context, const char* name) noexcept {
  return Guard<unsigned char>(nullptr, 0,
                              [&] { return ContextOf(context).HasFunction(TextOf(name, "the function's name")); });
}

TF_Function* TFE_ContextGetFunction(TFE_Context* context, const char* name, TF_Status* status) noexcept {
  return Guard<TF_Function*>(status, nullptr, [&] {
    return new TF_Function{ContextOf(context).FindFunction(TextOf(name, "the function's name"))};
  });
}

void TFE_ContextGetFunctionDef(TFE_Context* context, const char* name, TF_Buffer* function_def,
                               TF_Status* status) noexcept {
  Guard(status, [&] {
    FillBuffer(function_def, ContextOf(context).FindFunction(TextOf(name, "the function's name")).stored().proto);
  });
}

// With one device, and no op that is ever pending, the rest have nothing to do.

void TFE_ContextOptionsSetAsync(TFE_ContextOptions*, unsigned char) noexcept {}
void TFE_ContextSetThreadLocalDevicePlacementPolicy(TFE_Context*, TFE_ContextDevicePlacementPolicy) noexcept {}
void TFE_ContextSetSoftDevicePlacement(TFE_Context*, unsigned char, TF_Status* status) noexcept { Succeed(status); }
void TFE_ContextSetLogDevicePlacement(TFE_Context*, unsigned char, TF_Status* status) noexcept { Succeed(status); }
void TFE_ContextStartStep(TFE_Context*) noexcept {}
void TFE_ContextEndStep(TFE_Context*) noexcept {}
void TFE_ContextAsyncWait(TFE_Context*, TF_Status* status) noexcept { Succeed(status); }

// All executors are one, so a binding that never deletes them loses nothing.
TFE_Executor* TFE_NewExecutor(bool, bool, int) noexcept {
  static constinit TFE_Executor executor;
  return &executor;
}
TFE_Executor* TFE_ContextGetExecutorForThread(TFE_Context*) noexcept { return TFE_NewExecutor(false, false, 0); }
void TFE_ContextSetExecutorForThread(TFE_Context*, TFE_Executor*) noexcept {}
void TFE_DeleteExecutor(TFE_Executor*) noexcept {}
bool TFE_ExecutorIsAsync(TFE_Executor*) noexcept { return false; }
void TFE_ExecutorWaitForAllPendingNodes(TFE_Executor*, TF_Status* status) noexcept { Succeed(status); }
void TFE_ExecutorClearError(TFE_Executor*) noexcept {}

}  // namespace plateau::compat
