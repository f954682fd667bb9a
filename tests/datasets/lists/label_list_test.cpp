#include "millstream/datasets.hpp"
#include "millstream/datasets/detail/label_doubts.hpp"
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

std::string list_error(std::string_view text, const ms::LabelListOptions& options = {}) {
  const std::string error = error_of([&] { entries_of(text, options); });
  return error == "no error" ? error : error.substr(error.find("gt.txt") + 6);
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
           "a.png OPEN\nsub/b, c.jpg  NO, 7\n /d.png say \"é\" \n",
           "filename,words\na.png,OPEN\nsub/b, c.jpg,NO, 7\nfilename,words\n/d.png,say \"é\"\n",
           "sep=;\nSigns;\n;\nFile Name;Label\na.png;OPEN\nsub/b, c.jpg;NO, 7\n/d.png;\"say \"\"é\"\"\"\n",
           (",text,score,img_path\n0,OPEN,1,a.png\n1,\"NO, 7\",,\"sub/b, c.jpg\"\n2,\"say "
            "\"\"é\"\"\",1,/d.png\n"),
           "label\tDatei\nOPEN\ta.png\n\"NO, 7\"\tsub/b, c.jpg\n\"say \"\"é\"\"\"\t/d.png\n",
           "a.png,OPEN,,\n\"sub/b, c.jpg\",\"NO, 7\",,\n/d.png,\"say \"\"é\"\"\",,\n",
       }) {
    EXPECT_EQ(entries_of(text), expected) << text;
  }
}

TEST(LabelList, ReadsJsonHoweverItIsLaidOut) {
  const Entries expected{{"a.png", "\"é\" ]}"}, {"b/c.png", "7"}};
  const std::string a = R"({"filename": "a.png", "text": "\"\u00e9\" ]}"})";
  const std::string b = R"({"instances": [{"text": 7}], "img_path": "b\\c.png", "width": 3})";
  const std::string lines = a + "\r\n\r\n" + b;
  const std::string array = std::string("[").append(a).append(",\n").append(b).append("]");
  for (const std::string& text :
       {lines, array,
        std::string(R"({"metainfo": {"data_list": [{}]}, "data_list" : )").append(array).append("}")}) {
    EXPECT_EQ(entries_of(text), expected) << text;
    EXPECT_EQ(entries_of(std::string("\uFEFF\n").append(text)), expected) << text;
  }
  EXPECT_EQ(entries_of("[a].png\tx\n"), (Entries{{"[a].png", "x"}}));
}

TEST(LabelList, NamesTheRecordThatIsWrong) {
  for (const auto& [second, cause] : {
           std::pair{R"({"file": "b.png"}])", "the record has no label"},
           {R"({"text": "x"}])", "the record has no image path"},
           {R"({"file": "b.png", "text": 1.50}])", "the label is not a string"},
           {R"({"file": "b.png", "text": "a\nb"}])", "the label holds a line break"},
           {R"({"file": "b.png", "text": "a", "label": 3}])", "both 'label' and 'text' could be the label"},
           {R"({"file": "b.png", "instances": [{}, {}]}])", "the image has several instances"},
           {R"({"file": b.png}])", "the record is not a valid JSON object"},
           {R"("b.png"])", "expected a record in braces"},
           {R"({"file": "b.png", "text": "x"})", "the JSON ends before its brackets are closed"},
       }) {
    EXPECT_THAT(list_error(std::string("[{\"file\": \"a.png\", \"text\": \"x\"},\r\n") + second),
                testing::StartsWith(std::string(":2: label_list: ") + cause));
  }
}

TEST(LabelList, ReadsOnPastTheStartThatDecidesItsForm) {
  std::string csv = "words,filename\n";
  std::string json = "[";
  for (int i = 0; i < 8000; ++i) {
    csv.append("word,").append(std::to_string(i)).append(".png\n");
    json.append(R"({"text":"word","path":")").append(std::to_string(i)).append(".png\"},");
  }
  json.back() = ']';
  const Entries entries = entries_of(csv);
  ASSERT_EQ(entries.size(), 8000);
  EXPECT_EQ(entries.back(), (Entries::value_type{"7999.png", "word"}));
  EXPECT_EQ(entries_of(json), entries);
}

