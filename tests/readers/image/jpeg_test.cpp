#include <numeric>
#include <random>

#include "image/codecs/codecs.hpp"
#include "millstream/readers.hpp"
#include "support/image_files.hpp"
#include "support/support.hpp"

namespace {

using ms::detail::JpegPath;
using JpegPartFor = std::function<ms::detail::jpeg::Part(ms::detail::Extent)>;

class JpegDice {
 public:
  explicit JpegDice(unsigned seed) : engine_(seed) {}

  int between(int least, int most) { return least + static_cast<int>(engine_() % (most - least + 1)); }
  bool one_in(int count) { return between(1, count) == 1; }

 private:
  std::mt19937 engine_;
};

/// Stripes of every kind of content: flat, smooth, faint noise, and full noise.
ms::Image striped_picture(JpegDice& dice, int width, int height, ms::Color color) {
  ms::Image image = ms::Image::blank(width, height, color);
  const int row_size = width * image.channels();
  const int stripe = dice.between(1, height);
  int slope = 0;
  int noise = 0;
  int level = 0;
  for (int y = 0; y < height; ++y) {
    if (y % stripe == 0) {
      slope = dice.between(0, 1);
      noise = std::array{0, 0, 6, 40, 255}[dice.between(0, 4)];
      level = dice.between(0, 255);
    }
    std::uint8_t* row = &image.pixels[static_cast<std::size_t>(y) * row_size];
    for (int x = 0; x < row_size; ++x)
      row[x] = level + slope * (x * (1 + x % 3) / 4 + y) + (noise == 0 ? 0 : dice.between(0, noise));
  }
  return image;
}

std::string compressed_jpeg(ms::Image image, const std::function<void(jpeg_compress_struct&)>& configure) {
  jpeg_compress_struct info{};
  jpeg_error_mgr errors{};
  info.err = jpeg_std_error(&errors);
  jpeg_create_compress(&info);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&info, &bytes, &size);
  info.image_width = image.width;
  info.image_height = image.height;
  info.input_components = image.channels();
  info.in_color_space = image.color == ms::Color::gray ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&info);
  configure(info);
  jpeg_start_compress(&info, TRUE);
  for (std::size_t y = 0; y < info.image_height; ++y) {
    JSAMPROW row = &image.pixels[y * image.width * image.channels()];
    jpeg_write_scanlines(&info, &row, 1);
  }
  jpeg_finish_compress(&info);
  jpeg_destroy_compress(&info);
  const std::unique_ptr<unsigned char, decltype(&std::free)> owner(bytes, std::free);
  return {reinterpret_cast<const char*>(bytes), size};
}

/// Common symbols then have long codes too.
void shuffle_codes(JpegDice& dice, JHUFF_TBL& table) {
  for (int i = std::accumulate(table.bits + 1, table.bits + 17, 0) - 1; i > 0; --i)
    std::swap(table.huffval[i], table.huffval[dice.between(0, i)]);
}

void choose_tables(JpegDice& dice, jpeg_compress_struct& info) {
  jpeg_set_quality(&info, dice.one_in(3) ? dice.between(90, 100) : dice.between(1, 100), TRUE);
  if (dice.one_in(5))
    for (auto& step : info.quant_tbl_ptrs[0]->quantval) step = dice.between(1, 60);
  info.optimize_coding = dice.one_in(2) ? TRUE : FALSE;
  if (dice.one_in(3)) {
    shuffle_codes(dice, *info.dc_huff_tbl_ptrs[dice.between(0, 1)]);
    shuffle_codes(dice, *info.ac_huff_tbl_ptrs[dice.between(0, 1)]);
  }
  if (!dice.one_in(5)) return;
  for (jpeg_component_info& component : std::span(info.comp_info, info.num_components)) {
    component.dc_tbl_no = dice.between(0, 1);
    component.ac_tbl_no = dice.between(0, 1);
    component.quant_tbl_no = dice.between(0, 1);
  }
}

