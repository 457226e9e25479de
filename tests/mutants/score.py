"""Judge the results that `mutmut run` left: `make mutants` ends with this.

It fails unless 95% of the mutants died, all in the definitions, kernels and argument checks did, and
`survivors.toml` says of each of the rest why it changes no result.
"""

import json
import re
import sys
import tomllib
from pathlib import Path

LEAST_SHARE = 0.95
NONE_MAY_SURVIVE = re.compile(r"\.(definitions|kernels|arguments|ranges)\.|checked_|_check_")
# mutmut's exit codes for a mutant that failed a test, ran out of time, or crashed.
KILLED = (1, 3, 24, -24, 36, 152, 255, -6, -9, -11)


def short(mutant):
    """`cfm_impl.ladder.exact.Ball.pair` and 3, from mutmut's name for that method's third mutant."""
    function, number = mutant.split("__mutmut_")
    return re.sub(r"\.x[_ǁ]", ".", function).replace("ǁ", "."), number


def main():
    codes = {}
    for results in Path("mutants").rglob("*.py.meta"):
        codes |= json.loads(results.read_text(encoding="utf-8"))["exit_code_by_key"]
    reasons = tomllib.loads(Path(__file__).with_name("survivors.toml").read_text(encoding="utf-8"))
    explained = {(function, n) for function, lines in reasons.items() for key in lines for n in key.split()}

    survivors = [mutant for mutant, code in codes.items() if code not in KILLED]
    faults = [m for m in survivors if short(m) not in explained or NONE_MAY_SURVIVE.search(short(m)[0])]
    for mutant in faults:
        print(f"must be killed or explained: mutmut show {mutant}")
    killed = len(codes) - len(survivors)
    print(f"{killed:,} of {len(codes):,} mutants killed ({killed / len(codes):.1%})")
    return 0 if not faults and killed >= LEAST_SHARE * len(codes) else 1


if __name__ == "__main__":
    sys.exit(main())