TEST(LabelList, TellsMjsynthFromLabelsThatAreNumbers) {
  const Entries words{{"./1/2_Lube_45484.jpg", "Lube"}, {"3_SLINK_7.jpg", "SLINK"}};
  EXPECT_EQ(entries_of("./1/2_Lube_45484.jpg 45484\n3_SLINK_7.jpg 7\n"), words);
  EXPECT_EQ(entries_of("./1/2_Lube_45484.jpg,45484\n3_SLINK_7.jpg,7\n"), words);
  EXPECT_EQ(entries_of("./1/2_Lube_45484.jpg Lube\n3_SLINK_7.jpg SLINK\n"), words);
  EXPECT_EQ(entries_of("./1/2_Lube_45484.jpg\n3_SLINK_7.jpg\n", {.format = ms::ListFormat::mjsynth}), words);
  EXPECT_EQ(entries_of("meter_12.jpg 12\n"), (Entries{{"meter_12.jpg", "12"}}));

  const char* meters = "1_meter_12.jpg 12\n2_meter_34.jpg 34\n";
  EXPECT_THAT(list_error(meters), testing::HasSubstr("the number after each may be its label"));
  EXPECT_THAT(list_error("1_0af3_12.jpg 12\n2_77be_34.jpg 34\n"), testing::HasSubstr("may be its label"));
  EXPECT_EQ(entries_of(meters, {.format = ms::ListFormat::space}).at(1).second, "34");
  EXPECT_THAT(list_error("1_a_1.jpg 1\n2_b_2.jpg 2\n3_c_3.jpg 4\n"), testing::StartsWith(":3: "));
  EXPECT_THAT(list_error("a.jpg x\nb.jpg y\n3_c_3.jpg 3\n"),
              testing::HasSubstr(":3: label_list: the line is in MJ"));
}

TEST(LabelList, RefusesQuotesThatCouldBeReadInTwoWays) {
  for (const auto& [text, keeping] : {
           std::pair{"a.png\tx\nb.png\t\"NO, 7\"\n", ms::ListFormat::tab},
           {"a.png\t\"x\"\nb.png\t\"y\"\n", ms::ListFormat::tab},
           {"file\ttext\na.png\tx\nb.png\t\"y\"\n", ms::ListFormat::tab},
           {"c.png\t\na.png\t\"x\"\n", ms::ListFormat::tab},
           {"c.png\t12\na.png\t\"x\"\nb.png\t\"y\"\n", ms::ListFormat::tab},
           {"filename,words\nc.png,x\nb.png,\"SALE\"\n", ms::ListFormat::easyocr},
           {"a.png x\nb.png \"y z\"\n", ms::ListFormat::space},
           {"filename,words\na.png,5\" disk\nc.png,x\nb.png,\"y\"\n", ms::ListFormat::easyocr},
       }) {
    EXPECT_THAT(list_error(text),
                testing::EndsWith("the quotes may belong to the label, or only enclose it"));
    EXPECT_EQ(entries_of(text, {.format = keeping}).back().second,
              std::string("\"")
                  .append(entries_of(text, {.format = ms::ListFormat::csv}).back().second)
                  .append("\""));
  }
}

TEST(LabelList, TakesBackslashesAsEscapesOnlyInTheIcdarForm) {
  EXPECT_EQ(entries_of(R"(a.png, "x,\\y")").at(0).second, R"(x,\y)");
  EXPECT_EQ(entries_of(R"(a.png,"x,\\y\")").at(0).second, R"(x,\\y\)");
  EXPECT_THAT(list_error(R"(a.png, "x"\")"), testing::EndsWith("text after the label's closing quote"));
}

