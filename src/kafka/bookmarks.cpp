#include "kafka/bookmarks.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/bytes.h"
#include "base/hash.h"
#include "base/names.h"
#include "kafka/excerpts.h"

namespace tenon::kafka {
namespace {

std::uint64_t hash_of(const Messages& messages, const Messages::Message& message) {
  return hash_bytes(messages[message.value].value_or(""), static_cast<std::uint64_t>(message.timestamp_ms));
}

class Resumer {
 public:
  Resumer(const Options& options, const run::Resumption& resumption,
          const connect::Surroundings& surroundings)
      : options_(options), resumption_(resumption), surroundings_(surroundings) {
    // So each range starts at the first offset that Kafka still has.
    options_.start = {};
    for (std::size_t i = 0; i < resumption.bookmarks.size(); ++i) {
      numbers_[resumption.bookmarks[i].name] = i;
      places_.push_back(Place::from_position(resumption.bookmarks[i].position));
    }
  }

  std::vector<Beginning> run() {
    const std::vector<Range> ranges = find_ranges(options_);
    check_all_are_there(ranges);
    const std::set<std::size_t> replaced = find_replaced(ranges);
    std::vector<Beginning> beginnings;
    for (const Range& range : ranges) {
      const std::optional<std::size_t> number = bookmark_of(range);
      if (number && !replaced.contains(*number)) {
        beginnings.push_back(resume(range, *number));
      } else if (number || !has_kept_stops(range.origin.topic)) {
        beginnings.emplace_back(range);
      }
    }
    return beginnings;
  }

 private:
  std::optional<std::size_t> bookmark_of(const Range& range) const {
    const auto found = numbers_.find(partition_name(range.origin));
    return found == numbers_.end() ? std::nullopt : std::optional(found->second);
  }

  /// If so, all of a partition that was added since lies beyond them.
  bool has_kept_stops(const std::string& topic) const {
    const std::optional<std::size_t> number =
        bookmark_of({.origin = {topic, options_.only_partition.value_or(0)}});
    return options_.stop && number && places_[*number].stop != Place::none;
  }

  bool is_needed(std::size_t number) const {
    return resumption_.rereads || !resumption_.bookmarks[number].has_ended;
  }

  void check_all_are_there(const std::vector<Range>& ranges) const {
    std::map<std::string, std::size_t> missing = numbers_;
    for (const Range& range : ranges) missing.erase(partition_name(range.origin));
    if (missing.empty() || resumption_.rereads) return;
    throw Error(fmt::format(
        "the checkpoint has read {}, which is no longer among the stream's partitions. To go on without it, "
        "run with --rebuild",
        printable(missing.begin()->first)));
  }

  /// The bookmarks of partitions that are not what they were. Only a rebuild goes on with any.
  std::set<std::size_t> find_replaced(const std::vector<Range>& ranges) const {
    std::set<std::size_t> replaced;
    const auto note = [&](std::size_t number, const std::string& sign) {
      const std::string news = fmt::format("{} {}, so the topic was made anew or cut back",
                                           printable(resumption_.bookmarks[number].name), sign);
      if (!resumption_.rereads) throw Error(news + ". To read it as a new one, run with --rebuild");
      surroundings_.warn(news + ". It is read as a new one.");
      replaced.insert(number);
    };
    std::vector<Range> last_read;
    for (const Range& range : ranges) {
      const std::optional<std::size_t> number = bookmark_of(range);
      if (!number || !is_needed(*number)) continue;
      const Place& place = places_[*number];
      if (place.next > range.stored_end) {
        note(*number,
             fmt::format("ends at offset {}, and the checkpoint is at {}", range.stored_end, place.next));
      } else if (place.last_offset >= range.start) {
        last_read.push_back({range.origin, place.last_offset, range.stored_end, place.last_offset + 1});
      }
    }
    Options plain = options_;
    plain.registry.reset();
    plain.stop = {Position::Is::latest};
    // Compaction may have removed the message, which then proves nothing.
    read_excerpts(plain, last_read, surroundings_, [&](const Range& range, const Messages& messages) {
      const std::size_t number = bookmark_of(range).value();
      if (hash_of(messages, messages.list[0]) != places_[number].last_hash)
        note(number,
             fmt::format("has another message at offset {} than the checkpoint has read", range.start));
      return false;
    });
    return replaced;
  }

  Beginning resume(const Range& kept, std::size_t number) const {
    Beginning beginning(kept);
    beginning.bookmark = number;
    Place& place = beginning.place = places_[number];
    if (!options_.stop && !is_needed(number)) {
      throw Error(
          fmt::format("{} has ended in the checkpoint, and the stream is no longer bounded. To read "
                      "on, run with --rebuild",
                      partition_name(kept.origin)));
    }
    if (!kept.stop || place.stop == Place::none) place.stop = kept.stop.value_or(Place::none);
    if (kept.stop) beginning.range.stop = place.stop;

    const bool has_unread = !kept.stop || place.next < place.stop;
    if (has_unread && place.next < kept.start) place.next = after_loss(kept, place.next);
    if (resumption_.rereads) place = {std::max(place.first, kept.start), place.first, place.stop};
    beginning.range.start = place.next;
    return beginning;
  }

  std::int64_t after_loss(const Range& kept, std::int64_t next) const {
    const std::string news =
        fmt::format("{} now begins at offset {}, and the checkpoint is at {}: messages were deleted unread",
                    partition_name(kept.origin), kept.start, next);
    const std::optional<Position::Is> reset = offset_reset(options_, "error");
    if (!reset)
      throw Error(news + ". To go on from its first, set 'properties.auto.offset.reset' = 'earliest'");
    surroundings_.warn(news + ".");
    return reset == Position::Is::latest ? kept.stored_end : kept.start;
  }

  Options options_;
  const run::Resumption& resumption_;
  const connect::Surroundings& surroundings_;
  /// Of the bookmarks, by name.
  std::map<std::string, std::size_t> numbers_;
  std::vector<Place> places_;
};

}  // namespace

Place Place::from_position(std::string_view position) {
  ByteReader reader(position);
  const auto place = reader.get<Place>();
  ByteReader::require(reader.left() == 0 && place.next >= 0 && place.last_offset < place.next);
  return place;
}

std::string Place::position() const {
  ByteWriter writer;
  writer.put(*this);
  return writer.string();
}

void Place::note_read(const Messages& messages) {
  last_offset = messages.list.back().offset;
  last_hash = hash_of(messages, messages.list.back());
}

// A partition that turns up during a run starts at librdkafka's name for its beginning, which is negative.
Beginning::Beginning(const Range& its_range)
    : range(its_range),
      place{.next = std::max<std::int64_t>(range.start, 0),
            .first = std::max<std::int64_t>(range.start, 0),
            .stop = range.stop.value_or(Place::none)} {}

std::vector<Beginning> find_beginnings(const Options& options, const run::Resumption& resumption,
                                       const connect::Surroundings& surroundings) {
  if (resumption.is_known) return Resumer(options, resumption, surroundings).run();
  std::vector<Beginning> beginnings;
  for (const Range& range : find_ranges(options)) beginnings.emplace_back(range);
  return beginnings;
}

}  // namespace tenon::kafka
