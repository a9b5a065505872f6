-- Its checkpoint was taken under --follow, which leaves each file's last row unread, as no line end follows it.
-- It is never made anew: every later version must resume from it.
CREATE STREAM c WITH (path = 'c.csv');
CREATE STREAM d WITH (path = 'd.csv');
CREATE SINK keyed_rows WITH (path = 'out-keyed.csv');
INSERT INTO keyed_rows SELECT c.id FROM c FULL JOIN d ON c.id = d.id;
