#include "format/json_objects.h"

#include "base/limits.h"
#include "data/text_parse_quick.h"
#include "format/json_scan.h"

namespace tenon::format {
namespace {

constexpr std::uint16_t other_case = 1;
constexpr std::uint16_t exact = 2;

/// The bits of the first `count` bytes of a word.
std::uint64_t first_bytes(std::size_t count) {
  return count >= 8 ? ~std::uint64_t{0} : (std::uint64_t{1} << (8 * count)) - 1;
}

}  // namespace

ObjectSorter::ObjectSorter(std::span<const Field> fields, const std::vector<bool>& wanted)
    : fields_(fields), keys_(1) {
  keys_.front().next = &keys_.front();
  for (const bool is_wanted : wanted) {
    runs_.push_back(is_wanted ? static_cast<std::uint32_t>(run_count_++) : unwanted);
  }
}

void ObjectSorter::reset(std::size_t objects, std::size_t text_bytes) {
  outcomes_.clear();
  outcomes_.resize(objects, {});
  cells_.resize(run_count_ * objects);
  const auto null = std::bit_cast<json::Bytes>(Cell{});
#pragma GCC unroll 4
  for (Cell& cell : cells_) std::memcpy(static_cast<void*>(&cell), &null, sizeof(cell));
  scratch_.reset(text_bytes);
  // Keys that are data, and never repeat, must not pile up.
  if (keys_.size() > 2 * limits::columns) {
    by_spelling_.clear();
    keys_.resize(1);
    keys_.front().next = &keys_.front();
  }
}

void ObjectSorter::move(std::size_t from, std::size_t to) {
  for (std::size_t first = 0; first < cells_.size(); first += outcomes_.size())
    cells_[first + to] = cells_[first + from];
}

[[gnu::always_inline]] inline bool ObjectSorter::Member::is_at(const char* at) const {
  using quick::load_word;
  if ((((load_word(at) & head_mask[0]) ^ head[0]) | ((load_word(at + 8) & head_mask[1]) ^ head[1])) != 0) {
    return false;
  }
  // A word at a time, since the text may end at the first that differs.
  for (std::size_t i = 16; i < size; i += 8) {
    if (((load_word(at + i) ^ load_word(spelling + i)) & first_bytes(size - i)) != 0) return false;
  }
  return true;
}

inline Cell* ObjectSorter::run_of(const Member& member) {
  return member.run == unwanted ? nullptr : cells_.data() + (member.run * outcomes_.size());
}

[[gnu::always_inline]] inline const char* ObjectSorter::read_member(const Member& member, Cell* run,
                                                                    Reading reading) {
  Cell value;
  const char* const end = json::scan_value(reading.at + member.size, value, 1);
  if (end == nullptr) return nullptr;
  if (run != nullptr) {
    Cell& cell = run[reading.object];
    if (cell.closeness < member.closeness) [[likely]] {
      cell = json::unescaped(value, scratch_);
      cell.closeness = member.closeness;
    } else if (cell.closeness == member.closeness) {
      outcomes_[reading.object].repeated = member.field;
    }
  } else if (member.field == nullptr && value.form != Form::null) {
    outcomes_[reading.object].has_others = true;
  }
  return end;
}

// Where a member starts is known only once the one before it has been read, but the processor can work on
// several objects at once.
std::span<const ObjectSorter::Outcome> ObjectSorter::read(std::span<const char* const> objects,
                                                          std::size_t text_bytes) {
  reset(objects.size(), text_bytes);
  std::array<Reading, 64> readings;
  for (std::size_t next = 0; next < objects.size();) {
    std::size_t count = 0;
    for (; next < objects.size() && count < readings.size(); ++next) {
      if (objects[next] != nullptr) readings[count++] = {objects[next], next};
    }
    for (Key* last = &keys_.front(); count > 0;) {
      Key* const expected = last->next;
      count = read_in_step({readings.data(), count}, *std::exchange(last, expected));
    }
  }
  return outcomes_;
}

[[gnu::noinline]] std::size_t ObjectSorter::read_in_step(std::span<Reading> readings, Key& last) {
  const Member member = last.next->member;
  Cell* const run = run_of(member);
  Reading* staying = readings.data();
  for (const Reading reading : readings) {
    if (member.is_at(reading.at)) [[likely]] {
      *staying = {read_member(member, run, reading), reading.object};
      if (staying->at != nullptr) ++staying;
    } else if (*reading.at == '}') {
      outcomes_[reading.object].end = reading.at + 1;
    } else {
      read_rest(reading, &last);
    }
  }
  return static_cast<std::size_t>(staying - readings.data());
}

[[gnu::noinline]] void ObjectSorter::read_rest(Reading reading, Key* last) {
  while (reading.at != nullptr) {
    if (!last->next->member.is_at(reading.at)) {
      const bool is_first = last == &keys_.front();
      const char* closing = json::skip_spaces(is_first ? reading.at + 1 : reading.at);
      if (*closing == '}') {
        outcomes_[reading.object].end = closing + 1;
        return;
      }
      Key* const key = find_key(reading.at, is_first);
      if (key == nullptr) return;
      last->next = key;
    }
    last = last->next;
    reading.at = read_member(last->member, run_of(last->member), reading);
  }
}

ObjectSorter::Key* ObjectSorter::find_key(const char* at, bool is_first) {
  const char* before = is_first ? at : json::skip_spaces(at);
  Cell name;
  const char* end = is_first || *before == ',' ? json::scan_key(before + 1, name) : nullptr;
  if (end == nullptr) return nullptr;
  const std::string_view spelling(at, end);
  if (const auto known = by_spelling_.find(spelling); known != by_spelling_.end()) return known->second;

  Key& key = keys_.emplace_back();
  Member& member = key.member;
  member.size = spelling.size();
  member.spelling = key.spelling.append(spelling).append(16, '\0').data();
  for (std::size_t i = 0; i < member.head.size(); ++i) {
    member.head[i] = quick::load_word(member.spelling + (8 * i));
    member.head_mask[i] = first_bytes(member.size - std::min(member.size, 8 * i));
  }
  key.next = &keys_.front();
  name = json::unescaped(name, scratch_);
  if (const auto field = find_field(fields_, name.text())) {
    member.field = &fields_[*field];
    member.run = runs_[*field];
    member.closeness = member.field->name == name.text() ? exact : other_case;
  }
  by_spelling_.emplace(std::string_view(member.spelling, member.size), &key);
  return &key;
}

}  // namespace tenon::format
