#include "millstream/datasets.hpp"
#include "support/support.hpp"

namespace {

using Entries = std::vector<std::pair<std::string, std::string>>;

Entries entries_of(std::string_view text, const ms::LabelListOptions& options = {}) {
  const Folder folder;
  Entries entries;
  for (auto& [file, label] : collect(ms::label_list(folder.write("gt.txt", text), options))) {
    if (file.path.starts_with(folder / "")) file.path.erase(0, (folder / "").size());
    entries.emplace_back(file.path, label);
  }
  return entries;
}

std::string list_error(std::string_view text) {
  const std::string error = error_of([&] { entries_of(text); });
  return error.substr(error.find("gt.txt") + 6);
}

TEST(LabelList, GivesOneResultHoweverItWasSaved) {
  const Entries expected{{"a.png", "OPEN"}, {"sub/b, c.jpg", "NO, 7"}, {"/d.png", "say \"é\""}};
  for (const char* text : {
           "a.png, \"OPEN\"\nsub/b, c.jpg, \"NO, 7\"\n/d.png, \"say \\\"é\\\"\"\n",
           "\uFEFFa.png,\"OPEN\"\r\n\r\n sub\\b, c.jpg ,  \" NO, 7 \" \r\n/d.png,\t\"say \\\"é\\\"\"",
           "a.png,OPEN\n\"sub/b, c.jpg\",\"NO, 7\"\n/d.png,\"say \"\"é\"\"\"\n,\n",
           "\"a.png\"\t\"OPEN\"\n\"sub/b, c.jpg\"\t\"NO, 7\"\n\"/d.png\"\t\"say \"\"é\"\"\"\n",
           "a.png\tOPEN\nsub/b, c.jpg\tNO, 7\n/d.png\tsay \"é\"\n",
           "\uFEFF\ra.png \t OPEN\t\rsub\\b, c.jpg\t\tNO, 7\r\t\r/d.png\tsay \"é\"",
           "\uFEFFa.png\tOPEN\n\uFEFFsub/b, c.jpg\tNO, 7\n/d.png\tsay \"é\"\n",
       }) {
    EXPECT_EQ(entries_of(text), expected) << text;
  }
}

TEST(LabelList, KeepsWhatBelongsToTheLabel) {
  EXPECT_EQ(entries_of("a.png\t\"We\"\nb.png\tx, \"y\"\n"),
            (Entries{{"a.png", "\"We\""}, {"b.png", "x, \"y\""}}));
  EXPECT_EQ(entries_of("a.png\tx, \"y\"\n"), (Entries{{"a.png", "x, \"y\""}}));
  EXPECT_EQ(entries_of(R"(a.png, "C:\dir\\")"), (Entries{{"a.png", R"(C:\dir\)"}}));
}

TEST(LabelList, DropsEmptyLabelsUnlessAsked) {
  EXPECT_EQ(entries_of("a.png, \"\"\nb.png, \"x\"\nc.png,\n"), (Entries{{"b.png", "x"}}));
  EXPECT_EQ(entries_of("a.png\t\nb.png\tx\n", {ms::Unlabelled::keep_empty}),
            (Entries{{"a.png", ""}, {"b.png", "x"}}));
  EXPECT_EQ(entries_of("a b.png\nb.png\n", {ms::Unlabelled::keep_all}),
            (Entries{{"a b.png", ""}, {"b.png", ""}}));
}

TEST(LabelList, NamesTheLineAndWhatIsWrongWithIt) {
  EXPECT_EQ(list_error("a.png, \"x\"\n\nb.png\n"), ":3: label_list: the line has no label");
  EXPECT_EQ(list_error("a.png\tx\nb.png, \"y\"\n"), ":2: label_list: the line has no label");
  EXPECT_EQ(list_error("a.png, \"x\n"), ":1: label_list: a quote is never closed");
  EXPECT_EQ(list_error("a.png, \"x\" y\n"), ":1: label_list: there is text after the label's closing quote");
  EXPECT_EQ(list_error("a.png, “x”\n"), ":1: label_list: the label is in curly quotes");
  EXPECT_THAT(list_error("a.png,x,y\n"), testing::StartsWith(":1: label_list: the line has several commas"));
  EXPECT_EQ(list_error("a.png, AB\"\n"),
            ":1: label_list: the label holds a quote, but does not start with one");
  EXPECT_EQ(list_error("a.png, \"x\"\nb.png\tNO, 7\n"), ":2: label_list: the path holds a tab or a quote");
  EXPECT_EQ(list_error("a.png \"B,C\"\n"), ":1: label_list: the path holds a tab or a quote");
  EXPECT_THAT(list_error("a.png\t\"5\"\"\"\n"),
              testing::StartsWith(":1: label_list: the label looks quoted"));
  EXPECT_EQ(list_error("a.png\tx\t0.9\n"), ":1: label_list: the line has more than two columns");
  EXPECT_EQ(list_error("a.png\tx\n\ty\n"), ":2: label_list: the line has no image path");
  EXPECT_EQ(list_error("a.png\tx\nb.png\tcaf\xE9\n"), ":2: label_list: the text is not UTF-8");
  EXPECT_EQ(list_error(std::string("a\0.\0p\0\t\0x\0", 10)), ":1: label_list: the text is not UTF-8");
  EXPECT_EQ(list_error("filename,words\na.png,x\n"), ":1: label_list: 'filename' is not an image file");
}

TEST(LabelList, ReportsAListThatCannotBeRead) {
  const Folder folder;
  EXPECT_THAT(error_of(ms::label_list(folder / "gt.txt")),
              testing::EndsWith("gt.txt: No such file or directory"));
  EXPECT_THAT(error_of(ms::label_list(folder.path())), testing::EndsWith(": Is a directory"));
}

TEST(LabelList, ReadsTheRealLists) {
  const Folder data;
  if (!data.unpack("ocr/icdar2015-train.tar.gz") || !data.unpack("ocr/label-lists.tar.gz"))
    GTEST_SKIP() << "no real data";
  const auto icdar = collect(ms::label_list(data / "icdar2015/train/gt.txt"));
  ASSERT_EQ(icdar.size(), 4468);
  EXPECT_TRUE(std::filesystem::exists(icdar[0].input.path));
  EXPECT_EQ(std::ranges::count_if(icdar,
                                  [](const auto& word) { return word.label.find('"') != std::string::npos; }),
            6);
  EXPECT_EQ(collect(ms::label_list(data / "label-lists/paddleocr/chinese_labelval.txt")).size(), 6396);
  EXPECT_EQ(ms::LabelDictionary::load(data / "label-lists/dicts/paddle_label_dict.txt").size(), 78);
}

}  // namespace
