#include "kafka/description.h"

#include "kafka/metadata_columns.h"

namespace tenon::kafka {

plan::InputDescription describe_topic(const MessageLayout& layout, Schema columns, TopicKind kind) {
  using Changes = plan::InputDescription::Changes;
  plan::InputDescription input{.columns = std::move(columns), .endless = kind.is_endless};
  input.metadata = metadata_columns(layout, input.columns);
  if (!layout.appends_changes)
    input.changes = kind.is_upsert || layout.is_debezium ? Changes::always : Changes::with_primary_key;
  return input;
}

void check_upsert_has_key(bool is_upsert, bool has_primary_key) {
  if (is_upsert && !has_primary_key)
    throw plan::OptionError("connector", "an 'upsert-kafka' sink needs a PRIMARY KEY, which becomes the key");
}

}  // namespace tenon::kafka
