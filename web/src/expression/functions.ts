/** Those that are offered for completion: one name for each function of docs/functions.md that is in common use. */
export const functionSignatures = `
  if(condition, a, b); coalesce(a, …); nullif(a, b); greatest(a, …); least(a, …); typeof(a); cast(a AS type);
  try_cast(a AS type); lower(text); upper(text); strip_accents(text); reverse(text); length(text); trim(text);
  ltrim(text); rtrim(text); lpad(text, length, filler); rpad(text, length, filler); substring(text, start, length);
  left(text, n); right(text, n); concat(a, …); concat_ws(separator, a, …); replace(text, from, to);
  translate(text, from, to); repeat(text, n); split_part(text, separator, n); string_split(text, separator);
  strpos(text, part); contains(text, part); starts_with(text, part); ends_with(text, part);
  regexp_matches(text, pattern); regexp_full_match(text, pattern); regexp_extract(text, pattern, group);
  regexp_extract_all(text, pattern); regexp_replace(text, pattern, replacement); abs(x); sign(x); mod(a, b);
  round(x, digits); trunc(x, digits); floor(x); ceil(x); sqrt(x); pow(x, y); exp(x); ln(x); log10(x); isnan(x);
  year(time); quarter(time); month(time); week(time); day(time); hour(time); minute(time); second(time);
  dayofweek(time); dayofyear(time); dayname(time); monthname(time); date_part('part', time); date_trunc('unit', time);
  date_diff('unit', from, to); date_diff_within(span, a, b); date_add(time, interval); add_months(time, n);
  time_bucket(width, time); epoch(time); epoch_ms(time); to_timestamp(seconds); make_date(year, month, day);
  to_days(n); to_hours(n); to_minutes(n); to_seconds(n); timezone(zone, time); strftime(time, format);
  strptime(text, format); try_strptime(text, format); element(array); cardinality(array); array_contains(array, x);
  array_position(array, x); array_concat(array, …); array_to_string(array, separator); named_row('name', a, …);
  map_keys(map); map_values(map); map_contains(map, key)`
  .split(";")
  .map((signature) => signature.trim());
