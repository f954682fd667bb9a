#include <atomic>

#include "millstream/readers.hpp"
#include "support/images.hpp"
#include "support/opencv.hpp"
#include "support/support.hpp"

namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class RecordStages : public testing::Test {
 protected:
  RecordStages() {
    for (int n = 0; n < 3; ++n) {
      const ms::Image image = noise_image(160 + 8 * n, 144);
      folder.write("data/a/" + std::to_string(n) + ".jpg", picture(".jpg", image.width, image.height));
      folder.write("data/b/" + std::to_string(n) + ".png", ms::encode_png(image));
    }
  }

  auto examples() const { return ms::class_folders(folder / "data") | ms::shuffle(); }

  template <class T>
  static std::uint64_t digest_of(const ms::Reader<T>& samples) {
    return digest(collect(samples | ms::batch(6), {.seed = 3}).at(0));
  }

  /// `stages(reader, field)` must give one batch from examples, and from records under any name.
  template <class Stages>
  std::uint64_t expect_alike(const Stages& stages) const {
    const std::uint64_t typed = digest_of(stages(examples(), "image"));
    EXPECT_EQ(digest_of(stages(examples() | ms::to_record(), "image")), typed);
    const auto photos = stages(examples() | ms::to_record("photo", "class"), "photo");
    EXPECT_EQ(digest_of(photos), typed);
    EXPECT_EQ(collect(photos | ms::batch(1)).at(0).columns()[0].name, "photo");
    return typed;
  }

  static constexpr ms::ResizeOptions small{.width = 16, .height = 16};

  Folder folder;
};

TEST_F(RecordStages, GiveTheBatchesOfTypedSamples) {
  expect_alike([](const auto& files, const char* field) {
    return files | ms::decode_image({}, field) | ms::random_resized_crop({.width = 16, .height = 12}, field) |
           ms::random_flip(0.5, field) |
           ms::normalize({.mean = {0.5}, .layout = ms::ImageLayout::chw}, field);
  });
  expect_alike([](const auto& files, const char* field) {
    return files | ms::read_file(field) | ms::decode_image({.color = ms::Color::gray}, field) |
           ms::center_crop({.width = 40, .height = 30}, field) | ms::resize(small, field) |
           ms::random_distort({}, field) | ms::channels_first(field);
  });
}

TEST_F(RecordStages, DecodeOnlyWhatTheNextStageNeeds) {
  const auto pixels = [this](bool exact) {
    return expect_alike([exact](const auto& files, const char* field) {
      return files | ms::decode_image({.exact = exact}, field) | ms::prefetch() | ms::resize(small, field);
    });
  };
  EXPECT_NE(pixels(false), pixels(true));
  EXPECT_THROW((void)(examples() | ms::to_record() | ms::decode_image() | ms::cache() | ms::resize(small)),
               std::invalid_argument);
}

TEST_F(RecordStages, LeaveTheOtherFieldsAlone) {
  const ms::File file{folder / "data/b/0.png"};
  const auto records = ms::items<ms::Record>({{{"image", file}, {"mask", file}}});
  const ms::Record record =
      collect(records | ms::decode_image() | ms::decode_image({}, "mask") | ms::resize(small)).at(0);
  EXPECT_EQ(record.get<ms::Image>("image"), ms::resized(ms::load_image(file), small));
  EXPECT_EQ(record.get<ms::Image>("mask"), ms::load_image(file));
}

TEST_F(RecordStages, TakeBorrowedBytesAndTensors) {
  const ms::Image image = noise_image(20, 24);
  const ms::Image grey = ms::converted(image, ms::Color::gray);
  const auto shrunk = [](const auto& records) {
    return collect(records | ms::resize(small)).at(0).template get<ms::Image>("image");
  };
  const auto holding = [](const ms::FieldValue& value) {
    return ms::items<ms::Record>({{{"image", value}}});
  };
  EXPECT_EQ(shrunk(holding(ms::SharedBytes(ms::encode_png(image))) | ms::decode_image()),
            ms::resized(image, small));
  EXPECT_EQ(shrunk(holding(ms::Tensor::from(image.pixels, {24, 20, 3}))), ms::resized(image, small));
  EXPECT_EQ(shrunk(holding(ms::Tensor::from(grey.pixels, {24, 20}))), ms::resized(grey, small));
  EXPECT_THAT(error_of(holding(ms::Tensor::from(image.pixels, {3, 24, 20})) | ms::resize(small)),
              HasSubstr("field 'image' holds uint8 [3, 24, 20], but an image is"));
}

