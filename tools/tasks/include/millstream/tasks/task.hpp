#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>

#include "millstream/tasks/json.hpp"
#include "millstream/trainer/checkpoint.hpp"
#include "millstream/trainer/scores.hpp"

namespace millstream {

/// Stores a model's settings in its checkpoint. `settings` is an object, with the model's name under "model".
/// Write out every default, so that a later change of a default cannot alter a stored model.
void store_settings(Checkpoint& checkpoint, const Json& settings);

/// Returns the settings that `store_settings` put in a checkpoint. Throws an Error unless the stored name is
/// `model`, or `model` followed by a dash and a variant, such as "mlp-graph" for "mlp".
Json stored_settings(const Checkpoint& checkpoint, std::string_view model);

namespace detail {
[[noreturn]] void throw_damaged_settings(const Checkpoint& checkpoint, const Json::Mismatch& error);
}

/// The base of a class that joins a model's reader, network, scores and checkpoint, such as `Ocr`. It gives
/// the class `load` and `save`. The class's constructor builds `network_` and sets `output_`, and the class
/// has these members:
///
///     // Adds what rebuild needs, with store_settings.
///     void describe(Checkpoint& checkpoint) const;
///     // Makes the model that the checkpoint describes, but with random weights.
///     static Model rebuild(const Checkpoint& checkpoint, const NetworkOptions& options);
///     Evaluator evaluator() const;
template <class Model>
class Task {
 public:
  /// Loads a model from a checkpoint file, onto the device in `options`. Throws an Error if the file is
  /// damaged or holds another kind of model.
  static Model load(const std::filesystem::path& checkpoint, const ScopeOptions& options = {}) {
    return load(Checkpoint::load(checkpoint), options);
  }

  /// Rebuilds a model from a checkpoint in memory, on the device in `options`. Throws an Error if the
  /// checkpoint is damaged or holds another kind of model.
  static Model load(const Checkpoint& checkpoint, const ScopeOptions& options = {}) try {
    Model model = Model::rebuild(checkpoint, {.scope = options});
    checkpoint.restore(model.network());
    return model;
  } catch (const Json::Mismatch& error) {
    detail::throw_damaged_settings(checkpoint, error);
  } catch (const std::invalid_argument& error) {
    throw Error({checkpoint.file()}, {}, error.what());  // Settings that are refused are the file's fault.
  }

  /// Saves the weights and all else that `load` needs. The file has no trainer's state, so it can start a new
  /// run but cannot resume one.
  void save(const std::filesystem::path& path) const {
    Checkpoint checkpoint(network_);
    static_cast<const Model&>(*this).describe(checkpoint);
    checkpoint.save(path);
  }

  /// The model's network, to give to a `Trainer`.
  Network& network() { return network_; }
  /// The name of the network's variable from which predictions are read.
  const std::string& output() const { return output_; }

 private:
  friend Model;
  explicit Task(const NetworkOptions& options) : network_(options) {}

  Network network_;
  std::string output_;
};

}  // namespace millstream