std::string random_ordinary_jpeg(JpegDice& dice, int longest_side) {
  const ms::Color color = dice.one_in(5) ? ms::Color::gray : ms::Color::rgb;
  const int width = dice.between(1, longest_side);
  const int height = dice.between(1, longest_side);
  return compressed_jpeg(striped_picture(dice, width, height, color), [&](jpeg_compress_struct& info) {
    if (color == ms::Color::rgb) {
      info.comp_info[0].h_samp_factor = dice.between(1, 2);
      info.comp_info[0].v_samp_factor = dice.between(1, 2);
    }
    if (dice.one_in(3)) info.restart_interval = dice.between(1, dice.one_in(2) ? 4 : 200);
    choose_tables(dice, info);
  });
}

ms::detail::jpeg::Part whole_jpeg(ms::detail::Extent stored) {
  return {ms::Color::rgb, 1, {0, 0, stored.width, stored.height}};
}

JpegPartFor random_jpeg_part(JpegDice& dice) {
  return [seed = dice.between(0, 1 << 30)](ms::detail::Extent stored) {
    JpegDice own(seed);
    const int reduction = own.one_in(2) ? 1 : 1 << own.between(1, 3);
    const int width = (stored.width + reduction - 1) / reduction;
    const int height = (stored.height + reduction - 1) / reduction;
    ms::detail::Rectangle<int> window{0, 0, width, height};
    if (!own.one_in(4)) {
      window = {own.between(0, width - 1), own.between(0, height - 1)};
      window.width = own.between(1, width - window.x);
      window.height = own.between(1, height - window.y);
    }
    return ms::detail::jpeg::Part{own.one_in(4) ? ms::Color::gray : ms::Color::rgb, reduction, window};
  };
}

/// Decodes by both paths, expects the same of them, and counts how the fast one fared.
struct JpegJudge {
  void compare(std::string_view file, const JpegPartFor& part_for) {
    ms::detail::JpegPixels fast;
    ms::detail::JpegPixels plain;
    const std::string verdict =
        error_of([&] { plain = decode_jpeg_part(file, part_for, JpegPath::libjpeg); });
    EXPECT_EQ(error_of([&] { fast = decode_jpeg_part(file, part_for, JpegPath::fast); }), verdict);
    EXPECT_TRUE(fast.image == plain.image);
    if (verdict != "no error") {
      ++refused;
    } else if (fast.fast_rows == fast.image.height) {
      ++finished;
    } else {
      ++(fast.fast_rows == 0 ? declined : handed_over);
    }
  }

  int finished = 0;
  int handed_over = 0;
  int declined = 0;
  int refused = 0;
};

TEST(JpegFastPath, GivesLibjpegsPixelsForOrdinaryFilesOfEveryKind) {
  JpegJudge wholes;
  JpegJudge parts;
  for (unsigned seed = 0; seed < 1000; ++seed) {
    SCOPED_TRACE(seed);
    JpegDice dice(seed);
    const std::string file =
        random_ordinary_jpeg(dice, seed % 25 == 0 ? 700 : 20 + static_cast<int>(seed % 120));
    wholes.compare(file, whole_jpeg);
    for (int i = 0; i < 4; ++i) parts.compare(file, random_jpeg_part(dice));
  }
  EXPECT_EQ(wholes.refused + parts.refused, 0);
  // It declines subsampled colour in a picture of a few columns, and some at an eighth of the size.
  EXPECT_GT(wholes.finished, 930);
  EXPECT_GT(parts.finished, 3400);
}

TEST(JpegFastPath, GivesLibjpegsPixelsOrVerdictForDamagedFiles) {
  JpegJudge judge;
  for (unsigned seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    JpegDice dice(seed);
    const std::string sound = random_ordinary_jpeg(dice, 120);
    const auto scan = static_cast<int>(sound.find("\xFF\xDA"));
    for (int i = 0; i < 12; ++i) {
      std::string file = sound;
      const int place = dice.between(scan, static_cast<int>(file.size()) - 1);
      const auto byte = static_cast<char>(dice.one_in(4) ? 0xFF : dice.between(0, 255));
      file.replace(place, dice.one_in(4) ? dice.between(0, 40) : 1, dice.between(0, 2), byte);
      judge.compare(file, i % 2 == 0 ? whole_jpeg : random_jpeg_part(dice));
    }
  }
  EXPECT_GT(judge.finished, 500);
  EXPECT_GT(judge.handed_over, 10);
  EXPECT_GT(judge.refused, 500);
}

