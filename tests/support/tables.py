"""Tables for the tests."""

from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

DATASETS = Path(str(files("awps_sql.datasets")))
PENGUINS = DATASETS / "penguins.csv"
SPECIAL_TARGET = "Left? it's %s"
_NEUTRAL_WORDS = ["the", "order", "my", "parcel", "was", "with", "and", "today", "item", "shop"]
_SENTIMENT_WORDS = (
    ["thanks", "great", "quick", "helpful", "été"],
    ["broken", "refund", "angry", "late", "never"],
)


def load_electronics():
    return pd.read_csv(DATASETS / "electronics.csv")


def make_electronics_samples():
    rows = [["youth", "low", "no", "excellent"], ["middle_aged", "medium", "no", "fair"]]
    return pd.DataFrame(rows, columns=["age", "income", "student", "credit_rating"])


def make_customers(rows=400, seed=0):
    """Numbers, text, booleans, dates and missing values, with a label that depends on them."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "tenure": random.integers(1, 72, rows),
            "charges": random.uniform(20, 2500, rows).round(2),
            "contract": random.choice(["monthly", "yearly", "two years"], rows),
            "paperless": random.random(rows) < 0.5,
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, rows), unit="D"),
        }
    )
    logit = (
        2.5 * (table.contract == "monthly") - table.tenure / 15 + table.charges / 1200 + table.paperless - 1.5
    )
    table["churned"] = np.where(random.logistic(size=rows) * 0.6 < logit, "yes", "no")
    table.loc[random.random(rows) < 0.05, "charges"] = np.nan
    return table


def make_categories(rows, attributes, classes, values=3, seed=0, missing=0.1):
    """Text attributes with ties, NULLs and duplicates; every class has a row."""
    random = np.random.default_rng(seed)
    label = np.concatenate([np.arange(classes), random.integers(0, classes, max(rows - classes, 0))])[:rows]
    columns = {}
    for number in range(attributes):
        codes = np.where(random.random(rows) < 0.3, label + number, random.integers(0, 1000, rows)) % values
        columns[f"c{number:03}"] = pd.array([f"v{code}" for code in codes], dtype="string")
        columns[f"c{number:03}"][random.random(rows) < missing] = None
    table = pd.DataFrame(columns | {"label": [f"k{k:03}" for k in label]})
    return pd.concat([table, table.head(rows // 5)], ignore_index=True)


def make_checkerboard(rows, seed):
    """The label is the XOR of two columns, and four columns are noise."""
    table = pd.DataFrame(np.random.default_rng(seed).random((rows, 6)), columns=list("abcdef"))
    return table.assign(y=(table.a > 0.5) ^ (table.b > 0.5))


def make_shipments(rows, seed, classes=2):
    """The label depends on pairs of columns of every kind. `ticket` is noise with many values."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "weight": np.where(random.random(rows) < 0.1, np.nan, random.lognormal(size=rows).round(3)),
            "boxes": random.integers(1, 9, rows),
            "carrier": random.choice(["air", "rail", "o'road", "sea"], rows),
            "sent": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 400, rows), unit="D"),
            "ticket": [f"T{n}" for n in random.integers(0, rows // 8, rows)],
        }
    )
    signal = ((table.weight > 1) ^ (table.carrier == "air")) + (table.boxes > 4) * (
        1 + (table.sent > "2024-07-01") * 2
    )
    noise = (random.random(rows) < 0.08) * random.integers(0, classes, rows)
    return table.assign(fate=[f"k{k}" for k in (signal + noise) % classes])


def make_tickets(rows, seed, classes=4, letters="abcdefghiklmnoprstuvz"):
    """Free text. Each team has five words of its own, which others use now and then."""
    vocabulary_random, random = np.random.default_rng(0), np.random.default_rng(seed)
    words = [
        "".join(vocabulary_random.choice(list(letters), vocabulary_random.integers(4, 9)))
        for _ in range(5 * classes + 40)
    ]
    teams, notes = random.integers(0, classes, rows), []
    for team in teams:
        topics = np.where(random.random(3) < 0.85, team, random.integers(0, classes, 3))
        picked = [
            *(40 + 5 * topics + random.integers(0, 5, 3)),
            *random.integers(0, 40, random.integers(1, 8)),
        ]
        separators = random.choice([" ", ", ", "-", "  "], len(picked), p=[0.8, 0.1, 0.05, 0.05])
        notes.append(
            "".join(
                words[n] + separator
                for n, separator in zip(random.permutation(picked), separators, strict=True)
            )
        )
    return pd.DataFrame(
        {"note": [note.capitalize() for note in notes], "team": [f"t{team}" for team in teams]}
    )


