#include "gnr.hpp"

#include "millstream/tasks/gnr.hpp"

namespace millstream::command {

Model gnr_model() {
  return {.name = "gnr",
          .summary = "The Globally Normalized Reader, which answers questions",
          .train = declare_train_gnr,
          .eval = declare_eval_gnr,
          .infer = declare_infer_gnr,
          .predictor = predictor_of<Gnr>,
          .batch_size = 32,
          .raw_data = "a SQuAD file",
          .readers = {{"gnr", "Questions and their contexts", declare_read_gnr}},
          .preparers = {{"squad", "SQuAD's questions and GloVe's vectors, for gnr", declare_prepare_squad}}};
}

}  // namespace millstream::command
