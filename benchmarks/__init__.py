"""Time q2-condassoc, beside the programs that it replaces. See README.md in this folder."""
