#include "connect/growing_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "connect/file_options.h"

namespace tenon::connect {
namespace {

std::size_t read_at(const GrowingFile& file, std::span<char> out, std::uint64_t position) {
  while (true) {
    const ssize_t bytes =
        pread(file.descriptor.number(), out.data(), out.size(), static_cast<off_t>(position));
    if (bytes >= 0) return static_cast<std::size_t>(bytes);
    if (errno != EINTR) throw Error(cannot("read", file.found.name));
  }
}

std::uint64_t whole_lines_bytes(const GrowingFile& file) {
  std::uint64_t end = file.size();
  if (compression_of_path(file.found.name) != Compression::none) return end;
  std::array<char, 4096> tail{};
  while (end > 0) {
    const std::uint64_t begin = end - std::min<std::uint64_t>(end, tail.size());
    const std::string_view text(tail.data(), read_at(file, std::span(tail).first(end - begin), begin));
    if (const std::size_t last = text.find_last_of("\r\n"); last != std::string_view::npos) {
      const bool is_wide = text.substr(last + 1).starts_with('\0') && (begin + last) % 2 == 0;
      return begin + last + (is_wide ? 2 : 1);
    }
    end = begin;
  }
  return 0;
}

class WholeLines final : public format::ByteStream {
 public:
  explicit WholeLines(std::shared_ptr<const GrowingFile> file)
      : file_(std::move(file)), end_(whole_lines_bytes(*file_)) {}

  std::size_t read(std::span<char> out) override {
    const std::size_t bytes =
        read_at(*file_, out.first(std::min<std::uint64_t>(out.size(), end_ - position_)), position_);
    position_ += bytes;
    return bytes;
  }
  std::unique_ptr<ByteStream> reopen() const override { return std::make_unique<WholeLines>(file_); }

 private:
  std::shared_ptr<const GrowingFile> file_;
  std::uint64_t end_;
  std::uint64_t position_ = 0;
};

class Growing final : public format::ByteStream {
 public:
  Growing(std::shared_ptr<GrowingFile> file, std::shared_ptr<Inflow> inflow)
      : file_(std::move(file)), again_(file_), inflow_(std::move(inflow)) {}

  std::size_t read(std::span<char> out) override {
    while (file_) {
      const bool is_last_look = file_->is_retired;
      const std::uint64_t position = file_->position;
      inflow_->is_live = position >= file_->stored_bytes;
      const std::span<char> room =
          inflow_->is_live ? out
                           : out.first(std::min<std::uint64_t>(out.size(), file_->stored_bytes - position));
      const std::size_t bytes = read_at(*file_, room, position);
      // Looked at after the read, since a file may be cut back and grow past its old end at any moment.
      file_->was_cut_back = !has_same_tail();
      if (bytes > 0 && !file_->was_cut_back) {
        note_read(room.first(bytes));
        return bytes;
      }
      if (is_last_look || file_->was_cut_back) break;
      inflow_->wait(-1, -1);
    }
    file_.reset();
    inflow_.reset();
    return 0;
  }

  // It also says so at the end of the stored bytes, so that no block has both kinds of row.
  bool would_wait() override {
    if (!file_) return false;
    return file_->position >= (inflow_->is_live ? file_->size() : file_->stored_bytes);
  }

  std::unique_ptr<ByteStream> reopen() const override {
    auto file = again_.lock();
    return file ? stream_whole_lines(std::move(file)) : nullptr;
  }

 private:
  static constexpr std::size_t tail_bytes = 256;

  void note_read(std::span<const char> bytes) {
    const std::span<const char> last = bytes.last(std::min(bytes.size(), tail_bytes));
    tail_.append(last.data(), last.size());
    tail_.erase(0, tail_.size() - std::min(tail_.size(), tail_bytes));
    file_->position += bytes.size();
    file_->is_within_line = std::string_view("\r\n\0", 3).find(bytes.back()) == std::string_view::npos;
  }

  bool has_same_tail() const {
    std::string now(tail_.size(), '\0');
    return read_at(*file_, now, file_->position - now.size()) == now.size() && now == tail_;
  }

  /// Null at the end, which closes the file.
  std::shared_ptr<GrowingFile> file_;
  const std::weak_ptr<const GrowingFile> again_;
  std::shared_ptr<Inflow> inflow_;
  /// The last bytes that were read.
  std::string tail_;
};

}  // namespace

GrowingFile::GrowingFile(InputFile file)
    : found(std::move(file)),
      descriptor(found.path == standard_stream ? Descriptor::duplicate(STDIN_FILENO)
                                               : Descriptor::open(found.path, O_RDONLY | O_NONBLOCK)) {
  const auto status = descriptor.is_open() ? status_of(descriptor.number()) : std::nullopt;
  if (!status) throw Error(cannot("read", found.name));
  found.status = *status;
}

std::uint64_t GrowingFile::size() const {
  const auto status = status_of(descriptor.number());
  return status ? static_cast<std::uint64_t>(status->st_size) : 0;
}

std::unique_ptr<format::ByteStream> stream_growing_file(std::shared_ptr<GrowingFile> file,
                                                        std::shared_ptr<Inflow> inflow) {
  inflow->lag = [followed = std::weak_ptr(file)] {
    const auto open = followed.lock();
    const std::uint64_t position = open ? open->position.load() : 0;
    return open ? std::max(open->size(), position) - position : 0;
  };
  return std::make_unique<Growing>(std::move(file), std::move(inflow));
}

std::unique_ptr<format::ByteStream> stream_whole_lines(std::shared_ptr<const GrowingFile> file) {
  return std::make_unique<WholeLines>(std::move(file));
}

}  // namespace tenon::connect
