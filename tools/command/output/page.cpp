#include "page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "charts.hpp"
#include "markup.hpp"
#include "millstream/pipeline/verdict.hpp"
#include "millstream/readers/resize.hpp"
#include "millstream/tasks/json.hpp"

namespace millstream::command {
namespace {

constexpr const char* page_style = R"(
:root { color-scheme: light dark; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 64rem; margin: 2rem auto; padding: 0 1rem; }
h1 { margin-bottom: 0; }
h2 { margin: 2rem 0 .5rem; font-size: 1.15rem; }
.note, figcaption { color: GrayText; overflow-wrap: anywhere; margin: 0; }
.verdict { border-left: 4px solid #3b78c4; background: #3b78c418; padding: .75rem 1rem; }
.wide { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; white-space: nowrap; }
th, td { text-align: right; padding: .2rem .5rem; border-bottom: 1px solid #8884; }
tr > :nth-child(-n+2) { text-align: left; }
td:nth-child(2) { width: 25%; min-width: 6rem; }
i { display: inline-block; height: .8em; }
svg { width: 100%; font-size: 11px; fill: currentColor; }
.wide svg { min-width: 44rem; }
.rule { stroke: #8884; }
polyline { fill: none; stroke: currentColor; stroke-width: 1.5; }
.batch { color: #8b929c; } .train { color: #3b78c4; } .test { color: #e8892b; }
.curves { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(22rem, 100%), 1fr)); gap: 1rem; }
.samples { display: flex; flex-wrap: wrap; gap: .75rem; }
figure { margin: 0; }
.samples figure { width: min-content; min-width: 3.5rem; }
.samples figcaption { font-size: .8rem; white-space: pre-wrap; }
img { display: block; }
)";

std::string verdict_section(const Profile& profile) {
  const auto [bottleneck, sentences] = verdict(profile);
  std::string section = fmt::format(
      R"(<p class="note">{} samples in {:.2f} s; threads: {}, cores: {}</p><p class="verdict"><b>Bottleneck: {}</b>)",
      profile.samples, profile.seconds, profile.threads, profile.cores, escaped(bottleneck));
  for (const std::string& sentence : sentences) section += fmt::format("<br>{}", escaped(sentence));
  return section + "</p>";
}

std::string stages_section(const Profile& profile) {
  std::vector<StageProfile> stages = profile.stages;
  stages.push_back(profile.consumer);
  const double most = std::ranges::max(stages, {}, &StageProfile::cpu_seconds).cpu_seconds;
  std::string section =
      R"(<h2>Stages</h2><div class="wide"><table><tr><th>Stage<th>CPU time<th>CPU s<th>µs an item<th>Items<th>MB)"
      "<th>Asleep s<th>Starved s<th>Blocked s<th>Held MB";
  for (const StageProfile& stage : stages) {
    section += fmt::format(
        R"(<tr><td><i style="width:.8em;background:{0}"></i> {1}<td><i style="width:{2:.1f}%;background:{0}"></i>)"
        "<td>{3:.2f}<td>{4:.3f}<td>{5}<td>{6:.1f}<td>{7:.2f}<td>{8:.2f}<td>{9:.2f}<td>{10:.1f}",
        color_of(stage.name, profile), escaped(stage.name), most > 0 ? 100 * stage.cpu_seconds / most : 0,
        stage.cpu_seconds, 1e6 * stage.cpu_seconds_per_item(), stage.items,
        static_cast<double>(stage.bytes) / 1e6, stage.asleep_seconds, stage.starved_seconds,
        stage.blocked_seconds, static_cast<double>(stage.memory) / 1e6);
  }
  return section +
         R"(</table></div><p class="note">A stage is asleep while its calls wait, starved while it has )"
         "no input, and blocked while its results are not taken.</p>";
}

std::string curves_section(const std::filesystem::path& metrics) {
  std::map<std::string, Curves> charts;
  std::ifstream lines(metrics);
  for (std::string text; std::getline(lines, text);) {
    const Json line = Json::parse(text);
    for (const auto& [name, value] : line.members()) {
      if (value.is_real())
        charts[name][line["kind"].as<std::string>()].emplace_back(line["step"].as<double>(),
                                                                  value.as<double>());
    }
  }
  if (charts.empty()) return {};
  std::string section = R"(<h2>Training</h2><div class="curves">)";
  const auto add_chart = [&section](const std::string& name, const Curves& curves) {
    section += fmt::format("<figure><b>{}</b>{}</figure>", escaped(name), curve_chart(curves));
  };
  if (const auto cost = charts.extract("cost")) add_chart(cost.key(), cost.mapped());
  for (const auto& [name, curves] : charts) add_chart(name, curves);
  return section + "</div>";
}

Image thumbnail(Image image) {
  constexpr int most = 224;
  const std::int64_t longer = std::max(image.width, image.height);
  if (longer <= most) return image;
  const auto shrunk = [longer](std::int64_t side) {
    return std::max(1, static_cast<int>(side * most / longer));
  };
  const ResizeOptions size{shrunk(image.width), shrunk(image.height), Interpolation::area};
  return resized(std::move(image), size);
}

std::string samples_section(const Pictures& pictures) {
  if (pictures.empty()) return {};
  std::string section = R"(<h2>Samples</h2><div class="samples">)";
  for (const auto& [image, caption] : pictures) {
    section += fmt::format(R"(<figure><img alt="" src="{}"><figcaption>{}</figcaption></figure>)",
                           data_url("image/png", encode_png(thumbnail(image))), escaped(caption));
  }
  return section + "</div>";
}

std::string timeline_section(const Profile& profile) {
  return fmt::format(R"(<h2>Timeline</h2><div class="wide">{}</div><p class="note">The start of the run, in )"
                     "the colours of the stages. A trace, from --trace, goes further.</p>",
                     timeline_chart(profile));
}

}  // namespace

std::string page_of(const Subject& subject) {
  std::string page = fmt::format(R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{0}: {1}</title><style>{2}</style>
<h1>{0}</h1><p class="note">{1}</p>
)",
                                 escaped(subject.title), escaped(subject.input), page_style);
  const Profile& profile = subject.profile;
  const bool measured = profile.samples > 0;  // A resumed run may have had nothing left to do.
  if (measured) page += verdict_section(profile);
  page += curves_section(subject.metrics);
  if (measured) page += stages_section(profile) + timeline_section(profile);
  return page + samples_section(subject.pictures) + "\n</html>\n";
}

}  // namespace millstream::command
