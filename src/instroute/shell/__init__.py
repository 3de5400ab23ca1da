"""Parsing shell and PowerShell lines into their commands, and the files that those read and write."""
