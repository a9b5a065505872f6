#include "format/text_stream.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/utf8.h"
#include "format/scan.h"
#include "format/unicode.h"

namespace tenon::format {
namespace {

using namespace std::string_view_literals;

/// How much text, from the first byte that is not ASCII, shows the encoding.
constexpr std::size_t evidence_bytes = 4096;

constexpr char never_utf8 = '\xFF';

/// Windows-1252's bytes 0x80 to 0x9F, or 0 where it has no character. The others are their own code points.
constexpr std::array<char16_t, 32> windows_characters = {
    0x20AC, 0,      0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021, 0x02C6, 0x2030, 0x0160,
    0x2039, 0x0152, 0,      0x017D, 0,      0,      0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
    0x2013, 0x2014, 0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0,      0x017E, 0x0178};

std::optional<char32_t> from_windows1252(unsigned char byte) {
  if (byte < 0x80 || byte >= 0xA0) return byte;
  const char32_t code = windows_characters[byte - 0x80U];
  return code != 0 ? std::optional(code) : std::nullopt;
}

bool is_high(char c) { return static_cast<unsigned char>(c) >= 0x80; }

/// Western text has accents among ASCII letters. Other code pages give long runs of high bytes; and damaged
/// UTF-8 has whole characters too, or the commonest lead bytes, which are capitals here, with no capital
/// after them.
bool looks_like_windows1252(std::string_view text, std::size_t judged_bytes) {
  std::size_t run = 0;
  for (std::size_t at = 0; at < std::min(judged_bytes, text.size()); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    run = byte < 0x80 ? 0 : run + 1;
    if (run == 0) continue;
    if (run > 3 || byte >= 0xFE || !from_windows1252(byte) || character_bytes(text.substr(at)) != 0)
      return false;
    const char next = at + 1 < text.size() ? text[at + 1] : '\n';
    if ((byte == 0xC2 || byte == 0xC3) && (next < 'A' || next > 'Z')) return false;
    if (byte == 0xE2 && next == '\x82') return false;
  }
  return true;
}

void append_character(std::string& out, std::optional<char32_t> code) {
  std::array<char, 4> bytes = {never_utf8};
  out.append(bytes.data(), code ? print_utf8(bytes.data(), *code) : bytes.data() + 1);
}

/// Returns the bytes that it has used: it leaves half a character unless the text is `complete`.
std::size_t convert_utf16(std::string_view text, bool big_endian, bool complete, std::string& out) {
  const auto unit_at = [&](std::size_t at) -> char32_t {
    const auto first = static_cast<unsigned char>(text[at]);
    const auto second = static_cast<unsigned char>(text[at + 1]);
    return big_endian ? (first * 256U) + second : (second * 256U) + first;
  };
  std::size_t at = 0;
  for (; at + 2 <= text.size(); at += 2) {
    const char32_t unit = unit_at(at);
    if (unit < 0x80) {
      out.push_back(static_cast<char>(unit));
    } else if (!is_surrogate(unit)) {
      append_character(out, unit);
    } else {
      if (at + 4 > text.size()) break;
      const auto code = joined_surrogates(unit, unit_at(at + 2));
      append_character(out, code);
      if (code) at += 2;
    }
  }
  if (!complete || at == text.size()) return at;
  out.push_back(never_utf8);
  return text.size();
}

void refuse_if_not_text(const std::string& name, std::string_view start) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 6> signatures = {{
      {"PK\x03\x04", "a spreadsheet or a zip archive"},
      {"\xD0\xCF\x11\xE0", "a spreadsheet"},
      {"Obj\x01", "an Avro file"},
      {"%PDF-", "a PDF document"},
      {"\xFF\xFE\0\0"sv, "in UTF-32"},
      {"\0\0\xFE\xFF"sv, "in UTF-32"},
  }};
  if (start.starts_with("PAR1\x15"))
    throw Error(fmt::format("{} is a Parquet file: name it .parquet, or set format = 'parquet'", name));
  for (const auto& [signature, what] : signatures) {
    if (start.starts_with(signature)) {
      throw Error(fmt::format("{} is {}: save its rows as CSV or JSON Lines, in UTF-8", name, what));
    }
  }
}

}  // namespace

