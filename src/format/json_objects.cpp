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
  capacity_ = objects;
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

void ObjectSorter::forget(std::size_t object) {
  for (std::size_t run = 0; run < run_count_; ++run) cells_[(run * capacity_) + object] = {};
}

[[gnu::always_inline]] inline bool ObjectSorter::Key::is_at(const char* at) const {
  using quick::load_word;
  if ((((load_word(at) & head_mask[0]) ^ head[0]) | ((load_word(at + 8) & head_mask[1]) ^ head[1])) != 0) {
    return false;
  }
  // A word at a time, since the text may end at the first that differs.
  for (std::size_t i = 16; i < size; i += 8) {
    if (((load_word(at + i) ^ load_word(spelling.data() + i)) & first_bytes(size - i)) != 0) return false;
  }
  return true;
}

ObjectSorter::Outcome ObjectSorter::read(const char* at, std::size_t object) {
  Outcome outcome;
  Cell* const cells = cells_.data() + object;
  const std::size_t capacity = capacity_;
  Key* const start = &keys_.front();
  for (Key* last = start;;) {
    Key* key = last->next;
    if (!key->is_at(at)) {
      const char* closing = json::skip_spaces(last == start ? at + 1 : at);
      if (*closing == '}') {
        outcome.end = closing + 1;
        return outcome;
      }
      key = last->next = find_key(at, last == start);
      if (key == nullptr) {
        last->next = start;
        return outcome;
      }
    }
    Cell value;
    at = json::scan_value(at + key->size, value, 1);
    if (at == nullptr) return outcome;
    if (key->run != unwanted) {
      Cell& cell = cells[key->run * capacity];
      if (cell.closeness < key->closeness) [[likely]] {
        cell = json::unescaped(value, scratch_);
        cell.closeness = key->closeness;
      } else if (cell.closeness == key->closeness) {
        outcome.repeated = key->field;
      }
    } else if (key->field == nullptr && value.form != Form::null) {
      outcome.has_others = true;
    }
    last = key;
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
  key.size = spelling.size();
  key.spelling.append(spelling).append(16, '\0');
  for (std::size_t i = 0; i < key.head.size(); ++i) {
    key.head[i] = quick::load_word(key.spelling.data() + (8 * i));
    key.head_mask[i] = first_bytes(key.size - std::min(key.size, 8 * i));
  }
  key.next = &keys_.front();
  name = json::unescaped(name, scratch_);
  if (const auto field = find_field(fields_, name.text())) {
    key.field = &fields_[*field];
    key.run = runs_[*field];
    key.closeness = key.field->name == name.text() ? exact : other_case;
  }
  by_spelling_.emplace(std::string_view(key.spelling.data(), key.size), &key);
  return &key;
}

}  // namespace tenon::format
