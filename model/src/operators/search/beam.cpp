#include "graph/operation.hpp"
#include "millstream/pipeline/error.hpp"
#include "search_operators.hpp"

namespace millstream::ops {
namespace {

using detail::Call;
using detail::Index;

bool is_beam(const Variable& kept, Index samples) {
  return kept.shape().size() == 2 && kept.shape()[0] == samples;
}
kernels::Beam as_beam(const Variable& kept) { return {kept.data<std::int32_t>(), kept.shape()[1]}; }

class Prune final : public detail::Operation {
  void infer(const Call& call) const override {
    const Index samples = call.in(cuts).size() - 1;
    call.expect(samples >= 0, "it needs offsets");
    call.expect(!has_parents(call) ||
                    (call.in(parents).size() == call.in(scores).size() && is_beam(call.in(before), samples)),
                "each path needs a parent, and each sample its kept parents");
    call.out().resize({samples, call.attributes<attributes::Prune>().width}, DType::int32);
  }

  void forward(const Call& call) const override {
    const Index width = call.attributes<attributes::Prune>().width;
    const bool masked = has_parents(call);
    call.backend().launch(kernels::Prune{call.in(scores).data(), call.in(cuts).data<std::int32_t>(),
                                         masked ? call.in(parents).data<std::int32_t>() : nullptr,
                                         masked ? as_beam(call.in(before)) : kernels::Beam{},
                                         call.out().data<std::int32_t>(), width},
                          call.out().shape()[0], width * width);
  }

  enum : std::uint8_t { scores, cuts, parents, before };

  static bool has_parents(const Call& call) { return call.input_count() > parents; }
};

/// Its inputs are each step's scores, then each step's kept paths, and then the gold paths.
class BeamLoss final : public detail::Operation {
  static Index steps_of(const Call& call) { return static_cast<Index>(call.input_count() / 2); }

  static kernels::Contest contest(const Call& call, Index step) {
    const Index steps = steps_of(call);
    const Index samples = call.out().size();
    return {step, call.in(step).data(), as_beam(call.in(steps + step)),
            call.in(2 * steps).data<std::int32_t>() + step * samples,
            call.scratch<std::int32_t>("deciding", {samples})};
  }

  void infer(const Call& call) const override {
    const Index steps = steps_of(call);
    const Shape& gold = call.in(2 * steps).shape();
    call.expect(gold.size() == 2 && gold[0] == steps, "the gold paths must be [steps, samples]");
    for (Index step = 0; step < steps; ++step)
      call.expect(is_beam(call.in(steps + step), gold[1]), "the kept paths must be [samples, width]");
    call.out().resize({gold[1]});
  }

  void forward(const Call& call) const override {
    for (Index step = 0; step < steps_of(call); ++step)
      call.backend().launch(
          kernels::BeamLoss{contest(call, step), step + 1 == steps_of(call), call.out().data()},
          call.out().size());
  }

  void backward(const Call& call) const override {
    for (Index step = 0; step < steps_of(call); ++step) {
      Variable& dscores = call.in_gradient(step);
      dscores.fill(0);
      call.backend().launch(kernels::BeamLossGradient{contest(call, step), call.out().data(),
                                                      call.out_gradient().data(), dscores.data()},
                            call.out().size());
    }
  }
};

}  // namespace

Operator prune(Name scores, Name offsets, Name kept, int width, Name parents, Name kept_parents) {
  detail::require(width > 0, "prune: the beam must be at least 1 wide");
  std::vector<Binding> inputs{{"Scores", scores}, {"Offsets", offsets}};
  if (!parents.empty()) inputs.insert(inputs.end(), {{"Parents", parents}, {"KeptParents", kept_parents}});
  return {"prune", std::move(inputs), {{"Kept", kept}}, std::make_shared<Prune>(), attributes::Prune{width}};
}

Operator beam_loss(const std::vector<std::string>& scores, const std::vector<std::string>& kept, Name gold,
                   Name loss) {
  detail::require(!scores.empty() && scores.size() == kept.size(),
                  "beam_loss: each step needs its scores and its kept paths");
  std::vector<std::string> inputs = scores;
  inputs.insert(inputs.end(), kept.begin(), kept.end());
  inputs.push_back(gold);
  return {"beam_loss", detail::numbered(inputs), {{"Loss", loss}}, std::make_shared<BeamLoss>()};
}

}  // namespace millstream::ops
