#include "models/inputs/templates/template_yaml.h"

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>

#include "models/base/json_node.h"
#include "models/base/json_value.h"
#include "models/base/text.h"
#include "models/platform/files.h"

namespace gluesim::inputs {
namespace {

// CloudFormation takes templates of up to 1 MB. Aliases can unfold to any size, or to no end.
constexpr std::size_t largest_template = 16 << 20;
constexpr int deepest = 100;

class Writer {
 public:
  std::string take() { return std::move(json_); }

  void write(const YAML::Node& node, int depth) {
    charge(node, depth);
    const std::string& tag = node.Tag();
    const bool is_function = tag.size() > 1 && tag.front() == '!';
    if (is_function) {
      const std::string name = tag.substr(1);
      json_ += '{' + json_string(name == "Ref" || name == "Condition" ? name : "Fn::" + name) + ':';
    }
    if (node.IsMap()) {
      json_ += '{';
      std::set<std::string> written;
      write_members(node, depth, false, written);
      close('}');
    } else if (node.IsSequence()) {
      json_ += '[';
      for (const YAML::Node& item : node) {
        write(item, depth + 1);
        json_ += ',';
      }
      close(']');
    } else {
      json_ += node.IsScalar() ? json_string(node.Scalar()) : "null";
    }
    if (is_function) json_ += '}';
  }

 private:
  void charge(const YAML::Node& node, int depth) {
    if (depth > deepest) throw YAML::Exception(node.Mark(), fmt::format("nested more than {} deep", deepest));
    if (++visits_ > largest_template / 16 || json_.size() > largest_template) {
      throw YAML::Exception(node.Mark(), "with its aliases unfolded it is larger than any template");
    }
  }

  /// A map's own keys win over those that `<<` merges into it.
  void write_members(const YAML::Node& map, int depth, bool merged, std::set<std::string>& written) {
    for (const auto& member : map) {
      charge(map, depth);
      const std::string& key = member.first.Scalar();
      if (key == "<<" || (!written.insert(key).second && merged)) continue;
      json_ += json_string(key) + ':';
      write(member.second, depth + 1);
      json_ += ',';
    }
    const YAML::Node others = map["<<"];
    if (!others) return;
    if (others.IsMap()) return write_members(others, depth + 1, true, written);
    for (const YAML::Node& other : others) write_members(other, depth + 1, true, written);
  }

  void close(char bracket) {
    if (json_.back() == ',') json_.pop_back();
    json_ += bracket;
  }

  std::string json_;
  std::size_t visits_ = 0;
};

}  // namespace

std::string yaml_to_json(std::string yaml, const std::string& file) {
  check_size(yaml.size(), limits::yaml, file);
  // YAML allows a lone carriage return as a line break, and yaml-cpp does not.
  if (!contains(yaml, "\n")) std::replace(yaml.begin(), yaml.end(), '\r', '\n');
  try {
    Writer writer;
    writer.write(YAML::Load(yaml), 0);
    return writer.take();
  } catch (const YAML::Exception& error) {
    throw InputError(
        fmt::format("{}: line {}: not valid YAML: {}{}", file, error.mark.line + 1, error.msg,
                    contains(yaml, "\n\t") ? "; indent with spaces, since YAML allows no tabs there" : ""));
  }
}

}  // namespace gluesim::inputs