TEST(LabelList, RefusesATableThatItWouldHaveToGuessAt) {
  for (const auto& [text, message] : {
           std::pair{"Datei,Wort\na.png,x\n", ":1: label_list: 'Datei' is not an image file"},
           {"filename,score\na.png,1\n", ":1: label_list: the header names no column of labels"},
           {"file,text,label\na.png,x,1\n", ":1: label_list: both 'text' and 'label' could be"},
           {"file,text\na.png,x,1\nb.png,y,2\n", ":2: label_list: the line has more than one ','"},
           {"file,text,,\na.png,x,,\nb.png,NO, 7,\n", ":3: label_list: the line has more than one ','"},
           {"file,text,note\na.png,x,\nb.png,NO, 7,\n", ":3: label_list: the row has 4 cells"},
           {"file,text\na.png,x\nTotal,1\n", ":3: label_list: 'Total' is not an image file"},
           {"a.png,1.23457E+11\n", ":1: label_list: the label is 1.23457E+11"},
           {"a.png,\" \"\"x\"\"\"\nb.png,\" \"\"y\"\"\"\n", ":1: label_list: most labels have extra quotes"},
           {"a.png, 'x'\nb.png, 'y'\n", ":1: label_list: most labels have extra quotes"},
           {"a.png -> x\nb.png -> y\n", ":1: label_list: most labels have extra quotes"},
           {"// note\n[{\"file\": \"a.png\"}]", ":1: label_list: the record is not a valid JSON"},
           {"file,text\na.png,#NAME?\n", ":2: label_list: the label is #NAME?"},
           {"a.png\t[{\"transcription\": \"x\"}]\n", ":1: label_list: the label is a list of text boxes"},
       }) {
    EXPECT_THAT(list_error(text), testing::StartsWith(message));
  }
}

TEST(LabelList, MindsNoStrayQuoteInAColumnThatItIgnores) {
  EXPECT_EQ(entries_of("note,file,text\n\"No, 7\" it says,a.png,x\n5\" disk,b.png,y\n"),
            (Entries{{"a.png", "x"}, {"b.png", "y"}}));
  EXPECT_EQ(entries_of("note  file  text\n\"a  b\"   a.png  x\n"), (Entries{{"a.png", "x"}}));
}

TEST(LabelList, StartsPathsFromTheImageRoot) {
  EXPECT_EQ(entries_of("a.png\tx\n/b.png\ty\n", {.image_root = "/data"}),
            (Entries{{"/data/a.png", "x"}, {"/b.png", "y"}}));
}

TEST(LabelList, ReadsTheEncodingThatItIsTold) {
  EXPECT_EQ(entries_of("a.png\tcaf\xE9\n", {.encoding = "cp1252"}), (Entries{{"a.png", "café"}}));
  EXPECT_EQ(entries_of(std::string("\xFF\xFEx\0.\0p\0n\0g\0\t\0\xAC\x4E", 16), {.encoding = "utf-16"}),
            (Entries{{"x.png", "京"}}));
  // Two-byte characters lie across the ends of the blocks that are read.
  std::string text;
  for (int i = 0; i < 9000; ++i) text += "a.png\t\xBE\xA9\xBE\xA9\n";
  EXPECT_EQ(entries_of(text, {.encoding = "gbk"}), Entries(9000, {"a.png", "京京"}));
  EXPECT_EQ(list_error(text + "b.png\t\xBE", {.encoding = "gbk"}), ":9001: label_list: the text is not gbk");
  EXPECT_EQ(list_error("a.png\tx\r\nb.png\t\x81\r\n", {.encoding = "cp1252"}),
            ":2: label_list: the text is not cp1252");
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
  EXPECT_EQ(list_error("\"a.png,x\n"), ":1: label_list: the path's quote is never closed");
  EXPECT_EQ(list_error("\"a\".png,x\n"), ":1: label_list: there is text after the path's closing quote");
  EXPECT_EQ(list_error("a.png, “x”\n"), ":1: label_list: the label is in curly quotes");
  EXPECT_THAT(list_error("a.png,x,y\n"),
              testing::StartsWith(":1: label_list: the line has more than one ','"));
  EXPECT_EQ(list_error("a.png, \"x\"\nb.png, AB\"\n"),
            ":2: label_list: the label holds a quote, but does not start with one");
  EXPECT_EQ(list_error("a.png, \"x\"\nb.png\tNO, 7\n"), ":2: label_list: the path holds a tab or a quote");
  EXPECT_EQ(list_error("a.png, \"x\"\nb.png \"B,C\"\n"), ":2: label_list: the path holds a tab or a quote");
  EXPECT_THAT(list_error("a.png\t\"5\"\"\"\n"), testing::StartsWith(":1: label_list: the quotes may belong"));
  EXPECT_EQ(list_error("a.png\tx\t0.9\n"), ":1: label_list: the line has more than two columns");
  EXPECT_EQ(list_error("a.png\tx\n\ty\n"), ":2: label_list: the line has no image path");
  EXPECT_EQ(list_error("a.png\tx\nb.png\tcaf\xE9\n"), ":2: label_list: the text is not UTF-8");
  EXPECT_EQ(list_error(std::string("a\0.\0p\0\t\0x\0", 10)), ":1: label_list: the text is not UTF-8");
}