def make_support_cases(rows, seed):
    """Free text, a timestamp, a duration, a number and a date as text, repeated customers, and weights."""
    random, start = np.random.default_rng(seed), pd.Timestamp("2024-01-01")
    y = random.random(rows) < 0.4
    moods = y ^ (random.random(rows) < 0.15)
    hours = random.integers(0, 300, rows) * 24 + random.integers(0, 12, rows) + 9 * y
    amounts, swap_separators = random.uniform(5, 3000, rows) + 800 * y, str.maketrans(",.", ".,")
    return pd.DataFrame(
        {
            "customer_id": [f"C{n}" for n in random.integers(0, rows // 4, rows)],
            "note": [
                " ".join([*random.choice(_NEUTRAL_WORDS, 5), *random.choice(_SENTIMENT_WORDS[int(m)], 2)])
                for m in moods
            ],
            "opened": (start + pd.to_timedelta(hours, unit="h")).astype("datetime64[us]"),
            "waited": (random.integers(60, 90_000, rows) + 40_000 * y).astype("timedelta64[s]"),
            "amount": [f"{amount:,.2f} €".translate(swap_separators) for amount in amounts],
            "due": (start + pd.to_timedelta(random.integers(0, 300, rows), unit="D")).strftime("%d/%m/%Y"),
            "w": random.choice([0.5, 1, 2.25], rows),
            "y": np.where(y, "yes", "no"),
        }
    )


def make_special_characters(rows, seed):
    """Numbers, dates, NULLs, duplicates, and names and values that look like syntax."""
    table = make_customers(rows, seed)
    words = {"monthly": "it's ${x} \\ $awps$;", "yearly": " ÉTÉ `y`", "two years": 'a"b %s'}
    table["contract"] = table.contract.map(words).mask(table.tenure % 9 == 0)
    table.loc[table.tenure % 7 == 0, "contract"] = "été `Y`"
    table["joined"] = table.joined.astype("datetime64[us]")
    names = {
        "tenure": "select",
        "charges": 'a "b".`c` $1',
        "contract": "Größe " + "x" * 40,
        "churned": SPECIAL_TARGET,
    }
    return pd.concat([table, table.head(rows // 5)]).rename(columns=names)


def make_orders(row_count, seed, as_of="2025-03-01"):
    """`is_lost` depends on price / weight, the days from last_order_at to as_of, and the shop's code."""
    rng, as_of = np.random.default_rng(seed), pd.Timestamp(as_of)
    weight, unit_price = np.exp(rng.normal(0, 1.5, row_count)), rng.uniform(1, 2, row_count)
    days, shops = rng.exponential(45, row_count).astype(int), rng.integers(0, 60, row_count)
    shop_effects = np.random.default_rng(0).normal(0, 2, 60)
    logits = 3 * np.sign(unit_price - 1.5) + (days - 40) / 15 + shop_effects[shops]
    return pd.DataFrame(
        {
            "as_of": as_of,
            "last_order_at": as_of - pd.to_timedelta(days, unit="D"),
            "price": (100 * weight * unit_price).round(2),
            "shop": 1000 + 7 * shops,
            "weight": weight.round(4),
            "is_lost": logits + rng.logistic(size=row_count) > 0,
        }
    )


def make_edge_case_orders():
    rows = make_orders(40, 1, "2025-05-01")
    rows.loc[:8, "price"] = [np.nan, 0, 5, np.inf, -np.inf, 1e300, 1e-300, -3, 1e6]
    rows.loc[:8, "weight"] = [1, 0, 0, np.inf, 1e-300, 1e-300, 1e300, 2, 1]
    rows.loc[9, "as_of"] = rows.loc[10, "last_order_at"] = None
    rows.loc[11, "last_order_at"] = pd.Timestamp("2030-01-01")
    rows["shop"] = rows.shop.astype("Int64")
    rows.loc[12:14, "shop"] = [None, 1001, 5]
    return rows


def make_ledger(row_count, class_count, seed):
    """An account follows from the vendor, and for half of the vendors also from the amount."""
    random = np.random.default_rng(seed)
    vendors, amounts = random.integers(0, class_count, row_count), random.integers(1, 21, row_count)
    accounts = np.where((vendors < class_count // 2) & (amounts > 10), vendors ^ 1, vendors)
    return pd.DataFrame(
        {"vendor": [f"v{n}" for n in vendors], "amount": amounts, "account": [f"a{n:03}" for n in accounts]}
    )


def make_survey(row_count, seed, question_count=70):
    """x0 and x1 matter alone, and `left` and `right` only together."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.integers(0, 4, (row_count, question_count))).add_prefix("x").map("v{}".format)
    left, right = random.integers(0, 2, (2, row_count))
    logit = 3 * (table.x0 < "v2") - 3 * (table.x1 < "v2") + 5 * (left ^ right) - 2.5
    labels = np.where(random.logistic(size=row_count) < logit, "yes", "no")
    return table.assign(left=left.astype(bool), right=right.astype(bool), label=labels)
