#include <array>
#include <sstream>

#include "millstream/readers.hpp"
#include "support/image_files.hpp"
#include "support/opencv.hpp"
#include "support/support.hpp"

namespace {

using testing::AnyOf;
using testing::HasSubstr;
using namespace std::string_literals;

std::string decoding_error(const std::string& bytes) {
  return error_of([&] { ms::decoded(bytes); });
}

std::vector<std::uint8_t> greys_of(const std::string& bytes) {
  return ms::decoded(bytes, {ms::Color::gray}).pixels;
}

std::string as_bytes(const ms::Image& image) { return {image.pixels.begin(), image.pixels.end()}; }

/// By OpenCV, from BGRA. A WebP is lossless.
std::string encoded_row(const std::string& extension, std::string pixels) {
  std::vector<std::uint8_t> bytes;
  cv::imencode(extension, cv::Mat(1, static_cast<int>(pixels.size() / 4), CV_8UC4, pixels.data()), bytes);
  return {bytes.begin(), bytes.end()};
}

TEST(ImageFormats, BmpTiffAndWebpMatchOpenCv) {
  for (const std::string& file :
       {picture(".bmp", 37, 11), picture(".bmp", 37, 11, CV_8UC1), picture(".tif", 37, 11),
        picture(".tif", 37, 11, CV_8UC1), picture(".tif", 37, 11, CV_16UC3), picture(".webp", 37, 11),
        picture(".webp", 37, 11, CV_8UC3, {cv::IMWRITE_WEBP_QUALITY, 60})}) {
    for (const auto color : {ms::Color::gray, ms::Color::rgb})
      EXPECT_EQ(largest_difference(ms::decoded(file, {color}).pixels, reference_image(file, color)), 0)
          << file.substr(0, 2);
  }
}

TEST(ImageFormats, ReadsUncompressedTilesOfAnySize) {
  const ms::Image image = noise_image(16, 16);
  EXPECT_EQ(ms::decoded(make_tiff(16, 16, as_bytes(image), {.tile = 16})), image);
}

TEST(ImageFormats, ReadsAPartialTileOfSixteenBits) {
  const ms::Image image = noise_image(16, 16, ms::Color::gray);
  std::string wide;
  for (const char level : as_bytes(image)) wide.append(2, level);
  std::vector<std::uint8_t> expected;
  for (std::ptrdiff_t y = 0; y < 3; ++y)
    std::copy_n(image.pixels.begin() + 16 * y, 5, std::back_inserter(expected));
  EXPECT_EQ(greys_of(make_tiff(
                5, 3, wide, {.samples = 1, .bits = 16, .photometric = PHOTOMETRIC_MINISBLACK, .tile = 16})),
            expected);
}

TEST(ImageFormats, ABandThatATiffMarksAsDataIsNotAlpha) {
  const std::vector<std::uint16_t> data{EXTRASAMPLE_UNSPECIFIED};
  EXPECT_EQ(as_bytes(ms::decoded(make_tiff(2, 1, "abc\1def\x80", {4, 8, PHOTOMETRIC_RGB, data}))), "abcdef");
  EXPECT_THAT(greys_of(make_tiff(2, 1, "\7\1\6\x80", {2, 8, PHOTOMETRIC_MINISBLACK, data})),
              testing::ElementsAre(7, 6));
}

TEST(ImageFormats, ReadsEveryKindOfNetpbm) {
  using testing::ElementsAre;
  for (const std::string& file :
       {picture(".ppm", 37, 11), picture(".pgm", 37, 11, CV_8UC1), picture(".pbm", 37, 11, CV_8UC1),
        picture(".ppm", 37, 11, CV_8UC3, {cv::IMWRITE_PXM_BINARY, 0})})
    EXPECT_EQ(largest_difference(ms::decoded(file).pixels, reference_image(file, ms::Color::rgb)), 0)
        << file[1];
  EXPECT_THAT(greys_of("P1\n# a comment\n3 1\n101"), ElementsAre(0, 255, 0));
  EXPECT_THAT(greys_of("P2 3 1 15\r\n0 5 15"), ElementsAre(0, 85, 255));
  EXPECT_THAT(greys_of("P5 2 1 1023\n\1\0\3\xFF"s), ElementsAre(64, 255));
  EXPECT_THAT(
      greys_of("P7\nWIDTH 2\nHEIGHT 1\nDEPTH 2\nMAXVAL 255\nTUPLTYPE GRAYSCALE_ALPHA\nENDHDR\n\7\xFF\7\0"s),
      ElementsAre(7, 255));
  EXPECT_THAT(decoding_error("P5 1 1 15\n\x10"), HasSubstr("the Netpbm file cannot be decoded: "));
  EXPECT_EQ(decoding_error("P2 3 1 15\n0 5 "), "the file ends inside its pixel data");
  EXPECT_EQ(decoding_error("P6 16000 16000 255\nabc"), "the file ends inside its pixel data");
}

TEST(ImageFormats, NetpbmErrorsStayWithTheirThreads) {
  const auto errors = ms::range(2000) | ms::map({.blocking = ms::Blocking::always}, [](std::int64_t n) {
                        return decoding_error(n % 2 == 0 ? "P2 1 1 9 9" : "P2 1 1 9 x") == "no error" ? 0 : 1;
                      });
  int number = 0;
  for (const int failed : errors.open()) EXPECT_EQ(failed, number++ % 2);
}

/// A frame of greys from 0 to 127. Each code has eight bits, since the table is cleared before it can grow.
std::string gif_frame(int left, int top, int width, int height, const std::string& greys,
                      bool interlaced = false) {
  std::string frame = "," + little_endian(left, 2) + little_endian(top, 2) + little_endian(width, 2) +
                      little_endian(height, 2) + (interlaced ? '\x40' : '\0') + '\7';
  for (const char grey : greys) frame += {'\2', '\x80', grey};
  return frame + "\1\x81\0"s;
}

std::string make_gif(int width, int height, const std::string& blocks) {
  std::string gif = "GIF89a" + little_endian(width, 2) + little_endian(height, 2) + "\x86\0\0"s;
  for (int grey = 0; grey < 128; ++grey) gif.append(3, static_cast<char>(grey));
  return gif + blocks + ';';
}

TEST(ImageFormats, ReadsTheFirstFrameOfAGif) {
  const auto greys = [](const std::string& gif) {
    return as_bytes(ms::decoded(gif, {.color = ms::Color::gray, .background = {{'.', '.', '.'}}}));
  };
  const std::string comment = "!\xFE\2hi\0"s;
  const std::string clear_b = "!\xF9\4\1\0\0b\0"s;
  EXPECT_EQ(greys(make_gif(2, 2, comment + gif_frame(0, 0, 2, 2, "abcd") + gif_frame(0, 0, 2, 2, "wxyz"))),
            "abcd");
  EXPECT_EQ(greys(make_gif(2, 2, clear_b + gif_frame(0, 0, 2, 2, "abcd"))), "a.cd");
  EXPECT_EQ(greys(make_gif(1, 9, gif_frame(0, 0, 1, 9, "084261357", true))), "012345678");
  EXPECT_EQ(greys(make_gif(3, 2, gif_frame(1, 1, 1, 1, "a"))), "....a.");
  EXPECT_EQ(greys(make_gif(0, 0, gif_frame(1, 0, 2, 1, "ab"))), ".ab");
  EXPECT_EQ(decoding_error(make_gif(1, 1, comment)), "the GIF has no frame");
  EXPECT_THAT(decoding_error(make_gif(20'000, 20'000, gif_frame(0, 0, 1, 1, "a"))),
              HasSubstr("over the limit"));
}

TEST(ImageFormats, ReadsEveryLayoutOfBmp) {
  const std::string palette = "\0\0\0\0\1\1\1\0\2\2\2\0\3\3\3\0"s;
  const std::string masks = little_endian(0xFF000000) + little_endian(0xFF0) + little_endian(0xFF0000);
  const std::string oldest = "BM\0\0\0\0\0\0\0\0\x20\0\0\0\14\0\0\0\3\0\1\0\1\0\1\0\5\5\5\7\7\7\xA0\0\0\0"s;
  using testing::ElementsAre;
  EXPECT_THAT(greys_of(oldest), ElementsAre(7, 5, 7));
  EXPECT_THAT(greys_of(make_bmp(2, 2, "\x01\0\0\0\x23\0\0\0"s, {4, 0, palette})), ElementsAre(2, 3, 0, 1));
  EXPECT_THAT(greys_of(make_bmp(2, -2, "\x10\0\0\0\xB0\0\0\0"s, {2, 0, palette})), ElementsAre(0, 1, 2, 3));
  // A run and packed pixels, the end of a row, a jump and a run.
  EXPECT_THAT(greys_of(make_bmp(5, 2, "\2\3\0\3\1\2\1\0\0\0\0\2\3\0\1\2\0\1"s, {8, 1, palette})),
              ElementsAre(0, 0, 0, 2, 0, 3, 3, 1, 2, 1));
  EXPECT_THAT(greys_of(make_bmp(6, 1, "\3\x12\0\3\x32\x10\0\1"s, {4, 2, palette})),
              ElementsAre(1, 2, 1, 3, 2, 1));
  EXPECT_THAT(ms::decoded(make_bmp(1, 1, "\x1F\x40\0\0"s, {16})).pixels, ElementsAre(132, 0, 255));
  EXPECT_THAT(ms::decoded(make_bmp(1, 1, little_endian(0x01030020), {32, 3, masks})).pixels,
              ElementsAre(1, 2, 3));
  EXPECT_THAT(ms::decoded(make_bmp(1, 1, "\3\2\1\0"s, {32})).pixels, ElementsAre(1, 2, 3));
  EXPECT_THAT(decoding_error(make_bmp(2, 1, "\x20\1\0\1"s, {8, 1, palette})),
              HasSubstr("a run passes the end of its row"));
}

/// Files of three pixels of one grey, which are opaque, 40% opaque and transparent.
std::vector<std::string> fading_files(char grey) {
  const auto row = [](char level, int colors, int size = 1, bool premultiplied = false) {
    std::string bytes;
    for (const int alpha : {255, 102, 0}) {
      const int value = premultiplied ? static_cast<std::uint8_t>(level) * alpha / 255 : level;
      bytes.append(static_cast<std::size_t>(colors) * size, static_cast<char>(value))
          .append(size, static_cast<char>(alpha));
    }
    return bytes;
  };
  const std::string rgba = row(grey, 3);
  const std::string masks =
      little_endian(0xFF) + little_endian(0xFF00) + little_endian(0xFF0000) + little_endian(0xFF000000);
  const std::vector<std::uint16_t> straight{EXTRASAMPLE_UNASSALPHA};
  const std::vector<std::uint16_t> multiplied{EXTRASAMPLE_ASSOCALPHA};
  return {make_png(3, 1, 6, "\0"s + rgba),
          make_png(3, 1, 4, "\0"s + row(grey, 1)),
          make_png(3, 1, 6, "\0"s + row(grey, 3, 2), "", 16),
          make_png(3, 1, 4, "\0"s + row(grey, 1, 2), "", 16),
          make_png(3, 1, 3, "\0\0\1\2"s,
                   png_chunk("PLTE"s + std::string(9, grey)) + png_chunk("tRNS\xFF\x66\0"s)),
          encoded_row(".webp", rgba),
          encoded_row(".bmp", rgba),
          make_bmp(3, 1, rgba, {32, 3, masks + std::string(68, '\0'), 124}),
          encoded_row(".tif", rgba),
          make_tiff(3, 1, rgba, {4, 8, PHOTOMETRIC_RGB, straight}),
          make_tiff(3, 1, row(grey, 3, 2), {4, 16, PHOTOMETRIC_RGB, straight}),
          make_tiff(3, 1, row(grey, 3, 1, true), {4, 8, PHOTOMETRIC_RGB, multiplied}),
          make_tiff(3, 1, row(grey, 1), {2, 8, PHOTOMETRIC_MINISBLACK, straight}),
          make_tiff(3, 1, row(grey, 1, 2), {2, 16, PHOTOMETRIC_MINISBLACK, straight}),
          make_tiff(3, 1, row(grey, 1, 1, true), {2, 8, PHOTOMETRIC_MINISBLACK, multiplied}),
          make_tiff(3, 1, row(static_cast<char>(~grey), 1), {2, 8, PHOTOMETRIC_MINISWHITE, straight}),
          make_tiff(3, 1, row(grey, 1), {2, 8, PHOTOMETRIC_PALETTE, straight})};
}

TEST(Transparency, DarkTextLandsOnWhiteAndLightTextOnBlack) {
  using Greys = std::vector<std::uint8_t>;
  for (const auto& [grey, expected] : {std::pair{0, Greys{0, 153, 255}},
                                       {100, {100, 193, 255}},
                                       {150, {150, 60, 0}},
                                       {255, {255, 102, 0}}}) {
    const auto files = fading_files(static_cast<char>(grey));
    for (std::size_t i = 0; i < files.size(); ++i) EXPECT_EQ(greys_of(files[i]), expected) << "file " << i;
  }
}

TEST(Transparency, ABackgroundCanBeNamed) {
  for (const std::string& file : fading_files(50))
    EXPECT_THAT(ms::decoded(file, {.background = {{0, 100, 200}}}).pixels,
                testing::ElementsAre(50, 50, 50, 20, 80, 140, 0, 100, 200));
}

TEST(Transparency, TheBackgroundReachesAFusedCropAndADiskCache) {
  const Folder folder;
  const auto files = ms::items<ms::File>({{folder.write("a.png", fading_files(0).front())}});
  for (const std::uint8_t level : {0, 100}) {
    const auto middle = files |
                        ms::decode_image({.color = ms::Color::gray, .background = {{level, level, level}}}) |
                        ms::center_crop({1, 1});
    EXPECT_THAT(collect(middle | ms::cache(folder / "cache")).at(0).pixels,
                testing::ElementsAre(level * 3 / 5));
  }
}

TEST(Transparency, HonoursAPngsColourKey) {
  using testing::ElementsAre;
  EXPECT_THAT(greys_of(make_png(2, 1, 0, "\0\1\0"s, png_chunk("tRNS\0\1"s))), ElementsAre(255, 0));
  EXPECT_THAT(greys_of(make_png(2, 1, 0, "\0\x80"s, png_chunk("tRNS\0\1"s), 1)), ElementsAre(255, 0));
  EXPECT_THAT(greys_of(make_png(2, 1, 2, "\0\1\2\3\0\0\0"s, png_chunk("tRNS\0\1\0\2\0\3"s))),
              ElementsAre(255, 0));
}

TEST(Transparency, DarkTextOnAFaintWhitePanelLandsOnWhite) {
  std::string row = "\0\0\xFF"s;
  for (int x = 0; x < 9; ++x) row += "\xFF\x50";
  EXPECT_EQ(greys_of(make_png(10, 1, 4, row)).back(), 255);
}

TEST(Transparency, AnOpaquePictureKeepsItsPixelsAndOneClearPixelIsNoticed) {
  const ms::Image image = noise_image(37, 1);
  std::string row(1, '\0');
  for (std::size_t i = 0; i < image.bytes(); i += 3) row += as_bytes(image).substr(i, 3) + '\xFF';
  EXPECT_EQ(ms::decoded(make_png(37, 2, 6, row + row)),
            ms::decoded(make_png(37, 2, 2, "\0"s + as_bytes(image) + '\0' + as_bytes(image))));
  for (std::size_t x = 0; x < 37; ++x) {
    const std::string png = make_png(37, 2, 6, row + std::string(row).replace(4 * x + 4, 1, 1, '\0'));
    EXPECT_EQ(ms::decoded(png, {.background = {{1, 2, 3}}}).pixels[3 * (37 + x)], 1);
  }
}

TEST(Transparency, ATiffsTileMayBeLargerThanItsPicture) {
  std::string tile(std::size_t{16} * 16 * 4, '\0');
  tile.replace(16 * 4 + 4, 4, "\0\x20\xFF\xFF"s);
  const TiffKind kind{.samples = 2,
                      .bits = 16,
                      .photometric = PHOTOMETRIC_MINISBLACK,
                      .extra = {EXTRASAMPLE_UNASSALPHA},
                      .compression = COMPRESSION_LZW,
                      .tile = 16,
                      .mode = "wb8"};
  EXPECT_THAT(greys_of(make_tiff(2, 2, tile, kind)), testing::ElementsAre(255, 255, 255, 32));
}

TEST(ImageOrientation, TurnsEveryFormatUpright) {
  // Of the stored rows 123 and 456, by the table in the EXIF standard.
  const std::array upright{"123456", "123456", "321654", "654321", "456123",
                           "142536", "415263", "635241", "362514", "123456"};
  const std::string webp = [] {
    std::string pixels = "123456";
    std::vector<std::uint8_t> bytes;
    cv::imencode(".webp", cv::Mat(2, 3, CV_8U, pixels.data()), bytes);
    return std::string(bytes.begin(), bytes.end());
  }();
  for (char number = 0; number <= 9; ++number) {
    const std::string exif = make_exif(number);
    std::vector files{make_png(3, 2, 0, "\0"s + "123" + '\0' + "456", png_chunk("eXIf"s + exif)),
                      extended_webp(webp, 3, 2, 8, "EXIF"s + little_endian(exif.size()) + exif)};
    if (number >= 1 && number <= 8)
      files.push_back(make_tiff(
          3, 2, "123456", {.samples = 1, .photometric = PHOTOMETRIC_MINISBLACK, .orientation = number}));
    for (const std::string& file : files) {
      const ms::Image image = ms::decoded(file, {ms::Color::gray});
      EXPECT_EQ(as_bytes(image), upright.at(number)) << file.substr(1, 3);
      EXPECT_EQ(image.width, number >= 5 && number <= 8 ? 2 : 3);
    }
  }
}

TEST(ImageOrientation, TurnsAJpegAsOpenCvDoes) {
  const std::string stored = make_jpeg(37, 26);
  for (char number = 0; number <= 9; ++number) {
    const std::string jpeg = with_exif(stored, make_exif(number, number % 2 == 0));
    for (const auto color : {ms::Color::gray, ms::Color::rgb})
      EXPECT_EQ(largest_difference(ms::decoded(jpeg, {color}).pixels, reference_image(jpeg, color)), 0);
    EXPECT_EQ(ms::decoded(with_app1(jpeg, "<x:xmpmeta/>")).width, number >= 5 && number <= 8 ? 26 : 37);
  }
}

TEST(ImageOrientation, ADamagedBlockIsIgnoredButACutFileIsNot) {
  const std::string stored = make_jpeg(37, 26);
  const std::string exif = make_exif(6);
  for (std::size_t size = 0; size < 31; ++size)
    EXPECT_EQ(ms::decoded(with_exif(stored, exif.substr(0, size))), ms::decoded(stored));
  for (std::size_t size = 2; size < 60; ++size)
    EXPECT_EQ(decoding_error(with_exif(stored, exif).substr(0, size)), "the file ends inside its header");
}

TEST(ImageFormats, RefusesOthersByName) {
  const std::string jpeg = make_jpeg(24, 24);
  const auto with_frame = [&jpeg](std::size_t place, char value) {
    return std::string(jpeg).replace(jpeg.find("\xFF\xC0") + place, 1, 1, value);
  };
  for (const auto& [file, name] : std::initializer_list<std::pair<std::string, const char*>>{
           {with_frame(4, 12), "12-bit JPEG files are not supported"},
           {with_frame(6, 0), "DNL marker are not supported"},
           {with_frame(1, '\xC3'), "lossless and hierarchical JPEG"},
           {make_tiff(1, 1, "abc", {.sample_format = SAMPLEFORMAT_INT}), "TIFF files of signed samples"},
           {"\0\0\0\30ftypheic\0\0\0\0"s, "HEIC"},
           {"\0\0\0\34ftypavif\0\0\0\0"s, "AVIF"},
           {"\0\0\0\14jP  \r\n\x87\n"s, "JPEG 2000"},
           {"%PDF-1.7", "PDF"},
           {"P7\nWIDTH 1\nHEIGHT 1\nDEPTH 4\nMAXVAL 255\nTUPLTYPE CMYK\nENDHDR\nabcd",
            "neither grey nor RGB"},
           {extended_webp(picture(".webp", 4, 4), 4, 4, 2), "animated WebP"},
           {picture(".tif", 4, 4, CV_32FC1), "32-bit samples"},
           {make_bmp(1, 1, jpeg, {0, 4}), "BMP files that hold a JPEG"}}) {
    EXPECT_THAT(decoding_error(file), HasSubstr(name));
  }
}

TEST(ImageFormats, AListIsNotTakenForAnImage) {
  const Folder folder;
  for (const char* text :
       {"", "BM", "BMW_0001.jpg\tBMW 320\n", "II.png\tII\n", "P6.png\tP6\n", "P1 2.png\ta\n"})
    EXPECT_FALSE(ms::detail::starts_like_an_image({folder.write("a", text)})) << text;
  for (const char* extension : {".bmp", ".tif", ".webp", ".ppm"})
    EXPECT_TRUE(ms::detail::starts_like_an_image({folder.write("a", picture(extension, 4, 4))}));
}

TEST(ImageFormats, RefusesTooManyPixelsFromTheHeader) {
  EXPECT_THAT(decoding_error(make_bmp(20'000, -20'000, "")), HasSubstr("20000x20000 is over the limit"));
  EXPECT_THAT(decoding_error(make_tiff(20'000, 20'000, "abc")), HasSubstr("20000x20000 is over the limit"));
  // A WebP's sides end at 16,384, so that only a false header can pass the limit.
  EXPECT_THAT(decoding_error(extended_webp(picture(".webp", 4, 4), 20'000, 20'000, 0)),
              HasSubstr("its header is damaged"));
  EXPECT_EQ(decoding_error(make_bmp(16'000, 16'000, "abc")), "the file ends inside its pixel data");
}

TEST(ImageFormats, DamageIsAnErrorAndNothingIsPrinted) {
  const std::string pixels = as_bytes(ms::resized(noise_image(4, 3), {16, 9}));
  const auto tiff = [&pixels](int compression) {
    return make_tiff(16, 9, pixels, {.compression = compression});
  };
  const std::string gif = make_gif(3, 2, gif_frame(0, 0, 3, 2, "abcdef"));
  const std::vector files{
      picture(".bmp", 16, 9),
      make_bmp(4, 2, "\4\0\0\0\0\4\0\0\0\0"s, {8, 1, "abcd"}),
      picture(".webp", 16, 9),
      picture(".webp", 16, 9, CV_8UC4, {cv::IMWRITE_WEBP_QUALITY, 60}),
      tiff(COMPRESSION_NONE),
      tiff(COMPRESSION_LZW),
      tiff(COMPRESSION_ADOBE_DEFLATE),
      tiff(COMPRESSION_JPEG),
      make_tiff(64, 9, pixels.substr(0, 72), {1, 1, PHOTOMETRIC_MINISWHITE, {}, COMPRESSION_CCITTFAX4}),
      picture(".ppm", 16, 9),
      picture(".pbm", 16, 9, CV_8UC1),
      gif.substr(0, gif.size() - 1)};  // What follows the first frame is not read.
  // OpenCV has silenced libtiff for the whole process.
  const TIFFErrorHandler print = [](const char*, const char* format, va_list) { std::fputs(format, stderr); };
  const auto handlers = std::pair(TIFFSetErrorHandler(print), TIFFSetWarningHandler(print));
  testing::internal::CaptureStderr();
  ms::Random random({1});
  for (const std::string& whole : files) {
    EXPECT_EQ(decoding_error(whole), "no error");
    for (std::size_t size = 18; size < whole.size(); ++size)
      EXPECT_THAT(decoding_error(whole.substr(0, size)), HasSubstr("the file ends inside its")) << size;
    // Whether or not a changed byte can be noticed, nothing but an Error may come of it.
    for (int trial = 0; trial < 100; ++trial)
      decoding_error(
          std::string(whole).replace(random.below(whole.size()), 1, 1, static_cast<char>(random.below(256))));
  }
  for (const std::string& compressed : {files[5], files[6], files[8]})
    EXPECT_THAT(decoding_error(std::string(compressed).replace(20, 12, 12, '\1')),
                HasSubstr("the TIFF cannot be decoded: "));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  TIFFSetErrorHandler(handlers.first);
  TIFFSetWarningHandler(handlers.second);
}

/// PngSuite's references are arrays of RGBA values, which have 16 bits where the file has.
ms::Image suite_reference(std::string json, int width, int height, int most, ms::Rgb background) {
  std::ranges::replace_if(json, [](char symbol) { return symbol < '0' || symbol > '9'; }, ' ');
  std::istringstream values(json);
  ms::Image image{width, height, ms::Color::rgb};
  for (std::array<double, 4> rgba{}; values >> rgba[0] >> rgba[1] >> rgba[2] >> rgba[3];) {
    const double alpha = rgba[3] / most;
    for (int channel = 0; channel < 3; ++channel)
      image.pixels.push_back(cvRound(alpha * rgba[channel] * 255 / most + (1 - alpha) * background[channel]));
  }
  return image;
}

TEST(ImageFormats, RealOddFilesMatchTheirReferences) {
  const Folder data;
  if (!data.unpack("images-odd/images-odd.tar.gz")) GTEST_SKIP() << "no real data";
  const auto contents = [&data](const std::string& name) { return data.read("images-odd/"s + name); };
  constexpr ms::Rgb background{10, 130, 250};
  std::istringstream table(contents("expected.tsv"));
  std::string name;
  std::string reference;
  std::string listed;
  std::getline(table, name);
  int decoded = 0;
  int refused = 0;
  for (int width = 0, height = 0; table >> name >> width >> height >> reference >> listed;) {
    SCOPED_TRACE(name);
    const std::string file = contents(name);
    if (name.find("x12_") != std::string::npos || name.ends_with("_dnl.jpg")) {
      EXPECT_THAT(decoding_error(file), AnyOf(HasSubstr("12-bit JPEG"), HasSubstr("DNL marker")));
      ++refused;
      continue;
    }
    ++decoded;
    const ms::Image image = ms::decoded(file, {.background = background});
    if (name.starts_with("exif/")) {
      // Each shows its own number, so they differ a little.
      EXPECT_LT(ImageDifference(image, ms::decoded(contents("exif/Portrait_1.jpg"))).mean, 6);
      if (width > height) std::swap(width, height);
    }
    EXPECT_EQ(std::pair(image.width, image.height), std::pair(width, height));
    EXPECT_EQ(greys_of(file).size(), width * height);
    if (reference.ends_with(".json")) {
      const int most = file[24] == 16 ? 65535 : 255;
      EXPECT_LE(ImageDifference(image, suite_reference(contents(reference), width, height, most, background))
                    .largest,
                2);
    } else if (reference != "-") {
      const cv::Mat pixels = reference_over(contents(reference), background);
      const ms::Image expected{pixels.cols, pixels.rows, ms::Color::rgb, {pixels.datastart, pixels.dataend}};
      EXPECT_LE(ImageDifference(image, expected).mean, (listed == "-" ? 0 : std::stod(listed)) + 1);
    } else if (name.starts_with("ycck/") || name.starts_with("jpegsuite/") || name.ends_with(".tiff")) {
      EXPECT_LE(largest_difference(image.pixels, reference_image(file, ms::Color::rgb)), 2);
    }
  }
  EXPECT_EQ(decoded + refused, 333);
  EXPECT_EQ(refused, 21);
}

}  // namespace
