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
    if (sized || error.stage() != "batch") throw;
    throw Error({error.file(), error.line()}, error.stage(), error.cause(),
                "give the images one size with --image-shape WxH, or use --batch-size 1");
  }
}

}  // namespace

Action declare_read_images(Flags& flags, Reading& reading) {
  auto& own = flags.keep<ReadImages>();
  flags
      .texts("inputs", own.inputs,
             "Image files or folders, or tar, TFRecord or Parquet shards; also patterns and URLs")
      .placeholder("PATH")
      .required();
  add_image(flags, own.image);
  flags["--image-shape"].shown_default("as stored");
  flags.toggle("--augment", own.augment, "Random resized crops and flips").shown_default("");
  flags
      .choice_of("--fit", own.image.fit, "center and start keep the aspect, and pad with black",
                 {{"stretch", Fit::stretch}, {"center", Fit::center}, {"start", Fit::start}})
      .excludes("--augment");
  for (const char* name : {"--interpolation", "--antialias", "--augment", "--fit"})
    flags[name].needs("--image-shape");
  flags.toggle("--exact", own.exact, "Decode JPEGs whole, also when a region or a smaller scale would do")
      .shown_default("");
  flags.path("--index", own.index, "DIR", "Of the shards' indexes, if they are not beside them");
  add_reading(flags, reading, true);
  add_cache(flags);
  return [&own, &reading](const Common& common) { return run(own, reading, common); };
}

}  // namespace millstream::command
