#include "state/tape.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

#include "base/bytes.h"
#include "base/descriptor.h"
#include "base/hash.h"

namespace tenon::state {
namespace {

/// Frames are read and written in pieces of at least this size.
constexpr std::size_t piece_bytes = std::size_t{16} << 10;

struct FrameHeader {
  std::uint64_t length;
  std::uint64_t checksum;
};

std::string usual_spill_folder() {
  const char* chosen = std::getenv("TMPDIR");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  return access("/var/tmp", W_OK | X_OK) == 0 ? "/var/tmp" : "/tmp";
}

}  // namespace

std::string_view Tape::Reader::bytes_at(std::uint64_t offset, std::uint64_t count) {
  if (offset < window_offset_ || offset + count > window_offset_ + window_.size()) {
    window_.clear();
    window_.resize(std::min(end_ - offset, std::max(count + sizeof(FrameHeader), piece_bytes)));
    window_offset_ = offset;
    tape_->file_->read(offset, window_);
  }
  return {window_.data() + (offset - window_offset_), count};
}

std::optional<std::string_view> Tape::Reader::next() {
  if (offset_ >= end_) return std::nullopt;
  const std::uint64_t start = offset_ + sizeof(FrameHeader);
  if (start <= end_) {
    const auto header = ByteReader(bytes_at(offset_, sizeof(FrameHeader))).get<FrameHeader>();
    if (header.length <= end_ - start) {
      const std::string_view frame = bytes_at(start, header.length);
      if (hash_bytes(frame, tape_->label_.seed + offset_) == header.checksum) {
        offset_ = start + header.length;
        return frame;
      }
    }
  }
  throw Damaged(fmt::format("{} fails its checksum at byte {}", quoted_path(tape_->label_.path), offset_));
}

Tape::Tape(std::unique_ptr<File> file, Label label, std::uint64_t size, std::function<void()> on_close)
    : file_(std::move(file)),
      label_(std::move(label)),
      written_(size),
      may_have_tail_(size > 0),
      on_close_(std::move(on_close)) {}

Tape::~Tape() {
  file_.reset();
  if (on_close_) on_close_();
}

void Tape::append(std::string_view frame) {
  const FrameHeader header{frame.size(), hash_bytes(frame, label_.seed + size())};
  gathered_.append({reinterpret_cast<const char*>(&header), sizeof(header)});
  if (frame.size() >= piece_bytes) {
    flush();
    write(frame);
    return;
  }
  gathered_.append(frame);
  if (gathered_.size() >= piece_bytes) flush();
}

void Tape::flush() {
  if (gathered_.empty()) return;
  const Buffer<char> bytes = std::move(gathered_);
  write({bytes.data(), bytes.size()});
}

void Tape::write(std::string_view bytes) {
  if (std::exchange(may_have_tail_, false)) file_->truncate(written_);
  file_->write(written_, bytes);
  written_ += bytes.size();
}

Tape::Reader Tape::read(std::uint64_t begin, std::uint64_t end) {
  flush();
  return {*this, begin, end};
}

ScratchShelf::ScratchShelf(FileSystem& files, std::string folder)
    : files_(files), folder_(folder.empty() ? usual_spill_folder() : std::move(folder)) {}

TapePtr ScratchShelf::new_tape() {
  return std::make_shared<Tape>(files_.create_temporary(folder_), Tape::Label{.path = folder_});
}

}  // namespace tenon::state
