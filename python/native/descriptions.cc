// What a signature takes and gives, and whether it runs, as tuples.
#include "format/proto_reader.h"
#include "python/native/functions.h"
#include "python/native/unlocked.h"

namespace plateau::python {
namespace {

// Numbers in meta_graph.proto and struct.proto.
constexpr uint32_t kSignatureEntry = 1, kInputs = 1, kOutputs = 2, kCooSparse = 4, kComposite = 5;
constexpr uint32_t kTypeSpec = 1, kTypeSpecClass = 1;
constexpr int64_t kRaggedTensorSpec = 3;

Ref DescribeShape(const PartialShape& shape) {
  if (!shape.has_rank()) return None();
  return New(PyList_AsTuple, List(shape.dims(), [](int64_t dim) { return dim < 0 ? None() : ToPython(dim); }).get());
}

Ref DescribeSpec(const TensorSpec& spec) {
  return Tuple(spec.key, DTypeName(spec.dtype), DescribeShape(spec.shape), spec.tensor, spec.has_default,
               spec.has_rows);
}

std::string_view KindOfEntry(std::string_view tensor_info) {
  if (!FindBytes(tensor_info, kCooSparse).empty()) return "sparse";
  const std::string_view type_spec = FindBytes(FindBytes(tensor_info, kComposite), kTypeSpec);
  return FindInt(type_spec, kTypeSpecClass) == kRaggedTensorSpec ? "ragged" : "";
}

std::string_view KindName(Obstacle::Kind kind) {
  // clang-format off
  switch (kind) {
    case Obstacle::Kind::kFile: return "file";
    case Obstacle::Kind::kOp: return "op";
    case Obstacle::Kind::kGraph: return "graph";
    case Obstacle::Kind::kState: return "state";
  }
  // clang-format on
  throw Internal("an obstacle of no kind");
}

Ref DescribeVerdict(Callback<Verdict()> judge) {
  Verdict verdict;
  WithoutGil([&] { verdict = judge(); });
  return List(verdict.obstacles,
              [](const Obstacle& each) { return Tuple(KindName(each.kind), CodeName(each.code), each.explanation); });
}

}  // namespace

Ref Describe(PyObject* signature) {
  const SignatureDef& definition = SignatureOf(signature).definition();
  return Tuple(definition.key, List(definition.inputs, DescribeSpec), List(definition.outputs, DescribeSpec));
}

// Composites are read from the model's file. Keys alone are not enough, since a dense input may be called "x/0" too.
Ref Composites(PyObject* model) {
  const std::string signatures = ModelOf(model).SerializeSignatures();
  Ref found = New(PyList_New, 0);
  for (ProtoReader each(signatures); each.Next(kSignatureEntry);) {
    const MapEntry signature(each.Bytes());
    for (ProtoReader field(signature.value); field.Next();) {
      if (field.number() != kInputs && field.number() != kOutputs) continue;
      const MapEntry entry(field.Bytes());
      if (const std::string_view kind = KindOfEntry(entry.value); !kind.empty())
        Append(found, Tuple(signature.key, field.number() == kOutputs, entry.key, kind));
    }
  }
  return found;
}

Ref Features(PyObject* signature) {
  const Signature& described = SignatureOf(signature);
  std::optional<ExampleInput> input;
  WithoutGil([&] { input = described.FindExampleInput(); });
  if (!input) return None();
  return Tuple(described.definition().inputs[input->index].key, List(input->features, [](const ExampleFeature& each) {
                 return Tuple(each.name, DTypeName(each.dtype), DescribeShape(each.shape));
               }));
}

Ref Obstacles(PyObject* signature) {
  const Signature& judged = SignatureOf(signature);
  return DescribeVerdict([&] { return judged.verdict(); });
}

// All that `plateau check` finds besides the verdicts of the signatures.
Ref ModelObstacles(PyObject* model) {
  const Model& judged = ModelOf(model);
  return DescribeVerdict([&] {
    Verdict verdict = judged.load_verdict();
    if (judged.signatures().empty()) {
      for (Obstacle& each : judged.WholeGraph().verdict().obstacles) verdict.obstacles.push_back(std::move(each));
    }
    try {
      if (!verdict.Find(Obstacle::Kind::kFile)) judged.RequireAssets();
    } catch (const Error& error) {
      verdict.obstacles.push_back({Obstacle::Kind::kFile, error.code(), std::string(error.message())});
    }
    return verdict;
  });
}

}  // namespace plateau::python
