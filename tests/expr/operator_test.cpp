#include <gtest/gtest.h>

#include "expr/notation.h"

namespace tenon::expr {
namespace {

TEST(Operators, IntegerArithmeticNeverWraps) {
  check_cases(R"cases(
    +(1, 2) => 3
    +(127::TINYINT, 1::TINYINT) => 128
    +(9223372036854775807, 1) => error: overflow
    -(-9223372036854775808, 1) => error: overflow
    -(null::BIGINT, -9223372036854775808) => NULL
    *(4294967296, 4294967296) => error: out of the range of BIGINT
    negate(-9223372036854775808) => error: overflow
    abs(-9223372036854775808) => error: overflow
    +(18446744073709551614::UBIGINT, #1) => 18446744073709551615
    +(18446744073709551615::UBIGINT, #1) => error: overflow
    -(1::UBIGINT, 2::UBIGINT) => error: overflow
    +(18446744073709551615::UBIGINT, -1) => 18446744073709551614
    //(18446744073709551615::UBIGINT, -2) => -9223372036854775807
    negate(18446744073709551615::UBIGINT) => -18446744073709551615
    +(null, null) => NULL
    +(#'5', 1) => 6
    +(true, 1) => error: "+" does not take (BOOLEAN, BIGINT). It takes (number, number), (TIMESTAMP, INTERVAL)
  )cases");
}

TEST(Operators, Division) {
  check_cases(R"cases(
    /(7, 2) => 3.5
    /(1, 0) => Infinity
    //(-7, 2) => -3
    //(7.5, 2) => 3.75
    //(1, 0) => error: division by zero
    //(1, null::BIGINT) => NULL
    //(-9223372036854775808, -1) => error: overflow
    %(-9223372036854775808, -1) => 0
    %(-7, 2) => -1
    %(7, 0) => error: division by zero
    mod(-7.5, 2) => -1.5
    %(7.5e0, 2) => 1.5
  )cases");
}

TEST(Operators, DecimalsAreExact) {
  check_cases(R"cases(
    +(0.1, 0.2) => 0.3
    +(0.1, 0.2e0) => 0.30000000000000004
    +(12345678901234567890123456789012345.10::DECIMAL(37, 2), 0.20::DECIMAL(12, 2)) => 12345678901234567890123456789012345.30
    +(99999999999999999999999999999999999999, 1) => error: overflow
    +(99999999999999999999999999999999999999, 99999999999999999999999999999999999999) => error: overflow
    -(1, 0.001) => 0.999
    *(1.25, -0.2) => -0.250
    *(19.99, 3) => 59.97
    *(10000000000000000000, 10000000000000000000) => error: overflow
    *(1::DECIMAL(30, 20), 1::DECIMAL(30, 20)) => error: 40 digits after the point
    typeof(+(1::DECIMAL(12, 2), 1::DECIMAL(5, 3))) => 'DECIMAL(14, 3)'
    typeof(0.050) => 'DECIMAL(3, 3)'
    typeof(9223372036854775808) => 'DECIMAL(19, 0)'
    typeof(100000000000000000000000000000000000000) => 'DOUBLE'
    typeof(1e3) => 'DOUBLE'
  )cases");
}

TEST(Operators, TimeArithmetic) {
  check_cases(R"cases(
    +('2025-01-31 23:59:59'::TIMESTAMP(0), '1500ms'::INTERVAL) => TIMESTAMP '2025-02-01 00:00:00.500'
    +('1h'::INTERVAL, '2025-01-01'::DATE) => TIMESTAMP '2025-01-01 01:00:00'
    -('2025-01-01'::TIMESTAMPTZ, #'1ns'::INTERVAL) => TIMESTAMPTZ '2024-12-31T23:59:59.999999999Z'
    -('2025-01-01'::TIMESTAMP, #'1 hour') => TIMESTAMP '2024-12-31 23:00:00'
    +('9999-12-31'::TIMESTAMP, '1d'::INTERVAL) => error: overflow
    +('2261-12-31'::TIMESTAMP(9), '1d'::INTERVAL) => error: overflow
    -('2025-01-02'::TIMESTAMP, '2025-01-01 00:00:00.000000001'::TIMESTAMP(9)) => 86399999999999ns
    -('9999-01-01'::TIMESTAMP, '0001-01-01'::TIMESTAMP) => error: overflow
    -('2025-01-01'::DATE, '2024-01-01'::DATE) => 366
    +(1, '2024-02-28'::DATE) => DATE '2024-02-29'
    -('0001-01-01'::DATE, 1) => error: overflow
    +('2025-01-01'::DATE, '09:30:00'::TIME) => TIMESTAMP '2025-01-01 09:30:00'
    +('23:00:00'::TIME, '2h'::INTERVAL) => TIME '01:00:00'
    -('01:00:00'::TIME, '26h'::INTERVAL) => TIME '23:00:00'
    -('01:00:00'::TIME, '03:00:00'::TIME) => -2h
    *(1.5, '1h'::INTERVAL) => 90m
    *('1h'::INTERVAL, 1e300) => error: overflow
    /('1h'::INTERVAL, -4) => -15m
    /('1h'::INTERVAL, 0) => error: division by zero
    negate(-('1h'::INTERVAL, '1m'::INTERVAL)) => -59m
    date_diff_within('2m'::INTERVAL, '2025-01-01 00:02:00'::TIMESTAMP, '2025-01-01'::DATE) => true
    date_diff_within('2m'::INTERVAL, '2025-01-01'::DATE, '2025-01-01 00:02:00.001'::TIMESTAMP(9)) => false
  )cases");
}

TEST(Operators, ComparisonsAreExactAcrossTypes) {
  check_cases(R"cases(
    =(7, 7.0e0) => true
    =(9007199254740993, 9007199254740992e0) => false
    >(9007199254740993, 9007199254740992e0) => true
    <=(9007199254740992e0, 9007199254740993) => true
    <(9223372036854775807, 9223372036854775808e0) => true
    <(18446744073709551615::UBIGINT, 18446744073709551616e0) => true
    <(1, 'nan'::DOUBLE) => true
    >(18446744073709551615::UBIGINT, -1) => true
    =(18446744073709551615::UBIGINT, -1) => false
    >(18446744073709551615::UBIGINT, 1::UINTEGER) => true
    =(1.50, 1.5) => true
    =(0.1e0, 0.1) => true
    >(99999999999999999999999999999999999999, 0.5) => true
    <(-1.5::DECIMAL(38, 30), -1::DECIMAL(38, 0)) => true
    =(2::DECIMAL(38, 30), 2::DECIMAL(38, 0)) => true
    =('nan'::DOUBLE, 'nan'::DOUBLE) => true
    >('nan'::DOUBLE, 'inf'::DOUBLE) => true
    =(-0e0, 0e0) => true
    >('9999-01-01'::TIMESTAMP, '2025-01-01'::TIMESTAMP(9)) => true
    <('1969-01-01'::TIMESTAMP, '1969-01-01 00:00:00.000000001'::TIMESTAMP(9)) => true
    =('2025-01-01'::DATE, '2025-01-01'::TIMESTAMP(9)) => true
    =('2025-01-01 02:00:00+02'::TIMESTAMPTZ, '2025-01-01'::TIMESTAMP(3)) => true
    <('2025-01-01'::DATE, #'2025-01-01 10:00:00') => true
    =('2025-01-01'::TIMESTAMP(3), #'2025-01-01 00:00:00.0000001') => false
    =(1::TINYINT, #'1.5') => false
    <(1::TINYINT, #1000) => true
    <('z', 'é') => true
    <>('a', 'a') => false
    >=(true, false) => true
    =(1, null) => NULL
    =(1, #'one') => error: 'one' is not a valid BIGINT
    =(lower($0::STRING), 1) => error: Write CAST(lower(a) AS BIGINT)
    =('2025-01-01'::DATE, 1) => error: Cannot compare
  )cases");
}

TEST(Operators, NestedValuesCompareByTheirParts) {
  check_cases(R"cases(
    =(array(1, 2), array(1.0e0, 2.0e0)) => true
    =(array(9007199254740993), array(9007199254740992e0)) => false
    <(array(1), array(1, 0)) => true
    =(array(1, null), array(1, null)) => true
    <(row(1, 'b'), row(1.5, 'a')) => true
    =(named_row(#'a', 1, #'b', 2), named_row(#'b', 2, #'a', 1)) => true
    =(map('a', 1), map('a', 1.0)) => true
    =(array(1), 1) => error: Cannot compare
  )cases");
}

TEST(Operators, NullIsUnknown) {
  check_cases(R"cases(
    and(true, null) => NULL
    and(null, false) => false
    and(true, true, true) => true
    or(null, true) => true
    or(false, null, false) => NULL
    or(false, false) => false
    not(null) => NULL
    not(false) => true
    and(1, true) => error: does not take (BIGINT, BOOLEAN)
    is_null(null) => true
    is_not_null(array(null)) => true
    is_not_distinct(null, null) => true
    is_not_distinct(0, null::BIGINT) => false
    is_not_distinct(9007199254740993, null::DOUBLE) => false
    in(1, 2, 1.0) => true
    in(1, 2, null) => NULL
    in(1, null, 1) => true
    in(0, null::BIGINT) => NULL
    in(null::BIGINT, 0) => NULL
    in('b', 'a', 'c') => false
    in(7, #9, #8, #7, #6, #5, #4, #3, #2, #1, #10, #11, #12, #13, #14, #15, #16, #null) => true
    in(0, #9, #8, #7, #6, #5, #4, #3, #2, #1, #10, #11, #12, #13, #14, #15, #16, 0.5) => false
    nullif(1, 1.0) => NULL
    nullif(0, null::BIGINT) => 0
    nullif('a', '') => 'a'
    greatest(1, null, 2.5) => 2.5
    least(null, 'b', 'a') => 'a'
    least(null, null) => NULL
  )cases");
}

TEST(Operators, BranchesFailOnlyWhereTheyAreReached) {
  check_cases(R"cases(
    case(false, 1, null, 2, true, 3, 4) => 3
    case(false, 1, null) => NULL
    case(true, 1, 2.5) => 1.0
    case(true, 1, //(1, 0)) => 1
    case(true, 1, //(#1, #0)) => 1
    case(false, 1, //(1, 0)) => error: division by zero
    case(1, 2, 3) => error: A condition must be BOOLEAN
    case(true, 1, true) => error: The results of CASE need one type
    if(false, array(1), array(2.5)) => [2.5]
    coalesce(null, 1, //(1, 0)) => 1
    coalesce(//(1, 0), 1) => error: division by zero
    ifnull(null::DATE, #'2025-01-01') => DATE '2025-01-01'
    typeof(coalesce(1::INT, #-1)) => 'INTEGER'
    typeof(coalesce(1::UINTEGER, -1::INT)) => 'BIGINT'
    and(false, =(//(1, 0), 1)) => false
    or(true, =(//(1, 0), 1)) => true
    or(null, =(//(1, 0), 1)) => error: division by zero
  )cases");
}

TEST(Casts, Numbers) {
  check_cases(R"cases(
    2.5::DECIMAL(2, 1)::INT => 3
    -2.5::DECIMAL(2, 1)::INT => -3
    2.5::DOUBLE::INT => 2
    128::INT::TINYINT => error: out of the range of TINYINT
    128?:TINYINT => NULL
    -1?:UBIGINT => NULL
    18446744073709551615::UBIGINT?:BIGINT => NULL
    9223372036854775808e0?:BIGINT => NULL
    9223372036854775808::DOUBLE::UBIGINT => 9223372036854775808
    'nan'::DOUBLE?:INT => NULL
    'inf'::DOUBLE?:DECIMAL(38, 0) => NULL
    9.995::DECIMAL(4, 3)::DECIMAL(3, 2) => error: out of the range of DECIMAL(3, 2)
    0.3::DOUBLE::DECIMAL(38, 30) => 0.300000000000000000000000000000
    19.99::DOUBLE::DECIMAL(4, 2) => 19.99
    0.3::DECIMAL(38, 30)::DOUBLE => 0.3
    2::INT::BOOLEAN => true
    true::BOOLEAN::DOUBLE => 1.0
  )cases");
}

TEST(Casts, Text) {
  check_cases(R"cases(
    ' 12 '::STRING::INT => 12
    'none'?:INT => NULL
    'none'::STRING::INT => error: not a valid INTEGER
    '2025-02-30'::DATE => error: '2025-02-30' is not a valid DATE
    1.50::DECIMAL(3, 2)::STRING => '1.50'
    '2025-01-01 10:00:00.25'::TIMESTAMP::STRING => '2025-01-01 10:00:00.250'
    array(1, null)::STRING => '[1,null]'
    '[1]'::STRING::ARRAY<INT> => error: Cannot cast
  )cases");
}

TEST(Casts, Times) {
  check_cases(R"cases(
    '1969-12-31 23:59:59.9999'::TIMESTAMP::TIMESTAMP(3) => TIMESTAMP '1969-12-31 23:59:59.999'
    '1969-12-31 23:59:59.999999999'::TIMESTAMP(9)::TIMESTAMP => TIMESTAMP '1969-12-31 23:59:59.999999'
    '1969-12-31 10:00:00'::TIMESTAMP::DATE => DATE '1969-12-31'
    '1969-12-31 10:00:00'::TIMESTAMP::TIME => TIME '10:00:00'
    '2025-01-01'::DATE::TIMESTAMPTZ(9) => TIMESTAMPTZ '2025-01-01T00:00:00Z'
    '3000-01-01'::DATE?:TIMESTAMP(9) => NULL
    1::TIMESTAMP => error: use to_timestamp(seconds)
  )cases");
}

TEST(Casts, Nested) {
  check_cases(R"cases(
    array('1', null)::ARRAY<INT> => [1, NULL]
    array('1', 'x')::ARRAY<INT> => error: a part of it does not convert
    array('1', 'x')?:ARRAY<INT> => [1, NULL]
    row(1, '2')::ROW<a STRING, b INT> => named_row('a', '1', 'b', 2)
    named_row(#'b', 1, #'A', 2)::ROW<a INT, b INT, c INT> => named_row('a', 2, 'b', 1, 'c', NULL)
    named_row(#'a', 1, #'b', 2)::ROW<b INT, c INT> => error: Each field needs a place
    named_row(#'a', 1, #'b', 2)::ROW<a INT> => error: Cannot cast
    map(1, 2)::MAP<STRING, DOUBLE> => map('1', 2.0)
    map('x', 2)?:MAP<INT, INT> => NULL
    map(1.1, 1, 1.2, 2)::MAP<INT, INT> => error: a part of it does not convert
    null::ROW<a INT>::ROW<a STRING> => NULL
  )cases");
}

}  // namespace
}  // namespace tenon::expr
