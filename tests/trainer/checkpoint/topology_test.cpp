#include "millstream/model/layers.hpp"
#include "millstream/trainer/diagnostics.hpp"
#include "support/support.hpp"

namespace {

TEST(PaddleTopology, NamesAnActivationAlikeWhetherItIsTheLayersOwnOrNot) {
  using ms::layers::Activation;
  for (const auto& [activation, activate, name] : {std::tuple{Activation::relu, &ms::layers::relu, "relu"},
                                                   {Activation::tanh, &ms::layers::tanh, "tanh"},
                                                   {Activation::sigmoid, &ms::layers::sigmoid, "sigmoid"},
                                                   {Activation::softmax, &ms::layers::softmax, "softmax"}}) {
    ms::Network own;
    const std::string output =
        ms::layers::dense(own, {own.input({.name = "x", .shape = {4}})}, 3, {.activation = activation});
    ms::Network apart;
    const std::string linear = ms::layers::dense(apart, {apart.input({.name = "x", .shape = {4}})}, 3);
    EXPECT_EQ(ms::paddle_topology(own, output), ms::paddle_topology(apart, activate(apart, linear)));
    EXPECT_THAT(ms::paddle_topology(own, output), testing::HasSubstr(name));
  }
}

}  // namespace