TEST(LabelList, ReportsAListThatCannotBeRead) {
  const Folder folder;
  EXPECT_THAT(error_of(ms::label_list(folder / "gt.txt")),
              testing::EndsWith("gt.txt: No such file or directory"));
  EXPECT_THAT(error_of(ms::label_list(folder.path())), testing::EndsWith(": there is no data.mdb here"));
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

  for (const auto& [list, root, count, first] : {
           std::tuple{"paddleocr/ic15_rec_gt_train.txt", "icdar2015", 4468, "GenaxisTheatre"},
           {"mjsynth/annotation.txt", "label-lists/mjsynth", 3, "Paintbrushes"},
           {"easyocr/labels.csv", "label-lists/easyocr", 20, "Tel"},
           {"mmocr/old_label.jsonl", "label-lists/mmocr/imgs", 10, "GRAND"},
           {"mmocr/labels.json", "label-lists/mmocr/imgs", 10, "GRAND"},
       }) {
    const auto words = collect(ms::label_list(data / "label-lists/" + list, {.image_root = data / root}));
    ASSERT_EQ(words.size(), count) << list;
    EXPECT_EQ(words[0].label, first);
    EXPECT_TRUE(std::ranges::all_of(
        words, [](const auto& word) { return std::filesystem::exists(word.input.path); }));
  }
}

TEST(LabelList, ReadsAndWritesTheRealDictionaries) {
  const Folder data;
  if (!data.unpack("ocr/label-lists.tar.gz")) GTEST_SKIP() << "no real data";
  for (const auto& [name, lines] : {std::pair{"ppocr_keys_v1", 6623},
                                    {"en_dict", 95},
                                    {"ic15_dict", 36},
                                    {"arabic_dict", 161},
                                    {"mmocr_english_digits_symbols_space", 91}}) {
    const std::string path = std::string("label-lists/dicts/") + name + ".txt";
    const auto dictionary = ms::LabelDictionary::load(data / path);
    EXPECT_EQ(dictionary.unknown_id(), lines);
    std::string text = data.read(path);
    if (!text.ends_with('\n')) text += '\n';
    EXPECT_EQ(ms::LabelDictionary::parse(dictionary.text(), name).text(ms::DictionaryFormat::plain), text);
  }
  EXPECT_EQ(ms::LabelDictionary::load(data / "label-lists/dicts/paddle_label_dict.txt").size(), 78);
}