std::size_t TextStream::read(std::span<char> out) {
  if (!started_) read_start();
  if (std::exchange(may_need_splitter_, false)) choose_splitter();
  while (ready_from_ == ready_.size()) {
    if (ended_ && splitter_ && splitter_->is_in_array())
      throw Error(
          fmt::format("{}:{}: the file ends before its array is closed with ]", name_, splitter_->line()));
    if (ended_) return 0;
    if (splitter_ || (encoding_ && encoding_ != Encoding::utf8)) {
      read_raw(out.size());
    } else {
      const std::size_t count = bytes_->read(out);
      ended_ = count == 0;
      if (encoding_ || is_ascii({out.data(), count})) return count;
      raw_.assign(out.data(), count);
    }
    convert();
    if (splitter_) split();
  }
  const std::size_t count = ready_.copy(out.data(), out.size(), ready_from_);
  ready_from_ += count;
  if (ready_from_ == ready_.size()) {
    std::string().swap(ready_);
    ready_from_ = 0;
  }
  return count;
}

void TextStream::choose_splitter() {
  while (!ended_ && ready_.size() < evidence_bytes && !JsonSplitter::is_needed(ready_).has_value()) {
    const std::string before = std::exchange(ready_, {});
    read_raw(evidence_bytes);
    convert();
    ready_.insert(0, before);
  }
  if (!JsonSplitter::is_needed(ready_).value_or(false)) return;
  splitter_.emplace();
  split();
}

void TextStream::split() {
  const std::string text = std::exchange(ready_, {});
  splitter_->add(text, ready_);
}

void TextStream::read_raw(std::size_t bytes) {
  const std::size_t size = raw_.size();
  raw_.resize(size + bytes);
  const std::size_t count = bytes_->read({raw_.data() + size, bytes});
  raw_.resize(size + count);
  ended_ = count == 0;
}

void TextStream::read_start() {
  started_ = true;
  constexpr std::size_t signature_bytes = 5;
  while (!ended_ && raw_.size() < signature_bytes && !(raw_.ends_with('\n') && bytes_->would_wait())) {
    read_raw(evidence_bytes - raw_.size());
  }
  refuse_if_not_text(name_, raw_);
  static constexpr std::array<std::pair<std::string_view, Encoding>, 3> marks = {
      {{"\xEF\xBB\xBF", Encoding::utf8},
       {"\xFF\xFE", Encoding::utf16_little},
       {"\xFE\xFF", Encoding::utf16_big}}};
  for (const auto& [mark, encoding] : marks) {
    const bool either_utf16 = encoding_ == Encoding::utf16_little && encoding == Encoding::utf16_big;
    if (!raw_.starts_with(mark) || (encoding_.value_or(encoding) != encoding && !either_utf16)) continue;
    raw_.erase(0, mark.size());
    encoding_ = encoding;
    had_byte_order_mark_ = true;
    break;
  }
  if (!encoding_ && raw_.size() >= 4) {
    if (raw_[0] != 0 && raw_[1] == 0 && raw_[3] == 0) encoding_ = Encoding::utf16_little;
    if (raw_[0] == 0 && raw_[1] != 0 && raw_[2] == 0) encoding_ = Encoding::utf16_big;
  }
  convert();
}

void TextStream::choose_encoding() {
  const auto first = static_cast<std::size_t>(std::ranges::find_if(raw_, is_high) - raw_.begin());
  if (first == raw_.size()) return;
  // Three more bytes finish any character. A pipe is waited on only for the rest of the line.
  while (!ended_ && raw_.size() < first + evidence_bytes + 3 &&
         (raw_.find_first_of("\r\n", first) == std::string::npos || !bytes_->would_wait())) {
    read_raw(evidence_bytes);
  }
  const bool is_windows = looks_like_windows1252(std::string_view(raw_).substr(first), evidence_bytes);
  encoding_ = is_windows ? Encoding::windows1252 : Encoding::utf8;
}

void TextStream::convert() {
  if (!encoding_) choose_encoding();
  std::string raw;
  raw.swap(raw_);
  if (!encoding_ || encoding_ == Encoding::utf8) {
    ready_ = std::move(raw);
  } else if (encoding_ != Encoding::windows1252) {
    raw_ = raw.substr(convert_utf16(raw, encoding_ == Encoding::utf16_big, ended_, ready_));
  } else {
    for (auto at = raw.begin(); at != raw.end();) {
      const auto high = std::find_if(at, raw.end(), is_high);
      ready_.append(at, high);
      at = high;
      if (at != raw.end()) append_character(ready_, from_windows1252(static_cast<unsigned char>(*at++)));
    }
  }
}

}  // namespace tenon::format
