// From JSON to a Flow.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/limits.h"
#include "base/names.h"
#include "flow/flow.h"
#include "flow/json.h"

namespace tenon::flow {
namespace {

/// A value with its place in the document. One that is missing or null reads as empty.
class Value {
 public:
  Value(const Json* json, std::string place) : json_(json), place_(std::move(place)) {}

  bool is_set() const { return json_ != nullptr && !json_->is_null(); }
  bool is_list() const { return is_set() && json_->is_array(); }

  [[noreturn]] void refuse(std::string_view fault) const {
    throw UsageError(fmt::format("{} {}", place_.empty() ? "the flow" : printable(place_, 200), fault));
  }

  std::string text() const {
    if (is_set() && !json_->is_string()) refuse("must be text");
    return is_set() ? json_->get<std::string>() : "";
  }

  /// Text, or a number or a truth value as text.
  std::string scalar() const {
    return is_set() && (json_->is_number() || json_->is_boolean()) ? json_->dump() : text();
  }

  bool flag(bool otherwise = false) const {
    if (is_set() && !json_->is_boolean()) refuse("must be true or false");
    return is_set() ? json_->get<bool>() : otherwise;
  }

  /// The position of its text among the choices; the first if it is not set.
  std::size_t choice(const std::vector<std::string>& choices) const {
    const auto found = is_set() ? std::ranges::find(choices, text()) : choices.begin();
    if (found == choices.end())
      refuse(fmt::format("can't be \"{}\".{}", printable(text()), did_you_mean(text(), choices)));
    return static_cast<std::size_t>(found - choices.begin());
  }

  template <class Read>
  auto list(Read read) const {
    if (is_set() && !json_->is_array()) refuse("must be a list");
    std::vector<std::invoke_result_t<Read, Value&>> items;
    for (std::size_t i = 0; is_set() && i < json_->size(); ++i) {
      Value item(&(*json_)[i], fmt::format("{}[{}]", place_, i));
      items.push_back(std::invoke(read, item));
      item.refuse_unread_members();
    }
    return items;
  }

  std::vector<std::string> texts() const { return list(&Value::text); }

  std::vector<std::string> member_names() const {
    std::vector<std::string> names;
    if (!has_members()) return names;
    for (const auto& member : json_->items()) names.push_back(member.key());
    return names;
  }

  Value operator[](const std::string& name) {
    read_.push_back(name);
    const bool has_it = has_members() && json_->contains(name);
    return {has_it ? &json_->at(name) : nullptr, place_.empty() ? name : place_ + "." + name};
  }

  /// A slip in a name would otherwise change the flow without a word.
  void refuse_unread_members() const {
    if (!is_set() || !json_->is_object()) return;
    const std::set<std::string> known(read_.begin(), read_.end());
    for (const std::string& name : member_names()) {
      if (!known.contains(name))
        refuse(fmt::format("takes no \"{}\".{}", printable(name), did_you_mean(name, read_)));
    }
  }

 private:
  bool has_members() const {
    if (is_set() && !json_->is_object()) refuse("must be an object");
    return is_set();
  }

