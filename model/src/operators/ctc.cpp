#include "graph/operation.hpp"
#include "millstream/model/operators.hpp"

namespace millstream::ops {
namespace {

using detail::Call;
using detail::Index;

class Ctc final : public detail::Operation {
  void infer(const Call& call) const override {
    const Shape& shape = call.in(logits).shape();
    call.expect(shape.size() == 3 && shape[1] > 0 && shape[2] > 1, "logits must be [batch, frames, classes]");
    call.expect(call.in(offsets).size() == shape[0] + 1, "there must be one label for each sample");
    call.out(loss).resize({shape[0]});
    call.out(counted).resize({shape[0]});
  }

  void forward(const Call& call) const override {
    const kernels::CtcBatch batch = batch_of(call);
    const Index samples = call.out(loss).size();
    float* from_start = table(call, "from_start", batch);
    call.backend().launch(kernels::LogNormalizer{batch.logits, batch.classes, normalizers(call)},
                          samples * batch.frames, batch.classes);
    call.backend().launch(kernels::CtcPaths{batch, false, from_start}, samples,
                          batch.frames * batch.most_states);
    call.backend().launch(
        kernels::CtcLoss{batch, from_start, call.out(loss).data(), call.out(counted).data()}, samples);
  }

  void backward(const Call& call) const override {
    const kernels::CtcBatch batch = batch_of(call);
    const Index samples = call.out(loss).size();
    float* to_end = table(call, "to_end", batch);
    const float scale =
        call.attributes<attributes::Ctc>().per_frame ? 1 / static_cast<float>(batch.frames) : 1;
    call.backend().launch(kernels::CtcPaths{batch, true, to_end}, samples, batch.frames * batch.most_states);
    call.backend().launch(
        kernels::CtcGradient{batch, table(call, "from_start", batch), to_end, call.out(loss).data(),
                             call.out_gradient(loss).data(), scale, call.in_gradient(logits).data()},
        samples * batch.frames, batch.classes);
  }

  enum : std::uint8_t { logits, labels, offsets };
  enum : std::uint8_t { loss, counted };

  static float* normalizers(const Call& call) {
    const Shape& shape = call.in(logits).shape();
    return call.scratch("normalizers", {shape[0], shape[1]});
  }

  static kernels::CtcBatch batch_of(const Call& call) {
    const Shape& shape = call.in(logits).shape();
    // A label that fits has no more symbols than frames.
    return {call.in(logits).data(),
            normalizers(call),
            call.in(labels).data<std::int32_t>(),
            call.in(offsets).data<std::int32_t>(),
            shape[1],
            shape[2],
            2 * shape[1] + 1};
  }

  static float* table(const Call& call, const char* name, const kernels::CtcBatch& batch) {
    return call.scratch(name, {call.out(loss).size(), batch.frames, batch.most_states});
  }
};

}  // namespace

Operator ctc(Name logits, Name labels, Name offsets, Name loss, Name counted, bool per_frame) {
  return {"ctc",
          {{"Logits", logits}, {"Labels", labels}, {"Offsets", offsets}},
          {{"Loss", loss}, {"Counted", counted}},
          std::make_shared<Ctc>(),
          attributes::Ctc{per_frame}};
}

}  // namespace millstream::ops
