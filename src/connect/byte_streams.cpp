#include "connect/byte_streams.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>

namespace tenon::connect {
namespace {

// The limit on descriptors is the process's, so the count is too.
std::atomic<std::size_t> files_kept_open = 0;

std::size_t most_files_kept_open() {
  rlimit limit{};
  return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur / 4 : 0;
}

class StoredFile final : public format::ByteStream {
 public:
  explicit StoredFile(InputFile file) : file_(std::move(file)) {
    // Standard input may have been read in part, as by `(read title; tenon ...) < file`.
    if (file_.path == standard_stream) position_ = std::max<off_t>(0, lseek(STDIN_FILENO, 0, SEEK_CUR));
  }
  ~StoredFile() override { close_kept(); }

  std::size_t read(std::span<char> out) override {
    if (ended_) return 0;
    Descriptor fresh = kept_.is_open() ? Descriptor() : open();
    ssize_t bytes = -1;
    do {
      bytes = pread((kept_.is_open() ? kept_ : fresh).number(), out.data(), out.size(), position_);
    } while (bytes < 0 && errno == EINTR);
    if (bytes < 0) throw Error(cannot("read", file_.name));
    position_ += bytes;
    ended_ = bytes == 0;
    if (ended_) {
      if (position_ < size_when_opened_ && has_shrunk(kept_.is_open() ? kept_ : fresh)) fail_as("cut short");
      close_kept();
    } else if (fresh.is_open() && files_kept_open < most_files_kept_open()) {
      ++files_kept_open;
      kept_ = std::move(fresh);
    }
    return static_cast<std::size_t>(bytes);
  }

  std::unique_ptr<ByteStream> reopen() const override { return std::make_unique<StoredFile>(file_); }

 private:
  Descriptor open() {
    Descriptor opened = file_.path == standard_stream ? Descriptor::duplicate(STDIN_FILENO)
                                                      : Descriptor::open(file_.path, O_RDONLY);
    const auto status = opened.is_open() ? status_of(opened.number()) : std::nullopt;
    if (!status) throw Error(cannot("read", file_.name));
    if (!same_file(*status, file_.status)) fail_as("replaced");
    size_when_opened_ = std::max(size_when_opened_, status->st_size);
    return opened;
  }

  // Some files of the system state a size that they don't have, so an early end alone proves nothing.
  bool has_shrunk(const Descriptor& descriptor) const {
    const auto status = status_of(descriptor.number());
    return status && status->st_size < size_when_opened_;
  }

  [[noreturn]] void fail_as(std::string_view change) const {
    throw Error(fmt::format("{} was {} while it was being read", quoted_path(file_.name), change));
  }

  void close_kept() {
    if (kept_.is_open()) --files_kept_open;
    kept_ = Descriptor();
  }

  const InputFile file_;
  Descriptor kept_;
  off_t position_ = 0;
  off_t size_when_opened_ = 0;
  bool ended_ = false;
};

class Pipe final : public format::ByteStream {
 public:
  Pipe(const InputFile& file, std::shared_ptr<Inflow> inflow)
      : name_(file.name),
        inflow_(std::move(inflow)),
        // Opening a FIFO would otherwise wait for its writer, and that wait could not be interrupted.
        pipe_(file.path == standard_stream ? Descriptor::duplicate(STDIN_FILENO)
                                           : Descriptor::open(file.path, O_RDONLY | O_NONBLOCK)) {
    if (!pipe_.is_open()) throw Error(cannot("read", name_));
    enlarge_pipe(pipe_.number());
    inflow_->is_live = true;
  }

  std::size_t read(std::span<char> out) override {
    while (!ended_) {
      if (!is_ready(0) && !(expects_more() && is_ready(bulk_pause_ms)) && !catch_up()) continue;
      const ssize_t bytes = ::read(pipe_.number(), out.data(), out.size());
      if (bytes < 0 && errno != EINTR && errno != EAGAIN) throw Error(cannot("read", name_));
      ended_ = bytes == 0;
      if (bytes <= 0) continue;
      const auto count = static_cast<std::size_t>(bytes);
      burst_bytes_ += count;
      is_within_line_ = out[count - 1] != '\n';
      return count;
    }
    return 0;
  }

  bool would_wait() override { return !ended_ && !is_ready(0); }

 private:
  static constexpr std::size_t bulk_bytes = std::size_t{32} << 10;
  static constexpr int bulk_pause_ms = 200;
  static constexpr int pauses_remembered = 4;

  bool is_ready(int timeout_ms) { return inflow_->wait(pipe_.number(), timeout_ms); }

  bool catch_up() {
    bulk_pauses_ = 0;
    return is_ready(-1);
  }

  // The pipe is empty. A writer that pours out a file, as zcat does, has not caught up just because it is
  // slower than its reader. It shows by the size of what it wrote, or by stopping within a line.
  bool expects_more() {
    if (is_within_line_) bulk_pauses_ = pauses_remembered;
    if (std::exchange(burst_bytes_, 0) >= bulk_bytes) bulk_pauses_ = std::max(bulk_pauses_, 1);
    if (bulk_pauses_ == 0) return false;
    --bulk_pauses_;
    return true;
  }

  std::string name_;
  std::shared_ptr<Inflow> inflow_;
  Descriptor pipe_;
  /// What has been read since it was last empty.
  std::size_t burst_bytes_ = 0;
  bool is_within_line_ = false;
  /// For so many more pauses the writer is taken to have a backlog. It may be slow to start, too.
  int bulk_pauses_ = 2;
  bool ended_ = false;
};

class Counting final : public format::ByteStream {
 public:
  Counting(std::unique_ptr<ByteStream> source, std::atomic<std::uint64_t>& bytes)
      : source_(std::move(source)), bytes_(bytes) {}

  std::size_t read(std::span<char> out) override {
    const std::size_t count = source_->read(out);
    bytes_ += count;
    return count;
  }
  bool would_wait() override { return source_->would_wait(); }
  std::unique_ptr<ByteStream> reopen() const override { return source_->reopen(); }

 private:
  std::unique_ptr<ByteStream> source_;
  std::atomic<std::uint64_t>& bytes_;
};

}  // namespace

std::unique_ptr<format::ByteStream> counting(std::unique_ptr<format::ByteStream> source,
                                             std::atomic<std::uint64_t>& bytes) {
  return std::make_unique<Counting>(std::move(source), bytes);
}

std::unique_ptr<format::ByteStream> stream_stored_file(const InputFile& file) {
  return std::make_unique<StoredFile>(file);
}

std::unique_ptr<format::ByteStream> stream_pipe(const InputFile& file, std::shared_ptr<Inflow> inflow) {
  return std::make_unique<Pipe>(file, std::move(inflow));
}

bool Lookahead::look_further() {
  std::array<char, 64> more{};
  const std::size_t bytes = ended_ ? 0 : source_->read(more);
  seen_.append(more.data(), bytes);
  ended_ = bytes == 0;
  return !ended_;
}

std::size_t Lookahead::read(std::span<char> out) {
  const std::size_t bytes = seen_.copy(out.data(), out.size(), given_);
  given_ += bytes;
  if (ended_ || bytes == out.size() || (bytes > 0 && source_->would_wait())) return bytes;
  return bytes + source_->read(out.subspan(bytes));
}

}  // namespace tenon::connect
