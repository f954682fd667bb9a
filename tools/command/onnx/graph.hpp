#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "millstream/pipeline/tensor.hpp"

namespace onnx {
class ModelProto;
}  // namespace onnx

namespace millstream::command {

/// Builds an ONNX model of operator set 13. Each function that adds a value returns its name.
class OnnxGraph {
 public:
  /// A size, or the name of one that each run chooses.
  using Axis = std::variant<std::int64_t, std::string>;
  using Integers = std::vector<std::int64_t>;
  struct Attribute {
    std::string name;
    std::variant<std::int64_t, Integers, std::string, std::vector<std::string>> value;
  };
  /// ONNX's numbers for the types that `Cast` is asked for.
  static const std::int64_t int32_type;
  static const std::int64_t bool_type;

  explicit OnnxGraph(const std::string& name);

  /// Inputs and outputs are float32.
  std::string input(const std::string& name, const std::vector<Axis>& shape);
  void output(const std::string& value, const std::string& name, const std::vector<Axis>& shape);
  std::string floats(const std::vector<float>& values, const Shape& shape);
  std::string integers(const Integers& values);
  std::string node(const std::string& type, const std::vector<std::string>& inputs,
                   const std::vector<Attribute>& attributes = {});
  void add_metadata(const std::string& key, const std::string& value);

  /// The contents of the file. Throws an Error if it would be over protobuf's limit of 2 GiB.
  std::string bytes() const;

 private:
  std::string next_name(const std::string& kind) { return kind + '_' + std::to_string(names_++); }

  std::shared_ptr<onnx::ModelProto> model_;
  int names_ = 0;
};

}  // namespace millstream::command
