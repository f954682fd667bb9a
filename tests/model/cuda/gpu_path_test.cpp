// As much of the model's GPU path as can run without a GPU.

#include <cxxabi.h>

#include <cstring>
#include <fstream>
#include <set>
#include <typeinfo>

#include "cpu/backend.hpp"
#include "cuda/gemm.hpp"
#include "kernels/block_wide.hpp"
#include "millstream/model/ctr_network.hpp"
#include "millstream/model/detail/operator_checks.hpp"
#include "millstream/model/ocr_network.hpp"
#include "millstream/pipeline/detail/gpu.hpp"
#include "model/fixture.hpp"
#include "model/gnr_batch.hpp"

#ifdef CUDA_MODULE
#include "cuda/convolution_descriptors.hpp"
#endif

namespace {

using ms::detail::Convolution;
using ms::detail::Index;

/// Runs kernels one GPU thread at a time, last first, and products as a plain column-major BLAS would.
/// New memory is full of NaN. Convolutions are cuDNN's on a real GPU, and the CPU's here.
class EmulatedGpu final : public ms::detail::Backend {
 public:
  ms::Device device() const override { return ms::Device::cuda(); }
  std::string describe() const override { return "emulated"; }

  std::shared_ptr<void> allocate(std::size_t bytes) override {
    if (bytes > largest_allocation) throw ms::detail::OutOfGpuMemory();
    ++allocations;
    auto memory = cpu_->allocate(bytes);
    std::memset(memory.get(), 0xFF, bytes);
    return memory;
  }

  void copy(void* to, const void* from, std::size_t bytes) override { cpu_->copy(to, from, bytes); }
  void upload(void* to, const void* from, std::size_t bytes) override {
    ++uploads;
    copy(to, from, bytes);
  }
  void download(void* to, const void* from, std::size_t bytes) override {
    ++downloads;
    copy(to, from, bytes);
  }

  void launch(const ms::kernels::Kernel& kernel, Index rows, Index width) override {
    ++launches;
    std::visit(
        [&]<class K>(const K& chosen) {
          kernels.insert(typeid(K).name());
          run(ms::kernels::Blocks<K>{chosen, rows, width});
        },
        kernel);
  }

  void recur(std::span<const ms::detail::Link> links) override {
    for (const ms::detail::Link& link : links) {
      std::visit([&]<class K>(const K&) { kernels.insert(typeid(K).name()); }, link.cell);
      run(ms::kernels::LinkTiles(link));
    }
  }

  void multiply(const ms::detail::Matrix& a, const ms::detail::Matrix& b,
                const ms::detail::Product& out) override {
    const ms::detail::Gemm gemm(a, b, out);
    EXPECT_GE(gemm.a.leading, gemm.a.transpose ? gemm.k : gemm.m);
    EXPECT_GE(gemm.b.leading, gemm.b.transpose ? gemm.n : gemm.k);
    EXPECT_GE(gemm.c_leading, gemm.m);
    const auto at = [](const ms::detail::Gemm::Operand& x, Index row, Index column) {
      return x.transpose ? x.data[column + row * x.leading] : x.data[row + column * x.leading];
    };
    for (Index i = 0; i < gemm.m * gemm.n; ++i) {
      float& c = gemm.c[i % gemm.m + i / gemm.m * gemm.c_leading];
      c = gemm.beta == 0 ? 0 : gemm.beta * c;
      for (Index p = 0; p < gemm.k; ++p) c += at(gemm.a, i % gemm.m, p) * at(gemm.b, p, i / gemm.m);
    }
  }

  void convolve(const Convolution& shape, const float* x, const float* filter, const float* bias,
                float* y) override {
    cpu_->convolve(shape, x, filter, bias, y);
  }
  void convolve_input_gradient(const Convolution& shape, const float* dy, const float* filter,
                               float* dx) override {
    cpu_->convolve_input_gradient(shape, dy, filter, dx);
  }
  void convolve_filter_gradient(const Convolution& shape, const float* x, const float* dy,
                                float* dfilter) override {
    cpu_->convolve_filter_gradient(shape, x, dy, dfilter);
  }

  std::set<std::string> kernels;
  int allocations = 0;
  int launches = 0;
  int uploads = 0;
  int downloads = 0;
  std::size_t largest_allocation = SIZE_MAX;

 private:
  static void run(const auto& blocks) {
    for (Index block = blocks.count(); block-- > 0;) blocks(block);
  }

  std::shared_ptr<Backend> cpu_ = ms::detail::make_cpu_backend(1);
};

class GpuPath : public testing::Test {
 public:
  ms::Network make_network() const {
    ms::Network network(ms::Scope(gpu), 0);
    ms::build_ocr_network(network, {.width = 16, .height = 4, .symbols = 3}, {.filters = {2}, .hidden = 2});
    return network;
  }

