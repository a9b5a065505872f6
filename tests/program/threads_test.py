"""--threads, on inputs that are long enough for the work within one shard to be divided too."""

from support import ProgramTest

ROWS = 600_000


class Threads(ProgramTest):
    def test_a_large_keyed_join_finds_every_pair(self):
        self.write("a.csv", "k,x", *(f"{n // 2},{n}" for n in range(ROWS)))
        self.write("b.csv", "k,y", *(f"{n},{n + ROWS}" for n in range(ROWS)))
        query = (
            f"SELECT count(*) AS pairs, sum(x) AS xs, count_if(y = x // 2 + {ROWS}) AS alike "
            "FROM 'a.csv' a JOIN 'b.csv' b ON a.k = b.k"
        )
        for threads in "1", "2", "4":
            with self.subTest(threads):
                found = self.rows("run", "-c", query, "--threads", threads)
                self.assertEqual(found, [{"pairs": ROWS, "xs": sum(range(ROWS)), "alike": ROWS}])
