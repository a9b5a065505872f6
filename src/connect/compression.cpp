#include "connect/compression.h"

#include <fmt/core.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <new>
#include <optional>

#include "connect/byte_streams.h"

namespace tenon::connect {
namespace {

using namespace std::string_view_literals;

constexpr int gzip_window_bits = 16 + MAX_WBITS;
/// Twice as fast as gzip's default, for files that are a few percent larger.
constexpr int gzip_level = 3;
/// zlib counts in 32 bits.
constexpr std::size_t zlib_step_bytes = std::size_t{1} << 30;
/// Small, as thousands of files may be open at once.
constexpr std::size_t compressed_block_bytes = std::size_t{32} << 10;

struct Signature {
  std::string_view magic;
  Compression compression;
  /// Why it can't be read, if it can't.
  std::string_view refusal;
};

constexpr std::array<Signature, 11> signatures = {{
    {"\x1F\x8B", Compression::gzip},
    {"\x28\xB5\x2F\xFD", Compression::zstd},
    {"\x50\x2A\x4D\x18", Compression::zstd},  // The skippable frame that pzstd starts with.
    {"\xFD\x37zXZ\0"sv, Compression::none, "is compressed with xz; pipe it through xzcat"},
    {"BZh91AY&SY", Compression::none, "is compressed with bzip2; pipe it through bzcat"},
    {"\x04\x22\x4D\x18", Compression::none, "is compressed with lz4; pipe it through lz4cat"},
    {"PK\x03\x04", Compression::none, "is a zip archive or a spreadsheet; unpack it, or save it as CSV"},
    {"\xD0\xCF\x11\xE0", Compression::none, "is a spreadsheet or another Office file; save it as CSV"},
    {"PAR1\x15", Compression::none, "is Parquet; store it as a .parquet file, or set format = 'parquet'"},
    {"Obj\x01", Compression::none, "is Avro; Tenon's files are CSV, JSON Lines or Parquet"},
    {"SQLite format 3\0"sv, Compression::none, "is a SQLite database; read it with connector = 'sqlite'"},
}};

class Decoder {
 public:
  virtual ~Decoder() = default;

  /// Moves the starts of both past what it has used. Returns what is wrong with the data, or null.
  virtual const char* step(std::span<const char>& in, std::span<char>& out) = 0;

  /// Whether the file may end here.
  bool between_members = false;
};

class GzipDecoder final : public Decoder {
 public:
  GzipDecoder() {
    if (inflateInit2(&stream_, gzip_window_bits) != Z_OK) throw std::bad_alloc();
  }
  GzipDecoder(const GzipDecoder&) = delete;
  GzipDecoder& operator=(const GzipDecoder&) = delete;
  ~GzipDecoder() override { inflateEnd(&stream_); }

  const char* step(std::span<const char>& in, std::span<char>& out) override {
    if (between_members) {
      // Like gzip, pass over the zeros that fill up a last block.
      while (!in.empty() && in.front() == '\0') in = in.subspan(1);
      if (in.empty()) return nullptr;
      inflateReset(&stream_);
    }
    const std::size_t room = std::min(out.size(), zlib_step_bytes);
    stream_.next_in = reinterpret_cast<const Bytef*>(in.data());
    stream_.avail_in = static_cast<uInt>(in.size());
    stream_.next_out = reinterpret_cast<Bytef*>(out.data());
    stream_.avail_out = static_cast<uInt>(room);
    const int result = inflate(&stream_, Z_NO_FLUSH);
    in = in.last(stream_.avail_in);
    out = out.subspan(room - stream_.avail_out);
    between_members = result == Z_STREAM_END;
    if (result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR) return nullptr;
    return stream_.msg != nullptr ? stream_.msg : zError(result);
  }

 private:
  z_stream stream_{};
};

class ZstdDecoder final : public Decoder {
 public:
  ZstdDecoder() {
    if (!context_) throw std::bad_alloc();
  }

  const char* step(std::span<const char>& in, std::span<char>& out) override {
    if (between_members && in.empty()) return nullptr;
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const std::size_t result = ZSTD_decompressStream(context_.get(), &to, &from);
    in = in.subspan(from.pos);
    out = out.subspan(to.pos);
    between_members = result == 0;
    return ZSTD_isError(result) != 0 ? ZSTD_getErrorName(result) : nullptr;
  }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

class Decompressed final : public format::ByteStream {
 public:
  Decompressed(std::string name, std::unique_ptr<ByteStream> stored)
      : name_(std::move(name)), stored_(std::move(stored)) {}

  std::size_t read(std::span<char> out) override {
    if (!compression_) detect();
    if (compression_ == Compression::none) return stored_.read(out);
    if (!ahead_) return decode(out, true);
    out.front() = *std::exchange(ahead_, std::nullopt);
    return 1 + decode(out.subspan(1), false);
  }