  /// Blank images with empty labels, which claim to be on `device`.
  static ms::Batch make_batch(std::int64_t rows, ms::Device device) {
    std::vector<ms::Column> columns{
        {ms::Tensor::from(std::vector<std::uint8_t>(rows * 64), {rows, 4, 16, 1}), "image"},
        {ms::Tensor::from<std::int32_t>({}, {0}), "label", ms::Layout::ragged,
         ms::Tensor::from(std::vector<std::int32_t>(rows + 1), {rows + 1})}};
    const ms::Batch host(columns, std::vector<ms::Origin>(rows));
    for (ms::Tensor* array : {static_cast<ms::Tensor*>(columns.data()), static_cast<ms::Tensor*>(&columns[1]),
                              &columns[1].offsets}) {
      *array = {owner_of(*array), array->dtype(), array->shape(), device};
    }
    return ms::detail::on_device(host, columns, nullptr, {});
  }

  std::shared_ptr<EmulatedGpu> gpu = std::make_shared<EmulatedGpu>();
};

TEST_F(GpuPath, EveryDeclaredOperatorMatchesTheCpuWhenRunAsGpuThreads) {
  std::set<std::string> declared;
  for (const char* path : {MODEL_DIR "/include/millstream/model/operators.hpp",
                           MODEL_DIR "/src/operators/search/search_operators.hpp"}) {
    std::ifstream header(path);
    for (std::string line; std::getline(header, line);) {
      if (line.starts_with("Operator ")) declared.insert(line.substr(9, line.find('(') - 9));
    }
  }

  ms::Scope scope(gpu);
  std::set<std::string> checked;
  for (const auto& check : ms::detail::compare_operators_with_cpu(scope)) {
    checked.insert(check.type);
    EXPECT_LT(check.error, 1e-5) << check.type;
  }
  EXPECT_EQ(checked, declared);
  EXPECT_EQ(gpu->kernels.size(), std::variant_size_v<ms::kernels::Kernel>);
}

TEST_F(GpuPath, TheCudaModuleHasEveryKernelThatTheOperatorsLaunch) {
#ifdef CUDA_MODULE
  const auto demangled = [](const char* name) -> std::string {
    const std::unique_ptr<char, decltype(&std::free)> text(
        abi::__cxa_demangle(name, nullptr, nullptr, nullptr), std::free);
    return text ? text.get() : name;
  };
  ms::Scope scope(gpu);
  ms::detail::compare_operators_with_cpu(scope);
  const std::string module = Folder().read(CUDA_MODULE);
  ASSERT_FALSE(gpu->kernels.empty());
  std::string entries;
  for (std::size_t at = 0;
       (at = module.find("_ZN10millstream6detail9gpu_entry", at + 1)) != std::string::npos;)
    entries += demangled(module.c_str() + at);
  for (const std::string& mangled : gpu->kernels)
    EXPECT_THAT(entries, testing::HasSubstr("gpu_entry<" + demangled(mangled.c_str()) +
                                            (mangled.ends_with("EEE") ? " >" : ">")));
#else
  GTEST_SKIP() << "built without CUDA";
#endif
}

TEST_F(GpuPath, CudnnAgreesWithOurShapesAndStrides) {
#ifdef CUDA_MODULE
  const ms::detail::ConvolutionDescriptors descriptors(
      {.batch = 2, .height = 7, .width = 9, .channels = 3, .filters = 4, .size = 5});
  std::array<int, 4> sizes{};
  auto& [n, c, h, w] = sizes;
  ASSERT_EQ(cudnnGetConvolution2dForwardOutputDim(descriptors.convolution.get(), descriptors.x.get(),
                                                  descriptors.filter.get(), &n, &c, &h, &w),
            CUDNN_STATUS_SUCCESS);
  EXPECT_THAT(sizes, testing::ElementsAre(2, 4, 7, 9));

  const auto strides_of = [&sizes](const auto& tensor) {
    std::array<int, 4> strides{};
    cudnnDataType_t type{};
    int rank = 0;
    EXPECT_EQ(cudnnGetTensorNdDescriptor(tensor.get(), 4, &type, &rank, sizes.data(), strides.data()),
              CUDNN_STATUS_SUCCESS);
    return strides;
  };
  EXPECT_THAT(strides_of(descriptors.x), testing::ElementsAre(7 * 9 * 3, 1, 9 * 3, 3));
  EXPECT_THAT(strides_of(descriptors.y), testing::ElementsAre(7 * 9 * 4, 1, 9 * 4, 4));
  EXPECT_THAT(strides_of(descriptors.stored_filter), testing::ElementsAre(3 * 25, 25, 5, 1));
  EXPECT_THAT(strides_of(descriptors.turned_filter), testing::ElementsAre(3 * 25, 1, 5 * 3, 3));
#else
  GTEST_SKIP() << "built without CUDA";
#endif
}

TEST_F(GpuPath, ASteadyStepNeitherWaitsNorAllocates) {
  ms::Network network = make_network();
  const auto step = [&](const ms::Batch& batch) {
    gpu->allocations = gpu->uploads = gpu->downloads = 0;
    network.forward(batch, {.training = true});
    network.backward();
  };
  step(make_batch(5, ms::Device::cuda()));
  step(make_batch(4, ms::Device::cuda()));
  EXPECT_EQ(gpu->allocations, 0);
  EXPECT_EQ(gpu->uploads, 0);
  EXPECT_EQ(gpu->downloads, 0);

  step(make_batch(4, ms::Device::cuda(1)));
  EXPECT_EQ(gpu->uploads, 3) << "a batch on another device comes from its copy on the CPU";
}

TEST_F(GpuPath, UpdatesAreOneLaunchUnlessTheyDependOnOneAnother) {
  const auto launches_for = [&](const std::vector<ms::Operator>& operators) {
    ms::Net net;
    for (const ms::Operator& op : operators) net.add(op);
    ms::Scope emulated(gpu);
    ms::Scope cpu;
    const std::map<std::string, std::int64_t> sizes{{"a", 300}, {"b", 300}, {"c", 0}, {"d", 7}};
    for (ms::Scope* scope : {&emulated, &cpu}) {
      ms::Random random({1});
      for (const auto& [name, size] : sizes) {
        for (const char* kind : {"", ".g", ".s", ".t"}) {
          std::vector<float> values(size);
          for (float& value : values) value = static_cast<float>(random.uniform());
          scope->create(name + kind).assign(ms::Tensor::from(values, {size}));
        }
      }
    }
    gpu->launches = 0;
    net.run(emulated);
    net.run(cpu);
    for (const std::string& name : net.outputs()) {
      EXPECT_THAT(to_vector(emulated[name].read().values<float>()),
                  near(to_vector(cpu[name].read().values<float>()), 1e-6F))
          << name;
    }
    return gpu->launches;
  };
  const ms::Operator first = ops::sgd("a", "a.g", {0.5});
  EXPECT_EQ(launches_for({first, ops::adam("b", "b.g", "b.s", "b.t", {0.5}), ops::sgd("c", "c.g", {0.5}),
                          ops::momentum("d", "d.g", "d.s", {0.5})}),
            1);
  EXPECT_EQ(launches_for({first, ops::tanh("b.s", "b.g"), ops::sgd("b", "b.g", {0.5})}), 2);
  EXPECT_EQ(launches_for({first, ops::tanh("b.s", "a.g"), ops::sgd("b", "a.g", {0.5})}), 3);
  EXPECT_EQ(launches_for({first, ops::sgd("b", "a", {0.5})}), 2);
}

TEST_F(GpuPath, ASparseNetworkHasTheCpusGradients) {
  const auto sparse = [](const char* name, std::int32_t width) {
    return ms::Column{ms::Tensor::from<float>({1, -2, 0.5}, {3}),
                      name,
                      ms::Layout::sparse,
                      ms::Tensor::from<std::int32_t>({0, 2, 2, 3}, {4}),
                      {},
                      ms::Tensor::from<std::int32_t>({width - 1, 1, 1}, {3}),
                      width};
  };
  const ms::Batch batch(
      {sparse("dnn_input", 5), sparse("lr_input", 900), {ms::Tensor::from<float>({1, 0, 0}, {3}), "click"}},
      std::vector<ms::Origin>(3));
  ms::Network emulated(ms::Scope(gpu), 0);
  ms::Network cpu;
  for (ms::Network* network : {&emulated, &cpu}) {
    ms::build_ctr_network(*network, 5, 900);
    network->forward(batch, {.training = true});
    network->backward();
  }
  EXPECT_THAT(emulated.scope()["___fc_layer_1__.w0@GRAD"].shape(), testing::ElementsAre(2, 1));
  for (const ms::Parameter& parameter : cpu.parameters()) {
    const auto gradient_in = [&](const ms::Network& network) {
      return to_vector(network.scope()[ms::gradient_name(parameter.name)].read().values<float>());
    };
    EXPECT_THAT(gradient_in(emulated), near(gradient_in(cpu), 1e-5F)) << parameter.name;
  }
}

TEST_F(GpuPath, TheQuestionAnsweringNetworkHasTheCpusGradients) {
  ms::Network emulated(ms::Scope(gpu), 0);
  ms::Network cpu;
  for (ms::Network* network : {&emulated, &cpu}) {
    ms::build_gnr_network(*network, tiny_vectors(), {.hidden = 3, .layers = 2, .end_layers = 2, .beam = 4});
    network->forward(tiny_batch(tiny_questions()), {.training = true});
    network->backward();
  }
  EXPECT_EQ(gpu->downloads, 1) << "only the starts that were kept are waited for";
  for (const ms::Parameter& parameter : cpu.parameters().subspan(1)) {
    const auto gradient_in = [&](const ms::Network& network) {
      return to_vector(network.scope()[ms::gradient_name(parameter.name)].read().values<float>());
    };
    EXPECT_THAT(gradient_in(emulated), near(gradient_in(cpu), 1e-5F)) << parameter.name;
  }
}

TEST_F(GpuPath, RunningOutOfMemoryNamesTheBatchSize) {
  ms::Network network = make_network();
  gpu->largest_allocation = 10'000;
  EXPECT_THAT(error_of([&] { network.forward(make_batch(64, ms::Device::cuda())); }),
              testing::EndsWith("for a batch size of 64"));
}

}  // namespace
