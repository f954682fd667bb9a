#include <zlib.h>

#include "millstream/readers.hpp"
#include "support/opencv.hpp"
#include "support/support.hpp"

namespace {

using testing::HasSubstr;

void expect_like_opencv(const std::string& bytes) {
  for (const auto color : {ms::Color::gray, ms::Color::rgb}) {
    const ms::Image image = ms::decoded(bytes, {color});
    const cv::Mat reference = reference_image(bytes, color);
    EXPECT_EQ(image.width, reference.cols);
    EXPECT_LE(largest_difference(image.pixels, reference), 1);
  }
}

std::string big_endian(std::size_t value) {
  return {static_cast<char>(value >> 24U), static_cast<char>(value >> 16U), static_cast<char>(value >> 8U),
          static_cast<char>(value)};
}

std::string chunk(const std::string& body) {
  return big_endian(body.size() - 4) + body +
         big_endian(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

/// An 8-bit PNG of the given filtered rows, split over two IDAT chunks.
std::string make_png(std::size_t width, std::size_t height, char color_type, const std::string& rows) {
  uLongf size = compressBound(rows.size());
  std::string stream(size, '\0');
  compress(reinterpret_cast<Bytef*>(stream.data()), &size, reinterpret_cast<const Bytef*>(rows.data()),
           rows.size());
  stream.resize(size);
  return "\x89PNG\r\n\x1A\n" +
         chunk("IHDR" + big_endian(width) + big_endian(height) + std::string{8, color_type, 0, 0, 0}) +
         chunk("IDAT" + stream.substr(0, 3)) + chunk("IDAT" + stream.substr(3)) + chunk("IEND");
}

TEST(DecodeImage, UndoesEveryPngFilterForEveryPixelSize) {
  ms::Random random({1});
  for (const auto& [type, channels] : {std::pair<char, int>{0, 1}, {4, 2}, {2, 3}, {6, 4}}) {
    for (int width = 1; width <= 35; width += 2) {
      // Any bytes are valid filtered data. Small ones bring the ties that Paeth's rule must break.
      std::string rows;
      for (int y = 0; y < 20; ++y) {
        rows += static_cast<char>(random.below(5));
        for (int x = 0; x < width * channels; ++x)
          rows += static_cast<char>(random.below(width % 4 == 1 ? 256 : 3));
      }
      const std::string png = make_png(width, 20, type, rows);
      EXPECT_EQ(largest_difference(ms::decoded(png).pixels, reference_image(png, ms::Color::rgb)), 0);
      expect_like_opencv(png);
    }
  }
}

TEST(DecodeImage, MatchesOpenCvOffTheFastPath) {
  expect_like_opencv(picture(".png", 37, 11, CV_16UC3));
  expect_like_opencv(picture(".png", 37, 11, CV_16UC1));
  expect_like_opencv(picture(".png", 37, 11, CV_8UC1, {cv::IMWRITE_PNG_BILEVEL, 1}));
}

TEST(DecodeImage, MatchesOpenCvOnJpeg) {
  expect_like_opencv(picture(".jpg", 61, 23));
  expect_like_opencv(picture(".jpg", 1, 1));
  expect_like_opencv(picture(".jpg", 61, 23, CV_8UC1));
  expect_like_opencv(picture(".jpg", 61, 23, CV_8UC3, {cv::IMWRITE_JPEG_PROGRESSIVE, 1}));
}

TEST(DecodeImage, MatchesOpenCvOnPngSuite) {
  const Folder data;
  if (!data.unpack("images-odd/images-odd.tar.gz")) GTEST_SKIP() << "no real data";
  const auto files = collect(ms::list_files(data / "images-odd/pngsuite", {{".png"}}));
  EXPECT_EQ(files.size(), 108);
  for (const ms::File& file : files) {
    SCOPED_TRACE(file.path);
    expect_like_opencv(data.read(file.path));
  }
}

TEST(DecodeImage, GoesByContentNotName) {
  const Folder folder;
  EXPECT_EQ(ms::load_image({folder.write("a.jpg", picture(".png", 5, 4))}).width, 5);
  EXPECT_EQ(ms::load_image({folder.write("a.png", picture(".jpg", 6, 4))}).width, 6);
}

TEST(DecodeImage, RefusesAFileCutAnywhereBeforeItsLastPixel) {
  for (const std::string& whole : {picture(".png", 20, 9), picture(".jpg", 20, 9),
                                   picture(".jpg", 20, 9, CV_8UC3, {cv::IMWRITE_JPEG_PROGRESSIVE, 1})}) {
    const ms::Image expected = ms::decoded(whole);
    for (std::size_t size = 4; size < whole.size(); ++size) {
      const std::string error = error_of([&] { EXPECT_EQ(ms::decoded(whole.substr(0, size)), expected); });
      if (size + 20 < whole.size()) {
        EXPECT_THAT(error, HasSubstr("the file ends inside its")) << size;
      }
    }
  }
}

TEST(DecodeImage, SaysWhatIsWrong) {
  const auto error = [](const std::string& bytes) { return error_of([&] { ms::decoded(bytes); }); };
  EXPECT_EQ(error(""), "the file is empty");
  EXPECT_EQ(error("<html>"), "the file is neither a JPEG nor a PNG");
  EXPECT_THAT(error(make_png(1, 1, 0, "\x07\x01")),
              HasSubstr("the PNG cannot be decoded: invalid scanline filter"));
  EXPECT_THAT(error(make_png(2, 2, 0, std::string(3, '\0'))), HasSubstr("the PNG cannot be decoded"));
  EXPECT_THAT(error(make_png(100'000, 100'000, 0, "")), HasSubstr("100000x100000 is over the limit"));

  std::string flipped = picture(".png", 20, 9);
  flipped[flipped.size() / 2] ^= 1;
  EXPECT_THAT(error(flipped), HasSubstr("the PNG cannot be decoded"));
  const std::string jpeg = picture(".jpg", 200, 90);
  EXPECT_THAT(error(jpeg.substr(0, jpeg.size() / 2) + "\xFF\xD9"),
              HasSubstr("premature end of data segment"));
}

TEST(DecodeImage, RefusesATinyPngThatClaimsAHugePictureBeforeItAllocates) {
  EXPECT_EQ(error_of([] { ms::decoded(make_png(1, 134'348'801, 0, std::string(2, '\0'))); }),
            "the file ends inside its pixel data");
  // One that compresses as well as any can.
  EXPECT_EQ(ms::decoded(make_png(1999, 2000, 0, std::string(4'000'000, '\0')), {ms::Color::gray}).width,
            1999);
}

TEST(DecodeImage, TheFastPathTakesNoPngThatTheSlowOneRefuses) {
  const std::string png = make_png(1, 1, 0, std::string(2, '\0'));
  const auto with_chunk = [&png](std::size_t place, const char* type) {
    return error_of([&] { ms::decoded(std::string(png).insert(place, chunk(type))); });
  };
  const std::size_t pixels = png.find("IDAT") - 4;
  EXPECT_EQ(with_chunk(pixels, "abCd"), "no error");
  EXPECT_THAT(with_chunk(pixels, "ABCD"), HasSubstr("unknown critical chunk"));
  EXPECT_THAT(with_chunk(png.rfind("IDAT") - 4, "abCd"), HasSubstr("the PNG cannot be decoded"));
}

TEST(Image, SurvivesPngAndResizesLikeOpenCv) {
  const Folder folder;
  const std::string png = picture(".png", 50, 20);
  const ms::Image image = ms::decoded(png);
  ms::save_png(folder / "a.png", image);
  EXPECT_EQ(ms::load_image({folder / "a.png"}), image);

  for (const auto& [ours, theirs] : {std::pair{ms::Interpolation::linear, cv::INTER_LINEAR},
                                     {ms::Interpolation::cubic, cv::INTER_CUBIC},
                                     {ms::Interpolation::area, cv::INTER_AREA}}) {
    cv::Mat expected;
    cv::resize(reference_image(png, ms::Color::rgb), expected, {17, 9}, 0, 0, theirs);
    const auto resized = collect(ms::items<ms::Image>({image}) | ms::resize({17, 9, ours}));
    EXPECT_EQ(largest_difference(resized.at(0).pixels, expected), 0);
  }
  EXPECT_THROW(ms::resize({.width = 5}), std::invalid_argument);
  EXPECT_THROW(ms::resized({.width = 9, .height = 9}, {3, 3}), std::invalid_argument);
}

TEST(DecodeImage, RefusesAJpegWithDataLeftOverButNotOneWithAPaddedHeader) {
  const std::string jpeg = picture(".jpg", 60, 30);
  const auto padded_at = [&jpeg](std::size_t place) { return std::string(jpeg).insert(place, 40, 'x'); };
  EXPECT_THAT(error_of([&] { ms::decoded(padded_at(jpeg.size() - 2)); }), HasSubstr("extraneous bytes"));
  EXPECT_EQ(ms::decoded(padded_at(jpeg.find("\xFF\xDB"))), ms::decoded(jpeg));
}

}  // namespace
