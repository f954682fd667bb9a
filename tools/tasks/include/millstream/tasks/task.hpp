#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>

#include "millstream/tasks/json.hpp"
#include "millstream/trainer/checkpoint.hpp"
#include "millstream/trainer/scores.hpp"

namespace millstream {

/// Stores a model's settings in its checkpoint, with its name under "model". Write every default out, so that
/// a later change of default cannot alter a stored model.
void store_settings(Checkpoint& checkpoint, const Json& settings);

/// What `store_settings` stored. Throws an Error unless the name there is `model`, or a variant of it that
/// goes on after a dash.
Json stored_settings(const Checkpoint& checkpoint, std::string_view model);

namespace detail {
[[noreturn]] void throw_damaged_settings(const Checkpoint& checkpoint, const Json::Mismatch& error);
}

/// The base of a class that joins a model's reader, network, scores and checkpoint. That class's constructor
/// builds `network_` and sets `output_`, and it has these members:
///
///     // Adds what `rebuild` needs, with `store_settings`.
///     void describe(Checkpoint& checkpoint) const;
///     // Makes the model that the checkpoint describes, but with random weights.
///     static Model rebuild(const Checkpoint& checkpoint, const NetworkOptions& options);
///     Evaluator evaluator() const;
template <class Model>
class Task {
 public:
  static Model load(const std::filesystem::path& checkpoint, const ScopeOptions& options = {}) {
    return load(Checkpoint::load(checkpoint), options);
  }

  static Model load(const Checkpoint& checkpoint, const ScopeOptions& options = {}) try {
    Model model = Model::rebuild(checkpoint, {.scope = options});
    checkpoint.restore(model.network());
    return model;
  } catch (const Json::Mismatch& error) {
    detail::throw_damaged_settings(checkpoint, error);
  } catch (const std::invalid_argument& error) {
    throw Error({checkpoint.file()}, {}, error.what());  // Settings that are refused are the file's fault.
  }

  void save(const std::filesystem::path& path) const {
    Checkpoint checkpoint(network_);
    static_cast<const Model&>(*this).describe(checkpoint);
    checkpoint.save(path);
  }

  Network& network() { return network_; }
  /// The variable that predictions are read from.
  const std::string& output() const { return output_; }

 private:
  friend Model;
  explicit Task(const NetworkOptions& options) : network_(options) {}

  Network network_;
  std::string output_;
};

}  // namespace millstream
