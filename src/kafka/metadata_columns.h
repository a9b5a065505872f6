#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/gather.h"
#include "format/debezium.h"
#include "kafka/layout.h"
#include "kafka/messages.h"
#include "plan/catalog.h"

// The columns that come from a message, and not from the row in it.
namespace tenon::kafka {

inline constexpr std::string_view key_column = "_key";
inline constexpr std::string_view headers_column = "_headers";
inline constexpr std::string_view timestamp_column = "_timestamp";

using MetadataColumns = std::vector<plan::InputDescription::Metadata>;

/// Those that a stream with these columns has. Its own columns keep their names.
MetadataColumns metadata_columns(const MessageLayout& layout, const Schema& own);
/// Those of them that tell of a change.
MetadataColumns change_columns(const MessageLayout& layout, const Schema& own);

struct MessageOrigin {
  std::string topic;
  std::int32_t partition = 0;
};

/// One of them, but for the key, for the chosen messages. There is a change for each of all the messages.
ColumnPtr metadata_column(const Field& field, const MessageOrigin& origin, const Messages& messages,
                          std::span<const format::Change> changes, Selection chosen);

}  // namespace tenon::kafka
