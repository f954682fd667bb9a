#include <fmt/format.h>

#include <algorithm>
#include <array>

#include <fmt/ranges.h>
#include "lists.hpp"
#include "millstream/command/log.hpp"
#include "millstream/datasets/audit.hpp"
#include "ocr.hpp"
#include "ocr_flags.hpp"

namespace millstream::command {
namespace {

struct Check {
  std::vector<std::string> lists;
  std::vector<std::string> test;
  std::string dict;
  ResizeOptions image = OcrSettings().image;
  OcrArchitecture architecture;
  std::uint64_t rare_below = 5;
  std::uint64_t show = 10;
};

/// In the order of Finding::Kind.
constexpr std::array finding_names{"bad_line",       "missing_image", "unreadable_image", "empty_label",
                                   "too_long",       "duplicate",     "conflict",         "shared_image",
                                   "unknown_symbol", "rare_symbol",   "joined_lines",     "label_pattern"};

struct FindingsOfKind {
  std::uint64_t count = 0;
  Report::Rows shown;
};

AuditOptions audit_options(const Check& flags, const Common& common) {
  AuditOptions options{.train = flags.lists,
                       .test = flags.test,
                       .list = common.list,
                       .rare_below = flags.rare_below,
                       .width = flags.image.width,
                       .columns_per_frame = flags.architecture.columns_per_frame(),
                       .threads = common.threads,
                       .height = flags.image.height};
  if (!flags.dict.empty())
    warn_of_idle_entries(flags.dict, options.dictionary.emplace(LabelDictionary::load(flags.dict)));
  return options;
}

Report run(const Check& flags, const Common& common) {
  std::ranges::for_each(flags.lists, expect_label_list);
  std::ranges::for_each(flags.test, expect_label_list);
  std::array<FindingsOfKind, finding_names.size()> kinds;
  const AuditSummary summary = audit_label_lists(audit_options(flags, common), [&](const Finding& finding) {
    const auto kind = static_cast<std::size_t>(finding.kind);
    if (++kinds.at(kind).count > flags.show && flags.show > 0) return;
    kinds.at(kind).shown.push_back({{"origin", detail::one_line(to_string({finding.file, finding.line}))},
                                    {"kind", finding_names.at(kind)},
                                    {"message", detail::one_line(finding.message)}});
  });

  Report report;
  report.add("samples", summary.samples)
      .add("usable", summary.usable)
      .add("frames", summary.frames)
      .add("width_needed", summary.width_needed);
  Report::Rows shown;
  std::uint64_t hidden = 0;
  for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
    report.add(finding_names.at(kind), kinds.at(kind).count);
    shown.insert(shown.end(), kinds.at(kind).shown.begin(), kinds.at(kind).shown.end());
    hidden += kinds.at(kind).count - kinds.at(kind).shown.size();
  }
  std::vector<Json> findings;
  findings.reserve(shown.size());
  for (const auto& row : shown)
    findings.push_back(
        {{"kind", row.at("kind")}, {"message", row.at("message")}, {"origin", row.at("origin")}});
  report.add_json("findings", findings).tabulate("findings", {"origin", "kind", "message"}, shown);
  if (hidden > 0) log(fmt::format("{} findings are not shown; --show 0 shows all", hidden));

  const auto count = [&kinds](Finding::Kind kind) { return kinds.at(static_cast<std::size_t>(kind)).count; };
  const std::uint64_t missing = count(Finding::Kind::missing_image);
  if (const std::uint64_t bad =
          count(Finding::Kind::bad_line) + missing + count(Finding::Kind::unreadable_image);
      bad > 0) {
    report.fail(Error(fmt::format("training would fail: {} of {} samples cannot be read", bad,
                                  std::max(bad, summary.samples)),
                      2 * missing > summary.samples
                          ? "if the paths start from another folder, name it with --image-root"
                          : "repair them, or train with --on-error skip"));
  } else if (summary.usable == 0) {
    report.fail(Error("training would fail: no sample has a label that can be learnt"));
  }
  return report;
}

}  // namespace

Action declare_check(Flags& flags) {
  auto& own = flags.keep<Check>();
  flags.describe(
      "It decodes every image, and reports what would harm training, each finding with its file and line. "
      "The manual's page on label lists explains the findings. Give it the flags for the image size and the "
      "network that `train ocr` will get, since those decide which labels are too long.");
  flags.describe("The exit status is 1 if a line or an image cannot be read, or if no sample can be learnt.");
  flags.add_example("train/labels.txt --test test/labels.txt");
  flags.describe_result(fmt::format(
      "With --json, the result has `samples`, `usable` (the training samples that can be learnt), `frames` "
      "(the most that an image gives), `width_needed` (the least that fits every label), and `findings`, "
      "each with its `kind`, `message` and `origin`. It also counts each kind of finding: `{}`.",
      fmt::join(finding_names, "`, `")));
  flags.texts("lists", own.lists, "Names the label lists to train on.").placeholder("FILE").required();
  flags.texts("--test", own.test, "Names the label lists to test on.").placeholder("FILE");
  flags.path("--dict", own.dict, "FILE", "Names the dictionary that the labels' symbols should be in.")
      .default_help("By default, one is built from the training lists.");
  flags.number("--rare-below", own.rare_below,
               "Reports the symbols that the training labels have fewer than N of.", {0});
  flags.number("--show", own.show,
               "Limits the number of findings that are shown of each kind. With 0, all are shown.", {0});
  flags.list_under("The model that will be trained");
  add_image_shape(flags, own.image);
  flags["--image-shape"].shown_default("");
  add_image_height(flags, own.image);
  flags["--image-height"].default_help("Without --image-shape, the default is 32.");
  flags.numbers("--filters", own.architecture.filters,
                "Sets the number of channels in each group of convolutions. Only the number of groups "
                "matters here, since it decides the default pooling.",
                {1, 4096});
  add_pooling(flags, own.architecture.pooling);
  add_list_flags(flags);
  return [&own](const Common& common) { return run(own, common); };
}

}  // namespace millstream::command
