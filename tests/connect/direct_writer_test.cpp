#include "connect/direct_writer.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "connect/folder_test.h"
#include "connect/output_file.h"

namespace tenon::connect {
namespace {

constexpr std::size_t chunk = limits::direct_chunk_bytes;

/// No two places in it look alike.
std::string numbered(std::size_t size) {
  std::string text;
  while (text.size() < size) text += std::to_string(text.size()) + ' ';
  text.resize(size);
  return text;
}

class DirectWriting : public FolderTest {
 protected:
  Descriptor create() const { return Descriptor::open(path("out"), O_CREAT | O_TRUNC | O_RDWR, 0600); }

  static void write(const Descriptor& file, std::string_view text, std::size_t piece = chunk) {
    ASSERT_TRUE(write_at(file.number(), 0, text.substr(0, DirectWriter::alignment)));
    DirectWriter writer("out", file.number(), DirectWriter::alignment);
    for (std::size_t at = DirectWriter::alignment; at < text.size(); at += piece)
      writer.write(text.substr(at, piece));
    writer.finish();
  }

  /// An output is written directly only there.
  bool is_on_ext4() const {
    struct statfs disk{};
    return statfs(folder_.c_str(), &disk) == 0 && disk.f_type == EXT4_SUPER_MAGIC;
  }

  static bool is_cached(const Descriptor& file, std::uint64_t offset) {
    void* page = mmap(nullptr, 1, PROT_READ, MAP_SHARED, file.number(), static_cast<off_t>(offset));
    unsigned char state = 0;
    EXPECT_EQ(mincore(page, 1, &state), 0);
    munmap(page, 1);
    return (state & 1) != 0;
  }
};

TEST_F(DirectWriting, EveryByteLandsInItsPlace) {
  for (const std::size_t size :
       {std::size_t{0}, std::size_t{1}, chunk - 1, chunk, chunk + 1, (40 * chunk) + 7}) {
    const std::string text = numbered(DirectWriter::alignment + size);
    for (const std::size_t piece : {std::size_t{4099}, chunk, 9 * chunk}) {
      write(create(), text, piece);
      EXPECT_TRUE(contents("out") == text) << size << " bytes in pieces of " << piece;
    }
  }
}

TEST_F(DirectWriting, NoSpaceStaysReserved) {
  const Descriptor file = create();
  write(file, numbered(3 * chunk));
  constexpr std::size_t block_bytes = 512;
  EXPECT_LT(status_of(file.number())->st_blocks * block_bytes, 4 * chunk);
}

TEST_F(DirectWriting, TheCacheTakesWhatCanNotBeWrittenDirectly) {
  const std::string text = numbered((10 * chunk) + 5);
  for (const auto& [resource, value] :
       {std::pair{RLIMIT_NOFILE, std::size_t{0}}, {RLIMIT_FSIZE, text.size()}}) {
    const Descriptor file = create();
    {
      const ScopedLimit limit(resource, value);
      write(file, text);
    }
    EXPECT_TRUE(is_cached(file, DirectWriter::alignment));
    EXPECT_TRUE(contents("out") == text);
  }
}

TEST_F(DirectWriting, AChunkThatTheDiskRefusesIsWrittenAgain) {
  const std::string text = numbered((10 * chunk) + 5);
  const Descriptor file = create();
  // No disk has a sector that starts here.
  ASSERT_TRUE(write_at(file.number(), 0, std::span(text).first(1)));
  DirectWriter writer("out", file.number(), 1);
  writer.write(std::span(text).subspan(1));
  writer.finish();
  EXPECT_TRUE(contents("out") == text);
}

TEST_F(DirectWriting, AFailedWriteNamesTheFile) {
  std::signal(SIGXFSZ, SIG_IGN);
  const ScopedLimit limit(RLIMIT_FSIZE, 2 * chunk);
  EXPECT_TRUE(fails_with<Error>("cannot write \"out\": file too large",
                                [&] { write(create(), numbered(5 * chunk)); }));
}

TEST_F(DirectWriting, ALargeOutputIsWholeAndOnlyItsStartFillsTheCache) {
  // Each piece has its number, and they straddle every boundary.
  std::string piece = numbered(1'000'003);
  const std::size_t pieces = (limits::cached_output_bytes / piece.size()) + 20;
  const auto number = [&piece](std::size_t i) { std::memcpy(piece.data(), &i, sizeof(i)); };
  Delivery delivery;
  OutputFile output(Destination("", path("out")), delivery);
  for (std::size_t i = 0; i < pieces; ++i) {
    number(i);
    output.write(piece);
  }
  output.prepare();
  EXPECT_FALSE(listing().contains("out"));
  output.commit();

  const Descriptor file = Descriptor::open(path("out"), O_RDONLY);
  // The write that passes the limit is cached, but for its last part of a page. The next chunk never is.
  const std::size_t cached_pieces = (limits::cached_output_bytes / piece.size()) + 1;
  const std::size_t first_direct =
      cached_pieces * piece.size() / DirectWriter::alignment * DirectWriter::alignment;
  EXPECT_FALSE(is_on_ext4() && is_cached(file, first_direct));
  ASSERT_EQ(status_of(file.number())->st_size, pieces * piece.size());
  std::string found(piece.size(), '\0');
  for (std::size_t i = 0; i < pieces; ++i) {
    number(i);
    ASSERT_EQ(read(file.number(), found.data(), found.size()), found.size());
    ASSERT_TRUE(found == piece) << i;
  }
}

}  // namespace
}  // namespace tenon::connect