  // Compressed bytes that have arrived may not yet make a decoded one: only trying tells.
  bool would_wait() override {
    if (!compression_ || compression_ == Compression::none) return stored_.would_wait();
    if (char next = 0; !ahead_ && decode({&next, 1}, false) == 1) ahead_ = next;
    return !ahead_ && decoder_ != nullptr;
  }

  std::unique_ptr<ByteStream> reopen() const override {
    auto again = stored_.reopen();
    return again ? decompressed(name_, std::move(again)) : nullptr;
  }

 private:
  void detect() {
    const auto is_undecided = [&](const Signature& signature) {
      return stored_.seen().size() < signature.magic.size() && signature.magic.starts_with(stored_.seen());
    };
    while (std::ranges::any_of(signatures, is_undecided) && stored_.look_further()) {
    }
    const auto* found = std::ranges::find_if(
        signatures, [&](const Signature& signature) { return stored_.seen().starts_with(signature.magic); });
    if (found != signatures.end() && !found->refusal.empty()) {
      throw Error(fmt::format("{} {}", quoted_path(name_), found->refusal));
    }
    compression_ = found == signatures.end() ? Compression::none : found->compression;
    if (compression_ == Compression::gzip) decoder_ = std::make_unique<GzipDecoder>();
    if (compression_ == Compression::zstd) decoder_ = std::make_unique<ZstdDecoder>();
  }

  // Fills `out` from what has arrived. With `may_wait` it gives nothing only at the end.
  std::size_t decode(std::span<char> out, bool may_wait) {
    std::span<char> room = out;
    while (decoder_ && !room.empty()) {
      const std::size_t room_before = room.size();
      if (const char* fault = decoder_->step(unread_, room)) {
        throw Error(
            fmt::format("{} can't be decompressed, and may be damaged: {}", quoted_path(name_), fault));
      }
      if (!unread_.empty() || room.size() != room_before) continue;
      if (!(may_wait && room.size() == out.size()) && stored_.would_wait()) break;
      refill();
    }
    return out.size() - room.size();
  }

  void refill() {
    block_.resize(compressed_block_bytes);
    unread_ = {block_.data(), stored_.read(block_)};
    if (!unread_.empty()) return;
    if (!decoder_->between_members) {
      throw Error(
          fmt::format("{} is cut short: it ends in the middle of its compressed data", quoted_path(name_)));
    }
    decoder_.reset();
    block_ = {};
  }

  const std::string name_;
  Lookahead stored_;
  std::optional<Compression> compression_;
  /// Null again at the end.
  std::unique_ptr<Decoder> decoder_;
  Buffer<char> block_;
  std::span<const char> unread_;
  std::optional<char> ahead_;
};

Buffer<char> gzip_member(std::span<const char> bytes) {
  constexpr int memory_level = 8;
  z_stream stream{};
  if (deflateInit2(&stream, gzip_level, Z_DEFLATED, gzip_window_bits, memory_level, Z_DEFAULT_STRATEGY) !=
      Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> owner(&stream, deflateEnd);
  Buffer<char> out(deflateBound(&stream, bytes.size()));
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  for (int result = Z_OK; result != Z_STREAM_END;) {
    const std::size_t unread = bytes.size() - stream.total_in;
    stream.avail_in = static_cast<uInt>(std::min(unread, zlib_step_bytes));
    stream.avail_out = static_cast<uInt>(std::min(out.size() - stream.total_out, zlib_step_bytes));
    result = deflate(&stream, stream.avail_in == unread ? Z_FINISH : Z_NO_FLUSH);
    if (result < 0) throw Error(fmt::format("cannot compress the results: {}", zError(result)));
  }
  out.resize(stream.total_out);
  return out;
}

Buffer<char> zstd_frame(std::span<const char> bytes) {
  // Setting up a context costs as much as compressing a chunk.
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                                  ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  Buffer<char> out(ZSTD_compressBound(bytes.size()));
  const std::size_t size = ZSTD_compress2(context.get(), out.data(), out.size(), bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0)
    throw Error(fmt::format("cannot compress the results: {}", ZSTD_getErrorName(size)));
  out.resize(size);
  return out;
}

}  // namespace

std::unique_ptr<format::ByteStream> decompressed(std::string name,
                                                 std::unique_ptr<format::ByteStream> stored) {
  return std::make_unique<Decompressed>(std::move(name), std::move(stored));
}

Buffer<char> compressed(Compression compression, Buffer<char> bytes) {
  if (compression == Compression::none) return bytes;
  // They fill little of the buffer that they were made in, and may wait long for their write.
  return (compression == Compression::gzip ? gzip_member(bytes) : zstd_frame(bytes)).clone();
}

}  // namespace tenon::connect
