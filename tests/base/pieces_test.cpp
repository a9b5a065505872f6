#include <gtest/gtest.h>
#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <random>
#include <set>
#include <thread>

#include "base/buffer.h"
#include "base/piece_pool.h"
#include "base/residence.h"
#include "base/slabs.h"

namespace tenon {
namespace {

constexpr std::size_t kib = 1024;
constexpr std::size_t header_bytes = cache_line_bytes;

class Pool : public testing::Test {
 protected:
  void TearDown() override { munmap(memory_.data(), memory_.size()); }

  std::multiset<std::size_t> free_sizes() const {
    std::multiset<std::size_t> sizes;
    pool_.visit_free_stretches([&sizes](std::span<char> stretch) { sizes.insert(stretch.size()); });
    return sizes;
  }

  std::span<char> memory_{map_huge_pages(4 * huge_page_bytes), 4 * huge_page_bytes};
  PiecePool pool_;
};

TEST(PieceSizes, AddAtMostAnEighth) {
  for (std::size_t bytes = PiecePool::smallest_bytes; bytes <= PiecePool::largest_bytes; bytes += 61) {
    const std::size_t piece = PiecePool::piece_bytes(bytes);
    ASSERT_GE(piece, bytes);
    ASSERT_LE(piece, bytes + (bytes / 8));
    ASSERT_EQ(PiecePool::piece_bytes(piece), piece);
  }
}

TEST_F(Pool, SmallPiecesThatCameBackServeALargeOne) {
  pool_.add(memory_.first(1025 * kib));
  std::vector<void*> pieces;
  while (void* piece = pool_.take(4 * kib)) pieces.push_back(piece);
  ASSERT_EQ(pieces.size(), 252);
  for (std::size_t i = 0; i < pieces.size(); i += 2) pool_.give_back(pieces[i]);
  EXPECT_EQ(pool_.take(8 * kib), nullptr);
  for (std::size_t i = 1; i < pieces.size(); i += 2) pool_.give_back(pieces[i]);
  EXPECT_EQ(pool_.take(1024 * kib), pieces.front());
}

TEST_F(Pool, CutsFromShortStretchesFirst) {
  pool_.add(memory_);
  std::vector<void*> gaps;
  for (const std::size_t bytes : {8 * kib, 32 * kib, 64 * kib}) {
    gaps.push_back(pool_.take(bytes));
    ASSERT_NE(pool_.take(2 * kib), nullptr);
  }
  for (void* gap : gaps) pool_.give_back(gap);
  EXPECT_EQ(pool_.take(16 * kib), gaps[1]);
  EXPECT_EQ(pool_.take(16 * kib), gaps[2]);
  EXPECT_EQ(pool_.take(8 * kib), gaps[0]);
}

TEST_F(Pool, JoinsAddedMemoryOnlyWhereItContinues) {
  EXPECT_EQ(pool_.take(2 * kib), nullptr);
  pool_.add(memory_.subspan(0, 64 * kib));
  pool_.add(memory_.subspan(128 * kib, 64 * kib));
  EXPECT_EQ(pool_.take(96 * kib), nullptr);
  pool_.add(memory_.subspan(192 * kib, 64 * kib));
  EXPECT_EQ(pool_.take(96 * kib), &memory_[(128 * kib) + header_bytes]);
}

TEST_F(Pool, KeepsPiecesApartAndEndsWhole) {
  std::mt19937 random(7);
  std::vector<std::pair<std::span<char>, char>> held;
  const auto give_back = [&](std::size_t i) {
    const auto [piece, mark] = held[i];
    EXPECT_EQ(std::string_view(piece.data(), piece.size()).find_first_not_of(mark), std::string_view::npos);
    pool_.give_back(piece.data());
    held.erase(held.begin() + static_cast<std::ptrdiff_t>(i));
  };
  std::span<char> unused = memory_;
  for (int step = 0; step < 5000; ++step) {
    const std::size_t least = PiecePool::smallest_bytes << (random() % 7);
    const std::size_t bytes = PiecePool::piece_bytes(least + (random() % least));
    if (void* piece = pool_.take(bytes)) {
      ASSERT_EQ(reinterpret_cast<std::uintptr_t>(piece) % cache_line_bytes, 0);
      std::memset(piece, step, bytes);
      held.emplace_back(std::span(static_cast<char*>(piece), bytes), static_cast<char>(step));
    } else if (!unused.empty()) {
      pool_.add(unused.first(256 * kib));
      unused = unused.subspan(256 * kib);
    }
    if (!held.empty() && random() % 10 < 9) give_back(random() % held.size());
    if (step % 50 != 0) continue;
    pool_.visit_free_stretches(
        [](std::span<char> stretch) { std::memset(stretch.data(), -1, stretch.size()); });
  }
  while (!held.empty()) give_back(0);
  EXPECT_EQ(free_sizes(), std::multiset{memory_.size() - (2 * header_bytes)});
}

class Pieces : public testing::Test {
 protected:
  std::vector<Allocation> take(std::size_t count, std::size_t bytes) {
    std::vector<Allocation> pieces(count);
    for (Allocation& piece : pieces) {
      piece = warm_.take(bytes);
      pages_.insert((reinterpret_cast<std::uintptr_t>(piece.start) + bytes - 1) / huge_page_bytes);
    }
    return pieces;
  }

