"""What the suites share. A suite is benchmarks/AREA/AREA_suite.py; compare.py says what it must define."""
