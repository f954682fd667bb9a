#include "page.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <utility>

#include "charts.hpp"
#include "markup.hpp"
#include "millstream/pipeline/detail/urls.hpp"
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
.verdict p { margin: .15rem 0; }
.verdict .advice { font-weight: 600; }
code { font: 13px ui-monospace, monospace; background: #8882; border-radius: 3px; padding: .1em .3em; overflow-wrap: anywhere; }
.figures { display: flex; flex-wrap: wrap; gap: .5rem 2.5rem; margin: 1rem 0; }
.figures b { display: block; font-size: 1.4rem; line-height: 1.2; }
.flags, .chain { display: flex; flex-wrap: wrap; gap: .3rem; align-items: center; margin: .5rem 0; }
.flags.note code { background: none; }
.chain span { border: 1px solid #8886; border-radius: 4px; padding: .05rem .45rem; }
.chain .limit { border: 2px solid #d04f54; font-weight: 600; }
.branches { display: grid; border-right: 2px solid #8886; padding-right: .4rem; }
.history { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(19rem, 100%), 1fr)); gap: 1rem; }
.history svg { color: #3b78c4; fill: CanvasText; }
.files td:first-child { width: 65%; white-space: normal; overflow-wrap: anywhere; }
.files td:nth-child(2) { width: auto; }
ul { padding-left: 1.2rem; overflow-wrap: anywhere; }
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

/// What stands between backticks is code.
std::string sentence_markup(std::string_view sentence) {
  std::string markup;
  for (bool code = false; !sentence.empty(); code = !code) {
    const std::string_view part = sentence.substr(0, sentence.find('`'));
    markup += code ? fmt::format("<code>{}</code>", escaped(part)) : escaped(part);
    sentence.remove_prefix(std::min(part.size() + 1, sentence.size()));
  }
  return markup;
}

std::string verdict_section(const Verdict& verdict) {
  std::string section =
      fmt::format(R"(<div class="verdict"><b>Bottleneck: {}</b>)", escaped(verdict.bottleneck));
  for (const std::string& sentence : verdict.sentences) {
    const bool advises = std::ranges::count(verdict.advice, sentence, &Advice::sentence) > 0;
    section += fmt::format("<p{}>{}</p>", advises ? R"( class="advice")" : "", sentence_markup(sentence));
  }
  return section + "</div>";
}

std::string megabytes(std::size_t bytes) {
  return fmt::format("{} MB", fmt::group_digits(std::llround(static_cast<double>(bytes) / 1e6)));
}

std::string figures_section(const Profile& profile) {
  std::string section = R"(<div class="figures">)";
  const auto add = [&section](const std::string& figure, const std::string& meaning) {
    section += fmt::format(R"(<div><b>{}</b><span class="note">{}</span></div>)", figure, meaning);
  };
  const auto count = [](std::uint64_t number) { return fmt::format("{}", fmt::group_digits(number)); };
  add(count(profile.samples), fmt::format("samples in {:.2f} s", profile.seconds));
  if (!profile.history.empty()) {
    add(fmt::format("{:.1f} of {}", profile.history.back().cpu_seconds / profile.seconds, profile.cores),
        fmt::format("cores busy; threads: {}", profile.threads));
    std::size_t resident = 0;
    for (const auto& moment : profile.history) resident = std::max(resident, moment.resident_bytes);
    add(megabytes(resident), "in the process; the reader's limit is " + megabytes(profile.memory_limit));
  }
  for (const StageProfile& stage : profile.stages) {
    const std::uint64_t lookups = stage.items / profile.ranks;
    if (!stage.hits || lookups == 0) continue;
    add(fmt::format("{}%", 100 * *stage.hits / lookups), fmt::format("cache hits: {}", count(*stage.hits)));
  }
  add(count(profile.skipped), "skipped");
  return section + "</div>";
}

std::string flags_markup(const std::vector<std::string>& flags) {
  std::string markup;
  for (const std::string& flag : flags) markup += fmt::format("<code>{}</code>", escaped(flag));
  return markup;
}

std::string chain_section(const Profile& profile, const std::string& bottleneck,
                          const Invocation& invocation) {
  // Each stage comes after its inputs, so those are the last branches that are still open.
  std::vector<std::string> branches;
  const auto add = [&](const StageProfile& stage) {
    const auto inputs = branches.end() - std::min<std::ptrdiff_t>(stage.inputs, std::ssize(branches));
    std::string before;
    if (stage.inputs > 1) {
      before = fmt::format(R"(<div class="branches"><div class="chain">{}</div></div>→)",
                           fmt::join(inputs, branches.end(), R"(</div><div class="chain">)"));
    } else if (inputs != branches.end()) {
      before = *inputs + "→";
    }
    branches.erase(inputs, branches.end());
    branches.push_back(fmt::format(R"({}<span{}><i style="width:.8em;background:{}"></i> {}</span>)", before,
                                   stage.name == bottleneck ? R"( class="limit")" : "",
                                   color_of(stage.name, profile), escaped(stage.name)));
  };
  std::ranges::for_each(profile.stages, add);
  add(profile.consumer);
  return fmt::format(R"(<h2>Chain</h2><div class="chain">{}</div><div class="flags">{}</div>)"
                     R"(<div class="flags note">By default: {}</div>)",
                     branches.back(), flags_markup(invocation.given), flags_markup(invocation.defaults));
}

std::string history_section(const Profile& profile) {
  // Batches arrive in steps, so a shorter stretch would only show those.
  const double stretch = profile.seconds / std::min(40.0, static_cast<double>(profile.consumer.items) / 2);
  Levels rate;
  Levels cores;
  Levels memory;
  millstream::Moment last;
  std::size_t resident = 0;
  for (const auto& moment : profile.history) {
    resident = std::max(resident, moment.resident_bytes);
    const double seconds = moment.seconds - last.seconds;
    const bool little_is_left = profile.seconds - moment.seconds < stretch / 2;
    if (&moment != &profile.history.back() && (seconds < stretch || little_is_left)) continue;
    rate.emplace_back(moment.seconds, static_cast<double>(moment.samples - last.samples) / seconds);
    cores.emplace_back(moment.seconds, (moment.cpu_seconds - last.cpu_seconds) / seconds);
    memory.emplace_back(moment.seconds, static_cast<double>(std::exchange(resident, 0)) / 1e6);
    last = moment;
  }
  if (rate.empty()) return {};
  return fmt::format(
      R"(<h2>Over time</h2><div class="history"><figure><b>Samples a second</b>{}</figure>)"
      "<figure><b>Cores busy</b>{}</figure><figure><b>Memory of the process, in MB</b>{}</figure></div>",
      level_chart(rate, 0), level_chart(cores, profile.cores), level_chart(memory, 0));
}

std::string slowest_section(const Profile& profile) {
  if (profile.slowest.empty()) return {};
  std::string section =
      R"(<h2>Slowest files</h2><table class="files"><tr><th>File, or its line<th>Stage<th>ms<th>Times the mean)";
  for (const auto& [origin, name, seconds] : profile.slowest) {
    double busy = 0;
    double items = 0;
    for (const StageProfile& stage : profile.stages) {
      if (stage.name != name) continue;
      busy += stage.cpu_seconds + stage.asleep_seconds;
      items += static_cast<double>(stage.items) / profile.ranks;
    }
    section += fmt::format("<tr><td>{}<td>{}<td>{:.2f}<td>{:.1f}", escaped(detail::one_line(origin)),
                           escaped(name), 1e3 * seconds, busy > 0 ? seconds * items / busy : 1);
  }
  return section + "</table>";
}

std::string skips_section(const std::vector<std::string>& skips) {
  if (skips.empty()) return {};
  std::string section = "<h2>The first skipped samples</h2><ul>";
  for (const std::string& message : skips)
    section += fmt::format("<li>{}", escaped(detail::one_line(message)));
  return section + "</ul>";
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
                     "the colours of the stages, without I/O threads that were mostly idle. A trace, from "
                     "--trace, has it all.</p>",
                     timeline_chart(profile));
}

}  // namespace

std::string page_of(const Subject& subject) {
  std::string page =
      fmt::format(R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{0}: {1}</title><style>{2}</style>
<h1>{0}</h1><p class="note">{1}</p>
)",
                  escaped(subject.title), escaped(detail::without_secrets(subject.input)), page_style);
  const Profile& profile = subject.profile;
  const bool measured = profile.samples > 0;  // A resumed run may have had nothing left to do.
  const Verdict found = verdict(profile);
  if (measured) page += figures_section(profile) + verdict_section(found);
  page += curves_section(subject.metrics);
  if (measured) {
    page += chain_section(profile, found.bottleneck, subject.invocation) + history_section(profile) +
            stages_section(profile) + slowest_section(profile) + skips_section(subject.skips) +
            timeline_section(profile);
  }
  return page + samples_section(subject.pictures) + "\n</html>\n";
}

}  // namespace millstream::command