TEST(LabelList, ReadsAnObjectFromNamesToLabels) {
  const Entries expected{{"a.png", "\"x\", }"}, {"b/c.JPG", "7"}};
  for (const char* text : {R"({"a.png":"\"x\", }","d.png":null,"b\\c.JPG":7})",
                           "\uFEFF{\r\n  \"a.png\": \"\\\"x\\\", }\",\r\n  \"b/c.JPG\" : \"7\"\r\n}\r\n"})
    EXPECT_EQ(entries_of(text), expected) << text;
  for (const auto& [second, cause] :
       {std::pair{R"("b.png": {"polygons": [1, 2]}})", "the label is not a string"},
        {R"("b.png" "x"})", "the entry is not valid JSON"},
        {R"("b.png": "x")", "the JSON ends before its brackets are closed"}})
    EXPECT_EQ(list_error(std::string("{\"a.png\": \"x\",\n") + second),
              std::string(":2: label_list: ") + cause);
}

TEST(LabelList, NamesTheFormsThatItDoesNotRead) {
  for (const auto& [text, message] : {
           std::pair{"a.png,\" \"\"x\"\"\",\nb.png,\" \"\"y\"\"\",\n", "most labels have extra quotes"},
           {"[\"a.png\", \"b.png\"]\tx\n", "the path is a list of images"},
           {"0,a.png,x\n1,b.png,y\n", "the first column is an index"},
           {"0\ta.png\tx\n1\tb.png\ty\n", "the first column is an index"},
       }) {
    EXPECT_THAT(list_error(text), testing::StartsWith(std::string(":1: label_list: ") + message));
  }
  const Folder folder;
  EXPECT_THAT(
      collect(ms::label_list(folder.write("gt.txt", "12 a.png x\n"), {.format = ms::ListFormat::space})),
      testing::SizeIs(1));
  folder.write("12 a.png", "");
  EXPECT_EQ(collect(ms::label_list(folder / "gt.txt")).at(0).label, "x");
}

TEST(LabelPatterns, AreWhatNearlyAllLabelsShareAndImagesDoNotShow) {
  const auto suspect = [](const std::vector<std::string>& labels) {
    ms::detail::LabelPatterns patterns;
    for (const std::string& label : labels) patterns.add(label);
    return patterns.suspect().value_or("none");
  };
  using testing::HasSubstr;
  EXPECT_THAT(suspect({"b'é'", "b'è'", "b'no 7'"}), HasSubstr("start with b' and end in ' "));
  EXPECT_THAT(suspect({"\\t A", "\\t B", "\\t C"}), HasSubstr("start with \\t "));
  EXPECT_THAT(suspect({"10.0", "22.0", "7.0"}), HasSubstr("end in .0 "));
  EXPECT_THAT(suspect({"a.jpg", "b.jpg", "c.jpg"}), HasSubstr("end in .jpg "));
  EXPECT_THAT(suspect({"8 6 7", "12 0 19", "4"}), HasSubstr("are rows of numbers"));
  EXPECT_THAT(suspect({"M I L L", "n o 7", "I"}), HasSubstr("a separator between their symbols"));
  for (const std::vector<std::string>& sound : {std::vector<std::string>{"京A-123", "京A-456", "京A-789"},
                                                {"$1.00", "$2.00", "$30.00"},
                                                {"12", "7", "305"},
                                                {"a", "b", "c"},
                                                {"4111 0012 7", "5500 0400 1", "3400 1 2"},
                                                {"(a)", "(b)", "c"},
                                                {"(a)", "(a)", "(a)"}})
    EXPECT_EQ(suspect(sound), "none") << sound.front();

  // The whole of a long list counts, and a few exceptions do not.
  std::vector<std::string> labels(20'000);
  for (std::size_t n = 0; n < labels.size(); ++n) labels[n] = std::to_string(n) + (n < 1500 ? "" : ";");
  EXPECT_THAT(suspect(labels), HasSubstr("end in ; "));
  for (std::size_t n = 0; n < labels.size(); ++n) labels[n] = std::to_string(n) + (n < 1500 ? ";" : "");
  EXPECT_EQ(suspect(labels), "none");
}

}  // namespace
