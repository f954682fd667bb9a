#pragma once

#include <map>
#include <string>
#include <vector>

#include "millstream/command/model.hpp"

namespace millstream::command {

/// The row of the model that a checkpoint holds. Throws an Error if there is none.
const Model& model_of(const Checkpoint& checkpoint, const std::vector<Model>& models);

/// What `eval` and `infer` have in common: the flags of all models, and the choice of one by its checkpoint.
class Uses {
 public:
  /// The values of the verb's own flags.
  struct Values {
    std::string checkpoint;
    std::string input;
    std::size_t batch_size = 0;  ///< Left to the model.
    std::string out;
    std::string preset;
  };

  /// Adds each model's flags for that `verb`, under a heading for the model.
  Uses(Flags& flags, const std::vector<Model>& models, std::function<Use(Flags&)> Model::* verb);

  Report run(const Values& values, const Common& common) const;

 private:
  void refuse_flags_of_others(const Model& model, const Request& request) const;

  const Flags* flags_;
  const std::vector<Model>* models_;
  std::map<const Model*, Use> uses_;
  std::map<const Flag*, const Model*> owners_;  // Of the flags that models have added.
};

/// Adds --batch-size, with each model's default in the help.
void add_batch_size(Flags& flags, std::size_t& size, const std::vector<Model>& models);

}  // namespace millstream::command
