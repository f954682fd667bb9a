#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "output/profile_files.hpp"

namespace millstream::command {

/// The flags that `train` has for every model.
struct Training {
  std::string train;
  std::string test;
  std::string out;
  std::string init;
  std::string config;
  std::string preset;
  bool resume = false;

  std::size_t batch_size = 0;
  std::size_t shuffle = 0;
  std::int64_t passes = 10;
  std::string optimizer = "adam";
  double learning_rate = 1e-3;
  double momentum = 0.9;
  double epsilon = 0;  ///< Left to the optimizer.
  double l2 = 0;
  double clip = 0;
  std::string schedule = "cosine";
  double schedule_a = 0;
  double schedule_b = 0;
  double average = 0;
  std::int64_t average_window = 0;

  std::int64_t log_period = 100;
  std::int64_t test_period = 0;
  std::int64_t stats_period = 0;
  std::int64_t save_every = 0;
  double save_minutes = 10;
  int keep = 3;
  ProfileFiles profile;

  // What the flags, the file and the preset came to.
  std::string settings_toml;
  std::map<std::string, std::string> decisive;  ///< The settings that a resumed run must share.
};

}  // namespace millstream::command