TEST(JpegFastPath, HandsOverWhereCoefficientsGrowTooLargeForSixteenBits) {
  JpegDice dice(1);
  ms::Image image = ms::Image::blank(64, 96, ms::Color::rgb);
  for (std::size_t i = 0; i < image.bytes(); ++i)
    image.pixels[i] = i < image.bytes() / 2 ? 128 : dice.between(0, 255);
  const std::string sound =
      compressed_jpeg(image, [](jpeg_compress_struct& info) { jpeg_set_quality(&info, 100, TRUE); });
  JpegJudge judge;
  for (int step = 1; step < 256; ++step) {
    std::string file = sound;
    judge.compare(file.replace(file.find("\xFF\xDB") + 5, 64, 64, static_cast<char>(step)), whole_jpeg);
  }
  EXPECT_GT(judge.finished, 2);
  EXPECT_GT(judge.handed_over, 200);
  EXPECT_EQ(judge.finished + judge.handed_over, 255);
}

TEST(JpegFastPath, LeavesOtherKindsToLibjpeg) {
  JpegJudge judge;
  for (const JpegKind kind : {JpegKind{.progressive = true},
                              {.arithmetic = true},
                              {.inks = JCS_YCCK},
                              {4, 1},
                              {2, 2, ms::Color::gray}}) {
    judge.compare(make_jpeg(60, 40, kind), whole_jpeg);
  }
  EXPECT_EQ(judge.declined, 5);
}

TEST(JpegFastPath, ABandsConsumerMayDecodeAnotherPicture) {
  struct Interrupter : ms::detail::BandSink {
    void begin(ms::detail::Extent, ms::Color, const ms::detail::Plan&) override {}
    void take(const ms::detail::Band& band) override {
      ms::decoded(other);
      for (int y = 0; y < band.height; ++y) pixels.insert(pixels.end(), band.row(y), band.row(y) + 600);
    }

    std::string other = make_jpeg(90, 90, {1, 1});
    std::vector<std::uint8_t> pixels;
  } sink;
  const std::string file = make_jpeg(200, 100);
  decode_jpeg(
      file, {}, [](auto extent) { return ms::detail::Plan{whole(extent), {0, 0, 200, 100}, extent}; }, sink);
  EXPECT_TRUE(sink.pixels == decode_jpeg_part(file, whole_jpeg, JpegPath::libjpeg).image.pixels);
}

TEST(JpegFastPath, GivesLibjpegsPixelsForRealFiles) {
  JpegDice dice(1);
  // With how many of their JPEGs are ordinary.
  for (const auto& [archive, ordinary] : std::map<std::string, int>{{"photos/imagenet-80", 80},
                                                                    {"images-odd/images-odd", 50},
                                                                    {"ocr/iiit5k", 5000},
                                                                    {"ocr/label-lists", 33},
                                                                    {"ocr/receipts", 10311},
                                                                    {"ocr/words-colour", 1500}}) {
    const Folder folder;
    if (!folder.unpack(archive + ".tar.gz")) GTEST_SKIP() << "it needs the real data sets";
    JpegJudge wholes;
    JpegJudge parts;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder.path())) {
      if (!entry.is_regular_file()) continue;
      const std::string file = folder.read(entry.path().string());
      if (!file.starts_with("\xFF\xD8")) continue;
      SCOPED_TRACE(entry.path());
      wholes.compare(file, whole_jpeg);
      parts.compare(file, random_jpeg_part(dice));
    }
    EXPECT_EQ(wholes.finished, ordinary) << archive;
  }
}

}  // namespace
