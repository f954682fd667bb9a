#include <cmath>
#include <numeric>

#include "millstream/readers.hpp"
#include "support/support.hpp"

namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

std::string npy_with(const std::string& dictionary, const std::string& values, char version = 1) {
  const std::string length{static_cast<char>(dictionary.size()), 0, 0, 0};
  return "\x93NUMPY"s + version + '\0' + length.substr(0, version == 1 ? 2 : 4) + dictionary + values;
}

std::string npy_of(const std::string& descr, const std::string& shape, const std::string& values) {
  return npy_with("{'descr': " + descr + ", 'fortran_order': False, 'shape': " + shape + ", }  \n", values);
}

ms::Tensor load_bytes(const std::string& file) { return ms::load_npy(Folder().write("a.npy", file)); }

template <class E>
std::vector<E> load_values(const std::string& descr, int count, const std::string& values) {
  return to_vector(load_bytes(npy_of(descr, "(" + std::to_string(count) + ",)", values)).values<E>());
}

TEST(LoadNpy, WidensWithoutLossInEitherByteOrder) {
  EXPECT_THAT(load_values<std::uint8_t>("'|b1'", 2, "\0\1"s), ElementsAre(0, 1));
  EXPECT_THAT(load_values<std::int32_t>("'|i1'", 2, "\x80\x7F"), ElementsAre(-128, 127));
  EXPECT_THAT(load_values<std::int32_t>("'<i2'", 1, "\xFE\xFF"), ElementsAre(-2));
  EXPECT_THAT(load_values<std::int32_t>("'>u2'", 2, "\xFF\xFE\0\1"s), ElementsAre(65534, 1));
  EXPECT_THAT(load_values<std::int64_t>("'<u4'", 1, "\xFF\xFF\xFF\xFF"), ElementsAre(4294967295));
  EXPECT_THAT(load_values<double>("'>f8'", 1, "\xBF\xF8\0\0\0\0\0\0"s), ElementsAre(-1.5));
  EXPECT_THAT(load_values<float>("'>f2'", 5, "\xBE\0\x7B\xFF\0\1\xFC\0\x7E\0"s),
              ElementsAre(-1.5, 65504, 0x1p-24, -INFINITY, testing::IsNan()));
}

TEST(LoadNpy, CanKeepEachTypeAndSaveItAgain) {
  const Folder folder;
  const std::string bytes = "\1\0\1\1\0\0\1\0"s;
  for (const auto& [descr, name] : {std::pair{"'|b1'", "bool"},
                                    {"'|u1'", "uint8"},
                                    {"'|i1'", "int8"},
                                    {"'<u2'", "uint16"},
                                    {"'<i2'", "int16"},
                                    {"'<u4'", "uint32"},
                                    {"'<i4'", "int32"},
                                    {"'<i8'", "int64"},
                                    {"'<f2'", "float16"},
                                    {"'<f4'", "float32"},
                                    {"'<f8'", "float64"}}) {
    const std::string shape = "(1, " + std::to_string(8 / (descr[3] - '0')) + ")";
    const std::string path = folder.write("a.npy", npy_of(descr, shape, bytes));
    const ms::Tensor tensor = ms::load_npy(path, {.widen = false});
    EXPECT_EQ(to_string(tensor.dtype()), name);
    EXPECT_EQ(collect(ms::npy_rows(path, {.widen = false}) | ms::batch(1)).at(0)["value"].dtype(),
              tensor.dtype());
    ms::save_npy(path, tensor);
    EXPECT_THAT(folder.read("a.npy"),
                testing::AllOf(HasSubstr(descr), HasSubstr(shape), testing::EndsWith(bytes)));
  }
  const auto kept = [&](const std::string& file) {
    return ms::load_npy(folder.write("b.npy", file), {.widen = false});
  };
  const ms::Tensor flags = kept(npy_of("'|b1'", "(2,)", "\0\7"s));
  EXPECT_EQ(std::string_view(static_cast<const char*>(flags.data()), 2), "\0\1"s);
  EXPECT_THAT(to_vector(kept(npy_of("'>u2'", "(1,)", "\1\2")).values<std::uint16_t>()), ElementsAre(258));
  EXPECT_THROW(ms::save_npy(folder / "c.npy", ms::Tensor::from<ms::BFloat16>({}, {0})),
               std::invalid_argument);
}

TEST(LoadNpy, ReadsEveryVersionAndSpelling) {
  for (const char version : {'\1', '\2', '\3'}) {
    const std::string dictionary = R"({"shape":( 1L,2L ),"fortran_order":True,"descr":"u1"})";
    EXPECT_EQ(load_bytes(npy_with(dictionary, "ab", version)).shape(), ms::Shape({1, 2}));
  }
  EXPECT_EQ(load_bytes(npy_of("'|u1'", "()", "a")).shape(), ms::Shape());
  EXPECT_EQ(load_bytes(npy_of("'<f2'", "(0, 3)", "")).shape(), ms::Shape({0, 3}));
}

