"""Types, formats, actions and usage examples: the only code that imports QIIME 2."""
