// The counts and samples of keys that tables did not know. Each test runs with and without the optimiser.
#include <gmock/gmock.h>

#include <thread>

#include "base/text.h"
#include "tests/support/graph_session.h"
#include "tests/support/model_text.h"
#include "tests/support/throws.h"
#include "tests/support/working_folder.h"

namespace plateau::test {
namespace {

using namespace core;  // NOLINT(google-build-using-namespace)
using testing::ElementsAre;
using Texts = std::vector<std::string>;

Tensor Strings(const Texts& texts) {
  Tensor tensor = Tensor::Allocate({Budget::Process(), Use::kCallerTensors}, DType::kString, {std::ssize(texts)});
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.SetString(i, texts[i]);
  return tensor;
}

template <class T>
Tensor Integers(const Shape& shape, const std::vector<T>& values) {
  Tensor tensor = Tensor::Allocate({Budget::Process(), Use::kCallerTensors}, kDTypeOf<T>, shape);
  std::ranges::copy(values, tensor.MutableValues<T>().begin());
  return tensor;
}

std::string Type(std::string_view name, std::string_view dtype) { return Attr(name, fmt::format("type: {}", dtype)); }

// `rest` is the shape and the values of a TensorProto.
std::string Const(GraphText& graph, const std::string& name, std::string_view dtype, std::string_view rest) {
  return graph.Node(name, "Const", {},
                    Type("dtype", dtype) + Attr("value", fmt::format("tensor {{ dtype: {} {} }}", dtype, rest)));
}

// A table of the op `opener` from strings "a" and "b", or integers 1 and 2, to 10 and 20. "<name>/fill" fills it.
void AddTable(GraphText& graph, const std::string& name, std::string_view opener, std::string_view dtype,
              const std::string& attrs = "") {
  const std::string field = dtype == "DT_STRING" ? "string_val" : dtype == "DT_INT64" ? "int64_val" : "int_val";
  const auto scalar = [&](const std::string& node, int number) {
    return Const(graph, name + node, dtype,
                 fmt::format(fmt::runtime(dtype == "DT_STRING" ? "{}: '{}'" : "{}: {}"), field, number));
  };
  Texts reserved;
  if (opener.find("Dense") != std::string_view::npos) reserved = {scalar("/empty", -100), scalar("/deleted", -101)};
  graph.Node(name, opener, reserved, Type("key_dtype", dtype) + Type("value_dtype", "DT_INT64") + attrs);
  const std::string pair = "tensor_shape { dim { size: 2 } } ";
  Const(graph, name + "/keys", dtype, pair + field + (dtype == "DT_STRING" ? ": ['a', 'b']" : ": [1, 2]"));
  Const(graph, name + "/values", "DT_INT64", pair + "int64_val: [10, 20]");
  const bool is_mutable = opener.find("Mutable") != std::string_view::npos;
  const std::string_view op = is_mutable              ? "LookupTableInsertV2"
                              : opener == "HashTable" ? "LookupTableImport"
                                                      : "LookupTableImportV2";
  graph.Node(name + "/fill", op, {name, name + "/keys", name + "/values"},
             Type("Tin", dtype) + Type("Tout", "DT_INT64"));
}

// It waits for the table to be filled.
std::string AddLookup(GraphText& graph, const std::string& name, const std::string& table, const std::string& keys,
                      std::string_view dtype = "DT_STRING", std::string_view op = "LookupTableFindV2") {
  Const(graph, name + "/default", "DT_INT64", "int64_val: -1");
  return graph.Node(name, op, {table, keys, name + "/default", "^" + table + "/fill"},
                    Type("Tin", dtype) + Type("Tout", "DT_INT64"));
}

// The node "ids" looks up the strings "x" in the table "t".
GraphText OneTable() {
  GraphText graph;
  AddTable(graph, "t", "HashTableV2", "DT_STRING");
  AddLookup(graph, "ids", "t", graph.Placeholder("x", "DT_STRING"));
  return graph;
}

// Each table as "name unknown/all key|key".
Texts Report(const Session& session) {
  Texts lines;
  for (const TableStatistics& table : session.ReadTableStatistics()) {
    lines.push_back(fmt::format("{} {}/{} {}", table.name, table.unknown_keys, table.keys_looked_up,
                                JoinTexts(table.unknown_sample, "|")));
  }
  return lines;
}

class UnknownKeys : public testing::TestWithParam<bool> {
 protected:
  const SessionOptions options_{.optimize = GetParam()};
};

TEST_P(UnknownKeys, AreCountedInEachKindOfTable) {
  const struct {
    const char* dtype;
    Tensor keys;
    const char* want;
  } kCases[] = {
      {"DT_STRING", Strings({"a", "B", "b", "B", ""}), "t 6/10 B|"},
      {"DT_INT64", Integers<int64_t>({5}, {1, 7, 2, 7, INT64_MIN}), "t 6/10 7|-9223372036854775808"},
      {"DT_INT32", Integers<int32_t>({5}, {1, 7, 2, 7, -3}), "t 6/10 7|-3"},
  };
  for (const std::string_view opener :
       {"HashTable", "HashTableV2", "MutableHashTableV2", "MutableDenseHashTableV2", "AnonymousHashTable",
        "AnonymousMutableHashTable", "AnonymousMutableDenseHashTable"}) {
    for (const auto& c : kCases) {
      SCOPED_TRACE(fmt::format("{} of {}", opener, c.dtype));
      GraphText graph;
      AddTable(graph, "t", opener, c.dtype);
      AddLookup(graph, "ids", "t", graph.Placeholder("x", c.dtype), c.dtype,
                opener == "HashTable" ? "LookupTableFind" : "LookupTableFindV2");
      GraphSession session(graph, options_);
      for (int run = 0; run < 2; ++run)
        EXPECT_THAT(session.Run({{"x", c.keys}}, {"ids"})[0].Values<int64_t>(), ElementsAre(10, -1, 20, -1, -1));
      EXPECT_THAT(Report(session.session()), ElementsAre(c.want));
    }
  }
}

TEST_P(UnknownKeys, AVectorIsOneKey) {
  GraphText graph;
  Const(graph, "empty", "DT_INT64", "tensor_shape { dim { size: 2 } } int64_val: [0, 0]");
  Const(graph, "deleted", "DT_INT64", "tensor_shape { dim { size: 2 } } int64_val: [0, 1]");
  graph.Node("t", "MutableDenseHashTableV2", {"empty", "deleted"},
             Type("key_dtype", "DT_INT64") + Type("value_dtype", "DT_INT64"));
  graph.Node("t/fill", "NoOp", {});
  AddLookup(graph, "ids", "t", graph.Placeholder("x", "DT_INT64"), "DT_INT64");
  GraphSession session(graph, options_);
  session.Run({{"x", Integers<int64_t>({2, 2}, {1, 2, 3, -4})}}, {"ids"});
  EXPECT_THAT(Report(session.session()), ElementsAre("t 2/2 [1, 2]|[3, -4]"));
}

TEST_P(UnknownKeys, AMaskWhoseResultIsDiscardedIsNotCounted) {
  const struct {
    const char* name;
    const char* test;
    Texts compared, choices, fetches;
    const char* want;
  } kCases[] = {
      {"as Keras does", "Equal", {"x", "mask"}, {"zero", "same_ids"}, {"y"}, "t 1/2 z"},
      {"the other way round", "NotEqual", {"mask", "same_x"}, {"ids", "zero"}, {"y"}, "t 1/2 z"},
      {"a mask that is fed", "Equal", {"x", "fed_mask"}, {"zero", "ids"}, {"y"}, "t 1/2 z"},
      {"the mask's result is kept", "Equal", {"x", "mask"}, {"ids", "zero"}, {"y"}, "t 3/4 |z"},
      {"the lookup is fetched too", "Equal", {"x", "mask"}, {"zero", "ids"}, {"y", "same_ids"}, "t 3/4 |z"},
      {"other keys are compared", "Equal", {"fed_mask", "mask"}, {"zero", "ids"}, {"y"}, "t 3/4 |z"},
      {"a mask for each key", "Equal", {"x", "masks"}, {"zero", "ids"}, {"y"}, "t 3/4 |z"},
  };
  for (const auto& c : kCases) {
    SCOPED_TRACE(c.name);
    GraphText graph = OneTable();
    graph.Placeholder("fed_mask", "DT_STRING");
    graph.Node("same_x", "Identity", {"x"}, Type("T", "DT_STRING"));
    graph.Node("same_ids", "Identity", {"ids"}, Type("T", "DT_INT64"));
    Const(graph, "mask", "DT_STRING", "string_val: ''");
    Const(graph, "masks", "DT_STRING", "tensor_shape { dim { size: 4 } } string_val: ['', 'p', 'q', 'r']");
    Const(graph, "zero", "DT_INT64", "int64_val: 0");
    graph.Node("test", c.test, c.compared, Type("T", "DT_STRING"));
    graph.Node("y", "SelectV2", {"test", c.choices[0], c.choices[1]}, Type("T", "DT_INT64"));
    GraphSession session(graph, options_);
    session.Run({{"x", Strings({"", "a", "z", ""})}, {"fed_mask", Strings({""})}}, c.fetches);
    EXPECT_THAT(Report(session.session()), ElementsAre(c.want));
  }
}

TEST_P(UnknownKeys, AMaskMayBeAnInteger) {
  GraphText graph;
  AddTable(graph, "t", "HashTableV2", "DT_INT64");
  AddLookup(graph, "ids", "t", graph.Placeholder("x", "DT_INT64"), "DT_INT64");
  Const(graph, "zero", "DT_INT64", "int64_val: 0");
  graph.Node("test", "Equal", {"x", "zero"}, Type("T", "DT_INT64"));
  graph.Node("y", "SelectV2", {"test", "zero", "ids"}, Type("T", "DT_INT64"));
  GraphSession session(graph, options_);
  const Tensor y = session.Run({{"x", Integers<int64_t>({4}, {0, 2, 9, 0})}}, {"y"})[0];
  EXPECT_THAT(y.Values<int64_t>(), ElementsAre(0, 20, -1, 0));
  EXPECT_THAT(Report(session.session()), ElementsAre("t 1/2 9"));
}

TEST_P(UnknownKeys, TheSampleIsBounded) {
  GraphSession session(OneTable(), options_);
  const std::string fits(64, 'f'), start(63, 's');
  session.Run({{"x", Strings({fits, start + "é", start + "s1", start + "s2" + std::string(1 << 20, 's')})}}, {"ids"});
  const size_t bytes = session.Bytes(Use::kTables);
  for (int key = 0; key < 1000; ++key) session.Run({{"x", Strings({std::to_string(key)})}}, {"ids"});
  EXPECT_THAT(Report(session.session()),
              ElementsAre(fmt::format("t 1004/1004 {0}|{1}...|{1}s...|0|1|2|3", fits, start)));
  EXPECT_EQ(session.Bytes(Use::kTables), bytes);
}

TEST_P(UnknownKeys, AnonymousTablesOfOneNodeShareTheirMemory) {
  GraphText graph;
  AddTable(graph, "t", "AnonymousHashTable", "DT_STRING");
  AddLookup(graph, "ids", "t", graph.Placeholder("x", "DT_STRING"));
  GraphSession session(graph, options_);
  session.Run({{"x", Strings({"z"})}}, {"ids"});
  const size_t bytes = session.Bytes(Use::kTables);
  for (int run = 1; run < 100; ++run) session.Run({{"x", Strings({"z"})}}, {"ids"});
  EXPECT_THAT(Report(session.session()), ElementsAre("t 100/100 z"));
  EXPECT_EQ(session.Bytes(Use::kTables), bytes);
  session.session().Close();
  EXPECT_EQ(session.Bytes(Use::kTables), 0);
  EXPECT_TRUE(Throws(Code::kCancelled, "closed", [&] { session.session().ReadTableStatistics(); }));
}

TEST_P(UnknownKeys, CountsAreExactUnderThreads) {
  GraphSession session(OneTable(), options_);
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int run = 0; run < 500; ++run) {
        session.Run({{"x", Strings({"a", std::to_string(run % 5), "b"})}}, {"ids"});
        if (run % 50 == 0) Report(session.session());
      }
    });
  }
  threads.clear();
  EXPECT_THAT(Report(session.session()), ElementsAre("t 2000/6000 0|1|2|3|4"));
  session.session().ResetTableStatistics();
  session.Run({{"x", Strings({"4"})}}, {"ids"});
  EXPECT_THAT(Report(session.session()), ElementsAre("t 1/1 4"));
}

