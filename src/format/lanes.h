#pragma once

// Four 64-bit lanes of AVX2, for the loops that read and print four values at a time. Code between
// TENON_BEGIN_LANES and TENON_END_LANES may run only if `has_lanes`.
#ifdef __x86_64__

#include <hwy/base.h>
#include <immintrin.h>

#include <cstdint>
#include <cstring>

#define TENON_BEGIN_LANES HWY_PUSH_ATTRIBUTES("avx2,bmi,bmi2,popcnt")
#define TENON_END_LANES HWY_POP_ATTRIBUTES
/// What a function of `lanes` returns, or 0 on a machine that can't run it.
#define TENON_IN_LANES(call) \
  (lanes::has_lanes() ? lanes::call : decltype(lanes::call){})  // NOLINT(bugprone-macro-parentheses)

namespace tenon::format::lanes {
inline bool has_lanes() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"); }
}  // namespace tenon::format::lanes

TENON_BEGIN_LANES
namespace tenon::format::lanes {

inline constexpr std::size_t width = 4;

/// As text, a lane has its first character in its low byte. A comparison gives all ones or zero in each lane.
using Words = long long __attribute__((vector_size(32)));
using Reals = double __attribute__((vector_size(32)));

HWY_INLINE Words each(std::uint64_t word) { return _mm256_set1_epi64x(static_cast<std::int64_t>(word)); }
HWY_INLINE Words each_byte(int byte) { return _mm256_set1_epi8(static_cast<char>(byte)); }

HWY_INLINE Words load(const void* from) { return _mm256_loadu_si256(static_cast<const __m256i*>(from)); }
HWY_INLINE void store(void* to, Words words) { _mm256_storeu_si256(static_cast<__m256i*>(to), words); }
HWY_INLINE __m128i load_half(const void* from) { return _mm_loadu_si128(static_cast<const __m128i*>(from)); }
HWY_INLINE void store_half(void* to, __m128i half) { _mm_storeu_si128(static_cast<__m128i*>(to), half); }

/// Zeros come in. A count outside 0 to 63 gives zero.
HWY_INLINE Words up(Words words, Words bits) { return _mm256_sllv_epi64(words, bits); }
HWY_INLINE Words down(Words words, Words bits) { return _mm256_srlv_epi64(words, bits); }
HWY_INLINE Words up(Words words, int bits) { return _mm256_slli_epi64(words, bits); }
HWY_INLINE Words down(Words words, int bits) { return _mm256_srli_epi64(words, bits); }

/// Of the low 32 bits of each.
HWY_INLINE Words times(Words words, std::uint32_t factor) { return _mm256_mul_epu32(words, each(factor)); }

/// A bit for each lane of a comparison.
HWY_INLINE unsigned bits_of(Words flags) {
  return static_cast<unsigned>(_mm256_movemask_pd(_mm256_castsi256_pd(flags)));
}

/// Between whole numbers from 0 to 2^52 and doubles, which hold them in their low bits once 2^52 is added.
HWY_INLINE Reals as_reals(Words words) {
  return _mm256_castsi256_pd(words | _mm256_castpd_si256(_mm256_set1_pd(0x1p52))) - 0x1p52;
}
HWY_INLINE Words rounded(Reals reals) {
  return _mm256_castpd_si256(reals + 0x1p52) ^ _mm256_castpd_si256(_mm256_set1_pd(0x1p52));
}

/// Sixteen characters for each of four values.
struct Texts {
  Words first;
  Words second;
};

}  // namespace tenon::format::lanes
TENON_END_LANES

#else

#define TENON_IN_LANES(call) 0
#pragma GCC diagnostic ignored "-Wunused-parameter"

#endif
