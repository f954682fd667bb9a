#pragma once

#include <optional>
#include <string>
#include <vector>

#include "millstream/command/training.hpp"
#include "millstream/tasks/ocr.hpp"
#include "ocr_flags.hpp"
#include "sample.hpp"

namespace millstream::command {

/// The flags of `train ocr`.
struct TrainOcr {
  bool for_signs() const { return training.preset == "signs"; }
  /// It is taken on first use, since that reads all the lists.
  const ListSample& sample(const Common& common) const {
    return taken_sample ? *taken_sample : taken_sample.emplace(lists, common);
  }

  Training training;
  std::vector<std::string> lists;  ///< `training` has only the first.
  std::string dict;
  /// What goes with --image-shape. Without that flag, `choose_for_lines` has its say.
  OcrSettings model{.image = OcrBatchOptions().image, .architecture = {}};
  bool bidi_is_given = false;
  bool augment = false;
  bool imitate = false;
  Rendering rendering;
  double rendered_weight = 1;
  /// Lines for the log, which say what was chosen and why.
  std::string choices;
  mutable std::optional<ListSample> taken_sample;
};

/// Gives the flags that are still open the values which suit the lists, or those of --preset signs.
void choose_for_lines(Flags& flags, TrainOcr& own);

/// The flags that size a network.
std::vector<Setting> settings_of(const OcrArchitecture& network, const std::string& origin);

}  // namespace millstream::command
