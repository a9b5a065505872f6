-- The day's twelve longest delays, each with the weather at its airport when the flight was due to leave.
--
-- The files need no declaration: their columns and types are inferred, and NA in a column of numbers is NULL.
SELECT f.carrier, f.flight, f.origin, f.dest, f.time_hour, f.dep_delay, w.temp, w.precip, w.visib
FROM 'flights.csv' f
-- ASOF takes one row of weather for each flight: the latest at or before the flight's hour.
-- LEFT keeps a flight that has none.
ASOF LEFT JOIN 'weather.csv' w ON f.origin = w.origin AND f.time_hour >= w.time_hour
-- A cancelled flight has no delay.
WHERE f.dep_delay IS NOT NULL
ORDER BY f.dep_delay DESC, f.carrier, f.flight
LIMIT 12;
