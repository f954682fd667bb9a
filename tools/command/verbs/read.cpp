#include "flags/commands.hpp"
#include "millstream/datasets/images.hpp"
#include "millstream/pipeline.hpp"
#include "models.hpp"
#include "models/ocr/lists.hpp"
#include "reading.hpp"

namespace millstream::command {

Report run(const ReadOcr& flags, const Common& common) {
  const SurveyedList list(flags.list, common);
  const auto dictionary =
      flags.dict.empty() ? LabelDictionary(list.symbols) : LabelDictionary::load(flags.dict);
  list.warn_of_unknown_symbols(dictionary);
  const Reading& reading = flags.reading;
  return read_all(ocr_batches(list.words, dictionary,
                              {flags.image, reading.batch_size, reading.shuffle, reading.target(),
                               common.cache, flags.augment ? std::optional(DistortOptions()) : std::nullopt}),
                  reading, common);
}

Report run(const ReadImages& flags, const Common& common) {
  const bool sized = flags.image.width > 0;
  detail::require(flags.exact || !flags.augment || !common.cache,
                  "--cache with --augment keeps whole images, and so needs --exact");
  const Reading& reading = flags.reading;
  for (const std::string& input : flags.inputs) reading.expect_fit(input);
  const ImageBatchOptions options{.decode = {.exact = flags.exact},
                                  .image = sized ? std::optional(flags.image) : std::nullopt,
                                  .batch_size = reading.batch_size,
                                  .shuffle = reading.shuffle,
                                  .device = reading.target(),
                                  .cache = common.cache,
                                  .augment = flags.augment};
  try {
    return read_all(image_batches(flags.inputs, options), reading, common);
  } catch (const Error& error) {
    if (sized || error.stage() != "batch") throw;
    throw Error({error.file(), error.line()}, error.stage(), error.cause(),
                "give the images one size with --image-shape WxH, or use --batch-size 1");
  }
}

Report run(const ReadMnist& flags, const Common& common) {
  const Reading& reading = flags.reading;
  return read_all(
      mnist(flags.images) | shuffle(reading.shuffle) | batch(reading.batch_size) | prefetch(reading.target()),
      reading, common);
}

Report run(const ReadCtr& flags, const Common& common) {
  const Reading& reading = flags.reading;
  reading.expect_fit(flags.lines);
  const CtrDimensions dimensions = CtrDimensions::load(meta_file_for(flags.lines, flags.meta));
  return read_all(ctr_batches(ctr_lines(flags.lines, dimensions, Clicks::real),
                              {reading.batch_size, reading.shuffle, reading.target()}),
                  reading, common);
}

}  // namespace millstream::command