TEST(LoadNpy, SaysWhatIsWrong) {
  const auto error = [](const std::string& file) { return error_of([&] { load_bytes(file); }); };
  EXPECT_THAT(error("1,2,3"), HasSubstr("a.npy: not a .npy file"));
  EXPECT_THAT(error("PK\3\4"), HasSubstr(".npz archive"));
  EXPECT_THAT(error(npy_with("{}", "", 4)), HasSubstr("version 4"));
  EXPECT_THAT(error("\x93NUMPY\2\0\xFF\xFF\xFF\xFF"s), HasSubstr("over the limit of 64 KiB"));
  EXPECT_THAT(error(npy_of("'<u8'", "(0,)", "")), HasSubstr("arrays of uint64 are not supported"));
  EXPECT_THAT(error(npy_of("'|O'", "(0,)", "")), HasSubstr("Python objects"));
  EXPECT_THAT(error(npy_of("[('a', '<f4')]", "(0,)", "")), HasSubstr("records"));
  EXPECT_THAT(error(npy_of("'<f16'", "(0,)", "")), HasSubstr("'<f16'"));
  for (const char* shape : {"(-1,)", "(1 1)", "(99999999999999999999,)", "(4294967296, 4294967296, 0)"})
    EXPECT_THAT(error(npy_of("'|u1'", shape, "")), HasSubstr("the .npy header is damaged")) << shape;
  EXPECT_THAT(error(npy_of("'<i4'", "(1000000000000,)", "abc")),
              HasSubstr("an array of [1000000000000] takes 4000000000000 bytes, but 3 follow the header"));
  EXPECT_THAT(error(npy_of("'|u1'", "(1,)", "ab")), HasSubstr("but 2 follow"));

  const std::string whole = npy_of("'|u1'", "(2,)", "ab");
  for (std::size_t size = 0; size < whole.size(); ++size)
    EXPECT_THAT(error(whole.substr(0, size)), HasSubstr("a.npy: "));
}

TEST(NpyRows, GivesSlicesThatBatchAndShuffle) {
  const Folder folder;
  ms::save_npy(folder / "a.npy", ms::Tensor::from<float>({1, 2, 3, 4, 5, 6}, {3, 1, 2}));
  const auto rows = ms::npy_rows(folder / "a.npy");
  const ms::Batch batch = collect(rows | ms::batch(3)).at(0);
  EXPECT_EQ(batch["value"].shape(), ms::Shape({3, 1, 2}));
  EXPECT_THAT(to_vector(batch["value"].values<float>()), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_EQ(ms::to_string(batch.origins()[2]), folder / "a.npy:3");

  const ms::Batch shuffled = collect(rows | ms::shuffle() | ms::batch(3)).at(0);
  for (std::size_t row = 0; row < 3; ++row)
    EXPECT_EQ(shuffled["value"].row<float>(row)[1], 2 * shuffled.origins()[row].line);
  EXPECT_THAT(error_of([&] { ms::npy_rows(folder.write("b.npy", npy_of("'|u1'", "()", "a"))); }),
              HasSubstr("no rows"));
}

TEST(NpyRows, InBlocksGiveTheBatchesOfSingleRows) {
  const Folder folder;
  ms::Random random({5});
  std::string values(std::size_t{3000} * 240, 0);
  for (char& value : values) value = static_cast<char>(random.bits());
  const auto rows = ms::npy_rows(folder.write("a.npy", npy_of("'>i2'", "(3000, 3, 40)", values)));
  const auto digests = [](const ms::Reader<ms::Batch>& batches, const ms::OpenOptions& options) {
    return collect(batches | ms::map([](const ms::Batch& batch) { return digest(batch); }), options);
  };
  // With the smaller memory limit, a shuffle reads its rows singly.
  for (const ms::OpenOptions& options :
       {ms::OpenOptions{.seed = 1}, {.memory = 8'000'000, .share = {1, 3}}}) {
    for (const std::size_t size : {std::size_t{1}, std::size_t{100}, SIZE_MAX}) {
      const auto batches = rows | ms::shuffle(size) | ms::batch(70);
      EXPECT_EQ(digests(batches, options),
                digests(rows | ms::shuffle(size) | ms::prefetch() | ms::batch(70), options));
    }
  }
}

TEST(NpyRows, ReadsOnlyTheRowsAskedForAndNoticesAChange) {
  const Folder folder;
  const std::string path = folder.write("a.npy", npy_of("'<i4'", "(1000000000, 4)", ""));
  std::filesystem::resize_file(path, std::filesystem::file_size(path) + 16'000'000'000);  // A sparse file.
  const auto last = ms::npy_rows(path) | ms::skip(999'999'999);
  EXPECT_THAT(to_vector(collect(last).at(0).values<std::int32_t>()), ElementsAre(0, 0, 0, 0));
  const auto last_batch = ms::npy_rows(path) | ms::batch(10) | ms::skip(99'999'999);
  EXPECT_EQ(collect(last_batch).at(0).origins()[9].line, 1'000'000'000);
  std::filesystem::resize_file(path, 1000);
  EXPECT_THAT(error_of(last_batch), HasSubstr("the file changed while it was being read"));
  EXPECT_THAT(error_of(last), HasSubstr("a.npy: npy_rows: the file changed while it was being read"));
}

TEST(LoadNpy, ReadsFortranOrderWholeAndByRows) {
  std::string values;  // Each is its place in C's order.
  for (int i = 0; i < 24; ++i) values += {'\0', static_cast<char>(i % 2 * 12 + i / 2 % 3 * 4 + i / 6)};
  const Folder folder;
  const std::string path =
      folder.write("a.npy", npy_with("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3, 4)}", values));
  std::vector<std::int32_t> expected(24);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(to_vector(ms::load_npy(path).values<std::int32_t>()), expected);
  const ms::Tensor second = collect(ms::npy_rows(path)).at(1);
  EXPECT_EQ(second.shape(), ms::Shape({3, 4}));
  EXPECT_EQ(to_vector(second.values<std::int32_t>()), std::vector(expected.begin() + 12, expected.end()));
}

}  // namespace