  const Json* json_;
  std::string place_;
  std::vector<std::string> read_;
};

plan::Options read_options(Value options) {
  plan::Options read;
  for (const std::string& name : options.member_names()) {
    const Value value = options[name];
    if (!value.is_set()) continue;
    read.push_back(
        {lower_case(name), value.is_list() ? value.list(&Value::scalar) : std::vector{value.scalar()}});
  }
  return read;
}

DeclaredColumn read_column(Value& column) { return {column["name"].text(), column["type"].text()}; }

Computed read_computed(Value& item) {
  return {item["name"].text(), item["expression"].text(), item["aggregator"].text()};
}

OutputEdit read_edit(Value& edit) {
  const Value removed = edit["removed"];
  return {{static_cast<Side>(edit["side"].choice({"left", "right", "own"})), edit["path"].texts()},
          edit["name"].text(),
          removed.is_set() ? std::optional(removed.flag()) : std::nullopt};
}

Branch read_branch(Value& branch) {
  return {branch["name"].text(),
          branch["key"].text(),
          branch["value"].text(),
          branch["aggregator"].text(),
          branch["empty"].choice({"null", "zero"}) == 1,
          branch["time"].texts()};
}

Keep read_keep(const Value& keep) {
  if (!keep.is_set()) return {};
  const auto kept =
      keep.list([](Value& item) { return item.choice({"matched", "left_only", "right_only"}); });
  const auto has = [&kept](std::size_t outcome) { return std::ranges::count(kept, outcome) > 0; };
  return {has(0), has(1), has(2)};
}

// A source's time is one name, and an aggregate's a path.
Path read_time(const Value& time) {
  if (time.is_list()) return time.texts();
  return time.text().empty() ? Path() : Path{time.text()};
}

Settings read_settings(Value given) {
  Settings settings{.options = read_options(given["options"]),
                    .columns = given["columns"].list(read_column),
                    .primary_key = given["primary_key"].texts(),
                    .time = read_time(given["time"]),
                    .delay = given["delay"].text(),
                    .idle_timeout = given["idle_timeout"].text(),
                    .condition = given["condition"].text(),
                    .query = given["query"].text(),
                    .added = given["added"].list(read_computed),
                    .array = given["array"].texts(),
                    .element = given["element"].text(),
                    .keep_empty = given["keep_empty"].flag(),
                    .output = given["output"].list(read_edit),
                    .inherit = given["inherit"].flag(true),
                    .duration = given["duration"].text(),
                    .slide = given["slide"].text(),
                    .group_by = given["group_by"].list(&Value::texts),
                    .aggregates = given["aggregates"].list(read_computed),
                    .keep = read_keep(given["keep"]),
                    .left_time = given["left_time"].texts(),
                    .right_time = given["right_time"].texts(),
                    .anchor = static_cast<Side>(given["anchor"].choice({"left", "right"})),
                    .start = given["start"].text(),
                    .end = given["end"].text(),
                    .tolerance = given["tolerance"].text(),
                    .cache_ttl = given["cache_ttl"].text(),
                    .one_to_one = given["one_to_one"].flag(),
                    .branches = given["branches"].list(read_branch),
                    .window_length = given["window_length"].text(),
                    .output_name = given["output_name"].text(),
                    .single_side = given["single_side"].flag()};
  given.refuse_unread_members();
  return settings;
}

struct WrittenNode {
  Node node;
  std::vector<std::string> inputs;
};

WrittenNode read_node(Value& node) {
  static const std::vector<std::string> kinds = {
      "source",     "filter",        "transform",      "unpack",        "combine",
      "aggregate",  "interval_join", "window_join",    "temporal_join", "latest_join",
      "keyed_join", "lookup",        "aggregate_join", "sql",           "destination"};
  for (const char* needed : {"id", "kind"}) {
    if (node[needed].text().empty()) node[needed].refuse("is missing");
  }
  // Only the page reads where a node stands.
  node["x"].scalar();
  node["y"].scalar();
  return {{.id = node["id"].text(),
           .kind = static_cast<NodeKind>(node["kind"].choice(kinds)),
           .name = node["name"].text(),
           .settings = read_settings(node["settings"])},
          node["inputs"].texts()};
}

/// Puts each node after its inputs, and otherwise keeps their order.
class Sorter {
 public:
  explicit Sorter(std::vector<WrittenNode> written) : written_(std::move(written)) {
    for (WrittenNode& node : written_) {
      const auto is_namesake = [&node](const WrittenNode& other) {
        return same_name(other.node.name, node.node.name);
      };
      node.node.has_namesake = std::ranges::count_if(written_, is_namesake) > 1;
      if (!by_id_.try_emplace(node.node.id, Entry{&node}).second)
        throw UsageError(fmt::format("two nodes have the id \"{}\"", printable(node.node.id)));
    }
  }

  Flow sorted() && {
    for (const WrittenNode& node : written_) place(by_id_.at(node.node.id));
    return std::move(flow_);
  }

 private:
  struct Entry {
    WrittenNode* written = nullptr;
    bool is_begun = false;
    std::optional<std::size_t> place;
  };

  std::size_t place(Entry& entry) {
    if (entry.place) return *entry.place;
    Node node = entry.written->node;
    if (std::exchange(entry.is_begun, true))
      throw UsageError(fmt::format("the node \"{}\" feeds itself", printable(node.name)));
    for (const std::string& id : entry.written->inputs) {
      const auto input = by_id_.find(id);
      if (input == by_id_.end() && !id.empty()) {
        throw UsageError(fmt::format("the node \"{}\" has the input \"{}\", and no node has that id",
                                     printable(node.name), printable(id)));
      }
      node.inputs.push_back(id.empty() ? std::nullopt : std::optional(place(input->second)));
    }
    flow_.nodes.push_back(std::move(node));
    return entry.place.emplace(flow_.nodes.size() - 1);
  }

  std::vector<WrittenNode> written_;
  std::map<std::string, Entry> by_id_;
  Flow flow_;
};

void check_format(Value& document) {
  if (document["format"].scalar() != "tenon-flow")
    throw UsageError(R"(this is no flow: it lacks "format": "tenon-flow")");
  if (const std::string version = document["version"].scalar(); version != std::to_string(format_version)) {
    throw UsageError(fmt::format("the flow has the version \"{}\", and this Tenon reads version {}",
                                 printable(version), format_version));
  }
}

}  // namespace

Flow read_flow(std::string_view json) {
  const Json parsed = parse_json(json);
  Value document(&parsed, "");
  check_format(document);
  if (parsed.contains("nodes") && parsed["nodes"].size() > limits::flow_nodes)
    throw UsageError(fmt::format("a flow may have {} nodes", limits::flow_nodes));
  std::vector<WrittenNode> nodes = document["nodes"].list(read_node);
  document.refuse_unread_members();
  return Sorter(std::move(nodes)).sorted();
}

}  // namespace tenon::flow
