#include "millstream/command/reading.hpp"

#include <algorithm>
#include <filesystem>
#include <optional>

#include "flags/device_choice.hpp"
#include "millstream/command/log.hpp"
#include "millstream/command/shared_flags.hpp"
#include "millstream/pipeline/detail/files.hpp"
#include "millstream/pipeline/detail/gpu.hpp"
#include "output/exports.hpp"
#include "profiling.hpp"

namespace millstream::command {
namespace {

std::optional<Position> parse_position(const std::string& text, const Reading& flags, const Common& common) {
  if (text.empty()) return std::nullopt;
  try {
    Position position = Position::parse(text);
    if (position.seed != common.seed)
      throw Error("the position belongs to --seed " + std::to_string(position.seed));
    if (position.pass < flags.pass || position.pass >= flags.pass + flags.passes)
      throw Error("the position is in pass " + std::to_string(position.pass),
                  "give the --pass and --passes that it was saved with");
    return position;
  } catch (const Error& error) {
    throw Error({flags.position}, {}, error.cause(), error.hint());
  }
}

}  // namespace

Device Reading::target() const { return choose_device(device, detail::open_gpu); }

void Reading::expect_fit(const std::string& input) const {
  if (passes > 1 || (profiling && profiling->threads.size() > 1)) expect_rereadable(input);
}

void add_reading(Flags& flags, Reading& reading, bool has_images) {
  add_batch_size(flags, reading.batch_size);
  add_shuffle(flags, reading.shuffle);
  add_device(flags, reading.device);
  add_seed(flags);
  flags.number("--pass", reading.pass,
               "Sets the number of the first pass. Each pass has its own order and random choices.", {0});
  flags.number("--passes", reading.passes, "Sets the number of passes (epochs) to read.");
  flags.number("--max-batches", reading.max_batches, "Stops after this many batches.");
  add_input_flags(flags);
  if (reading.profiling) return add_profiling(flags, reading, *reading.profiling);
  flags.describe_result(
      "With --json, the result has `samples`, `seconds`, `samples_per_second`, `batches`, `skipped`, "
      "`device` and `digest`. The digest is a hash of all the batches, and does not depend on the number of "
      "threads.");
  flags.output("--position", reading.position, outputs::position,
               "Saves the reader's place in this file after each batch. If the file exists, reading resumes "
               "from that place, and --npy continues in its folder.");
  flags.output("--npy", reading.npy, outputs::folder,
               "Writes each column of each batch into this folder, with names such as `00000.image.npy`. A "
               "ragged column also has a `.offsets.npy`. `sources.txt` gives each sample's file and line.");
  if (!has_images) return;
  flags.output("--sheet", reading.sheet, outputs::sheet,
               "Draws the first 64 samples into this PNG file, with their labels or file names.");
  reading.font = default_fonts().front();
  flags
      .path("--font", reading.font, "FILE",
            "Names the font file for the labels of --sheet. A script that the font lacks is drawn in an "
            "installed font.")
      .default_help("The default is DejaVu Sans.");
}

Report read_all(const Reader<Batch>& batches, const Reading& flags, const Common& common) {
  if (flags.profiling) return profile_all(batches, flags, *flags.profiling, common);
  OpenOptions open = common.open();
  const std::string saved =
      std::filesystem::exists(flags.position) ? detail::read_file(flags.position, 1U << 20U) : "";
  open.from = parse_position(saved, flags, common);
  NpyExport npy(flags.npy, saved);
  SheetExport sheet(flags.sheet, flags.font);

  std::uint64_t samples = 0;
  std::uint64_t count = 0;
  std::uint64_t hash = 0;
  Profile profile;
  const std::uint64_t most = flags.max_batches.value_or(UINT64_MAX);
  for (open.pass = open.from ? open.from->pass : flags.pass;
       open.pass < flags.pass + flags.passes && count < most; ++open.pass) {
    auto run = batches.open(open);
    const auto save_position = [&] {
      if (!flags.position.empty())
        detail::replace_file(flags.position, npy.bookmark() + to_string(run.position()) + '\n',
                             detail::Sync::no);
    };
    for (const Batch& batch : run) {
      npy.add(batch.host());
      sheet.add(batch.host());
      hash = digest(batch, hash);
      samples += batch.size();
      save_position();
      if (++count == most) break;
    }
    if (samples == 0 && !open.from) throw_no_sample();
    save_position();
    profile += run.profile();
    open.from.reset();
  }
  sheet.save();
  warn_of_quarantine(profile.skipped, common.quarantine);
  return Report()
      .add_rate(samples, profile.seconds)
      .add("batches", count)
      .add("skipped", profile.skipped)
      .add("device", to_string(flags.target()))
      .add_digest("digest", hash);
}

}  // namespace millstream::command
