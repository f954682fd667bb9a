#include "gnr.hpp"

#include "millstream/tasks/gnr.hpp"

namespace millstream::command {

Model gnr_model() {
  return {.name = "gnr",
          .summary = "Trains the Globally Normalized Reader, which finds the answer to a question in a text.",
          .train = declare_train_gnr,
          .eval = declare_eval_gnr,
          .infer = declare_infer_gnr,
          .predictor = predictor_of<Gnr>,
          .batch_size = 32,
          .raw_data = "a SQuAD file",
          .readers = {{"gnr", "Reads prepared questions and their contexts.", declare_read_gnr}},
          .preparers = {{"squad", "Prepares SQuAD's questions and GloVe's word vectors for `train gnr`.",
                         declare_prepare_squad}}};
}

}  // namespace millstream::command
