// The layouts that a model loads from, and the files that it may not reach.
#include <gmock/gmock.h>

#include <filesystem>

#include "format/tensor_proto.h"
#include "tests/support/graph_session.h"
#include "tests/support/model_text.h"
#include "tests/support/throws.h"
#include "tests/support/working_folder.h"

namespace plateau::test {
namespace {

namespace fs = std::filesystem;

class Paths : public testing::Test {
 protected:
  static std::string Answer(const std::string& path, const core::SessionOptions& options = {}) {
    return core::EncodeTensor(SampleRequest(core::Model(path, {.session = options}).FindSignature(""), 2).Run()[0]);
  }
  void Copy(const fs::path& to) const {
    fs::create_directories(to);
    fs::copy(original, to, fs::copy_options::recursive);
  }
  // Moves a file or a folder, and leaves a link in its place.
  static void MoveBehindLink(const fs::path& from, const fs::path& to) {
    fs::create_directories(to.parent_path());
    fs::rename(from, to);
    fs::create_symlink(fs::absolute(to), from);
  }

  const fs::path original = fs::absolute("corpus/tf1/tf1_legacy_init_op/model");
  const std::string expected = Answer(original);
  core::WorkingFolder folder;
};

TEST_F(Paths, AFileUrlIsALocalPath) { EXPECT_EQ(Answer("file://" + original.native()), expected); }

TEST_F(Paths, ACheckpointMayLieAnywhere) {
  Copy("models/folder");
  MoveBehindLink("models/folder/variables", "disk/weights");
  EXPECT_EQ(Answer("models/folder"), expected);
  Copy("models/file");
  MoveBehindLink("models/file/variables/variables.data-00000-of-00001", "disk/annex/5f3a");
  EXPECT_EQ(Answer("models/file"), expected);
}

TEST_F(Paths, EachFileMayBeALinkIntoOneStore) {
  Copy("models/1");
  int count = 10;
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(original)) {
    if (file.is_regular_file())
      MoveBehindLink("models/1" / fs::relative(file, original), fmt::format("cache/{}/blob", count++));
  }
  EXPECT_EQ(Answer("models/1"), expected);
}

TEST_F(Paths, OnlySomeFilesMayBeBlobs) {
  const std::string digest(29, 'e');
  Copy("models/1");
  MoveBehindLink("models/1/assets/words.txt", "cache/ab/1" + digest);
  EXPECT_TRUE(Throws(Code::kPermissionDenied, "cache/ab", [] { Answer("models/1"); }));
  MoveBehindLink("models/1/variables/variables.index", "cache/cd/2" + digest);
  EXPECT_EQ(Answer("models/1"), expected);
  Copy("models/2");
  MoveBehindLink("models/2/assets/words.txt", fmt::format(".git/annex/objects/Xq/7k/{0}/{0}", "MD5E-s9--abc" + digest));
  EXPECT_EQ(Answer("models/2"), expected);
}

TEST_F(Paths, AShortNameDoesNotOpenTheFolderAbove) {
  Copy("models/1");
  const std::string digest(30, 'e');
  MoveBehindLink("models/1/saved_model.pb", "home/v1/1" + digest);
  MoveBehindLink("models/1/variables/variables.index", "home/v1/2" + digest);
  MoveBehindLink("models/1/assets/words.txt", "home/keys/3" + digest);
  EXPECT_TRUE(Throws(Code::kPermissionDenied, "home/keys", [] { Answer("models/1"); }));
}

TEST_F(Paths, TheVersionThatHasTheAssetsMayBeALink) {
  Copy("models/1");
  MoveBehindLink("models/1", "releases/first");
  Copy("models/2");
  fs::remove_all("models/2/assets");
  fs::create_symlink("../1/assets", "models/2/assets");
  EXPECT_EQ(Answer("models/2"), expected);
  fs::remove("releases/first/saved_model.pb");
  EXPECT_TRUE(Throws(Code::kPermissionDenied, "releases/first", [] { Answer("models/2"); }));
}

TEST_F(Paths, VersionsMayShareTheirAssets) {
  Copy("models/2");
  MoveBehindLink("models/2/assets", "models/1/assets");
  EXPECT_EQ(Answer("models/2"), expected);
}

TEST_F(Paths, AnAssetThatLeadsElsewhereNeedsARoot) {
  for (const fs::path place : {"home/keys/words.txt", "models/notes/words.txt", "models/words.txt"}) {
    fs::remove_all("models");
    Copy("models/1");
    MoveBehindLink("models/1/assets/words.txt", place);
    EXPECT_TRUE(Throws(Code::kPermissionDenied, "PLATEAU_READ_ROOTS", [] { Answer("models/1"); })) << place;
    EXPECT_EQ(Answer("models/1", {.read_roots = {place.parent_path()}}), expected);
  }
}

TEST_F(Paths, AStoreThatHoldsTheModelOpensNothing) {
  Copy("home/downloads/model");
  MoveBehindLink("home/downloads/model/saved_model.pb", "home/graph");
  MoveBehindLink("home/downloads/model/assets/words.txt", "home/keys/private");
  EXPECT_TRUE(Throws(Code::kPermissionDenied, "keys/private", [] { Answer("home/downloads/model"); }));
}

TEST_F(Paths, APathThatIsSpeltOutStaysConfinedAndAReadRootIsNotWritten) {
  folder.Write("models/1/assets/words.txt", "word");
  ModelText g;
  const std::string path = g.Text("path", folder.path() + "/models/1/assets/words.txt");
  g.Signature("read", {}, {g.Node("text", "ReadFile", {path})});
  g.Signature("write", {},
              {g.Node("done", "Identity", {path, "^" + g.Node("write", "WriteFile", {path, path})},
                      Attr("T", "type: DT_STRING"))});
  g.Save("models/2");
  const core::Model confined("models/2", {.is_quiet = true});
  EXPECT_FALSE(confined.FindSignature("read").verdict().runs());
  EXPECT_TRUE(Throws(Code::kPermissionDenied, "may not read", [&] { confined.FindSignature("read").Call({}); }));
  const core::Model reading("models/2", {.session = {.read_roots = {"models"}}});
  EXPECT_EQ(reading.FindSignature("read").Call({})[0].tensor.Values<core::String>()[0].view(), "word");
  EXPECT_TRUE(Throws(Code::kPermissionDenied, "may not write", [&] { reading.FindSignature("write").Call({}); }));
}

TEST_F(Paths, AModelKeepsItsOwnFilesWhenTheLinkToItMoves) {
  ModelText g;
  const std::string strings = Attr("dtype", "type: DT_STRING");
  g.Node("path", "VarHandleOp", {}, strings + Attr("shape", "shape {}") + Attr("shared_name", "s: 'path'"));
  g.InitOp(g.Node("init", "AssignVariableOp", {"path", g.Asset("name.txt")}, strings));
  g.Signature("name", {}, {g.Node("text", "ReadFile", {g.Node("read", "ReadVariableOp", {"path"}, strings)})});
  for (const std::string version : {"old", "new"}) {
    g.Save(version);
    folder.Write(version + "/assets/name.txt", version);
  }
  fs::create_symlink("old", "current");
  const core::Model model("current");
  fs::remove("current");
  fs::create_symlink("new", "current");
  EXPECT_EQ(model.FindSignature("").Call({})[0].tensor.Values<core::String>()[0].view(), "old");
}

TEST_F(Paths, AHostRestoresAnImportedGraphFromTheCheckpointThatItNames) {
  const fs::path source = original.parent_path().parent_path() / "tf1_partitioned/model";
  const core::Model loaded(source);
  const core::Signature& signature = loaded.FindSignature("");
  const core::Model imported(std::make_shared<core::SharedGraph>(), {});
  const std::shared_ptr<core::SharedGraph> graph = imported.session().graph();
  loaded.ReadGraphDef([&](std::string_view graph_def) { graph->Import(graph_def, {}); });

  core::Tensor prefix = core::Tensor::Allocate({core::Budget::Process()}, DType::kString, {});
  prefix.SetString(0, (source / "variables/variables").native());
  const core::Tensor* const feeds[] = {&prefix};
  const std::string filename = "save/Const", restore = "save/restore_all", value = "save/RestoreV2";
  imported.session().Run(graph->FindCall({&filename, 1}, {}, {&restore, 1}).spec(), feeds, {});
  const SampleRequest request(signature, 2);
  core::Tensor result[1];
  std::vector<std::string> names;
  for (const core::TensorSpec& spec : signature.definition().inputs) names.push_back(spec.tensor);
  imported.session().Run(graph->FindCall(names, {&signature.definition().outputs[0].tensor, 1}, {}).spec(),
                         request.inputs(), result);
  EXPECT_EQ(core::EncodeTensor(result[0]), core::EncodeTensor(request.Run()[0]));
  // A request only fetches, and then the path that it feeds stays confined.
  EXPECT_TRUE(Throws(Code::kPermissionDenied, "may not read", [&] {
    imported.session().Run(graph->FindCall({&filename, 1}, {&value, 1}, {}).spec(), feeds, result);
  }));
}

}  // namespace
}  // namespace plateau::test
