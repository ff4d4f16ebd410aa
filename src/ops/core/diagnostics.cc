// Assertions, printing and the time of day.
#include <atomic>
#include <chrono>
#include <cstdio>

#include "base/log.h"
#include "format/output_file.h"
#include "ops/file_access.h"
#include "ops/op.h"
#include "ops/shape_rules.h"
#include "ops/strings/summarize.h"
#include "resource/container.h"

namespace plateau::core {
namespace {

// Appends the inputs after the first, each in brackets, with about `summarize` elements along each axis.
void AppendData(const KernelContext& c, int64_t summarize, std::string_view separator, ChargedString& text) {
  for (int i = 1; i < c.input_count(); ++i) {
    const bool is_scalar = c.Input(i).rank() == 0;
    if (i > 1) text += separator;
    if (is_scalar) text += '[';
    AppendSummary(c.Input(i), summarize < 0 ? -1 : DivideRoundingUp(summarize, 2), text);
    if (is_scalar) text += ']';
  }
}

Kernel PrepareAssert(const Attrs& attrs) {
  return [summarize = attrs.Int("summarize")](KernelContext& c) {
    if (c.Scalar<bool>(0, "condition")) return;
    ChargedString text(c.account());
    AppendData(c, summarize, " ", text);
    throw InvalidArgument("assertion failed: {}", std::string_view(text));
  };
}

struct PrintCount final : Object {
  static constexpr std::string_view kKind = "count of prints";
  std::string_view kind() const override { return kKind; }

  std::atomic<int64_t> value = 0;
};

void WriteTo(std::FILE* stream, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

Kernel PreparePrint(const Attrs& attrs) {
  return [message = attrs.Text("message"), first_n = attrs.Int("first_n"), summarize = attrs.Int("summarize"),
          name = fmt::format("print:{}", attrs.node_name())](KernelContext& c) {
    const auto create = [] { return std::make_shared<PrintCount>(); };
    if (first_n < 0 || c.run().resources.FindOrCreate<PrintCount>(name, create)->value++ < first_n) {
      ChargedString text(message, c.account());
      AppendData(c, summarize, "", text);
      WriteTo(stderr, text += '\n');
    }
    c.SetOutput(0, c.TakeInput(0));
  };
}

Kernel PreparePrintV2(const Attrs& attrs) {
  static constexpr std::string_view kFileScheme = "file://";
  const std::string& stream = attrs.Text("output_stream");
  if (!stream.starts_with(kFileScheme))
    attrs.Choice("output_stream", {"stdout", "stderr", "log(info)", "log(warning)", "log(error)"});
  return [stream, end = attrs.Text("end")](KernelContext& c) {
    ChargedString text(c.Scalar<String>(0, "input").view(), c.account());
    if (!stream.starts_with(kFileScheme) && TellLogListeners(text)) return;
    if (stream == "log(info)") return LogInfo(text);
    if (stream == "log(warning)") return LogWarning(text);
    if (stream == "log(error)") return LogError(text);
    text += end;
    if (!stream.starts_with(kFileScheme)) return WriteTo(stream == "stdout" ? stdout : stderr, text);
    OutputFile file(c.run().files.ForWriting(stream), OutputFile::IfExists::kAppend);
    file.Write(text);
    file.Close();
  };
}

void Timestamp(KernelContext& c) {
  c.Output<double>(0, {})[0] =
      std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

constexpr OpDef kOps[] = {
    {"Assert", "condition: bool, data: T ->; summarize = 3", PrepareAssert, kStateful},
    {"Print", "input: T, data: U -> output: T; message = '', first_n = -1, summarize = 3", PreparePrint, kStateful,
     shapes::Like<0>},
    {"PrintV2", "input: string ->; output_stream = 'stderr', end = '\n'", PreparePrintV2, kStateful},
    {"Timestamp", "-> ts: float64", Plain<Timestamp>, kStateful, shapes::Scalars},
};
const OpFamily kFamily("Control flow", kOps);

}  // namespace
}  // namespace plateau::core
