"""outcomes.py FILE: prints each test of a JUnit file, with its outcome and the text of that."""

import sys
from xml.etree import ElementTree

for case in ElementTree.parse(sys.argv[1]).iter("testcase"):
    results = [f"{child.tag}: {child.text}" for child in case if child.tag != "properties"]
    print(case.get("name"), *" ".join(results or ["passed"]).split())
