#include "model/import/onnx/node.h"

#include "model/import/text_lines.h"

namespace yolo::model::onnx {

std::string Node::Title() const {
  constexpr size_t kMaxNameBytes = 200;  // Exporters' names are paths, which differ at the end.
  const std::string quoted_type = Quoted(type);
  return absl::StrCat("node ", Quoted(name, kMaxNameBytes), " (",
                      quoted_type.substr(1, quoted_type.size() - 2), ")");
}

bool Node::Has(const std::string& attribute) const {
  Require(!words.contains(attribute), "the attribute ", attribute, " must be numeric");
  return numbers.contains(attribute);
}

int64_t Node::Integer(const std::string& attribute, std::optional<int64_t> fallback) const {
  Require(Has(attribute) || fallback.has_value(), "it lacks the attribute ", attribute);
  return Has(attribute) ? ToIntegers(Scalar(Real(attribute, 0)))[0] : *fallback;
}

Dims Node::Integers(const std::string& attribute, const Dims& fallback) const {
  return Has(attribute) ? ToIntegers(numbers.at(attribute)) : fallback;
}

float Node::Real(const std::string& attribute, float fallback) const {
  return Has(attribute) ? OnlyValue(numbers.at(attribute)) : fallback;
}

std::string Node::Word(const std::string& attribute, const std::string& fallback) const {
  Require(!numbers.contains(attribute), "the attribute ", attribute, " must be text");
  return words.contains(attribute) ? words.at(attribute) : fallback;
}

const Numbers* Call::Optional(size_t index) const {
  return index < node.inputs.size() && !node.inputs[index].empty() ? &Known(index) : nullptr;
}

const Numbers& Call::Known(size_t index) const {
  if (index >= known.size() || known[index] == nullptr) {
    throw WrongOperand("its input ", index, " must be a constant");
  }
  return *known[index];
}

std::optional<Dims> Call::List(const std::string& attribute, size_t index) const {
  if (node.Has(attribute)) return node.Integers(attribute, {});
  if (Optional(index) == nullptr) return std::nullopt;
  return ToIntegers(Known(index));
}

}  // namespace yolo::model::onnx
