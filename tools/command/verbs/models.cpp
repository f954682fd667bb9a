#include "models.hpp"

#include "millstream/tasks/model_kind.hpp"

namespace millstream::command {

AnyModel load_model(const Checkpoint& checkpoint, const ScopeOptions& options) {
  const std::string kind = model_kind(checkpoint);
  if (kind == "ctr") return Ctr::load(checkpoint, options);
  if (kind == "gnr") return Gnr::load(checkpoint, options);
  if (kind.starts_with("mlp")) return Mlp::load(checkpoint, options);
  return Ocr::load(checkpoint, options);
}

std::filesystem::path meta_file_for(const std::string& lines, const std::string& given) {
  if (!given.empty()) return given;
  if (!std::filesystem::is_other(lines) && detail::starts_like_a_csv(lines))
    throw Error({lines}, {}, "this is a CSV file", "run 'prepare avazu' on it first");
  std::filesystem::path beside = std::filesystem::path(lines).replace_filename(CtrDimensions::file_name);
  if (std::filesystem::exists(beside)) return beside;
  throw Error({lines}, {}, std::string("there is no ") + CtrDimensions::file_name + " beside it",
              "name one with --meta");
}

}  // namespace millstream::command
