#include <gtest/gtest.h>

#include "expr/notation.h"

namespace tenon::expr {
namespace {

TEST(Functions, StringsGoByCharacters) {
  check_cases(R"cases(
    lower('ÀB[@Z') => 'àb[@z'
    UPPER('àb{`z') => 'ÀB{`Z'
    length('né🙂') => 3
    strlen('né🙂') => 7
    reverse('né🙂') => '🙂én'
    reverse('a🇩🇪') => '🇩🇪a'
    strip_accents('Mühleisen é 한') => 'Muhleisen e 한'
    trim('  a b ') => 'a b'
    ltrim('0070', '0') => '70'
    rtrim('aéé', 'èé') => 'a'
    trim('è', 'é') => 'è'
    lpad('7', 3, '0') => '007'
    lpad('héllo', 2, '0') => 'hé'
    rpad('a', 4, 'éx') => 'aéxé'
    lpad('a', -1, 'x') => ''
    lpad('a', 3, '') => error: nothing to pad with
    lpad('a', 9223372036854775807, 'x') => error: limit of 67108864 bytes
    repeat('ab', 2) => 'abab'
    repeat('', 9223372036854775807) => ''
    repeat('ab', 9223372036854775807) => error: limit of 67108864 bytes
    substring('héllo', 2, 3) => 'éll'
    substr('hello', 0, 3) => 'he'
    substr('hello', -2) => 'lo'
    substr('hello', 3, -2) => 'he'
    substr('hello', -7, 4) => 'he'
    substr('hello', 9) => ''
    substr('hello', -9223372036854775808, 9223372036854775807) => 'hell'
    left('héllo', 2) => 'hé'
    left('hello', -2) => 'hel'
    right('hellé', 2) => 'lé'
    right('hello', -9) => ''
    ||('a', 1) => 'a1'
    ||('a', null) => NULL
    concat('a', null, 1.50, true) => 'a1.50true'
    concat_ws('-', 'a', null, '', 2) => 'a--2'
    concat_ws(null, 'a') => NULL
    replace('banana', 'an', '') => 'ba'
    replace('a', '', 'x') => 'a'
    translate('héllo', 'élo', 'eL') => 'heLL'
    split_part('a,b,', ',', 2) => 'b'
    split_part('a,b,c', ',', -1) => 'c'
    split_part('a,b', ',', -3) => ''
    split_part('a,b', ',', 3) => ''
    split_part('aé', '', 2) => 'é'
    string_split('a,,b,', ',') => ['a', '', 'b', '']
    string_split('', ',') => ['']
    strpos('héllo', 'l') => 3
    instr('a', 'b') => 0
    contains('abc', '') => true
    starts_with('abc', 'ab') => true
    ends_with('abc', 'b') => false
    ascii('é') => 233
    chr(233) => 'é'
    chr(55296) => error: no character has that code
    lower(null) => NULL
  )cases");
}

TEST(Functions, Like) {
  check_cases(R"cases(
    like('abc', 'abc') => true
    like('abc', 'ab') => false
    like('', '%') => true
    like('', '_') => false
    like('é', '_') => true
    like('é', '%__') => false
    like('aéb', 'a_b') => true
    like('ab', 'ab%b') => false
    like('xaabxacx', '%a_x%c%') => true
    like('abcabd', '%ab_%d') => true
    like('éa', '%__a%') => false
    like('ABC', 'a%') => false
    ilike('ÉCOLE', 'é%E') => true
    like('10%', '10!%', '!') => true
    like('100', '10!%', '!') => false
    like('a', 'a!', '!') => error: ends in its escape character
    like('a', null) => NULL
  )cases");
}

TEST(Functions, RegularExpressions) {
  check_cases(R"cases(
    regexp_matches('abc', 'b.') => true
    regexp_matches('ABC', 'b', #'i') => true
    regexp_matches('abc', '.*', #'l') => false
    regexp_full_match('abc', 'b.') => false
    regexp_full_match('é', '.') => true
    regexp_extract('id-42', '[0-9]+') => '42'
    regexp_extract('a=1', '(\w)=(\d)', #2) => '1'
    regexp_extract('a', 'b') => ''
    regexp_extract('a', '(a)', #2) => ''
    regexp_extract('a', '(a)', #10) => error: from 0 to 9
    regexp_extract_all('a1b22', '\d+') => ['1', '22']
    regexp_replace('aaa', 'a', 'b') => 'baa'
    regexp_replace('aAa', 'a', 'b', #'gi') => 'bbb'
    regexp_replace('a=1', '(\w)=(\d)', '\2\\\1') => '1\a'
    regexp_replace('éxb', 'x*', '-', #'g') => '-é-b-'
    regexp_replace('aa', '^a', '', #'g') => 'a'
    regexp_replace('a', 'a', '\1') => error: the number of a group
    regexp_split_to_array('a, b,c', ', *') => ['a', 'b', 'c']
    regexp_matches('a', '(') => error: missing )
    regexp_extract('é', '\C') => error: not supported
    regexp_matches('a', 'a', #'g') => error: does not take the options 'g'
  )cases");
}

TEST(Functions, Numbers) {
  check_cases(R"cases(
    abs(-1.50) => 1.50
    abs(-2e0) => 2.0
    sign(-0.5) => -1
    round(2.5e0) => 3.0
    round(-2.5) => -3
    round(9.99, #1) => 10.0
    round(12.345, #-1) => 10
    round(12.345, #5) => 12.345
    round(1250, -2) => 1300
    round(1250, -99) => 0
    round(9223372036854775807, -1) => error: overflow
    round(3.14159e0, 2) => 3.14
    round(1e300, 20) => 1e300
    floor(-1.5) => -2
    ceil(9.1) => 10
    trunc(-1.9e0) => -1.0
    floor(9007199254740993) => 9007199254740993
    sqrt(16) => 4.0
    sqrt(-1) => NaN
    pow(2, 10) => 1024.0
    ln(exp(2)) => 2.0
    log(1000) => 3.0
    log(2, 8) => 3.0
    log2(8) => 3.0
    degrees(pi()) => 180.0
    cos(radians(180)) => -1.0
    isnan(/(0, 0)) => true
    isfinite(/(1, 0)) => false
  )cases");
}

TEST(Functions, PartsOfTimes) {
  check_cases(R"cases(
    year('2024-12-30'::DATE) => 2024
    isoyear('2024-12-30'::DATE) => 2025
    week('2021-01-03'::DATE) => 53
    yearweek('2024-12-30'::DATE) => 202501
    quarter('2024-12-30'::DATE) => 4
    century('2000-12-31'::DATE) => 20
    dayofweek('2025-01-05'::DATE) => 0
    isodow('2025-01-05'::DATE) => 7
    dayofyear('2024-12-31'::DATE) => 366
    day('1969-12-31 23:59:58.5'::TIMESTAMP) => 31
    hour('1969-12-31 23:59:58.5'::TIMESTAMP(9)) => 23
    second('1969-12-31 23:59:58.5'::TIMESTAMP) => 58
    millisecond('1969-12-31 23:59:58.5'::TIMESTAMP) => 58500
    minute('09:30:00'::TIME) => 30
    month(#'2025-03-04') => 3
    date_part(#'DOW', '2025-01-06'::DATE) => 1
    date_part(#'epoch', '90 minutes'::INTERVAL) => 5400.0
    day(-('2025-01-03 12:00:00'::TIMESTAMP, '2025-01-01'::TIMESTAMP)) => 2
    year('09:30:00'::TIME) => error: TIME has no 'year'
    date_part(#'yeer', '2025-01-06'::DATE) => error: Did you mean "year"?
    dayname('2025-01-05'::DATE) => 'Sunday'
    monthname('2025-01-05'::DATE) => 'January'
    last_day('2024-02-05'::DATE) => DATE '2024-02-29'
  )cases");
}

TEST(Functions, UnitsOfTime) {
  check_cases(R"cases(
    date_trunc(#'hour', '1969-12-31 23:59:58'::TIMESTAMP) => TIMESTAMP '1969-12-31 23:00:00'
    date_trunc(#'week', '2025-01-05'::DATE) => TIMESTAMP '2024-12-30 00:00:00'
    date_trunc(#'quarter', '2025-06-05'::TIMESTAMPTZ) => TIMESTAMPTZ '2025-04-01T00:00:00Z'
    date_trunc(#'dow', '2025-01-05'::DATE) => error: needs a unit
    date_diff(#'hour', '1969-12-31 23:30:00'::TIMESTAMP, '1970-01-01 00:10:00'::TIMESTAMP) => 1
    date_diff(#'month', '2025-01-31'::DATE, '2024-12-01'::DATE) => -1
    date_diff(#'week', '2025-01-05'::DATE, '2025-01-06'::DATE) => 0
    date_diff(#'day', '2025-01-05 23:00:00'::TIMESTAMP, '2025-01-06'::DATE) => 1
    date_diff(#'minute', '09:30:59'::TIME, '09:31:00'::TIME) => 1
    time_bucket('15 minutes'::INTERVAL, '2025-01-01 10:29:00'::TIMESTAMP) => TIMESTAMP '2025-01-01 10:15:00'
    time_bucket('7 days'::INTERVAL, '2025-01-01'::DATE) => DATE '2024-12-30'
    time_bucket('1 hour'::INTERVAL, '2025-01-01'::TIMESTAMP, '5 minutes'::INTERVAL) => TIMESTAMP '2024-12-31 23:05:00'
    time_bucket('7 days'::INTERVAL, '2025-01-01'::DATE, '2025-01-05'::DATE) => DATE '2024-12-29'
    time_bucket('0s'::INTERVAL, '2025-01-01'::DATE) => error: above zero
    add_months('2024-01-31 10:00:00'::TIMESTAMP, 1) => TIMESTAMP '2024-02-29 10:00:00'
    add_months('2024-01-31'::DATE, -9223372036854775808) => error: overflow
  )cases");
}

TEST(Functions, MakingTimes) {
  check_cases(R"cases(
    epoch('2025-03-04 10:00:00.5'::TIMESTAMP) => 1741082400.5
    epoch('1970-01-02'::DATE) => 86400.0
    epoch_ms('1969-12-31 23:59:59'::TIMESTAMP) => -1000
    epoch_us('1970-01-01 00:00:01'::TIMESTAMP(9)) => 1000000
    epoch_ns('9999-01-01'::DATE) => error: overflow
    epoch_ms(1500) => TIMESTAMP '1970-01-01 00:00:01.500'
    epoch_ms(9223372036854775807) => error: overflow
    to_timestamp(1741082400.25) => TIMESTAMPTZ '2025-03-04T10:00:00.250Z'
    to_timestamp(-1.5e0) => TIMESTAMPTZ '1969-12-31T23:59:58.500Z'
    make_date(2024, 2, 29) => DATE '2024-02-29'
    make_date(4294969321, 1, 1) => error: no such day
    make_time(9, 30, 1.5) => TIME '09:30:01.500'
    make_timestamp(2025, 1, 2, 3, 4, 5.678) => TIMESTAMP '2025-01-02 03:04:05.678'
    make_timestamp(2025, 1, 2, 24, 1, 0) => error: no such time of day
    make_timestamp_ns(1) => TIMESTAMP '1970-01-01 00:00:00.000000001'
    to_seconds(1.5) => 1500ms
    to_days(2) => 2d
    timezone('Europe/Berlin', '2025-07-01 10:00:00.5Z'::TIMESTAMPTZ) => TIMESTAMP '2025-07-01 12:00:00.500'
    timezone('America/New_York', '2025-01-01'::TIMESTAMP) => TIMESTAMPTZ '2025-01-01T05:00:00Z'
    timezone('Mars/Olympus', '2025-01-01'::TIMESTAMP) => error: 'Mars/Olympus' is not a time zone
  )cases");
}

TEST(Functions, TimesAsText) {
  check_cases(R"cases(
    strftime('2025-03-04 00:05:02.5'::TIMESTAMP, #'%a %-d %b %y, %I:%M:%S.%g %p') => 'Tue 4 Mar 25, 12:05:02.500 AM'
    strftime('2025-03-04'::DATE, #'%A %B %j %U %W %V %G %u %%') => 'Tuesday March 063 09 09 10 2025 2 %'
    strftime(#'%c.%f%z', '0987-03-04 10:00:02.5'::TIMESTAMP) => '0987-03-04 10:00:02.500000+00'
    strftime('2025-03-04'::DATE, #'%Q') => error: has a % that is not followed by
    strptime('4/3/2025 3:04 pm', #'%d/%m/%Y %I:%M %p') => TIMESTAMP '2025-03-04 15:04:00'
    strptime('20250304', #'%Y%m%d') => TIMESTAMP '2025-03-04 00:00:00'
    strptime('Tue,  04 MAR 69', #'%a, %d %b %y') => TIMESTAMP '1969-03-04 00:00:00'
    strptime('2024-366 01.5', #'%Y-%j %S.%f') => TIMESTAMP '2024-12-31 00:00:01.500'
    strptime('04/Mar/2025:10:00:00 -0700', #'%d/%b/%Y:%T %z') => TIMESTAMPTZ '2025-03-04T17:00:00Z'
    strptime('2025-07-01 Europe/Berlin', #'%Y-%m-%d %Z') => TIMESTAMPTZ '2025-06-30T22:00:00Z'
    strptime('4.3.2025', array(#'%Y-%m-%d', #'%d.%m.%Y')) => TIMESTAMP '2025-03-04 00:00:00'
    strptime('2025-02-30', #'%Y-%m-%d') => error: does not spell a time in that format
    try_strptime('2025-02-03x', #'%Y-%m-%d') => NULL
    strptime('2025', $0::STRING) => error: needs its format as a constant
  )cases");
}

TEST(Functions, ArraysRowsAndMaps) {
  check_cases(R"cases(
    array() => []
    array(1, null, 2.5) => [1.0, NULL, 2.5]
    array(1, true) => error: The elements of an array need one type
    subscript(array('a', 'b'), 1) => 'a'
    subscript(array('a', 'b'), -1) => 'b'
    subscript(array('a', 'b'), 0) => NULL
    subscript(array('a', 'b'), 3) => NULL
    subscript(array('a', 'b'), -9223372036854775808) => NULL
    subscript(array(array(1), array()), 2) => []
    subscript(array(row(1)), 2) => NULL
    subscript(null, 1) => NULL
    subscript(map('a', 1, 'b', 2), 'b') => 2
    subscript(map(1, 'a'), 1.5) => NULL
    subscript(named_row(#'a', 1), #'a') => 1
    field(named_row(#'Zone', 'x'), #'zone') => 'x'
    field(null::ROW<zone INT>, #'zone') => NULL
    field(named_row(#'zone', 'x'), #'zome') => error: Did you mean "zone"?
    named_row(#'a', 1, #'A', 2) => error: two fields named "A"
    map('a', 1, 'a', 2) => error: one key twice
    map(null::INT, 1) => error: key cannot be NULL
    map_from_arrays(array('a'), array(1)) => map('a', 1)
    map(array('a', 'b'), array(1, 2)) => map('a', 1, 'b', 2)
    map(array('a'), array()) => error: differ in number
    map{}(array('a'), array(1)) => map(['a'], [1])
    map_keys(map('a', 1, 'b', 2)) => ['a', 'b']
    map_values(map('a', 1, 'b', 2)) => [1, 2]
    map_contains(map('a', 1), 'b') => false
    element(array('a')) => 'a'
    element(array()) => NULL
    element(array('a', 'b')) => error: the array has 2 elements
    array_contains(array(1, null), 1.0e0) => true
    list_contains(array(1, null), 2) => false
    array_contains(array(1), null) => NULL
    array_contains(array(array(1.5, 2.5)), array(1.5e0, 2.5e0)) => true
    list_position(array('a', 'b'), 'b') => 2
    cardinality(array()) => 0
    cardinality(null::ARRAY<INT>) => NULL
    len(array(1, null)) => 2
    ||(array(1), array(2.5)) => [1.0, 2.5]
    list_concat(array(1), null) => [1]
    array_to_string(array(1, null, 2), ', ') => '1, 2'
  )cases");
}

TEST(Functions, MistakesAreExplained) {
  check_cases(R"cases(
    lowr('a') => error: There is no function "lowr". Did you mean "lower"?
    now() => error: never on the clock
    lower(1) => error: "lower" does not take (BIGINT). It takes (STRING).
    lpad('a') => error: It takes (STRING, BIGINT, STRING?).
    year(#'soon') => error: 'soon' is not a valid TIMESTAMP
  )cases");
}

}  // namespace
}  // namespace tenon::expr
