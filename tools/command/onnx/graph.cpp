#include "graph.hpp"

#include <onnx/onnx_pb.h>

#include "millstream/pipeline/error.hpp"

namespace millstream::command {
namespace {

void describe_floats(onnx::ValueInfoProto& info, const std::string& name,
                     const std::vector<OnnxGraph::Axis>& shape) {
  info.set_name(name);
  onnx::TypeProto::Tensor& type = *info.mutable_type()->mutable_tensor_type();
  type.set_elem_type(onnx::TensorProto::FLOAT);
  for (const OnnxGraph::Axis& axis : shape) {
    onnx::TensorShapeProto::Dimension& dimension = *type.mutable_shape()->add_dim();
    if (const auto* size = std::get_if<std::int64_t>(&axis)) {
      dimension.set_dim_value(*size);
    } else {
      dimension.set_dim_param(std::get<std::string>(axis));
    }
  }
}

struct AttributeWriter {
  void operator()(std::int64_t value) const {
    attribute->set_type(onnx::AttributeProto::INT);
    attribute->set_i(value);
  }
  void operator()(const OnnxGraph::Integers& values) const {
    attribute->set_type(onnx::AttributeProto::INTS);
    attribute->mutable_ints()->Add(values.begin(), values.end());
  }
  void operator()(const std::string& value) const {
    attribute->set_type(onnx::AttributeProto::STRING);
    attribute->set_s(value);
  }
  void operator()(const std::vector<std::string>& values) const {
    attribute->set_type(onnx::AttributeProto::STRINGS);
    for (const std::string& value : values) attribute->add_strings(value);
  }

  onnx::AttributeProto* attribute;
};

}  // namespace

const std::int64_t OnnxGraph::int32_type = onnx::TensorProto::INT32;
const std::int64_t OnnxGraph::bool_type = onnx::TensorProto::BOOL;

OnnxGraph::OnnxGraph(const std::string& name) : model_(std::make_shared<onnx::ModelProto>()) {
  model_->set_ir_version(onnx::IR_VERSION_2020_5_8);
  model_->set_producer_name("millstream");
  model_->set_producer_version(MILLSTREAM_VERSION);
  model_->add_opset_import()->set_version(13);
  model_->mutable_graph()->set_name(name);
}

std::string OnnxGraph::input(const std::string& name, const std::vector<Axis>& shape) {
  describe_floats(*model_->mutable_graph()->add_input(), name, shape);
  return name;
}

void OnnxGraph::output(const std::string& value, const std::string& name, const std::vector<Axis>& shape) {
  node("Identity", {value});
  model_->mutable_graph()->mutable_node()->rbegin()->set_output(0, name);
  describe_floats(*model_->mutable_graph()->add_output(), name, shape);
}

std::string OnnxGraph::floats(const std::vector<float>& values, const Shape& shape) {
  onnx::TensorProto& tensor = *model_->mutable_graph()->add_initializer();
  tensor.set_name(next_name("floats"));
  tensor.set_data_type(onnx::TensorProto::FLOAT);
  tensor.mutable_dims()->Add(shape.begin(), shape.end());
  tensor.mutable_float_data()->Add(values.begin(), values.end());
  return tensor.name();
}

std::string OnnxGraph::integers(const Integers& values) {
  onnx::TensorProto& tensor = *model_->mutable_graph()->add_initializer();
  tensor.set_name(next_name("integers"));
  tensor.set_data_type(onnx::TensorProto::INT64);
  tensor.add_dims(std::ssize(values));
  tensor.mutable_int64_data()->Add(values.begin(), values.end());
  return tensor.name();
}

std::string OnnxGraph::node(const std::string& type, const std::vector<std::string>& inputs,
                            const std::vector<Attribute>& attributes) {
  onnx::NodeProto& node = *model_->mutable_graph()->add_node();
  node.set_op_type(type);
  node.set_name(next_name(type));
  node.add_output(node.name());
  for (const std::string& input : inputs) node.add_input(input);
  for (const auto& [name, value] : attributes) {
    onnx::AttributeProto* attribute = node.add_attribute();
    attribute->set_name(name);
    std::visit(AttributeWriter{attribute}, value);
  }
  return node.name();
}

void OnnxGraph::add_metadata(const std::string& key, const std::string& value) {
  onnx::StringStringEntryProto& entry = *model_->add_metadata_props();
  entry.set_key(key);
  entry.set_value(value);
}

std::string OnnxGraph::bytes() const {
  if (model_->ByteSizeLong() > INT32_MAX)
    throw Error("the model is over the 2 GiB that an ONNX file can hold");
  return model_->SerializeAsString();
}

}  // namespace millstream::command
