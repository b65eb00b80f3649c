"""Usage: find_lines.py IMAGE PICTURE"""

import sys

import inspan

found = inspan.hough(sys.argv[1], picture=True)
for rho, theta, votes in found.lines:
    print(f"rho {rho:.1f} theta {theta:.4f} votes {votes:.0f}")
assert found.picture is not None
inspan.write_image(sys.argv[2], found.picture)
