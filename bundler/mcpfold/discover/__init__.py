"""Finds what a page needs: the files that its markup names, and those that its scripts ask for."""
