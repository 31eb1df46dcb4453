"""The test bed: moto behind a strict front, and the real binary."""
