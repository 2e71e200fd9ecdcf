"""Readers and writers for manifests, word lists, pattern files and subtitles, and the shipped word lists."""
