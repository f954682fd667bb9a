#include "millstream/readers.hpp"
#include "support/image_files.hpp"
#include "support/images.hpp"
#include "support/support.hpp"

namespace {

using testing::HasSubstr;

std::vector<ms::FileBytes> jpegs_of_every_kind(int width, int height) {
  std::vector<ms::FileBytes> files;
  for (JpegKind kind : std::initializer_list<JpegKind>{{1, 1},
                                                       {2, 1},
                                                       {1, 2},
                                                       {2, 2},
                                                       {4, 1},
                                                       {4, 2},
                                                       {2, 4},
                                                       {3, 1},
                                                       {1, 1, ms::Color::gray},
                                                       {2, 2, ms::Color::gray}}) {
    for (int coding = 0; coding < 5; ++coding) {
      kind.progressive = coding % 2 == 1;
      kind.arithmetic = coding / 2 == 1;
      kind.restart_interval = coding == 4 ? 3 : 0;
      files.emplace_back("a.jpg", make_jpeg(width, height, kind));
    }
  }
  return files;
}

/// For each file in each colour, how the stage's result differs from that after an exact decode.
template <class Stage>
std::vector<ImageDifference> against_exact(const std::vector<ms::FileBytes>& files, const Stage& stage,
                                           std::uint64_t pass = 0) {
  std::vector<ImageDifference> differences;
  for (const auto color : {ms::Color::gray, ms::Color::rgb}) {
    const auto fast = collect(ms::items(files) | ms::decode_image({color}) | stage, {.pass = pass});
    const auto exact = collect(ms::items(files) | ms::decode_image({color, true}) | stage, {.pass = pass});
    for (std::size_t i = 0; i < files.size(); ++i) differences.emplace_back(fast.at(i), exact.at(i));
  }
  return differences;
}

auto all_within(double mean, int largest) {
  return testing::Each(testing::FieldsAre(testing::Le(mean), testing::Le(largest)));
}

TEST(PartialDecode, ARegionHasExactlyThePixelsOfTheWhole) {
  const auto files = jpegs_of_every_kind(101, 75);
  for (const ms::CenterCropOptions crop :
       {ms::CenterCropOptions{1, 1}, {37, 43}, {101, 11}, {5, 75}, {120, 90}})
    EXPECT_THAT(against_exact(files, ms::center_crop(crop)), all_within(0, 0));
  const auto crop = ms::random_resized_crop({.width = 40, .height = 40, .min_area = 0.0001, .max_area = 0.5});
  for (std::uint64_t pass = 0; pass < 6; ++pass)
    EXPECT_THAT(against_exact(files, crop, pass), all_within(0, 0));
}

TEST(PartialDecode, ScalingBandByBandGivesThePixelsOfScalingTheWhole) {
  using enum ms::Interpolation;
  const std::vector<ms::FileBytes> files{{"a.jpg", make_jpeg(101, 75)},
                                         {"b.jpg", make_jpeg(13, 130, {1, 1})}};
  for (const ms::Interpolation filter : {linear, cubic, area, nearest}) {
    for (const bool antialias : {false, true}) {
      // Neither side of an image shrinks fourfold together with the other, so the decoder reduces none.
      for (ms::ResizeOptions options : {ms::ResizeOptions{60, 1}, {3, 70}, {45, 41}, {150, 260}}) {
        options.interpolation = filter;
        options.antialias = antialias;
        EXPECT_THAT(against_exact(files, ms::resize(options)), all_within(0, 0));
      }
      const auto fitted = ms::resize({.width = 90,
                                      .height = 90,
                                      .interpolation = filter,
                                      .fit = ms::Fit::center,
                                      .fill = 9,
                                      .antialias = antialias});
      EXPECT_THAT(against_exact(files, fitted), all_within(0, 0));
    }
  }
}

TEST(PartialDecode, AJpegThatIsResizedIsNeverHeldWhole) {
  const auto file = ms::items<ms::FileBytes>({{"a.jpg", make_jpeg(160, 160)}});
  auto run = (file | ms::decode_image({ms::Color::gray}) | ms::resize({64, 64})).open();
  for (const ms::Image& image : run) EXPECT_EQ(image.bytes(), 64 * 64);
  EXPECT_LT(run.profile().stages.at(1).bytes, 2 * 64 * 64);
}

TEST(PartialDecode, ARegionOfAProgressiveFileThatLacksScansIsExactToo) {
  const std::string jpeg = make_jpeg(171, 139, {.progressive = true});
  std::vector<ms::FileBytes> files;
  for (std::size_t scan = jpeg.find("\xFF\xDA");
       (scan = jpeg.find("\xFF\xDA", scan + 1)) != std::string::npos;)
    files.emplace_back("a.jpg", jpeg.substr(0, scan) + "\xFF\xD9");
  ASSERT_EQ(files.size(), 9);
  const auto crop = ms::random_resized_crop({.width = 40, .height = 40, .max_area = 0.5});
  for (std::uint64_t pass = 0; pass < 3; ++pass)
    EXPECT_THAT(against_exact(files, crop, pass), all_within(0, 0));
}

TEST(PartialDecode, TheProfileShowsTheDecodeAndTheCropApart) {
  const auto file = ms::items<ms::FileBytes>({{"a.jpg", make_jpeg(160, 160)}});
  auto run = (file | ms::decode_image({ms::Color::gray}) | ms::center_crop({16, 8})).open();
  for (const ms::Image& image : run) EXPECT_EQ(image.bytes(), 16 * 8);
  const auto stages = run.profile().stages;
  ASSERT_EQ(stages.size(), 3);
  EXPECT_EQ(stages[1].name, "decode_image");
  EXPECT_EQ(stages[2].name, "center_crop");
  EXPECT_EQ(stages[1].bytes, 16 * 8);
}

TEST(PartialDecode, AReductionStaysWithinTheTolerance) {
  const auto files = jpegs_of_every_kind(171, 139);
  EXPECT_THAT(against_exact(files, ms::resize({35, 35})), all_within(0, 0));  // Less than fourfold.
  EXPECT_THAT(against_exact(files, ms::resize({.width = 35, .height = 35, .antialias = false})),
              all_within(0, 0));
  for (const int side : {32, 16, 8}) {
    const auto smooth = against_exact(files, ms::resize({.width = side, .height = side, .antialias = true}));
    EXPECT_THAT(smooth, all_within(4, 16));
    EXPECT_GT(smooth.back().mean, 0);
    EXPECT_THAT(against_exact(files, ms::resize({.width = side,
                                                 .height = side,
                                                 .interpolation = ms::Interpolation::area,
                                                 .antialias = false})),
                all_within(4, 16));
    EXPECT_THAT(
        against_exact(files, ms::random_resized_crop({.width = side, .height = side, .antialias = true})),
        all_within(4, 16));
  }
}

TEST(PartialDecode, WorksInEveryOrientationAndWithInks) {
  std::vector<ms::FileBytes> files;
  for (char orientation = 1; orientation <= 8; ++orientation) {
    for (const JpegKind kind :
         {JpegKind{}, {2, 1}, {.across = 1, .down = 1, .inks = JCS_CMYK}, {.inks = JCS_YCCK}})
      files.emplace_back("a.jpg", with_exif(make_jpeg(171, 139, kind), make_exif(orientation)));
  }
  EXPECT_THAT(against_exact(files, ms::center_crop({36, 150})), all_within(0, 0));
  EXPECT_THAT(against_exact(files, ms::resize({.shorter_side = 50})), all_within(0, 0));
  for (std::uint64_t pass = 0; pass < 3; ++pass) {
    EXPECT_THAT(against_exact(files,
                              ms::random_resized_crop(
                                  {.width = 40, .height = 40, .max_area = 0.5, .antialias = pass % 2 == 0}),
                              pass),
                all_within(0, 0));
    EXPECT_THAT(
        against_exact(files, ms::random_resized_crop({.width = 12, .height = 9, .antialias = true}), pass),
        all_within(4, 16));
  }
}

TEST(PartialDecode, WithNoAntialiasingTheToleranceGrowsByTheExactModesAliasing) {
  const auto file = ms::items<ms::FileBytes>({{"a.jpg", make_jpeg(333, 275)}});
  for (const auto filter : {ms::Interpolation::linear, ms::Interpolation::cubic}) {
    for (const int side : {64, 32, 16}) {
      const auto result = [&](bool exact, bool antialias) {
        const auto resize =
            ms::resize({.width = side, .height = side, .interpolation = filter, .antialias = antialias});
        return collect(file | ms::decode_image({.exact = exact}) | resize).at(0);
      };
      const ms::Image exact = result(true, false);
      const double aliasing = ImageDifference(exact, result(true, true)).mean;
      EXPECT_LE(ImageDifference(result(false, false), exact).mean, aliasing + 4);
    }
  }
}

TEST(PartialDecode, RealPhotosStayWithinTheTolerance) {
  const Folder data;
  if (!data.unpack("photos/imagenet-80.tar.gz")) GTEST_SKIP() << "no real data";
  const auto files = collect(ms::list_files(data / "imagenet-80", {{".JPEG"}}) | ms::read_file());
  ASSERT_EQ(files.size(), 80);
  EXPECT_THAT(against_exact(files, ms::center_crop({224, 224})), all_within(0, 0));
  EXPECT_THAT(against_exact(files, ms::random_resized_crop({.width = 64, .height = 64, .antialias = true})),
              all_within(4, 60));
}

TEST(PartialDecode, ExactIsDecodingAndThenTransforming) {
  const std::string jpeg = make_jpeg(333, 275);
  const auto file = ms::items<ms::FileBytes>({{"a.jpg", jpeg}});
  const ms::Image expected = ms::resized(ms::decoded(jpeg), {20, 20});
  EXPECT_EQ(collect(file | ms::decode_image({.exact = true}) | ms::resize({20, 20})).at(0), expected);
  EXPECT_EQ(collect(file | ms::decode_image() | ms::random_flip(0) | ms::resize({20, 20})).at(0), expected);
}

TEST(PartialDecode, RefusesAFileCutAnywhereBeforeItsLastPixel) {
  for (const JpegKind kind :
       {JpegKind{}, {.progressive = true}, {.arithmetic = true}, {.restart_interval = 2}}) {
    const std::string whole = make_jpeg(24, 120, kind);
    const auto top = [](ms::detail::Extent) { return ms::detail::Plan{{0, 0, 4, 4}, {0, 0, 4, 4}, {4, 4}}; };
    const auto error = [&top](const std::string& bytes) {
      return error_of([&] { ms::detail::decode_file({"a.jpg", bytes}, {}, top); });
    };
    EXPECT_EQ(error(whole + "a trailer"), "no error");
    // Only an arithmetic code needs the end marker to show that it is whole.
    for (std::size_t size = 2; size < whole.size() - (kind.arithmetic ? 0 : 2); ++size)
      ASSERT_THAT(error(whole.substr(0, size)), HasSubstr("a.jpg: the file ends inside its")) << size;
  }
}

TEST(PartialDecode, LeavesTheRowsBelowUnread) {
  const std::string jpeg = make_jpeg(60, 240);
  const auto file = ms::items<ms::FileBytes>({{"a.jpg", jpeg.substr(0, jpeg.size() - 100) + "\xFF\xD9"}});
  EXPECT_EQ(collect(file | ms::decode_image() | ms::center_crop({8, 8})).at(0),
            ms::center_cropped(ms::decoded(jpeg), {8, 8}));
  EXPECT_THAT(error_of(file | ms::decode_image({.exact = true}) | ms::center_crop({8, 8})),
              HasSubstr("decode_image: a.jpg: the JPEG cannot be decoded"));
  EXPECT_THAT(error_of(file | ms::decode_image() | ms::resize({8, 8})),
              HasSubstr("decode_image: a.jpg: the JPEG cannot be decoded"));
}

TEST(PartialDecode, NeitherAPrefetchNorACacheChangesAByte) {
  using Labelled = ms::Example<ms::File, std::int32_t>;
  const Folder folder;
  ms::save_png(folder / "b.png", noise_image(90, 70));
  const auto files =
      ms::items<Labelled>({{{folder.write("a.jpg", make_jpeg(333, 275))}, 1}, {{folder / "b.png"}, 2}});
  const auto decoded = files | ms::decode_image();
  const auto crop = ms::random_resized_crop({16, 16});
  const auto expected = collect(decoded | crop | ms::random_flip());
  EXPECT_EQ(collect(decoded | ms::prefetch() | crop | ms::random_flip()), expected);
  EXPECT_EQ(collect(files | ms::read_file() | ms::cache() | ms::decode_image() | crop | ms::random_flip()),
            expected);
  EXPECT_EQ(collect(decoded | ms::resize({9, 9}) | ms::cache()), collect(decoded | ms::resize({9, 9})));

  const auto exact = files | ms::decode_image({.exact = true});
  EXPECT_EQ(collect(exact | ms::cache() | crop | ms::random_flip()).at(1), expected.at(1));
  EXPECT_THAT([&] { return decoded | ms::cache() | ms::prefetch() | crop; },
              testing::ThrowsMessage<std::invalid_argument>(HasSubstr(".exact = true}), or move the cache")));
}

TEST(PartialDecode, ADiskCacheTellsEverySettingApart) {
  const Folder folder;
  const auto files = ms::items<ms::File>({{folder.write("a.jpg", make_jpeg(333, 275))}});
  for (const bool exact : {false, true}) {
    for (const ms::ResizeOptions& size : {ms::ResizeOptions{9, 9},
                                          {9, 8},
                                          {9, 9, ms::Interpolation::cubic},
                                          {.shorter_side = 9},
                                          {.width = 9, .height = 9, .fit = ms::Fit::start},
                                          {.width = 9, .height = 9, .fit = ms::Fit::start, .fill = 1},
                                          {.width = 9, .height = 9, .antialias = false}}) {
      const auto images = files | ms::decode_image({.exact = exact}) | ms::resize(size);
      EXPECT_EQ(collect(images | ms::cache(folder / "cache")), collect(images));
    }
  }
}

}  // namespace