TEST_P(UnknownKeys, TablesHaveNamesOfTheirOwnAndTheLoadIsNotCounted) {
  const WorkingFolder folder;
  ModelText text;
  const std::string x = text.Placeholder("x", "DT_STRING"), words = text.Asset("words.txt");
  Texts outputs = {text.Vocabulary("title", words, x), text.Vocabulary("query", words, x),
                   text.Vocabulary("city", text.Asset("cities.txt"), x)};
  const struct {
    const char *table, *shared_name, *lookup;
  } kTables[] = {
      {"hash_table", "11", "StatefulPartitionedCall_2/model/brand/None_Lookup/LookupTableFindV2"},
      {"hash_table_1", "12", "hash_table_Lookup_1/LookupTableFindV2"},
      {"hash_table_2", "colours", "None_lookup_table_find/LookupTableFindV2_3"},
      {"hash_table_3", "13", "twice/LookupTableFindV2"},
      {"hash_table_4", "14", "twice/LookupTableFindV2_1"},
  };
  for (const auto& [table, shared_name, lookup] : kTables) {
    AddTable(text, table, "HashTableV2", "DT_STRING", Attr("shared_name", fmt::format("s: '{}'", shared_name)));
    outputs.push_back(AddLookup(text, lookup, table, x));
  }
  AddTable(text, "only_loading", "HashTableV2", "DT_STRING");
  AddLookup(text, "early", "city", text.Text("key", "Atlantis"));
  AddLookup(text, "also_early", "only_loading", "key");
  text.InitOp(text.Node("init", "NoOp", {"^title/fill", "^query/fill", "^early", "^also_early"}));
  text.Signature("serving_default", {x}, outputs);
  text.Save("model");
  folder.Write("model/assets/words.txt", "a\nb\n");
  folder.Write("model/assets/cities.txt", "Oslo\n");

  const Model model("model", {.session = options_});
  EXPECT_THAT(Report(model.session()),
              ElementsAre("cities.txt 0/0 ", "colours 0/0 ", "hash_table_1 0/0 ", "model/brand 0/0 ",
                          "twice (hash_table_3) 0/0 ", "twice (hash_table_4) 0/0 ", "words.txt (query/find) 0/0 ",
                          "words.txt (title/find) 0/0 "));
  const Tensor keys = Strings({"Oslo", "oslo"});
  const std::string_view wanted = "city/find";
  model.FindSignature("").Call({&keys, 1}, {&wanted, 1});
  EXPECT_EQ(Report(model.session())[0], "cities.txt 1/2 oslo");
  EXPECT_EQ(Report(model.session())[7], "words.txt (title/find) 0/0 ");
}

