#include "event_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <protozero/pbf_writer.hpp>
#include <set>
#include <string>
#include <string_view>

#include "millstream/pipeline/detail/crc32c.hpp"
#include "millstream/pipeline/detail/files.hpp"

namespace millstream::detail {
namespace {

// The numbers of TensorBoard's event.proto and summary.proto.
struct EventField {
  enum : std::uint8_t { wall_time = 1, step = 2, file_version = 3, summary = 5, session_log = 7 };
};
struct SummaryField {
  enum : std::uint8_t { value = 1, value_tag = 1, value_number = 2 };
};
struct SessionField {
  enum : std::uint8_t { status = 1, status_start = 1 };
};

/// A file opens with its version and the start of its session.
constexpr std::size_t opening_events = 2;

/// TensorBoard reads the files in the order of their names.
std::filesystem::path event_file(const std::filesystem::path& folder, int number) {
  return folder / fmt::format("events.out.tfevents.{:06}.millstream", number);
}

std::string with_checksum(std::string_view bytes) {
  const std::uint32_t checksum = masked_crc32c(bytes);
  return std::string(bytes).append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
}

/// An event as a TFRecord. `fill` adds what it has besides its time and step.
std::string event_record(std::int64_t step, const auto& fill) {
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  std::string message;
  protozero::pbf_writer event(message);
  event.add_double(EventField::wall_time, now.count());
  event.add_int64(EventField::step, step);
  fill(event);
  const std::uint64_t length = message.size();
  return with_checksum({reinterpret_cast<const char*>(&length), sizeof length}) + with_checksum(message);
}

/// On reading these, TensorBoard drops the points that it has from `first_step` on.
std::string opening_records(std::int64_t first_step) {
  return event_record(0, [](auto& event) { event.add_string(EventField::file_version, "brain.Event:2"); }) +
         event_record(first_step, [](auto& event) {
           protozero::pbf_writer(event, EventField::session_log)
               .add_enum(SessionField::status, SessionField::status_start);
         });
}

/// Each score is a curve, such as "test/auc".
void add_curves(protozero::pbf_writer& event, const Json& line) {
  static const std::set<std::string> counts{"pass", "step", "samples"};
  protozero::pbf_writer summary(event, EventField::summary);
  for (const auto& member : line.items()) {
    if (!member.value().is_number() || counts.contains(member.key())) continue;
    protozero::pbf_writer value(summary, SummaryField::value);
    value.add_string(SummaryField::value_tag, line.value("kind", "") + '/' + member.key());
    value.add_float(SummaryField::value_number, member.value().get<float>());
  }
}

/// Cuts a file after `most` events of curves, or before a record that is not whole. Returns how many stay.
std::size_t keep_events(const std::filesystem::path& file, std::size_t most) {
  const std::string contents = read_file(file, SIZE_MAX);
  std::string_view rest = contents;
  std::size_t records = 0;
  for (; records < opening_events + most && rest.size() >= 16; ++records) {
    const auto length = number_in<std::uint64_t>(rest);
    if (length == 0 || length > rest.size() - 16 ||
        masked_crc32c(rest.substr(12, length)) != number_in<std::uint32_t>(rest.substr(12 + length)))
      break;
    rest.remove_prefix(16 + length);
  }
  std::filesystem::resize_file(file, contents.size() - rest.size());
  return std::max(records, opening_events) - opening_events;
}

}  // namespace

EventFiles::EventFiles(const std::filesystem::path& folder, const std::filesystem::path& metrics) {
  std::size_t lines = 0;
  std::string text;
  for (std::ifstream file(metrics); std::getline(file, text);) ++lines;

  // Files are cut and never removed, since TensorBoard does not get past one that has gone.
  std::size_t kept = 0;
  int number = 0;
  for (; exists(event_file(folder, number)); ++number)
    kept += keep_events(event_file(folder, number), lines - kept);
  file_ = event_file(folder, number);

  std::size_t seen = 0;
  for (std::ifstream file(metrics); std::getline(file, text);) {
    if (++seen < kept) continue;
    Json line = Json::parse(text, nullptr, false);
    if (!line.is_object()) line = Json::object();  // Someone has edited it.
    if (seen > kept) add(line);
    last_step_ = line.value("step", last_step_);
  }
}

void EventFiles::add(const Json& line) {
  std::string records = has_begun_ ? "" : opening_records(last_step_ + 1);
  records += event_record(line.value("step", last_step_), [&line](auto& event) { add_curves(event, line); });
  if (!(std::ofstream(file_, has_begun_ ? std::ios::app : std::ios::trunc) << records << std::flush))
    throw_file_error(file_.native());
  has_begun_ = true;
}

}  // namespace millstream::detail
