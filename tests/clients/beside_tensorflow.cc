// Runs one model with Plateau's own API and with real TensorFlow's C API, in one process. `beside_tensorflow` links
// and loads this and the two libraries in each order.
#include <plateau/plateau.h>

#include <cstdio>
#include <cstring>

#include "cli/peer/c_library.h"
#include "compat/include/tensorflow/c/c_api.h"

namespace {

using plateau::peer::CLibrary;
using plateau::peer::Output;
using plateau::peer::Owned;

constexpr const char* kModel = "tests/clients/shared_libraries";
constexpr std::string_view kText = "kettle@shop";

std::string AskPlateau(const char* node) {
  const plateau::Tensor text = plateau::Tensor::Of<std::string>({}, {std::string(kText)});
  const plateau::Tensor result = plateau::Session(kModel).Run({{"text", text}}, {node})[0];
  if (result.dtype() == plateau::DType::kString) return std::string(result.string(0));
  return {reinterpret_cast<const char*>(result.bytes().data()), result.bytes().size()};
}

std::string AskTensorFlow(const CLibrary& tf, const char* node) {
  const char* const tag = "serve";
  const Owned options(tf.NewSessionOptions(), tf.DeleteSessionOptions), graph(tf.NewGraph(), tf.DeleteGraph);
  void* session =
      tf.Checked(tf.LoadSessionFromSavedModel, options.get(), nullptr, kModel, &tag, 1, graph.get(), nullptr);

  const Owned text(tf.AllocateTensor(TF_STRING, nullptr, 0, sizeof(TF_TString)), tf.DeleteTensor);
  tf.StringInit(tf.TensorData(text.get()));
  tf.StringCopy(tf.TensorData(text.get()), kText.data(), kText.size());
  const Output feed{tf.GraphOperationByName(graph.get(), "text"), 0};
  const Output fetch{tf.GraphOperationByName(graph.get(), node), 0};
  void *value = text.get(), *fetched = nullptr;
  tf.Checked(tf.SessionRun, session, nullptr, &feed, &value, 1, &fetch, &fetched, 1, nullptr, 0, nullptr);
  const Owned result(fetched, tf.DeleteTensor);
  tf.Checked(tf.DeleteSession, session);

  const void* data = tf.TensorData(fetched);
  if (tf.TensorType(fetched) == TF_STRING) return {tf.StringGetDataPointer(data), tf.StringGetSize(data)};
  return {static_cast<const char*>(data), tf.TensorByteSize(fetched)};
}

}  // namespace

// Takes the path of TensorFlow's library, which the process has loaded already.
int main(int argc, char** argv) try {
  const CLibrary tf(argv[argc - 1]);
  if (std::strstr(tf.Version(), "plateau")) throw std::runtime_error("this is not real TensorFlow");
  if (AskPlateau("replaced") != "shop of kettle") throw std::runtime_error("Plateau's answer is wrong");
  for (const char* node : {"replaced", "matched", "hashed", "png", "gif", "jpeg"}) {
    if (AskTensorFlow(tf, node) != AskPlateau(node)) throw std::runtime_error(std::string(node) + " differs");
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
