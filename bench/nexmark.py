"""Nexmark's four join queries, on an auction site's events in that benchmark's schema and proportions.

Of every 50 events one is a person, three are auctions and 46 are bids; `--rows` counts all three. They come
in order, 10,000 a second, and their rows average about 200, 500 and 100 bytes. Each kind has its own file.
"""

from generate import NUMBERS
from joins import TUMBLE
from model import Table, Workload, columns

FIRST_ID = 1000
PEOPLE_SO_FAR = "(i // 50 + 1)"
AUCTIONS_SO_FAR = "(i // 50 * 3 + least(i % 50, 3))"
PRICE = "round(pow(10, uniform(i, {}) * 6) * 100)::BIGINT"


def recent(count: str, salt: int, active: int, hot_in: int) -> str:
    """An id: the hot one of the latest hundred, or one time in `hot_in` any of the last `active`.

    Those include ten ids that are yet to come.
    """
    return (
        f"{FIRST_ID} + CASE WHEN pick(i, {salt}, {hot_in}) > 0 THEN ({count} - 1) // 100 * 100"
        f" ELSE {count} + 9 - pick(i, {salt + 1}, least({count}, {active}) + 10) END"
    )


def text(salt: int, average_bytes: int) -> str:
    length = f"{average_bytes * 4 // 5} + pick(i, {salt}, {average_bytes * 2 // 5 + 1})"
    return f"left(repeat(word(draw(i, {salt}) >> 16, 15, 15) || ' ', {average_bytes // 12 + 1}), {length})"


def events(name: str, schema: str, slots: str, values: list[str]) -> Table:
    select = f"SELECT {', '.join(values)}, in_ms(i // 10) FROM {NUMBERS} WHERE i % 50 {slots} ORDER BY i"
    return Table(name, f"nexmark-{name}.csv", columns(f"{schema}, ts TIMESTAMP(3)"), select, delay_s=4)


PERSON = events(
    "person",
    "id BIGINT, name STRING, email STRING, credit_card STRING, city STRING, state STRING, extra STRING",
    "= 0",
    [
        f"{FIRST_ID} + i // 50",
        "word(pick(i, 70, 11), 4, 7) || ' ' || word(11 + pick(i, 71, 9), 5, 8)",
        "word(i, 4, 8) || '@' || word(i + 1, 4, 6) || '.example'",
        "concat_ws(' ', " + ", ".join(f"1000 + pick(i, {salt}, 9000)" for salt in range(72, 76)) + ")",
        "word(20 + pick(i, 76, 10), 4, 12)",
        "one_of(i, 77, ['AZ', 'CA', 'ID', 'OR', 'WA', 'WY'])",
        text(78, 110),
    ],
)
AUCTION = events(
    "auction",
    "id BIGINT, item_name STRING, description STRING, initial_bid BIGINT, reserve BIGINT,"
    " expires TIMESTAMP(3), seller BIGINT, category BIGINT, extra STRING",
    "BETWEEN 1 AND 3",
    [
        f"{FIRST_ID} + {AUCTIONS_SO_FAR} - 1",
        "word(i, 3, 20)",
        text(80, 50),
        PRICE.format(81),
        f"{PRICE.format(81)} + {PRICE.format(82)}",
        "in_ms(i // 10 + 1 + pick(i, 83, 333))",
        recent(PEOPLE_SO_FAR, 84, active=1000, hot_in=4),
        "10 + pick(i, 86, 5)",
        text(87, 360),
    ],
)
BID = events(
    "bid",
    "auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING, extra STRING",
    "> 3",
    [
        recent(AUCTIONS_SO_FAR, 90, active=100, hot_in=2),
        recent(PEOPLE_SO_FAR, 92, active=1000, hot_in=4),
        PRICE.format(94),
        "CASE WHEN pick(i, 95, 2) = 0 THEN one_of(i, 96, ['search', 'social', 'mail', 'app'])"
        " ELSE 'channel-' || pick(i, 96, 10000) END",
        "'https://bids.example/' || word(pick(i, 96, 10000), 12, 18)",
        text(97, 15),
    ],
)
SIDE_INPUT = Table(
    "side_input",
    "nexmark-side-input.csv",
    columns("id BIGINT, label STRING"),
    "SELECT i, word(i, 4, 10) FROM range(10000) numbers(i)",
    delay_s=None,
)

Q3 = (
    "SELECT p.name, p.city, p.state, a.id FROM auction a JOIN person p ON a.seller = p.id"
    " WHERE a.category = 10 AND p.state IN ('OR', 'ID', 'CA')"
)
Q8 = (
    "SELECT p.id, p.name, p.window_start AS starttime FROM"
    f" (SELECT id, name, window_start, window_end FROM {TUMBLE.format('person')}"
    " GROUP BY id, name, window_start, window_end) p JOIN"
    f" (SELECT seller, window_start, window_end FROM {TUMBLE.format('auction')}"
    " GROUP BY seller, window_start, window_end) a"
    " ON p.id = a.seller AND p.window_start = a.window_start AND p.window_end = a.window_end"
)
Q8_IN_BUCKETS = (
    "SELECT p.id, p.name, p.starttime FROM"
    " (SELECT DISTINCT id, name, time_bucket(INTERVAL 10 SECOND, ts) AS starttime FROM person) p JOIN"
    " (SELECT DISTINCT seller, time_bucket(INTERVAL 10 SECOND, ts) AS starttime FROM auction) a"
    " ON p.id = a.seller AND p.starttime = a.starttime"
)
# Flink's file connector serves no lookups, so it has a regular join here.
Q13 = (
    "SELECT b.auction, b.bidder, b.price, b.ts, s.label"
    " FROM bid b JOIN side_input s ON b.auction % 10000 = s.id"
)
Q20 = (
    "SELECT b.auction, b.bidder, b.price, b.channel, b.url, b.ts, b.extra, a.item_name, a.description,"
    " a.initial_bid, a.reserve, a.ts AS auction_ts, a.expires, a.seller, a.category, a.extra AS auction_extra"
    " FROM bid b JOIN auction a ON b.auction = a.id WHERE a.category = 10"
)

WORKLOADS = [
    Workload("q3", (AUCTION, PERSON), Q3, Q3, Q3),
    Workload("q8", (PERSON, AUCTION), Q8, Q8_IN_BUCKETS, Q8),
    Workload("q13", (BID, SIDE_INPUT), Q13.replace("JOIN", "LATEST JOIN"), Q13, Q13),
    Workload("q20", (BID, AUCTION), Q20, Q20, Q20),
]
