"""Squared distances between samples: whole, with a taxon left out, and with one shuffled."""
