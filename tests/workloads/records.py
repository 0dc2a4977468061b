# SPDX-License-Identifier: GPL-2.0
"""Encode log records as JSON, decode them, parse them with a regular expression, and sort them."""

import json
import re
import sys

RECORDS = 12000
REQUEST = re.compile(r"(GET|PUT|POST) /(\w+)/(\d+)\?user=([a-z]+\d*)")


def make_record(number):
    scrambled = number * 2654435761 % 2**32
    method = ("GET", "PUT", "POST")[scrambled % 3]
    area = ("orders", "items", "users", "carts", "search")[scrambled % 5]
    return {
        "id": number,
        "request": f"{method} /{area}/{scrambled % 9973}?user=guest{scrambled % 499}",
        "seconds": scrambled % 1000 / 1000,
        "tags": [area, method.lower(), str(scrambled % 17)],
    }


def main(output_path):
    records = json.loads(json.dumps([make_record(number) for number in range(RECORDS)]))
    totals = {}
    for record in sorted(records, key=lambda record: (record["request"], record["id"])):
        method, area, _, user = REQUEST.match(record["request"]).groups()
        key = f"{user} {method} {area}"
        totals[key] = totals.get(key, 0) + record["seconds"]
    with open(output_path, "w", encoding="ascii") as output:
        json.dump(sorted(totals.items(), key=lambda item: -item[1]), output)


main(sys.argv[1])
