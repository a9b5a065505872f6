CREATE STREAM "odd `one`; -- x" ("select" STRING, "a`b c" INT, window_start INT);
INSERT INTO "odd `one`; -- x" VALUES ('it''s; -- */ \ é', 1, 2), ('two
lines', NULL, 3);
CREATE VIEW "/* view" AS SELECT * FROM "odd `one`; -- x" WHERE "select" <> ''');';

SELECT *, "a`b c" + 1 FROM "/* view";
