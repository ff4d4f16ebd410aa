// Sessions, the models that they come from, and the three ways to run: by endpoints, by signature and by callable.
#include "compat/impl/session.h"

#include "java/jni/graph.h"
#include "java/jni/tensors.h"
#include "session/model.h"

namespace plateau::jni {
namespace {

// A call as dev.plateau.Call writes it: node and output for each feed and fetch, and a node for each target.
CallLists ReadCall(JNIEnv* env, jintArray feeds, jintArray fetches, jintArray targets) {
  return {ReadEndpoints(env, feeds), ReadEndpoints(env, fetches), ReadInts(env, targets)};
}

struct JavaOptions : Owned {
  SessionOptions options;
};

struct JavaSession : Owned {
  template <class Source, class Options>
  JavaSession(const Source& source, const Options& options) : model(source, options) {}

  Model model;
};

const Model& ModelAt(jlong address) { return At<JavaSession>(address).model; }

struct JavaCallable : Owned {
  explicit JavaCallable(Callable made) : callable(std::move(made)) {}

  Callable callable;
};

struct JavaFlag : Owned {
  std::atomic<bool> is_raised = false;
};

RunOptions ReadRunOptions(JNIEnv* env, jlong timeout_ms, jbyteArray proto, jlong flag) {
  RunOptions options{.timeout_ms = timeout_ms, .cancelled = flag == 0 ? nullptr : &At<JavaFlag>(flag).is_raised};
  if (proto != nullptr) options.MergeProto(ReadBytes(env, proto));
  return options;
}

// Copies in, has `run` compute, and copies out.
template <class Run>
void Transfer(JNIEnv* env, jlongArray layout, jobjectArray arrays, jobjectArray places, Run run) {
  const Feeds feeds(env, layout, arrays);
  std::vector<Tensor> results(env->GetArrayLength(places) / 2);
  run(feeds.values(), results);
  GiveResults(env, results, places);
}

void Describe(const std::vector<TensorSpec>& specs, Reply& reply) {
  reply.Number(std::ssize(specs));
  for (const TensorSpec& spec : specs) {
    reply.Text(spec.key).Text(spec.tensor).Number(spec.has_default).Number(spec.has_rows);
    reply.Number(static_cast<int>(spec.dtype));
    jni::Describe(spec.shape, reply);
  }
}

jbyteArray DescribeTables(JNIEnv* env, const Model& model) {
  const std::vector<TableStatistics> tables = model.session().ReadTableStatistics();
  Reply reply;
  reply.Number(std::ssize(tables));
  for (const TableStatistics& table : tables) {
    reply.Text(table.name).Number(table.keys_looked_up).Number(table.unknown_keys);
    reply.Number(std::ssize(table.unknown_sample));
    for (const std::string& key : table.unknown_sample) reply.Text(key);
  }
  return reply.Finish(env);
}

}  // namespace

PLATEAU_JNI(jlong, newOptions, jint max_threads, jlong timeout_ms, jlong memory_limit, jobjectArray file_roots,
            jobjectArray read_roots, jbyteArray config_proto) {
  return Guard(env, [&] {
    auto made = std::make_unique<JavaOptions>();
    made->options = {.max_threads = max_threads,
                     .timeout_ms = timeout_ms,
                     .memory_limit = static_cast<size_t>(memory_limit),
                     .file_roots = ReadTexts(env, file_roots),
                     .read_roots = ReadTexts(env, read_roots)};
    made->options.MergeConfigProto(ReadBytes(env, config_proto));
    return GiveToJava(std::move(made));
  });
}

PLATEAU_JNI(jlong, newFlag) {
  return Guard(env, [] { return GiveToJava(std::make_unique<JavaFlag>()); });
}

PLATEAU_JNI(void, raiseFlag, jlong flag) { At<JavaFlag>(flag).is_raised = true; }

PLATEAU_JNI(jlong, newSession, jlong graph, jlong options) {
  return Guard(env, [&] {
    return GiveToJava(std::make_unique<JavaSession>(At<JavaGraph>(graph).shared, At<JavaOptions>(options).options));
  });
}

PLATEAU_JNI(jlong, loadModel, jbyteArray path, jobjectArray tags, jlong options, jlong timeout_ms,
            jbyteArray run_options, jlong flag) {
  return Guard(env, [&] {
    const ModelOptions load{tags == nullptr ? std::nullopt : std::optional(ReadTexts(env, tags)),
                            At<JavaOptions>(options).options, ReadRunOptions(env, timeout_ms, run_options, flag)};
    return GiveToJava(std::make_unique<JavaSession>(ReadBytes(env, path), load));
  });
}

PLATEAU_JNI(jlong, graphOf, jlong session) {
  return Guard(env, [&] { return GiveToJava(std::make_unique<JavaGraph>(ModelAt(session).session().graph())); });
}

PLATEAU_JNI(jlong, sessionBytes, jlong session) {
  return static_cast<jlong>(ModelAt(session).session().budget()->used());
}

PLATEAU_JNI(jbyteArray, metaGraphDef, jlong session) {
  return Guard(env, [&] {
    jbyteArray proto = nullptr;
    ModelAt(session).ReadMetaGraphDef([&](std::string_view bytes) { proto = NewBytes(env, bytes); });
    return proto;
  });
}

PLATEAU_JNI(jbyteArray, describeSignatures, jlong session) {
  return Guard(env, [&] {
    const std::span<const Signature> signatures = ModelAt(session).signatures();
    Reply reply;
    reply.Number(std::ssize(signatures));
    for (const Signature& signature : signatures) {
      const std::optional<Error> problem = signature.verdict().ToError();
      reply.Text(signature.key()).Text(problem ? problem->what() : "");
      Describe(signature.definition().inputs, reply);
      Describe(signature.definition().outputs, reply);
    }
    return reply.Finish(env);
  });
}

PLATEAU_JNI(jbyteArray, describeTables, jlong session) {
  return Guard(env, [&] { return DescribeTables(env, ModelAt(session)); });
}

PLATEAU_JNI(jbyteArray, describeTablesOfCApi, jlong session) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return Guard(env, [&] { return DescribeTables(env, reinterpret_cast<const TF_Session*>(session)->model); });
}

