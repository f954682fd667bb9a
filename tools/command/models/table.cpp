#include "ctr/ctr.hpp"
#include "gnr/gnr.hpp"
#include "millstream/command/program.hpp"
#include "mlp/mlp.hpp"
#include "ocr/ocr.hpp"

namespace millstream::command {

const std::vector<Model>& standard_models() {
  static const std::vector<Model> table{ocr_model(), mlp_model(), mlp_graph_model(), ctr_model(),
                                        gnr_model()};
  return table;
}

}  // namespace millstream::command
