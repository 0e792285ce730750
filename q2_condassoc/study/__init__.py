"""Table, metadata, taxonomy and tree to one checked, aligned Study. Every input rule is here."""
