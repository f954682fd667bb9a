#pragma once

#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "millstream/pipeline/profile.hpp"

// The drawings on a profile's page, as SVG.
namespace millstream::command {

/// A CSS colour, the same for a stage wherever it is drawn.
std::string color_of(const std::string& stage, const Profile& profile);

/// A row for each thread, but for the I/O threads only the busiest few, and none that is mostly idle. It
/// draws as many of the first spans as a browser shows with ease.
std::string timeline_chart(const Profile& profile);

/// For each stretch of a run, its end in seconds, and the value during it.
using Levels = std::vector<std::pair<double, double>>;
/// Its scale goes from 0 to `least_top` or more.
std::string level_chart(const Levels& levels, double least_top);

/// Values by step, for each kind of line in metrics.jsonl.
using Curves = std::map<std::string, std::vector<std::pair<double, double>>>;
std::string curve_chart(const Curves& curves);

}  // namespace millstream::command