  static void give_back(WarmPieces& warm, const std::vector<Allocation>& pieces) {
    for (const Allocation piece : pieces) warm.give_back(piece);
  }

  /// A long time in which one page is enough. Then another thread keeps most of that page.
  void settle(WarmPieces& other) {
    for (int round = 0; round < 1000; ++round) slabs_.give_back(slabs_.take(1024 * kib));
    give_back(other, take(6, 256 * kib));
  }

  Slabs slabs_;
  WarmPieces warm_{slabs_};
  std::set<std::uintptr_t> pages_;
};

// As in a stream whose batches change in size over the day. One piece of each size would take 12 MiB.
TEST_F(Pieces, DoNotPileUpAsTheirSizesDrift) {
  for (std::size_t bytes = 2 * kib; bytes <= 1024 * kib; bytes = PiecePool::piece_bytes(bytes + 1))
    give_back(warm_, take(1024 * kib / bytes, bytes));
  EXPECT_LE(pages_.size(), 2);
}

TEST_F(Pieces, ComeBackToTheThreadThatFreedThemLastFirst) {
  const std::vector<Allocation> pieces = take(3, 64 * kib);
  give_back(warm_, pieces);
  EXPECT_GT(WarmPieces(slabs_).take(64 * kib).start, pieces[2].start);
  EXPECT_EQ(warm_.take(64 * kib).start, pieces[2].start);
}

TEST_F(Pieces, ForScratchServeASmallerSizeDownToHalfOfTheirs) {
  WarmPieces scratch(slabs_, Sharing::scratch);
  const std::vector<Allocation> pieces = take(1, 64 * kib);
  give_back(scratch, pieces);
  for (const std::size_t bytes : {32 * kib, 72 * kib}) {
    const Allocation other = scratch.take(bytes);
    EXPECT_NE(other.start, pieces[0].start);
    EXPECT_EQ(other.bytes, bytes);
  }
  const Allocation same = scratch.take(36 * kib);
  EXPECT_EQ(same.start, pieces[0].start);
  EXPECT_EQ(same.bytes, 64 * kib);
}

TEST_F(Pieces, ThatAThreadKeptAreFreeWhenItEnds) {
  for (int round = 0; round < 20; ++round) {
    WarmPieces other(slabs_);
    give_back(other, take(16, 64 * kib));
  }
  EXPECT_EQ(pages_.size(), 1);
}

TEST_F(Pieces, AreNotHoardedByAThreadThatOnlyFrees) {
  WarmPieces other(slabs_);
  for (int round = 0; round < 20; ++round) give_back(other, take(4, 256 * kib));
  EXPECT_EQ(pages_.size(), 2);
}

TEST_F(Pieces, StayWithAThreadWhileMemoryIsStillGrowing) {
  WarmPieces other(slabs_);
  const std::vector<Allocation> kept = take(6, 256 * kib);
  give_back(other, kept);
  take(1, 1024 * kib);
  EXPECT_EQ(pages_.size(), 2);
  EXPECT_EQ(other.take(256 * kib).start, kept.back().start);
}

TEST_F(Pieces, OfAnotherThreadMeetABriefShortage) {
  for (const Sharing sharing : {Sharing::shared, Sharing::scratch}) {
    WarmPieces other(slabs_, sharing);
    settle(other);
    slabs_.give_back(take(1, 1536 * kib).front().start);
    EXPECT_EQ(pages_.size(), 1);
  }
}

TEST_F(Pieces, StayWithAThreadAgainIfShortagesGoOn) {
  WarmPieces other(slabs_);
  settle(other);
  int shortages = 0;
  for (; shortages < 1000; ++shortages) {
    slabs_.give_back(take(1, 1536 * kib).front().start);
    if (pages_.size() > 1) break;
    give_back(other, take(6, 256 * kib));
  }
  EXPECT_GT(shortages, 10);
  EXPECT_LT(shortages, 100);
}

TEST_F(Pieces, AreNeverGivenTwiceWhileAnotherThreadTakesThemBack) {
  std::atomic<int> working = 2;
  const auto work = [&](char mark) {
    WarmPieces own(slabs_);
    std::minstd_rand random(static_cast<unsigned>(mark));
    for (int round = 0; round < 2000 && !HasFailure(); ++round) {
      const Allocation piece = own.take(PiecePool::piece_bytes((2 * kib) + (random() % (14 * kib))));
      const std::span bytes(static_cast<char*>(piece.start), piece.bytes);
      std::ranges::fill(bytes, mark);
      std::this_thread::yield();
      EXPECT_EQ(std::ranges::count(bytes, mark), piece.bytes);
      own.give_back(piece);
    }
    --working;
  };
  const std::array threads = {std::jthread(work, 'a'), std::jthread(work, 'b')};
  while (working > 0) slabs_.release_free_pages();
}

// The thread's own destructors have run by then, and the next thread gets its stack.
TEST(Allocations, MayBeFreedByTheLastActOfAThread) {
  pthread_key_t key{};
  ASSERT_EQ(pthread_key_create(&key, [](void* buffer) { delete static_cast<Buffer<char>*>(buffer); }), 0);
  Buffer<char> kept(64 * kib, 'x');
  for (int round = 0; round < 3; ++round) {
    std::jthread(pthread_setspecific, key, new Buffer<char>(64 * kib)).join();
    release_free_memory();
  }
  pthread_key_delete(key);
  EXPECT_EQ(std::ranges::count(kept, 'x'), kept.size());
}

TEST_F(Pieces, GoBackToTheSystemOnlyIfTheyAreFree) {
  constexpr std::size_t bytes = 320 * kib;
  std::vector<char*> pieces(5);
  for (char*& piece : pieces) {
    piece = static_cast<char*>(slabs_.take(bytes));
    std::memset(piece, 'x', bytes);
  }
  slabs_.give_back(pieces[1]);
  warm_.give_back({pieces[3], bytes});
  slabs_.release_free_pages();
  for (const std::size_t i : {1, 3}) EXPECT_FALSE(is_resident(pieces[i] + (bytes / 2)));
  for (const std::size_t i : {0, 2, 4}) EXPECT_EQ(std::count(pieces[i], pieces[i] + bytes, 'x'), bytes);
}

}  // namespace
}  // namespace tenon
