#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <chrono>
#include <cstring>

#include "base/limits.h"
#include "base/residence.h"
#include "connect/folder_test.h"
#include "connect/output_file.h"

namespace tenon::connect {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t mib = 1 << 20;
constexpr std::uint64_t plenty = mib * mib;
constexpr std::uint64_t cached = limits::cached_output_bytes;
constexpr std::uint64_t step = limits::write_behind_bytes;

bool is_cached(const Descriptor& file, std::uint64_t offset) {
  void* page = mmap(nullptr, 1, PROT_READ, MAP_SHARED, file.number(), static_cast<off_t>(offset));
  const bool resident = is_resident(static_cast<char*>(page));
  munmap(page, 1);
  return resident;
}

std::uint64_t bytes_on_disk(const Descriptor& file) {
  constexpr std::uint64_t block_bytes = 512;
  return static_cast<std::uint64_t>(status_of(file.number())->st_blocks) * block_bytes;
}

/// An output has no name until it is committed, but it takes the first free descriptor.
int next_descriptor() { return Descriptor::open("/dev/null", O_RDONLY).number(); }

class LargeOutputs : public FolderTest {
 protected:
  /// Elsewhere the space that an open file takes says nothing: XFS reserves on its own.
  bool is_on_ext4() const {
    struct statfs disk{};
    return statfs(folder_.c_str(), &disk) == 0 && disk.f_type == EXT4_SUPER_MAGIC;
  }

  /// A file system in memory has not.
  bool has_disk() const {
    save("trial", std::string(mib, 'x'));
    const Descriptor file = Descriptor::open(path("trial"), O_RDWR);
    fsync(file.number());
    posix_fadvise(file.number(), 0, 0, POSIX_FADV_DONTNEED);
    return !is_cached(file, 0);
  }
};

TEST_F(LargeOutputs, SpaceIsReservedAheadOnExt4AndGivenBack) {
  const int descriptor = next_descriptor();
  Delivery delivery;
  OutputFile output(Destination("", path("out")), delivery);
  const Descriptor file = Descriptor::open(path_by_descriptor(descriptor), O_RDONLY);
  const std::string first(4 * mib, 'x');
  const std::string second(mib, 'y');
  output.write(first);
  output.write(second);
  const std::uint64_t while_open = bytes_on_disk(file);
  output.prepare();
  output.commit();
  EXPECT_TRUE(contents("out") == first + second);
  if (!is_on_ext4()) return;
  EXPECT_GE(while_open, 7 * mib);
  EXPECT_LT(bytes_on_disk(file), 6 * mib);
}

TEST(Reservation, GrowsWithTheFileAndLeavesMostOfTheDiskToOthers) {
  EXPECT_EQ(bytes_to_reserve(2 * mib, cached, plenty), 2 * mib);
  EXPECT_EQ(bytes_to_reserve(100 * mib, cached, plenty), 32 * mib);
  EXPECT_EQ(bytes_to_reserve(100 * mib, cached, 160 * mib), 10 * mib);
  EXPECT_EQ(bytes_to_reserve(100 * mib, cached, 0), 0);
}

TEST(Reservation, HasNoLeadOnceTheFileStartsToGoToTheDisk) {
  EXPECT_EQ(bytes_to_reserve(cached - mib, cached, plenty), mib);
  EXPECT_EQ(bytes_to_reserve(cached, cached, plenty), 0);
  EXPECT_EQ(bytes_to_reserve(cached + mib, cached, plenty), 0);
}

TEST_F(LargeOutputs, EachLaterWriteHasItsOwnSpaceReservedAndNoMore) {
  save("out", "");
  const Descriptor file = Descriptor::open(path("out"), O_WRONLY);
  Reservation reservation(file.number());
  for (std::uint64_t end = cached; end < cached + step; end += mib) {
    reservation.cover(end, cached);
    // The file system's own books take a few blocks.
    EXPECT_EQ(bytes_on_disk(file) / mib, is_on_ext4() ? end / mib : 0);
  }
}

struct Sizes {
  std::uint64_t input_bytes;
  std::uint64_t cached_bytes;
};

class LargeOutputsOfInput : public LargeOutputs, public testing::WithParamInterface<Sizes> {};

INSTANTIATE_TEST_SUITE_P(, LargeOutputsOfInput,
                         testing::Values(Sizes{(2048 * mib) - 1, 512 * mib}, Sizes{2048 * mib, 32 * mib}),
                         [](const testing::TestParamInfo<Sizes>& sizes) {
                           return std::to_string(sizes.param.input_bytes);
                         });

TEST_P(LargeOutputsOfInput, LeaveTheCacheAndAreWhole) {
  // Each piece has its number, and they straddle every boundary.
  std::string piece(1'000'003, 'x');
  const auto number = [&piece](std::size_t i) { std::memcpy(piece.data(), &i, sizeof(i)); };
  const int descriptor = next_descriptor();
  Delivery delivery;
  delivery.input_bytes = GetParam().input_bytes;
  ASSERT_EQ(delivery.cached_bytes(), GetParam().cached_bytes);
  OutputFile output(Destination("", path("out")), delivery);
  const Descriptor file = Descriptor::open(path_by_descriptor(descriptor), O_RDONLY);
  std::size_t pieces = 0;
  const auto write = [&](std::uint64_t bytes) {
    for (const std::size_t end = pieces + (bytes / piece.size()) + 1; pieces < end; ++pieces) {
      number(pieces);
      output.write(piece);
    }
  };
  write(GetParam().cached_bytes + step);
  // A step goes once the disk has it and another has been written.
  const bool can_leave = has_disk();
  const auto has_left = [&] { return !is_cached(file, GetParam().cached_bytes); };
  for (auto pause = 1ms; pause < 60s && can_leave && !has_left(); pause *= 2) {
    write(step);
    std::this_thread::sleep_for(pause);
  }
  EXPECT_EQ(has_left(), can_leave);
  // To give space back now would be to wait for the disk.
  if (is_on_ext4()) {
    EXPECT_LE(bytes_on_disk(file), (pieces + 1) * piece.size());
  }
  output.prepare();
  output.commit();

  ASSERT_TRUE(same_file(*status_of(path("out")), *status_of(file.number())));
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
