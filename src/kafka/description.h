#pragma once

#include "kafka/layout.h"
#include "plan/catalog.h"

// What follows from a topic's options alone, with no server asked.
namespace tenon::kafka {

struct TopicKind {
  bool is_upsert = false;
  bool is_endless = true;
};

plan::InputDescription describe_topic(const MessageLayout& layout, Schema columns, TopicKind kind);

/// Throws an OptionError if the sink replaces rows and has no key to do that by.
void check_upsert_has_key(bool is_upsert, bool has_primary_key);

}  // namespace tenon::kafka
