#include "pipeline/manifest.h"

namespace tenon::detail {
namespace {

using Texts = std::map<std::string, std::string>;

void put_texts(ByteWriter& out, const Texts& texts) {
  out.count(texts.size());
  for (const auto& [name, text] : texts) {
    out.text(name);
    out.text(text);
  }
}

Texts get_texts(ByteReader& in) {
  Texts texts;
  for (std::size_t left = in.count(); left > 0; --left) {
    const std::string name(in.text());
    texts[name] = in.text();
  }
  return texts;
}

}  // namespace

void Manifest::write(state::Draft& draft, FunctionRef<void(const std::string&)> name_tapes) const {
  draft.put(time);
  draft.count(nodes.size());
  for (const auto& [name, node] : nodes) {
    draft.text(name);
    draft.text(node.kind);
    const Node::Counters& counters = node.counters;
    draft.put(counters.received, counters.emitted, counters.failed, counters.retries, node.has_state);
    if (!node.has_state) continue;
    put_texts(draft, node.traits);
    draft.text(node.state);
    draft.section([&, &own = name] { name_tapes(own); });
  }
  put_texts(draft, marks);
}

Manifest Manifest::read(std::string_view body) {
  ByteReader in(body);
  Manifest manifest{.time = in.get<Time>()};
  for (std::size_t left = in.count(); left > 0; --left) {
    const std::string name(in.text());
    SavedNode& node = manifest.nodes[name];
    node.kind = in.text();
    Node::Counters& counters = node.counters;
    in.into(counters.received, counters.emitted, counters.failed, counters.retries, node.has_state);
    if (!node.has_state) continue;
    node.traits = get_texts(in);
    node.state = in.text();
    manifest.tapes[name] = in.text();
  }
  manifest.marks = get_texts(in);
  ByteReader::require(in.left() == 0);
  return manifest;
}

}  // namespace tenon::detail