TEST_P(UnknownKeys, ALookupInABranchCountsOnlyWhenItIsTaken) {
  const WorkingFolder folder;
  ModelText text;
  AddTable(text, "t", "HashTableV2", "DT_STRING");
  const std::string arguments =
      "input_arg { name: 'table' type: DT_RESOURCE } input_arg { name: 'keys' type: DT_STRING } "
      "input_arg { name: 'other' type: DT_INT64 } output_arg { name: 'out' type: DT_INT64 }";
  text.Append(fmt::format(
      "library {{ function {{ signature {{ name: '__inference_yes_7' {0} }} node_def {{ name: 'size/LookupTableFindV2' "
      "op: 'LookupTableFindV2' input: ['table', 'keys', 'other'] {1} }} "
      "ret {{ key: 'out' value: 'size/LookupTableFindV2:values:0' }} }} "
      "function {{ signature {{ name: 'no' {0} }} ret {{ key: 'out' value: 'other' }} }} }}\n",
      arguments, Type("Tin", "DT_STRING") + Type("Tout", "DT_INT64")));
  text.Node("y", "If",
            {text.Placeholder("c", "DT_INT32"), "t", text.Placeholder("x", "DT_STRING"),
             Const(text, "other", "DT_INT64", "int64_val: -1")},
            Type("Tcond", "DT_INT32") + Attr("Tin", "list { type: [DT_RESOURCE, DT_STRING, DT_INT64] }") +
                Attr("Tout", "list { type: DT_INT64 }") + Attr("then_branch", "func { name: '__inference_yes_7' }") +
                Attr("else_branch", "func { name: 'no' }"));
  text.InitOp("t/fill");
  text.Signature("serving_default", {"c", "x"}, {"y"});
  text.Save("model");
  const Model model("model", {.session = options_});
  model.FindSignature("").Call(std::vector{Integers<int32_t>({0}, {}), Strings({"not taken"})});
  model.FindSignature("").Call(std::vector{Integers<int32_t>({1}, {1}), Strings({"a", "taken"})});
  EXPECT_THAT(Report(model.session()), ElementsAre("size 1/2 taken"));
}

INSTANTIATE_TEST_SUITE_P(Optimized, UnknownKeys, testing::Bool());

}  // namespace
}  // namespace plateau::test