TEST_F(RecordStages, NameTheFieldThatDoesNotFit) {
  const auto records = ms::items<ms::Record>({{{"image", 1}, {"blob", ms::SharedBytes("text")}}});
  EXPECT_EQ(error_of(records | ms::random_flip()),
            "items:1: random_flip: field 'image' holds int, not an image");
  EXPECT_EQ(error_of(records | ms::decode_image()),
            "items:1: decode_image: field 'image' holds int, not a file or bytes");
  EXPECT_THAT(error_of(records | ms::decode_image({}, "blob")),
              HasSubstr("decode_image: blob: the file is not a JPEG"));
  EXPECT_EQ(error_of(records | ms::resize(small, "mask")),
            "items:1: resize: the record has no field 'mask', only 'image', 'blob'");
  EXPECT_THROW((void)(examples() | ms::decode_image({}, "mask")), std::invalid_argument);
}

TEST_F(RecordStages, EncodeALabel) {
  const auto words =
      ms::items<ms::Example<ms::Image, std::string>>({{noise_image(2, 2), "ab"}, {noise_image(2, 2), "bca"}});
  const auto dictionary = ms::LabelDictionary::build(words);
  const std::uint64_t typed = digest_of(words | ms::encode_label(dictionary));
  EXPECT_EQ(digest_of(words | ms::to_record() | ms::encode_label(dictionary)), typed);
  EXPECT_EQ(digest_of(words | ms::to_record("image", "word") | ms::encode_label(dictionary, "word")), typed);
}

TEST_F(RecordStages, AreCachedAndNoticeAChangeOfAnyFileThatAMapNamed) {
  const auto name_files = [this](std::int64_t n) {
    return ms::Record{{"image", ms::File{folder / ("data/a/" + std::to_string(n) + ".jpg")}},
                      {"mask", ms::File{folder / ("data/b/" + std::to_string(n) + ".png")}}};
  };
  std::atomic<int> calls = 0;
  const auto made =
      ms::indexed(3, name_files) | ms::decode_image() | ms::resize(small) | ms::decode_image({}, "mask") |
      ms::resize(small, "mask") | ms::normalize() |
      ms::map({.version = "1"}, [&](ms::Record&& record) { return ++calls, std::move(record); });
  const auto misses = [&](const ms::Reader<ms::Record>& cached) {
    const std::uint64_t expected = digest_of(made);
    calls = 0;
    EXPECT_EQ(digest_of(cached), expected);
    return +calls;
  };
  for (int width = 20; const auto& cached : {made | ms::cache(), made | ms::cache(folder / "cache")}) {
    EXPECT_EQ(misses(cached), 3);
    EXPECT_EQ(misses(cached), 0);
    for (const char* file : {"data/a/1.jpg", "data/b/2.png"}) {
      folder.write(file, ms::encode_png(noise_image(++width, 20)));
      EXPECT_EQ(misses(cached), 1);
    }
  }
}

TEST_F(RecordStages, ResumeOnlyOnTheSameField) {
  const auto flipped = [](const char* field) {
    const ms::Record record{{"image", noise_image(2, 2)}, {"mask", noise_image(2, 2)}};
    return ms::items<ms::Record>({record, record}) | ms::random_flip(0.5, field);
  };
  auto run = flipped("image").open();
  EXPECT_EQ((*run.begin()).size(), 2);
  const ms::Position position = run.position();
  EXPECT_EQ(collect(flipped("image"), {.from = position}).size(), 1);
  EXPECT_NE(error_of([&] { collect(flipped("mask"), {.from = position}); }), "no error");
}

}  // namespace
