"""Processes, threads, memory and progress."""
