#include "millstream/readers.hpp"
#include "support/image_files.hpp"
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
      const cv::Mat expected = reference_over(png, {10, 130, 250});
      const ms::Image image = ms::decoded(png, {.background = {{10, 130, 250}}});
      EXPECT_LE(largest_difference(image.pixels, expected), channels % 2 == 0 ? 1 : 0);
      EXPECT_EQ(ms::decoded(png, {.color = ms::Color::gray, .background = {{10, 130, 250}}}),
                ms::converted(image, ms::Color::gray));
      // On black, nothing is rounded twice.
      EXPECT_EQ(
          largest_difference(ms::decoded(png, {.background = ms::Rgb{}}).pixels, reference_over(png, {})), 0);
    }
  }
}

TEST(DecodeImage, GivesOpenCvsGreyAtEveryWidth) {
  for (int width = 1; width <= 50; ++width) {
    const std::string png = picture(".png", width, 60);
    EXPECT_EQ(
        largest_difference(ms::decoded(png, {ms::Color::gray}).pixels, reference_image(png, ms::Color::gray)),
        0)
        << width;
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

TEST(DecodeImage, ReadsCmykAndYcckJpeg) {
  const ms::Image expected = ms::resized(noise_image(5, 3), {60, 36});
  for (const J_COLOR_SPACE inks : {JCS_CMYK, JCS_YCCK}) {
    const std::string jpeg = make_jpeg(60, 36, {.across = 1, .down = 1, .inks = inks, .quality = 100});
    for (const auto color : {ms::Color::gray, ms::Color::rgb})
      EXPECT_LT(ImageDifference(ms::decoded(jpeg, {color}), ms::converted(expected, color)).mean, 2) << inks;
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
  EXPECT_EQ(error("<html>"), "the file is not a JPEG, PNG, BMP, TIFF, WebP, GIF or Netpbm image");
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

TEST(DecodeImage, RefusesATinyJpegThatClaimsAHugePictureBeforeItAllocates) {
  std::string jpeg = make_jpeg(24, 24);
  jpeg.replace(jpeg.find("\xFF\xC0") + 5, 4, big_endian(0x4000'4000));
  EXPECT_EQ(error_of([&] { ms::decoded(jpeg); }), "the file ends inside its pixel data");
  // One that compresses as well as any can.
  std::vector<std::uint8_t> black;
  cv::imencode(".jpg", cv::Mat::zeros(2000, 2000, CV_8U), black, {cv::IMWRITE_JPEG_PROGRESSIVE, 1});
  const std::string flat(black.begin(), black.end());
  const std::size_t second_scan = flat.find("\xFF\xDA", flat.find("\xFF\xDA") + 1);
  EXPECT_EQ(ms::decoded(flat.substr(0, second_scan) + "\xFF\xD9", {ms::Color::gray}).width, 2000);
}

TEST(DecodeImage, RefusesAJpegOfEndlessScans) {
  const auto with_scans = [](int count) {
    std::string jpeg = make_jpeg(24, 24, {1, 1, ms::Color::gray, true});
    const std::size_t start = jpeg.find("\xFF\xDA");
    std::string scan = jpeg.substr(start, jpeg.find("\xFF\xC4", start) - start);
    scan[9] = 0;  // A scan that leaves no bits for later may come again.
    jpeg.resize(start);
    for (int i = 0; i < count; ++i) jpeg += scan;
    return error_of([&] { ms::decoded(jpeg + "\xFF\xD9"); });
  };
  EXPECT_EQ(with_scans(500), "no error");
  EXPECT_EQ(with_scans(501), "the JPEG has more than 500 scans");
}

TEST(DecodeImage, NoFlippedBitChangesThePixelsOfAPng) {
  for (const std::string& png : {picture(".png", 20, 9), picture(".png", 20, 9, CV_16UC1)}) {
    const ms::Image expected = ms::decoded(png);
    for (std::size_t bit = 0; bit < 8 * png.size(); bit += 3) {
      std::string damaged = png;
      damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1U << bit % 8));
      error_of([&] { EXPECT_TRUE(ms::decoded(damaged) == expected) << bit; });
    }
  }
}

TEST(DecodeImage, ReadsAPngWhateverItsMetadataHolds) {
  using namespace std::string_literals;
  const std::string rows = "\0\x12\x34"s;
  std::string many;
  for (int i = 0; i < 1100; ++i) many += png_chunk("tEXtkey\0value"s);
  for (const std::string& chunks :
       {png_chunk("zTXtkey\0\0junk"s), png_chunk("iCCPname\0\0junk"s), png_chunk("tIME1"), png_chunk("eXIf"),
        png_chunk("gAMA\0\0\0\0"s), png_chunk("tEXt"), many})
    EXPECT_EQ(error_of([&] { ms::decoded(make_png(1, 1, 0, rows, chunks, 16)); }), "no error")
        << chunks.substr(4, 4);
}

TEST(DecodeImage, TheFastPathTakesNoPngThatTheSlowOneRefuses) {
  const std::string png = make_png(1, 1, 0, std::string(2, '\0'));
  const auto with_chunk = [&png](std::size_t place, const char* type) {
    return error_of([&] { ms::decoded(std::string(png).insert(place, png_chunk(type))); });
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
    const auto resized =
        collect(ms::items<ms::Image>({image}) |
                ms::resize({.width = 17, .height = 9, .interpolation = ours, .antialias = false}));
    EXPECT_EQ(largest_difference(resized.at(0).pixels, expected), 0);
  }
  EXPECT_THROW(ms::resize({.width = 5}), std::invalid_argument);
  EXPECT_THROW(ms::resized({.width = 9, .height = 9}, {3, 3}), std::invalid_argument);
}

TEST(DecodeImage, ReadsAJpegWithAPaddedHeaderButNotOneWithDataBeforeARestart) {
  const std::string jpeg = make_jpeg(60, 36, {.restart_interval = 2});
  const auto padded_at = [&jpeg](std::size_t place) { return std::string(jpeg).insert(place, 40, 'x'); };
  EXPECT_THAT(error_of([&] { ms::decoded(padded_at(jpeg.rfind("\xFF\xD1"))); }),
              HasSubstr("extraneous bytes"));
  EXPECT_EQ(ms::decoded(padded_at(jpeg.find("\xFF\xDB"))), ms::decoded(jpeg));
}

/// The top left corner, for which the rows below need not be decoded.
ms::Image jpeg_corner(const std::string& jpeg) {
  const auto top = [](ms::detail::Extent) { return ms::detail::Plan{{0, 0, 4, 4}, {0, 0, 4, 4}, {4, 4}}; };
  return ms::detail::decode_file({"a.jpg", jpeg}, {}, top).image;
}

TEST(DecodeImage, ReadsAJpegWhateverFollowsItsLastPixel) {
  for (const JpegKind kind :
       {JpegKind{}, {.progressive = true}, {.restart_interval = 2}, {.inks = JCS_CMYK}}) {
    const std::string whole = make_jpeg(48, 120, kind);
    const std::string zeros(300, '\0');
    for (const std::string& end :
         std::vector<std::string>{"", "\xFF", zeros, "junk", "\xFF\x02", zeros + "\xFF\xD9",
                                  std::string(40, 'x') + "\xFF\xD9", whole}) {
      const std::string jpeg = whole.substr(0, whole.size() - 2) + end;
      EXPECT_EQ(ms::decoded(jpeg), ms::decoded(whole)) << end.size();
      EXPECT_EQ(jpeg_corner(jpeg), jpeg_corner(whole)) << end.size();
    }
  }
}

TEST(DecodeImage, RefusesAJpegWhoseMissingPixelsAreZeros) {
  for (const JpegKind kind : {JpegKind{}, {.progressive = true}, {.arithmetic = true}}) {
    const std::string whole = make_jpeg(24, 60, kind);
    // Within the last blocks, one zero can complete the code of another picture that is whole.
    for (std::size_t size = whole.find("\xFF\xDA") + 20; size + 10 < whole.size(); ++size) {
      const std::string jpeg = whole.substr(0, size).append(4000, '\0');
      ASSERT_THROW(ms::decoded(jpeg), ms::Error) << size;
      ASSERT_THROW(jpeg_corner(jpeg), ms::Error) << size;
    }
  }
}

}  // namespace
