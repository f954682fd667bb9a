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
  flags.number("--pass", reading.pass, "Number of the first pass", {0});
  flags.number("--passes", reading.passes, "Passes to read");
  flags.number("--max-batches", reading.max_batches, "Stop after this many");
  add_input_flags(flags);
  if (reading.profiling) return add_profiling(flags, reading, *reading.profiling);
  flags.output("--position", reading.position, outputs::position,
               "Save the place here after each batch; if it exists, resume from it");
  flags.output("--npy", reading.npy, outputs::folder,
               "Write each column of each batch here, and sources.txt");
  if (!has_images) return;
  flags.output("--sheet", reading.sheet, outputs::sheet, "Draw the first 64 samples, with their labels");
  reading.font = default_fonts().front();
  flags.path("--font", reading.font, "FILE", "For those labels; by default DejaVu Sans");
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
