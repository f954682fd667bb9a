#include "millstream/readers.hpp"
#include "support/support.hpp"

namespace {

using testing::ElementsAre;

ms::SymbolCounter count(const std::vector<std::string>& labels) {
  ms::SymbolCounter counter;
  for (const std::string& label : labels) counter.add(label);
  return counter;
}

std::string parse_error(std::string_view text) {
  return error_of([&] { ms::LabelDictionary::parse(text, "d.txt"); });
}

TEST(LabelDictionary, OrdersByCountThenCodePoint) {
  const ms::LabelDictionary dictionary(count({"b a", "京é1", "be\u0301"}));
  EXPECT_EQ(dictionary.text(), "b\t2\né\t2\n \t1\n1\t1\na\t1\n京\t1\n<unk>\t0\n");
  EXPECT_THAT(dictionary.encode("京 e\u0301?"), ElementsAre(5, 2, 1, 6));
  EXPECT_EQ(dictionary.decode(dictionary.encode("a京?")), "a京\uFFFD");
  EXPECT_THAT(dictionary.missing(count({"a??", "!"})),
              ElementsAre(ms::SymbolCount{"?", 2}, ms::SymbolCount{"!", 1}));
}

TEST(LabelDictionary, KeepsSpacesAndTabsThroughAFile) {
  const Folder folder;
  const ms::LabelDictionary dictionary(count({"1 \t2"}));
  dictionary.save(folder / "d.txt");
  EXPECT_THAT(ms::LabelDictionary::load(folder / "d.txt").encode("\t 12"), ElementsAre(0, 1, 2, 3));
}

TEST(LabelDictionary, ReadsAFileAsEditorsSaveIt) {
  for (const char* text : {"\uFEFFé\t2\r\n \t1\r\n<unk>\t0\r\n", "é\t2\r \t1\r<unk>\t0",
                           "e\u0301\t2 \n \t1\t\n<unk>\t0\n\n \n"}) {
    EXPECT_THAT(ms::LabelDictionary::parse(text, "d.txt").encode("é ?"), ElementsAre(0, 1, 2)) << text;
  }
}

TEST(LabelDictionary, ExtendsWithoutMovingAnId) {
  const auto extended = ms::LabelDictionary(count({"aab"})).extended(count({"cccbb"}));
  EXPECT_EQ(extended.text(), "a\t2\nb\t2\n<unk>\t0\nc\t3\n");
  EXPECT_THAT(extended.encode("c?"), ElementsAre(3, 2));
}

TEST(LabelDictionary, NamesTheLineThatIsWrong) {
  EXPECT_EQ(parse_error("a\t1\nb\t1\na\t1\n"), "d.txt:3: 'a' is already on line 1");
  EXPECT_EQ(parse_error("a\t1\nb\n"), "d.txt:2: expected a symbol, a tab and a count");
  EXPECT_EQ(parse_error("ab\t1\n"), "d.txt:1: 'ab' is not one symbol");
  EXPECT_EQ(parse_error("a\t-1\n"), "d.txt:1: '-1' is not a count");
  EXPECT_EQ(parse_error("a\t1\n\nb\t1\n"),
            "d.txt:2: the line is blank, but each line's number is its symbol's id");
  EXPECT_EQ(parse_error("a\t1\n\xE9\t1\n"), "d.txt:2: the text is not UTF-8");
  EXPECT_EQ(parse_error("a\nword\n"), "d.txt:2: 'word' is not one symbol");
  EXPECT_EQ(parse_error("a\nb\nc\nd 7\n"), "d.txt:4: 'd 7' is not one symbol");
  EXPECT_EQ(parse_error("a\n\nb\n\nc\n"),
            "d.txt:2: the line is blank, but each line's number is its symbol's id");
  EXPECT_EQ(parse_error("<unk>\t0\tfold\n"),
            "d.txt:1: 'fold' is neither a count, nor graphemes or fold-case");
  EXPECT_EQ(parse_error("a  \n   \n"), "d.txt:2: the line holds only blanks, but more than one");
  EXPECT_EQ(parse_error("\n"), "d.txt: the dictionary is empty");
}

TEST(LabelDictionary, KeepsEveryLineOfAPlainFile) {
  // NFC turns U+F92C into U+90CE, and U+F979 into U+51C9.
  const std::string text = "\uF92C\n\u90CE\n\uF979\n \na\na\n<s>\n1\n";
  const auto dictionary = ms::LabelDictionary::parse(text, "d.txt");
  EXPECT_EQ(dictionary.text(ms::DictionaryFormat::plain), text);
  for (const auto& same : {dictionary, ms::LabelDictionary::parse(dictionary.text(), "counted")}) {
    EXPECT_THAT(same.encode("\uF92C\u90CE\u51C9 a1?"), ElementsAre(1, 1, 2, 3, 4, 7, 8));
    EXPECT_EQ(same.decode(std::vector{0, 5}),
              "\uF92C"
              "a");
  }
  EXPECT_EQ(dictionary.extended(count({"ab"})).text(ms::DictionaryFormat::plain), text + "<unk>\nb\n");
}

TEST(LabelDictionary, KeepsTheIdsOfAFewLinesThatAreNoSymbols) {
  for (const char* text : {"a\nb\n\nc\nfi\nd\n", "\nfi\na\nc\nb\nd\n"}) {
    const auto dictionary = ms::LabelDictionary::parse(text, "d.txt");
    EXPECT_EQ(dictionary.text(ms::DictionaryFormat::plain), text);
    const auto stored = ms::LabelDictionary::parse(dictionary.text(), "counted");
    EXPECT_EQ(stored.text(ms::DictionaryFormat::plain), text);
    EXPECT_THAT(stored.encode("cdfi"), ElementsAre(3, 5, 6, 6));
  }
}

TEST(LabelDictionary, AddsASpaceOnRequest) {
  const Folder folder;
  const std::string path = folder.write("d.txt", "a \r\nb\r\n\r\n");
  EXPECT_THAT(ms::LabelDictionary::load(path).encode("a ?"), ElementsAre(0, 2, 2));
  EXPECT_THAT(ms::LabelDictionary::load(path, {.space = true}).encode("a ?"), ElementsAre(0, 2, 3));
  EXPECT_THAT(ms::LabelDictionary::load(path).extended({}, {.space = true}).encode("a ?"),
              ElementsAre(0, 3, 2));
}

TEST(LabelDictionary, KeepsItsRulesInEitherFormat) {
  const ms::SymbolCounter counter = count({"q\u0301Q\u0301ß", "🇫🇷"});
  EXPECT_EQ(ms::LabelDictionary(counter).size(), 7);
  const ms::LabelDictionary dictionary(counter, {.rules = {.graphemes = true, .fold_case = true}});
  EXPECT_EQ(dictionary.text(), "q\u0301\t2\ns\t2\n🇫🇷\t1\n<unk>\t0\tgraphemes\tfold-case\n");
  for (const auto format : {ms::DictionaryFormat::counted, ms::DictionaryFormat::plain}) {
    const auto again = ms::LabelDictionary::parse(dictionary.text(format), "d.txt").extended(count({"X"}));
    EXPECT_THAT(again.encode("Q\u0301ß🇫🇷qx"), ElementsAre(0, 1, 1, 2, 3, 4));
    EXPECT_THAT(again.missing(count({"SQq"})), ElementsAre(ms::SymbolCount{"q", 2}));
  }
}

TEST(LabelDictionary, FoldsLabelsOntoALoadedFilesCapitals) {
  const auto dictionary =
      ms::LabelDictionary::parse("A\nB\nb\n", "d.txt").extended(count({"a"}), {.rules = {.fold_case = true}});
  EXPECT_EQ(dictionary.size(), 4);
  EXPECT_THAT(dictionary.encode("aABb"), ElementsAre(0, 0, 2, 2));
}

TEST(LabelDictionary, TakesAMinimumCountOrAFixedAlphabet) {
  const ms::SymbolCounter counter = count({"aaabbc"});
  EXPECT_EQ(ms::LabelDictionary(counter, {.min_count = 2}).text(), "a\t3\nb\t2\n<unk>\t0\n");
  EXPECT_EQ(ms::LabelDictionary(counter, {.alphabet = "zbz"}).text(), "z\t0\nb\t2\n<unk>\t0\n");
}

TEST(LabelDictionary, KeepsAFirstSymbolThatLooksLikeAByteOrderMark) {
  const ms::LabelDictionary dictionary(count({"\uFEFF"}));
  EXPECT_EQ(ms::LabelDictionary::parse(dictionary.text(), "d.txt").entries()[0].symbol, "\uFEFF");
}

TEST(LabelDictionary, RefusesANulOrAStrayByteAtAnyPlace) {
  for (std::size_t size = 1; size < 26; ++size) {
    for (std::size_t at = 0; at < size; ++at) {
      for (const char stray : {'\0', '\x80', '\xFF'}) {
        std::string label(size, '\x01');
        label[at] = stray;
        EXPECT_EQ(error_of([&] { count({label}); }), "the text is not UTF-8") << size << ' ' << at;
      }
    }
  }
}

TEST(EncodeLabel, MakesARaggedColumn) {
  const auto words = ms::items<ms::Example<float, std::string>>({{0.5, "ab"}, {1.5, "b"}});
  const ms::Batch batch =
      collect(words | ms::encode_label(ms::LabelDictionary::build(words)) | ms::batch(2)).at(0);
  EXPECT_THAT(to_vector(batch["label"].values<std::int32_t>()), ElementsAre(1, 0, 0));
  EXPECT_THAT(to_vector(batch["label"].offsets.values<std::int32_t>()), ElementsAre(0, 2, 3));
}

}  // namespace
