#include "millstream/command/shared_flags.hpp"
#include "millstream/datasets/images.hpp"
#include "verbs.hpp"

namespace millstream::command {
namespace {

struct ReadImages {
  Words inputs;
  ResizeOptions image;
  bool augment = false;
  bool exact = false;
  std::string index;
};

Report run(const ReadImages& flags, const Reading& reading, const Common& common) {
  const bool sized = flags.image.width > 0;
  detail::require(flags.exact || !flags.augment || !common.cache,
                  "--cache with --augment keeps whole images, and so needs --exact");
  for (const std::string& input : flags.inputs) reading.expect_fit(input);
  const ImageBatchOptions options{.decode = {.exact = flags.exact},
                                  .image = sized ? std::optional(flags.image) : std::nullopt,
                                  .batch_size = reading.batch_size,
                                  .shuffle = reading.shuffle,
                                  .device = reading.target(),
                                  .cache = common.cache,
                                  .augment = flags.augment,
                                  .index = flags.index};
  try {
    return read_all(image_batches(flags.inputs, options), reading, common);
  } catch (const Error& error) {
    if (error.stage() == "decode_image" && error.line() == 0 && error.file().ends_with(".txt"))
      throw Error({error.file()}, error.stage(), error.cause(),
                  "for a label list, use 'ocr' in place of 'images'");
    if (sized || error.stage() != "batch") throw;
    throw Error({error.file(), error.line()}, error.stage(), error.cause(),
                "give the images one size with --image-shape WxH, or use --batch-size 1");
  }
}

}  // namespace

Action declare_read_images(Flags& flags, Reading& reading) {
  auto& own = flags.keep<ReadImages>();
  flags.describe(
      "A batch has the column `image` (uint8, [rows, height, width, 3]). In a folder or a tar shard, the "
      "files that are named like images are read, and there is no label.");
  flags.describe(
      "In a TFRecord or Parquet shard, the image is the field `image`, `image/encoded` or `img`, or else the "
      "first field that starts like an image. A field `label`, `labels`, `image/class/label`, `fine_label` "
      "or `class` becomes the column `label`. Every column of a Parquet file is read, so a file with "
      "decimals or uint64 is refused.");
  flags.add_example("photos --image-shape 224x224 --augment");
  flags
      .texts(
          "inputs", own.inputs,
          "Names image files, folders, or tar, TFRecord or Parquet shards. Each may be a pattern or a URL.")
      .placeholder("PATH")
      .required();
  flags.list_under("Images");
  add_image(flags, own.image);
  flags["--image-shape"]
      .shown_default("as stored")
      .default_help("By default, images keep their size, which must then be the same throughout a batch.");
  flags.toggle("--augment", own.augment, "Takes a random resized crop of each image, and flips it at random.")
      .shown_default("");
  flags
      .choice_of("--fit", own.image.fit,
                 "Chooses how an image fills its shape. Both center and start keep the aspect ratio, and pad "
                 "with black.",
                 {{"stretch", Fit::stretch}, {"center", Fit::center}, {"start", Fit::start}})
      .excludes("--augment");
  for (const char* name : {"--interpolation", "--antialias", "--augment", "--fit"})
    flags[name].needs("--image-shape");
  flags
      .toggle("--exact", own.exact,
              "Decodes each JPEG whole, even where a region or a smaller scale would do. Using --cache with "
              "--augment needs it.")
      .shown_default("");
  flags.list_under("");
  flags.path("--index", own.index, "DIR",
             "Names the folder of the shards' indexes, if they are not beside the shards. With indexes, a "
             "resumed run fetches only the images that it still needs from uncompressed tar shards that have "
             "one image for each sample.");
  add_reading(flags, reading, true);
  add_cache(flags);
  return [&own, &reading](const Common& common) { return run(own, reading, common); };
}

}  // namespace millstream::command