PLATEAU_JNI(jint, findSignature, jlong session, jbyteArray key) {
  return Guard(env, [&] {
    const Model& model = ModelAt(session);
    return static_cast<jint>(&model.FindSignature(ReadBytes(env, key)) - model.signatures().data());
  });
}

PLATEAU_JNI(void, closeSession, jlong session) {
  Guard(env, [&] { ModelAt(session).session().Close(); });
}

PLATEAU_JNI(jlong, newCallable, jlong session, jintArray feeds, jintArray fetches, jintArray targets) {
  return Guard(env, [&] {
    const CallLists call = ReadCall(env, feeds, fetches, targets);
    return GiveToJava(std::make_unique<JavaCallable>(ModelAt(session).session().MakeCallable(call.spec())));
  });
}

PLATEAU_JNI(void, runSession, jlong session, jintArray feeds, jintArray fetches, jintArray targets, jlong timeout_ms,
            jbyteArray options, jlong flag, jlongArray layout, jobjectArray arrays, jobjectArray places) {
  Guard(env, [&] {
    const CallLists call = ReadCall(env, feeds, fetches, targets);
    Transfer(env, layout, arrays, places, [&](auto values, std::span<Tensor> results) {
      ModelAt(session).session().Run(call.spec(), values, results, ReadRunOptions(env, timeout_ms, options, flag));
    });
  });
}

PLATEAU_JNI(void, runSignature, jlong session, jint index, jlong timeout_ms, jbyteArray options, jlong flag,
            jlongArray layout, jobjectArray arrays, jobjectArray places) {
  Guard(env, [&] {
    Transfer(env, layout, arrays, places, [&](auto values, std::span<Tensor> results) {
      ModelAt(session).signatures()[index].Run(values, results, ReadRunOptions(env, timeout_ms, options, flag));
    });
  });
}

PLATEAU_JNI(void, runCallable, jlong callable, jlong timeout_ms, jbyteArray options, jlong flag, jlongArray layout,
            jobjectArray arrays, jobjectArray places) {
  Guard(env, [&] {
    Transfer(env, layout, arrays, places, [&](auto values, std::span<Tensor> results) {
      At<JavaCallable>(callable).callable.Run(values, results, ReadRunOptions(env, timeout_ms, options, flag));
    });
  });
}

}  // namespace plateau::jni
