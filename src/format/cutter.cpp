#include "format/cutter.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/limits.h"

namespace tenon::format {
namespace {

constexpr std::size_t least_read_bytes = 512;

/// A record of the greatest size, with its CRLF.
constexpr std::size_t greatest_window = limits::record_bytes + 2;

/// Decoders may look at the padding, which must not pass for the LF of a CRLF.
void clear_padding(Buffer<char>& text) { std::memset(text.room(0), 0, buffer_padding); }

}  // namespace

Chunk Cutter::next(std::size_t bytes, const Dialect& dialect, std::uint64_t most_lines) {
  RecordSearch found = find_records(bytes, dialect);
  while (found.record_lines > most_lines && bytes > 1) {
    bytes = std::min<std::size_t>(bytes, found.record_bytes) / 2;
    found = find_records(bytes, dialect);
  }
  Chunk chunk;
  if (begin_ == 0 && found.record_bytes >= text_.size() / 2) {
    // The usual way: the chunk takes the buffer that was read into, and only the rest is copied.
    chunk = {.text = std::move(text_), .first_line = line_, .lines = found.record_lines};
    text_ = Buffer<char>::scratch();  // A stored file's chunk is decoded by the thread that read it.
    text_.append(std::span(chunk.text).subspan(found.record_bytes));
    chunk.text.resize(found.record_bytes);
    clear_padding(chunk.text);
  } else {
    chunk = copy(found);
    begin_ += found.record_bytes;
  }
  line_ += found.record_lines;
  chunk.known_ascii = stream_.has_been_ascii();
  return chunk;
}

Chunk Cutter::peek(std::size_t bytes, const Dialect& dialect) { return copy(find_records(bytes, dialect)); }

bool Cutter::read_more() {
  if (ended_) return false;
  read(std::min(bytes_ahead(), limits::block_bytes));
  return true;
}

void Cutter::skip_lines(std::uint64_t count, const Dialect& dialect) {
  const Dialect plain{.lone_cr = dialect.lone_cr};
  for (; count > 0 && find_records(1, plain).record_bytes > 0; --count) {
    const auto ends_line = [&](const char* at) {
      return *at == '\n' || (*at == '\r' && plain.lone_cr && at[1] != '\n');
    };
    while (!ends_line(&text_[begin_])) ++begin_;
    ++begin_;
    ++line_;
  }
}

void Cutter::skip_bytes(std::uint64_t count, std::uint64_t line, FunctionRef<void(std::string_view)> visit) {
  line_ = line;
  while (count > 0 && (bytes_ahead() > 0 || !ended_)) {
    // The last byte stays until more has come, so that the end can tell whether a line is left open.
    const std::size_t kept = ended_ || bytes_ahead() >= count ? 0 : 1;
    const std::size_t bytes = std::min<std::uint64_t>(count, std::max(bytes_ahead(), kept) - kept);
    visit({text_.data() + begin_, bytes});
    begin_ += bytes;
    count -= bytes;
    if (count > 0 && !ended_) read(limits::block_bytes);
  }
}

RecordSearch Cutter::find_records(std::size_t bytes, const Dialect& dialect) {
  std::size_t window = std::clamp<std::size_t>(bytes, 1, greatest_window);
  // Whole words are searched only once, however slowly a long record arrives.
  RecordSearch in_words;
  while (true) {
    while (!ended_ && bytes_ahead() < window && !stream_.would_wait()) read(window - bytes_ahead());
    std::string_view text(text_.data() + begin_, std::min(window, bytes_ahead()));
    const bool sees_all = text.size() == bytes_ahead();
    if (sees_all && text.ends_with('\r')) text.remove_suffix(1);  // An LF may follow.
    search_records(text.substr(0, text.size() / 64 * 64), dialect, in_words);
    RecordSearch search = in_words;
    search_records(text, dialect, search);

    if (search.record_bytes > 0 || (ended_ && bytes_ahead() == 0)) return search;
    if ((ended_ && sees_all) || text.size() > limits::record_bytes) refuse(search);
    if (bytes_ahead() < window) {
      read(window - bytes_ahead());
    } else {
      window = std::min(2 * window, greatest_window);
    }
  }
}

void Cutter::read(std::size_t bytes) {
  if (begin_ > 0) {
    Buffer<char> rest;
    rest.append(std::span(text_).subspan(begin_));
    text_ = std::move(rest);
    begin_ = 0;
  }
  bytes = std::max(bytes, least_read_bytes);
  char* out = text_.room(bytes);
  const std::size_t count = stream_.read({out, bytes});
  text_.set_end(out + count);
  ended_ = count == 0;
  if (ended_ && !text_.empty() && text_.back() != '\n') text_.push_back('\n');
}

Chunk Cutter::copy(const RecordSearch& found) const {
  Chunk chunk{.first_line = line_, .lines = found.record_lines};
  chunk.text.append(std::span(text_).subspan(begin_, found.record_bytes));
  clear_padding(chunk.text);
  return chunk;
}

void Cutter::refuse(const RecordSearch& search) const {
  const std::string limit = fmt::format("the limit of {} MiB for a row", limits::record_bytes >> 20);
  if (search.quotes.inside == 0) {
    throw Error(fmt::format("{}:{}: this row is longer than {}", stream_.name(), line_, limit));
  }
  throw Error(
      fmt::format("{}:{}: a quote opens in this row and is not closed {}. If quotes are ordinary characters "
                  "here, set quote = ''",
                  stream_.name(), line_,
                  search.bytes > limits::record_bytes ? "within " + limit : "by the end of the file"));
}

}  // namespace tenon::format
