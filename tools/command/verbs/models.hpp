#pragma once

#include <variant>

#include "flags/commands.hpp"

namespace millstream::command {

using AnyModel = std::variant<Ocr, Mlp, Ctr, Gnr>;

AnyModel load_model(const Checkpoint& checkpoint, const ScopeOptions& options);

template <class Model>
std::size_t batch_size_for(std::size_t given) {
  if (given > 0) return given;
  return std::same_as<Model, Ocr> || std::same_as<Model, Gnr> ? 32 : 1000;
}

/// `given`, or else the meta file beside `lines`.
std::filesystem::path meta_file_for(const std::string& lines, const std::string& given);

}  // namespace millstream::command
